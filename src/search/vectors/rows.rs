//! The components of all vectors, one row after another.

use std::fs::File;
use std::io::{Read, Result, Seek, Write};

#[derive(Default)]
pub(super) struct Rows {
    pub(super) width: usize,
    /// The first ones, where they are so many that a search reads only a few of them.
    saved: Option<Saved>,
    /// Those that follow.
    own: Vec<i8>,
}

struct Saved {
    file: File,
    start: u64,
    count: usize,
}

impl Rows {
    /// Leaves them in `file`, where they start at its present position.
    pub(super) fn in_file(mut file: File, width: usize, count: usize) -> Result<Self> {
        let start = file.stream_position()?;
        if file.metadata()?.len() != start + (width * count) as u64 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Self { width, saved: Some(Saved { file, start, count }), own: Vec::new() })
    }

    /// Takes all into memory, for work on all of them.
    pub(super) fn read_in(&mut self) -> Result<()> {
        let Some(Saved { file, start, count }) = &mut self.saved else { return Ok(()) };
        let mut bytes = Vec::with_capacity(*count * self.width + self.own.len());
        file.seek(std::io::SeekFrom::Start(*start))?;
        file.read_to_end(&mut bytes)?;
        let mut all = signed(bytes);
        all.append(&mut self.own);
        (self.own, self.saved) = (all, None);
        Ok(())
    }

    pub(super) fn write(&self, row: usize, to: &mut impl Write) -> Result<()> {
        self.with(row, |parts| to.write_all(&Vec::from_iter(parts.iter().map(|&it| it as u8))))
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.own.len()
    }

    pub(super) fn may_change(&self, row: usize) -> bool {
        row >= self.saved_count()
    }

    /// One that may change. It is added if it is the next.
    pub(super) fn get_mut(&mut self, row: usize) -> &mut [i8] {
        let start = (row - self.saved_count()) * self.width;
        self.own.resize(self.own.len().max(start + self.width), 0);
        &mut self.own[start..][..self.width]
    }

    #[inline(always)]
    pub(super) fn with<T>(&self, row: usize, work: impl FnOnce(&[i8]) -> T) -> T {
        match self.saved.as_ref().filter(|saved| row < saved.count) {
            None => work(&self.own[(row - self.saved_count()) * self.width..][..self.width]),
            Some(saved) => work(&saved.read(row, self.width)),
        }
    }

    #[inline(always)]
    fn saved_count(&self) -> usize {
        self.saved.as_ref().map_or(0, |saved| saved.count)
    }
}

impl Saved {
    /// The system's cache has the file once for all processes. Mapped, a few searches would touch
    /// all of its pages. A row that cannot be read is like no other.
    #[cold]
    fn read(&self, row: usize, width: usize) -> Vec<i8> {
        let (mut bytes, at) = (vec![0; width], self.start + (row * width) as u64);
        #[cfg(unix)]
        let outcome = std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut bytes, at);
        #[cfg(windows)]
        let outcome = std::os::windows::fs::FileExt::seek_read(&self.file, &mut bytes, at);
        if let Err(error) = outcome {
            tracing::debug!("a saved vector was not read: {error}");
        }
        signed(bytes)
    }
}

/// In place.
fn signed(bytes: Vec<u8>) -> Vec<i8> {
    bytes.into_iter().map(|byte| byte as i8).collect()
}
