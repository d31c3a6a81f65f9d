//! Reads files that may be absent or wrong, and collects what a user should be told about them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::protocol::Object;

/// No settings file, instruction file, skill or template has reason to be larger.
const MAX_BYTES: u64 = 8 << 20;
/// A file is checked again after each mistake. Past this many, whole top-level fields are dropped to bound that work.
const MAX_SINGLE_MISTAKES: usize = 20;

/// Which files were read, and what was wrong with them.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn warn(&mut self, path: &Path, problem: impl std::fmt::Display) {
        self.warnings.push(format!("{}: {problem}", path.display()));
    }

    /// The text of a file that may be absent. Any other trouble is a warning.
    pub fn read_text(&mut self, path: &Path) -> Option<String> {
        match self.read_optional(path) {
            Ok(text) => text,
            Err(error) => {
                self.warn(path, format_args!("{error}; skipped"));
                None
            }
        }
    }

    /// The text of a file, or `None` if there is no such file. A link that leads nowhere is an error.
    pub fn read_optional(&mut self, path: &Path) -> io::Result<Option<String>> {
        match read_text(path, self) {
            Ok(text) => {
                self.files.push(path.to_owned());
                Ok(Some(text))
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                match path.ancestors().find(|part| part.is_symlink() && !part.exists()) {
                    Some(link) => Err(io::Error::other(format!("the link {} leads nowhere", link.display()))),
                    None => Ok(None),
                }
            }
            Err(error) => Err(error),
        }
    }

    /// The JSON object in a file that may be absent or broken.
    pub fn read_object(&mut self, path: &Path) -> Object {
        let text = self.read_text(path).unwrap_or_default();
        parse_object(&text).unwrap_or_else(|problem| {
            self.warn(path, format_args!("{problem}; the file is ignored"));
            Object::new()
        })
    }

    /// Drops the fields of `object` that `T` cannot take, so that one mistake does not cost the rest of the file.
    pub fn keep_valid<T: DeserializeOwned + Default>(&mut self, path: &Path, object: &mut Value) -> T {
        let mut mistakes = 0;
        loop {
            let error = match serde_path_to_error::deserialize(&*object) {
                Ok(valid) => return valid,
                Err(error) => error,
            };
            let mut keys = leading_keys(error.path());
            mistakes += 1;
            if mistakes > MAX_SINGLE_MISTAKES {
                keys.truncate(1);
                self.warn(
                    path,
                    format_args!("{} has too many mistakes, and is ignored", keys.concat()),
                );
            } else {
                self.warn(path, format_args!("{error}; that field is ignored"));
            }
            if remove_field(object, &keys).is_none() {
                *object = Object::new().into();
                return T::default();
            }
        }
    }
}

/// The keys that lead to a mistake. They stop at a list, so a list with a bad item is dropped whole.
fn leading_keys(path: &serde_path_to_error::Path) -> Vec<&str> {
    let mut keys = Vec::new();
    for segment in path {
        let Segment::Map { key } = segment else { break };
        keys.push(key.as_str());
    }
    keys
}

/// Removes the field that `keys` lead to, and returns its value.
fn remove_field(mut object: &mut Value, keys: &[&str]) -> Option<Value> {
    let (last, parents) = keys.split_last()?;
    for key in parents {
        object = object.get_mut(key)?;
    }
    // The order of the other fields matters: the last permission rule that matches wins.
    object.as_object_mut()?.shift_remove(*last)
}

/// The text of a file, with LF line endings.
pub fn read_text(path: &Path, findings: &mut Findings) -> io::Result<String> {
    // Opening a named pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    read_text_from(File::open(path)?, path, findings)
}

/// Like [`read_text`], for something that is open already. `path` names it in a warning.
pub fn read_text_from(source: impl Read, path: &Path, findings: &mut Findings) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        let problem = format!("larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(io::Error::other(problem));
    }
    // A byte order mark is removed, and may select UTF-16.
    let (text, _encoding, has_invalid_bytes) = encoding_rs::UTF_8.decode(&bytes);
    if has_invalid_bytes {
        findings.warn(path, "bytes that are not UTF-8 were replaced");
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Parses JSON that may hold comments and trailing commas. No text at all is an empty object.
pub fn parse_object(text: &str) -> Result<Object, String> {
    match jsonc_parser::parse_to_serde_value::<Option<Object>>(text, &Default::default()) {
        Ok(object) => Ok(object.unwrap_or_default()),
        Err(error) => Err(error.to_string()),
    }
}
