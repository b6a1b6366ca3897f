use serde_json::json;

use super::History;
use crate::testing::Device;
use crate::{ChatImport, Listing};

#[test]
fn only_what_is_new_is_written_and_a_shorter_copy_changes_nothing() {
    let (device, history) = (Device::new(1), History::new());
    history.write("ferry", &[(1, "When is the ferry?", &["At six."]), (2, "And back?", &[])]);
    assert_eq!(device.take_in(history.path()).exchanges, 2);
    let stamp = device.storage().stamp().unwrap();
    assert_eq!(device.take_in(history.path()).unchanged_files, 1);
    assert_eq!(device.storage().stamp().unwrap(), stamp);

    let longer = [
        (1, "When is the ferry?", &["At six."][..]),
        (2, "And back?", &["At nine."]),
        (3, "Thanks", &[]),
    ];
    history.write("ferry", &longer);
    let report = device.take_in(history.path());
    assert_eq!((report.unchanged, report.updated, report.exchanges), (1, 1, 1));
    let whole = device.exported();
    history.write("ferry", &[(1, "When is the ferry?", &[])]);
    device.take_in(history.path());
    assert_eq!(device.exported(), whole);
    assert_eq!(device.talk("ferry")[1], "User: And back?\n\nAssistant: At nine.");
    assert_eq!(device.list(&Listing::default()).unwrap().total, 0);
    device.assert_sound();
}

#[test]
fn a_resumed_chat_shares_its_exchanges_and_is_read_on_in() {
    let (device, history) = (Device::new(1), History::new());
    let start = (1, "When is the ferry?", &["At six."][..]);
    history.write("first", &[start]);
    history.write("resumed", &[start, (2, "And back?", &["At nine."])]);
    assert_eq!(device.take_in(history.path()).exchanges, 2);
    assert_eq!(device.find_chats("ferry"), ["resumed"]);
    let exchanges = device.chat("resumed").unwrap().1;
    let (_, place) = device.exchange(&exchanges[0].key.as_str()[..12]).unwrap();
    assert_eq!((place.previous, place.next), (None, Some(exchanges[1].key.clone())));
    assert_eq!(device.talk("first").len(), 1);
}

#[test]
fn a_sub_agent_has_a_chat_unless_the_client_ran_it_for_itself() {
    let (device, history) = (Device::new(1), History::new());
    let agent = |id| json!({"sessionId": "main", "isSidechain": true, "agentId": id});
    history.write_with("scout", agent("scout"), &[(1, "Find the timetable", &["It is in docs."])]);
    history.write_with("warm", agent("warm"), &[(2, "Warmup", &["Ready."])]);
    let greeting = history.write_with("greeting", agent("greeting"), &[(3, "", &["Ready."])]);
    let rows = std::fs::read_to_string(&greeting).unwrap();
    std::fs::write(greeting, rows.lines().last().unwrap()).unwrap();
    device.take_in(history.path());
    assert_eq!(device.chat_ids(), ["scout"]);
    assert_eq!(device.chat("scout").unwrap().0.parent.as_deref(), Some("main"));
}

#[test]
fn a_title_leads_to_where_it_was_given_and_the_last_one_is_shown() {
    let (device, history) = (Device::new(1), History::new());
    for title in ["Crossing", "Homeward"] {
        let file = history.write("ferry", &[(1, "When?", &["At six."]), (2, "Back?", &["Nine."])]);
        let row = json!({"type": "custom-title", "sessionId": "ferry", "customTitle": title});
        std::fs::write(&file, format!("{}{row}", std::fs::read_to_string(&file).unwrap())).unwrap();
        device.take_in(&file);
        assert_eq!(device.chat("ferry").unwrap().0.title, title);
    }
    let number = |query| device.search_chats(query)[0].number;
    assert_eq!([number("crossing"), number("homeward")], [1, 2]);
}

#[test]
fn credentials_reach_no_file_and_commit_hashes_stay() {
    let (device, history) = (Device::new(1), History::new());
    let (commit, token) =
        ("4f2a9c1e7b3d5a6f8091c2d3e4f5a6b7c8d9e0f1", format!("ghp_{}", "a1B2".repeat(9)));
    let file = history.write_with(
        "deploy",
        json!({"sessionId": "deploy", "gitBranch": token}),
        &[(1, &format!("Deploy {commit} with {token}"), &["DB_PASSWORD=walrus is set."])],
    );
    let title = json!({"type": "custom-title", "sessionId": "deploy", "customTitle": token});
    std::fs::write(&file, format!("{}{title}", std::fs::read_to_string(&file).unwrap())).unwrap();
    device.take_in(&file);
    assert_eq!(
        device.talk("deploy"),
        [format!("User: Deploy {commit} with [removed]\n\nAssistant: [removed] is set.")]
    );
    assert!(!device.files_hold(&token[4..]) && !device.files_hold("walrus"));
    assert_eq!(device.find_chats("4f2a9c1"), ["deploy"]);
}

#[test]
fn a_broken_file_is_named_and_stops_no_other() {
    let (device, history) = (Device::new(1), History::new());
    let file = history.write("torn", &[(1, "When is the ferry?", &["At six."])]);
    let odd_rows = "{\"type\": \"of-a-later-release\"}\n{\"type\": \"user\", \"mess";
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap() + odd_rows).unwrap();
    for (name, text) in
        [("a.jsonl", "not JSON"), ("b.db", "no database at all"), ("settings.json", "{\"a\": 1}")]
    {
        std::fs::write(history.path().join(name), text).unwrap();
    }
    let report = device.take_in(history.path());
    let names = |notes: &[crate::FileNote]| {
        Vec::from_iter(notes.iter().map(|it| it.file.rsplit('/').next().unwrap().to_owned()))
    };
    assert_eq!(names(&report.failed), ["a.jsonl", "b.db"]);
    assert_eq!(names(&report.warnings), ["torn.jsonl"]);
    assert_eq!((report.exchanges, report.unknown_rows, report.other_files), (1, 1, 1));
    assert_eq!(device.take_in(history.path()).failed.len(), 2);
}

#[test]
fn an_excluded_project_stays_out_until_it_is_let_in() {
    let history = History::new();
    history.write_with(
        "secret",
        json!({"sessionId": "secret", "cwd": "/nowhere/Skunk/api"}),
        &[(1, "Plans?", &["Many."])],
    );
    history.write("open", &[(2, "Ferry?", &["At six."])]);
    for name in ["skunk", "api", "example.com/team/api", "/nowhere/Skunk"] {
        let (device, import) = (Device::new(1), ChatImport::new([history.path()]));
        let report = device.import_chats(&import.with_excluded([name.to_owned()]), &()).unwrap();
        assert_eq!((report.excluded, device.chat_ids()), (1, vec!["open".into()]), "{name}");
        assert_eq!(device.take_in(history.path()).exchanges, 1);
    }
}

#[test]
fn a_very_long_exchange_goes_on_in_others_and_keeps_every_answer() {
    let (device, history) = (Device::new(1), History::new());
    let answers = Vec::from_iter((0..600).map(|number| format!("Step s{number}x is done.")));
    let pasted = format!("Why? {} Please fix", "log line ".repeat(20_000));
    history.write("long", &[(1, &pasted, &Vec::from_iter(answers.iter().map(String::as_str)))]);
    device.take_in(history.path());
    let exchanges = device.chat("long").unwrap().1;
    assert_eq!(Vec::from_iter(exchanges.iter().flat_map(|it| it.answers.clone())), answers);
    assert!(exchanges.iter().all(|it| it.check_limits().is_ok()));
    assert!(exchanges[0].request.contains("[…]") && exchanges[0].request.ends_with("Please fix"));
    assert_eq!(device.find_chats("s599x"), ["long"]);
}

#[test]
fn an_export_a_backup_and_a_rebuild_keep_chats_and_what_was_forgotten() {
    let (device, history) = (Device::with_model(1), History::new());
    history.write("ferry", &[(1, "When is the ferry?", &["At six."])]);
    history.write("walrus", &[(2, "Feed the walrus", &["Done."])]);
    device.take_in(history.path());
    assert_eq!(device.embed_chats(&()).unwrap(), 2);
    device.forget_chats(&["walrus"], false).unwrap();
    let (exported, files) = (device.exported(), tempfile::tempdir().unwrap());
    let [export, backup] = ["export.jsonl", "backup.db"].map(|name| files.path().join(name));
    device.export_to(&export).unwrap();
    device.backup(Some(&backup)).unwrap();
    for file in [export, backup] {
        let other = Device::new(2);
        other.take_in(&history.path().join("walrus.jsonl"));
        assert_eq!(other.import(&file, &()).unwrap().exchanges, 1);
        assert_eq!(other.exported(), exported);
        assert!(!other.files_hold("walrus"));
    }

    assert_eq!(device.find_chats("boat timetable"), ["ferry"]);
    device.storage().rebuild(&()).unwrap();
    assert_eq!((device.exported(), device.embed_chats(&()).unwrap()), (exported, 0));
    assert_eq!(device.find_chats("boat timetable"), ["ferry"]);
    device.assert_sound();
}
