//! The user's own `[[rule]]`s.

use serde_json::Value;
use unclobber_base::quote;
use unclobber_config::{Level, UserRule};
use unclobber_model::{Action, Call};

use crate::{Facts, Finding};

pub fn judge(call: &Call, facts: &dyn Facts) -> Vec<Finding> {
    let config = facts.config(facts.home());
    let rules = config
        .layers()
        .iter()
        .flat_map(|layer| layer.file.rule.iter().map(move |rule| (rule, &layer.origin)));
    let matching = rules.filter(|(rule, _)| {
        rule.decision != Level::Off
            && rule.covers_tool(&call.tool, matches!(call.action, Action::Shell { .. }))
            && matches(rule, &call.arguments)
    });
    let finding = |(rule, origin): (&UserRule, _)| Finding {
        rule: "rule",
        level: rule.decision,
        origin: Clone::clone(origin),
        paths: Vec::new(),
        problem: format!(
            "{} (A rule on `{}` in {origin}.)",
            quote::printable(&rule.reason),
            quote::printable(&rule.field)
        ),
        advice: "Find a way that this reason does not apply to, or tell the user.".into(),
        is_confirmable: false,
    };
    matching.map(finding).collect()
}

fn matches(rule: &UserRule, input: &Value) -> bool {
    match rule.field.split('.').fold(input, |value, key| &value[key]) {
        Value::Null => false,
        Value::String(text) => rule.is_found_in(text),
        other => rule.is_found_in(&other.to_string()),
    }
}
