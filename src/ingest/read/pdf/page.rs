//! Reads a PDF's pages: what each draws, and what was filled into it.

use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, Rect};
use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, RenderContent, interpret_page,
};

use super::fonts::Fonts;
use super::form;
use super::transcript::Transcript;
use crate::ingest::problem::Problem;

/// Sends the text of each page, until `send` says that nobody listens.
pub(super) fn parse(bytes: Vec<u8>, send: &mut impl FnMut(String) -> bool) -> Result<(), Problem> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Problem::Encrypted,
        LoadPdfError::Invalid => Problem::malformed("PDF", "its structure is damaged"),
    })?;
    let (cache, fonts) = (InterpreterCache::new(), Fonts::new(&pdf));
    let (mut unpacked_bytes, mut text_bytes) = (0, 0);
    for page in pdf.pages().iter() {
        unpacked_bytes += page.page_stream().map_or(0, <[u8]>::len);
        Problem::check_size(unpacked_bytes)?;
        let text = text(page, &cache, &fonts);
        text_bytes += text.len();
        Problem::check_size(text_bytes)?;
        if !send(text) {
            return Err(Problem::Cancelled);
        }
    }
    Ok(())
}

fn text<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, fonts: &Fonts<'_>) -> String {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let drawn = |render_content, fonts| {
        let settings = InterpreterSettings { render_content, ..InterpreterSettings::default() };
        let mut context = Context::new(Affine::IDENTITY, bounds, cache, page.xref(), settings);
        let mut transcript = Transcript::new(fonts);
        interpret_page(page, &mut context, &mut transcript);
        transcript.text
    };
    let mut text = drawn(RenderContent::PAGE, Some(fonts));
    if fonts.have_misled() {
        text = drawn(RenderContent::PAGE, None);
    }
    let (fields, mut notes) = (form::fields(page), drawn(RenderContent::ANNOTATIONS, None));
    text.push_str("\n\n");
    for (name, value) in fields {
        // A field that is drawn too is read once, with its name.
        notes = notes.replacen(&value, "", 1);
        text += &format!("{name}{}{value}\n", if name.is_empty() { "" } else { ": " });
    }
    text + &notes
}
