use unclobber_predict::Change;

use crate::scene::Scene;

#[test]
fn redirections_carry_what_is_written() {
    Scene::new().expect(&[
        ("echo hi > a", "replace a [hi\n]"),
        ("echo -n hi >> a", "append a [hi]"),
        (": > a; > b", "replace a [], replace b []"),
        ("printf '%s=%d\\n' x 1 y 2 >| n", "replace n [x=1\ny=2\n]"),
        ("cat a b > c", "replace c [one\ntwo\nthree\nbee\n]"),
        ("{ echo 1; echo 2; } > n", "replace n [1\n2\n]"),
        ("echo hi > la", "replace a [hi\n]"),
        ("make > log 2>&1", "replace log, ?"),
        ("ls &>> log", "append log"),
        ("exec > log; echo hi", "replace log"),
        ("cat missing > a", "replace a []"),
        ("echo 'a\\nb' > n", "replace n"),
        ("echo hi > /dev/null 2>/dev/stderr >&2", ""),
        ("echo hi > missing/n", ""),
        ("echo hi > d", ""),
        ("set -C; echo hi > a", ""),
    ]);
}

#[test]
fn a_substitution_runs_whatever_is_escaped_around_it() {
    let scene = Scene::new();
    for text in [r#"\"X\""#, r#"a \\\"X\\\" b"#, r#"\$v \\X"#, r#"{'a':'\"$v X'}"#, r#"\`\"X"#] {
        for run in ["$(rm b)", "`rm b`", "$(case x in x) rm b;; esac)", "$(rm b; echo ')')"] {
            let text = text.replace('X', run);
            let commands = [
                format!("echo \"{text}\""),
                format!("v=x\"{text}\"y"),
                format!("cat <<E\n{text}\nE"),
            ];
            for command in commands {
                assert_eq!(scene.predict(&command).effects.len(), 1, "{command}");
            }
        }
    }
    assert!(scene.predict(r#"echo "\"\$(rm b) \`rm b\` $v\"""#).effects.is_empty());
}

#[test]
fn here_documents_are_data() {
    Scene::new().expect(&[
        ("cat > n <<'E'\nrm -rf $d `x` \\\nE", "replace n [rm -rf $d `x` \\\n]"),
        ("v=1; cat <<E > n\n$v \\$v ${v}x \\n\nE", "replace n [1 $v 1x \\n\n]"),
        ("cat <<-E > n\n\tindented\n\tE", "replace n [indented\n]"),
        ("cat <<'E' | tee n\ncrlf\r\nE", "replace n [crlf\r\n]"),
        ("cat <<E\n$(rm b)\nE", "delete b"),
        ("cat > n <<E\n$USER\nE", "replace n"),
        ("cat > n <<< 'a b'", "replace n [a b\n]"),
        ("bash <<'E'\nrm b\nE", "delete b"),
        ("echo \"$(cat <<'E'\nit's ) > a\nE\n)\"", ""),
    ]);
}

#[test]
fn a_file_is_emptied_before_its_own_command_reads_it() {
    Scene::new().expect(&[
        ("sort a > a", "replace a []"),
        ("cat a b > a", "replace a [bee\n]"),
        ("sed 's/o.e/1/' a > a", "replace a []"),
        ("jq . a > a", "replace a []"),
        ("awk '{print $1}' a > a", "replace a []"),
        ("grep -v one < a > a", "replace a []"),
        ("cat a | sort > a", "replace a []"),
        ("echo \"$(sort a)\" > a", "replace a [one\nthree\ntwo\n]"),
    ]);
}

#[test]
fn later_parts_see_what_earlier_parts_did() {
    Scene::new().expect(&[
        ("mkdir n && cp a n", "touch n, copy a to n/a"),
        ("head -n 1 a > t && mv t a", "replace t [one\n], move t to a"),
        ("mv d e; rm e/*.txt d/*", "move d to e, delete e/x.txt"),
        ("ln -s ../other n; echo x > n/o", "touch n, replace ../other/o [x\n]"),
        ("rm la; echo x > la", "delete la, replace la [x\n]"),
        ("echo x >> b; cat b > n", "append b [x\n], replace n [bee\nx\n]"),
        ("rm b; rm b", "delete b"),
        ("make; cat b > n", "replace n, ?"),
        ("make && cp out/tool ~/h", "replace ../home/h, ?"),
    ]);
}

#[test]
fn the_working_folder_is_followed() {
    Scene::new().expect(&[
        ("cd d && rm x.txt", "delete d/x.txt"),
        ("cd missing && rm -rf *", ""),
        ("cd d; cd missing; rm -rf *", "delete d/sub, delete d/x.txt, delete d/y.png"),
        ("cd missing || exit; rm a", ""),
        ("set -e; cd missing; rm a", ""),
        ("(cd d); rm a", "delete a"),
        ("cd d | cat; rm a", "delete a"),
        ("pushd d; rm x.txt; popd; rm a", "delete d/x.txt, delete a"),
        ("cd d; cd -; rm a", "delete a"),
        ("cd; rm h", "delete ../home/h"),
        ("cd \"$DIR\" && rm a", "?"),
        ("make && cd d && rm x.txt", "delete d/x.txt, ?"),
        ("make && cd d; rm a", "?"),
        ("rm \"$(pwd)/a\" $PWD/b", "delete a, delete b"),
    ]);
}

#[test]
fn set_up_code_keeps_the_folder_unless_a_cd_is_seen_to_run() {
    let scene = Scene::new();
    let tool = "up() { cd ..; }\nHERE=$(cd . && pwd)\n(cd d)\necho cd\n";
    std::fs::write(scene.cwd.join("tool.sh"), tool).unwrap();
    std::fs::write(scene.cwd.join("go.sh"), "if x; then y && builtin cd d || z; fi").unwrap();
    scene.expect(&[
        ("eval \"$(pyenv init -)\"; rm a $PWD/b", "delete a, delete b, ?"),
        ("source tool.sh && rm a", "delete a, ?"),
        ("python3 -m venv v && . v/bin/activate && rm a", "delete a, ?"),
        ("source <(tool completion); rm a", "delete a, ?"),
        ("alias l=ls; set -o vi; shopt -s expand_aliases; declare -g x; rm a", "delete a, ?"),
        ("f=a; g=; h=la; eval \"h=$(tool)\"; rm $f ${g}b $h", "delete a, ?"),
        ("source go.sh; rm a", "?"),
        ("echo cd d > n; . n; rm a", "replace n [cd d\n], ?"),
        ("eval \"cd $(tool)\"; rm a", "?"),
    ]);
}

#[test]
fn only_known_variables_are_expanded() {
    Scene::new().expect(&[
        ("rm -rf \"$HOME\"", "delete ../home"),
        ("rm ~/h '~/h'", "delete ../home/h"),
        ("f='two words'; rm \"$f\"", "delete two words"),
        ("f='a b'; rm $f", "delete a, delete b"),
        ("f=d/x.txt; mv $f ${f%.txt}.md", "move d/x.txt to d/x.md"),
        ("f=; rm ${f:-a}", "delete a"),
        ("l=(a 'two words'); rm \"${l[@]}\"", "delete a, delete two words"),
        ("rm -rf $UNSET/d", "?"),
        ("rm -f \"$USER\" a", "delete a, ?"),
        ("f=a rm $f", "?"),
        ("f=a; bash -c 'rm $f'", "?"),
        ("export f=a; bash -c 'rm $f $1' sh b", "delete a, delete b"),
        ("f=a; read f; rm $f", "?"),
        ("f=a; : $((f = 1)); rm $f", "?"),
        ("echo x > ../other/$NAME.log", "fill ../other, ?"),
        ("echo x > ../$NAME/log", "?"),
        ("touch n{1,2} m{08..09}", "touch n1, touch n2, touch m08, touch m09"),
        ("rm d/\\*.txt 'd/*.png'", ""),
    ]);
}

#[test]
fn conditions_are_decided_where_the_disk_tells() {
    Scene::new().expect(&[
        ("[ -f a ] && rm a", "delete a"),
        ("[ -f a ] || echo x > a", ""),
        ("if [[ -d a ]]; then rm a; elif test -s b; then rm b; fi", "delete b"),
        ("grep -q two a || echo two >> a", ""),
        ("if make; then rm a; else rm b; fi", "delete a, delete b, ?"),
        ("f=a; if ls; then f=b; fi; rm $f", "?"),
        ("case x.c in *.h) rm a;; *.c) rm b;; esac", "delete b"),
        ("until [ -f done ]; do sleep 1; done; rm done", "?"),
        ("while [ -f a ]; do sleep 1; done; rm b", "delete b"),
    ]);
}

#[test]
fn loops_functions_and_wrappers_are_followed() {
    Scene::new().expect(&[
        ("for f in d/*.*; do rm \"$f\"; done", "delete d/x.txt, delete d/y.png"),
        ("for f in a b; do rm $f; break; done", "delete a"),
        ("for f in $(ls); do rm b; done", "delete b, ?"),
        ("printf 'a\\nb\\n' | while read -r f; do rm $f; done", "delete a, delete b"),
        ("drop() { local f=$1; rm $f; }; drop a", "delete a"),
        ("rm() { echo no; }; rm a", ""),
        ("sudo env X=1 nice -n 5 timeout 9 /bin/rm a", "delete a"),
        ("eval 'rm a'", "delete a"),
        ("echo `echo \\`rm a\\``", "delete a"),
        ("diff <(rm a) b", "delete a"),
        ("echo a b | xargs rm", "delete a, delete b"),
        ("ls | xargs rm", "?"),
        ("rm a &", "delete a, &"),
        ("./rm a", "?"),
    ]);
}

#[test]
fn mktemp_gives_a_fresh_path_in_temp() {
    let scene = Scene::new();
    let effects = scene.predict("t=$(mktemp) && head -1 a > \"$t\" && mv \"$t\" a").effects;
    let temporary = &effects[0].path;
    assert_eq!(temporary.parent(), Some(&*std::env::temp_dir().canonicalize().unwrap()));
    assert!(!temporary.exists());
    assert_eq!(effects[1].change, Change::Replace(Some(b"one\n".into())));
    assert_eq!(effects[2].change, Change::Move { from: temporary.clone() });
}
