//! Reading the files that users write, and replacing files without ever leaving half of one.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::os::off_thread;
use crate::protocol::{ErrorCode, Failure, Object, json};

/// No settings file, instruction file, skill or template has reason to be larger.
const MAX_BYTES: u64 = 8 << 20;
/// A file is checked again after each mistake. Past this many, whole top-level fields are dropped to bound that work.
const MAX_SINGLE_MISTAKES: usize = 20;
/// Links can form a loop, so only this many are followed, as in Linux.
const MAX_LINKS: u32 = 40;
/// A process holds a lock only while it saves a small file, unless it has been suspended.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);
const LOCK_RETRY: Duration = Duration::from_millis(2);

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
            let mut keys = Vec::new();
            for segment in error.path() {
                let serde_path_to_error::Segment::Map { key } = segment else {
                    break;
                };
                keys.push(key.as_str());
            }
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

/// Removes the field that `keys` lead to, and returns its value.
fn remove_field(mut object: &mut Value, keys: &[&str]) -> Option<Value> {
    let (last, parents) = keys.split_last()?;
    for key in parents {
        object = object.get_mut(key)?;
    }
    // The order of the other fields matters: the last permission rule that matches wins.
    object.as_object_mut()?.shift_remove(*last)
}

/// A text file with LF line endings, however it was saved.
pub fn read_text(path: &Path, findings: &mut Findings) -> io::Result<String> {
    // Opening a named pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    read_text_from(File::open(path)?, path, findings)
}

/// Like [`read_text`], for something that is open already. `path` names it in a warning.
pub fn read_text_from(source: impl io::Read, path: &Path, findings: &mut Findings) -> io::Result<String> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut source.take(MAX_BYTES + 1), &mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        let problem = format!("larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(io::Error::other(problem));
    }
    let (text, _, replaced) = encoding_rs::UTF_8.decode(&bytes);
    if replaced {
        findings.warn(path, "bytes that are not UTF-8 were replaced");
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Parses JSON that may hold comments and trailing commas. No text at all is an empty object.
pub fn parse_object(text: &str) -> Result<Object, String> {
    let parsed = jsonc_parser::parse_to_serde_value::<Option<Object>>(text, &Default::default());
    parsed.map(Option::unwrap_or_default).map_err(|error| error.to_string())
}

/// Changes a JSON file of rang's own under a lock, keeping its other keys. A broken file is left as it is.
pub async fn update_object(path: PathBuf, change: impl FnOnce(&mut Object) + Send + 'static) -> Result<(), Failure> {
    off_thread(move || update_under_lock(&path, change)).await
}

fn update_under_lock(path: &Path, change: impl FnOnce(&mut Object)) -> Result<(), Failure> {
    let failed = |error| Failure::io(path, error);
    let folder = path.parent().unwrap_or(Path::new("."));
    create_private_dir(folder).map_err(failed)?;
    let _lock = lock_folder(folder).map_err(failed)?;
    let text = match read_text(path, &mut Findings::default()) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other.map_err(failed)?,
    };
    let mut object = parse_object(&text)
        .map_err(|problem| ErrorCode::InvalidConfig.because(format!("{}: {problem}", path.display())))?;
    change(&mut object);
    let text = serde_json::to_string_pretty(&object).unwrap_or_else(|_| json::to_string(&object));
    replace(path, format!("{text}\n").as_bytes(), PRIVATE).map_err(failed)
}

/// The lock lasts as long as the returned file.
fn lock_folder(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(LOCK_RETRY),
            Err(TryLockError::WouldBlock) => return Err(io::Error::other("another process holds its lock")),
        }
    }
}

pub fn create_private_dir(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// The mode of a new file that only its owner may use.
pub const PRIVATE: u32 = 0o600;
/// The mode of a new file that the umask alone restricts.
pub const ORDINARY: u32 = 0o666;

/// Gives `path` this content, or leaves it as it was. Links, owner and mode survive.
pub fn replace(path: &Path, content: &[u8], new_mode: u32) -> io::Result<()> {
    let target = real_path(path);
    let old = match fs::metadata(&target) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        other => Some(other?),
    };
    if let Some(old) = &old {
        if !old.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        // A rename would get past a read-only mode.
        rustix::fs::access(&target, rustix::fs::Access::WRITE_OK)?;
        if old.nlink() > 1 {
            return overwrite(&target, content);
        }
    }
    let renamed = (|| {
        let mut draft = tempfile::Builder::new()
            .prefix(".rang-")
            .permissions(Permissions::from_mode(if old.is_some() { PRIVATE } else { new_mode }))
            .tempfile_in(target.parent().unwrap_or(Path::new("/")))?;
        draft.as_file_mut().write_all(content)?;
        if let Some(old) = &old {
            std::os::unix::fs::fchown(draft.as_file(), Some(old.uid()), Some(old.gid()))?;
            draft.as_file().set_permissions(old.permissions())?;
            draft.as_file().sync_data()?;
        }
        draft.persist(&target).map(drop).map_err(|error| error.error)
    })();
    match renamed {
        // The file is another user's, or its folder is read-only, or it is a mount point.
        Err(error)
            if old.is_some() && matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy) =>
        {
            overwrite(&target, content)
        }
        other => other,
    }
}

/// Writes in place. The file grows first, so that a full disk strikes before any old byte is gone.
fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    use std::os::unix::fs::FileExt;
    let file = File::options().write(true).open(path)?;
    let old_length = file.metadata()?.len();
    let (within, beyond) = content.split_at(content.len().min(old_length as usize));
    if let Err(error) = file.write_all_at(beyond, old_length) {
        file.set_len(old_length)?;
        return Err(error);
    }
    file.write_all_at(within, 0)?;
    file.set_len(content.len() as u64)
}

/// Where an absolute `path` leads once links and `..` are followed, even if its end does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let mut links_left = MAX_LINKS;
    fs::canonicalize(path).unwrap_or_else(|_| follow_links(path, &mut links_left))
}

fn follow_links(path: &Path, links_left: &mut u32) -> PathBuf {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == std::path::Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        if *links_left > 0
            && let Ok(target) = fs::read_link(&real)
        {
            *links_left -= 1;
            real.pop();
            real = follow_links(&real.join(target), links_left);
        }
    }
    real
}
