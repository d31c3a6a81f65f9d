//! A command's output as a stream of plain text, for a reader that can only append.

use encoding_rs::{Decoder, UTF_8};

use super::escapes::{Action, Parser};
use super::{Censor, Shell};

pub struct PlainText {
    parser: Parser,
    /// Dropping a colour code can join the halves of a secret, so the text is censored again.
    censor: Censor,
    /// What the censor is holding back.
    pending: Vec<u8>,
    decoder: Decoder,
}

impl PlainText {
    pub fn new(shell: &Shell) -> Self {
        Self {
            parser: Parser::default(),
            censor: shell.censor.clone(),
            pending: Vec::new(),
            decoder: UTF_8.new_decoder_without_bom_handling(),
        }
    }

    /// The text that `chunk` adds, without control sequences and in whole characters.
    pub fn push(&mut self, chunk: &[u8]) -> String {
        self.parser.feed(chunk, |action| {
            if let Action::Text(text) = action {
                self.pending.extend_from_slice(text);
            }
        });
        let passed = (self.censor)(&mut self.pending);
        let text = decode(&mut self.decoder, &self.pending[..passed], false);
        self.pending.drain(..passed);
        text
    }

    /// The text that was held back.
    pub fn finish(mut self) -> String {
        decode(&mut self.decoder, &self.pending, true)
    }
}

/// Unless `is_last`, a character that is not complete yet stays in the decoder.
pub(super) fn decode(decoder: &mut Decoder, bytes: &[u8], is_last: bool) -> String {
    let capacity = decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
    let mut text = String::with_capacity(capacity);
    // With that capacity all the bytes are taken, so the result says nothing new.
    let _ = decoder.decode_to_string(bytes, &mut text, is_last);
    text
}
