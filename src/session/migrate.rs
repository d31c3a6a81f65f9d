//! Brings pi's files of versions 1 and 2 to version 3, as pi itself does when it opens them.

use serde_json::Value;

use super::FORMAT_VERSION;
use super::log::Log;
use crate::config::files;
use crate::protocol::{ErrorCode, Failure, Object, SessionHeader, json};

/// Replaces the file in one step, unless it is only being viewed. Lines that cannot be read are kept as they are.
pub(super) fn to_current(old: Log, header: &mut SessionHeader) -> Result<Log, Failure> {
    let path = old.path().map(std::path::Path::to_owned).unwrap_or_default();
    let is_linear = header.version.replace(FORMAT_VERSION).unwrap_or(1) == 1;
    let (mut new, mut position) = (Log::without_file(None), 0);
    let migrated = old.for_each_line(|line, _| {
        let text = String::from_utf8_lossy(line);
        let Ok(mut entry) = json::parse::<Object>(text.trim_start_matches('\u{feff}').as_bytes()) else {
            new.append(|out| out.extend_from_slice(line));
            return;
        };
        if position == 0 {
            entry.shift_insert(1.min(entry.len()), "version".into(), FORMAT_VERSION.into());
        } else if is_linear {
            link(&mut entry, position);
        }
        if let Some(role) = entry.get_mut("message").and_then(|message| message.get_mut("role"))
            && role == "hookMessage"
        {
            *role = "custom".into();
        }
        position += 1;
        new.append(|out| json::write(out, &entry));
    });
    migrated.map_err(|error| Failure::io(&path, error))?;
    if old.is_read_only() {
        return Ok(new);
    }
    new.read(0..new.len())
        .and_then(|bytes| files::replace(&path, &bytes, files::PRIVATE))
        .map_err(|error| Failure::io(&path, error))?;
    drop(old);
    Log::open(&path)?.ok_or_else(|| ErrorCode::NotFound.because(format!("{} has vanished", path.display())))
}

/// Version 1 has no ids: each entry follows the one before, and a compaction counts lines from the header.
fn link(entry: &mut Object, position: u64) {
    let id = |position: u64| Value::from(format!("{position:08x}"));
    entry.shift_remove("id");
    entry.shift_remove("parentId");
    let after_type = 1.min(entry.len());
    entry.shift_insert(
        after_type,
        "parentId".into(),
        if position > 1 { id(position - 1) } else { Value::Null },
    );
    entry.shift_insert(after_type, "id".into(), id(position));
    if let Some(kept) = entry
        .shift_remove("firstKeptEntryIndex")
        .as_ref()
        .and_then(Value::as_u64)
    {
        entry.insert("firstKeptEntryId".into(), id(kept.max(1)));
    }
}
