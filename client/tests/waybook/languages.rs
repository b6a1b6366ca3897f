//! Books that are not in English, with the real multilingual model.

use std::sync::Once;

use serde_json::json;

use crate::support::{Home, Server, TOKEN, required_variable};

const DOG: &str = "Нашу собаку укачивает в машине";
const QUESTION: &str = "which pet has travel nausea?";
const UNRELATED: [&str; 12] = [
    DOG,
    "Счета нужно оплатить до пятницы",
    "Пароль от роутера записан на холодильнике",
    "Помидоры поливаем два раза в неделю",
    "我们周五在杭州部署新的数据库集群",
    "姐姐对核桃过敏",
    "护照明年三月到期",
    "自行车的后轮需要换新的",
    "Die Fähre legt um sechs Uhr ab",
    "Der Klavierstimmer kommt im Mai",
    "Las pruebas se ejecutan con cargo",
    "図書館の本は来週返却します",
];

fn home() -> Home {
    static PULLED: Once = Once::new();
    PULLED.call_once(|| {
        drop(Home::new().with("WAYBOOK_MODEL", "multilingual").run(&["model", "pull"]))
    });
    Home::new()
}

fn first_hit(home: &Home, arguments: &[&str]) -> String {
    home.json(arguments)["hits"][0]["memory"]["content"].as_str().unwrap().into()
}

#[test]
fn the_doctor_suggests_the_switch_which_embeds_every_book_and_keeps_the_settings() {
    let home = home().with_user();
    home.import(UNRELATED.map(|content| json!({"content": content})));
    home.run(&["--book", "work", "add", UNRELATED[1]]);
    let config = home.path().join("config.toml");
    std::fs::write(&config, "# Mine\r\nprofile = \"core\"\r\n").unwrap();
    assert!(home.run(&["doctor"]).contains("waybook model use multilingual"));
    let mut running = home.mcp();
    running.search(json!({"query": "собака"}));

    assert!(home.fail(1, &["model", "use", "multilingal"]).contains("neither a folder nor"));
    assert_eq!(home.json(&["model", "use", "multilingual"])["embedded"], 13);
    assert_eq!(
        std::fs::read_to_string(config).unwrap(),
        "# Mine\r\nprofile = \"core\"\r\nmodel = \"multilingual\"\r\n"
    );
    assert_eq!(home.json(&["--book", "work", "health"])["unembedded"], 0);
    assert!(home.run(&["model", "list"]).contains("* multilingual"));
    assert!(!home.run(&["doctor"]).contains("model use"));
    assert_eq!(first_hit(&home, &["search", QUESTION]), DOG);
    let reply = running.call("memory_search", json!({"query": "собака"}));
    assert!(reply.contains(DOG) && !reply.contains("still being embedded"), "{reply}");
    assert_eq!(home.json(&["model", "use", "default"])["embedded"], 0);
}

#[test]
fn unrelated_notes_stay_apart_and_related_ones_are_told() {
    let home = home().with("WAYBOOK_MODEL", "multilingual");
    let mut mcp = home.mcp();
    for content in UNRELATED {
        let reply = mcp.call("memory_store", json!({"content": content}));
        assert_eq!(reply.lines().count(), 1, "{reply}");
    }
    for horizon in ["daily", "weekly", "monthly"] {
        home.run(&["consolidate", "run", horizon]);
    }
    let counts = &home.json(&["health"])["counts"];
    assert_eq!((&counts["memories"], &counts["links"]), (&json!(12), &json!(0)));

    assert_eq!(home.json(&["search", "who painted the Mona Lisa?"])["is_weak"], true);
    assert_eq!(home.json(&["search", QUESTION])["is_weak"], false);
    let stored = home.json(&["add", "Die Fähre legt um sieben Uhr ab"]);
    assert_eq!(stored["similar"][0]["memory"]["content"], UNRELATED[8]);
}

#[test]
fn devices_with_different_models_share_a_book_and_come_to_rest() {
    let server = Server::ours();
    let (english, other) = (Home::new(), home().with("WAYBOOK_MODEL", "multilingual"));
    english.run(&["sync", "init", &server.url, "--token", TOKEN]);
    other.run(&["sync", "join", english.run(&["sync", "invite"]).trim()]);
    english.add("Invoices are due on Friday");
    other.add(DOG);
    other.add("The ferry leaves at six");
    for home in [&english, &other, &english] {
        home.run(&["sync"]);
    }
    assert!(first_hit(&other, &["search", "Когда платить по счетам?"]).contains("Invoices"));
    assert!(first_hit(&english, &["search", "boat departure"]).contains("ferry"));
    for home in [&english, &other] {
        let round = home.json(&["sync"]);
        assert_eq!((&round["pushed"], &round["pulled"]), (&json!(0), &json!(0)));
    }
}

#[cfg(feature = "builtin-engine")]
#[test]
fn the_builtin_engine_runs_it_too() {
    let home = home().with("WAYBOOK_MODEL", "multilingual");
    home.add(DOG);
    let (cache, runtime) = (home.file("cache"), home.file("cache/onnxruntime-1.23.2"));
    std::fs::create_dir_all(&runtime).unwrap();
    std::fs::write(runtime.join("unavailable.txt"), "no pip").unwrap();
    let models = required_variable("WAYBOOK_CACHE").join("models");
    std::os::unix::fs::symlink(models, cache.join("models")).unwrap();
    let home = home.with("WAYBOOK_CACHE", cache);
    let same = home.json(&["search", DOG]);
    assert!(same["hits"][0]["parts"]["similarity"].as_f64() > Some(0.99), "{same}");
}

#[test]
fn other_forms_of_a_word_are_found_without_any_model() {
    let home = Home::without_model();
    let notes = [&UNRELATED[..], &["Rechnungen bezahlen"]].concat();
    home.import(notes.iter().map(|content| json!({"content": content})));
    for (query, found) in
        [("собаки", 0), ("Wo sind die Fähren?", 8), ("ejecutar", 10), ("Rechnung", 12)]
    {
        let hits = &home.json(&["search", query])["hits"];
        assert_eq!(hits.as_array().unwrap().len(), 1, "{hits}");
        assert_eq!(hits[0]["memory"]["content"], notes[found]);
    }
}
