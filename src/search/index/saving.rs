//! Saves a large index, so that a process starts from that and reads only what has changed since.

use std::fs::File;
use std::io::{ErrorKind, Result, Write};

use super::Index;
use crate::model::{Space, Time};
use crate::search::belonging::Belongings;
use crate::search::frames::{read_list, read_one, write_list, write_one};
use crate::search::vectors::Vectors;
use crate::store::{CatalogEntry, Flags};

/// It is raised whenever what is saved would be worked out in another way. Another is made anew.
const FORMAT: u32 = 1;

impl Index {
    pub(super) fn write(&self, to: &mut impl Write) -> Result<()> {
        let model = self.space.map(|space| space.model);
        let entry = |it: &CatalogEntry| {
            (it.created_at.micros(), it.term_count, it.flags.bits(), it.subject)
        };
        write_one(to, &(FORMAT, model))?;
        write_one(to, &(self.revision, self.total_terms))?;
        write_list(to, self.entries.iter().map(entry))?;
        write_list(to, self.timeline.iter())?;
        write_list(to, self.bonds.iter())?;
        write_list(to, self.summaries.iter())?;
        self.belongings.write(to)?;
        self.vectors.write(to)
    }

    /// Without a space, its vectors are not read.
    pub(super) fn read(mut file: File, space: Option<Space>) -> Result<Self> {
        let from = &mut file;
        let (format, model): (u32, _) = read_one(from)?;
        if format != FORMAT || space.is_some_and(|space| Some(space.model) != model) {
            return Err(ErrorKind::Unsupported.into());
        }
        let (revision, total_terms) = read_one(from)?;
        let entry = |(micros, term_count, flags, subject)| CatalogEntry {
            created_at: Time::from_micros(micros),
            flags: Flags::from_bits_retain(flags),
            term_count,
            subject,
        };
        Ok(Self {
            revision,
            total_terms,
            space,
            entries: read_list(from, entry)?,
            timeline: read_list(from, |it| it)?,
            bonds: read_list(from, |bond: Option<f32>| space.and(bond))?,
            summaries: read_list(from, |it| it)?,
            belongings: Belongings::read(from)?,
            vectors: if space.is_some() { Vectors::read(file)? } else { Vectors::default() },
        })
    }
}
