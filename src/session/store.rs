//! Where session files live, and what can be told of them without opening them for writing.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::entry::{Kind, MessageEntry, SessionInfo};
use super::head::Head;
use super::log::Log;
use crate::config::{Config, Environment, Options};
use crate::protocol::reply::SavedSession;
use crate::protocol::{ErrorCode, Failure, SessionHeader, iso_time, json, text};

const MAX_HEADER_BYTES: u64 = 64 << 10;
/// File systems refuse longer names.
const MAX_NAME_BYTES: usize = 255;

/// The folder of one working folder's sessions.
pub struct Store {
    folder: PathBuf,
    /// The working folder. Others' sessions can be in the same place, if the user chose it or the names collide.
    cwd: PathBuf,
}

impl Store {
    pub fn of(env: &Environment, options: &Options, config: &Config, cwd: &Path) -> Self {
        let chosen = options
            .session_dir
            .as_deref()
            .or(env.var("PI_CODING_AGENT_SESSION_DIR").map(Path::new));
        let chosen = chosen.map(|folder| env.resolve(&env.cwd, folder));
        let set = || {
            config
                .settings
                .session_dir
                .as_ref()
                .map(|folder| env.resolve(cwd, folder))
        };
        let folder = chosen
            .or_else(set)
            .unwrap_or_else(|| env.agent_dir.join("sessions").join(folder_name(cwd)));
        Self {
            folder,
            cwd: cwd.to_owned(),
        }
    }

    pub fn path_for(&self, header: &SessionHeader) -> PathBuf {
        self.folder.join(format!(
            "{}_{}.jsonl",
            header.timestamp.replace([':', '.'], "-"),
            header.id
        ))
    }

    /// The sessions of this working folder, last changed first.
    pub fn headers(&self) -> impl Iterator<Item = (PathBuf, SessionHeader)> {
        let headers = files_in(&self.folder)
            .into_iter()
            .filter_map(|path| Some((read_header(&path).ok()?, path)));
        headers
            .filter(|(header, _)| header.cwd.is_empty() || Path::new(&header.cwd) == self.cwd)
            .map(|(header, path)| (path, header))
    }

    /// The one session whose id is or starts with `prefix`: of this working folder, or failing that of any.
    pub fn find(&self, env: &Environment, prefix: &str) -> Result<PathBuf, Failure> {
        let here = self.headers().filter(|(_, header)| header.id.starts_with(prefix));
        let mut here: Vec<_> = here.collect();
        if here.iter().any(|(_, header)| header.id == prefix) {
            here.retain(|(_, header)| header.id == prefix);
        }
        let mut found: Vec<_> = here.into_iter().map(|(path, _)| path).collect();
        if found.is_empty() {
            let folders = fs::read_dir(env.agent_dir.join("sessions"))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            let all = folders
                .chain([self.folder.clone()])
                .flat_map(|folder| files_in(&folder));
            found = all
                .filter(|path| read_header(path).is_ok_and(|header| header.id.starts_with(prefix)))
                .collect();
            found.sort();
            found.dedup();
        }
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => Err(ErrorCode::NotFound.because(format!("No session has the path or id {prefix}"))),
            count => {
                Err(ErrorCode::InvalidParams.because(format!("{count} sessions have an id that starts with {prefix}")))
            }
        }
    }

    /// Describes each session. A name can be anywhere in a file, so the files are searched on every core.
    pub fn list(&self) -> Vec<SavedSession> {
        let all: Vec<_> = self.headers().collect();
        let share = all
            .len()
            .div_ceil(std::thread::available_parallelism().map_or(1, usize::from))
            .max(8);
        std::thread::scope(|scope| {
            let describe_all = |some: &[(PathBuf, SessionHeader)]| {
                let mut buffer = vec![0; 128 << 10];
                some.iter()
                    .filter_map(|(path, header)| describe(path, header, &mut buffer).ok())
                    .collect::<Vec<_>>()
            };
            let workers: Vec<_> = all
                .chunks(share)
                .map(|some| scope.spawn(move || describe_all(some)))
                .collect();
            workers
                .into_iter()
                .flat_map(|worker| worker.join().unwrap_or_default())
                .collect()
        })
    }
}

/// pi's name for the folder. One that would be too long keeps its end, after a hash of the whole.
fn folder_name(cwd: &Path) -> String {
    let path = cwd.to_string_lossy();
    let name = format!(
        "--{}--",
        path.strip_prefix('/').unwrap_or(&path).replace(['/', '\\', ':'], "-")
    );
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }
    let end = text::last_bytes(&name, 200);
    format!("--{:016x}-{end}", crate::protocol::text::fingerprint(&[&path]))
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let sessions = entries.filter(|entry| entry.file_name().as_encoded_bytes().ends_with(b".jsonl"));
    let mut dated: Vec<_> = sessions
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    dated.sort();
    dated.into_iter().rev().map(|(_, path)| path).collect()
}

pub fn read_header(path: &Path) -> Result<SessionHeader, Failure> {
    let mut line = Vec::new();
    if path.metadata().map_err(|error| Failure::io(path, error))?.is_file() {
        let read = File::open(path)
            .and_then(|file| BufReader::with_capacity(1024, file.take(MAX_HEADER_BYTES)).read_until(b'\n', &mut line));
        read.map_err(|error| Failure::io(path, error))?;
    }
    let first = json::parse::<serde_json::Value>(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line));
    let header = first
        .ok()
        .filter(|first| first["type"] == "session")
        .and_then(|first| json::convert(first).ok());
    header.ok_or_else(|| ErrorCode::InvalidSession.because(format!("{} is not a session file", path.display())))
}

/// Deletes a file only if it is a session and nobody has it open.
pub fn delete(path: &Path) -> Result<SessionHeader, Failure> {
    let header = read_header(path)?;
    let _lock = Log::open(path)?;
    fs::remove_file(path).map_err(|error| Failure::io(path, error))?;
    Ok(header)
}

fn describe(path: &Path, header: &SessionHeader, buffer: &mut [u8]) -> io::Result<SavedSession> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let modified = metadata
        .modified()?
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let mut lines = BufReader::new(&file).split(b'\n').map_while(Result::ok);
    let first_message = lines.find_map(|line| {
        let message = json::parse::<MessageEntry>(&line)
            .ok()
            .filter(|entry| super::Body::kind(entry) == Kind::User)?;
        Some(message.message.text().chars().take(200).collect())
    });
    Ok(SavedSession {
        session_path: path.to_string_lossy().into(),
        id: header.id.clone(),
        cwd: header.cwd.clone(),
        name: last_name(&file, metadata.len(), buffer)?,
        first_message,
        parent_session: header.parent_session.clone(),
        created: header.timestamp.clone(),
        modified: iso_time(modified.as_millis() as i64),
        bytes: metadata.len(),
    })
}

/// Searches from the end. Inside a JSON string the quotes would be escaped, so text cannot pass for an entry.
fn last_name(file: &File, length: u64, buffer: &mut [u8]) -> io::Result<Option<String>> {
    const MARK: &[u8] = b"\"session_info\"";
    const REACH: u64 = 4096;
    let finder = memchr::memmem::Finder::new(MARK);
    let mut end = length;
    while end > MARK.len() as u64 {
        let start = end.saturating_sub(buffer.len() as u64);
        let chunk = &mut buffer[..(end - start) as usize];
        file.read_exact_at(chunk, start)?;
        for at in finder
            .find_iter(chunk)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .map(|at| start + at as u64)
        {
            let from = at.saturating_sub(REACH);
            let mut around = vec![0; ((at + REACH).min(length) - from) as usize];
            file.read_exact_at(&mut around, from)?;
            let line_start = memchr::memrchr(b'\n', &around[..(at - from) as usize]).map_or(0, |at| at + 1);
            let line = around[line_start..]
                .split(|byte| *byte == b'\n')
                .next()
                .unwrap_or_default();
            if Head::read(line).is_some_and(|head| head.kind() == Kind::SessionInfo)
                && let Ok(info) = json::parse::<SessionInfo>(line)
            {
                return Ok(info.name.filter(|name| !name.is_empty()));
            }
        }
        end = if start == 0 { 0 } else { start + MARK.len() as u64 };
    }
    Ok(None)
}
