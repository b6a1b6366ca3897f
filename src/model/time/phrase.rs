//! Finds a time expression among whole words.
//!
//! Each rule takes the words from some point on, and returns a period with the words that are left.

use std::ops::Range;

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan, ZonedDateTime};

use super::vocabulary::{self as words, Unit, Yearly};
use super::{Time, TimeWindow};

type Period = Range<ZonedDateTime>;
type Words<'a> = &'a [&'a str];
type Parsed<'a, T> = Option<(T, Words<'a>)>;

pub(super) struct Found {
    pub(super) window: TimeWindow,
    /// Bytes of the text.
    pub(super) span: Range<usize>,
    pub(super) is_the_whole_text: bool,
    /// False if other words in the text also speak of time.
    pub(super) is_the_only_time: bool,
}

/// Finds the first expression in `text`.
pub(super) fn find(text: &str, now: &ZonedDateTime) -> Option<Found> {
    let lowercase = text.to_ascii_lowercase();
    let spans = word_spans(&lowercase);
    let all: Vec<&str> = spans.iter().map(|span| &lowercase[span.clone()]).collect();
    let parser = Parser { now };
    (0..all.len()).find_map(|start| {
        let (window, rest) = parser.window(&all[start..])?;
        let end = all.len() - rest.len();
        if end - start == 1 && all.len() > 1 && words::is_ambiguous(all[start]) {
            return None;
        }
        let mut others = all[..start].iter().chain(rest);
        Some(Found {
            window,
            span: spans[start].start..spans[end - 1].end,
            is_the_whole_text: end - start == all.len(),
            is_the_only_time: !others.any(|word| words::is_about_time(word)),
        })
    })
}

/// Splits at punctuation, except that between digits, so that a date stays one word.
fn word_spans(text: &str) -> Vec<Range<usize>> {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, c) in text.char_indices() {
        let joins_digits = "-/.:".contains(c) && at > 0 && is_digit(at - 1) && is_digit(at + 1);
        if c.is_alphanumeric() || joins_digits {
            match spans.last_mut() {
                Some(word) if word.end == at => word.end += c.len_utf8(),
                _ => spans.push(at..at + c.len_utf8()),
            }
        }
    }
    spans
}

fn skip<'a>(optional: &str, words: Words<'a>) -> Words<'a> {
    &words[usize::from(words.first() == Some(&optional))..]
}

fn take<'a, T>(words: Words<'a>, read: impl Fn(&str) -> Option<T>) -> Parsed<'a, T> {
    let (first, rest) = words.split_first()?;
    Some((read(first)?, rest))
}

fn lasting(start: ZonedDateTime, length: Span) -> Option<Period> {
    let end = start.checked_add(length).ok()?;
    Some(start..end)
}

struct Parser<'a> {
    now: &'a ZonedDateTime,
}

impl Parser<'_> {
    fn window<'a>(&self, words: Words<'a>) -> Parsed<'a, TimeWindow> {
        let time = |zoned: ZonedDateTime| Some(Time::from(zoned.timestamp()));
        let (&first, rest) = words.split_first()?;
        let Some((period, rest)) = self.period(rest).filter(|_| Self::is_preposition(first)) else {
            let (period, rest) = self.period(words)?;
            return Some((
                TimeWindow { after: time(period.start), before: time(period.end) },
                rest,
            ));
        };
        if let ("between", ["and", tail @ ..]) | ("from", ["to" | "until" | "through", tail @ ..]) =
            (first, rest)
        {
            let (last, tail) = self.period(tail)?;
            // In "between March and May 2024", the first period is seen from the second.
            let seen_from_last = Parser { now: &last.start }.dated(&words[1..]);
            let period = seen_from_last.map_or(period, |(period, _)| period);
            let (start, end) = (period.start.min(last.start), period.end.max(last.end));
            return Some((TimeWindow { after: time(start), before: time(end) }, tail));
        }
        let (after, before) = match first {
            "since" | "after" => (time(period.start), None),
            "before" => (None, time(period.start)),
            "until" | "till" => (None, time(period.end)),
            "between" => return None,
            _ => (time(period.start), time(period.end)),
        };
        Some((TimeWindow { after, before }, rest))
    }

    fn is_preposition(word: &str) -> bool {
        let bounds = matches!(word, "between" | "since" | "after" | "before" | "until" | "till");
        bounds || matches!(word, "from" | "in" | "on" | "during" | "within" | "over")
    }

    fn period<'a>(&self, words: Words<'a>) -> Parsed<'a, Period> {
        let words = skip("the", words);
        let (period, rest) = (self.named(words))
            .or_else(|| self.ago(words))
            .or_else(|| self.recent(words))
            .or_else(|| self.relative(words))
            .or_else(|| self.dated(words))?;
        let is_one_day = period.start.tomorrow().is_ok_and(|next| next == period.end);
        match take(rest, words::part_of_day) {
            Some((hours, rest)) if is_one_day => Some((Self::hours(&period.start, hours)?, rest)),
            _ => Some((period, rest)),
        }
    }

    fn named<'a>(&self, words: Words<'a>) -> Parsed<'a, Period> {
        let day = |back| self.unit_back(Unit::Day, back);
        let part = |back, name| Self::hours(&day(back)?.start, words::part_of_day(name)?);
        match words {
            ["today", rest @ ..] => Some((day(0)?, rest)),
            ["yesterday", rest @ ..] => Some((day(1)?, rest)),
            ["tomorrow", rest @ ..] => Some((day(-1)?, rest)),
            ["day", "before", "yesterday", rest @ ..] => Some((day(2)?, rest)),
            ["recently" | "lately", rest @ ..] => Some((self.rolling(Unit::Day, 7)?, rest)),
            ["tonight", rest @ ..] => Some((part(0, "evening")?, rest)),
            ["last", "night", rest @ ..] => Some((part(1, "night")?, rest)),
            ["this", name, rest @ ..] => Some((part(0, name)?, rest)),
            [name, rest @ ..] => Some((self.weekday(words::weekday(name)?, 0)?, rest)),
            [] => None,
        }
    }

    /// "3 days ago": that whole calendar unit.
    fn ago<'a>(&self, words: Words<'a>) -> Parsed<'a, Period> {
        let ((count, unit), rest) = Self::amount(words)?;
        Some((self.unit_back(unit, count)?, rest.strip_prefix(&["ago"][..])?))
    }

    /// "last 2 weeks" starts with a calendar unit, and "past week" counts back from today.
    fn recent<'a>(&self, words: Words<'a>) -> Parsed<'a, Period> {
        let (&first, rest) = words.split_first()?;
        let single = || take(rest, Unit::named).map(|(unit, rest)| ((1, unit), rest));
        let (amount, rest) = match first {
            "past" => Self::amount(rest).or_else(single)?,
            "last" | "previous" => Self::amount(rest)
                .or_else(|| single().filter(|((_, unit), _)| *unit < Unit::Day))?,
            _ => return None,
        };
        let (count, unit) = amount;
        let mut period = self.rolling(unit, count)?;
        if first != "past" && unit >= Unit::Day {
            period.start = self.unit_back(unit, count)?.start;
        }
        Some((period, rest))
    }

    /// "this month", "last Monday", "last summer".
    fn relative<'a>(&self, words: Words<'a>) -> Parsed<'a, Period> {
        let (back, rest) = match words {
            ["this", rest @ ..] => (0, rest),
            ["last" | "previous", rest @ ..] => (1, rest),
            _ => return None,
        };
        if let Some((unit, rest)) = take(rest, Unit::named) {
            return Some((self.unit_back(unit, back)?, rest));
        }
        if let Some((weekday, rest)) = take(rest, words::weekday) {
            return Some((self.weekday(weekday, back)?, rest));
        }
        if let ["weekend", rest @ ..] = rest {
            let saturday = self.unit_back(Unit::Week, back)?.start.checked_add(5.days()).ok()?;
            return Some((lasting(saturday, 2.days())?, rest));
        }
        let (yearly, rest) = Self::yearly(rest)?;
        let period = match back {
            0 => (self.latest(yearly, |period| period.contains(self.now)))
                .or_else(|| self.in_year(yearly, self.now.year())),
            _ => self.latest(yearly, |period| period.end <= *self.now),
        };
        Some((period?, rest))
    }

    /// "2024-03-15", "15 March", "Q1 2024", "2024". Without a year, the latest that has begun.
    fn dated<'a>(&self, words: Words<'a>) -> Parsed<'a, Period> {
        let Some((yearly, rest)) = Self::yearly(words) else {
            return take(words, |word| self.numeric(word));
        };
        let of_year = skip("of", rest);
        let year = match of_year {
            ["this", "year", rest @ ..] => Some((self.now.year(), rest)),
            ["last", "year", rest @ ..] => Some((self.now.year() - 1, rest)),
            _ => take(of_year, words::year),
        };
        match year {
            Some((year, rest)) => Some((self.in_year(yearly, year)?, rest)),
            None => Some((self.latest(yearly, |period| period.start <= *self.now)?, rest)),
        }
    }

    fn yearly(words: Words<'_>) -> Parsed<'_, Yearly> {
        let part = |nth: i8, months: i8| {
            (1..=12 / months).contains(&nth).then(|| Yearly::months((nth - 1) * months + 1, months))
        };
        if let Some((month, rest)) = take(words, words::month) {
            return Some(match take(rest, words::day_of_month) {
                Some((day, rest)) => (Yearly::days(month, day, 1), rest),
                None => (Yearly::months(month, 1), rest),
            });
        }
        if let Some((day, rest)) = take(words, words::day_of_month)
            && let Some((month, rest)) = take(skip("of", rest), words::month)
        {
            return Some((Yearly::days(month, day, 1), rest));
        }
        match words {
            ["new", "year" | "years", rest @ ..] => {
                Some((Yearly::days(12, 29, 7), skip("s", rest)))
            }
            [nth, "half", rest @ ..] => Some((part(words::ordinal(nth)?, 6)?, rest)),
            [nth, "quarter", rest @ ..] => Some((part(words::ordinal(nth)?, 3)?, rest)),
            _ => take(words, |word| {
                Yearly::named(word).or_else(|| part(word.strip_prefix('q')?.parse().ok()?, 3))
            }),
        }
    }

    fn numeric(&self, word: &str) -> Option<Period> {
        let parts: Vec<&str> = word.split(['-', '/', '.']).collect();
        let number = |part: &str| part.parse::<i8>().ok();
        let full_year = |part: &str| part.parse::<i16>().ok().filter(|_| part.len() == 4);
        let (year, yearly) = match parts[..] {
            [year] => (words::year(year)?, Yearly::months(1, 12)),
            [year, month] if word.contains('-') => {
                (words::year(year)?, Yearly::months(number(month)?, 1))
            }
            [year, month, day] if year.len() == 4 => {
                (full_year(year)?, Yearly::days(number(month)?, number(day)?, 1))
            }
            [first, second, year] => {
                let (first, second) = (number(first)?, number(second)?);
                // Month first, as in the United States, unless dots or the numbers say otherwise.
                let day_first = word.contains('.') || first > 12;
                let (month, day) = if day_first { (second, first) } else { (first, second) };
                (full_year(year)?, Yearly::days(month, day, 1))
            }
            _ => return None,
        };
        self.in_year(yearly, year)
    }

    fn amount(words: Words<'_>) -> Parsed<'_, (i64, Unit)> {
        let vague = matches!(words, ["a", "couple" | "few", ..]);
        let (count, rest) = take(&words[usize::from(vague)..], words::count)?;
        let (unit, rest) = take(skip("of", rest), Unit::named)?;
        Some(((count, unit), rest))
    }

    /// The whole calendar unit that lies `back` units before the current one.
    fn unit_back(&self, unit: Unit, back: i64) -> Option<Period> {
        let then = self.now.checked_sub(unit.times(back)?).ok()?;
        let date = then.date();
        let start = match unit {
            Unit::Second => then.with().subsec_nanosecond(0).build().ok()?,
            Unit::Minute => then.with().second(0).subsec_nanosecond(0).build().ok()?,
            Unit::Hour => then.with().minute(0).second(0).subsec_nanosecond(0).build().ok()?,
            Unit::Day => return self.starting(date, 1.day()),
            Unit::Week => {
                let monday = date.checked_sub(date.weekday().since(Weekday::Monday).days()).ok()?;
                return self.starting(monday, 1.week());
            }
            Unit::Month => return self.in_year(Yearly::months(date.month(), 1), date.year()),
            Unit::Quarter => {
                return self
                    .in_year(Yearly::months((date.month() - 1) / 3 * 3 + 1, 3), date.year());
            }
            Unit::Year => return self.in_year(Yearly::months(1, 12), date.year()),
        };
        lasting(start, unit.times(1)?)
    }

    /// From `count` units ago to the end of today.
    fn rolling(&self, unit: Unit, count: i64) -> Option<Period> {
        let then = self.now.checked_sub(unit.times(count)?).ok()?;
        let start = if unit >= Unit::Day { then.start_of_day().ok()? } else { then };
        Some(start..self.unit_back(Unit::Day, 0)?.end)
    }

    /// The latest such weekday that is at least `back` days ago.
    fn weekday(&self, weekday: Weekday, back: i64) -> Option<Period> {
        let days = i64::from(self.now.weekday().since(weekday));
        self.unit_back(Unit::Day, if days < back { days + 7 } else { days })
    }

    fn hours(day: &ZonedDateTime, (first, count): (i8, i8)) -> Option<Period> {
        let start = day.date().at(first, 0, 0, 0);
        let end = start.checked_add(count.hours()).ok()?;
        let zoned = |local| day.time_zone().to_zoned_datetime(local).ok();
        Some(zoned(start)?..zoned(end)?)
    }

    fn latest(&self, yearly: Yearly, fits: impl Fn(&Period) -> bool) -> Option<Period> {
        // Far enough back to meet a 29th of February.
        (0..=8).filter_map(|back| self.in_year(yearly, self.now.year() - back)).find(fits)
    }

    fn in_year(&self, yearly: Yearly, year: i16) -> Option<Period> {
        self.starting(Date::new(year, yearly.month, yearly.day).ok()?, yearly.length)
    }

    fn starting(&self, first: Date, length: Span) -> Option<Period> {
        let start_of = |date: Date| date.to_zoned_datetime(self.now.time_zone().clone()).ok();
        Some(start_of(first)?..start_of(first.checked_add(length).ok()?)?)
    }
}
