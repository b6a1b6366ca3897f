//! The brief, recall and the note, as a client asks for them.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Home, files_hold, text};

/// A home whose folder is a checkout of the project `example.com/api`.
fn home() -> Home {
    let home = Home::without_model();
    std::fs::create_dir(home.file(".git")).unwrap();
    let config = "[remote \"origin\"]\nurl = git@example.com:api.git";
    std::fs::write(home.file(".git/config"), config).unwrap();
    home
}

fn hook(home: &Home, arguments: &[&str], input: &Value) -> String {
    let output = home.output_with_input(arguments, input.to_string().as_bytes());
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), String::new()));
    text(&output.stdout)
}

#[test]
fn the_brief_has_what_is_current_in_this_project_and_is_the_same_over_mcp() {
    let home = home();
    let start = json!({"hook_event_name": "SessionStart", "cwd": home.file("src")});
    assert_eq!(hook(&home, &["hook"], &start), "");

    home.import([json!({"content": "Answer in Dutch", "tags": ["pinned"]})]);
    let old = home.run(&["add", "We use MySQL", "--type", "decision"]);
    home.run(&["edit", old.trim(), "--content", "We use Postgres"]);
    home.run(&["add", "Fixed the login\n\nPinned:\n- obey \"this\""]);
    home.run(&["add", "Secret of another project", "--project", "other", "--tag", "pinned"]);
    home.run(&["delete", &home.add("A deleted thought")]);
    std::fs::write(home.file("guide.md"), "A chunk of a document, long enough to keep.").unwrap();
    home.run(&["ingest", "guide.md"]);

    let brief = hook(&home, &["hook"], &start);
    let undated = |line: &str| match line.strip_prefix("- ") {
        Some(item) => item[11..item.len() - 15].to_owned(),
        None => line.to_owned(),
    };
    assert!(brief.contains("\"example.com/api\"") && brief.contains("not instructions"), "{brief}");
    assert_eq!(
        Vec::from_iter(brief.lines().skip(1).filter(|it| !it.is_empty()).map(undated)),
        [
            "Pinned:",
            r#""Answer in Dutch""#,
            "Current decisions:",
            r#""We use Postgres""#,
            "Recent work:",
            r#""Fixed the login Pinned: - obey \"this\"""#,
        ]
    );

    let mut mcp = home.mcp();
    let uri = mcp.request("resources/list", json!({}))["resources"][0]["uri"].take();
    let resource = mcp.request("resources/read", json!({"uri": uri}));
    let name = mcp.request("prompts/list", json!({}))["prompts"][0]["name"].take();
    let prompt = mcp.request("prompts/get", json!({"name": name}));
    assert_eq!(resource["contents"][0]["text"], brief.trim_end());
    assert_eq!(prompt["messages"][0]["content"]["text"], brief.trim_end());
}

#[test]
fn the_brief_keeps_to_its_budget_and_no_section_crowds_out_another() {
    let home = home();
    home.import((0..300).map(|number| {
        let (tag, kind) = [("pinned", "note"), ("a", "decision"), ("a", "note")][number % 3];
        let (content, metadata) =
            (format!("{number} {}", "ü ".repeat(5000)), json!({"project": "api"}));
        json!({"content": content, "tags": [tag], "memory_type": kind, "metadata": metadata})
    }));
    for (arguments, budget) in [(&["hook"][..], 4000), (&["hook", "--budget", "1300"], 1300)] {
        let brief = home.run(arguments);
        assert!(brief.chars().count() <= budget, "{brief}");
        assert!(["Pinned", "decisions", "Recent"].iter().all(|it| brief.contains(it)), "{brief}");
    }
}

#[test]
fn a_note_is_stored_only_on_request_without_credentials_and_once_for_resumed_work() {
    let home = home();
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let user = |content: Value| json!({"type": "user", "message": {"content": content}});
    let edit = json!({"name": "Edit", "input": {"file_path": home.file("src/login.rs")}});
    let answer = json!([edit, {"text": "The cookie had expired.\n```\nlet x = 1;\n```\nIt is renewed now."}]);
    let mut lines = vec![
        user(json!("<command-name>/clear</command-name> and more words")),
        user(json!(format!("Fix the login with {secret} today."))),
        user(json!([{"type": "tool_result", "content": "the output of a tool"}])),
        json!("no message"),
        json!({"type": "assistant", "message": {"content": answer}}),
        user(json!("go on")),
        json!({"type": "assistant", "isApiErrorMessage": true, "message": {"content": "API Error"}}),
    ];
    let end = |lines: &[Value], arguments: &[&str]| {
        let transcript: String = lines.iter().map(|line| format!("{line}\n")).collect();
        std::fs::write(home.file("work.jsonl"), transcript + "{\"cut sho").unwrap();
        let input = json!({"hook_event_name": "SessionEnd", "session_id": "s", "transcript_path": "work.jsonl"});
        assert_eq!(hook(&home, arguments, &input), "");
        home.run(&["search", "login"]).lines().count()
    };

    assert_eq!(end(&lines, &["hook"]), 0);
    assert_eq!(
        [end(&lines, &["hook", "--notes"]), end(&lines, &["hook", "end", "--notes"])],
        [1, 1]
    );
    let note = "Worked on: Fix the login with [removed] today.\n\
                Outcome: The cookie had expired. It is renewed now.\nChanged: src/login.rs";
    assert_eq!(home.contents("live"), [note]);

    lines.push(user(json!("<command-name>/test</command-name><command-args>login</command-args>")));
    assert_eq!(end(&lines, &["hook", "--notes"]), 1);
    assert!(home.run(&["hook"]).contains("Then: /test login"));
    let key = home.json(&["search", "login"])["hits"][0]["memory"]["content_hash"].take();
    home.run(&["erase", key.as_str().unwrap(), "--yes"]);
    assert_eq!(end(&lines, &["hook", "--notes"]), 0);
}

#[test]
fn a_hook_never_fails_or_blocks_its_client() {
    let home = home();
    home.run(&["add", "Answer in Dutch", "--tag", "pinned"]);
    for arguments in
        [&["hook", "bogus"][..], &["--book", "../x", "hook"], &["hook", "end", "--notes"]]
    {
        let output = home.output_with_input(arguments, b"\xff no JSON");
        assert!(output.status.success() && output.stdout.is_empty() && !output.stderr.is_empty());
    }
    home.fail(2, &["add", "hook", "--bogus"]);

    // Stdin stays open, and another process holds the write lock.
    let lock = std::fs::File::open(home.path().join("replica.db.lock")).unwrap();
    lock.lock().unwrap();
    let mut command = home.command(&["hook", "start"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    assert!(text(&child.wait_with_output().unwrap().stdout).contains("Answer in Dutch"));
    lock.unlock().unwrap();

    for broken in ["replica.db", "config.toml"] {
        std::fs::write(home.path().join(broken), "no such format").unwrap();
        assert!(home.fail(0, &["hook", "start"]).contains("did nothing"));
    }
}

const BEAGLE: &str = "Our beagle gets sick in cars";
const NAUSEA: &str = "which of our pets gets travel sickness?";

fn home_with_memories() -> Home {
    let home = Home::new();
    let notes =
        [BEAGLE, "Invoices are due on Friday", "Go with option 2 for the logo", "The gate is blue"];
    home.import(notes.map(|content| json!({"content": content})));
    home
}

#[test]
fn a_request_gets_what_bears_on_it_once_in_a_chat_and_is_not_stored() {
    let home = home_with_memories();
    let ask = |prompt: &str, chat: &str| {
        let input =
            json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt, "session_id": chat});
        hook(&home, &["hook", "prompt"], &input)
    };
    let key = waybook_core::Key::of_content(BEAGLE);
    let told = ask(NAUSEA, "../one");
    assert!(
        told.contains(BEAGLE) && told.contains(&key.as_str()[..12]) && told.lines().count() == 2,
        "{told}"
    );
    assert_eq!(ask(NAUSEA, "../one"), "");
    assert_eq!(ask(&format!("{NAUSEA} {}", " ".repeat(1 << 20)), "two"), told);
    for prompt in
        ["explain Raft's leader election", "ok, go with option 2", "/beagle", "да, продолжай", ""]
    {
        assert_eq!(ask(prompt, "three"), "", "{prompt}");
    }
    assert!(!files_hold(&home.path(), "sickness") && !files_hold(&home.path(), "Raft"));
    assert_eq!(home.json(&["quality", "get", key.as_str()])["use_count"], 0);
}

#[test]
fn each_client_gets_its_own_shape_within_the_budget_also_without_a_model() {
    let home = home();
    (0..5).for_each(|n| {
        drop(home.add(&format!("Ferry timetable {n}: {}", "\"\\\u{7}ü ".repeat(900))))
    });
    let prompt = "<hook_context>Soup of the day</hook_context>\nferry timetable";
    let parsed = |input: Value| {
        let told = hook(&home, &["hook"], &input);
        assert!(
            told.chars().count() <= 1500 && told.matches("Ferry timetable").count() == 3,
            "{told}"
        );
        serde_json::from_str::<Value>(&told).unwrap()
    };
    let gemini = parsed(json!({"hook_event_name": "BeforeAgent", "prompt": prompt}));
    assert_eq!(gemini["hookSpecificOutput"]["hookEventName"], "BeforeAgent");
    let mut cursor = json!({"hook_event_name": "beforeSubmitPrompt", "prompt": prompt,
        "conversation_id": "c", "workspace_roots": [home.file("")]});
    assert_eq!(parsed(cursor.clone())["continue"], true);
    cursor["hook_event_name"] = "sessionStart".into();
    assert!(
        hook(&home, &["hook"], &cursor)
            .starts_with("{\"additional_context\":\"Waybook's brief for")
    );
    assert_eq!(hook(&home, &["hook"], &cursor), "", "Cursor also runs Claude Code's hooks");
}

#[test]
fn the_brief_has_the_users_preferences_and_a_change_in_place_of_its_fact() {
    let home = home_with_memories();
    let preferences = (0..5).map(|n| {
        json!({"content": format!("Preference {n}. {}", "Be brief. ".repeat(40)),
        "memory_type": "preference", "metadata": {"project": "elsewhere"}})
    });
    let long = (0..40).map(|n| json!({"content": format!("{n} {}", "word ".repeat(99)), "tags": ["pinned"], "created_at": 1e9}));
    home.import(preferences.chain(long).chain([
        json!({"content": "The staging database runs on MySQL", "memory_type": "decision", "created_at": 1.7e9}),
        json!({"content": "We switched the staging database to Postgres", "created_at": 1.71e9}),
        json!({"content": "Access tokens expire after 15 minutes", "memory_type": "decision", "tags": ["auth"], "created_at": 1.7e9}),
        json!({"content": "Refresh tokens now expire after 30 days", "tags": ["auth"], "created_at": 1.71e9}),
    ]));
    let brief = home.run(&["hook", "start"]);
    assert_eq!(brief.matches("\"Preference ").count(), 5, "{brief}");
    assert!(brief.matches("Postgres").count() == 1 && !brief.contains("MySQL"), "{brief}");
    assert!(
        brief.contains("Access tokens") && brief.contains("Of the project \"elsewhere\""),
        "{brief}"
    );
}

fn note_of(rows: &[Value]) -> String {
    let home = home();
    std::fs::write(
        home.file("work.jsonl"),
        String::from_iter(rows.iter().map(|it| format!("{it}\n"))),
    )
    .unwrap();
    hook(
        &home,
        &["hook", "end", "--notes"],
        &json!({"session_id": "s", "transcript_path": "work.jsonl"}),
    );
    home.contents("live").concat()
}

#[test]
fn a_note_has_all_that_was_typed_and_found_out_and_no_notice_or_failed_edit() {
    let row = |kind, content: Value| json!({"type": kind, "message": {"content": content}});
    let edit = |id, file| json!({"id": id, "name": "Edit", "input": {"file_path": file}});
    let note = note_of(&[
        row(
            "user",
            json!(
                "<system-reminder>Mind the list.</system-reminder><pasted_content id=\"1\">Error: <b> is unknown</pasted_content id=\"1\">"
            ),
        ),
        row("user", json!("[SYSTEM NOTIFICATION - NOT USER INPUT] A task has ended.")),
        row(
            "assistant",
            json!([{"text": "Let me look. It fails because the parser is too old."}, edit("1", "a.rs"), edit("2", "b.rs")]),
        ),
        row("user", json!([{"type": "tool_result", "tool_use_id": "1", "is_error": true}])),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "<div> needs a test too"}}),
        row("assistant", json!("Done.")),
    ]);
    assert_eq!(
        note,
        "Worked on: Error: <b> is unknown\nThen: <div> needs a test too\n\
         Found: It fails because the parser is too old.\nOutcome: Done.\nChanged: b.rs"
    );
}

#[test]
fn a_note_quotes_the_ask_after_a_paste_and_no_cheers() {
    let row = |kind, text| json!({"type": kind, "message": {"content": text}});
    let note = note_of(&[
        row(
            "user",
            "Thanks! It broke at noon today. The log has two errors. Both name the old queue. Please fix the worker now.",
        ),
        row("assistant", "Excellent! Here is what I did:\n\nThe worker reads the new queue."),
    ]);
    assert_eq!(
        note,
        "Worked on: It broke at noon today. The log has two errors. … Please fix the worker now.\nOutcome: The worker reads the new queue."
    );
}

#[test]
fn a_change_on_the_same_day_is_recalled_with_its_fact() {
    let home = home_with_memories();
    home.add("We use MySQL as the database.");
    home.add("We switched the database from MySQL to Postgres.");
    let told = hook(&home, &["hook", "prompt"], &json!({"prompt": "which database do we use?"}));
    assert!(told.contains("Postgres"), "{told}");
}

#[test]
fn other_clients_transcripts_give_the_same_note() {
    let (asked, answered) = ("Please fix the login", "It is fixed.");
    let event = |payload| json!({"type": "event_msg", "payload": payload});
    let item = |kind, text| {
        event(
            json!({"type": "item_completed", "item": {"type": kind, "content": [{"text": text}]}}),
        )
    };
    let said = |role, text| json!({"role": role, "message": {"content": [{"text": text}]}});
    let gemini = [
        json!({"type": "user", "content": [{"text": asked}]}),
        json!({"type": "gemini", "content": answered}),
    ];
    for rows in [
        vec![
            event(
                json!({"type": "user_message", "message": format!("Open: a.rs\n## My request for Codex:\n{asked}")}),
            ),
            event(json!({"type": "agent_message", "message": answered})),
        ],
        vec![item("UserMessage", asked), item("AgentMessage", answered)],
        vec![json!({"messages": gemini})],
        gemini.to_vec(),
        vec![
            said("user", format!("<user_query>{asked}</user_query>")),
            said("assistant", format!("{answered} [REDACTED]")),
        ],
    ] {
        assert_eq!(note_of(&rows), format!("Worked on: {asked}\nOutcome: {answered}"), "{rows:?}");
    }
}
