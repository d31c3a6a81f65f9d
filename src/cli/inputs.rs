//! Files named on the command line, which may be streams such as `<(...)` and `/dev/stdin`.
//!
//! A stream can be read only once, while sessions read their files again at each reload. So each one is read at
//! start, and its flag then holds the text, or the path of a copy.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::args::Cli;
use super::{Flags, bad_usage, environment};
use crate::config::{Environment, Findings, files};
use crate::models::REPLAY;
use crate::protocol::Failure;
use crate::server::stdio;

const STDIN_NAMES: [&str; 3] = ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];
/// Enough for a long session, and it stops a stream that never ends before the disk is full.
const MAX_COPY_BYTES: u64 = 1 << 30;

fn is_stdin(path: &Path) -> bool {
    STDIN_NAMES.iter().any(|name| path == Path::new(name))
}

fn is_stream(path: &Path) -> bool {
    if is_stdin(path) {
        return true;
    }
    let Ok(metadata) = fs::metadata(path) else {
        return false;
    };
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    metadata.file_type().is_fifo() || (is_descriptor && !metadata.is_dir()) || path == Path::new("/dev/null")
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    // Opening stdin by name fails if it is a socket, and would leave a redirected file to be read a second time.
    if is_stdin(path) {
        return Ok(Box::new(stdio::stdin()));
    }
    Ok(Box::new(File::open(path)?))
}

fn unreadable(path: &Path, problem: impl std::fmt::Display) -> Failure {
    bad_usage(format!("{}: {problem}", path.display()))
}

/// The text of a file or a stream.
pub(super) fn read_text(path: &Path) -> Result<String, Failure> {
    let source = open(path).map_err(|error| unreadable(path, error))?;
    files::read_text_from(source, path, &mut Findings::default()).map_err(|error| unreadable(path, error))
}

/// A private file with the content of a stream. Dropping this deletes it.
pub(super) struct StreamCopy {
    pub path: PathBuf,
    _folder: TempDir,
}

impl StreamCopy {
    /// Copies the stream into a new folder under `parent`. `None` if `path` is not a stream.
    pub fn of(path: &Path, parent: &Path) -> Result<Option<Self>, Failure> {
        if !is_stream(path) {
            return Ok(None);
        }
        Self::create(path, parent)
            .map(Some)
            .map_err(|error| unreadable(path, error))
    }

    fn create(stream: &Path, parent: &Path) -> io::Result<Self> {
        files::create_private_dir(parent)?;
        let folder = tempfile::Builder::new().prefix("rang-input-").tempdir_in(parent)?;
        let path = folder.path().join(stream.file_name().unwrap_or_default());
        // It is executable, as it may be an extension.
        let mut file = File::options().write(true).create_new(true).mode(0o700).open(&path)?;
        let length = io::copy(&mut open(stream)?.take(MAX_COPY_BYTES + 1), &mut file)?;
        if length > MAX_COPY_BYTES {
            let problem = format!("larger than the limit of {} GiB", MAX_COPY_BYTES >> 30);
            return Err(io::Error::other(problem));
        }
        Ok(Self { path, _folder: folder })
    }
}

/// Reads every stream that a session's flags name, and changes those flags. The copies must outlive the sessions.
pub(super) fn capture_streams(cli: &mut Cli) -> Result<Vec<StreamCopy>, Failure> {
    let stdin_is_taken = cli.reads_commands();
    let mut capture = Capture {
        env: environment(cli.active_flags())?,
        stdin_is_taken,
        copies: Vec::new(),
    };
    capture.flags(cli.active_flags())?;
    if let Some(session) = &mut cli.export {
        capture.file(session)?;
    }
    Ok(capture.copies)
}

struct Capture {
    env: Environment,
    stdin_is_taken: bool,
    copies: Vec<StreamCopy>,
}

impl Capture {
    fn flags(&mut self, flags: &mut Flags) -> Result<(), Failure> {
        if let Some(schema) = &flags.output_schema {
            self.claim(schema)?;
        }
        for prompt in flags.system_prompt.iter_mut().chain(&mut flags.append_system_prompt) {
            self.text(prompt)?;
        }
        for path in flags.skill.iter_mut().chain(&mut flags.prompt_template) {
            self.file(path)?;
        }
        for path in &mut flags.extension {
            // An extension runs outside the sandbox, so its copy goes where the model cannot write.
            self.copy_into(path, &self.env.state_dir())?;
        }
        // A stream cannot be appended to, so the conversation goes on in a new session file.
        if let Some(stream) = flags.session.take_if(|name| is_stream(Path::new(name))) {
            flags.fork = Some(stream);
        }
        if let Some(source) = &mut flags.fork {
            *source = self.file_name(source)?;
        }
        if let Some(model) = &mut flags.model {
            if flags.provider.as_deref() == Some(REPLAY) {
                *model = self.file_name(model)?;
            } else if let Some((REPLAY, file)) = model.split_once(':') {
                *model = format!("{REPLAY}:{}", self.file_name(file)?);
            }
        }
        Ok(())
    }

    /// Fails if `path` is stdin and something else reads that.
    fn claim(&mut self, path: &Path) -> Result<(), Failure> {
        if !is_stdin(path) {
            return Ok(());
        }
        if self.stdin_is_taken {
            return Err(unreadable(
                path,
                "stdin already carries commands or another flag's file; use <(...)",
            ));
        }
        self.stdin_is_taken = true;
        Ok(())
    }

    /// For a flag that takes text or a file.
    fn text(&mut self, value: &mut String) -> Result<(), Failure> {
        let path = Path::new(value);
        if is_stream(path) {
            self.claim(path)?;
            // With a line break at its end, the text is not taken for the name of a file.
            *value = read_text(path)? + "\n";
        }
        Ok(())
    }

    fn file(&mut self, path: &mut PathBuf) -> Result<(), Failure> {
        self.copy_into(path, &self.env.temp_dir())
    }

    fn file_name(&mut self, name: &str) -> Result<String, Failure> {
        let mut path = PathBuf::from(name);
        self.file(&mut path)?;
        Ok(path.to_string_lossy().into_owned())
    }

    fn copy_into(&mut self, path: &mut PathBuf, parent: &Path) -> Result<(), Failure> {
        self.claim(path)?;
        if let Some(copy) = StreamCopy::of(path, parent)? {
            *path = copy.path.clone();
            self.copies.push(copy);
        }
        Ok(())
    }
}
