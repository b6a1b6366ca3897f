//! The components of all vectors, one row after another.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read, Result, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicBool, Ordering};

/// In a file, it follows each row, since most are never read.
const CHECKSUM_BYTES: usize = 4;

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
    is_damaged: AtomicBool,
}

impl Rows {
    /// Leaves them in `file`, where they start at its present position.
    pub(super) fn in_file(mut file: File, width: usize, count: usize) -> Result<Self> {
        let start = file.stream_position()?;
        if file.metadata()?.len() != start + ((width + CHECKSUM_BYTES) * count) as u64 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let saved = Saved { file, start, count, is_damaged: false.into() };
        Ok(Self { width, saved: Some(saved), own: Vec::new() })
    }

    /// Takes all into memory, for work on all of them.
    pub(super) fn read_in(&mut self) -> Result<()> {
        let Some(Saved { file, start, count, is_damaged }) = &mut self.saved else { return Ok(()) };
        file.seek(SeekFrom::Start(*start))?;
        let (mut from, mut row) = (BufReader::new(file), vec![0; self.width + CHECKSUM_BYTES]);
        let mut all = Vec::with_capacity(*count * self.width + self.own.len());
        for _ in 0..*count {
            let parts = from.read_exact(&mut row).and(checked(&row));
            all.extend(parts.inspect_err(|_| *is_damaged.get_mut() = true)?);
        }
        all.append(&mut self.own);
        (self.own, self.saved) = (all, None);
        Ok(())
    }

    pub(super) fn write(&self, row: usize, to: &mut impl Write) -> Result<()> {
        let bytes = self.with(row, |parts| Vec::from_iter(parts.iter().map(|&it| it as u8)));
        if self.is_damaged() {
            return Err(ErrorKind::InvalidData.into());
        }
        to.write_all(&bytes).and_then(|()| to.write_all(&crc32fast::hash(&bytes).to_le_bytes()))
    }

    /// Whether one could not be read, and was taken for a vector that is like no other.
    pub(super) fn is_damaged(&self) -> bool {
        self.saved.as_ref().is_some_and(|saved| saved.is_damaged.load(Ordering::Relaxed))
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
    /// all of its pages.
    #[cold]
    fn read(&self, row: usize, width: usize) -> Vec<i8> {
        let mut bytes = vec![0; width + CHECKSUM_BYTES];
        let at = self.start + (row * bytes.len()) as u64;
        #[cfg(unix)]
        let outcome = std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut bytes, at);
        #[cfg(windows)]
        let outcome = std::os::windows::fs::FileExt::seek_read(&self.file, &mut bytes, at);
        outcome.and(checked(&bytes)).map(Vec::from_iter).unwrap_or_else(|_| {
            self.is_damaged.store(true, Ordering::Relaxed);
            vec![0; width]
        })
    }
}

fn checked(row: &[u8]) -> Result<impl Iterator<Item = i8>> {
    let is_whole = |&(parts, sum): &(&[u8], &[u8; CHECKSUM_BYTES])| {
        crc32fast::hash(parts) == u32::from_le_bytes(*sum)
    };
    let (parts, _) = row.split_last_chunk().filter(is_whole).ok_or(ErrorKind::InvalidData)?;
    Ok(parts.iter().map(|&byte| byte as i8))
}
