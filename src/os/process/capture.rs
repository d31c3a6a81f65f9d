//! Keeps the end of a command's output in memory, and a bounded part of the rest in a file.

use std::path::PathBuf;

use super::escapes::Parser;
use super::plain_text::decode;
use super::screen::{Screen, is_continuation};
use super::spill::Spill;
use super::{Censor, Job, Shell};
use crate::os::off_thread;

/// The most that a tool returns at once.
pub const MAX_BYTES: usize = 50 << 10;
pub const MAX_LINES: usize = 2000;
/// The file takes this much of the beginning, and then the end.
const MAX_SPILL_BYTES: u64 = 16 << 20;
/// More than is shown, since a redraw may still erase some of it.
const KEPT_BYTES: usize = MAX_BYTES + (14 << 10);
/// When the screen holds this much, all but [`KEPT_BYTES`] scrolls off.
const SCROLL_AT_BYTES: usize = 4 * KEPT_BYTES;

pub struct Capture {
    parser: Parser,
    screen: Screen,
    /// Dropping a colour code can join the halves of a secret, so the text is censored again before it leaves.
    censor: Censor,
    scrolled_bytes: u64,
    scrolled_lines: u64,
    spill: Spill,
    max_bytes: usize,
}

/// The end of an output, in whole lines if any fit.
#[derive(Debug, Default)]
pub struct Tail {
    pub text: String,
    pub total_bytes: u64,
    pub total_lines: u64,
    /// The limit on the size of `text`.
    pub max_bytes: usize,
    pub truncated: bool,
    /// Whether `text` starts in the middle of a line.
    pub partial_line: bool,
    /// The file with more of a truncated output, or why there is none.
    pub spill: Option<Result<PathBuf, String>>,
    /// What the command has left running.
    pub job: Option<Job>,
}

impl Tail {
    /// Deletes the file with more of the output, as is done for a command that was cut short.
    pub async fn discard_spill(&mut self) {
        if let Some(Ok(path)) = self.spill.clone() {
            // If this fails, the file still goes with its owner.
            let _ = off_thread(move || std::fs::remove_file(path)).await;
            self.spill = Some(Err("the command did not run to its end".into()));
        }
    }
}

impl Capture {
    pub fn new(shell: &Shell) -> Self {
        Self {
            parser: Parser::default(),
            screen: Screen::default(),
            censor: shell.censor.clone(),
            scrolled_bytes: 0,
            scrolled_lines: 0,
            spill: Spill::new(shell.owner.files.clone()),
            max_bytes: MAX_BYTES,
        }
    }

    /// Lowers the limit on the tail from [`MAX_BYTES`].
    pub fn showing_at_most(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    pub async fn push(&mut self, chunk: &[u8]) {
        self.parser.feed(chunk, |action| self.screen.perform(action));
        if self.screen.text.len() > SCROLL_AT_BYTES {
            self.scroll().await;
        }
    }

    async fn scroll(&mut self) {
        let text = &mut self.screen.text;
        let room = MAX_SPILL_BYTES.saturating_sub(self.scrolled_bytes) as usize;
        if room > 0 {
            (self.censor)(text);
        }
        let count = text.len().saturating_sub(KEPT_BYTES);
        self.spill.write(&text[..count.min(room)]).await;
        self.scrolled_bytes += count as u64;
        self.scrolled_lines += count_line_breaks(&text[..count]);
        text.drain(..count);
    }

    /// The output so far, without a last character that is not complete yet.
    pub fn so_far(&self) -> Tail {
        self.tail_of(&self.recent(), false)
    }

    pub(super) async fn finish(mut self) -> Tail {
        let recent = self.recent();
        let mut tail = self.tail_of(&recent, true);
        if tail.truncated {
            let missing = self.scrolled_bytes.saturating_sub(MAX_SPILL_BYTES);
            if missing > 0 {
                let note = format!("\n[{missing} bytes were not saved]\n");
                self.spill.write(note.as_bytes()).await;
            }
            self.spill.write(&recent).await;
            tail.spill = self.spill.into_path().await;
        }
        tail
    }

    /// All that has not scrolled off.
    fn recent(&self) -> Vec<u8> {
        let mut recent = self.screen.contents();
        (self.censor)(&mut recent);
        recent
    }

    fn tail_of(&self, recent: &[u8], is_last: bool) -> Tail {
        let line_start = start_of_whole_lines(recent, self.max_bytes);
        let start = line_start.unwrap_or_else(|| start_of_whole_characters(recent, self.max_bytes));
        let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        let has_open_line = recent.last().is_some_and(|byte| *byte != b'\n');
        Tail {
            text: decode(&mut decoder, &recent[start..], is_last),
            total_bytes: self.scrolled_bytes + recent.len() as u64,
            total_lines: self.scrolled_lines + count_line_breaks(recent) + u64::from(has_open_line),
            max_bytes: self.max_bytes,
            truncated: start > 0 || self.scrolled_bytes > 0,
            partial_line: line_start.is_none(),
            spill: None,
            job: None,
        }
    }
}

fn count_line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Where the last lines start that fit both limits. `None` if it is better to start inside a line.
fn start_of_whole_lines(output: &[u8], max_bytes: usize) -> Option<usize> {
    let earliest = output.len().saturating_sub(max_bytes);
    let lines = output.strip_suffix(b"\n").unwrap_or(output);
    let line_starts = memchr::memrchr_iter(b'\n', lines).map(|at| at + 1).chain([0]);
    let start = line_starts
        .take(MAX_LINES)
        .take_while(|start| *start >= earliest)
        .last()?;
    // A few short lines after one very long line are not worth losing that line for.
    let is_enough = start == 0 || output.len() - start >= MAX_LINES.min(max_bytes / 2);
    is_enough.then_some(start)
}

/// Where the last characters start that fit the limit of bytes.
fn start_of_whole_characters(output: &[u8], max_bytes: usize) -> usize {
    let earliest = output.len().saturating_sub(max_bytes);
    let rest_of_character = output[earliest..]
        .iter()
        .take(3)
        .take_while(|byte| is_continuation(**byte));
    earliest + rest_of_character.count()
}
