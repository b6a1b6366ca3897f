//! The page on which the owner lets a client in. It has no script.

use axum::response::Html;
use html_escape::encode_safe;
use url::Url;

use crate::http::public_url::is_loopback;
use crate::ops::Scope;

/// The usual ones would forbid the redirect after the form, and cut a pop-up off from its opener.
pub(super) const HEADERS: [(&str, &str); 2] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-opener-policy", "unsafe-none"),
];

pub(super) struct Question<'a> {
    pub(super) client: &'a str,
    pub(super) destination: &'a Url,
    pub(super) scope: Scope,
    /// With the last answer.
    pub(super) problem: Option<&'a str>,
}

pub(super) fn question(
    &Question { client, destination, scope, problem }: &Question<'_>,
) -> Html<String> {
    let (client, host) = (encode_safe(client), encode_safe(destination.authority()));
    let place = if is_loopback(destination) { ", a program on this computer" } else { "" };
    let choices = [
        (
            Scope::Write,
            "Read and write",
            "Also store, change and delete memories. It cannot erase any.",
        ),
        (Scope::Read, "Read only", "Search and list your memories, chats and shared books."),
    ];
    let choices = choices.iter().rev().filter(|it| it.0 <= scope).map(|(value, title, text)| {
        let checked = if *value == scope { "checked" } else { "" };
        format!(
            r#"<label><input type="radio" name="scope" value="{value}" {checked}>
               <span><b>{title}</b> {text}</span></label>"#
        )
    });
    let choices = String::from_iter(choices);
    let problem = problem.map(|it| format!(r#"<p role="alert">{it}</p>"#)).unwrap_or_default();
    page(&format!(
        r#"<h1>Let “<bdi>{client}</bdi>” use your memory?</h1>
        <p>That name is what the client says of itself. Access goes to <b>{host}</b>{place}.
          Go on only if you have just asked for this there.</p>
        <form method="post">
          <fieldset><legend>It may</legend>{choices}</fieldset>
          <label for="key">Your server’s key, to show that you are the owner</label>
          <input id="key" name="key" type="password" autocomplete="current-password" required>
          {problem}
          <div>
            <button name="decision" value="approve">Approve</button>
            <button name="decision" value="deny" formnovalidate>Deny</button>
          </div>
        </form>
        <p><small><code>waybook keys list</code> shows what you have granted, and
          <code>waybook keys revoke</code> takes it back.</small></p>"#
    ))
}

pub(super) fn failure(reason: &str) -> Html<String> {
    page(&format!(
        r#"<h1>This request cannot be granted</h1><p role="alert">Sorry: {}.</p>"#,
        encode_safe(reason)
    ))
}

fn page(body: &str) -> Html<String> {
    Html(format!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>Waybook</title><link rel="stylesheet" href="/web/consent.css">
        <main>{body}</main></html>"#
    ))
}
