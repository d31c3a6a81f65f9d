//! Splits input into commands: at LF alone, in linear time, and never holding more than the limit.

use std::io::{self, BufRead, BufReader, Read};

use super::Input;
use crate::protocol::{ErrorCode, MAX_LINE_BYTES, Request, Response};

/// The commands in `source`, which may begin with a byte order mark. Blank lines are skipped.
pub fn commands(source: impl Read) -> impl Iterator<Item = Input> {
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source);
    let mut source = BufReader::with_capacity(64 << 10, decoded);
    let mut line_number = 0;
    std::iter::from_fn(move || {
        next(&mut source, &mut line_number, MAX_LINE_BYTES).unwrap_or_else(|error| {
            tracing::warn!("stdin: {error}");
            None
        })
    })
}

fn next(source: &mut impl BufRead, line_number: &mut u64, limit: usize) -> io::Result<Option<Input>> {
    loop {
        let mut line = Vec::new();
        if source.take(limit as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        *line_number += 1;
        if line.len() > limit && !line.ends_with(b"\n") {
            drop(line);
            source.skip_until(b'\n')?;
            let failure = ErrorCode::LineTooLong.because(format!("The line is over the limit of {} MiB", limit >> 20));
            return Ok(Some(Err(Box::new(Response::new(None, "parse", Err(failure))))));
        }
        if !line.trim_ascii().is_empty() {
            return Ok(Some(Request::parse(&line).map_err(|mut refusal| {
                // A line that cannot be parsed has no id to be known by.
                if let (Some(error), Some(ErrorCode::ParseError)) = (&mut refusal.error, refusal.code) {
                    *error += &format!(" (line {line_number} of the input)");
                }
                refusal
            })));
        }
    }
}
