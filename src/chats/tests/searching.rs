use serde_json::json;

use super::History;
use crate::testing::{Device, time};
use crate::{Filter, Mode, Search, Source, TimeWindow};

const WHY: &str = "why did we drop Redis for the session cache?";

fn book() -> Device {
    let (device, history) = (Device::with_model(1), History::new());
    let answer = "We dropped Redis as the session cache because its failover lost logins. Sessions are in Postgres now.";
    history.write("redis", &[(1, "Should we keep Redis for the session cache?", &[answer])]);
    let elsewhere = json!({"sessionId": "garden", "cwd": "/nowhere/allotment"});
    history.write_with(
        "garden",
        elsewhere,
        &[(2000, "How often do tomatoes need water?", &["Twice a week."])],
    );
    let chores =
        Vec::from_iter((10..60).map(|number| (number, format!("Rename the helper h{number}x"))));
    history.write(
        "chores",
        &Vec::from_iter(chores.iter().map(|(number, it)| (*number, &**it, &["Renamed."][..]))),
    );
    device.take_in(history.path());
    device.embed_chats(&()).unwrap();
    for text in [
        "The ferry leaves at six",
        "Invoices are due at the end of the month",
        "Tabs are two spaces wide",
    ] {
        device.add(text);
    }
    device
}

#[test]
fn a_chat_is_found_where_no_memory_answers_and_never_above_one_that_does() {
    let device = book();
    let are_chats = |query| {
        Vec::from_iter(
            device.search(&Search::new(query)).unwrap().hits.iter().map(|it| it.chat.is_some()),
        )
    };
    assert!(are_chats(WHY)[0]);
    assert!(!are_chats("when does the ferry leave?").contains(&true));
    assert!(!are_chats("what is the capital of Peru?").contains(&true));
    assert!(device.recall(WHY).unwrap().is_empty());

    device.add("Sessions moved from Redis to Postgres, since failover lost logins");
    assert!(!are_chats(WHY)[0]);
}

#[test]
fn chats_alone_are_searched_in_every_mode_and_by_project_and_time() {
    let (device, chats) = (book(), Filter::default().with_source(Source::Chats));
    let first = |query, mode, filter: &Filter| {
        let found = device.search(&Search::new(query).with_mode(mode).with_filter(filter.clone()));
        found.unwrap().hits.first().map(|hit| hit.chat.clone().unwrap().chat.id)
    };
    assert_eq!(first("irrigating vegetables", Mode::Semantic, &chats).unwrap(), "garden");
    assert_eq!(first("FAILOVER LOST", Mode::Exact, &chats).unwrap(), "redis");
    assert_eq!(first("", Mode::Hybrid, &chats).unwrap(), "garden");
    assert_eq!(
        first(WHY, Mode::Hybrid, &chats.clone().with_project("Allotment")).unwrap(),
        "garden"
    );
    let later = TimeWindow { after: Some(time("2026-03-03")), before: None };
    assert_eq!(first(WHY, Mode::Hybrid, &chats.clone().with_created(later)).unwrap(), "garden");
    assert_eq!(first(WHY, Mode::Hybrid, &chats.with_tags(["cache"])), None);
}
