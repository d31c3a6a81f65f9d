//! From the name that a model wrote to the file that it means.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::Workspace;

impl Workspace {
    /// The name as given wins. Only if it is absent are the spellings tried that a model tends to confuse it with.
    pub fn locate(&self, name: &str) -> PathBuf {
        let resolve = |name: &str| self.env.resolve(&self.cwd, name);
        let exists = |path: &PathBuf| path.symlink_metadata().is_ok();
        let given = resolve(name);
        if exists(&given) {
            return given;
        }
        // `@src/a.rs` is an editor's mention, unless there really is a folder `@src`.
        let is_mention = !exists(&resolve(name.split('/').next().unwrap_or(name)));
        let name = name.strip_prefix('@').filter(|_| is_mention).unwrap_or(name);
        let spaced = name.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
        let screenshot = spaced.replace(" AM.", "\u{202f}AM.").replace(" PM.", "\u{202f}PM.");
        let spellings = [name.to_owned(), spaced, screenshot, name.replace('\'', "’")];
        let forms = spellings
            .into_iter()
            .flat_map(|name| [name.clone(), name.nfc().collect(), name.nfd().collect()]);
        let is_in_known_folder = |path: &PathBuf| name.contains('/') && path.parent().is_some_and(Path::is_dir);
        forms
            .map(|name| resolve(&name))
            .find(exists)
            .or(Some(resolve(name)).filter(is_in_known_folder))
            .unwrap_or(given)
    }

    /// A path as handoffs and search results give it: relative if it is inside the working folder.
    pub fn display(&self, path: &Path) -> String {
        path.strip_prefix(&self.cwd).unwrap_or(path).to_string_lossy().into()
    }
}

/// Refuses at once what would block or never end, such as a FIFO or a device.
pub(super) fn require_file(path: &Path, name: &str) -> Result<std::fs::Metadata, String> {
    match path.metadata().map_err(|error| format!("{name}: {error}"))? {
        metadata if metadata.is_file() => Ok(metadata),
        metadata if metadata.is_dir() => Err(format!("{name} is a folder")),
        _ => Err(format!("{name} is not a regular file")),
    }
}
