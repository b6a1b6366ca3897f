//! Tells formats by their file names.

use std::path::Path;

use super::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// Prose or source code.
    Text,
    Markdown,
    Html,
    Json,
    Notebook,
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

/// Documents that would be noise as text, each with a format to save them in.
const UNREADABLE: [(&str, &str); 5] = [
    ("doc docm dotx odt ott pages rtf wpd", "DOCX"),
    ("numbers ods xls xlsb xlsm xlsx", "CSV"),
    ("azw3 djvu epub mobi odp one oxps ppt pptx ps xps", "PDF"),
    ("eml mbox mht mhtml msg", "HTML or text"),
    ("canvas drawio excalidraw", "Markdown"),
];

/// `names` are separated by spaces.
pub(super) fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

impl Format {
    /// Fails for a document in a format that cannot be read.
    pub(super) fn check(path: &Path) -> Result<(), Problem> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match UNREADABLE.iter().find(|(extensions, _)| is_among(extensions, &extension)) {
            Some((_, better)) => Err(Problem::Unreadable(format!(
                "{} files cannot be read; save it as {better}",
                extension.to_uppercase()
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn of(path: &Path) -> Option<Self> {
        let Some(extension) = path.extension() else {
            let name = path.file_name()?.to_str()?.to_lowercase();
            return is_among(WITHOUT_EXTENSION, &name).then_some(Self::Text);
        };
        Some(match extension.to_str()?.to_lowercase().as_str() {
            "md" | "markdown" | "mdx" => Self::Markdown,
            "html" | "htm" | "xhtml" => Self::Html,
            "json" | "jsonc" | "jsonl" | "ndjson" => Self::Json,
            "ipynb" => Self::Notebook,
            "csv" | "tsv" => Self::Table,
            "docx" => Self::Docx,
            "pdf" => Self::Pdf,
            other if is_among(PROSE, other) || is_among(CODE, other) => Self::Text,
            _ => return None,
        })
    }
}
