use unclobber_config::Level::{Ask, Deny};
use unclobber_config::Rule::Outside;
use unclobber_model::Manner::{NewWorktree, Replace, Undo, Unknown};
use unclobber_model::Transition;

use crate::changes::write;
use crate::world::{World, path};

const STRAY: &str = "/home/me/lib/a";

#[test]
fn all_strays_are_one_finding() {
    let strays = |count| (0..count).map(|n| write(&format!("/opt/{n}"), Replace, "x"));
    World::new().before(strays(1)).assert_denied(Outside).assert_says("/opt/0 is outside");
    let verdict = World::new().before(strays(12));
    verdict.assert_says("/opt/8, /opt/9 and 2 more are outside");
    assert_eq!(verdict.only().paths.len(), 12);
}

#[test]
fn vaults_caches_temp_and_a_new_worktree_are_inside() {
    for name in ["/home/me/vault/a", "/home/me/.cache/a", "/tmp/a"] {
        World::new().before([write(name, Replace, "x")]).assert_passes();
    }
    let worktree = Transition::new(path("/home/me/lib"), NewWorktree);
    World::new().before([worktree.clone(), write(STRAY, Replace, "x")]).assert_passes();
    World::new().before([worktree, write("/opt/a", Replace, "x")]).assert_denied(Outside);
}

#[test]
fn a_stray_may_be_undone_and_is_left_to_drift_afterwards() {
    World::new().before([write(STRAY, Undo, "x")]).assert_passes();
    World::new().after([write(STRAY, Unknown, "x")]).assert_passes();
}

#[test]
fn the_way_on_fits_what_the_host_can_ask() {
    let stray = || [write(STRAY, Replace, "x")];
    let verdict = World::new().before(stray());
    verdict.assert_says("run `unclobber allow /home/me/lib/a` as a call of its own");
    World { can_ask: false, ..World::new() }
        .before(stray())
        .assert_says("in a terminal of their own");
    let question = verdict.only().clone().as_question_about_outside();
    assert_eq!((verdict.only().level, question.level), (Deny, Ask));
    assert!(question.advice.starts_with("Approval opens"));
}
