//! Describes saved sessions for a picker, from the start and the end of each file.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

use super::entry::{Kind, MessageEntry, SessionInfo, Stamped};
use super::head::Head;
use crate::protocol::reply::SavedSession;
use crate::protocol::{SessionHeader, iso_time, json};

/// A file is searched in pieces of this size.
pub(super) const BUFFER_BYTES: usize = 128 << 10;
const FIRST_MESSAGE_CHARS: usize = 200;
/// Inside a JSON string the quotes would be escaped, so a message's text cannot pass for this.
const NAME_MARK: &[u8] = b"\"session_info\"";
/// The line of a name reaches no further than this to either side of the mark.
const NAME_REACH: u64 = 4096;

pub(super) fn describe(path: &Path, header: &SessionHeader, buffer: &mut [u8]) -> io::Result<SavedSession> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let length = metadata.len();
    let name = last_name(&file, length, buffer)?;

    let file_time = metadata
        .modified()?
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let mut modified = file_time.as_millis() as i64;
    // Naming a session is no work on it, and must not move it to the top of the list.
    if name.is_some() {
        modified = time_before_naming(&file, length, buffer)?.unwrap_or(modified);
    }
    Ok(SavedSession {
        session_path: path.to_string_lossy().into(),
        id: header.id.clone(),
        cwd: header.cwd.clone(),
        name,
        first_message: first_message(&file),
        parent_session: header.parent_session.clone(),
        created: header.timestamp.clone(),
        modified: iso_time(modified),
        bytes: length,
    })
}

fn has_kind(line: &[u8], kind: Kind) -> bool {
    Head::read(line).is_some_and(|head| head.kind() == kind)
}

fn first_message(file: &File) -> Option<String> {
    for line in BufReader::new(file).split(b'\n') {
        let line = line.ok()?;
        if has_kind(&line, Kind::User)
            && let Ok(entry) = json::parse::<MessageEntry>(&line)
        {
            return Some(entry.message.text().chars().take(FIRST_MESSAGE_CHARS).collect());
        }
    }
    None
}

/// If the file ends with names, the time of the entry before them.
fn time_before_naming(file: &File, length: u64, buffer: &mut [u8]) -> io::Result<Option<i64>> {
    let end = read_before(file, length, buffer)?;
    let mut lines = end.trim_ascii_end().rsplit(|byte| *byte == b'\n');
    if !lines.next().is_some_and(|last| has_kind(last, Kind::SessionInfo)) {
        return Ok(None);
    }
    let earlier = lines
        .find(|line| !has_kind(line, Kind::SessionInfo))
        .unwrap_or_default();
    Ok(json::parse::<Stamped<()>>(earlier).ok().map(|entry| entry.unix_ms()))
}

/// A name can be anywhere in the file, so this searches from the end until it finds one.
fn last_name(file: &File, length: u64, buffer: &mut [u8]) -> io::Result<Option<String>> {
    let finder = memchr::memmem::Finder::new(NAME_MARK);
    let mut end = length;
    loop {
        let chunk = read_before(file, end, buffer)?;
        let start = end - chunk.len() as u64;
        // Searching forwards is much faster than searching backwards.
        let marks: Vec<usize> = finder.find_iter(chunk).collect();
        for mark in marks.into_iter().rev() {
            if let Some(info) = session_info_around(file, length, start + mark as u64)? {
                return Ok(info.name.filter(|name| !name.is_empty()));
            }
        }
        if start == 0 {
            return Ok(None);
        }
        // The chunks overlap, since a mark may lie across their border.
        end = start + NAME_MARK.len() as u64;
    }
}

/// The line that holds the offset `mark`, if it is a `session_info` entry.
fn session_info_around(file: &File, length: u64, mark: u64) -> io::Result<Option<SessionInfo>> {
    let start = mark.saturating_sub(NAME_REACH);
    let end = length.min(mark + NAME_REACH);
    let mut around = vec![0; (end - start) as usize];
    file.read_exact_at(&mut around, start)?;

    let before_mark = &around[..(mark - start) as usize];
    let line_start = memchr::memrchr(b'\n', before_mark).map_or(0, |line_break| line_break + 1);
    let line = around[line_start..]
        .split(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default();
    if !has_kind(line, Kind::SessionInfo) {
        return Ok(None);
    }
    Ok(json::parse(line).ok())
}

/// As many of the bytes before the offset `end` as fit in `buffer`.
fn read_before<'a>(file: &File, end: u64, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let start = end.saturating_sub(buffer.len() as u64);
    let chunk = &mut buffer[..(end - start) as usize];
    file.read_exact_at(chunk, start)?;
    Ok(chunk)
}
