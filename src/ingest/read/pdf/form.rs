//! What was filled into a page's form. Many programs store that without drawing it.

use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Object};
use hayro_interpret::hayro_syntax::page::Page;

/// Fields can be their own ancestors.
const MOST_ANCESTORS: usize = 16;
const HIDDEN: u32 = 1 << 1;
const PASSWORD: u32 = 1 << 13;

/// The name and the value of each field that has one.
pub(super) fn fields(page: &Page<'_>) -> Vec<(String, String)> {
    let annotations = page.raw().get::<Array<'_>>("Annots").unwrap_or_default();
    annotations.iter::<Dict<'_>>().filter_map(field).collect()
}

fn field(widget: Dict<'_>) -> Option<(String, String)> {
    let is_hidden = widget.get::<u32>("F").is_some_and(|flags| flags & HIDDEN != 0);
    let is_off = widget.get::<Name<'_>>("AS").is_some_and(|state| state.as_str() == "Off");
    let line = std::iter::successors(Some(widget), |field| field.get::<Dict<'_>>("Parent"));
    let line = Vec::from_iter(line.take(MOST_ANCESTORS));
    let inherited = |key: &str| line.iter().find_map(|field| text_of(field.get(key)?));
    let flags = line.iter().find_map(|field| field.get::<u32>("Ff")).unwrap_or(0);
    let value = inherited("V").filter(|it| !it.trim().is_empty() && it != "Off")?;
    let name = inherited("TU").or_else(|| inherited("T")).unwrap_or_default();
    (!is_hidden && !is_off && flags & PASSWORD == 0).then_some((name, value))
}

fn text_of(object: Object<'_>) -> Option<String> {
    // Without a byte-order mark it is PDF's own encoding, whose letters are Latin-1's.
    let decode = |bytes: &[u8]| encoding_rs::WINDOWS_1252.decode(bytes).0.replace('\r', "\n");
    match object {
        Object::String(text) => Some(decode(text.as_bytes())),
        Object::Name(name) => Some(name.as_str().into()),
        Object::Stream(stream) => Some(decode(&stream.decoded_data().ok()?)),
        Object::Array(choices) => {
            let choices = choices.iter::<Object<'_>>().filter(|it| matches!(it, Object::String(_)));
            Some(Vec::from_iter(choices.filter_map(text_of)).join(", "))
        }
        _ => None,
    }
}
