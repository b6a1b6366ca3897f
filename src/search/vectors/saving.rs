//! Vectors in a saved index, of which they are the last part.

use std::fs::File;
use std::io::{Result, Write};

use super::rows::Rows;
use super::sketch::Sketches;
use super::{Centre, Vectors};
use crate::search::frames::{read_list, read_one, write_list, write_one};

impl Vectors {
    /// Rows that no memory has any more are left out, since they may be of an erased one.
    pub(in crate::search) fn write(&self, to: &mut impl Write) -> Result<()> {
        let kept = Vec::from_iter((0..self.rows.len()).flat_map(|id| self.rows(id)));
        write_one(
            to,
            &(self.components.width, &self.centre.mean, self.rows_when_centred, self.unrelated),
        )?;
        write_list(to, self.rows.iter().map(|rows| rows.len()))?;
        write_list(to, kept.iter().map(|&row| self.info[row]))?;
        self.sketches.write(&kept, to)?;
        kept.into_iter().try_for_each(|row| self.components.write(row, to))
    }

    /// The components stay in the file.
    pub(in crate::search) fn read(mut file: File) -> Result<Self> {
        let (width, mean, rows_when_centred, unrelated) = read_one(&mut file)?;
        let mut rows = read_list(&mut file, |count: u32| 0..count)?;
        rows.iter_mut().fold(0, |start, rows| {
            *rows = start..start + rows.end;
            rows.end
        });
        let (info, sketches) = (read_list(&mut file, |info| info)?, Sketches::read(&mut file)?);
        let (components, centre) = (Rows::in_file(file, width, info.len())?, Centre::at(mean));
        Ok(Self { components, info, sketches, rows, centre, rows_when_centred, unrelated })
    }

    pub(in crate::search) fn is_damaged(&self) -> bool {
        self.components.is_damaged()
    }

    /// Takes the components into memory, for work on all of them.
    pub(in crate::search) fn read_in(&mut self) -> Result<()> {
        self.components.read_in()
    }
}
