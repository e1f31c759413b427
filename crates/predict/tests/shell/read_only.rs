use crate::scene::Scene;

fn misjudged<'a>(commands: &[&'a str], is_read_only: bool) -> Vec<&'a str> {
    let scene = Scene::new();
    let is_wrong = |command: &&str| scene.predict(command).is_read_only() != is_read_only;
    commands.iter().copied().filter(is_wrong).collect()
}

#[test]
fn reading_commands_are_known_to_write_nothing() {
    let commands = [
        "ls -la d/* 2>/dev/null || echo none",
        "cd d && grep -rn 'rm -rf' . | sort | uniq -c | head -5",
        "sed -n '1,20p;/a/,/b/{s/x/y/gp}' a",
        "awk -F, '$3 > 5 && NR >= 2 { print $1 }' a",
        "find . -type f -mtime -1 -exec grep -l x {} +",
        "find . -name '*.txt' | xargs wc -l",
        "git -C d --no-pager log --oneline -- a; git status; git diff HEAD~ --stat",
        "git branch -a --contains HEAD; git tag -l 'v*'; git stash list; git remote -v",
        "git config user.name; git worktree list; git reflog -5",
        "gh pr view 1 --json title | jq -r .title",
        "for f in $(ls); do echo \"$f\"; cat \"$f\"; done",
        "ls | while read -r f; do wc -l \"$f\"; done",
        "curl -s -o /dev/null -w '%{http_code}' http://localhost",
        "LC_ALL=C PAGER=cat /usr/bin/grep x a",
        "tar tf a; gzip -dc a; unzip -l a",
        "# nothing",
    ];
    assert_eq!(misjudged(&commands, true), [""; 0]);
}

#[test]
fn a_reader_with_a_way_to_write_is_not_read_only() {
    let commands = [
        "sed -n 'w n' a",
        "sed 's/a/b/w n' a",
        "sed 's/a/b/e' a",
        "sed '1e touch n' a",
        "sed -f b a",
        "sed \"$SCRIPT\" a",
        "awk '{ print > \"n\" }' a",
        "awk '{ print | \"sh\" }' a",
        "awk 'BEGIN { system(\"touch n\") }'",
        "awk -f b a",
        "find . -fprint n",
        "find . -exec sh -c 'touch \"$1\".bak' _ {} ';'",
        "find $ARGS",
        "sort -uo n a",
        "sort --out=n a",
        "sort $FLAGS a",
        "uniq a n",
        "xxd a n",
        "tree -o n",
        "rg --pre ./x y",
        "git diff --output=n",
        "git log --outp n",
        "git log $RANGE",
        "git stash show --output=n",
        "git -c core.pager=./x log",
        "git branch new",
        "git grep -Ovim x",
        "GIT_TRACE=$PWD/n git status",
        "gh pr checkout 1",
        "gh run download 1",
        "PATH=. ls",
        "PATH=.; ls",
        "./ls",
        "/opt/tools/ls",
        "$TOOL",
        "ls $(make)",
        "ls `make`",
        "ls ${X:-$(make)}",
        "ls ${a[$(make)]}",
        "echo $((1 + $(make)))",
        "echo $((make; ls) | wc)",
        "echo $(if)",
        "[[ $(make) =~ x ]]",
        "[[ x =~ $(make) ]]",
        "case x in $(make)) ;; esac",
        "cat <<E\n$(make)\nE",
        "ls > >(make)",
        "ls <> n",
        "c=ls; while ls; do $c; c=make; done",
        "trap make EXIT",
        "alias ls=make",
        "source b",
        "time -o n ls; \\time -o n ls",
        "sleep 9; rm -f later",
    ];
    assert_eq!(misjudged(&commands, false), [""; 0]);
}

#[test]
fn a_writer_that_is_expected_to_do_nothing_is_not_read_only() {
    let commands = [
        "rm missing",
        "rm -f missing",
        "f='Plan B.md'; rm $f",
        "shopt -s nullglob; rm -f none*",
        "mv a ./a && rm b",
        "cp missing a",
        "mkdir -p d",
        "touch -c missing",
        "truncate -c -s 0 missing",
        "sed -i 1d missing",
        "dd if=missing of=a",
        "tar xf missing",
        "echo x > missing/n",
        "find . -name none -delete",
        "find . -name none -exec rm {} +",
        "find . -name none | xargs -r rm",
        "git -C missing reset --hard",
        "cd missing && make",
        "[ -f a ] || echo x > a",
        "if [ -f missing ]; then ls; rm a; fi",
        "if [ -f a ]; then ls; elif rm a; then ls; fi",
        "case x in x) ls;; *) rm a;; esac",
        "while [ -f missing ]; do rm a; done",
        "shopt -s nullglob; for f in none*; do rm a; done",
        "for f in a; do break; rm a; done",
        "[ -f missing ] || exit; rm a",
        "rm a < missing",
        "[[ -f missing && $(rm a) ]]",
        "v=x; echo ${v:-$(rm a)}",
        "c=ls; [ -f missing ] && c=rm; $c a",
    ];
    assert_eq!(misjudged(&commands, false), [""; 0]);
    let scene = Scene::new();
    for command in commands {
        assert_eq!(scene.spell(&scene.predict(command)), "", "{command}");
    }
}

#[test]
fn readers_that_are_skipped_leave_a_call_read_only() {
    let commands = [
        "cd missing && ls",
        "[ -f a ] && cat a || echo none",
        "if [ -d a ]; then ls a; exit 1; else wc -l a; fi",
        "case x in x) ls;; *) cat a;; esac",
        "while [ -f missing ]; do cat a; break; done",
        "ls \"$TMPDIR\"",
    ];
    assert_eq!(misjudged(&commands, true), [""; 0]);
}
