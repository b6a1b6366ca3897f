//! Reads arguments as clients really send them: any value may come as a string, and `null` or an
//! empty string stands for none. Every error names its argument.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};
use serde_json::Value;
use waybook_core::{Calendar, Filter, Metadata, TagMatch, Tags, Time, TimeWindow};

use crate::extent;

#[derive(Clone, Default)]
pub(crate) struct Arguments(Metadata);

fn wrong(name: &str, wanted: impl Display, value: &Value) -> anyhow::Error {
    anyhow!("{name}: give {wanted}, not {:.60}", value.to_string())
}

impl Arguments {
    pub(crate) fn new(values: Metadata) -> Self {
        Self(values)
    }

    pub(crate) fn into_values(self) -> Metadata {
        self.0
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.into(), value.into());
    }

    pub(crate) fn remove(&mut self, name: &str) -> Option<Value> {
        let is_given = self.has(name);
        self.0.remove(name).filter(|_| is_given)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The names of the arguments that ask for something: not absent, off or empty.
    pub(crate) fn names_that_matter(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| match self.parsed(name).as_deref() {
            None | Some(Value::Bool(false)) => false,
            Some(Value::Array(items)) => !items.is_empty(),
            Some(Value::Object(fields)) => !fields.is_empty(),
            Some(_) => true,
        })
    }

    fn get(&self, name: &str) -> Option<&Value> {
        let is_blank = |value: &Value| value.as_str().is_some_and(|text| text.trim().is_empty());
        self.0.get(name).filter(|value| !value.is_null() && !is_blank(value))
    }

    /// The value, read as JSON if it came as a string of that.
    fn parsed(&self, name: &str) -> Option<Cow<'_, Value>> {
        let value = self.get(name)?;
        let text = value.as_str().filter(|text| extent::check(text.as_bytes()).is_ok());
        let inner = text.and_then(|text| serde_json::from_str(text).ok());
        Some(inner.map_or(Cow::Borrowed(value), Cow::Owned)).filter(|value| !value.is_null())
    }

    pub(crate) fn text(&self, name: &str) -> Result<Option<String>> {
        let read = |value: &Value| match value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(wrong(name, "a text", value)),
        };
        self.get(name).map(read).transpose()
    }

    /// Like [`Self::text`], but a blank one is kept, for the library to refuse.
    pub(crate) fn text_even_if_blank(&self, name: &str) -> Result<Option<String>> {
        let blank = self.0.get(name).and_then(Value::as_str).map(str::to_owned);
        Ok(self.text(name)?.or(blank))
    }

    pub(crate) fn required_text(&self, name: &str) -> Result<String> {
        required(name, self.text(name)?)
    }

    pub(crate) fn boolean(&self, name: &str) -> Result<Option<bool>> {
        let read =
            |value: Cow<'_, Value>| match value.to_string().trim_matches('"').to_lowercase().trim()
            {
                "true" | "1" | "yes" => Ok(true),
                "false" | "0" | "no" => Ok(false),
                _ => Err(wrong(name, "true or false", &value)),
            };
        self.parsed(name).map(read).transpose()
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.boolean(name)?.unwrap_or(false))
    }

    pub(crate) fn number(&self, name: &str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
        let wanted = format_args!("a number from {} to {}", range.start(), range.end());
        let read = |value: Cow<'_, Value>| {
            as_number(&value)
                .filter(|it| range.contains(it))
                .ok_or_else(|| wrong(name, wanted, &value))
        };
        self.parsed(name).map(read).transpose()
    }

    pub(crate) fn integer<T>(&self, name: &str, range: RangeInclusive<T>) -> Result<Option<T>>
    where
        T: TryFrom<i64> + PartialOrd + Display,
    {
        let wanted = format_args!("a whole number from {} to {}", range.start(), range.end());
        let read = |value: Cow<'_, Value>| {
            let whole = as_number(&value).filter(|number| number.fract() == 0.0);
            let integer = whole.and_then(|number| T::try_from(number as i64).ok());
            integer.filter(|it| range.contains(it)).ok_or_else(|| wrong(name, wanted, &value))
        };
        self.parsed(name).map(read).transpose()
    }

    /// Which of `choices` was given, in any case.
    pub(crate) fn choice(
        &self,
        name: &str,
        choices: &[&'static str],
    ) -> Result<Option<&'static str>> {
        let read = |text: String| {
            let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
            choice
                .copied()
                .ok_or_else(|| wrong(name, format!("one of {}", choices.join(", ")), &text.into()))
        };
        self.text(name)?.map(read).transpose()
    }

    pub(crate) fn required_choice(
        &self,
        name: &str,
        choices: &[&'static str],
    ) -> Result<&'static str> {
        let missing = || anyhow!("{name}: it is required; give one of {}", choices.join(", "));
        self.choice(name, choices)?.ok_or_else(missing)
    }

    /// An array, an array as JSON text, or texts joined by commas.
    pub(crate) fn list(&self, name: &str) -> Result<Option<Vec<String>>> {
        let item = |value: Value| match value {
            Value::String(text) => Ok(text),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(wrong(name, "a list of texts", &value)),
        };
        let items: Vec<_> = match self.parsed(name).map(Cow::into_owned) {
            None => return Ok(None),
            Some(Value::Array(items)) => {
                items.into_iter().filter(|it| !it.is_null()).map(item).collect()
            }
            Some(Value::Number(_)) => self.required_text(name).map(|text| vec![text]),
            Some(single) => item(single).map(|text| vec![text]),
        }?;
        let parts = items.iter().flat_map(|item| item.split(',')).map(str::trim);
        extent::check_values(parts.clone().count())?;
        Ok(Some(parts.filter(|part| !part.is_empty()).map(str::to_owned).collect()))
    }

    pub(crate) fn tags(&self, name: &str) -> Result<Option<Tags>> {
        Ok(self.list(name)?.map(Tags::from_iter))
    }

    pub(crate) fn object(&self, name: &str) -> Result<Option<Self>> {
        let read = |value| match value {
            Value::Object(fields) => Ok(Self(fields)),
            other => Err(wrong(name, "an object", &other)),
        };
        self.parsed(name).map(Cow::into_owned).map(read).transpose()
    }

    pub(crate) fn time(&self, name: &'static str, calendar: &Calendar) -> Result<Option<Time>> {
        Ok(self.text(name)?.map(|text| calendar.instant(name, &text)).transpose()?)
    }

    /// The filter that the searching, listing and deleting tools share.
    pub(crate) fn filter(&self, calendar: &Calendar) -> Result<Filter> {
        let mut filter = Filter::default();
        filter.tags = self.tags("tags")?.unwrap_or_default();
        if self.choice("tag_match", &["any", "all"])? == Some("all") {
            filter.tag_match = TagMatch::All;
        }
        filter.memory_type = self.text("memory_type")?;
        filter.project = self.text("project")?;
        filter.agent_id = self.text("agent_id")?;
        let store = self.text("store")?.unwrap_or_else(|| Filter::DEFAULT_STORE.into());
        filter.store = Some(store).filter(|store| store != "all");
        let stale_days = self.integer("stale_days", 0..=1_000_000)?;
        filter.unused_since = stale_days.map(|days| calendar.now().minus_days(days));

        let (after, before) = (self.time("after", calendar)?, self.time("before", calendar)?);
        filter.created = TimeWindow { after, before };
        if let Some(text) = self.text("end_date")? {
            let before = Some(calendar.end_of("end_date", &text)?);
            filter.created = filter.created.intersect(TimeWindow { after: None, before });
        }
        if let Some(text) = self.text("time_expr")? {
            filter.created = filter.created.intersect(calendar.window("time_expr", &text)?);
        }
        Ok(filter)
    }
}

pub(crate) fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| anyhow!("{name}: it is required, and must not be blank"))
}

fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}
