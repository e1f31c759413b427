//! Any bytes on a hook's stdin are decoded by every host, predicted and judged without a panic.
#![no_main]

use unclobber_fuzz::{Machine, judge};
use unclobber_hosts::Decoded;
use unclobber_model::{Event, Phase};

thread_local!(static MACHINE: Machine = Machine::default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for host in unclobber_hosts::ALL {
        if let Ok(Decoded::Own(incoming)) = host.decode(bytes, Phase::BeforeCall)
            && let Event::BeforeCall(call) | Event::AfterCall(call, _) = &incoming.event
        {
            MACHINE.with(|machine| judge(call, machine));
        }
    }
});
