//! Random calls as an agent sends them: several steps in one command, which the guards can read or
//! not, among Writes. Each undo must give the project as its prompt found it.

use fastrand::Rng;
use unclobber_testkit::{Sandbox, opaque};

use super::{picture, prompts};

const PROMPTS: usize = 4;
const FILES: [&str; 8] = ["a", "b", "c", "d/a", "d/b", "d/e/a", "ignored/a", "x.log"];
const SETUP: &str = "mkdir -p d/e ignored; printf 'ignored\\n*.log\\n' > .gitignore
    for f in a b d/a d/e/a ignored/a; do seq -f \"$f %g\" 30 > $f; done; git add .; git commit -qm start
    git branch side; echo mine >> b; seq 12 > d/b";

fn step(rng: &mut Rng, n: usize) -> String {
    let [file, other] = [(); 2].map(|()| FILES[rng.usize(..FILES.len())]);
    let [folder, branch] =
        [["d", "d/e", "ignored"], ["main", "side", "new"]].map(|it| it[rng.usize(..3)]);
    match rng.usize(..32) {
        0..3 => format!("seq -f 'made{n} %g' {} > {file}", rng.usize(30..60)),
        3..6 => format!("echo added{n} >> {file}"),
        6 => format!("perl -pi -e 's/ 1/ {n}/' {file}"),
        7 => format!("rm -f {file}"),
        8 => format!("mv {file} {other}"),
        9 => format!("cp {file} {other}"),
        10 => format!("mv {folder} moved{n}; mkdir -p d/e ignored"),
        11 => format!("rm -rf {folder}; mkdir -p d/e ignored"),
        12 => format!("chmod +x {file}"),
        13 => format!("ln -sf nowhere {file}; gzip -f {other}"),
        14 => format!("git add -f {file}"),
        15..19 => format!("git add -A; git commit -qm {n}"),
        19 => format!("git commit -qa --amend -m {n}"),
        20 => format!("git switch -q {branch} || git switch -qc {branch}"),
        21 => format!("git merge -q -m {n} {branch} || git merge --abort"),
        22 => format!("git rebase -q {branch} || git rebase --abort"),
        23 => "git stash -q".into(),
        24 => "git stash -qu".into(),
        25 => "git stash pop -q || git reset -q".into(),
        26 => format!("git reset -q --{} HEAD~", ["soft", "mixed", "hard"][rng.usize(..3)]),
        27 => format!("git checkout -q {branch} -- {file}"),
        28 => format!("git mv -f {file} {other}"),
        29 => format!("git rm -q --cached {file}; git branch -qD {branch}"),
        30 => "git clean -qfdx".into(),
        _ => "git reflog expire --expire=now HEAD; git gc -q --prune=now".into(),
    }
}

fn check(seed: u64) {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
    sandbox.sh(SETUP);
    let (mut session, mut calls, mut pictures) = (sandbox.session("s"), Vec::new(), Vec::new());
    for prompt in 0..PROMPTS {
        pictures.push(picture(&sandbox));
        session.prompt(&prompt.to_string());
        for _ in 0..rng.usize(1..5) {
            let steps = (0..rng.usize(1..4)).map(|at| step(&mut rng, calls.len() * 10 + at));
            let (command, file) = (Vec::from_iter(steps).join("; "), FILES[rng.usize(..3)]);
            let way = rng.usize(..5);
            calls.push((prompt, way, if way == 0 { file.into() } else { command.clone() }));
            match way {
                0 if !sandbox.path(file).is_symlink() => {
                    let old = std::fs::read_to_string(sandbox.path(file));
                    old.iter().for_each(|_| session.read(file));
                    session.write(file, &format!("{}written\n", old.unwrap_or_default()))
                }
                1 => session.run(&opaque(&sandbox, &command)),
                _ => session.run(&command),
            };
        }
    }
    let (present, listed) = (picture(&sandbox), prompts(&sandbox, "--all"));
    for prompt in &listed {
        let number: usize = prompt["text"].as_str().unwrap().parse().unwrap();
        let undone = sandbox.unclobber(&["undo"]);
        let context = format!("seed {seed}, prompt {number} of {calls:#?}: {undone:#?}");
        assert_eq!((undone.code, &picture(&sandbox)), (0, &pictures[number]), "{context}");
    }
    assert_eq!(picture(&sandbox), pictures[0], "seed {seed}: {calls:#?}");
    listed.iter().for_each(|_| _ = sandbox.unclobber(&["redo"]));
    assert_eq!(picture(&sandbox), present, "seed {seed}, redone: {calls:#?}");
}

#[test]
fn each_undo_gives_the_project_as_its_prompt_found_it() {
    (0..8).for_each(check);
}

#[test]
#[ignore = "takes minutes"]
fn the_same_holds_for_many_more_seeds() {
    (8..400).for_each(check);
}

#[test]
fn a_file_that_one_call_wrote_and_committed_and_the_next_changed_goes() {
    let sandbox = Sandbox::new();
    let (before, mut session) = (picture(&sandbox), sandbox.session("s"));
    session.prompt("Count");
    session.run("seq 9 > a; git add a; git commit -qm a").assert_silent();
    session.run("seq 20 > a; git commit -qm b a").assert_silent();
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!(picture(&sandbox), before);
}
