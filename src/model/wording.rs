use sha2::{Digest, Sha256};

/// All that a memory's vectors are made from.
#[derive(PartialEq, Eq)]
pub(crate) struct Wording<'a> {
    /// It gets a vector of its own.
    pub(crate) title: Option<&'a str>,
    /// Put before each passage, to say what a chunk is part of.
    pub(crate) lead: String,
    pub(crate) content: &'a str,
}

impl<'a> Wording<'a> {
    pub(crate) fn new(title: Option<&'a str>, content: &'a str) -> Self {
        Self { title, lead: String::new(), content }
    }

    /// Vectors travel with it, so without a lead it must stay what the first release makes.
    pub(crate) fn digest(&self) -> [u8; 8] {
        let hash = Sha256::new().chain_update(self.title.unwrap_or("")).chain_update([0]);
        let hash = hash.chain_update(&self.lead).chain_update(self.content).finalize();
        std::array::from_fn(|index| hash[index])
    }
}
