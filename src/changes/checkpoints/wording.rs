//! The phrases that notices, handoffs and errors share.

const MAX_NAMES_SHOWN: usize = 10;

/// The first few of `names` on one line, and a count of the rest.
pub fn listed(names: &[String]) -> String {
    let shown = &names[..names.len().min(MAX_NAMES_SHOWN)];
    let mut line = shown.join(", ").replace('\n', "\\n");
    if names.len() > shown.len() {
        line += &format!(" and {} more", names.len() - shown.len());
    }
    line
}

pub fn how_to_get_back(checkpoint_id: &str) -> String {
    format!(
        "To get them back, rewind to checkpoint {checkpoint_id}: `rang undo {checkpoint_id}`, or /undo in rang-tui."
    )
}
