//! Tells a page's own content from what surrounds every page of its site.
//!
//! An element is judged at its end, by its markup and by how much of it is links. One that never
//! ends is kept.

use std::ops::Range;

use html5gum::{StartTag, Token};

use crate::ingest::format::is_among;

const UNSHOWN: &str = "annotation annotation-xml del iframe noembed noscript script style template";
const AROUND: &str = "dialog nav select";
const ROLES: &str = "banner contentinfo dialog menu menubar navigation search";
const CLASSES: &str = "cookie-banner cookie-consent cookie-notice footer headerlink katex-html \
    site-footer site-header skip-link";
/// A page may also be about these.
const DOUBTFUL_CLASSES: &str =
    "breadcrumb breadcrumbs menu nav navbar navigation sidebar table-of-contents toc";
/// Often a sign beside a heading, but sometimes its text.
const ANCHOR_CLASSES: &str = "anchor doc-anchor hash-link header-anchor";
/// Such a button says "Copy". A longer one may ask the question that the page answers.
const BUTTON_CHARS: usize = 12;
/// Each open one is looked at for every tag.
const MOST_WATCHED: usize = 32;

/// The parts of a page, as ranges of its tokens' numbers.
#[derive(Default)]
pub(super) struct Layout {
    unshown: Vec<Range<usize>>,
    around: Vec<Range<usize>>,
    /// These surround the content if that is in an article.
    asides: Vec<Range<usize>>,
    main: Option<Range<usize>>,
    /// The title and the first heading count wherever they stand.
    title: Option<Range<usize>>,
    heading: Option<Range<usize>>,
    has_article: bool,
    tokens: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// What the page marks as its main part.
    Main,
    /// All but menus, footers and the like.
    Unmarked,
    Whole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Unshown,
    Around,
    Aside,
    Doubtful,
    Button,
    Anchor,
    Main,
    Title,
    Heading,
}

/// An open element that has a role.
struct Watched {
    name: String,
    role: Role,
    /// How many of its name are open with it.
    depth: usize,
    start: usize,
    before: Letters,
}

#[derive(Clone, Copy, Default)]
struct Letters {
    all: usize,
    in_links: usize,
}

#[derive(Default)]
struct Survey {
    layout: Layout,
    watched: Vec<Watched>,
    letters: Letters,
    is_in_link: bool,
    /// These have headers, footers and asides of their own.
    open_articles: usize,
    has_had_heading: bool,
}

impl Layout {
    pub(super) fn of(tokens: impl Iterator<Item = Token>) -> Self {
        let mut survey = Survey::default();
        tokens.for_each(|token| survey.visit(token));
        let open_main = survey.watched.iter().find(|it| it.role == Role::Main);
        Self {
            main: survey.layout.main.or(open_main.map(|it| it.start..usize::MAX)),
            ..survey.layout
        }
    }

    /// Whether each token counts.
    pub(super) fn shown(&self, extent: Extent) -> Vec<bool> {
        let tokens = self.tokens;
        let mut shown = vec![extent != Extent::Main; tokens];
        let mut set = |ranges: &[Range<usize>], is_shown| {
            ranges.iter().for_each(|it| shown[it.start..it.end.min(tokens)].fill(is_shown));
        };
        set(self.main.as_slice(), true);
        if extent != Extent::Whole {
            set(&self.around, false);
            set(if self.has_article { &self.asides } else { &[] }, false);
        }
        let titles = [self.title.as_slice(), self.heading.as_slice()].concat();
        set(&titles, true);
        let within_titles =
            self.around.iter().filter(|it| titles.iter().any(|title| title.contains(&it.start)));
        set(&Vec::from_iter(within_titles.cloned()), false);
        set(&self.unshown, false);
        shown
    }
}

impl Survey {
    fn visit(&mut self, token: Token) {
        match token {
            Token::StartTag(tag) => self.open(&String::from_utf8_lossy(&tag.name), &tag),
            Token::EndTag(tag) => self.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => {
                let letters = String::from_utf8_lossy(&text)
                    .chars()
                    .filter(|it| it.is_alphanumeric())
                    .count();
                self.letters.all += letters;
                self.letters.in_links += if self.is_in_link { letters } else { 0 };
            }
            _ => {}
        }
        self.layout.tokens += 1;
    }

    fn open(&mut self, name: &str, tag: &StartTag<()>) {
        self.watched.iter_mut().for_each(|it| it.depth += usize::from(it.name == name));
        let has_room = |role: &Role| {
            self.watched.len() < MOST_WATCHED
                || is_among("script style", name) && *role == Role::Unshown
        };
        if let Some(role) = self.role_of(name, tag).filter(has_room) {
            let (name, start, before) = (name.into(), self.layout.tokens, self.letters);
            self.watched.push(Watched { name, role, depth: 1, start, before });
        }
        self.is_in_link |= name == "a";
        if name == "h1" && self.has_had_heading && self.is_in_main() {
            // The first was the site's name.
            self.layout.heading = None;
        }
        self.has_had_heading |= name == "h1";
        self.layout.has_article |= name == "article";
        self.open_articles += usize::from(is_article(name));
    }

    fn close(&mut self, name: &str) {
        self.is_in_link &= name != "a";
        self.open_articles = self.open_articles.saturating_sub(is_article(name).into());
        self.watched.iter_mut().for_each(|it| it.depth -= usize::from(it.name == name));
        let Some(at) = self.watched.iter().position(|it| it.depth == 0) else { return };
        // Those within it that are still open never end.
        let Some(Watched { role, start, before, .. }) = self.watched.drain(at..).next() else {
            return;
        };
        let (span, layout) = (start..self.layout.tokens + 1, &mut self.layout);
        let letters = self.letters.all - before.all;
        let is_links = 2 * (self.letters.in_links - before.in_links) >= letters;
        let has_main = layout.main.as_ref().is_some_and(|main| main.start > start);
        match role {
            Role::Unshown => layout.unshown.push(span),
            Role::Title => layout.title = Some(span),
            Role::Heading => layout.heading = Some(span),
            Role::Main => {
                layout.main =
                    Some(layout.main.as_ref().map_or(start, |it| it.start.min(start))..span.end)
            }
            _ if has_main => {}
            Role::Aside if !is_links => layout.asides.push(span),
            Role::Doubtful if !is_links => {}
            Role::Button if letters > BUTTON_CHARS => {}
            Role::Anchor if letters > 0 => {}
            _ => layout.around.push(span),
        }
    }

    fn is_in_main(&self) -> bool {
        self.watched.iter().any(|it| it.role == Role::Main)
    }

    fn role_of(&self, name: &str, tag: &StartTag<()>) -> Option<Role> {
        let has = |key: &str, wanted: &str| {
            let value = tag
                .attributes
                .get(key.as_bytes())
                .map(|it| String::from_utf8_lossy(it).to_lowercase());
            value.is_some_and(|value| value.split(' ').any(|it| is_among(wanted, it)))
        };
        let is_called = |wanted| has("class", wanted) || (name != "section" && has("id", wanted));
        let is_outside = self.open_articles == 0 && !self.is_in_main();
        Some(match name {
            _ if tag.self_closing && name != "script" => return None,
            _ if is_among(UNSHOWN, name) => Role::Unshown,
            _ if name == "main" || has("role", "main") => Role::Main,
            "title" if self.layout.title.is_none() && self.watched.is_empty() => Role::Title,
            "h1" if !self.has_had_heading => Role::Heading,
            "html" | "body" | "img" | "input" | "hr" | "br" | "li" | "p" => return None,
            "footer" if self.open_articles == 0 => Role::Around,
            "header" if is_outside => Role::Around,
            "aside" if is_outside => Role::Aside,
            "button" => Role::Button,
            "a" if has("class", ANCHOR_CLASSES) => Role::Anchor,
            _ if is_among(AROUND, name) || has("role", ROLES) || is_called(CLASSES) => Role::Around,
            _ if is_called(DOUBTFUL_CLASSES) => Role::Doubtful,
            _ => return None,
        })
    }
}

fn is_article(name: &str) -> bool {
    matches!(name, "article" | "blockquote" | "section")
}
