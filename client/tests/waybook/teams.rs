//! Shared books, with a process for each member.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Home, Server, TOKEN, eventually, files_hold, fixture, text};

const FRIDAYS: &str = "We never deploy on Fridays";

struct Team {
    server: Server,
    data: TempDir,
}

impl Team {
    /// With its founder.
    fn found(founder: Home) -> (Self, Home) {
        let data = TempDir::new().unwrap();
        let team =
            Self { server: Server::ours_with(&["--data", data.path().to_str().unwrap()]), data };
        let founder = named(founder, "ada");
        founder.run(&["books", "create", "team", "--shared"]);
        founder.in_team(&["sync", "init", &team.server.url, "--token", &team.token("ada", &[])]);
        (team, founder)
    }

    fn administer(&self, arguments: &[&str]) -> String {
        let output = Server::program().args(arguments).arg("--data").arg(self.data.path()).output();
        assert!(output.as_ref().unwrap().status.success(), "{arguments:?}");
        text(&output.unwrap().stdout).trim().into()
    }

    fn token(&self, name: &str, flags: &[&str]) -> String {
        self.administer(&[&["token", "create", "--space", "team", "--label", name], flags].concat())
    }

    fn invite(&self, founder: &Home, name: &str, flags: &[&str]) -> String {
        founder.in_team(&["sync", "invite", "--token", &self.token(name, flags)])
    }

    fn admit(&self, founder: &Home, home: Home, name: &str, flags: &[&str]) -> Home {
        let home = named(home, name);
        home.run(&["sync", "join", &self.invite(founder, name, flags)]);
        home
    }
}

fn named(home: Home, name: &str) -> Home {
    std::fs::create_dir_all(home.path()).unwrap();
    std::fs::write(home.path().join("config.toml"), format!("user = '{name}'")).unwrap();
    home
}

impl Home {
    #[track_caller]
    fn in_team(&self, arguments: &[&str]) -> String {
        self.run(&[&["--book", "team"], arguments].concat()).trim().into()
    }

    fn book_names(&self) -> Vec<String> {
        let books = self.json(&["books"])["books"].take();
        books.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into()).collect()
    }
}

#[test]
fn a_team_joins_writes_disagrees_has_a_reader_and_loses_a_member() {
    let (team, ada) = Team::found(Home::new());
    let ben = named(Home::new(), "ben");
    ben.add("Ben's salary is private");
    // It runs already when its user joins.
    let mut agent = ben.mcp();
    let ben = team.admit(&ada, ben, "ben", &[]);
    let cy = team.admit(&ada, Home::new(), "cy", &["--read-only"]);

    let key = ada.add(FRIDAYS);
    ada.run(&["share", &key, "--to", "team"]);
    let question = json!({"query": "when may we release?"});
    eventually("Ben's agent has it", || agent.search(question.clone()).first() == Some(&key));
    let reply = agent.call("memory_search", question);
    assert!(reply.contains("\n   Book: team\n") && reply.contains("\n   Author: ada"), "{reply}");
    assert_eq!(agent.memory(&key)["book"], "team");
    let refusal = agent.refused("memory_delete", json!({"content_hash": key}));
    assert!(refusal.contains("is in the shared book team"), "{refusal}");

    let pinned = json!({"content": "Reviews need two approvals", "tags": "pinned", "book": "team"});
    agent.store(pinned);
    assert!(agent.close().success());
    ben.run(&["sync"]);
    let brief = cy.run(&["hook", "start"]);
    assert!(
        brief.contains(r#"approvals" ("#) && brief.contains(r#"book "team", by "ben""#),
        "{brief}"
    );
    let prompt = json!({"prompt": "Can we deploy this on Friday?"}).to_string();
    let recalled = text(&cy.output_with_input(&["hook", "prompt"], prompt.as_bytes()).stdout);
    assert!(recalled.contains(FRIDAYS) && recalled.contains(r#"by "ada""#), "{recalled}");

    ada.in_team(&["edit", &key, "--content", "We deploy on Fridays until noon"]);
    let rival = ben.in_team(&["edit", &key, "--content", "We deploy on any day"]);
    cy.run(&["sync"]);
    assert_eq!(cy.run(&["search", "deploy"]).matches("(in conflict)").count(), 2);
    for change in [&["add", "Mine"][..], &["delete", &rival], &["sync", "rekey"]] {
        assert!(cy.fail(1, &[&["--book", "team"], change].concat()).contains("read-only"));
    }
    assert_eq!(cy.json(&["--book", "team", "sync", "status"])["state"], "synced");
    ada.run(&["sync"]);
    ada.in_team(&["delete", &rival]);

    team.administer(&["token", "revoke", "ben"]);
    ada.in_team(&["sync", "rekey"]);
    ada.in_team(&["add", "The walrus project starts in May"]);
    assert!(ben.fail(1, &["sync"]).contains("not synced: team"));
    assert!(ben.fail(1, &["doctor"]).contains("book team"));
    assert!(ben.mcp().call("memory_health", json!({})).contains("team is not up to date"));
    ben.fail(
        1,
        &["--book", "team", "sync", "init", &team.server.url, "--token", &team.token("thief", &[])],
    );
    assert!(!files_hold(&ben.path(), "walrus"));
    cy.run(&["sync", "join", &ada.in_team(&["sync", "invite", "--no-token"])]);
    assert!(cy.run(&["search", "walrus"]).contains("(book team, by ada)"));
    assert!(!cy.run(&["search", "deploy"]).contains("conflict"));
    assert_eq!(cy.json(&["--book", "team", "sync", "status"])["is_read_only"], true);

    ben.run(&["books", "remove", "team"]);
    assert!(!files_hold(&ben.path(), "Fridays") && !files_hold(&cy.path(), "salary"));
    assert_eq!(ben.contents("live"), ["Ben's salary is private"]);
}

#[test]
fn a_shared_book_works_on_turso_and_share_warns_of_a_credential() {
    let (server, ada, ben) = (Server::turso(), Home::without_model(), Home::without_model());
    ada.run(&["books", "create", "team", "--shared"]);
    ada.in_team(&["sync", "init", &server.url, "--token", TOKEN]);
    let key = ada.add("The staging password is hunter2");
    let output = ada.output(&["share", &key, "--to", "team"]);
    assert!(output.status.success() && text(&output.stderr).contains("--book team erase"));
    assert!(ada.run(&["share", &key, "--to", "team"]).contains("already"));
    ben.run(&["sync", "join", &ada.in_team(&["sync", "invite"])]);
    assert!(ada.run(&["erase", &key, "--yes"]).contains("`waybook --book team erase"));
    ben.in_team(&["erase", &key, "--yes"]);
    ada.run(&["sync"]);
    assert!(!files_hold(&ada.path(), "hunter2"));
}

#[test]
fn share_files_a_copy_as_the_team_would_and_revives_nothing() {
    let (_team, ada) = Team::found(Home::without_model());
    let key = ada.run(&["add", FRIDAYS, "--project", "example.com/acme/shop"]);
    ada.run(&["projects", "rename", "shop", "mine"]);
    ada.run(&["share", key.trim(), "--to", "team"]);
    assert!(ada.in_team(&["projects"]).contains("example.com/acme/shop"));
    ada.in_team(&["edit", key.trim(), "--content", "We deploy on any day"]);
    assert!(ada.fail(1, &["share", key.trim(), "--to", "team"]).contains("replaced or deleted"));
}

#[test]
fn members_files_at_one_path_stay_apart_and_do_not_show_that_path() {
    let (team, ada) = Team::found(Home::without_model());
    let (ben, file) = (team.admit(&ada, Home::without_model(), "ben", &[]), ada.file("notes.md"));
    for (member, content) in [(&ada, FRIDAYS), (&ben, "The gate code changes in May")] {
        std::fs::write(&file, content).unwrap();
        member.run(&["sync"]);
        member.in_team(&["ingest", file.to_str().unwrap()]);
    }
    assert_eq!(ben.json(&["--book", "team", "list"])["total"], 2);
    assert!(!ben.in_team(&["export"]).contains(file.parent().unwrap().to_str().unwrap()));
}

#[test]
fn no_invite_makes_a_private_book_shared_or_a_shared_one_private() {
    let (team, ada) = Team::found(Home::without_model());
    let (invite, ben) = (team.invite(&ada, "ben", &[]), Home::without_model());
    assert!(invite.starts_with("waybook2"));
    ben.in_team(&["add", "A private book that has the same name"]);
    for flags in [&[][..], &["--merge"], &["--book", "team", "--merge"], &["--book", "default"]] {
        assert!(ben.fail(1, &[&["sync", "join", &invite], flags].concat()).contains("--book NAME"));
    }
    ben.run(&["sync", "join", &invite, "--book", "work"]);
    assert_eq!(ben.book_names(), ["default", "team", "work"]);
    assert!(ben.mcp().refused("memory_list", json!({"book": "team"})).contains("has: work"));

    let usual = Home::without_model().with("WAYBOOK_BOOK", "team");
    assert!(usual.fail(1, &["sync", "join", &invite]).contains("your own book"));
    ben.run(&["sync", "init", &team.server.url, "--token", TOKEN]);
    let private = ben.run(&["sync", "invite"]);
    ben.fail(2, &["--book", "work", "sync", "join", private.trim(), "--merge"]);

    let late = Home::without_model();
    team.administer(&["token", "revoke", "ben"]);
    late.fail(1, &["sync", "join", &invite]);
    assert_eq!(late.book_names(), ["default"]);

    ada.add("Private");
    let folder = ada.path().join("books/team");
    for target in [&ada.in_team(&["sync", "invite"]), folder.to_str().unwrap()] {
        assert!(ada.fail(1, &["migrate", "--to", target]).contains("a shared book's"));
    }
    let (other, cy) = Team::found(Home::without_model());
    assert!(ada.fail(1, &["sync", "join", &other.invite(&cy, "ada", &[])]).contains("--book NAME"));
    assert_eq!(ada.json(&["--book", "team", "sync"])["pulled"], 0);
}

#[test]
fn reading_makes_no_book_and_removing_one_loses_nothing() {
    let home = Home::without_model();
    assert!(
        text(&home.output(&["--book", "work", "add", "Mine"]).stderr).contains("so it was made")
    );
    let reads: [&[&str]; 7] = [
        &["list"],
        &["search", "x"],
        &["export"],
        &["health"],
        &["sync", "status"],
        &["chats", "list"],
        &["keys", "list"],
    ];
    for command in reads {
        let output = home.output(&[&["--book", "wrok"], command].concat());
        assert!(
            output.status.success() && text(&output.stderr).contains("has: work"),
            "{command:?}"
        );
    }
    home.run(&["--book", "wrok", "hook", "start"]);
    home.output(&["--book", "wrok", "doctor"]);
    home.output_with_input(&["--book", "wrok", "mcp"], b"");
    assert_eq!(home.book_names(), ["default", "work"]);

    home.fail(1, &["books", "create", "work", "--shared"]);
    home.fail(2, &["books", "remove", "default"]);
    home.run(&["import", home.json(&["books", "remove", "work"])["backup"].as_str().unwrap()]);
    assert_eq!((home.book_names().len(), home.contents("live")), (1, vec!["Mine".into()]));
}

/// Whatever is done, with the team's keys too, the team's log gets no entry at all.
#[test]
fn nothing_reaches_a_shared_log_unless_its_book_is_named() {
    let (team, ada) = Team::found(Home::without_model());
    let theirs = ["Ferry times", "Ferry  times", "Gate codes"]
        .map(|it| ada.in_team(&["add", it, "--tag", "sea", "--project", "shop"]));
    for seed in 0..3 {
        let ben = team.admit(&ada, Home::without_model().with_user(), &format!("ben{seed}"), &[]);
        ben.run(&[
            "sync",
            "init",
            &team.server.url,
            "--token",
            &team.administer(&["token", "create", "--space", &format!("own{seed}")]),
        ]);
        let (mut chance, mut keys, mut agent) =
            (StdRng::seed_from_u64(seed), theirs.to_vec(), ben.mcp());
        let (chat, mut accepted) = (fixture("chats/claude-code.jsonl"), 0);
        for step in 0..100 {
            let [one, other] = [(); 2].map(|()| keys.choose(&mut chance).unwrap().clone());
            let content = format!("PRIVATE ferry {step}");
            let calls = [
                ("memory_store", json!({"content": content, "tags": "sea", "project": "shop"})),
                ("memory_store", json!({"content": content, "supersedes": one})),
                ("memory_store", json!({"content": "Ferry times", "metadata": {"book": "team"}})),
                ("memory_update", json!({"content_hash": one, "updates": {"content": content}})),
                (
                    "memory_update",
                    json!({"content_hash": one, "updates": {"tags": "PRIVATE", "book": "team"}}),
                ),
                (
                    "memory_graph",
                    json!({"action": "link", "hash1": one, "hash2": other, "context": content}),
                ),
                (
                    "memory_quality",
                    json!({"action": "rate", "content_hash": one, "rating": 1, "feedback": content}),
                ),
                ("memory_delete", json!({"content_hash": one})),
                ("memory_delete", json!({"tags": "sea"})),
                ("memory_search", json!({"query": content})),
                ("memory_consolidate", json!({"action": "retain", "decision_age_days": 0})),
                ("memory_cleanup", json!({})),
            ];
            std::fs::write(ben.file("note.md"), &content).unwrap();
            let commands: [&[&str]; 10] = [
                &["erase", &one, "--yes"],
                &["restore", &one],
                &["revert", &one],
                &["projects", "rename", "shop", "PRIVATE"],
                &["tags", "rename", "sea", "PRIVATE"],
                &["ingest", "note.md"],
                &["chats", "import", chat.to_str().unwrap()],
                &["chats", "sync", "on"],
                &["sync", "rekey"],
                &["hook", "--notes", "--chats"],
            ];
            let event =
                json!({"hook_event_name": "SessionEnd", "transcript_path": chat}).to_string();
            let choice = chance.random_range(0..calls.len() + commands.len());
            accepted += usize::from(match calls.get(choice) {
                Some((tool, arguments)) => {
                    agent.result(tool, arguments.clone())["isError"] == false
                }
                None => ben
                    .output_with_input(commands[choice - calls.len()], event.as_bytes())
                    .status
                    .success(),
            });
            keys.extend((choice < 2).then(|| waybook_core::Key::of_content(&content).to_string()));
        }
        assert!(agent.close().success() && accepted > 40, "seed {seed}: {accepted}");
        assert_eq!(ben.json(&["sync"])["books"]["team"]["pushed"], 0);
        assert!(!files_hold(&ben.path().join("books/team"), "PRIVATE"), "seed {seed}");
        assert_eq!(ada.json(&["--book", "team", "sync"])["pulled"], 0, "seed {seed}");
    }
}
