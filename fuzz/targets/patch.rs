//! Any patch is applied in memory and judged without a panic.
#![no_main]

use unclobber_fuzz::{Machine, call, judge};
use unclobber_model::Action;

thread_local!(static MACHINE: Machine = Machine::default());

libfuzzer_sys::fuzz_target!(|body: &str| {
    for text in [body.into(), format!("*** Begin Patch\n{body}\n*** End Patch\n")] {
        MACHINE.with(|machine| judge(&call(Action::Patch { text, may_add_over: true }), machine));
    }
});
