//! Any bytes on a hook's stdin are parsed, predicted and judged without a panic.
#![no_main]

use unclobber_fuzz::{Machine, judge};
use unclobber_hosts::{Event, Incoming, Payload};

thread_local!(static MACHINE: Machine = Machine::default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Incoming::Claude(payload)) = Payload::parse(bytes, Event::PreToolUse) {
        MACHINE.with(|machine| judge(&payload, machine));
    }
});
