//! Predictions against what bash, zsh, GNU's tools and git really do in a scratch folder.

use std::process::Command;

use fastrand::Rng;
use unclobber_model::Dialect::{self, Bash, Zsh};
use unclobber_predict::{Change, GitAction, Prediction};
use unclobber_testkit::Outcome;

use crate::generator::Generator;
use crate::scene::Scene;
use crate::tree::Tree;

/// `SHELL_CASES=20000 cargo test` makes for a longer search.
fn cases() -> u64 {
    std::env::var("SHELL_CASES").map_or(200, |count| count.parse().unwrap())
}

fn program(scene: &Scene) -> &'static str {
    if scene.dialect == Zsh { "zsh" } else { "bash" }
}

fn run(scene: &Scene, command: &str) {
    let mut shell = Command::new(program(scene));
    shell
        .args(["-c", command])
        .current_dir(&scene.cwd)
        .env_clear()
        .envs([("PATH", "/usr/bin:/bin"), ("LC_ALL", "C"), ("GIT_CONFIG_NOSYSTEM", "1")])
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_CEILING_DIRECTORIES", &scene.root)
        .env("HOME", scene.root.join("home"));
    Outcome::of(&mut shell, "");
}

struct Trial {
    prediction: Prediction,
    fault: Option<String>,
}

/// Runs a command and compares. Of an opaque one, only the listed effects are compared, and only
/// if they are `sure` to happen.
fn try_out(dialect: Dialect, command: &str, sure: bool) -> Trial {
    let scene = Scene::of(dialect);
    let (prediction, before) = (scene.predict(command), Tree::read(&scene.root));
    if prediction.opaque && !sure {
        return Trial { prediction, fault: None };
    }
    run(&scene, command);
    let (mut predicted, real) = (before.clone(), Tree::read(&scene.root));
    let applied = prediction.effects.iter().try_for_each(|effect| predicted.apply(effect));
    let is_listed = |path: &&std::path::PathBuf| {
        prediction
            .effects
            .iter()
            .any(|effect| effect.path == **path && effect.change != Change::Fill)
    };
    let wrong = predicted.differences(&real).find(|path| !prediction.opaque || is_listed(path));
    let fault = applied.err().or(wrong.map(|path| {
        format!(
            "{}: {:?}, not {:?}",
            path.display(),
            real.items.get(path),
            predicted.items.get(path)
        )
    }));
    let touched = prediction.is_read_only() && before.stamps != real.stamps;
    let fault = fault.or(touched.then(|| "something was touched".to_owned()));
    let fault = fault.map(|fault| {
        format!("{dialect:?}: {command}\n  {:?}\n  {fault}\n", scene.spell(&prediction))
    });
    Trial { prediction, fault }
}

/// Also requires that enough predictions say something, since an opaque one cannot be wrong.
#[track_caller]
fn assert_all_hold(trials: impl Iterator<Item = Trial>, percent_exact: usize) {
    let trials: Vec<_> = trials.collect();
    let faults: Vec<_> = trials.iter().filter_map(|trial| trial.fault.as_deref()).collect();
    assert!(
        faults.is_empty(),
        "{} faults\n{}",
        faults.len(),
        faults[..faults.len().min(30)].concat()
    );
    let exact =
        trials.iter().filter(|it| !it.prediction.opaque && !it.prediction.effects.is_empty());
    let exact = exact.count();
    assert!(exact * 100 >= trials.len() * percent_exact, "{exact} of {} exact", trials.len());
}

/// zsh does not wait while it copies a program's output to several files, so the result is a race.
fn is_certain(dialect: Dialect, command: &str) -> bool {
    let mut targets = command.split("> ").skip(1).filter_map(|rest| rest.split_whitespace().next());
    dialect == Bash || !targets.any(|target| target.contains(['*', '[', ',']))
}

#[test]
fn generated_commands_do_what_is_predicted() {
    for dialect in [Bash, Zsh] {
        let commands = (0..cases()).map(|seed| Generator(Rng::with_seed(seed)).writer());
        let commands = commands.filter(|command| is_certain(dialect, command));
        assert_all_hold(commands.map(|it| try_out(dialect, &format!("v=a; {it}"), true)), 40);
    }
}

#[test]
fn generated_scripts_do_what_is_predicted() {
    for dialect in [Bash, Zsh] {
        let scripts = (0..cases()).map(|seed| Generator(Rng::with_seed(!seed)).script());
        let scripts = scripts.filter(|script| is_certain(dialect, script));
        assert_all_hold(scripts.map(|it| try_out(dialect, &format!("v=a; {it}"), false)), 50);
    }
}

#[test]
fn listed_commands_do_what_is_predicted() {
    let commands = [
        "mv d/*.png d/log/ && rm -rf d",
        "mkdir d/log && mv d/*.png d/log/ && rm -rf d",
        "cd d; cd missing; rm -rf *",
        "head -n 2 a > t && mv t a",
        "sort a > a",
        "cat a b > a",
        "cat b a > a",
        "v=1; cat > n <<E\n\\$v $v \"${v}\" \\\\ \\n '$(echo \"a  b\")' \\\njoined\nE",
        "cat <<-E > n\n\t\tone $(echo 1)\ttab\n\ttwo\n\tE",
        "cat <<'A' > n; cat <<\"B\" >> n\n$a\nA\n`b`\r\nB",
        "cat > n <<E\nE",
        "cat > n <<E && cp n m\né \\é\n\nE",
        "echo \"$(cat <<'E'\nit's (a) \"b\n\nE\n)\" > n",
        "echo a\\\nb \"c\\\nd\" 'e\\\nf' > n",
        "echo \"a\"'b'c\\d\"\" $ \"$\" a$ \\~ a~ {} {a} {a,} {,} {a..c}{1..5..2} {3..1} > n",
        "f=d/sub/z.txt; echo ${f##*/} ${f%/*} ${f#*/} ${f%%/*} ${f/sub/x} ${f//t/T} \"${f%\"t\"}\" > n",
        "e=; echo \"${e:-x}\" ${e-y} \"${e:+z}\" $e \"$e\" ${e:-$HOME} > n",
        "set -- a 'b c'; shift; for x; do echo \"<$x>\"; done > n; printf '%s\\n' \"$@\" $* > m",
        "l=(a b); l+=('c d'); printf '[%s]' \"${l[@]}\" ${l[2]} \"${l[*]}\" $l > n",
        "x=1; f() { local x=2; echo $x $1; }; { f a; echo $x; } > n",
        "{ echo out; echo err >&2; } > n 2> m",
        "{ echo out; echo err >&2; } > n 2>&1",
        "{ echo out; echo err >&2; } 2>&1 > n | cat > m",
        "echo a >& n; echo b &> m; echo c &>> m; echo d 1> a",
        "for i in 1 2; do for j in a b; do echo $i$j; continue 2; done; done > n",
        "{ echo a; exit; echo b; } > n; rm a",
        "echo $(< a) \"$(<b)\" > n",
        "find d -type f -print0 | while IFS= read -r -d '' f; do mv \"$f\" \"$f.old\"; done",
        "while read -r f; do rm \"$f\"; done < <(find d -name '*.txt')",
        "find d -name '*.txt' -exec sh -c 'mv \"$1\" \"${1%.txt}.md\"' _ {} \\;",
        "find d -name z.txt -execdir rm {} \\;",
        "printf 'a\\nb\\n' | xargs -I{} cp {} {}.bak",
        "shopt -s dotglob nullglob; rm -rf * none*",
        "cd ld/sub && cd .. && pwd > ../n && cd -P . && pwd > ../m",
        "env -C d rm x.txt; env v=b sh -c 'rm $v'",
        "ln -s ../other n && echo x > n/o && mv n m && rm m/o",
        "cp -r d e && rm e/sub/* && mv e empty && cat empty/e/x.txt > n",
        "sed -i '2,$d' a; sed -i 's/y/Y/' d/y.png; sed -n '1p;1p' d/y.png > n",
        "gzip a",
        "sed -i 1d a missing d b",
        "echo a | while read -r f; do false; done || rm a",
        "shred -u b",
        "tar cf n.tar d",
        "perl -pi.old -e 's/e/E/' a",
        "bash -e -c 'false; rm a'; rm b",
    ];
    for dialect in [Bash, Zsh] {
        assert_all_hold(commands.into_iter().map(|command| try_out(dialect, command, true)), 80);
    }
}

#[test]
fn commands_on_which_the_shells_differ_do_what_is_predicted() {
    let commands = [
        "f='two words'; rm $f",
        "f='a b'; rm $f; rm ${f% *}.x $(echo d/x.txt d/y.png)",
        "p='d/*'; rm -r $p $(echo \"$p\")",
        "rm **/*.txt",
        "echo d/**/ d/** **/sub > n",
        "rm a none*; rm b",
        "rm none* || rm b",
        "cat none* > a",
        "echo none* > a; rm b",
        "for f in none*; do rm a; done; rm b",
        "f() { rm a; }; f none*; rm b",
        "l=(none*); rm b",
        "(echo none*; rm a); eval 'echo none*; rm b'; rm la",
        "echo x >! a",
        "echo '>!' \">>|\" >!a; echo y >>! b; echo z &>! n",
        "echo x > a >> b > /dev/null",
        "{ echo x; echo y >&2; } > a > b 2>&1",
        "echo x > [ab]; echo y > {n,m}",
        "echo x > a | cat > n",
        "cat < a < b > n",
        "echo x | > a; < b > n; > b",
        "echo b | read v; echo | cd d; echo \"<$v>\" > n",
        "l=(a 'b c' ''); l+=d; printf '<%s>' $l \"$l\" ${l[1]} ${l[@]} \"${l[*]}\" x$l > n",
        "set -- a 'b c'; printf '<%s>' $* $@ \"$*\" $2 > n",
        "v=d/x.txt; echo $v:h > n; echo \"$v[1]\" > m; echo $v:80 ${v}:h > a",
        "p='?'; v=ab; case a in $p) rm a;; esac; echo ${v%$p} > n",
        "echo 'a\\tb' > n; echo - x > m; echo -E 'a\\tb' > a",
        "printf '<%s>' {a,} of=~ > n; v=2; echo {1..$v} > m; echo =ls > a",
        "set -f; echo d/* > n",
        "set -e; v=$(false; echo x); rm a",
        "shopt -s nullglob; rm a none*",
        "setopt NULL_GLOB glob_dots; rm -r * none*",
        "unsetopt nomatch; rm a none*",
        "setopt shwordsplit; f='a b'; rm $f",
        "chdir d; rm -f a x.txt",
        "f='a b'; export f; zsh -c 'touch $f'; bash -c 'rm $f'; rm $f",
    ];
    for dialect in [Bash, Zsh] {
        assert_all_hold(commands.into_iter().map(|command| try_out(dialect, command, true)), 60);
    }
    let only_zsh = [
        "f='a b'; rm ${=f}",
        "f='a b'; rm $=f",
        "rm *(.) none*(N)",
        "rm -r d/*(/) *(@)",
        "v=d; rm $v/**/*(.D)",
        "noglob rm a none*",
        "for f (a b) rm $f",
        "foreach f (a b) rm $f; end",
        "echo x >>| a; set -C; echo y >! b",
    ];
    assert_all_hold(only_zsh.into_iter().map(|command| try_out(Zsh, command, true)), 50);
}

#[test]
fn generated_words_expand_as_in_the_shell() {
    for dialect in [Bash, Zsh] {
        assert_words_hold(&Scene::of(dialect));
    }
}

fn assert_words_hold(scene: &Scene) {
    let words = (0..cases() * 10).map(|seed| Generator(Rng::with_seed(seed)).word());
    let predicted = words.filter_map(|word| {
        let command = format!("v='p  q'; e=; printf '<%s>' {word}");
        match &scene.predict(&format!("{command} > n")).effects.first()?.change {
            Change::Replace(content) => {
                Some((command, String::from_utf8(content.clone()?).unwrap()))
            }
            _ => None,
        }
    });
    let predicted: Vec<_> = predicted.collect();
    assert!(predicted.len() as u64 > cases() * 7, "{} are known", predicted.len());
    let script: String = predicted.iter().map(|(it, _)| format!("{it}; printf '\\0'\n")).collect();
    std::fs::write(scene.root.join("script"), script).unwrap();
    run(scene, &format!("{} ../script > ../printed", program(scene)));
    let printed = std::fs::read_to_string(scene.root.join("printed")).unwrap();
    let pairs = predicted.iter().zip(printed.split('\0'));
    let wrong: Vec<_> = pairs.filter(|((_, predicted), real)| predicted != real).take(20).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(printed.matches('\0').count(), predicted.len());
}

/// `a` is modified, `b` staged, `untracked` is just that, and there is a stash and a branch.
fn repository() -> Scene {
    let scene = Scene::new();
    run(
        &scene,
        "git config --global user.name T; git config --global user.email t@example.invalid
         git init -qb main --template= && git add . && git commit -qm one && git branch topic
         echo stashed >> a && git stash -q
         echo work >> a; echo staged >> b; git add b; echo new > untracked",
    );
    assert!(scene.cwd.join(".git/refs/stash").exists());
    scene
}

#[test]
fn git_commands_called_read_only_change_nothing() {
    let scene = repository();
    let before = Tree::read(&scene.root);
    for arguments in [
        "status",
        "log -p",
        "show HEAD:a",
        "diff --cached",
        "blame a",
        "grep one",
        "branch",
        "branch -vv --list 't*'",
        "branch --contains HEAD",
        "tag",
        "tag -l v",
        "stash list",
        "stash show -p",
        "remote -v",
        "config user.name",
        "config --get-regexp user",
        "reflog",
        "worktree list",
        "worktree prune -n",
        "clean -fdn",
        "add -An",
        "rm -n a",
        "mv -n a n",
        "symbolic-ref HEAD",
        "notes list",
        "fsck",
        "hash-object a",
        "apply --check b",
        "describe --always",
        "submodule status",
        "reset -h",
    ] {
        let command = format!("git {arguments}");
        assert!(scene.predict(&command).is_read_only(), "{command}");
        run(&scene, &command);
        let after = Tree::read(&scene.root);
        assert_eq!(before.differences(&after).next(), None, "{command}");
    }
}

#[test]
fn git_loses_work_exactly_where_a_discarding_action_is_predicted() {
    for arguments in [
        "reset --hard",
        "reset",
        "reset --soft HEAD",
        "reset --keep HEAD",
        "reset HEAD a",
        "reset --hard -- a",
        "checkout .",
        "checkout a",
        "checkout topic",
        "checkout -f topic",
        "checkout topic b",
        "checkout -b a",
        "checkout -fb n",
        "switch topic",
        "switch -f topic",
        "restore a",
        "restore --staged b",
        "restore -SW b",
        "restore -s topic a",
        "clean -f",
        "clean",
        "rm a",
        "rm -f a",
        "rm --cached -f a",
        "stash",
        "stash -u",
        "stash push a",
        "stash drop",
        "stash clear",
        "commit -am x",
        "add -A",
        "mv a n",
        "merge topic",
    ] {
        let (scene, command) = (repository(), format!("git {arguments}"));
        let discards = scene.predict(&command).effects.iter().any(|effect| {
            use GitAction::{Clean, DropStash, Remove, Revert};
            matches!(
                effect.change,
                Change::Git(
                    Revert { .. } | Clean { .. } | Remove { force: true, .. } | DropStash { .. }
                )
            )
        });
        run(&scene, &command);
        run(
            &scene,
            "{ cat *; git log -g -p -m --format= stash; git show stash^3:untracked; } > ../kept",
        );
        let kept = std::fs::read_to_string(scene.root.join("kept")).unwrap();
        let is_lost =
            ["work\n", "staged\n", "new\n", "stashed\n"].iter().any(|it| !kept.contains(it));
        assert_eq!(discards, is_lost, "{command}");
    }
}

#[test]
fn a_name_is_a_branch_where_git_says_so_in_either_format_of_refs() {
    for format in ["files", "reftable"] {
        let scene = Scene::new();
        // A git too old for reftable ignores the variable, and makes the usual repository.
        run(
            &scene,
            &format!(
                "export GIT_DEFAULT_REF_FORMAT={format}; git init -q && git add .
                 git -c user.name=T -c user.email=t@example.invalid commit -qm one
                 seq -f 'create refs/heads/c%g HEAD' 900 | git update-ref --stdin
                 git branch d; git branch a; git pack-refs --all; git branch -D a; git tag b"
            ),
        );
        scene.expect(&[
            ("git checkout d", "git . Update(Checkout), ?"),
            ("git checkout b", "git . Update(Checkout), ?"),
            ("git checkout a", "git . Revert { pathspecs: [a], source: None }, ?"),
            ("git checkout la", "git . Revert { pathspecs: [la], source: None }, ?"),
        ]);
    }
}

#[test]
fn what_may_fail_is_not_promised() {
    let commands = [
        "install -D m n/a",
        "install -D a n/",
        "install la la",
        "cat a n > n && mv b empty",
        "sleep 0; cp a n/",
        "sleep 0; echo | tee n/a && mkdir m",
        "e=; echo \"\\\n$ ${e:-w}\" > n",
    ];
    assert_all_hold(commands.into_iter().map(|command| try_out(Bash, command, false)), 0);
}
