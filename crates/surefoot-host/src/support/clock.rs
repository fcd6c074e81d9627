//! The time of day, as the journal stores it.

/// Unix milliseconds.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// In RFC 3339, for a time that [`now`] gave.
pub fn format(at: i64) -> Option<String> {
    jiff::Timestamp::from_millisecond(at).ok().map(|time| time.to_string())
}
