//! The brief and the note, as a client asks for them.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Home, text};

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
