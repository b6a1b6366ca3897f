//! Decodes text files, however they were saved. All text that comes from a file passes here.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::AtPath;
use crate::{Error, Result};

/// How much of a file is looked at in one piece.
const SAMPLE_BYTES: usize = 64 << 10;

/// Why bytes cannot be read as text.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NotText {
    #[error("it is a binary file, not text")]
    Binary,
    #[error("it is UTF-32 text; save it as UTF-8")]
    Utf32,
}

/// The text of a whole file.
#[derive(Debug)]
pub(crate) struct Decoded {
    pub(crate) text: String,
    /// What the user should know, if the encoding was a guess or some bytes did not fit it.
    pub(crate) doubt: Option<String>,
}

/// Streams a file as UTF-8 without a byte-order mark. A pipe is judged by its start alone.
pub(crate) fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let mut file = File::open(path).at(path)?;
    let head = sample(&mut file).at(path)?;
    let encoding = match by_form(&head).map_err(|problem| Error::unreadable(path, problem))? {
        Some(encoding) => encoding,
        None if head.is_ascii() && file.metadata().at(path)?.is_file() => {
            by_letters(&later_sample(&mut file).at(path)?, None)
        }
        None => by_letters(&head, None),
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    // Invalid UTF-8 passes through, so that the caller can name the row that holds it.
    decoder.encoding((encoding != UTF_8).then_some(encoding)).utf8_passthru(true).strip_bom(true);
    Ok(BufReader::new(decoder.build(Cursor::new(head).chain(file))))
}

/// Decodes a whole file. `declared` counts only for bytes that are no form of Unicode.
pub(crate) fn decode(
    bytes: &[u8],
    declared: Option<&'static Encoding>,
) -> Result<Decoded, NotText> {
    let encoding = by_form(&bytes[..bytes.len().min(SAMPLE_BYTES)])?;
    let is_certain = encoding.is_some();
    let encoding = encoding.unwrap_or_else(|| by_letters(bytes, declared));
    let (text, had_errors) = encoding.decode_with_bom_removal(bytes);
    let name = encoding.name();
    let doubt = if had_errors {
        Some(format!("some bytes are not valid {name}, and became \u{fffd}"))
    } else {
        (!is_certain && encoding != UTF_8 && Some(encoding) != declared).then(|| {
            format!(
                "it was read as {name}, which is a guess; if letters look wrong, save it as UTF-8"
            )
        })
    };
    Ok(Decoded { text: text.into_owned(), doubt })
}

fn sample(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(SAMPLE_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The next stretch of the file that is not plain ASCII. The file's position is kept.
fn later_sample(file: &mut File) -> io::Result<Vec<u8>> {
    let start = file.stream_position()?;
    let mut bytes = sample(file)?;
    while !bytes.is_empty() && bytes.is_ascii() {
        bytes = sample(file)?;
    }
    bytes.extend(sample(file)?);
    file.seek(io::SeekFrom::Start(start))?;
    Ok(bytes)
}

/// The encoding that a byte-order mark or the pattern of zero bytes gives away.
fn by_form(head: &[u8]) -> Result<Option<&'static Encoding>, NotText> {
    if head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"\0\0\xfe\xff") {
        return Err(NotText::Utf32);
    }
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return Ok(Some(encoding));
    }
    let zeros = |parity| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    let controls = head.iter().filter(|&&byte| is_alien(byte.into())).count();
    // Fixed-width exports leave a few zeros in text that is otherwise fine.
    let has_stray_zeros = (even + odd) * 8 < head.len() && controls == 0 && is_utf8(head);
    if !has_stray_zeros && even.max(odd) > 4 * even.min(odd) {
        let encoding = if odd > even { UTF_16LE } else { UTF_16BE };
        let (text, _) = encoding.decode_without_bom_handling(head);
        // The sample may end within a character.
        let mut letters = text.trim_end_matches('\u{fffd}').chars();
        if !letters.any(|letter| is_alien(letter) || matches!(letter, '\0' | '\u{fffd}')) {
            return Ok(Some(encoding));
        }
    }
    let is_binary = controls > 1 + head.len() / 100 || (even + odd) * 2 > head.len();
    if is_binary { Err(NotText::Binary) } else { Ok(None) }
}

/// A control character that text has no use for. Those of terminal logs are let through.
fn is_alien(letter: char) -> bool {
    matches!(letter, '\x01'..='\x06' | '\x0e'..='\x1a' | '\x1c'..='\x1f')
}

fn by_letters(bytes: &[u8], declared: Option<&'static Encoding>) -> &'static Encoding {
    if is_utf8(bytes) {
        return UTF_8;
    }
    declared.filter(|&it| it != UTF_8 && it.is_ascii_compatible()).unwrap_or_else(|| {
        let start = Encoding::ascii_valid_up_to(bytes).saturating_sub(64);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[start..bytes.len().min(start + SAMPLE_BYTES)], false);
        detector.guess(None, Utf8Detection::Deny)
    })
}

/// A few damaged bytes do not make a file legacy text, which would garble all its other letters.
fn is_utf8(bytes: &[u8]) -> bool {
    let is_cut_short =
        |error: std::str::Utf8Error| error.error_len().is_none() && bytes.len() >= SAMPLE_BYTES;
    if std::str::from_utf8(bytes).err().is_none_or(is_cut_short) {
        return true;
    }
    let (mut sound, mut damaged) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|letter| !letter.is_ascii()).count();
        damaged += usize::from(!chunk.invalid().is_empty());
    }
    sound >= 4 * damaged
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    const FRENCH: &str = "Zoë a déjà réservé le café près de la fenêtre.\n";
    const RUSSIAN: &str = "Паром отходит от четвёртого причала в шесть часов.\n";
    const CHINESE: &str = "我们周五在杭州部署新的数据库集群，请提前做好准备。\n";
    const JAPANESE: &str = "フェリーは六時に四番の桟橋から出発します。\n";

    fn streamed(bytes: &[u8]) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Ok(io::read_to_string(open(file.path())?).unwrap())
    }

    #[track_caller]
    fn assert_reads(bytes: &[u8], text: &str) {
        assert_eq!(decode(bytes, None).unwrap().text, text);
        assert_eq!(streamed(bytes).unwrap(), text);
    }

    #[test]
    fn unicode_is_read_with_and_without_a_byte_order_mark() {
        for text in ["Plain words.\n", FRENCH, RUSSIAN, CHINESE, JAPANESE] {
            for saved in [text.to_owned(), format!("\u{feff}{text}")] {
                assert_reads(saved.as_bytes(), text);
                for order in [u16::to_le_bytes, u16::to_be_bytes] {
                    assert_reads(&Vec::from_iter(saved.encode_utf16().flat_map(order)), text);
                }
            }
        }
    }

    #[test]
    fn legacy_encodings_are_guessed_even_far_into_a_file() {
        for (text, encoding) in
            [(FRENCH, WINDOWS_1252), (RUSSIAN, WINDOWS_1251), (CHINESE, GBK), (JAPANESE, SHIFT_JIS)]
        {
            for text in [text.to_owned(), "plain line\n".repeat(20_000) + text] {
                let bytes = encoding.encode(&text).0;
                assert_reads(&bytes, &text);
                assert!(decode(&bytes, None).unwrap().doubt.unwrap().contains(encoding.name()));
            }
        }
    }

    #[test]
    fn a_character_across_the_end_of_the_sample_is_no_damage() {
        let text = "a".repeat(SAMPLE_BYTES - 1) + "é";
        assert_reads(text.as_bytes(), &text);
    }

    #[test]
    fn one_damaged_byte_spoils_no_other_letter() {
        let decoded = decode(&[FRENCH.as_bytes(), b"\xff!"].concat(), None).unwrap();
        assert_eq!(decoded.text, format!("{FRENCH}\u{fffd}!"));
        assert!(decoded.doubt.unwrap().contains("not valid UTF-8"));
    }

    #[test]
    fn binary_files_are_refused_but_a_stray_zero_is_not() {
        for bytes in [Vec::from_iter(0..=255), vec![0; 100], b"\x7fELF\x02\x01\x01\0".to_vec()] {
            assert_eq!(decode(&bytes, None).unwrap_err(), NotText::Binary);
            assert!(streamed(&bytes).unwrap_err().to_string().contains("binary"));
        }
        assert_reads(b"name,pier\nMina\0,4\n", "name,pier\nMina\0,4\n");
    }
}
