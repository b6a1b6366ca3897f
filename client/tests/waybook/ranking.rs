//! What an agent finds among the memories of its work, and what a reply tells it.

use serde_json::json;

use crate::support::{Home, hashes};

const OTHER_FACTS: [&str; 8] = [
    "Invoices are due on Friday",
    "The cat sleeps on the router",
    "Travel expenses need a receipt",
    "The sourdough starter wants feeding twice a day",
    "Stand-up is at a quarter to ten",
    "The logo must have a margin of its own height",
    "Parking permits are renewed in March",
    "The boiler is serviced every autumn",
];

/// A home whose commands run in a checkout of the project `example.com/reef/blog`.
fn in_the_blog() -> Home {
    let home = Home::new();
    std::fs::create_dir(home.file(".git")).unwrap();
    let config = "[remote \"origin\"]\nurl = git@example.com:reef/blog.git\n";
    std::fs::write(home.file(".git/config"), config).unwrap();
    home.import(OTHER_FACTS.map(|content| json!({"content": content})));
    home
}

#[test]
fn the_callers_project_comes_first_and_another_is_named() {
    let home = in_the_blog();
    let mut mcp = home.mcp();
    let shop = mcp.store(json!({"content": "Run the tests with pytest -q.", "project": "shop"}));
    let blog = mcp.add("The test suite is started by npm run check.");
    let reply = mcp.call("memory_search", json!({"query": "how do I run the tests?", "limit": 5}));
    assert_eq!(hashes(&reply)[..2], [blog, shop.clone()]);
    assert_eq!(reply.matches("Project: ").count(), 1, "{reply}");
    assert!(reply.contains("Project: shop"));
    assert_eq!(mcp.search(json!({"query": "how do I run the tests in the Shop repo?"}))[0], shop);
    assert_ne!(mcp.search(json!({"query": "how do I run the tests of the shop report?"}))[0], shop);
}

#[test]
fn a_later_change_is_shown_with_the_fact_and_leads_only_if_it_says_so() {
    let home = in_the_blog();
    let mut mcp = home.mcp();
    let mut store = |content: &str, day: &str| {
        let key = mcp.add(content);
        mcp.call("memory_update", json!({"content_hash": key, "updates": {"created_at": day}}));
        key
    };
    let old = store("Transactional email is sent through SendGrid", "2025-01-10");
    let new = store("We switched to Postmark for sending email", "2025-06-10");
    let photos = store("Photos may be uploaded up to 8 MB", "2025-01-11");
    store("Videos may be uploaded up to 200 MB", "2025-06-11");

    let reply = mcp.call("memory_search", json!({"query": "how is transactional email sent?"}));
    assert_eq!(hashes(&reply), [new.clone(), old]);
    assert!(reply.contains(&format!("May be outdated: see the later {}", &new[..12])), "{reply}");
    let reply = mcp.call("memory_search", json!({"query": "how large may a photo be?"}));
    assert!(hashes(&reply)[0] == photos && !reply.contains("outdated"), "{reply}");
}

#[test]
fn the_last_of_two_changes_leads_even_within_a_day_and_a_note_on_work_is_none() {
    let home = in_the_blog();
    let mut mcp = home.mcp();
    let mut store = |content: &str, kind: &str, time: &str| {
        let key =
            mcp.store(json!({"content": content, "metadata": {"type": kind, "tags": "email"}}));
        let updates = json!({"created_at": format!("2025-01-10T{time}:00Z")});
        mcp.call("memory_update", json!({"content_hash": key, "updates": updates}));
        key
    };
    store("Transactional email is sent through SendGrid", "note", "06:00");
    let second = store("We switched to Postmark for sending email", "note", "11:00");
    let third = store("Email moved on from SendGrid and Postmark to Resend", "note", "16:00");
    let note = store("Moved the code that sends transactional email", "session_summary", "21:00");
    let reply = mcp.call(
        "memory_search",
        json!({"query": "which service sends transactional email, SendGrid?"}),
    );
    assert_eq!(hashes(&reply)[0], third, "{reply}");
    let mark = reply.lines().find(|line| line.contains("May be outdated")).unwrap();
    assert!(mark.contains(&second[..12]) && !mark.contains(&note[..12]), "{reply}");
}

#[test]
fn what_is_tagged_as_another_subject_is_not_taken_for_a_change() {
    let home = in_the_blog();
    let mut mcp = home.mcp();
    let size = "src/click/core.py is 3,799 lines and holds Context, Command and Option.";
    let layout = mcp.store(json!({"content": size, "tags": "layout"}));
    let later =
        json!({"content": "click.edit accepts a pathlib.Path in Python.", "tags": "editor"});
    assert!(!mcp.call("memory_store", later).contains("may replace"));
    mcp.store(
        json!({"content": "Python 3.10 is now the oldest that click supports.", "tags": "python"}),
    );
    let reply = mcp.call("memory_search", json!({"query": "core.py"}));
    assert!(hashes(&reply)[0] == layout && !reply.contains("outdated"), "{reply}");
}

#[test]
fn a_long_text_is_outdated_neither_by_another_nor_by_a_word_deep_in_a_note() {
    let home = in_the_blog();
    let detail = "Bounces are retried and logged, and each email has a plain part. ";
    let design = format!("Transactional email is sent through SendGrid. {}", detail.repeat(8));
    let review = format!("We now review how email is sent. {}", detail.repeat(8));
    let aside = format!("{}The templates have moved.", detail.repeat(4));
    let dated = [(design, "2025-01-10"), (review, "2025-06-10"), (aside, "2025-07-10")];
    home.import(dated.map(|(content, day)| json!({"content": content, "created_at": day})));
    let reply = home.mcp().call("memory_search", json!({"query": "SendGrid"}));
    assert!(reply.contains("1. Transactional") && !reply.contains("outdated"), "{reply}");
}

#[test]
fn a_store_names_what_it_may_replace_in_its_own_project_only() {
    let home = in_the_blog();
    let mut mcp = home.mcp();
    let fact = "Transactional email is sent through SendGrid";
    let other = mcp.store(json!({"content": format!("{fact} too"), "project": "shop"}));
    let own = mcp.add(fact);
    let reply =
        mcp.call("memory_store", json!({"content": "Outgoing mail is now sent by Postmark"}));
    assert!(reply.contains(&format!("It may replace {own}")) && !reply.contains(&other), "{reply}");
}

#[test]
fn the_start_of_a_hash_and_a_mistyped_word_find_their_memory() {
    let home = in_the_blog();
    let mut mcp = home.mcp();
    let commit =
        |number: u32| waybook_core::Key::of_content(&number.to_string()).as_str()[..40].to_owned();
    let keys =
        Vec::from_iter((0..12).map(|it| mcp.add(&format!("Fixed in commit {}", commit(it)))));
    for number in 0..12 {
        assert_eq!(mcp.search(json!({"query": commit(number)[..7]}))[0], keys[number as usize]);
    }
    let freeze = mcp.add("Nothing ships between the eighteenth of December and New Year");
    assert_eq!(mcp.search(json!({"query": "decmber"}))[0], freeze);
}

#[test]
fn what_was_rated_down_gives_way_and_says_so() {
    let home = in_the_blog();
    let mut mcp = home.mcp();
    mcp.add("Clear the build cache with make clean");
    mcp.add("Clear the build cache by removing the folder");
    // In a store of only a few, a new process reads each memory instead of the labels.
    home.import((0..70).map(|it| json!({"content": format!("Locker {it} is free")})));
    let query = json!({"query": "how to clear the build cache", "limit": 2});
    let before = mcp.search(query.clone());
    mcp.call("memory_quality", json!({"action": "rate", "content_hash": before[0], "rating": -1}));
    // A process that starts later reads the rating from the labels.
    for mut mcp in [mcp, home.mcp()] {
        let reply = mcp.call("memory_search", query.clone());
        assert!(hashes(&reply)[1] == before[0] && reply.contains("Rated down"), "{reply}");
    }
}

#[test]
fn without_a_limit_a_reply_ends_where_the_scores_fall_away() {
    let home = in_the_blog();
    let mut mcp = home.mcp();
    let query = "when is the boiler serviced?";
    assert_eq!(mcp.search(json!({"query": query})).len(), 1);
    assert_eq!(mcp.search(json!({"query": query, "limit": 6})).len(), 6);
    assert_eq!(mcp.search(json!({"query": query, "fallback": true})).len(), OTHER_FACTS.len());
    let reply = mcp.call("memory_search", json!({"query": "who won the battle of Trafalgar?"}));
    assert!(reply.contains("Nothing fits") && hashes(&reply).len() <= 2, "{reply}");
}
