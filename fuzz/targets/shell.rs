//! Any command is translated and judged quickly, and cannot hide a write that comes before it.
#![no_main]

use unclobber_fuzz::{Machine, call, judge};
use unclobber_model::{Action, Dialect};

thread_local!(static MACHINE: Machine = Machine::default());

libfuzzer_sys::fuzz_target!(|command: &str| {
    for dialect in [Dialect::Bash, Dialect::Zsh] {
        let judged = |command| {
            MACHINE.with(|machine| judge(&call(Action::Shell { command, dialect }), machine))
        };
        judged(command.into());
        let prediction = judged(format!("echo x > first\n{command}")).unwrap();
        let first = prediction.effects.first();
        assert!(
            prediction.opaque || first.is_some_and(|effect| effect.path.ends_with("first")),
            "{prediction:?}"
        );
    }
});
