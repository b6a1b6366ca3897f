//! The references are written from the program, and the README's commands are run.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Home, Mcp, Server, TOKEN, WAYBOOK, assert_snapshot, fixture, text};

const GENERATED: &str = "<!-- Written from the code by `UPDATE_SNAPSHOTS=1 tests/run`. -->";

/// The help of a command, and of all those below it.
fn helps(help_of: &impl Fn(&[&str]) -> String, path: &[&str], page: &mut String) {
    let help = help_of(&[&path[1..], &["-h"]].concat());
    let is_nested = path.len() > 1;
    let paragraphs = help.trim_end().split("\n\n");
    let own = paragraphs.filter(|it| !is_nested || !it.starts_with("Global options:"));
    let own = own.flat_map(|it| [it, ""]).flat_map(|it| it.split('\n')).map(str::trim_end);
    let (level, own) = ("#".repeat(path.len() + 1), own.collect::<Vec<_>>().join("\n"));
    writeln!(page, "\n{level} {}\n\n```text\n{own}```", path.join(" ")).unwrap();

    let listed = help.lines().skip_while(|it| *it != "Commands:").skip(1);
    let names = listed.take_while(|it| !it.is_empty()).filter_map(|it| it[2..].split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        helps(help_of, &[path, &[name]].concat(), page);
    }
}

#[test]
fn the_command_reference_is_the_programs_help_and_each_command_has_an_example() {
    let home = Home::without_model();
    let mut page = format!("# Commands\n\n{GENERATED}\n");
    helps(&|arguments| home.run(arguments), &["waybook"], &mut page);
    for command in page.split("\n### ").skip(1) {
        assert!(command.contains("\nExample"), "{command}");
    }
    let server = |arguments: &[&str]| Server::program().args(arguments).output().unwrap();
    helps(&|arguments| text(&server(arguments).stdout), &["waybook-server"], &mut page);
    assert_snapshot("../../docs/commands.md", &page);
}

#[test]
fn the_tool_reference_is_what_the_server_lists() {
    let home = Home::without_model();
    let listed = |profile: &str| {
        let mut mcp = Mcp::start(&home, &["mcp", "--profile", profile]);
        mcp.request("tools/list", json!({}))["tools"].as_array().unwrap().clone()
    };
    let cell = |value: &Value| value.as_str().unwrap_or("").replace('|', "\\|");
    let (mut page, mut shown) = (format!("# Tool reference\n\n{GENERATED}\n"), Vec::new());
    for profile in ["core", "extended", "admin"] {
        let tools: Vec<_> = listed(profile).into_iter().filter(|it| !shown.contains(it)).collect();
        writeln!(page, "\n## From the profile `{profile}` on").unwrap();
        for tool in &tools {
            writeln!(page, "\n### {}\n\n{}", cell(&tool["name"]), cell(&tool["description"]))
                .unwrap();
            let schema = &tool["inputSchema"];
            let arguments = schema["properties"].as_object().unwrap();
            if !arguments.is_empty() {
                page += "\n| Argument | Type | Meaning |\n|---|---|---|\n";
            }
            for (name, argument) in arguments {
                let required =
                    schema["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
                let choices =
                    argument["enum"].as_array().map(|it| Vec::from_iter(it.iter().map(cell)));
                let kind = choices.map_or_else(|| cell(&argument["type"]), |it| it.join(", "));
                let (mark, meaning) =
                    (if required { " (required)" } else { "" }, cell(&argument["description"]));
                writeln!(page, "| `{name}`{mark} | {kind} | {meaning} |").unwrap();
            }
        }
        shown.extend(tools);
    }
    assert_snapshot("../../docs/tool-reference.md", &page);
}

/// `tests/install` runs the lines that install, and `tests/e2e` those that serve.
#[test]
fn the_readmes_commands_lead_to_a_chat_found_on_a_second_device() {
    let readme = std::fs::read_to_string(fixture("../../README.md")).unwrap();
    let ([first, second], server) = ([(); 2].map(|()| Home::new().with_user()), Server::ours());
    [&first, &second].iter().for_each(|it| it.write_user_file(".claude.json", "{}"));
    let chat = std::fs::read(fixture("chats/claude-code.jsonl")).unwrap();
    first.write_user_file(".claude/projects/-tidepool/one.jsonl", chat);
    let path = format!("{}:/usr/bin:/bin", Path::new(WAYBOOK).parent().unwrap().display());
    let blocks = Vec::from_iter(readme.split("```sh").skip(1));
    let mut printed = String::new();
    for (block, device) in [(0, &first), (0, &second), (1, &first), (2, &second), (3, &second)] {
        let commands = blocks[block].lines().filter(|it| it.starts_with("waybook "));
        for line in commands.filter(|it| !it.starts_with("waybook serve")) {
            let mut line =
                line.replace("libsql://memory-you.turso.io", &server.url).replace("TOKEN", TOKEN);
            if line.contains("sync join") {
                line = format!("echo {} | {line}", printed.trim());
            }
            let output = device.program("sh", &["-c", &line]).env("PATH", &path).output().unwrap();
            assert!(output.status.success(), "{line}: {output:?}");
            printed = text(&output.stdout);
            let found = if line.contains("--source chats") { "tide table" } else { "beagle" };
            assert!(!line.contains(" search ") || printed.contains(found), "{line}: {printed}");
        }
    }
    first.run(&["sync"]);
    assert_eq!(first.contents("live"), ["Our beagle gets sick in cars"]);
    assert!(first.run(&["setup", "--dry-run"]).contains("already in"));
}

#[test]
fn completions_name_the_commands_and_bash_accepts_them() {
    let home = Home::without_model();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(home.run(&["completions", shell]).contains("consolidate"));
    }
    let script = "eval \"$(\"$0\" completions bash)\"; COMP_WORDS=(waybook doc) COMP_CWORD=1; \
                  _waybook waybook doc waybook; echo \"${COMPREPLY[@]}\"";
    let completed = home.program("bash", &["-c", script, WAYBOOK]).output().unwrap();
    assert_eq!(text(&completed.stdout), "doctor\n");
}
