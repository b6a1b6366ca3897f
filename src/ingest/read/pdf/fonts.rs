//! Finds the letters of composite fonts for which the interpreter knows none.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use hayro_interpret::font::Glyph;
use hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name, Object};

/// Where more than one code in so many is a control character, the codes are no letters.
const CONTROLS_ONE_IN: usize = 20;

pub(super) struct Fonts<'a> {
    pdf: &'a Pdf,
    /// By the font's name. Few files need any, and finding them reads every object.
    keys: OnceCell<HashMap<String, Key>>,
    /// How many codes were taken as letters, and how many of those were control characters.
    taken: Cell<(usize, usize)>,
}

enum Key {
    /// The file says that the codes are the letters.
    Identity,
    /// The glyphs are numbered as in one of Adobe's collections, such as Japan1.
    Collection { encoding: Box<CMap>, letters: Box<CMap> },
}

impl<'a> Fonts<'a> {
    pub(super) fn new(pdf: &'a Pdf) -> Self {
        Self { pdf, keys: OnceCell::new(), taken: Cell::default() }
    }

    pub(super) fn letters_of(&self, glyph: &Glyph<'_>) -> Option<BfString> {
        let Glyph::Outline(outline) = glyph else { return None };
        let (keys, code) = (self.keys.get_or_init(|| keys(self.pdf)), glyph.char_code());
        let key = match outline.font_data().and_then(|font| font.postscript_name) {
            Some(name) => keys.get(&name)?,
            None => return None,
        };
        match key {
            Key::Identity => {
                let (letter, (all, controls)) = (char::from_u32(code)?, self.taken.get());
                let is_control = letter.is_control() && !letter.is_whitespace();
                self.taken.set((all + 1, controls + usize::from(is_control)));
                Some(BfString::Char(letter))
            }
            Key::Collection { encoding, letters } => {
                let number =
                    (1..=4).rev().find_map(|bytes| encoding.lookup_cid_code(code, bytes))?;
                letters.lookup_bf_string(number)
            }
        }
    }

    /// Whether codes that were taken as letters since the last call seem to be glyphs' numbers.
    pub(super) fn have_misled(&self) -> bool {
        let (all, controls) = self.taken.take();
        controls * CONTROLS_ONE_IN > all
    }
}

fn keys(pdf: &Pdf) -> HashMap<String, Key> {
    let objects = pdf.objects().into_iter().filter_map(Object::into_dict);
    let of_pages = pdf.pages().iter().map(|page| &page.resources().fonts);
    let of_pages =
        of_pages.flat_map(|fonts| fonts.keys().filter_map(|name| fonts.get::<Dict<'_>>(name)));
    let mut keys = HashMap::new();
    for font in objects.chain(of_pages) {
        let Some(name) = font.get::<Name<'_>>("BaseFont") else { continue };
        // A subset's name starts with six letters and a plus.
        let name = name
            .as_str()
            .split_once('+')
            .filter(|it| it.0.len() == 6)
            .map_or(name.as_str(), |it| it.1);
        if !keys.contains_key(name) {
            keys.extend(key_of(&font).map(|key| (name.to_owned(), key)));
        }
    }
    keys
}

fn key_of(font: &Dict<'_>) -> Option<Key> {
    let inner = font.get::<Array<'_>>("DescendantFonts")?.iter::<Dict<'_>>().next()?;
    let load = |name: CMapName<'_>| CMap::parse(load_embedded(name)?, load_embedded).map(Box::new);
    let collection = || {
        let info = inner.get::<Dict<'_>>("CIDSystemInfo")?;
        let [registry, ordering] =
            ["Registry", "Ordering"].map(|it| info.get::<object::String<'_>>(it));
        let family = CidFamily::from_registry_ordering(registry?.as_bytes(), ordering?.as_bytes());
        let letters = load(family.ucs2_cmap()?)?;
        let encoding = load(CMapName::from_bytes(&font.get::<Name<'_>>("Encoding")?))?;
        Some(Key::Collection { encoding, letters })
    };
    let says_identity =
        font.get::<Name<'_>>("ToUnicode").is_some_and(|it| it.starts_with(b"Identity"));
    collection().or(says_identity.then_some(Key::Identity))
}
