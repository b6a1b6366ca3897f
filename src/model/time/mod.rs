//! Instants, windows, and the one rule by which users' words become them.

mod calendar;
mod phrase;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::fmt;
use std::time::Duration;

pub use calendar::Calendar;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An instant in UTC with microseconds, in the years 1 to 9999.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct Time(i64);

impl Time {
    pub(crate) const MIN: Self = Self(-62_135_596_800_000_000);
    pub(crate) const MAX: Self = Self(253_402_128_000_000_000);
    const DAY: i64 = 86_400_000_000;

    /// The time this many seconds after 1970 began, if it is in range.
    pub fn from_seconds(seconds: f64) -> Option<Self> {
        let micros = (seconds * 1e6).round();
        (Self::MIN.0 as f64..=Self::MAX.0 as f64).contains(&micros).then_some(Self(micros as i64))
    }

    /// Seconds since 1970 began.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// The first instant after this one.
    pub(crate) fn next(self) -> Self {
        Self::from_micros(self.0 + 1)
    }

    /// This many days of 24 hours earlier.
    pub fn minus_days(self, days: u32) -> Self {
        Self::from_micros(self.0.saturating_sub(i64::from(days).saturating_mul(Self::DAY)))
    }

    pub(crate) fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(Self::MIN.0, Self::MAX.0))
    }

    pub(crate) fn micros(self) -> i64 {
        self.0
    }

    pub(crate) fn plus(self, duration: Duration) -> Self {
        Self::from_micros(
            self.0.saturating_add(duration.as_micros().try_into().unwrap_or(i64::MAX)),
        )
    }

    /// Negative if `earlier` is later.
    pub(crate) fn days_since(self, earlier: Self) -> f64 {
        (self.0 - earlier.0) as f64 / Self::DAY as f64
    }

    pub(crate) fn start_of_utc_day(self) -> Self {
        Self(self.0 - self.0.rem_euclid(Self::DAY))
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self::from_micros(timestamp.as_microsecond())
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        Self::from_microsecond(time.0).expect("a Time is within a Timestamp's range")
    }
}

/// RFC 3339 with six decimals, so that texts sort as times do.
impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.6}", Timestamp::from(*self))
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Timestamp::deserialize(deserializer).map(Self::from)
    }
}

/// A stretch of time that includes its start and not its end. The default is all of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeWindow {
    /// The first instant inside.
    pub after: Option<Time>,
    /// The first instant past it.
    pub before: Option<Time>,
}

impl TimeWindow {
    /// The part of time that is in both windows.
    #[must_use]
    pub fn intersect(self, other: Self) -> Self {
        let before = [self.before, other.before].into_iter().flatten().min();
        Self { after: self.after.max(other.after), before }
    }

    /// Whether `time` is inside.
    pub fn contains(&self, time: Time) -> bool {
        self.after.is_none_or(|after| after <= time) && self.before.is_none_or(|end| time < end)
    }
}
