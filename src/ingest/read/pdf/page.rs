//! Finds words, lines and paragraphs in the glyphs that a page draws, in the order of drawing.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, interpret_page,
};
use unicode_normalization::UnicodeNormalization;

use super::UNKNOWN;
use crate::ingest::problem::Problem;

/// The font size, in the units of a glyph.
const EM: f64 = 1000.0;
/// Distances between glyphs, in font sizes, from which they are in different words, lines or
/// paragraphs.
const WORD_GAP: f64 = 0.15;
const LINE_GAP: f64 = 0.6;
const PARAGRAPH_GAP: f64 = 1.7;

/// Sends the text of each page, until `send` says that nobody listens.
pub(super) fn parse(bytes: Vec<u8>, send: &mut impl FnMut(String) -> bool) -> Result<(), Problem> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Problem::Encrypted,
        LoadPdfError::Invalid => Problem::malformed("PDF", "its structure is damaged"),
    })?;
    let cache = InterpreterCache::new();
    let (mut unpacked_bytes, mut text_bytes) = (0, 0);
    for page in pdf.pages().iter() {
        unpacked_bytes += page.page_stream().map_or(0, <[u8]>::len);
        Problem::check_size(unpacked_bytes)?;
        let text = text(page, &cache);
        text_bytes += text.len();
        Problem::check_size(text_bytes)?;
        if !send(text) {
            return Err(Problem::Cancelled);
        }
    }
    Ok(())
}

fn text<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> String {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let settings = InterpreterSettings::default();
    let mut context = Context::new(Affine::IDENTITY, bounds, cache, page.xref(), settings);
    let mut transcript = Transcript::default();
    interpret_page(page, &mut context, &mut transcript);
    transcript.text
}

#[derive(Default)]
struct Transcript {
    text: String,
    last: Option<Placed>,
    /// Text that is both filled and outlined is drawn twice.
    last_run: Option<(Point, usize)>,
}

struct Placed {
    start: Point,
    end: Point,
    /// One font size along the line.
    forward: Vec2,
}

impl Placed {
    fn new(glyph: &Glyph<'_>, transform: Affine, mode: WritingMode) -> Self {
        let width = match glyph {
            Glyph::Outline(glyph) => glyph.advance_width(),
            Glyph::Type3(glyph) => glyph.advance_width(),
        };
        let (direction, advance) = match mode {
            WritingMode::Horizontal => {
                (Point::new(EM, 0.0), width.map_or(0.5, |it| f64::from(it) / EM))
            }
            WritingMode::Vertical => (Point::new(0.0, -EM), 1.0),
        };
        let start = transform * Point::ZERO;
        let forward = transform * direction - start;
        Self { start, end: start + forward * advance, forward }
    }

    fn gap_before(&self, next: &Self) -> &'static str {
        let size = self.forward.length().max(next.forward.length());
        let direction = self.forward.normalize() / size;
        let across = direction.cross(next.start - self.start).abs();
        if across > PARAGRAPH_GAP {
            "\n\n"
        } else if across > LINE_GAP {
            "\n"
        } else if direction.dot(next.start - self.end) > WORD_GAP
            || direction.dot(self.start - next.end) > 1.0
        {
            " "
        } else {
            ""
        }
    }
}

impl Transcript {
    fn write(&mut self, gap: &str, letters: &str) {
        let mut ending = self.text.chars().rev();
        let is_hyphenated = gap == "\n"
            && ending.next() == Some('-')
            && ending.next().is_some_and(char::is_lowercase)
            && letters.starts_with(char::is_lowercase);
        if is_hyphenated {
            self.text.pop();
        } else if gap != " " || !(self.text.ends_with(' ') || letters.starts_with(' ')) {
            self.text.push_str(gap);
        }
        for letter in letters.chars() {
            match letter {
                // Ligatures such as "ﬁ".
                '\u{fb00}'..='\u{fb06}' => self.text.extend(letter.nfkc()),
                _ if letter.is_control() && !letter.is_whitespace() => self.text.push(UNKNOWN),
                _ => self.text.push(letter),
            }
        }
    }
}

impl Device<'_> for Transcript {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        let this_run = (props.transform * first.transform() * Point::ZERO, run.glyphs().len());
        let is_repeat = self.last_run.replace(this_run) == Some(this_run) && this_run.1 > 1;
        for glyph in run.glyphs().iter().filter(|_| !is_repeat) {
            let placed =
                Placed::new(glyph, props.transform * glyph.transform(), run.writing_mode());
            let gap = self.last.as_ref().map_or("", |last| last.gap_before(&placed));
            match glyph.as_unicode().unwrap_or(BfString::Char(UNKNOWN)) {
                BfString::Char(letter) => self.write(gap, letter.encode_utf8(&mut [0; 4])),
                BfString::String(letters) => self.write(gap, &letters),
            }
            self.last = Some(placed);
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}

    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode) {}

    fn pop_transparency_group(&mut self) {}
}
