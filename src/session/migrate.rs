//! Brings pi's files of versions 1 and 2 to version 3, as pi itself does when it opens them.

use std::io;
use std::path::Path;

use serde_json::Value;

use super::FORMAT_VERSION;
use super::log::Log;
use crate::config::files;
use crate::protocol::{ErrorCode, Failure, Object, SessionHeader, json};

/// Replaces the file in one step, unless it is only being viewed. Lines that cannot be read are kept as they are.
pub(super) fn to_current(old: Log, header: &mut SessionHeader) -> Result<Log, Failure> {
    let path = old.path().map(Path::to_owned).unwrap_or_default();
    let failed = |error| Failure::io(&path, error);
    let version = header.version.unwrap_or(1);
    header.version = Some(FORMAT_VERSION);

    let new = migrated_lines(&old, version).map_err(failed)?;
    if old.is_read_only() {
        return Ok(new);
    }
    let bytes = new.read(0..new.len()).map_err(failed)?;
    files::replace(&path, &bytes, files::PRIVATE_MODE).map_err(failed)?;
    // The old log holds the lock.
    drop(old);
    Log::open(&path)?.ok_or_else(|| ErrorCode::NotFound.because(format!("{} has vanished", path.display())))
}

fn migrated_lines(old: &Log, version: u32) -> io::Result<Log> {
    let mut new = Log::without_file(None);
    // Counts the readable lines. The header is line 0.
    let mut position = 0;
    old.for_each_line(|line, _| {
        let text = String::from_utf8_lossy(line);
        let Ok(mut entry) = json::parse::<Object>(text.trim_start_matches('\u{feff}').as_bytes()) else {
            new.append(|out| out.extend_from_slice(line));
            return;
        };
        if position == 0 {
            insert_after_type(&mut entry, "version", FORMAT_VERSION.into());
        } else if version == 1 {
            add_ids(&mut entry, position);
        }
        if let Some(role) = entry.get_mut("message").and_then(|message| message.get_mut("role"))
            && role == "hookMessage"
        {
            *role = "custom".into();
        }
        new.append(|out| json::write(out, &entry));
        position += 1;
    })?;
    Ok(new)
}

/// Version 1 has no ids: each entry follows the one before, and a compaction counts lines from the header.
fn add_ids(entry: &mut Object, position: u64) {
    let id_at = |position: u64| Value::from(format!("{position:08x}"));
    let parent = if position > 1 { id_at(position - 1) } else { Value::Null };
    insert_after_type(entry, "parentId", parent);
    insert_after_type(entry, "id", id_at(position));
    if let Some(first_kept) = entry.shift_remove("firstKeptEntryIndex")
        && let Some(first_kept) = first_kept.as_u64()
    {
        entry.insert("firstKeptEntryId".into(), id_at(first_kept.max(1)));
    }
}

/// The index reads only the start of each line, so these fields must come before the bulk.
fn insert_after_type(entry: &mut Object, name: &str, value: Value) {
    entry.shift_remove(name);
    entry.shift_insert(entry.len().min(1), name.into(), value);
}
