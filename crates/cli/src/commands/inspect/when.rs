//! A point in time, as people type it after `--since`.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// Reads a length of time before now, `today`, `yesterday`, a local date or time, or a timestamp.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let zone = TimeZone::system();
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    let local = match text {
        "today" => Some(now.date().into()),
        "yesterday" => now.date().yesterday().ok().map(DateTime::from),
        _ => text.parse().ok(),
    };
    let ago = || Some(now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    let time = text.parse().ok().or_else(|| zone.to_timestamp(local?).ok()).or_else(ago);
    time.ok_or("expected a length of time such as 28h or 7d, `today`, or a date such as 2027-01-31")
}
