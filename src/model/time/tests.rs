use jiff::Timestamp;
use jiff::tz::TimeZone;
use proptest::prelude::*;

use super::{Calendar, Time};

/// Wednesday, 18 March 2026, half past two in the afternoon.
fn calendar(zone: &str) -> Calendar {
    let zone = TimeZone::get(zone).unwrap();
    let now = zone.to_timestamp("2026-03-18T14:30".parse().unwrap()).unwrap();
    Calendar::new(now.into(), zone)
}

fn local(time: Option<Time>) -> String {
    let zoned = time.map(|time| Timestamp::from(time).in_tz("America/New_York").unwrap());
    let text = zoned.map(|zoned| zoned.strftime("%F %R").to_string());
    text.unwrap_or_default().replace(" 00:00", "")
}

#[test]
fn expressions_name_their_window() {
    let calendar = calendar("America/New_York");
    for (text, after, before) in [
        ("today", "2026-03-18", "2026-03-19"),
        ("What happened Yesterday?", "2026-03-17", "2026-03-18"),
        ("2024-03-15", "2024-03-15", "2024-03-16"),
        ("3/15/2024", "2024-03-15", "2024-03-16"),
        ("15.3.2024", "2024-03-15", "2024-03-16"),
        ("on 8 May, 2023", "2023-05-08", "2023-05-09"),
        ("October 13th, 2023", "2023-10-13", "2023-10-14"),
        ("10 days ago", "2026-03-08", "2026-03-09"),
        ("two days ago", "2026-03-16", "2026-03-17"),
        ("2 weeks ago", "2026-03-02", "2026-03-09"),
        ("a month ago", "2026-02-01", "2026-03-01"),
        ("2 years ago", "2024-01-01", "2025-01-01"),
        ("2 hours ago", "2026-03-18 12:00", "2026-03-18 13:00"),
        ("last week", "2026-03-09", "2026-03-16"),
        ("last-week", "2026-03-09", "2026-03-16"),
        ("this week", "2026-03-16", "2026-03-23"),
        ("last month", "2026-02-01", "2026-03-01"),
        ("this year", "2026-01-01", "2027-01-01"),
        ("last quarter", "2025-10-01", "2026-01-01"),
        ("last 3 days", "2026-03-15", "2026-03-19"),
        ("last-2-weeks", "2026-03-02", "2026-03-19"),
        ("in the past week", "2026-03-11", "2026-03-19"),
        ("last hour", "2026-03-18 13:30", "2026-03-19"),
        ("recently", "2026-03-11", "2026-03-19"),
        ("yesterday morning", "2026-03-17 05:00", "2026-03-17 12:00"),
        ("last night", "2026-03-17 20:00", "2026-03-18 05:00"),
        ("last monday", "2026-03-16", "2026-03-17"),
        ("last wednesday", "2026-03-11", "2026-03-12"),
        ("last weekend", "2026-03-14", "2026-03-16"),
        ("march", "2026-03-01", "2026-04-01"),
        ("may", "2025-05-01", "2025-06-01"),
        ("last march", "2025-03-01", "2025-04-01"),
        ("march 2024", "2024-03-01", "2024-04-01"),
        ("since march", "2026-03-01", ""),
        ("before 2024", "", "2024-01-01"),
        ("last summer", "2025-06-21", "2025-09-23"),
        ("this winter", "2025-12-21", "2026-03-21"),
        ("christmas", "2025-12-22", "2025-12-29"),
        ("first half of 2024", "2024-01-01", "2024-07-01"),
        ("second quarter of 2024", "2024-04-01", "2024-07-01"),
        ("Q1 2024", "2024-01-01", "2024-04-01"),
        ("between 2024-01-05 and 2024-01-09", "2024-01-05", "2024-01-10"),
        ("between march and may 2024", "2024-03-01", "2024-06-01"),
        ("from last week to yesterday", "2026-03-09", "2026-03-18"),
    ] {
        let window = calendar.window("when", text).unwrap();
        assert_eq!((&*local(window.after), &*local(window.before)), (after, before), "{text}");
    }
}

#[test]
fn what_is_not_understood_is_an_error_that_names_the_argument() {
    let calendar = calendar("UTC");
    for text in [
        "",
        "marching band",
        "it may rain",
        "2024-02-30",
        "next week",
        "three fortnights before march",
        "99999999 years ago",
        "yesterday or last month",
    ] {
        let error = calendar.window("time_expr", text).unwrap_err().to_string();
        assert!(error.starts_with("time_expr: "), "{text}: {error}");
    }
}

#[test]
fn dates_and_zoneless_times_are_in_the_users_zone() {
    let tokyo = calendar("Asia/Tokyo");
    for (text, utc) in [
        ("2026-03-03", "2026-03-02T15:00:00.000000Z"),
        ("2026-03-03T00:30", "2026-03-02T15:30:00.000000Z"),
        ("2026-03-03 00:30:00.25", "2026-03-02T15:30:00.250000Z"),
        ("2026-03-03T00:30:00+01:00", "2026-03-02T23:30:00.000000Z"),
        ("1700000000.5", "2023-11-14T22:13:20.500000Z"),
    ] {
        assert_eq!(tokyo.instant("after", text).unwrap().to_string(), utc, "{text}");
    }
    let end = tokyo.end_of("end_date", "2026-03-03").unwrap();
    assert_eq!(end.to_string(), "2026-03-03T15:00:00.000000Z");
}

#[test]
fn a_question_keeps_its_other_words() {
    let (_, rest) = calendar("UTC").find_window("déploiements from last week about Redis").unwrap();
    assert_eq!(rest, "déploiements about Redis");
    assert!(calendar("UTC").find_window("Port 2024 may fall over").is_none());
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn any_run_of_time_words_gives_an_ordered_window_or_an_error(
        text in "((last|past|this|between|and|since|ago|of|a|few|q[0-9]{1,3}|may|days?|years|é\
                 |winter|night|half|4th|[0-9]{1,10}|[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}) ){1,5}"
    ) {
        if let Ok(window) = calendar("America/Santiago").window("when", &text) {
            prop_assert!(window.after.zip(window.before).is_none_or(|(start, end)| start <= end));
        }
    }
}
