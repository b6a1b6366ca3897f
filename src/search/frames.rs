//! Writes and reads long lists a piece at a time, each with a checksum.

use std::io::{Error, ErrorKind, Read, Result, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

const ITEMS_PER_FRAME: usize = 16_384;
/// Far more than a frame has. A damaged length must not take all memory.
const MOST_BYTES: usize = 64 << 20;

pub(super) fn write_one(to: &mut impl Write, value: &impl Serialize) -> Result<()> {
    let bytes = postcard::to_stdvec(value).map_err(Error::other)?;
    let head = [bytes.len() as u32, crc32fast::hash(&bytes)].map(u32::to_le_bytes);
    to.write_all(head.as_flattened()).and_then(|()| to.write_all(&bytes))
}

pub(super) fn read_one<T: DeserializeOwned>(from: &mut impl Read) -> Result<T> {
    let mut head = [[0; 4]; 2];
    from.read_exact(head.as_flattened_mut())?;
    let [length, checksum] = head.map(u32::from_le_bytes);
    let mut bytes = vec![0; MOST_BYTES.min(length as usize)];
    from.read_exact(&mut bytes)?;
    let value = (crc32fast::hash(&bytes) == checksum).then(|| postcard::from_bytes(&bytes).ok());
    value.flatten().ok_or(ErrorKind::InvalidData.into())
}

pub(super) fn write_list<T: Serialize>(
    to: &mut impl Write,
    mut items: impl ExactSizeIterator<Item = T>,
) -> Result<()> {
    write_one(to, &items.len())?;
    while items.len() > 0 {
        write_one(to, &Vec::from_iter(items.by_ref().take(ITEMS_PER_FRAME)))?;
    }
    Ok(())
}

pub(super) fn read_list<T: DeserializeOwned, U>(
    from: &mut impl Read,
    convert: impl Fn(T) -> U,
) -> Result<Vec<U>> {
    let length = read_one(from)?;
    let mut items = Vec::with_capacity(length);
    while items.len() < length {
        items.extend(read_one::<Vec<T>>(from)?.into_iter().map(&convert));
    }
    Ok(items)
}
