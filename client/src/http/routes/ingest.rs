//! Ingest of a file that is sent along. No request can name a path on this machine.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use waybook_core::{Error, limits};

use crate::http::route::Shape::{Fields, Integer, List, OrNull, Text};
use crate::http::route::{Call, Route, Verb};
use crate::mcp::arguments::{self, Arguments};
use crate::mcp::schema::{Kind, optional, required};

pub(super) const UPLOAD: Route = Route {
    verb: Verb::Upload,
    path: "/api/ingest",
    summary: "Store a file in chunks. It replaces an earlier upload with its name and project",
    parameters: &[&[
        required("name", Kind::Text, "The file's name, whose extension gives its format"),
        optional("tags", Kind::Texts, "For every chunk"),
        optional("project", Kind::Text, ""),
    ]],
    reply: Fields(&[
        (
            "chunks",
            Fields(&[
                ("stored", Integer),
                ("unchanged", Integer),
                ("left_deleted", Integer),
                ("removed", Integer),
            ]),
        ),
        ("warnings", List(&Text)),
        ("keywords_only", OrNull(&Text)),
    ]),
    run: upload,
};

fn upload(call: &Call<'_>, given: Arguments) -> Result<Value> {
    let (name, project) = (given.required_text("name")?, given.text("project")?);
    ensure!(name.len() <= limits::NAME_BYTES, "name: the limit is {} bytes", limits::NAME_BYTES);
    let folder = project.as_ref().map(|project| format!("{project}/")).unwrap_or_default();
    let copy = arguments::required("the file", call.file)?;
    let mut ingest = crate::ingest::request(copy.into(), project)?;
    ingest.source_name = Some(format!("uploads/{folder}{name}"));
    ingest.tags = given.tags("tags")?.unwrap_or_default();
    let report = match call.replica.ingest(&ingest, call.progress) {
        Err(Error::Unreadable { problem, .. }) => bail!("{name}: {problem}"),
        outcome => outcome?,
    };
    Ok(json!({
        "chunks": report.chunks,
        "warnings": Vec::from_iter(report.warnings.iter().map(|warning| &warning.note)),
        "keywords_only": report.keywords_only,
    }))
}
