//! Tells a page's own content from what surrounds every page of its site.

use html5gum::StartTag;

use crate::ingest::format::is_among;

const UNSHOWN: &str = "iframe noembed noscript script style template del annotation annotation-xml";
const AROUND: &str = "button dialog nav select";
const ROLES: &str = "banner contentinfo dialog menu menubar navigation search";
const CLASSES: &str = "breadcrumb breadcrumbs cookie-banner cookie-consent cookie-notice cookies \
    footer headerlink katex-html menu nav navbar navigation sidebar site-footer site-header skip-link table-of-contents toc";
/// Only what must have an end tag is skipped, or else all that follows might be.
const CLOSED: &str = "a aside div footer form header ol section span table ul";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Extent {
    /// What the page marks as its main part.
    Main,
    /// All but menus, footers and the like.
    Unmarked,
    #[default]
    Whole,
}

#[derive(Default)]
pub(super) struct Content {
    extent: Extent,
    skipped: Option<Element>,
    main: Option<Element>,
    /// These have headers, footers and asides of their own.
    open_articles: usize,
    /// The page's title and its first heading count wherever they stand.
    is_in_title: bool,
    has_had_heading: bool,
}

/// An open element, and how many of its name are open with it.
struct Element {
    name: String,
    depth: usize,
}

impl Content {
    pub(super) fn new(extent: Extent) -> Self {
        Self { extent, ..Self::default() }
    }

    pub(super) fn is_shown(&self) -> bool {
        let skipped = self.skipped.as_ref().map(|element| element.name.as_str());
        match skipped {
            None | Some("header") if self.is_in_title => true,
            None => self.extent != Extent::Main || self.main.is_some(),
            Some(_) => false,
        }
    }

    pub(super) fn open(&mut self, name: &str, tag: &StartTag<()>, is_in_heading: bool) {
        for element in [&mut self.skipped, &mut self.main].into_iter().flatten() {
            element.depth += usize::from(element.name == name);
        }
        let element = || Some(Element { name: name.into(), depth: 1 });
        let is_hidden = self.skipped.as_ref().is_some_and(|it| is_among(UNSHOWN, &it.name));
        if is_main(name, tag) && self.main.is_none() && !is_hidden {
            (self.main, self.skipped) = (element(), None);
        } else if self.skipped.is_none()
            && (is_among(UNSHOWN, name)
                || (!is_in_heading || name != "button") && self.surrounds(name, tag))
            && (!tag.self_closing || name == "script")
        {
            self.skipped = element();
        }
        self.open_articles += usize::from(is_article(name));
        if !self.has_had_heading && matches!(name, "title" | "h1") {
            (self.is_in_title, self.has_had_heading) = (true, name == "h1");
        }
    }

    pub(super) fn close(&mut self, name: &str) {
        for slot in [&mut self.skipped, &mut self.main] {
            slot.take_if(|element| {
                element.depth -= usize::from(element.name == name);
                element.depth == 0
            });
        }
        self.open_articles = self.open_articles.saturating_sub(is_article(name).into());
        self.is_in_title &= !matches!(name, "title" | "h1");
    }

    fn surrounds(&self, name: &str, tag: &StartTag<()>) -> bool {
        let has =
            |key: &str, wanted: &str| attribute(tag, key).split(' ').any(|it| is_among(wanted, it));
        let is_outside = self.main.is_none() && self.open_articles == 0;
        let is_marked = || {
            has("role", ROLES)
                || has("class", CLASSES)
                || (is_outside && name != "section" && has("id", CLASSES))
        };
        self.extent != Extent::Whole
            && (is_among(AROUND, name)
                || (name == "footer" && self.open_articles == 0)
                || (matches!(name, "header" | "aside") && is_outside)
                || (is_among(CLOSED, name) && is_marked()))
    }
}

fn is_main(name: &str, tag: &StartTag<()>) -> bool {
    name == "main" || attribute(tag, "role") == "main"
}

fn is_article(name: &str) -> bool {
    matches!(name, "article" | "blockquote" | "section")
}

fn attribute(tag: &StartTag<()>, name: &str) -> String {
    let value = tag.attributes.get(name.as_bytes());
    value.map_or(String::new(), |it| String::from_utf8_lossy(it).to_lowercase())
}
