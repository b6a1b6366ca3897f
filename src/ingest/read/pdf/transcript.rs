//! Finds words, lines and paragraphs in the glyphs that a page draws, in the order of drawing.

use std::ops::Range;

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask,
};
use unicode_normalization::UnicodeNormalization;

use super::UNKNOWN;
use super::fonts::Fonts;
use crate::ingest::read::tidy::Shift;

/// The font size, in the units of a glyph.
const EM: f64 = 1000.0;
/// Distances between glyphs, in font sizes, from which they are in different words, lines or
/// paragraphs.
const WORD_GAP: f64 = 0.15;
const LINE_GAP: f64 = 0.6;
const PARAGRAPH_GAP: f64 = 1.7;
/// In a column that is set glyph by glyph, the step down to the next, and that left to the next column.
const COLUMN_STEP: Range<f64> = 0.4..1.6;
const COLUMN_GAP: Range<f64> = 0.8..2.5;
/// A shorter line of Chinese or Japanese ends where it does on purpose.
const FULL_LINE_CHARS: usize = 12;

#[derive(Default)]
pub(super) struct Transcript<'a> {
    pub(super) text: String,
    fonts: Option<&'a Fonts<'a>>,
    last: Option<Placed>,
    /// Text that is both filled and outlined is drawn twice.
    last_run: Option<(Point, usize)>,
}

struct Placed {
    start: Point,
    end: Point,
    /// One font size along the line.
    forward: Vec2,
    /// One font size toward the top of the glyph.
    up: Vec2,
    /// Whether it continues a column that is set glyph by glyph.
    is_in_column: bool,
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
        let up = transform * Point::new(0.0, EM) - start;
        Self { start, end: start + forward * advance, forward, up, is_in_column: false }
    }

    /// How many font sizes `next` lies to the right, and above.
    fn offset_to(&self, next: &Self) -> (f64, f64) {
        let along = |axis: Vec2| axis.dot(next.start - self.start) / axis.length_squared();
        (along(self.forward), along(self.up))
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

impl<'a> Transcript<'a> {
    pub(super) fn new(fonts: Option<&'a Fonts<'a>>) -> Self {
        Self { fonts, ..Self::default() }
    }

    fn place(&mut self, mut placed: Placed, letters: &str) {
        let gap = self.last.as_ref().map_or("", |last| {
            let (right, above) = last.offset_to(&placed);
            let may_be_in_column = last.is_in_column
                || self.text.ends_with(is_square)
                || letters.starts_with(is_square);
            placed.is_in_column =
                may_be_in_column && right.abs() < LINE_GAP && COLUMN_STEP.contains(&-above);
            let is_smaller = placed.up.length() < 0.9 * last.up.length();
            match last.gap_before(&placed) {
                _ if placed.is_in_column => "",
                _ if last.is_in_column && above > 0.0 && COLUMN_GAP.contains(&-right) => "\n",
                "" if is_smaller && above > WORD_GAP => Shift::Raised.sign(&self.text, letters),
                gap => gap,
            }
        });
        self.write(gap, letters);
        self.last = Some(placed);
    }

    fn write(&mut self, gap: &str, letters: &str) {
        let mut ending = self.text.chars().rev();
        let is_hyphenated = gap == "\n"
            && ending.next() == Some('-')
            && ending.next().is_some_and(char::is_lowercase)
            && letters.starts_with(char::is_lowercase);
        let line = self.text.chars().rev().take_while(|&letter| letter != '\n');
        let is_wrapped = gap == "\n"
            && self.text.ends_with(is_square)
            && letters.starts_with(is_square)
            && line.take(FULL_LINE_CHARS).count() == FULL_LINE_CHARS;
        let is_spaced = gap == " " && (self.text.ends_with(' ') || letters.starts_with(' '));
        if is_hyphenated {
            self.text.pop();
        } else if !is_wrapped && !is_spaced {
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

/// Kana and Han, which have no spaces between words, and may be set in columns.
fn is_square(letter: char) -> bool {
    matches!(letter, '\u{3005}' | '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

impl Device<'_> for Transcript<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        let this_run = (props.transform * first.transform() * Point::ZERO, run.glyphs().len());
        let is_repeat = self.last_run.replace(this_run) == Some(this_run) && this_run.1 > 1;
        for glyph in run.glyphs().iter().filter(|_| !is_repeat) {
            let placed =
                Placed::new(glyph, props.transform * glyph.transform(), run.writing_mode());
            let letters = glyph.as_unicode().or_else(|| self.fonts?.letters_of(glyph));
            match letters.unwrap_or(BfString::Char(UNKNOWN)) {
                BfString::Char(letter) => self.place(placed, letter.encode_utf8(&mut [0; 4])),
                BfString::String(letters) => self.place(placed, &letters),
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}

    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode) {}

    fn pop_transparency_group(&mut self) {}
}
