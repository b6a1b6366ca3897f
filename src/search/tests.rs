use crate::testing::{Device, time};
use crate::{Filter, Mode, Model, NewMemory, Options, Replica, Search, TimeWindow, Verdict};

const UNRELATED: [&str; 6] = [
    "Invoices are due on Friday",
    "The cat sleeps on the router",
    "We chose Postgres for row-level security",
    "Travel expenses need a receipt",
    "The sourdough starter wants feeding twice a day",
    "Stand-up is at a quarter to ten",
];

fn stocked(device: Device) -> Device {
    UNRELATED.iter().for_each(|text| drop(device.add(text)));
    device
}

fn found(replica: &Replica, search: &Search) -> Vec<String> {
    replica.search(search).unwrap().hits.into_iter().map(|hit| hit.memory.content).collect()
}

#[test]
fn a_paraphrase_is_found_by_meaning_and_an_unrelated_question_is_told_so() {
    let device = stocked(Device::with_model(1));
    device.add("Our beagle gets sick in cars");
    for mode in [Mode::Hybrid, Mode::Semantic] {
        let ask = |query| device.search(&Search { mode, ..Search::new(query) }).unwrap();
        let answer = ask("which pet has travel nausea?");
        assert_eq!(
            (&*answer.hits[0].memory.content, answer.is_weak),
            ("Our beagle gets sick in cars", false)
        );
        assert!(ask("who won the battle of Trafalgar?").is_weak);
    }
}

#[test]
fn without_a_model_keywords_work_and_the_answer_says_so() {
    let answer = stocked(Device::new(1)).search(&Search::new("feeding starters")).unwrap();
    assert_eq!((answer.hits.len(), answer.hits[0].parts.similarity), (1, None));
    assert!(answer.keywords_only.is_some());
}

#[test]
fn identifiers_and_syntax_are_searched_literally() {
    for device in [Device::new(1), Device::with_model(1)].map(stocked) {
        let cases = [
            ("OPS-417", "OPS-417 tracks the move"),
            ("Mina's", "That is Mina's desk"),
            ("src/tide.rs", "The bug is in src/tide.rs"),
            ("note: C++", "A note: C++ is required"),
            ("NOT", "It is NOT a drill"),
            ("杭州", "周五在杭州部署redis集群"),
            ("redis", "周五在杭州部署redis集群"),
            (
                "E4021",
                "The lighthouse sensor lost its calibration again last night and showed E4021",
            ),
        ];
        cases.iter().for_each(|(_, text)| drop(device.store(NewMemory::new(*text))));
        for (query, text) in cases {
            assert_eq!(device.find(query)[0], text, "{query}");
        }
        for query in ["\"", "a AND (", "*", "NEAR(a b)", "\0", "content:x"] {
            device.search(&Search::new(query)).unwrap();
        }
    }
}

#[test]
fn filters_apply_before_the_cut_in_every_mode() {
    let device = Device::with_model(1);
    device.clock.set("2025-01-01");
    (0..300).for_each(|number| drop(device.add(&format!("deploy number {number}"))));
    device.clock.set("2026-03-18");
    let text = "After lunch and a long talk about hiking we also managed to deploy";
    device.add_with(text, |new| {
        (new.tags, new.memory_type) = (["rare"].into(), Some("Event".into()));
        new.metadata.insert("project".into(), "harbor".into());
    });
    let filters = [
        Filter {
            created: TimeWindow { after: Some(time("2026-03-17")), before: None },
            ..Filter::default()
        },
        Filter { tags: ["RARE"].into(), ..Filter::default() },
        Filter { memory_type: Some("event".into()), ..Filter::default() },
        Filter { project: Some("harbor".into()), ..Filter::default() },
    ];
    for (filter, mode) in filters
        .iter()
        .flat_map(|it| [Mode::Hybrid, Mode::Semantic, Mode::Exact].map(|mode| (it, mode)))
    {
        assert_eq!(
            found(&device, &Search { filter: filter.clone(), mode, ..Search::new("deploy") }),
            [text]
        );
    }
}

#[test]
fn the_end_of_a_long_text_is_found_and_is_its_best_passage() {
    let device = stocked(Device::with_model(1));
    let plants = ["Tomatoes", "Roses", "Leeks", "Tulips", "Beans", "Ferns", "Apple trees"];
    let advice = [
        "need water twice a week in a dry summer",
        "do best in loose soil with plenty of compost",
        "should be cut back before the first frost",
    ];
    let mut text: String =
        (0..200).map(|it| format!("{} {}. ", plants[it % 7], advice[it % 3])).collect();
    text += "The spare key is under the blue pot.";
    device.add(&text);
    let hit = device
        .search(&Search::new("how do I get into the house when I am locked out?"))
        .unwrap()
        .hits
        .remove(0);
    assert!(hit.memory.content[hit.passage].contains("spare key"));
}

#[test]
fn exact_search_finds_a_substring_in_any_case() {
    let device = stocked(Device::new(1));
    device.add("İstanbul ΟΔΟΣ 100% of a_b");
    for (query, passage) in [("οδος 100%", "ΟΔΟΣ 100%"), ("ow-LEVEL sec", "ow-level sec")] {
        let hits = device.search(&Search { mode: Mode::Exact, ..Search::new(query) }).unwrap().hits;
        assert_eq!(
            Vec::from_iter(hits.iter().map(|hit| &hit.memory.content[hit.passage.clone()])),
            [passage]
        );
    }
}

#[test]
fn a_correction_is_named_as_a_near_duplicate() {
    let device = stocked(Device::with_model(1));
    let bergen = device.add("Ida lives in Bergen");
    let similar = |text| {
        Vec::from_iter(
            device.store(NewMemory::new(text)).unwrap().similar.into_iter().map(|it| it.memory.key),
        )
    };
    assert_eq!(similar("Ida lives in Porto"), [bergen]);
    assert_eq!(similar("The printer is out of toner"), []);
}

#[test]
fn ratings_and_the_cross_encoder_reorder_hits() {
    let device = stocked(Device::with_model(1));
    device.add("Restart the router to fix the wifi");
    let second = device.find("fix the wifi")[1].clone();
    device.rate(crate::Key::of_content(&second).as_str(), Verdict::Up, None).unwrap();
    assert_eq!(
        found(&device, &Search { quality_boost: 0.9, ..Search::new("fix the wifi") })[0],
        second
    );

    let reranked = device
        .search(&Search { rerank: true, ..Search::new("how do I repair the network?") })
        .unwrap();
    assert_eq!(reranked.not_reranked, None);
    assert!(
        reranked.hits[0].memory.content.starts_with("Restart")
            && reranked.hits[0].parts.rerank > reranked.hits[5].parts.rerank
    );
}

#[test]
fn an_answer_is_found_through_its_question_but_unrelated_neighbours_gain_nothing() {
    let device = stocked(Device::with_model(1));
    let context = |device: &Device, query| {
        Vec::from_iter(
            device
                .search(&Search::new(query))
                .unwrap()
                .hits
                .into_iter()
                .map(|it| (it.memory.content, it.parts.context)),
        )
    };
    assert!(context(&device, "when are invoices due?").iter().all(|(_, context)| *context == 0.0));

    let device = Device::with_model(2);
    for turn in [
        "We should plan the hiking trip for the summer.",
        "Yes, a hiking trip in the mountains would be great this summer.",
        "We will need new boots and a tent for the hiking trip.",
        "I can borrow a tent for the trip, and buy hiking boots.",
        "Which mountain trail do you want to hike?",
        "The ridge above the lake, it is the best hike in those mountains.",
        "That ridge hike is long, so we must start early.",
        "Then we camp by the lake the night before the hike.",
    ] {
        device.add(turn);
    }
    let hits = context(&device, "which mountain trail was wanted?");
    assert!(
        hits[..3].iter().any(|(text, context)| text.starts_with("The ridge") && *context > 0.0),
        "{hits:?}"
    );

    // Two summaries, dated between the question and its answer, do not part them.
    let asked = device.memory(&crate::Key::of_content("Which mountain trail do you want to hike?"));
    for text in ["Notes on invoices", "Notes on compilers"] {
        let key = device.add_with(text, |new| new.memory_type = Some("summary".into()));
        device.edit(&key, |update| update.created_at = Some(asked.created_at));
    }
    let shared =
        |hits: &[(String, f32)], start| hits.iter().find(|it| it.0.starts_with(start)).unwrap().1;
    let after = context(&device, "which mountain trail was wanted?");
    assert!(shared(&after, "The ridge") > 0.8 * shared(&hits, "The ridge"), "{after:?}");
    assert_eq!(shared(&after, "Notes"), 0.0);
}

#[test]
fn another_handles_writes_are_seen_at_the_next_call() {
    let device = stocked(Device::with_model(1));
    let other = Replica::open(Options {
        model: Some(crate::testing::model()),
        ..Options::new(device.folder.path())
    })
    .unwrap();
    let first = |query| found(&other, &Search::new(query)).remove(0);
    assert_ne!(first("pet with travel nausea"), "Our beagle gets sick in cars");
    let rows = other.statistics().index_vectors;

    let key = device.add("Our beagle gets sick in cars");
    device.edit(&key, |it| it.add_tags = ["dog"].into());
    assert_eq!(first("pet with travel nausea"), "Our beagle gets sick in cars");
    device.edit(&key, |it| it.archived = Some(true));
    assert_ne!(first("pet with travel nausea"), "Our beagle gets sick in cars");
    assert_eq!(
        found(&other, &Search { include_archived: true, ..Search::new("dog") })[0],
        "Our beagle gets sick in cars"
    );
    device.erase(&[key.as_str()], false).unwrap();
    assert_eq!(
        found(&other, &Search { include_archived: true, ..Search::new("dog") }).len(),
        UNRELATED.len()
    );
    assert_eq!(other.statistics().index_vectors, rows + 1);
}

#[test]
fn searches_side_by_side_each_see_the_write_before_them() {
    let device = stocked(Device::with_model(1));
    let replica: &Replica = &device;
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                for turn in 0..10 {
                    let text = format!("The locker's code is {thread}x{turn}");
                    replica.store(NewMemory::new(&text)).unwrap();
                    assert_eq!(
                        found(replica, &Search::new(&text).with_mode(Mode::Semantic))[0],
                        text
                    );
                }
            });
        }
    });
}

#[test]
fn replicas_that_share_a_model_load_it_once_and_keep_their_memories_apart() {
    let (model, folder) = (Model::new(crate::testing::model()), tempfile::tempdir().unwrap());
    let open =
        |name| Replica::open(Options::new(folder.path().join(name)).sharing(&model)).unwrap();
    let (home, work) = (open("home"), open("work"));
    home.store(NewMemory::new("Our beagle gets sick in cars")).unwrap();
    assert!(model.0.if_loaded().is_some());
    work.store(NewMemory::new("The office dog dislikes the van")).unwrap();
    let search = Search::new("pet with travel nausea");
    assert_eq!(found(&home, &search), ["Our beagle gets sick in cars"]);
    assert_eq!(found(&work, &search), ["The office dog dislikes the van"]);
}
