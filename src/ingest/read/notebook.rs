//! A Jupyter notebook reads as its cells' sources. What they put out is left out.

use serde::Deserialize;

use super::outline::Outline;
use super::{Document, markdown, tidy};
use crate::ingest::problem::Problem;

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    source: Source,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Source {
    Whole(String),
    Lines(Vec<String>),
}

pub(super) fn read(json: &str) -> Result<Document, Problem> {
    let Notebook { cells } = serde_json::from_str(json)
        .map_err(|error| Problem::malformed("as a notebook of format 4", error))?;
    let mut outline = Outline::default();
    for Cell { cell_type, source } in cells {
        let text = tidy::text(&tidy::line_ends(match source {
            Source::Whole(text) => text,
            Source::Lines(lines) => lines.concat(),
        }));
        match cell_type.as_str() {
            "markdown" => markdown::read_into(&mut outline, &text),
            _ => outline.body(&text),
        }
        outline.body("\n\n");
    }
    outline.finish()
}
