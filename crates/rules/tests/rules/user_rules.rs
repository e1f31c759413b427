use serde_json::{Value, json};
use unclobber_config::Level::Ask;
use unclobber_config::Rule::Custom;
use unclobber_config::{Origin, When};
use unclobber_model::Call;
use unclobber_predict::Prediction;
use unclobber_rules::matching_user_rules;

use crate::world::World;

fn world(more: &str) -> World {
    World::new().configured(&format!(
        "[[rule]]\ntool = 'send'\nfield = 'mail.to'\nmatches = 'boss'\nreason = 'Ask first.'\n{more}"
    ))
}

fn call(tool: &str, to: Value) -> Call {
    Call { tool: tool.into(), arguments: json!({ "mail": { "to": to } }), ..Call::default() }
}

#[test]
fn a_rule_fires_on_its_tool_and_pattern_in_any_kind_of_argument() {
    let (world, prediction) = (world("decision = 'ask'"), Prediction::default());
    for to in [json!("the boss"), json!(["me", "boss"])] {
        let verdict = world.asked(&call("send", to), &prediction);
        verdict.assert_is(Ask, Custom).assert_says("Ask first. (A rule on `mail.to` in");
        assert_eq!(verdict.only().origin, Origin::User(world.env.user_config_file()));
    }
    for (tool, to) in [("send", json!("me")), ("send", Value::Null), ("draft", json!("boss"))] {
        world.asked(&call(tool, to), &prediction).assert_passes();
    }
}

#[test]
fn one_that_is_off_is_for_afterwards_or_has_a_check_stops_nothing_by_itself() {
    for more in ["decision = 'off'", "when = 'after'", "check = 'false'"] {
        world(more).asked(&call("send", json!("boss")), &Prediction::default()).assert_passes();
    }
}

#[test]
fn what_a_check_said_comes_before_the_advice() {
    let (world, call) = (world("check = 'false'"), call("send", json!("boss")));
    let [matched] = &matching_user_rules(&call, &world.config, When::Before)[..] else { panic!() };
    assert_eq!(matched.argument, "boss");
    assert!(matched.finding(Some("Not listed.")).advice.starts_with("Not listed.\nFind a way"));
}
