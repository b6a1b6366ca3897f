//! Cuts long text into passages of a few sentences, so that each fact in it can be found.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::Result;
use crate::model::Script;

/// A text this short stays whole.
const WHOLE_TOKENS: usize = 80;
/// Sentences are gathered up to this length. More would drown a fact among its neighbours.
const PASSAGE_TOKENS: usize = 56;
/// A longer sentence is halved until it fits.
const SENTENCE_TOKENS: usize = 128;

/// Vectors are most of what chats cost, so an exchange has few. Keywords find the rest.
const OPENINGS: usize = 6;
const OPENING_BYTES: usize = 600;
/// A shorter answer only says what the agent is about to do.
const TELLING_BYTES: usize = 150;

/// The byte ranges of a text's sentences and lines, without the space around them.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split_sentence_bound_indices().filter_map(|(start, sentence)| {
        let start = start + (sentence.len() - sentence.trim_start().len());
        Some(start..start + sentence.trim().len()).filter(|span| !span.is_empty())
    })
}

/// The byte ranges of the passages. There is at least one, and together they hold every word.
pub(super) fn split(
    text: &str,
    count_tokens: impl Fn(&str) -> Result<usize>,
) -> Result<Vec<Range<usize>>> {
    let whole = Vec::from_iter(std::iter::once(0..text.len()));
    if text.len() <= WHOLE_TOKENS || (text.len() < 1000 && count_tokens(text)? <= WHOLE_TOKENS) {
        return Ok(whole);
    }
    let mut passages: Vec<(Range<usize>, usize)> = Vec::new();
    let mut waiting: Vec<_> = sentences(text).collect();
    waiting.reverse();
    while let Some(span) = waiting.pop() {
        // No token is anywhere near this long, so counting would be wasted.
        let is_surely_long = span.len() > SENTENCE_TOKENS * 16;
        let tokens = if is_surely_long { usize::MAX } else { count_tokens(&text[span.clone()])? };
        if tokens > SENTENCE_TOKENS
            && let Some(middle) = middle(text, &span)
        {
            waiting.extend([middle..span.end, span.start..middle]);
            continue;
        }
        match passages.last_mut() {
            Some((passage, length)) if *length + tokens <= PASSAGE_TOKENS => {
                (passage.end, *length) = (span.end, *length + tokens);
            }
            _ => passages.push((span, tokens)),
        }
    }
    let passages: Vec<_> = passages.into_iter().map(|(span, _)| span).collect();
    Ok(if passages.is_empty() { whole } else { passages })
}

/// The starts of an exchange's first message, and of the longest of the others.
pub(super) fn openings(Script { text, messages }: &Script) -> Vec<Range<usize>> {
    let mut others = Vec::from_iter(messages.iter().skip(1).filter(|it| it.len() >= TELLING_BYTES));
    others.sort_by_key(|it| std::cmp::Reverse(it.len()));
    let opening = |it: &Range<usize>| {
        it.start..text.floor_char_boundary(it.end.min(it.start + OPENING_BYTES))
    };
    messages.first().into_iter().chain(others).take(OPENINGS).map(opening).collect()
}

/// A place near the middle at which to cut, between words if there are any.
fn middle(text: &str, span: &Range<usize>) -> Option<usize> {
    let half = text.floor_char_boundary(span.start + span.len() / 2);
    let space = text[span.start..half].rfind(' ').filter(|&at| at > span.len() / 4);
    Some(space.map_or(half, |at| span.start + at)).filter(|&cut| cut > span.start)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn count(text: &str) -> Result<usize> {
        Ok(text.chars().count().div_ceil(4))
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn passages_are_bounded_and_hold_all_of_the_text(
            text in "(([a-zé]{1,9} ){1,300}[.\n] ?|杭{1,900}| {0,400}){1,6}"
        ) {
            let spans = split(&text, count).unwrap();
            let joined: String = spans.iter().map(|span| &text[span.clone()]).collect();
            let letters = |text: &str| text.replace(char::is_whitespace, "");
            prop_assert_eq!(letters(&joined), letters(&text));
            for span in spans {
                prop_assert!(count(&letters(&text[span])).unwrap() <= SENTENCE_TOKENS);
            }
        }
    }
}
