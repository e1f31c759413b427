use unclobber_config::Level::{Ask, Deny, Warn};
use unclobber_config::Rule::{Allow, Irreversible};
use unclobber_model::Call;
use unclobber_predict::{Loss, Prediction, Request};

use crate::verdict::Verdict;
use crate::world::World;

fn running(world: &World, command: &str, loss: Loss) -> Verdict {
    let command = unclobber_predict::Irreversible { kind: "data", command: command.into(), loss };
    world.asked(&Call::default(), &Prediction { irreversible: vec![command], ..Default::default() })
}

#[test]
fn the_question_says_what_the_command_destroys() {
    let statement = || Loss::Statement("DROP TABLE a".into());
    for (command, loss, words) in [
        ("docker volume prune", Loss::Volumes, "removes container volumes"),
        ("adb uninstall a", Loss::Device, "erases data on an Android device"),
        ("dropdb shop", Loss::Database, "`dropdb shop` drops or resets a database"),
        ("psql -c 'DROP TABLE a'", statement(), "destroys data on a server"),
        ("psql -f a.sql", statement(), "runs `DROP TABLE a` on a server"),
    ] {
        let verdict = running(&World::new(), command, loss.clone());
        verdict.assert_is(Ask, Irreversible).assert_says(words).assert_says("--kind data --always");
        assert!(verdict.only().paths.is_empty());
        running(&World::new().allowing("data"), command, loss).assert_passes();
    }
}

#[test]
fn a_force_push_is_denied_with_the_lease_as_the_way_on_unless_a_level_is_set() {
    let push = |world: &World, with_lease: Option<&str>| {
        running(
            world,
            "git push -f",
            Loss::RemoteCommits { with_lease: with_lease.map(Into::into) },
        )
    };
    push(&World::new(), Some("git push --force-with-lease"))
        .assert_denied(Irreversible)
        .assert_says("Push with `git push --force-with-lease`.");
    push(&World::new(), None).assert_says("each branch with --force-with-lease");
    push(&World::new().configured("levels.irreversible = 'warn'"), None)
        .assert_is(Warn, Irreversible);
}

#[test]
fn allowing_a_kind_is_a_question_of_its_own() {
    for (always, alone, level, words) in [
        (true, true, Ask, "for good"),
        (false, true, Ask, "for 12 hours"),
        (true, false, Deny, "Run `unclobber allow --kind data --always`"),
    ] {
        let requests = vec![Request::AllowKind { kind: "data".into(), always, alone }];
        let prediction = Prediction { requests, ..Prediction::default() };
        World::new()
            .asked(&Call::default(), &prediction)
            .assert_is(level, Allow)
            .assert_says(words);
    }
}

#[test]
fn where_nobody_can_be_asked_the_way_on_is_still_to_allow_the_kind() {
    let world = World::new();
    let question = running(&world, "dropdb shop", Loss::Database).0.remove(0);
    let verdict = Verdict(Vec::from_iter(question.without_asking(&world)));
    verdict.assert_denied(Irreversible).assert_says("cannot be asked").assert_says("--kind data");
}
