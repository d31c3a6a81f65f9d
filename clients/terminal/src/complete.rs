//! What the word at the cursor could become: a slash command, or a path.

use std::path::{Path, PathBuf};

use crate::text;

/// An `@` search looks at no more files than this, so that it answers at once in any folder.
const MAX_SEARCHED: usize = 30_000;
const MAX_OFFERED: usize = 200;

#[derive(Clone)]
pub struct Candidate {
    /// What replaces the word.
    pub text: String,
    pub about: String,
}

#[derive(Default)]
pub struct Completer {
    pub cwd: PathBuf,
    /// Each with its slash.
    pub commands: Vec<Candidate>,
    /// The project's files, kept while one `@` word is typed.
    files: Option<Vec<String>>,
}

impl Completer {
    /// What is offered unasked for `word`, which ends `line`.
    pub fn offer(&mut self, line: &str, word: &str) -> Vec<Candidate> {
        if let Some(query) = word.strip_prefix('@') {
            return self.search(query);
        }
        self.files = None;
        let lead = line[..line.len() - word.len()].trim_end();
        let takes_command = line == word || lead == "/boomerang" || (lead.starts_with('/') && lead.ends_with("->"));
        let Some(name) = word.strip_prefix('/').filter(|_| takes_command) else {
            return Vec::new();
        };
        let mut found: Vec<_> = self
            .commands
            .iter()
            .filter(|command| command.text[1..].contains(name))
            .cloned()
            .collect();
        found.sort_by_key(|command| (command.text != word, !command.text.starts_with(word)));
        found
    }

    fn search(&mut self, query: &str) -> Vec<Candidate> {
        let files = self.files.get_or_insert_with(|| {
            let mut walk = ignore::WalkBuilder::new(&self.cwd);
            let entries = walk
                .hidden(false)
                .filter_entry(|entry| entry.file_name() != ".git")
                .build()
                .flatten();
            let files = entries
                .take(MAX_SEARCHED)
                .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
            files
                .filter_map(|file| Some(file.path().strip_prefix(&self.cwd).ok()?.to_str()?.to_owned()))
                .collect()
        });
        let mut found: Vec<_> = files.iter().filter(|path| text::matches(query, path)).collect();
        let is_in_name = |path: &str| text::matches(query, path.rsplit('/').next().unwrap_or(path));
        found.sort_by_cached_key(|path| (!is_in_name(path), path.len(), *path));
        found
            .into_iter()
            .take(MAX_OFFERED)
            .map(|path| file(path.clone()))
            .collect()
    }

    /// The paths that start with `word`, as in a shell.
    pub fn paths(&self, word: &str) -> Vec<Candidate> {
        let (folder, start) = word.split_at(word.rfind('/').map_or(0, |slash| slash + 1));
        let place = match folder.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.cwd.join(folder),
        };
        let name_of = |path: &Path| {
            let name = path.file_name()?.to_str()?;
            let is_wanted = name.starts_with(start) && (!name.starts_with('.') || !start.is_empty());
            is_wanted.then(|| format!("{folder}{name}{}", if path.is_dir() { "/" } else { "" }))
        };
        let mut found: Vec<_> = place
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| name_of(&entry.path()))
            .collect();
        found.sort();
        found.into_iter().map(file).collect()
    }
}

fn file(path: String) -> Candidate {
    Candidate {
        text: path,
        about: String::new(),
    }
}
