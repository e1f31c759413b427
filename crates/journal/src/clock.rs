//! The time as the file system tells it. File times lag the system's clock by some milliseconds,
//! so only a time taken from a file can be compared with them.

use std::fs::File;
use std::time::{Duration, SystemTime};

use unclobber_base::file::change_time;

use crate::{Store, disk};

/// Times are nanoseconds since 1970.
pub const SECOND: i64 = 1_000_000_000;

pub struct Clock(Option<File>);

impl Store {
    pub fn clock(&self) -> Clock {
        Clock(disk::open(&self.dir.join("clock")).ok())
    }
}

impl Clock {
    /// No change made from here on has an earlier time.
    pub fn now(&self) -> i64 {
        let from_file = self.0.as_ref().and_then(|file| {
            rustix::fs::futimens(file, &disk::NOW).ok()?;
            Some(change_time(&file.metadata().ok()?))
        });
        let system = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64);
        from_file.unwrap_or_else(|| system() - SECOND / 100)
    }

    /// A time past `earlier`, so that what changed until then cannot be taken for a later change.
    /// The wait is at most one tick of the kernel's clock.
    pub fn past(&self, earlier: i64) -> i64 {
        for _ in 0..40 {
            let now = self.now();
            if now > earlier {
                return now;
            }
            std::thread::sleep(Duration::from_micros(250));
        }
        earlier
    }
}
