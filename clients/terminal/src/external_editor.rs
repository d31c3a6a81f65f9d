//! The user's own text editor.

use std::io::{self, Write};
use std::process::Command;

/// The variables may hold a command with arguments, such as `code --wait`, so a shell expands them. `$0` is the file.
const EDITOR_COMMAND: &str = r#"${VISUAL:-${EDITOR:-vi}} "$0""#;

/// Opens `text` in the editor, waits for it to exit, and returns what was saved.
pub fn edit(text: &str) -> io::Result<String> {
    let mut file = tempfile::Builder::new().prefix("rang-").suffix(".md").tempfile()?;
    file.write_all(text.as_bytes())?;
    let status = Command::new("sh")
        .args(["-c", EDITOR_COMMAND])
        .arg(file.path())
        .status()?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    std::fs::read_to_string(file.path())
}
