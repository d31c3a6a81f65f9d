//! Keeps the end of a command's output in memory, and a bounded part of the rest in a file.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The most that a tool returns at once.
pub const MAX_BYTES: usize = 50 << 10;
pub const MAX_LINES: usize = 2000;
/// The file takes this much of the beginning, and then the end.
const MAX_SPILL_BYTES: u64 = 16 << 20;
/// One more than is shown, to tell whether the first line shown is whole.
const KEPT_BYTES: usize = MAX_BYTES + 1;

pub struct Capture {
    recent: Vec<u8>,
    bytes: u64,
    line_breaks: u64,
    folder: PathBuf,
    spill: Option<io::Result<(File, PathBuf)>>,
}

/// The end of an output, in whole lines if any fit.
#[derive(Debug, Default)]
pub struct Tail {
    pub text: String,
    pub total_bytes: u64,
    pub total_lines: u64,
    pub truncated: bool,
    /// Whether `text` starts in the middle of a line.
    pub partial_line: bool,
    /// The file with more of a truncated output, or why there is none.
    pub spill: Option<Result<PathBuf, String>>,
}

impl Capture {
    pub fn new(spill_dir: &Path) -> Self {
        Self {
            recent: Vec::new(),
            bytes: 0,
            line_breaks: 0,
            folder: spill_dir.to_owned(),
            spill: None,
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        if self.recent.len() + chunk.len() > MAX_BYTES {
            self.open_spill();
        }
        let room = MAX_SPILL_BYTES.saturating_sub(self.bytes) as usize;
        self.write_spill(&chunk[..chunk.len().min(room)]);
        self.bytes += chunk.len() as u64;
        self.line_breaks += memchr::memchr_iter(b'\n', chunk).count() as u64;
        let chunk = &chunk[chunk.len().saturating_sub(KEPT_BYTES)..];
        if self.recent.len() + chunk.len() > 2 * KEPT_BYTES {
            self.recent.drain(..self.recent.len() + chunk.len() - KEPT_BYTES);
        }
        self.recent.extend_from_slice(chunk);
    }

    fn open_spill(&mut self) {
        if self.spill.is_none() {
            let file = tempfile::Builder::new()
                .prefix("rang-bash-")
                .suffix(".log")
                .tempfile_in(&self.folder);
            self.spill = Some(file.and_then(|file| Ok(file.keep()?)));
            self.write_spill(&self.recent.clone());
        }
    }

    fn write_spill(&mut self, bytes: &[u8]) {
        if let Some(Ok((file, path))) = &mut self.spill
            && let Err(error) = file.write_all(bytes)
        {
            // Half a file would pass for the whole output.
            let _ = std::fs::remove_file(path);
            self.spill = Some(Err(error));
        }
    }

    /// The output so far. While `more_to_come`, a character that is not complete yet is left out.
    pub fn tail(&self, more_to_come: bool) -> Tail {
        let all = &self.recent;
        let earliest = all.len().saturating_sub(MAX_BYTES);
        let lines = &all[..all.strip_suffix(b"\n").unwrap_or(all).len()];
        let starts = memchr::memrchr_iter(b'\n', lines).map(|at| at + 1).chain([0]);
        let whole_lines = starts.take(MAX_LINES).take_while(|start| *start >= earliest).last();
        let is_continuation = |byte: &&u8| **byte & 0xC0 == 0x80;
        // A few short lines after one very long line are not worth losing that line for.
        let whole_lines = whole_lines.filter(|start| *start == 0 || all.len() - start >= MAX_LINES);
        let start =
            whole_lines.unwrap_or(earliest + all[earliest..].iter().take(3).take_while(is_continuation).count());
        let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(all.len() - start).unwrap_or_default());
        let _ = decoder.decode_to_string(&all[start..], &mut text, !more_to_come);
        Tail {
            text,
            total_bytes: self.bytes,
            total_lines: self.line_breaks + u64::from(all.last().is_some_and(|byte| *byte != b'\n')),
            truncated: start > 0,
            partial_line: whole_lines.is_none(),
            spill: None,
        }
    }

    pub fn finish(mut self) -> Tail {
        let tail = self.tail(false);
        if !tail.truncated {
            return tail;
        }
        self.open_spill();
        let unwritten = self.bytes.saturating_sub(MAX_SPILL_BYTES);
        let recent = std::mem::take(&mut self.recent);
        if let missing @ 1.. = unwritten.saturating_sub(recent.len() as u64) {
            self.write_spill(format!("\n[{missing} bytes were not saved]\n").as_bytes());
        }
        self.write_spill(&recent[recent.len().saturating_sub(unwritten as usize)..]);
        let spill = self
            .spill
            .map(|spill| spill.map(|(_, path)| path).map_err(|error| error.to_string()));
        Tail { spill, ..tail }
    }
}
