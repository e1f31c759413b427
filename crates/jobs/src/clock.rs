//! The local day and time.

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub(crate) struct Now {
    time: Timestamp,
    pub local: DateTime,
}

impl Now {
    pub fn read() -> Self {
        let time = Timestamp::now();
        Self { time, local: TimeZone::fixed(local_offset(time)).to_datetime(time) }
    }

    pub fn moment(self) -> Moment {
        Moment { day: self.local.date(), time: self.time }
    }
}

pub fn today() -> Date {
    Now::read().local.date()
}

/// The C library reads the one zone that is in force. `TimeZone::system` first lists all zones,
/// which takes as long as all the rest of a start that finds its job done.
#[allow(unsafe_code, reason = "the standard library has no local time")]
fn local_offset(time: Timestamp) -> Offset {
    // SAFETY: all zeroes is a valid `tm`, both pointers outlive the call, and nothing in this
    // program changes the environment, which the call reads.
    let local = unsafe {
        let mut local: libc::tm = std::mem::zeroed();
        libc::localtime_r(&(time.as_second() as _), &mut local);
        local
    };
    Offset::from_seconds(local.tm_gmtoff as i32).unwrap_or(Offset::UTC)
}

/// A point in time, and the day that it belonged to where the machine then was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    pub day: Date,
    pub time: Timestamp,
}

impl Moment {
    /// Whether the day of `now` had already begun at this moment. After a flight west, that moment
    /// may have tomorrow's date. One that lies ahead of us came from a wrong clock, and must not
    /// hold a job back until then.
    pub(crate) fn covers(self, now: Self) -> bool {
        self.day == now.day || (self.day > now.day && self.time <= now.time)
    }

    /// Whether work begun at this moment still counts, for a job that runs at the interval `every`
    /// or else daily. A scheduler's starts come a little early or late, and none must be skipped.
    pub(crate) fn is_current(self, now: Self, every: Option<SignedDuration>) -> bool {
        let Some(every) = every else { return self.covers(now) };
        let jitter = (every / 10).min(SignedDuration::from_mins(5));
        (SignedDuration::ZERO..every - jitter).contains(&now.time.duration_since(self.time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_covers_its_day_and_the_ones_before_unless_the_clock_was_wrong() {
        let at = |day: &str, time: &str| Moment {
            day: day.parse().unwrap(),
            time: time.parse().unwrap(),
        };
        let in_tokyo = at("2027-01-03", "2027-01-02T16:00Z");
        assert!(in_tokyo.covers(at("2027-01-03", "2027-01-02T15:59Z")));
        assert!(in_tokyo.covers(at("2027-01-02", "2027-01-03T02:00Z")));
        assert!(!in_tokyo.covers(at("2027-01-04", "2027-01-03T15:00Z")));
        assert!(!in_tokyo.covers(at("2026-06-01", "2026-06-01T12:00Z")));
    }
}
