//! The same calls at the start of a session with no state, and late in one with a great deal.

use unclobber_testkit::{DRIFT, SHRINK};

use crate::Options;
use crate::host::{Call, Host, steps};
use crate::inputs::fleet::Fleet;
use crate::inputs::{state, text};
use crate::meter::Meter;
use crate::table::{Table, Target};

const CALLS: usize = 5000;
/// Below the default limit, so that the store fills in a second.
const STORE_MEGABYTES: usize = 128;
/// As many as fit, beside the session's own, before the oldest make room.
const COPIES: usize = STORE_MEGABYTES * 256 * 7 / 10;
const FILES: usize = 1000;

type MakeCall = fn(&Fleet, usize) -> Call;

const WORK: [(&str, MakeCall); 5] = [
    ("Read", |fleet, n| Call::read(&fleet.file(n))),
    ("Read-only command", |_, _| Call::read_only()),
    ("Edit", |fleet, n| Call::edit(&fleet.file(n))),
    ("Write", |fleet, n| Call::write(&fleet.file(n), grown(fleet, n))),
    ("Opaque command", |fleet, n| Call::opaque().writing(&fleet.file(n), grown(fleet, n))),
];
/// How many of each in twenty calls.
const MIX: [usize; 5] = [8, 6, 4, 1, 1];

fn grown(fleet: &Fleet, file: usize) -> String {
    fleet.sandbox.read(fleet.file(file)) + &text::source(fastrand::usize(..), 100)
}

pub fn run(options: &Options) -> Vec<Table> {
    let (young, old) = (Fleet::new(1, FILES), Fleet::new(1, FILES));
    for fleet in [&young, &old] {
        fleet.sandbox.user_config(&format!("[copies]\nmax_total_mb = {STORE_MEGABYTES}\n"));
    }
    state::fill_log(&old.sandbox);
    state::add_copies(&old.sandbox, COPIES);
    let late = Host::start(&old.sandbox);
    age(&late, &old);
    rustix::fs::sync();
    let first = Host::start(&young.sandbox);

    let meter = Meter::rounds(options, 41, |meter, round| {
        for (work, call) in WORK {
            // Files that the long session has not changed, so that the calls are the same.
            let file = FILES / 2 + round;
            first.play(meter, &format!("{work}, first"), call(&young, file));
            late.play(meter, work, call(&old, file));
        }
    });
    let mut table = Table::new(format!(
        "After {CALLS} calls, with a full log and {COPIES} copies in a store of {STORE_MEGABYTES} MB"
    ));
    for (work, _) in WORK {
        for (late, first) in
            steps(&meter, work).iter().zip(steps(&meter, &format!("{work}, first")))
        {
            table.row(&late.figure, &first.figure.named("the first calls"), &[Target::Ratio(1.2)]);
        }
    }
    vec![table]
}

/// Plays the long session. It reads every file, changes three in ten and never commits.
fn age(host: &Host, fleet: &Fleet) {
    // The other two keep nothing about a call that they pass.
    let host = host.only(&[SHRINK, DRIFT]);
    let mix = WORK.iter().zip(MIX).flat_map(|(work, share)| std::iter::repeat_n(work, share));
    let mut random = fastrand::Rng::with_seed(0);
    for (work, call) in mix.cycle().take(CALLS) {
        let file = random.usize(..if *work == "Read" { FILES } else { FILES * 3 / 10 });
        host.play(&mut Meter::default(), work, call(fleet, file));
    }
}
