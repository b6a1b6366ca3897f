use serde_json::json;

use crate::testing::Device;
use crate::{Error, Filter, Listing, NewMemory, State, Update, limits};

#[test]
fn only_an_exact_duplicate_is_refused() {
    let device = Device::new(1);
    let key = device.add("Hello World");
    assert!(
        matches!(device.store(NewMemory::new(" hello WORLD\n")), Err(Error::Duplicate(it)) if it == key)
    );
    assert_ne!(device.add("Hello  World"), key);
}

#[test]
fn text_is_kept_exactly() {
    let device = Device::new(1);
    let text = " nul\0inside '; DROP TABLE memories; --\r\n";
    let key = device.add_with(text, |new| new.tags = ["a\0b"].into());
    let listing = Listing {
        filter: Filter { tags: ["a\0b"].into(), ..Filter::default() },
        ..Listing::default()
    };
    assert_eq!(device.list(&listing).unwrap().memories, [device.memory(&key)]);
    assert_eq!(device.memory(&key).content, text);
}

#[test]
fn past_a_limit_nothing_is_stored_or_changed() {
    let device = Device::new(1);
    let key = device
        .add_with("kept", |new| new.tags = (0..limits::TAGS).map(|it| it.to_string()).collect());
    let before = device.exported();
    let nested = (0..limits::METADATA_DEPTH).fold(json!(1), |inner, _| json!([inner]));
    for value in [nested, "x".repeat(limits::METADATA_BYTES).into()] {
        let new = NewMemory {
            metadata: [("k".to_owned(), value)].into_iter().collect(),
            ..NewMemory::new("text")
        };
        assert!(matches!(device.store(new), Err(Error::TooLarge { what: "metadata", .. })));
    }
    let long_tag = NewMemory { tags: [&*"é".repeat(101)].into(), ..NewMemory::new("text") };
    assert!(matches!(device.store(long_tag), Err(Error::TooLarge { .. })));
    let one_more = Update { add_tags: ["more"].into(), ..Update::default() };
    assert!(matches!(device.update(key.as_str(), &one_more), Err(Error::TooLarge { .. })));
    assert_eq!(device.exported(), before);
}

#[test]
fn a_rewrite_inherits_and_going_back_revives_the_first_text() {
    let device = Device::new(1);
    let first = device.add_with("Ida lives in Bergen", |new| {
        new.tags = ["people"].into();
        new.metadata.insert("source".into(), "chat".into());
    });
    let second = device.edit(&first, |it| {
        (it.content, it.reason) = (Some("Ida lives in Porto".into()), Some("moved".into()))
    });
    assert_eq!(
        (&second.tags, json!(second.metadata)),
        (&vec!["people".into()], json!({"source": "chat"}))
    );
    assert_eq!(device.find("Ida"), ["Ida lives in Porto"]);

    assert_eq!(
        device.edit(&second.key, |it| it.content = Some("Ida lives in Bergen".into())).key,
        first
    );
    assert_eq!(device.find("Ida"), ["Ida lives in Bergen"]);
    assert_eq!(device.memory(&second.key).superseded_by, [first]);
}

#[test]
fn a_delete_needs_a_filter_and_can_be_undone_by_time() {
    let device = Device::new(1);
    let [early, late] =
        ["early", "late"].map(|text| device.add_with(text, |new| new.tags = [text].into()));
    let all_of_nothing = Filter {
        store: Some("default".into()),
        tag_match: crate::TagMatch::All,
        ..Filter::default()
    };
    assert!(device.delete_matching(&all_of_nothing, false).is_err());

    device.delete(&[early.as_str()]).unwrap();
    assert!(matches!(device.delete(&[late.as_str(), early.as_str()]), Err(Error::Trashed(_))));
    let since = device.calendar().now();
    let by_tag = Filter { tags: ["early", "late"].into(), ..Filter::default() };
    assert_eq!(device.delete_matching(&by_tag, false).unwrap(), std::slice::from_ref(&late));
    assert_eq!(device.restore_since(since).unwrap(), [late]);
    assert_eq!(device.memory(&early).state(), State::Trashed);
}

#[test]
fn a_key_may_be_shortened_while_it_stays_unique() {
    let device = Device::new(1);
    let start = |text: &String| crate::Key::of_content(text).as_str()[..4].to_owned();
    let mut seen = std::collections::HashMap::new();
    let mut texts = (0..).map(|number: u32| number.to_string());
    let (one, other) =
        texts.find_map(|text| Some((seen.insert(start(&text), text.clone())?, text))).unwrap();
    let key = device.add(&one);
    assert_eq!(device.get(&start(&one)).unwrap().key, key);
    device.add(&other);
    assert!(matches!(device.get(&start(&one)), Err(Error::Ambiguous(_))));
    assert!(matches!(device.get(""), Err(Error::NotFound(_))));
}
