//! A point in time, as people type it after `--since` or `--to`.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// Reads a length of time before now, `today`, `yesterday`, a local date or time, or a timestamp.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let zone = TimeZone::system();
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    let local = match text {
        "today" => Some(now.date().into()),
        "yesterday" => now.date().yesterday().ok().map(DateTime::from),
        _ => text.parse().ok().or_else(|| latest_at(text, now.datetime())),
    };
    let ago = || Some(now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    let time = text.parse().ok().or_else(|| zone.to_timestamp(local?).ok()).or_else(ago);
    time.ok_or("expected a length of time such as 28h or 7d, `today`, a time such as 14:30, or a date such as 2027-01-31")
}

/// When the clock last showed a time of day.
fn latest_at(text: &str, now: DateTime) -> Option<DateTime> {
    // A bare number would be read as an hour, where minutes are as likely to be meant.
    let (hour, _) = text.split_once(':')?;
    let time: Time = format!("{}{text}", if hour.len() == 1 { "0" } else { "" }).parse().ok()?;
    let day = if time <= now.time() { now.date() } else { now.date().yesterday().ok()? };
    Some(day.to_datetime(time))
}
