//! Tells formats by their file names.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// Prose or source code.
    Text,
    Markdown,
    Html,
    Json,
    Table,
    Docx,
    Pdf,
}

const PROSE: &str = "txt text rst adoc asciidoc org tex";
const CODE: &str = "bash bat c cc cjs clj cmake cpp cs css cxx dart el elm erl ex exs fish fs go \
    gradle graphql groovy h hh hpp hs java jl js jsx kt kts lisp lua m mjs ml mli mm nim nix php pl \
    pm proto ps1 py pyi r rb rs scala scss sh sql svelte swift tf toml ts tsx vue xml yaml yml zig \
    zsh";
const WITHOUT_EXTENSION: &str =
    "authors changelog contributing dockerfile justfile license makefile notes readme todo";

impl Format {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let is_among = |names: &str, name: &str| names.split(' ').any(|known| known == name);
        let Some(extension) = path.extension() else {
            let name = path.file_name()?.to_str()?.to_lowercase();
            return is_among(WITHOUT_EXTENSION, &name).then_some(Self::Text);
        };
        Some(match extension.to_str()?.to_lowercase().as_str() {
            "md" | "markdown" | "mdx" => Self::Markdown,
            "html" | "htm" | "xhtml" => Self::Html,
            "json" | "jsonc" | "jsonl" | "ndjson" => Self::Json,
            "csv" | "tsv" => Self::Table,
            "docx" => Self::Docx,
            "pdf" => Self::Pdf,
            other if is_among(PROSE, other) || is_among(CODE, other) => Self::Text,
            _ => return None,
        })
    }
}
