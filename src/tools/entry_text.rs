//! The entries of the open session as files, so that `read` brings back what a fold, a summary or a handoff left out.

use std::fmt::Write;

use tokio_util::sync::CancellationToken;

use crate::protocol::{Block, Message, text};
use crate::session::entry::BranchSummary;
use crate::session::{EntryRef, INDEX_NAME, Session, entry_path};

/// How much of each message the index shows.
const PREVIEW_TOKENS: u64 = 25;

/// What `read` shows of an entry, or of the index.
#[derive(Default)]
pub(super) struct EntryText {
    pub text: String,
    pub images: Vec<Block>,
}

impl EntryText {
    /// `name` is an entry's id, or the name of the index. This reads the log, so it belongs off the shared thread.
    pub fn find(session: &Session, name: &str, cancel: &CancellationToken) -> Result<Self, String> {
        if name == INDEX_NAME {
            return Self::index(session, cancel);
        }
        let missing = || {
            let index = entry_path(INDEX_NAME);
            format!("This session has no message with the id {name}. Read {index} for a list.")
        };
        let entry = session.find(name).map_err(|_| missing())?;
        let message = session.recaller()(entry).ok_or_else(missing)?;
        let mut images = message.content().to_vec();
        images.retain(|block| matches!(block, Block::Image(_)));
        let text = whole_text(session, entry, &message);
        Ok(Self { text, images })
    }

    /// A line for each message of every branch, oldest first.
    fn index(session: &Session, cancel: &CancellationToken) -> Result<Self, String> {
        let recall = session.recaller();
        let mut index = Self::default();
        for entry in session.entries() {
            if cancel.is_cancelled() {
                return Err("The call was aborted".into());
            }
            let Some(message) = recall(entry) else { continue };
            let transcript = message.transcript();
            let preview = text::squeeze(text::first_tokens(&transcript, PREVIEW_TOKENS));
            let _ = writeln!(index.text, "{} {preview}", entry_path(session.id(entry)));
        }
        Ok(index)
    }

    /// No command can reach this text, so a line that is too long for one call has to become several.
    ///
    /// Returns whether any line was that long.
    pub fn break_lines(&mut self, max_bytes: usize) -> bool {
        let mut broken = String::new();
        for mut line in self.text.split_inclusive('\n') {
            while line.len() > max_bytes {
                let (start, rest) = line.split_at(line.floor_char_boundary(max_bytes - 1));
                broken += start;
                broken.push('\n');
                line = rest;
            }
            broken += line;
        }
        let has_changed = broken.len() != self.text.len();
        self.text = broken;
        has_changed
    }
}

fn whole_text(session: &Session, entry: EntryRef, message: &Message) -> String {
    match message {
        Message::Assistant(_) => message.transcript(),
        // A compaction refers to this entry for the requests that it stands for.
        Message::BranchSummary(_) => {
            let mut text = message.text();
            let summary = session.read::<BranchSummary>(entry);
            for request in summary.map(|summary| summary.requests()).unwrap_or_default() {
                text += &format!("\n\n[user] {request}");
            }
            text
        }
        _ => message.text(),
    }
}
