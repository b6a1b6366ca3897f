//! The web page's files, which are part of the binary.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

/// Each file's path on the server, and its text.
macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[
            ("/", include_str!("../web/index.html")),
            $((concat!("/web/", $name), include_str!(concat!("../web/", $name)))),*
        ]
    };
}

const FILES: &[(&str, &str)] = files![
    "actions.js",
    "api.js",
    "dialogs.js",
    "dom.js",
    "format.js",
    "icon.svg",
    "keyboard.js",
    "main.js",
    "navigation.js",
    "parts/detail.js",
    "parts/filters.js",
    "parts/list.js",
    "parts/progress.js",
    "parts/timeline.js",
    "parts/welcome.js",
    "styles/base.css",
    "styles/layout.css",
    "styles/memories.css",
    "styles/views.css",
    "toast.js",
    "views/conflicts.js",
    "views/consolidate.js",
    "views/graph.js",
    "views/ingest.js",
    "views/memories.js",
    "views/sync.js",
    "views/trash.js",
];

pub(super) fn has(path: &str) -> bool {
    FILES.iter().any(|file| file.0 == path)
}

pub(super) fn router() -> Router {
    FILES.iter().fold(Router::new(), |router, &(path, text)| {
        let media_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(([(CONTENT_TYPE, media_type)], text)))
    })
}
