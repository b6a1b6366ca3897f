//! Streams the XML of a document's parts.

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

use super::malformed;
use crate::ingest::problem::Problem;

/// Elements that hold deleted text, a second copy of text, or formatting that no longer applies.
const UNSHOWN: &[&str] = &["Fallback", "del", "moveFrom", "pPrChange", "rPrChange", "tabs"];

pub(super) enum Node<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Close(&'a str),
    Text(&'a str),
}

/// Visits what is shown, by local names. Entities that a document defines are never expanded.
pub(super) fn walk(xml: &str, mut visit: impl FnMut(Node<'_>)) -> Result<(), Problem> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0_usize;
    loop {
        match reader.read_event().map_err(malformed)? {
            Event::Start(tag) if UNSHOWN.contains(&tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name()).map_err(malformed)?;
            }
            Event::Start(tag) => {
                depth += 1;
                visit(Node::Open(tag.local_name().as_ref(), &tag));
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                visit(Node::Close(tag.local_name().as_ref()));
            }
            Event::Text(text) => visit(Node::Text(&text.xml10_content())),
            Event::CData(text) => visit(Node::Text(&text.xml10_content())),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(malformed)? {
                Some(letter) => visit(Node::Text(&letter.to_string())),
                None => visit(Node::Text(resolve_predefined_entity(&entity).unwrap_or_default())),
            },
            Event::Eof if depth > 0 => return Err(malformed("its text is cut off")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

pub(super) fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.value.into_owned())
}

pub(super) fn number(tag: &BytesStart<'_>, name: &str) -> Option<usize> {
    attribute(tag, name)?.parse().ok()
}
