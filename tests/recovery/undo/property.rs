//! Random work by two sessions and a person. Undoing one session to any of its prompts must give
//! what a model of the project says, and redoing must give the present back.
//!
//! The model is a second repository in which the same steps run, less those that were taken back.

use std::path::Path;

use fastrand::Rng;
use unclobber_testkit::{Sandbox, opaque};

use super::{id, ok, picture, picture_of, prompts};

const STEPS: usize = 24;
/// With fixed dates, the same commits get the same ids in the project and in the model.
const PRELUDE: &str = "export GIT_AUTHOR_DATE='@1700000000 +0000' GIT_COMMITTER_DATE='@1700000000 +0000'
    edit() { awk -v line=$2 -v text=$3 'NR == line { $0 = text } 1' $1 > $TMPDIR/edited && cat $TMPDIR/edited > $1; }
    pick() { find own -type f | sort | awk -v n=$1 '{ all[NR] = $0 } END { print all[n % NR + 1] }'; }\n";
/// Everyone edits the files in `shared`, each on lines of their own.
const SETUP: &str = "rm -rf .git; git init -q; mkdir -p own/deep shared; seq 60 > shared/0; seq 2 61 > shared/1
    for n in 1 2 3 4; do seq $n 30 > own/$n; seq $n 40 > own/deep/$n; done; git add .; git commit -qm start
    seq 3 62 > shared/2; echo dirty >> own/1; echo staged >> own/2; git add own/2";

#[derive(Clone, Copy, PartialEq, Debug)]
enum Actor {
    /// With the number of its prompt.
    Agent(usize),
    Other,
    Person,
}

fn agents_step(rng: &mut Rng, n: usize) -> String {
    let (file, shared) = (format!("$(pick {})", rng.usize(..100)), rng.usize(..3));
    match rng.usize(..16) {
        0..3 => format!("edit shared/{shared} {} agent{n}", rng.usize(1..15)),
        3 => format!("echo {n} >> {file}"),
        4 => format!("mkdir -p own/new{n}/empty; seq {n} 99 > own/new{n}/file"),
        5 => format!("rm {file}; seq {n} > own/instead{n}"),
        6 => format!("mkdir own/moved{n}; mv {file} own/moved{n}"),
        7 => format!("chmod 755 {file}; ln -s nowhere{n} own/link{n}"),
        8 => format!("mv own/deep* own/deep{n}"),
        9 => format!("printf '\\0{n}' > {file}"),
        10 => "git add -A own".into(),
        11 => format!("git add -A own; git commit -q --allow-empty -m {n}"),
        12 => format!("git switch -qc branch{n}; git tag tag{n}"),
        13 => format!("echo {n} >> {file}; git stash -qu -m {n} -- own"),
        14 => "git stash drop -q || git tag -d $(git tag) || git reset -q".into(),
        _ => "git reset -q --soft HEAD~ || git reset -q".into(),
    }
}

fn steps(seed: u64) -> Vec<(Actor, String)> {
    let (mut rng, mut prompt) = (Rng::with_seed(seed), 0);
    let step = |n| {
        prompt += usize::from(rng.usize(..4) == 0);
        let (actor, lines) = match rng.usize(..5) {
            0 => (Actor::Other, 20..35),
            1 => (Actor::Person, 40..55),
            _ => return (Actor::Agent(prompt), agents_step(&mut rng, n)),
        };
        let script = match rng.usize(..4) {
            0 => format!("mkdir -p {actor:?}; echo {n} > {actor:?}/{n}"),
            _ => format!("edit shared/{} {} {actor:?}{n}", rng.usize(..3), rng.usize(lines)),
        };
        (actor, script)
    };
    (0..STEPS).map(step).collect()
}

fn model(sandbox: &Sandbox, steps: &[(Actor, String)], undone_from: usize) -> super::Picture {
    let root = sandbox.root.join(format!("tmp/model{undone_from}"));
    sandbox.write(root.join("README.md"), "# Read me\n");
    let is_kept = |actor: &Actor| !matches!(actor, Actor::Agent(prompt) if *prompt >= undone_from);
    let scripts =
        steps.iter().filter(|(actor, _)| is_kept(actor)).map(|(_, script)| format!("{script}\n"));
    sandbox.sh_in(&root, &format!("{PRELUDE}{SETUP}\n{}true", String::from_iter(scripts)));
    picture_of(sandbox, Path::new(&root))
}

fn check(seed: u64) {
    let (sandbox, steps) = (Sandbox::new(), steps(seed));
    sandbox.sh(&format!("{PRELUDE}{SETUP}"));
    let (mut agent, mut other, mut latest) =
        (sandbox.session("agent"), sandbox.session("other"), None);
    other.prompt("other");
    for (actor, script) in &steps {
        let script = format!("{PRELUDE}{script}");
        match actor {
            Actor::Agent(prompt) => {
                if latest.replace(prompt) != Some(prompt) {
                    agent.prompt(&prompt.to_string());
                }
                agent.run(&opaque(&sandbox, &script));
            }
            Actor::Other => drop(other.run(&opaque(&sandbox, &script))),
            Actor::Person => drop(sandbox.sh(&script)),
        }
    }
    let (present, listed) = (picture(&sandbox), prompts(&sandbox, "--session agent"));
    let number = |prompt: &serde_json::Value| prompt["text"].as_str().unwrap().parse().unwrap();
    let expected: Vec<_> =
        listed.iter().map(|prompt| model(&sandbox, &steps, number(prompt))).collect();
    for (prompt, expected) in listed.iter().zip(&expected) {
        let undone = ok(&sandbox, &format!("undo --to {}", id(prompt)));
        assert_eq!(
            picture(&sandbox),
            *expected,
            "seed {seed}, {}: {steps:#?} {undone:#?}",
            prompt["text"]
        );
        ok(&sandbox, "redo");
        assert_eq!(
            picture(&sandbox),
            present,
            "seed {seed}, redo of {}: {steps:#?}",
            prompt["text"]
        );
    }
    for (prompt, expected) in listed.iter().zip(&expected) {
        ok(&sandbox, &format!("undo {}", id(prompt)));
        assert_eq!(
            picture(&sandbox),
            *expected,
            "seed {seed}, {} alone: {steps:#?}",
            prompt["text"]
        );
    }
    listed.iter().for_each(|_| drop(ok(&sandbox, "redo")));
    assert_eq!(picture(&sandbox), present, "seed {seed}: {steps:#?}");
}

#[test]
fn undo_to_any_prompt_gives_the_expected_project_and_redo_the_present() {
    (0..4).for_each(check);
}

#[test]
#[ignore = "takes minutes"]
fn the_same_holds_for_many_more_seeds() {
    (4..60).for_each(check);
}
