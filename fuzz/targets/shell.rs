//! Any command is translated and judged quickly, and cannot hide a write that comes before it.
#![no_main]

use serde_json::json;
use unclobber_predict::shell::translate;
use unclobber_fuzz::{Machine, judge};
use unclobber_hosts::Payload;
use unclobber_rules::Facts;

thread_local!(static MACHINE: Machine = Machine::default());

libfuzzer_sys::fuzz_target!(|command: &str| {
    MACHINE.with(|machine| {
        let tool_input = json!({ "command": command });
        judge(
            &Payload { tool_name: Some("Bash".into()), tool_input, ..Payload::default() },
            machine,
        );

        let prediction = translate(&format!("echo x > first\n{command}"), &machine.context());
        let first = prediction.effects.first();
        assert!(
            prediction.opaque || first.is_some_and(|effect| effect.path.ends_with("first")),
            "{prediction:?}"
        );
    });
});
