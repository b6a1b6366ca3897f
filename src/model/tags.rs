/// Tags as a caller gave them, made uniform: split at commas, trimmed, lowercased and unique.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tags(Vec<String>);

impl Tags {
    /// The tags, sorted.
    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Imported tags keep their case, so they are compared without it.
    pub(crate) fn contains(&self, tag: &str) -> bool {
        self.0.binary_search(&tag.to_lowercase()).is_ok()
    }
}

impl<T: AsRef<str>> FromIterator<T> for Tags {
    fn from_iter<I: IntoIterator<Item = T>>(lists: I) -> Self {
        let mut tags = Vec::new();
        for list in lists {
            let parts = list.as_ref().split(',').map(str::trim);
            tags.extend(parts.filter(|tag| !tag.is_empty()).map(str::to_lowercase));
        }
        tags.sort_unstable();
        tags.dedup();
        Self(tags)
    }
}

impl<const N: usize> From<[&str; N]> for Tags {
    fn from(lists: [&str; N]) -> Self {
        lists.into_iter().collect()
    }
}

impl From<Vec<String>> for Tags {
    fn from(lists: Vec<String>) -> Self {
        lists.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_tags() {
        for tags in [Tags::from(["oak,elm"]), [" Oak , elm,"].into(), ["oak", "elm", "OAK"].into()]
        {
            assert_eq!(tags.as_slice(), ["elm", "oak"]);
        }
    }
}
