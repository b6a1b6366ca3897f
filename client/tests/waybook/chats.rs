//! Chats as a user and an agent meet them.

use serde_json::{Value, json};

use crate::support::{Home, Server, TOKEN, eventually, files_hold, fixture};

const QUESTION: &str = "why did the tide table show yesterday's heights?";
const CHAT: &str = "chat-of-claude-code";

fn put(home: &Home, name: &str, place: &str) {
    home.write_user_file(place, std::fs::read(fixture("chats").join(name)).unwrap());
}

fn with_a_chat(home: Home) -> Home {
    let home = home.with_user();
    put(&home, "claude-code.jsonl", ".claude/projects/-tidepool/one.jsonl");
    home
}

fn clients(home: &Home) -> Vec<String> {
    let listed = home.json(&["chats", "list"]);
    let chats = listed["chats"].as_array().unwrap().iter();
    let mut names = Vec::from_iter(chats.map(|it| it["client"].as_str().unwrap().to_owned()));
    names.sort();
    names
}

#[test]
fn setup_says_what_would_be_read_and_an_import_finds_each_clients_history() {
    let home = with_a_chat(Home::without_model());
    put(&home, "codex.jsonl", ".codex/sessions/2026/03/02/rollout-one.jsonl");
    put(&home, "gemini.json", ".gemini/tmp/ab12/chats/session-one.json");
    put(&home, "cursor.jsonl", ".cursor/projects/tidepool/agent-transcripts/one/one.jsonl");
    put(&home, "vscode.json", ".config/Code/User/workspaceStorage/ab12/chatSessions/one.json");
    let offer = home.run(&["setup", "--dry-run"]);
    assert!(offer.contains("chats import") && offer.contains(".codex/sessions"), "{offer}");
    assert_eq!(clients(&home), [""; 0]);

    let output = home.output(&["chats", "import"]);
    assert!(
        output.status.success() && crate::support::text(&output.stderr).contains("chats sync on")
    );
    assert_eq!(clients(&home), ["claude-code", "codex", "copilot", "cursor", "gemini"]);
    assert!(!home.run(&["setup", "--dry-run"]).contains("chats import"));
    assert!(home.run(&["chats", "show", CHAT]).contains("Changed: src/cache.rs"));
    assert!(home.fail(1, &["chats", "show", "no-such-chat"]).contains("chat not found"));
    assert_eq!(home.json(&["list"])["total"], 0);
}

#[test]
fn an_agent_finds_a_chat_and_reads_on() {
    let home = with_a_chat(Home::new());
    home.run(&["chats", "import"]);
    let mut agent = home.mcp();
    let reply = agent.call("memory_search", json!({"query": QUESTION}));
    assert!(
        reply.contains(&format!("\n   Chat: {CHAT} (claude-code, 2026-03-02, tidepool)")),
        "{reply}"
    );
    let hash = agent.search(json!({"query": "stale cache", "source": "chats"})).remove(0);
    let first = agent.json("memory_list", json!({"content_hash": hash}));
    assert!(first["memories"][0]["content"].as_str().unwrap().contains("lacked the date"));
    let second = agent.json("memory_list", json!({"content_hash": first["chat"]["next"]}));
    assert!(second["memories"][0]["content"].as_str().unwrap().contains("midnight"));
    assert_eq!(
        (&second["chat"]["previous"], &second["chat"]["next"]),
        (&json!(hash), &Value::Null)
    );
}

#[test]
fn a_server_follows_the_histories_once_that_is_on_and_heeds_a_new_exclusion() {
    let home = Home::new().with_user();
    assert_eq!(home.json(&["chats", "follow", "on"])["follow"], true);
    let mut agent = home.mcp();
    agent.search(json!({"query": "started"}));
    std::fs::write(home.path().join("config.toml"), "[chats]\nexclude = [\"diary\"]").unwrap();
    let diary = std::fs::read_to_string(fixture("chats/claude-code.jsonl")).unwrap();
    home.write_user_file(".claude/projects/-diary/one.jsonl", diary.replace("tidepool", "diary"));
    put(&home, "codex.jsonl", ".codex/sessions/rollout-one.jsonl");
    let by_meaning = json!({"query": "outdated sea levels", "source": "chats"});
    eventually("the chat is found", || !agent.search(by_meaning.clone()).is_empty());
    assert_eq!(clients(&home), ["codex"]);
}

#[test]
fn the_hook_imports_a_finished_chat_unless_its_project_is_excluded() {
    let home = with_a_chat(Home::without_model());
    let command = |flags: &[&str]| {
        home.run(&[&["setup", "claude-code"], flags].concat());
        let settings = std::fs::read(home.user_file(".claude/settings.json")).unwrap();
        serde_json::from_slice::<Value>(&settings).unwrap()["hooks"]["SessionEnd"].to_string()
    };
    assert!(command(&["--hooks", "--notes", "--chats"]).contains("--notes --chats"));
    let left = command(&["--remove", "--notes"]);
    assert!(left.contains("hook end --chats"), "{left}");
    assert_eq!(command(&["--remove", "--chats"]), "null");

    let event = json!({"transcript_path": home.user_file(".claude/projects/-tidepool/one.jsonl")});
    std::fs::create_dir_all(home.path()).unwrap();
    for (config, chats) in [("[chats]\nexclude = [\"Tidepool\"]", 0), ("", 1)] {
        std::fs::write(home.path().join("config.toml"), config).unwrap();
        home.output_with_input(&["hook", "end", "--chats"], event.to_string().as_bytes());
        assert_eq!(clients(&home).len(), chats);
    }
}

#[test]
fn chats_cross_either_server_when_asked_and_forgetting_follows() {
    for server in [Server::ours(), Server::turso()] {
        let (laptop, desktop) = (with_a_chat(Home::without_model()), Home::without_model());
        laptop.run(&["sync", "init", &server.url, "--token", TOKEN]);
        laptop.run(&["chats", "import"]);
        desktop.run(&["sync", "join", laptop.run(&["sync", "invite"]).trim()]);
        assert_eq!(clients(&desktop).len(), 0);

        assert!(laptop.run(&["chats", "sync", "on"]).contains("Upgrade all of your devices"));
        desktop.run(&["sync", "rekey"]);
        laptop.run(&["sync", "join", desktop.run(&["sync", "invite"]).trim()]);
        assert!(desktop.run(&["search", "midnight", "--source", "chats"]).contains(CHAT));

        desktop.fail(2, &["chats", "forget", CHAT]);
        desktop.run(&["chats", "forget", CHAT, "--yes"]);
        laptop.run(&["sync"]);
        assert_eq!(laptop.json(&["chats", "import"])["forgotten"], 2);
        for home in [&laptop, &desktop] {
            assert!(!files_hold(&home.path(), "midnight"));
            home.run(&["sync", "verify"]);
        }
    }
}

#[test]
fn claudes_own_memories_move_in_with_their_projects() {
    let home = with_a_chat(Home::without_model());
    let folder = ".claude/projects/-tidepool/memory";
    let note = "\u{feff}---\r\nname: Heights\r\ndescription: Units: metric\r\ntype: project\r\n---\r\nHeights are in metres.\r\n";
    home.write_user_file(&format!("{folder}/heights.md"), note);
    home.write_user_file(
        &format!("{folder}/MEMORY.md"),
        "# Index\n\n- [Heights](heights.md) - units\n",
    );
    let account = json!([{
        "conversations_memory": "**Work**\n\nKeeps a tide table.\n\n**Home**\n\nHas a beagle.",
        "project_memories": {"p1": "Uses metres."},
    }]);
    home.write_user_file("export/memories.json", account.to_string());
    home.write_user_file("export/projects.json", r#"[{"uuid": "p1", "name": "Charts"}]"#);
    let mut database = waybook_sql::Database::open(&home.user_file("claude-mem.db")).unwrap();
    let script = r#"
        CREATE TABLE observations (project, type, title, narrative, facts, concepts, created_at_epoch);
        INSERT INTO observations VALUES ('tidepool', 'bugfix', 'Cache fixed', NULL, '["Keyed by date"]', '["cache"]', 1772442000000);
        CREATE TABLE session_summaries (project, request, learned, created_at_epoch);
        INSERT INTO session_summaries VALUES ('tidepool', 'Fix the table', 'Zones matter', 1772442000000)"#;
    database.write(|sql| sql.execute_script(script)).unwrap();
    drop(database);

    for (source, count) in [(".claude", 1), ("export/memories.json", 3), ("claude-mem.db", 2)] {
        let import = || home.json(&["import", home.user_file(source).to_str().unwrap()]);
        assert_eq!((&import()["memories"], &import()["unchanged"]), (&json!(count), &json!(count)));
    }
    let brief = |it: &Value| {
        format!("{} {} {}", it["content"], it["metadata"]["project"], it["metadata"]["title"])
    };
    let mut found = Vec::from_iter(home.exported().iter().map(brief));
    found.sort();
    assert_eq!(
        found,
        [
            r#""Asked: Fix the table\nLearned: Zones matter" "tidepool" null"#,
            r#""Cache fixed\n- Keyed by date" "tidepool" null"#,
            r#""Has a beagle." null "Home""#,
            r#""Keeps a tide table." null "Work""#,
            r#""Units: metric\n\nHeights are in metres." "tidepool" "Heights""#,
            r#""Uses metres." "Charts" null"#,
        ]
    );
}
