use serde::{Deserialize, Serialize};

use crate::{Mark, rules};

/// A span that is forgotten is only read again.
const MAX_SPANS: usize = 32;

/// The part of a log that a device has read, or has written itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Known {
    /// It knows every entry up to this position.
    pub after: u64,
    /// Further spans that it knows, in order: each past one position, and up to the other.
    #[serde(default)]
    pub ahead: Vec<(u64, u64)>,
    /// The last entry of which it has heard. While the log has that, none before it has changed.
    pub head: Option<Mark>,
}

impl Known {
    /// Adds the positions past `after`, up to `end`.
    pub fn add(&mut self, after: u64, end: u64) {
        let mut spans = std::mem::take(&mut self.ahead);
        spans.push((after, end));
        spans.sort_unstable();
        for (after, end) in spans.into_iter().filter(|(after, end)| after < end) {
            let last_end = self.ahead.last_mut().map_or(&mut self.after, |(_, end)| end);
            if after <= *last_end {
                *last_end = end.max(*last_end);
            } else {
                self.ahead.push((after, end));
            }
        }
        self.ahead.truncate(MAX_SPANS);
    }

    /// The position of the head, which is 0 for an empty log.
    pub fn end(&self) -> u64 {
        rules::position(self.head)
    }

    /// Whether no entry before the head is left to read.
    pub fn is_whole(&self) -> bool {
        self.after >= self.end()
    }

    /// A position is unknown if an odd number of these lie below it.
    pub(crate) fn borders(&self) -> impl Iterator<Item = u64> {
        let spans = self.ahead.iter().take(MAX_SPANS).flat_map(|&(after, end)| [after, end]);
        std::iter::once(self.after).chain(spans)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_that_touch_become_one() {
        let mut known = Known::default();
        let mut add = |after, end| {
            known.add(after, end);
            Vec::from_iter(known.borders())
        };
        assert_eq!(add(8, 9), [0, 8, 9]);
        assert_eq!(add(4, 6), [0, 4, 6, 8, 9]);
        assert_eq!(add(2, 2), [0, 4, 6, 8, 9]);
        assert_eq!(add(5, 8), [0, 4, 9]);
        assert_eq!(add(0, 3), [3, 4, 9]);
        assert_eq!(add(1, 4), [9]);
    }
}
