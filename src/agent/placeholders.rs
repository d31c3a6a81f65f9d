//! Keeps the placeholders of redaction out of files. A model that writes one back destroys the secret behind it.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::changes::Effect;
use crate::models::Secrets;
use crate::os::{nofollow, off_thread};
use crate::protocol::{ToolCall, json};
use crate::tools::Builtin;
use crate::tools::encoding::Encoding;

/// Why the call must not run, and how the model can go on.
pub(super) async fn refusal(secrets: &Arc<Secrets>, effect: &Effect, call: &ToolCall) -> Option<String> {
    let placeholder = match effect {
        Effect::Command(command) if command.may_write => secrets.placeholder_in(call.argument("command")?)?,
        Effect::Changes(path) => {
            let placeholder = secrets.placeholder_in(&json::to_string(&call.arguments))?;
            let is_edit = call.name == Builtin::Edit.name();
            let secrets = secrets.clone();
            let path = path.clone();
            let is_literal = move || {
                let text = read_decoded(&path);
                let is_in_file = memchr::memmem::find(&text, placeholder.as_bytes()).is_some();
                // An edit touches only what it quotes, but a write would replace the file's secrets too.
                is_in_file && (is_edit || !secrets.occur_in(&text))
            };
            if off_thread(is_literal).await {
                return None;
            }
            placeholder
        }
        _ => return None,
    };
    let (start, end) = placeholder.split_at(placeholder.len() / 2);
    Some(format!(
        "The call did not run: {placeholder} stands for a key or password that is hidden from you, and would be \
         written in its place. To change a file that has one, call edit with an oldText and a newText that both end \
         before the placeholder or both start after it. To carry the value elsewhere, let a command copy it, as cp \
         or grep can. If you mean these very words, let a command join them: '{start}''{end}'."
    ))
}

/// The text of a file, whatever its byte order mark. Empty if it cannot be read.
fn read_decoded(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Ok(mut file) = nofollow::open(path) {
        let _ = file.read_to_end(&mut bytes);
    }
    Encoding::of(&bytes).decode(&bytes).unwrap_or_default().into_owned()
}
