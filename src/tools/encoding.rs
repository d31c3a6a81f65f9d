//! Text encodings. Only a byte order mark tells a file's encoding; nothing is guessed.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8 or an unknown encoding. The bytes are taken as they are.
    Unmarked,
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    pub fn of(file: &[u8]) -> Self {
        match file {
            [0xEF, 0xBB, 0xBF, ..] => Self::Utf8,
            // The mark of UTF-32 starts like that of UTF-16.
            [0xFF, 0xFE, 0, 0, ..] => Self::Unmarked,
            [0xFF, 0xFE, ..] => Self::Utf16Le,
            [0xFE, 0xFF, ..] => Self::Utf16Be,
            _ => Self::Unmarked,
        }
    }

    fn mark(self) -> &'static [u8] {
        match self {
            Self::Unmarked => b"",
            Self::Utf8 => b"\xEF\xBB\xBF",
            Self::Utf16Le => b"\xFF\xFE",
            Self::Utf16Be => b"\xFE\xFF",
        }
    }

    /// The text of a file without its mark, and UTF-16 as UTF-8. `None` for damaged UTF-16, which would lose bytes.
    pub fn decode(self, file: &[u8]) -> Option<Cow<'_, [u8]>> {
        let body = file.strip_prefix(self.mark())?;
        let utf16 = match self {
            Self::Unmarked | Self::Utf8 => return Some(body.into()),
            Self::Utf16Le => encoding_rs::UTF_16LE,
            Self::Utf16Be => encoding_rs::UTF_16BE,
        };
        let text = utf16.decode_without_bom_handling_and_without_replacement(body)?;
        Some(text.into_owned().into_bytes().into())
    }

    /// The reverse of [`Self::decode`].
    pub fn encode(self, text: &[u8]) -> Vec<u8> {
        let mut file = self.mark().to_vec();
        match self {
            Self::Unmarked | Self::Utf8 => file.extend_from_slice(text),
            Self::Utf16Le => file.extend(String::from_utf8_lossy(text).encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf16Be => file.extend(String::from_utf8_lossy(text).encode_utf16().flat_map(u16::to_be_bytes)),
        }
        file
    }
}

/// Opens a file to stream its text: without a byte order mark, and UTF-16 as UTF-8. Other bytes pass as they are.
pub fn decode_file(file: File) -> BufReader<impl Read + use<>> {
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    BufReader::with_capacity(BUFFER_BYTES, decoded)
}

/// Whether a sample of a file is binary data. A few NUL bytes in what is otherwise text do not make it so.
pub fn is_binary(sample: &[u8]) -> bool {
    if !sample.contains(&0) {
        return false;
    }
    let is_padded = memchr::memmem::find(sample, &[0; 8]).is_some();
    let is_odd = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && **byte != 0x1B;
    let controls = sample.iter().filter(is_odd).count();
    let invalid: usize = sample.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let odd_bytes = controls + invalid;
    is_padded || (odd_bytes > 1 && odd_bytes * 10 > sample.len())
}
