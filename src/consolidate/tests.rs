use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sync::test_log::TestLog;
use crate::testing::{Device, converge, time};
use crate::{
    Consolidation, Error, Filter, Horizon, Key, Listing, Memory, NewLink, Progress, Retention,
    Search, State, Verdict, Viewpoint,
};

const RETRIES: [&str; 6] = [
    "Retry failed payment API calls with exponential backoff",
    "Payment API calls that fail are retried five times with backoff",
    "Add jitter to the backoff when retrying payment API calls",
    "Failed calls to the payment API must be retried with an idempotency key",
    "Never retry payment API calls that fail with a 400",
    "The retry backoff for payment API calls is capped at a minute",
];

fn dated(device: &Device, day: &str, memory_type: &str, text: &str) -> Key {
    let key = device.add_with(text, |new| new.memory_type = Some(memory_type.into()));
    device.edit(&key, |it| it.created_at = Some(time(day))).key
}

fn decisions<const N: usize>(device: &Device, first: usize) -> [Key; N] {
    std::array::from_fn(|index| {
        let (number, day) = (first + index, format!("2025-03-{:02}", (first + index) % 28 + 1));
        dated(
            device,
            &day,
            "decision",
            &format!("We settled question q{number}x for good. The reason was r{number}x."),
        )
    })
}

fn retain(device: &Device) -> Consolidation {
    device.retain(Retention::default(), false, &()).unwrap()
}

fn summaries(device: &Device) -> Vec<Memory> {
    let filter = Filter { memory_type: Some("summary".into()), ..Filter::default() };
    device.list(&Listing { filter, page_size: 100, ..Listing::default() }).unwrap().memories
}

fn states<const N: usize>(device: &Device, keys: &[Key; N]) -> [State; N] {
    keys.each_ref().map(|key| device.memory(key).state())
}

/// Every archived decision is quoted by a summary that is there.
fn nothing_is_orphaned(device: &Device, keys: &[Key]) -> bool {
    let summaries = summaries(device);
    let archived = keys.iter().filter(|key| device.memory(key).state() == State::Archived);
    archived.into_iter().all(|key| summaries.iter().any(|summary| summary.sources.contains(key)))
}

#[test]
fn a_summary_quotes_every_source_and_is_found_by_what_they_were() {
    let device = Device::new(1);
    let keys: [Key; 30] = decisions(&device, 0);
    let before = device.exported();
    let preview = device.retain(Retention::default(), true, &()).unwrap();
    assert_eq!(device.exported(), before);

    let report = retain(&device);
    assert_eq!(
        (report.totals, &report.groups, report.totals.decisions),
        (preview.totals, &preview.groups, 30)
    );
    let [summary] = &summaries(&device)[..] else { panic!("not one summary") };
    assert!(
        summary.content.starts_with(
            "Decisions of March 2025 (30 decisions)\n\n- 1 Mar: We settled question q"
        )
    );
    assert!(
        (0..30).all(|number| summary.content.contains(&format!("question q{number}x for good.")))
    );
    assert_eq!(
        (summary.created_at, states(&device, &keys)),
        (time("2025-03-28"), [State::Archived; 30])
    );
    assert_eq!(
        device.subgraph(summary.key.as_str(), 1, &Viewpoint::default()).unwrap().links.len(),
        30
    );

    assert_eq!(device.find("r17x"), std::slice::from_ref(&summary.content));
    let with_archived =
        device.search(&Search { include_archived: true, ..Search::new("r17x") }).unwrap();
    assert_eq!(with_archived.hits[0].memory.key, keys[17]);
    assert_eq!(retain(&device).run, None);
}

#[test]
fn groups_go_by_month_and_project_and_some_memories_are_never_taken() {
    let device = Device::new(1);
    let [_, _, pinned, rated, other_project] = decisions(&device, 0);
    device.edit(&pinned, |it| it.add_tags = ["pinned"].into());
    device.rate(rated.as_str(), Verdict::Up, None).unwrap();
    device.edit(&other_project, |it| drop(it.metadata.insert("project".into(), "harbor".into())));
    let subtype = dated(&device, "2025-03-31T23:59:59Z", "tool_choice", "We took MapLibre");
    let next_month = dated(&device, "2025-04-01", "decision", "Alone in April");
    let recent = dated(&device, "2026-02-01", "session", "A recent session");
    let old = dated(&device, "2025-02-01", "session_summary", "An old session");
    let note = dated(&device, "2025-03-05", "note", "An old note");

    let totals = retain(&device).totals;
    assert_eq!((totals.summaries, totals.decisions, totals.sessions), (1, 3, 1));
    assert_eq!(
        states(&device, &[pinned, rated, other_project, next_month, recent, note]),
        [State::Live; 6]
    );
    assert_eq!(states(&device, &[subtype, old]), [State::Archived; 2]);
}

#[test]
fn like_points_of_reflexions_are_merged_counted_and_put_first() {
    let device = Device::new(1);
    for (day, text) in [
        ("2025-05-02", "Ask for the error log sooner. Run the tests before deploying."),
        ("2025-05-09", "Run tests before you deploy!"),
        ("2025-05-16", "- Run the tests before deploying to staging\n- Use port 80 for the proxy"),
        ("2025-05-23", "Use port 8080 for the proxy. Never run the tests before deploying."),
    ] {
        dated(&device, day, "reflexion", text);
    }
    assert_eq!(retain(&device).totals.reflexions, 4);
    assert_eq!(
        summaries(&device)[0].content,
        "What we learned in May 2025 (4 reflexions)\n\n\
         - Run the tests before deploying. (3 times; also: staging)\n\
         - Ask for the error log sooner.\n\
         - Use port 80 for the proxy\n\
         - Use port 8080 for the proxy.\n\
         - Never run the tests before deploying."
    );
}

#[test]
fn a_summary_follows_late_deleted_restored_and_erased_sources() {
    let device = Device::new(1);
    let [first, second, third] = decisions(&device, 0);
    let quoted = || Vec::from_iter(summaries(&device).iter().map(|it| it.sources.len()));
    retain(&device);
    let [late] = decisions(&device, 3);
    assert_eq!((retain(&device).totals.replaced, quoted()), (1, vec![4]));

    device.delete(&[first.as_str()]).unwrap();
    assert!(quoted() == [3] && device.find("q0x").is_empty());
    device.restore(&[first.as_str()]).unwrap();
    assert_eq!(quoted(), [4]);

    device.erase(&[second.as_str()], false).unwrap();
    assert!(quoted() == [3] && !device.files_hold("q1x"));
    device.delete(&[third.as_str(), late.as_str()]).unwrap();
    assert_eq!((quoted(), device.memory(&first).state()), (vec![], State::Live));
}

#[test]
fn devices_that_consolidate_apart_end_with_one_summary_for_each_group() {
    let (log, a, b) = (TestLog::new(), Device::new(1), Device::new(2));
    let shared: [Key; 2] = decisions(&a, 0);
    converge(&log, &[&a, &b]);
    let (only_a, only_b): ([Key; 1], [Key; 2]) = (decisions(&a, 2), decisions(&b, 3));
    for _ in 0..2 {
        retain(&a);
        retain(&b);
        converge(&log, &[&a, &b]);
    }
    let [summary] = &summaries(&b)[..] else { panic!("not one summary") };
    assert_eq!(summary.sources, [&shared[..], &only_a, &only_b].concat());
    assert_eq!((retain(&a).run, retain(&b).run, a.try_sync(&log).unwrap().pushed), (None, None, 0));
}

/// Stops a job at its `n`th step, as a crash between two transactions would.
struct StopAt(AtomicUsize);

impl Progress for StopAt {
    fn is_cancelled(&self) -> bool {
        self.0.fetch_sub(1, Ordering::Relaxed) == 0
    }
}

#[test]
fn a_run_that_is_cut_off_archives_nothing_without_its_summary_and_the_next_finishes() {
    let original = Device::new(1);
    let keys: [Key; 300] = decisions(&original, 0);
    for steps in 0..3 {
        let device = original.copy(2);
        let outcome = device.retain(Retention::default(), false, &StopAt(steps.into()));
        assert!(matches!(outcome, Err(Error::Cancelled)) && nothing_is_orphaned(&device, &keys));
        retain(&device);
        assert_eq!(
            (states(&device, &keys), device.health().unwrap().counts.links),
            ([State::Archived; 300], 300)
        );
    }
}

#[test]
fn undo_reverses_one_run_after_another_from_any_device() {
    let (log, a, b) = (TestLog::new(), Device::new(1), Device::new(2));
    let early: [Key; 2] = decisions(&a, 0);
    retain(&a);
    let (first_summary, late) = (summaries(&a), decisions::<1>(&a, 2));
    retain(&a);
    converge(&log, &[&a, &b]);

    let undone = b.undo_consolidation(None, false, &()).unwrap();
    assert_eq!((undone.unarchived, undone.summaries_removed, undone.summaries_restored), (1, 1, 1));
    converge(&log, &[&a, &b]);
    assert_eq!((&summaries(&a)[0].key, states(&a, &late)), (&first_summary[0].key, [State::Live]));

    a.undo_consolidation(None, false, &()).unwrap();
    assert_eq!((summaries(&a).len(), states(&a, &early)), (0, [State::Live; 2]));
    assert!(a.undo_consolidation(None, false, &()).is_err());
    assert_eq!(retain(&a).totals.decisions, 3);
}

#[test]
fn related_memories_are_linked_and_clustered_and_unrelated_ones_gain_nothing() {
    let device = Device::with_model(1);
    let everyday = include_str!("../../tests/bench/everyday.tsv").lines().skip(7).take(12);
    everyday.for_each(|line| drop(device.add(line.split('\t').next().unwrap())));
    assert_eq!(device.consolidate(Horizon::Yearly, false, &()).unwrap().run, None);

    let (before, keys) =
        (device.health().unwrap().counts.memories, RETRIES.map(|text| device.add(text)));
    let totals = device.consolidate(Horizon::Weekly, false, &()).unwrap().totals;
    assert_eq!(
        (totals.clusters, totals.archived(), device.health().unwrap().counts.memories),
        (1, 0, before + 7)
    );
    assert!(keys.iter().all(|key| summaries(&device)[0].sources.contains(key)));
    let related = Viewpoint { link_type: Some("related".into()), ..Viewpoint::default() };
    let links = |key: &Key| device.subgraph(key.as_str(), 1, &related).unwrap().nodes.len() - 1;
    assert!(totals.associations > 0 && keys.iter().all(|key| links(key) <= 3));
    assert_eq!(device.consolidate(Horizon::Yearly, false, &()).unwrap().run, None);

    assert_eq!(
        device.undo_consolidation(None, false, &()).unwrap().links_removed,
        totals.associations
    );
    assert!(summaries(&device).is_empty() && keys.iter().all(|key| links(key) == 0));
}

#[test]
fn forgetting_archives_only_what_is_old_unused_and_unprotected() {
    let device = Device::new(1);
    let [faded, used, pinned] =
        ["faded", "used", "pinned"].map(|text| dated(&device, "2024-01-01", "note", text));
    let young = dated(&device, "2025-06-01", "note", "young");
    let [plain, linked] =
        ["plain", "linked"].map(|text| dated(&device, "2025-01-01", "learning", text));
    device.link(&NewLink::new(linked.as_str(), young.as_str())).unwrap();
    device.edit(&pinned, |it| it.add_tags = ["permanent"].into());
    device.find("used");

    assert_eq!(device.consolidate(Horizon::Weekly, false, &()).unwrap().totals.forgotten, 0);
    device.consolidate(Horizon::Monthly, false, &()).unwrap();
    assert_eq!(states(&device, &[faded, plain]), [State::Archived; 2]);
    assert_eq!(states(&device, &[used, pinned, young, linked]), [State::Live; 4]);
}

#[test]
fn the_scheduler_waits_a_period_stays_paused_catches_up_and_hides_nothing() {
    let device = Device::with_model(1);
    let old: [Key; 2] = [
        dated(&device, "2020-01-01", "note", "Ancient"),
        dated(&device, "2020-01-01", "session", "Old talk"),
    ];
    let runs = |device: &Device| {
        device.consolidate_if_due(&()).unwrap();
        device.consolidation_status().unwrap().runs.len()
    };
    assert_eq!(runs(&device), 0);
    RETRIES.iter().for_each(|text| drop(device.add(text)));
    device.pause_consolidation(None, true).unwrap();

    let restarted = Device::open(device.folder, 2, Some(crate::testing::model()));
    restarted.clock.set("2026-05-30");
    assert_eq!(runs(&restarted), 0);
    restarted.pause_consolidation(None, false).unwrap();
    assert_eq!([runs(&restarted), runs(&restarted)], [1, 1]);
    assert_eq!(restarted.consolidation_status().unwrap().runs[0].horizon, Some(Horizon::Monthly));
    assert_eq!((summaries(&restarted).len(), states(&restarted, &old)), (1, [State::Live; 2]));
}

#[test]
fn clean_up_merges_equal_texts_with_their_tags_and_links_and_only_lists_near_ones() {
    let device = Device::with_model(1);
    let kept = device.add_with("Le café ferme à six", |new| new.tags = ["one"].into());
    let twin = device.add_with("Le  cafe\u{301}\nferme à six", |new| new.tags = ["two"].into());
    let ports = ["The proxy listens on port 80", "The proxy listens on port 8080"]
        .map(|text| device.add(text));
    device.link(&NewLink::new(ports[0].as_str(), twin.as_str())).unwrap();

    let before = device.exported();
    let preview = device.clean_up(true, &()).unwrap();
    assert_eq!(device.exported(), before);
    let report = device.clean_up(false, &()).unwrap();
    assert_eq!(
        (&report.merges, &report.merges[0].removed, report.near_duplicates.len()),
        (&preview.merges, &vec![twin], 1)
    );
    assert_eq!(
        (device.memory(&kept).tags, states(&device, &ports)),
        (vec!["one".into(), "two".into()], [State::Live; 2])
    );
    assert_eq!(device.relationship_history(kept.as_str()).unwrap()[0].from, ports[0]);
}
