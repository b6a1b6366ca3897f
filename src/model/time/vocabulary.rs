//! The English words of time expressions.

use jiff::civil::Weekday;
use jiff::{Span, ToSpan};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub(super) enum Unit {
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Unit {
    pub(super) fn named(word: &str) -> Option<Self> {
        Some(match word.strip_suffix('s').unwrap_or(word) {
            "second" | "sec" => Self::Second,
            "minute" | "min" => Self::Minute,
            "hour" | "hr" => Self::Hour,
            "day" => Self::Day,
            "week" => Self::Week,
            "month" => Self::Month,
            "quarter" => Self::Quarter,
            "year" => Self::Year,
            _ => return None,
        })
    }

    pub(super) fn times(self, count: i64) -> Option<Span> {
        let one = match self {
            Self::Second => 1.second(),
            Self::Minute => 1.minute(),
            Self::Hour => 1.hour(),
            Self::Day => 1.day(),
            Self::Week => 1.week(),
            Self::Month => 1.month(),
            Self::Quarter => 3.months(),
            Self::Year => 1.year(),
        };
        one.checked_mul(count).ok()
    }
}

/// Something that comes back each year: where it starts, and how long it lasts.
#[derive(Clone, Copy)]
pub(super) struct Yearly {
    pub(super) month: i8,
    pub(super) day: i8,
    pub(super) length: Span,
}

impl Yearly {
    pub(super) fn months(first: i8, count: i8) -> Self {
        Self { month: first, day: 1, length: count.months() }
    }

    pub(super) fn days(month: i8, day: i8, count: i8) -> Self {
        Self { month, day, length: count.days() }
    }

    /// Northern seasons, and holidays with the days around them.
    pub(super) fn named(word: &str) -> Option<Self> {
        let season =
            |month, day, extra_days: i8| Self { month, day, length: 2.months().days(extra_days) };
        Some(match word {
            "spring" => season(3, 20, 32),
            "summer" => season(6, 21, 33),
            "autumn" | "fall" => season(9, 23, 28),
            "winter" => season(12, 21, 28),
            "christmas" => Self::days(12, 22, 7),
            "halloween" => Self::days(10, 28, 7),
            "thanksgiving" => Self::days(11, 19, 13),
            "valentine" | "valentines" => Self::days(2, 13, 3),
            _ => return None,
        })
    }
}

fn position(word: &str, names: &str) -> Option<i8> {
    let index = names.split(' ').position(|spellings| spellings.split('|').any(|it| it == word))?;
    Some(index as i8 + 1)
}

pub(super) fn month(word: &str) -> Option<i8> {
    let names = "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug \
                 september|sep|sept october|oct november|nov december|dec";
    position(word, names)
}

pub(super) fn weekday(word: &str) -> Option<Weekday> {
    let day = position(word, "monday tuesday wednesday thursday friday saturday sunday")?;
    Weekday::from_monday_one_offset(day).ok()
}

pub(super) fn ordinal(word: &str) -> Option<i8> {
    position(word, "first|1st second|2nd third|3rd fourth|4th")
}

pub(super) fn count(word: &str) -> Option<i64> {
    let names = "one|a|an two|couple three|few four five six seven eight nine ten eleven twelve \
                 thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty";
    let spelled = || position(word, names).map(i64::from).or((word == "thirty").then_some(30));
    word.parse::<u32>().ok().map(i64::from).or_else(spelled)
}

pub(super) fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| word.len() == 4 && (1900..2200).contains(year))
}

pub(super) fn day_of_month(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    digits.unwrap_or(word).parse().ok().filter(|day| (1..=31).contains(day))
}

/// The hour at which a part of the day starts, and how many hours it lasts.
pub(super) fn part_of_day(word: &str) -> Option<(i8, i8)> {
    Some(match word {
        "morning" => (5, 7),
        "noon" | "midday" => (11, 2),
        "afternoon" => (12, 6),
        "evening" => (17, 7),
        "night" => (20, 9),
        _ => return None,
    })
}

/// Words that are a time only if something else says so: "may" is mostly a verb.
pub(super) fn is_ambiguous(word: &str) -> bool {
    let is_short_month = word.len() == 3 && month(word).is_some();
    is_short_month || matches!(word, "fall" | "spring") || year(word).is_some()
}

/// Words that would change an expression's meaning, and so may not be left over beside one.
pub(super) fn is_about_time(word: &str) -> bool {
    const WORDS: &str = "ago after before between since until till not except next last past \
                         today yesterday tomorrow half early late earlier later";
    word.contains(|c: char| c.is_ascii_digit())
        || WORDS.split(' ').any(|it| it == word)
        || Unit::named(word).is_some()
        || Yearly::named(word).is_some()
        || weekday(word).is_some()
        || month(word).is_some()
        || (word.len() > 2 && count(word).is_some())
}
