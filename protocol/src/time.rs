//! Times as messages and entries carry them.

/// Unix time in milliseconds, as messages carry it.
pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Unix milliseconds in ISO 8601 with three decimals, as JavaScript prints them.
pub fn iso_time(ms: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(ms).unwrap_or_default())
}
