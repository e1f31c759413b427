//! The user's own `[[rule]]`s.

use serde_json::Value;
use unclobber_base::quote;
use unclobber_config::{Level, Origin, Rule, UserRule};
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
    let finding = |(rule, origin): (&UserRule, &Origin)| {
        let (reason, field) = (quote::printable(&rule.reason), quote::printable(&rule.field));
        let problem = format!("{reason} (A rule on `{field}` in {origin}.)");
        let advice = "Find a way that this reason does not apply to, or tell the user.";
        Finding::fixed(Rule::Custom, rule.decision, Vec::new(), problem, advice).set_by(origin)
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
