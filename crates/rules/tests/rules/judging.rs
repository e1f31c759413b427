//! What holds for every rule: the guards' shares, levels, and findings after the fact.

use unclobber_config::Level::{Ask, Deny, Warn};
use unclobber_config::Origin;
use unclobber_config::Rule::{
    Discard, DuplicateHeading, Loss, Mismatch, Order, Outside, Shrink, Zone,
};
use unclobber_model::Basis;
use unclobber_model::Manner::{Append, Replace, Unknown};
use unclobber_rules::{Finding, Scope};

use crate::changes::{by_git, delete, passed, write};
use crate::verdict::Verdict;
use crate::world::{World, path};

#[test]
fn each_guard_has_its_share_of_the_rules() {
    let world = World::with("a", "x").and("/home/me/vault/a.md", "## A\n");
    let files =
        [delete("a"), write("/opt/a", Replace, "y"), write(world.name, Append, "## A\n## A\n")];
    let changes = world.changes(Basis::Predicted, files);
    for (scope, rules) in [
        (Scope::Headings, &[DuplicateHeading][..]),
        (Scope::Content, &[Discard]),
        (Scope::Places, &[Outside]),
        (Scope::All, &[DuplicateHeading, Discard, Outside]),
    ] {
        assert_eq!(world.judge(&changes, scope).rules(), rules, "{scope:?}");
    }
}

#[test]
fn a_result_is_checked_only_after_the_call_and_as_a_matter_of_content() {
    let world = World::with("run.sh", "true\n");
    let broken = || [write("run.sh", Replace, "oops\n")];
    world.before(broken()).assert_passes();
    let changes = world.changes(Basis::Measured, broken());
    world.judge(&changes, Scope::Places).assert_passes();
    assert_eq!(world.judge(&changes, Scope::Content).rules(), [Mismatch]);
}

#[test]
fn what_passed_before_a_call_or_came_from_git_is_not_objected_to_after_it() {
    let world = World::with("a", "x").configured("paths.read_only = ['b']");
    world.after([passed(delete("a"))]).assert_passes();
    world.after([by_git(write("b", Unknown, "x"))]).assert_passes();
    world.before([by_git(write("b", Replace, "x"))]).assert_denied(Zone);
}

#[test]
fn a_level_holds_and_its_file_is_named() {
    let world = |level| World::with("a", "x").configured(&format!("levels.shrink = '{level}'"));
    let verdict = world("ask").verdict(Replace, "");
    let origin = Origin::User(World::new().env.user_config_file());
    assert_eq!(verdict.assert_is(Ask, Shrink).only().origin, origin);
    world("off").verdict(Replace, "").assert_passes();
}

#[test]
fn after_a_call_it_is_a_loss_at_the_lower_of_both_levels() {
    let world = || World::with("a", "x").and("b", "y");
    let verdict = world().after([delete("a"), delete("b")]);
    let loss = verdict.assert_denied(Discard).assert_says("undo it first").only();
    assert_eq!(
        (loss.rule, loss.is_about(&path("b")), loss.is_about(&path("c"))),
        (Loss, true, false)
    );
    for rule in ["loss", "discard"] {
        let world = world().configured(&format!("levels.{rule} = 'warn'"));
        world.after([delete("a")]).assert_is(Warn, Discard);
    }
}

#[test]
fn a_question_that_may_not_be_put_is_a_denial_until_the_user_allows_the_path() {
    let world = || World::with("a", "x").configured("levels.shrink = 'ask'");
    let question = world().verdict(Replace, "").0.remove(0);
    let unasked =
        |finding: &Finding, world| Verdict(Vec::from_iter(finding.clone().without_asking(&world)));
    let denial = unasked(&question, world());
    assert!(!denial.assert_denied(Shrink).assert_says("unclobber allow").only().is_confirmable);
    unasked(&question, world().allowing("a")).assert_passes();
    unasked(&Finding { paths: Vec::new(), ..question.clone() }, world())
        .assert_says("Tell the user");
    unasked(&Finding { level: Warn, ..question }, world()).assert_is(Warn, Shrink);
}

#[test]
fn what_only_the_user_may_do_is_left_to_them_where_they_cannot_be_asked() {
    let finding = Finding::fixed(Order, Ask, Vec::new(), String::new(), "");
    let finding = Finding { is_confirmable: true, ..finding }.left_to_the_user();
    assert!(!finding.is_confirmable);
    Verdict(vec![finding]).assert_is(Deny, Order).assert_says("in a terminal of their own");
}
