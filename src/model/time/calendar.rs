use std::time::Duration;

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::phrase::{self, Found};
use super::{Time, TimeWindow};
use crate::model::limits;
use crate::{Error, Result};

/// Reads times as a user means them: in their zone, and relative to their present.
#[derive(Clone, Debug)]
pub struct Calendar {
    now: ZonedDateTime,
}

impl Calendar {
    pub(crate) fn new(now: Time, zone: TimeZone) -> Self {
        Self { now: Timestamp::from(now).to_zoned_datetime(zone) }
    }

    /// The present.
    pub fn now(&self) -> Time {
        self.now.timestamp().into()
    }

    /// Reads an instant: RFC 3339, a local time, Unix seconds, or the start of a date or expression.
    ///
    /// `argument` names the text in the error.
    pub fn instant(&self, argument: &'static str, text: &str) -> Result<Time> {
        match self.exact(text) {
            Some(time) => Ok(time),
            None => self.closed_window(argument, text).map(|(start, _)| start),
        }
    }

    /// Reads the last moment of something, and returns the first instant past it.
    pub fn end_of(&self, argument: &'static str, text: &str) -> Result<Time> {
        match self.exact(text) {
            Some(time) => Ok(time.plus(Duration::from_micros(1))),
            None => self.closed_window(argument, text).map(|(_, end)| end),
        }
    }

    /// Reads an expression such as `yesterday morning`, `last 2 weeks` or `since March 2024`.
    pub fn window(&self, argument: &'static str, text: &str) -> Result<TimeWindow> {
        self.find(argument, text)?
            .filter(|found| found.is_the_only_time)
            .map(|found| found.window)
            .ok_or_else(|| not_understood(argument, text))
    }

    /// Finds an expression inside a question, and returns it with the rest of the question.
    pub fn find_window(&self, text: &str) -> Option<(TimeWindow, String)> {
        let Found { window, span, .. } = self.find("query", text).ok()??;
        let rest = format!("{} {}", text[..span.start].trim(), text[span.end..].trim());
        Some((window, rest.trim().to_owned()))
    }

    fn find(&self, argument: &'static str, text: &str) -> Result<Option<Found>> {
        limits::check_bytes(argument, text.len(), limits::QUERY_BYTES)?;
        Ok(phrase::find(text, &self.now))
    }

    fn closed_window(&self, argument: &'static str, text: &str) -> Result<(Time, Time)> {
        let found = self.find(argument, text)?.filter(|found| found.is_the_whole_text);
        found
            .and_then(|Found { window, .. }| window.after.zip(window.before))
            .ok_or_else(|| not_understood(argument, text))
    }

    /// A time of day with a date, or a number of seconds.
    pub(crate) fn exact(&self, text: &str) -> Option<Time> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("now") {
            return Some(self.now());
        }
        // Shorter numbers are years or compact dates.
        if let Some(seconds) = text.parse::<f64>().ok().filter(|&seconds| seconds >= 1e8) {
            return Time::from_seconds(seconds);
        }
        let pieces = Pieces::parse(text).ok()?;
        let local = pieces.date().to_datetime(pieces.time()?);
        let timestamp = match pieces.to_numeric_offset() {
            Some(offset) => offset.to_timestamp(local),
            None => self.now.time_zone().to_timestamp(local),
        };
        timestamp.ok().map(Time::from)
    }
}

fn not_understood(argument: &'static str, text: &str) -> Error {
    let shown: String = text.chars().take(80).collect();
    let problem = format!(
        "{shown:?} is not understood as a time; try 2024-03-15, 2024-03-15T09:00:00Z, \
         yesterday, 3 days ago, last week or March 2024"
    );
    Error::invalid(argument, problem)
}
