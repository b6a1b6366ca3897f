//! Entering Waybook in clients' settings. `tests/clients` runs the clients themselves.

use serde_json::{Value, json};

use crate::support::{Home, WAYBOOK, text};

fn home() -> Home {
    Home::without_model().with_user()
}

fn read(home: &Home, name: &str) -> String {
    std::fs::read_to_string(home.user_file(name)).unwrap()
}

fn read_json(home: &Home, name: &str) -> Value {
    serde_json::from_str(&read(home, name)).unwrap()
}

fn files_in(home: &Home, folder: &str) -> usize {
    home.user_file(folder).read_dir().unwrap().count()
}

#[cfg(target_os = "linux")]
#[test]
fn every_installed_client_gets_an_entry_that_starts_and_loses_it_again() {
    let home = Home::new().with_user();
    let files = [
        (".claude.json", "mcpServers"),
        (".config/Claude/claude_desktop_config.json", "mcpServers"),
        (".cursor/mcp.json", "mcpServers"),
        (".config/Code/User/mcp.json", "servers"),
        (".gemini/settings.json", "mcpServers"),
        (".codeium/windsurf/mcp_config.json", "mcpServers"),
        (".config/zed/settings.json", "context_servers"),
        (".config/opencode/opencode.jsonc", "mcp"),
    ];
    let before = |table: &str| {
        format!(
            "// Mine\n{{\n\t\"z\": 1.50,\n\t\"{table}\": {{\n\t\t/* Kept */\n\t\t\
             \"other\": {{\"command\": \"x\"}},\n\t}},\n}}\n"
        )
    };
    files.iter().for_each(|(name, table)| home.write_user_file(name, before(table)));
    let toml = "# Mine\nmodel = 'o3'\n\n[mcp_servers.other] # Kept\ncommand = \"x\"\n";
    home.write_user_file(".codex/config.toml", toml);

    assert_eq!(home.run(&["setup", "--dry-run"]).matches("would be written").count(), 9);
    assert_eq!((read(&home, ".codex/config.toml"), files_in(&home, ".codex")), (toml.into(), 1));

    let report = home.json(&["setup"]);
    let backup = std::fs::read_to_string(report["files"][0]["backup"].as_str().unwrap());
    assert_eq!(backup.unwrap(), before("mcpServers"));
    assert_eq!(home.run(&["doctor"]).matches("its entry starts, and lists 12 tools").count(), 9);
    assert_eq!(home.run(&["setup"]).matches("already in").count(), 9);
    assert_eq!(files_in(&home, ".codex"), 2, "no change needs no backup");

    home.run(&["setup", "--remove"]);
    for (name, table) in files {
        assert_eq!(read(&home, name), before(table), "{name}");
    }
    assert_eq!(read(&home, ".codex/config.toml"), toml);
}

#[test]
fn only_a_named_client_is_set_up_without_being_installed() {
    let home = home();
    assert!(home.run(&["setup"]).contains("No MCP client"));
    assert_eq!(files_in(&home, ""), 0);
    home.run(&["setup", "cursor", "--book", "work"]);
    let entry = &read_json(&home, ".cursor/mcp.json")["mcpServers"]["waybook"];
    assert_eq!(
        json!([entry["command"], entry["args"], entry["env"]["WAYBOOK_HOME"]]),
        json!([
            WAYBOOK,
            ["mcp", "--book", "work", "--workspace", "${workspaceFolder}"],
            home.path()
        ])
    );
    home.fail(2, &["setup", "emacs"]);
    home.fail(2, &["setup", "zed", "--hooks"]);
}

#[test]
fn what_the_user_added_to_the_entry_stays_and_no_token_is_written() {
    let home = home().with("WAYBOOK_TOKEN", "a-secret-token");
    let entry = json!({
        "command": "/old/waybook",
        "args": ["mcp", "--book", "old", "--workspace", "/srv"],
        "env": {"TZ": "Asia/Tokyo"},
        "disabled": true,
    });
    let settings = json!({"mcpServers": {"waybook": entry}});
    home.write_user_file(".cursor/mcp.json", settings.to_string());
    home.run(&["setup", "--book", "new"]);
    let entry = &read_json(&home, ".cursor/mcp.json")["mcpServers"]["waybook"];
    assert_eq!(
        json!([entry["command"], entry["args"], entry["env"]["TZ"], entry["disabled"]]),
        json!([WAYBOOK, ["mcp", "--book", "new", "--workspace", "/srv"], "Asia/Tokyo", true])
    );
    assert!(!entry.to_string().contains("a-secret-token"));
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_untouched_and_the_others_are_done() {
    for broken in [
        &b"{\"mcpServers\": {"[..],
        b"{\"a\": 1 \"b\": 2}",
        b"[]",
        br#"{"mcpServers": {"waybook": {"command": "ssh", "args": ["box", "waybook", "mcp"]}}}"#,
        b"{\"mcpServers\": []}",
        b"{\"mcpServers\": {}, \"mcpServers\": {}}",
        b"{\"name\": \"Zo\xeb\"}",
        &[b'['; 100_000],
    ] {
        let home = home();
        home.write_user_file(".cursor/mcp.json", broken);
        home.write_user_file(".codex/config.toml", "token = \"a-secret");
        home.write_user_file(".gemini/settings.json", "");
        let error = home.fail(1, &["setup"]);
        assert!(error.contains("mcp.json: ") && error.contains("2 files"), "{error}");
        assert!(!error.contains("a-secret"), "{error}");
        assert_eq!(std::fs::read(home.user_file(".cursor/mcp.json")).unwrap(), broken);
        assert_eq!(files_in(&home, ".cursor"), 1);
        assert!(read_json(&home, ".gemini/settings.json")["mcpServers"]["waybook"].is_object());
    }
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let home = home();
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let json = utf16("\u{feff}{\r\n  \"mcpServers\": {\r\n    \"é\": {}\r\n  }\r\n}\r\n");
    let toml = "\u{feff}model = \"é\"\r\n".as_bytes().to_vec();
    let files = [(".cursor/mcp.json", json), (".codex/config.toml", toml)];
    files.iter().for_each(|(name, bytes)| home.write_user_file(name, bytes));
    assert_eq!(home.run(&["setup"]).matches("written to").count(), 2);
    let changed = read(&home, ".codex/config.toml");
    assert_eq!(changed.matches('\n').count(), changed.matches("\r\n").count());
    home.run(&["setup", "--remove"]);
    for (name, bytes) in files {
        assert_eq!(std::fs::read(home.user_file(name)).unwrap(), bytes, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_linked_file_stays_a_link_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = home();
    let (real, link) = (home.user_file("dotfiles/claude"), home.user_file(".claude.json"));
    home.write_user_file("dotfiles/claude", "{}");
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    home.run(&["setup"]);
    assert!(link.is_symlink() && read(&home, "dotfiles/claude").contains("waybook"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn claude_desktop_from_the_microsoft_store_is_found_in_its_package() {
    let home = home();
    let file =
        "AppData/Local/Packages/Claude_x/LocalCache/Roaming/Claude/claude_desktop_config.json";
    home.write_user_file(file, r#"{"mcpServers": {"other": {}}}"#);
    assert!(home.run(&["setup", "claude-desktop"]).contains("Claude_x"));
    let servers = &read_json(&home, file)["mcpServers"];
    assert!(servers["other"].is_object() && servers["waybook"].is_object());
    assert!(!home.user_file(".config").exists());
}

#[test]
fn opencodes_second_layout_is_followed() {
    let home = home();
    home.write_user_file(".config/opencode/opencode.json", r#"{"mcp": {"servers": {}}}"#);
    home.run(&["setup"]);
    let entry = &read_json(&home, ".config/opencode/opencode.json")["mcp"]["servers"]["waybook"];
    assert_eq!(json!([entry["type"], entry["command"]]), json!(["local", [WAYBOOK, "mcp"]]));
}

#[test]
fn a_peers_database_is_offered_but_not_imported_without_a_terminal() {
    let home = home();
    home.write_user_file(".local/share/mcp-memory/sqlite_vec.db", "");
    home.write_user_file(".memorygraph/memory.db", "");
    let said = home.run(&["setup"]);
    assert_eq!(said.matches("waybook import \"").count(), 2, "{said}");
    assert!(!home.path().exists());
}

#[test]
fn installed_hooks_run_from_a_path_with_a_space_and_leave_other_hooks_alone() {
    let home = home();
    let program = home.user_file("waybook");
    std::fs::hard_link(WAYBOOK, &program)
        .or_else(|_| home.program("cp", &[WAYBOOK]).arg(&program).status().map(drop))
        .unwrap();
    let others = json!({"hooks": {"SessionStart": [{"hooks": [{"command": "waybook list"}]}]}});
    home.write_user_file(".claude/settings.json", others.to_string());
    home.run(&["add", "Answer in Dutch", "--tag", "pinned", "--book", "work"]);
    let setup = |more: &[&str]| {
        let arguments = [&["setup", "claude-code", "--book", "work"], more].concat();
        assert!(home.program(&program, &arguments).output().unwrap().status.success());
        read_json(&home, ".claude/settings.json")["hooks"].take()
    };

    assert!(setup(&["--hooks"])["SessionEnd"].is_null(), "notes need their own consent");
    let hooks = setup(&["--hooks", "--notes"]);
    assert_eq!(setup(&[]), hooks);
    assert_eq!(hooks["SessionStart"].as_array().unwrap().len(), 2);
    assert!(hooks["SessionEnd"][0]["hooks"][0]["command"].to_string().contains("--notes"));
    let command = hooks["SessionStart"][1]["hooks"][0]["command"].as_str().unwrap();
    let output = home.program("sh", &["-c", command]).env_remove("WAYBOOK_HOME").output().unwrap();
    assert!(text(&output.stdout).contains("Answer in Dutch"), "{output:?}");

    assert_eq!(setup(&["--remove"]), others["hooks"]);
}

#[test]
fn hooks_that_the_user_wrote_keep_their_words_and_start_no_notes() {
    let home = home().with("WAYBOOK_HOME", "").with("XDG_DATA_HOME", "");
    let hooks = |program: &str| {
        let command = format!("A=1 {program} hook --budget 900 --home \"/a b\"");
        let groups = json!([{"matcher": "clear", "hooks": [{"command": command, "timeout": 3}]}]);
        json!({"hooks": {"SessionStart": groups, "SessionEnd": groups}})
    };
    home.write_user_file(".claude/settings.json", hooks("/old/waybook").to_string());
    home.run(&["setup"]);
    assert_eq!(read_json(&home, ".claude/settings.json"), hooks(&format!("\"{WAYBOOK}\"")));

    home.write_user_file(".claude/settings.json", "{");
    assert!(home.fail(1, &["setup", "--remove"]).contains("settings.json"));
}

#[test]
fn a_windows_path_survives_in_json_and_in_toml() {
    let path = r"/C:\Users\Zoë van Dijk\new";
    let home = home().with("WAYBOOK_HOME", path);
    home.run(&["setup", "cursor", "codex"]);
    let toml: Value = toml::from_str(&read(&home, ".codex/config.toml")).unwrap();
    for servers in [&toml["mcp_servers"], &read_json(&home, ".cursor/mcp.json")["mcpServers"]] {
        assert_eq!(servers["waybook"]["env"]["WAYBOOK_HOME"], path);
    }
}

#[test]
fn each_client_gets_hooks_in_its_own_form_which_come_and_go_by_themselves() {
    let home = home();
    let home = {
        let folder = home.user_file("elsewhere");
        home.with("GEMINI_CLI_HOME", folder)
    };
    home.run(&["--book", "work", "add", "Answer in Dutch"]);
    for (client, file, prompt) in [
        ("claude-code", ".claude/settings.json", "/UserPromptSubmit/0/hooks/0"),
        ("codex", ".codex/hooks.json", "/UserPromptSubmit/0/hooks/0"),
        ("gemini", "elsewhere/.gemini/settings.json", "/BeforeAgent/0/hooks/0"),
        ("cursor", ".cursor/hooks.json", "/beforeSubmitPrompt/0"),
    ] {
        let setup = |flags: &[&str]| {
            home.run(&[&["setup", client], flags].concat());
            read_json(&home, file)["hooks"].clone()
        };
        let count = |hooks: Value| hooks.as_object().unwrap().len();
        home.run(&["setup", client, "--book", "work"]);
        let hooks = setup(&["--hooks", "--recall", "--notes"]);
        let command = hooks.pointer(prompt).unwrap()["command"].as_str().unwrap();
        let script = format!("echo '{{\"prompt\": \"answer in Dutch?\"}}' | env -i {command}");
        let told = text(&home.program("sh", &["-c", &script]).output().unwrap().stdout);
        assert!(
            told.contains("Answer in Dutch") && told.starts_with('{') == (client == "gemini"),
            "{told}"
        );
        assert_eq!(setup(&[]), hooks);
        let seen = text(&home.output(&["doctor"]).stdout);
        assert!(
            seen.contains(&format!("{client}: in place for the brief, recall, notes")),
            "{seen}"
        );
        assert_eq!(seen.contains("not all trusted yet"), client == "codex", "{seen}");
        assert_eq!(count(setup(&["--remove", "--recall"])), 2);
        assert_eq!(count(setup(&["--recall"])), 3);
        assert_eq!(count(setup(&["--remove", "--hooks"])), 0);
        assert!(home.run(&["setup", client]).contains("server already in"));
    }
}

#[cfg(unix)]
#[test]
fn the_entry_names_the_link_on_the_path_and_passes_on_a_proxy_by_name() {
    let home = home().with("HTTPS_PROXY", "http://me:secret@127.0.0.1:9");
    let link = home.file("waybook");
    std::os::unix::fs::symlink(WAYBOOK, &link).unwrap();
    let home = home.with("PATH", link.parent().unwrap());
    home.run(&["setup", "codex", "gemini"]);
    let gemini = &read_json(&home, ".gemini/settings.json")["mcpServers"]["waybook"];
    assert_eq!(
        (&gemini["command"], &gemini["env"]["HTTPS_PROXY"]),
        (&json!(link), &json!("$HTTPS_PROXY"))
    );
    let codex = read(&home, ".codex/config.toml");
    assert!(
        codex.contains("env_vars")
            && codex.contains("\"HTTPS_PROXY\"")
            && !codex.contains("secret"),
        "{codex}"
    );
    assert_eq!(home.run(&["setup", "codex", "gemini"]).matches("already in").count(), 2);
}
