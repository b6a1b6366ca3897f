//! Vectors as they are stored and synced.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The start of the SHA-256 of a model's file. Vectors compare only within one model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ModelId(pub(crate) [u8; 8]);

impl ModelId {
    pub(crate) fn from_sha256(hexadecimal: &str) -> Option<Self> {
        Some(Self(*hex::decode(hexadecimal).ok()?.first_chunk()?))
    }
}

/// Where a model's vectors lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Space {
    pub(crate) model: ModelId,
    pub(crate) scale: Scale,
}

/// What a model's cosines mean. Each is the least for texts that are so close.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scale {
    /// What any two texts come to. Some models keep all of their vectors in a narrow cone.
    pub(crate) unrelated: f32,
    /// A query, and a text that may answer it.
    pub(crate) relevant: f32,
    /// Texts on one subject, such as a fact and its correction.
    pub(crate) related: f32,
    /// Close enough for one summary.
    pub(crate) clustered: f32,
    /// Close enough for a link.
    pub(crate) associated: f32,
    /// Alike whatever their words.
    pub(crate) same: f32,
    /// As seen from the store's mean: two memories that may be on one subject.
    pub(crate) akin: f32,
    /// Likewise: a new memory, and one that it may replace.
    pub(crate) replacing: f32,
}

impl Scale {
    /// This scale, which starts at 0, squeezed into the cone of another model.
    pub(crate) fn starting_at(self, unrelated: f32) -> Self {
        let unrelated = unrelated.clamp(0.0, 0.99);
        let [relevant, related, clustered, associated, same] =
            [self.relevant, self.related, self.clustered, self.associated, self.same]
                .map(|cosine| unrelated + (1.0 - unrelated) * cosine);
        Self { unrelated, relevant, related, clustered, associated, same, ..self }
    }
}

/// A unit vector in 16-bit fixed point: half the size of floats, and within 0.00002 of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Vector(#[serde(with = "serde_bytes")] Vec<u8>);

impl Vector {
    pub(crate) const ONE: f32 = i16::MAX as f32;

    pub(crate) fn from_unit(components: &[f32]) -> Self {
        let fixed = components.iter().map(|component| (component * Self::ONE).round() as i16);
        Self(fixed.flat_map(i16::to_le_bytes).collect())
    }

    pub(crate) fn fixed(&self) -> impl ExactSizeIterator<Item = i16> + Clone {
        self.0.as_chunks().0.iter().map(|bytes| i16::from_le_bytes(*bytes))
    }

    pub(crate) fn components(&self) -> impl ExactSizeIterator<Item = f32> {
        self.fixed().map(|fixed| f32::from(fixed) / Self::ONE)
    }

    pub(crate) fn dot(&self, other: &[f32]) -> f32 {
        self.components().zip(other).map(|(a, b)| a * b).sum()
    }
}

/// A few sentences of a memory, and their meaning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Passage {
    /// Bytes of the content. Empty for the title.
    pub(crate) span: Range<usize>,
    pub(crate) vector: Vector,
}

/// All the vectors that one model made of one memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Embedding {
    pub(crate) model: ModelId,
    /// Of the wording that was embedded, since twins' texts and titles can differ.
    pub(crate) text_digest: [u8; 8],
    pub(crate) passages: Vec<Passage>,
}

impl Embedding {
    /// The whole text's direction, in place of its passages.
    pub(crate) fn as_one_passage(&self) -> Self {
        let whole = Passage { span: 0..0, vector: Vector::from_unit(&self.centroid()) };
        Self { passages: vec![whole], ..*self }
    }

    /// The direction of the whole text: the mean of its passages, at unit length.
    pub(crate) fn centroid(&self) -> Vec<f32> {
        let mut sum = vec![0.0; self.passages.first().map_or(0, |it| it.vector.fixed().len())];
        for passage in &self.passages {
            sum.iter_mut().zip(passage.vector.components()).for_each(|(sum, part)| *sum += part);
        }
        let length = sum.iter().map(|part| part * part).sum::<f32>().sqrt().max(f32::EPSILON);
        sum.iter().map(|part| part / length).collect()
    }
}
