//! The session tree, in pi's format, version 3. Append-only; knows nothing of providers.
//!
//! Opening a file only indexes it. An entry is decoded when something asks for it.

mod context;
pub mod entry;
mod index;
mod log;
mod migrate;
pub mod store;
mod views;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use context::{Context, Item};
use entry::{Body, Custom, Kind};
pub use index::EntryRef;
use index::{Head, Index};
use log::Log;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::protocol::reply::Totals;
use crate::protocol::{ErrorCode, Failure, Message, SessionHeader, ToolOutput, iso_time, json, now_ms};

const FORMAT_VERSION: u32 = 3;

pub struct Session {
    header: SessionHeader,
    log: Log,
    index: Index,
    leaf: Option<EntryRef>,
    context: Context,
    /// The totals of the first so many entries.
    totals: (usize, Totals),
}

impl Session {
    /// An empty session. `place` names its file, which is made with the first message, or keeps it in memory.
    pub fn new(
        cwd: &Path,
        id: Option<String>,
        parent: Option<String>,
        place: impl FnOnce(&SessionHeader) -> Option<PathBuf>,
    ) -> Self {
        let header = SessionHeader {
            version: Some(FORMAT_VERSION),
            id: id.unwrap_or_else(|| uuid::Uuid::now_v7().to_string()),
            timestamp: iso_time(now_ms()),
            cwd: cwd.to_string_lossy().into(),
            parent_session: parent,
        };
        let mut session = Self::from_parts(Log::unborn(place(&header)), header, Index::default());
        session.log.append(|line| json::write(line, &session.header));
        session
    }

    fn from_parts(log: Log, header: SessionHeader, index: Index) -> Self {
        Self {
            header,
            log,
            leaf: index.last(),
            index,
            context: Context::default(),
            totals: Default::default(),
        }
    }

    /// Opens a file as its one writer. An absent or empty file becomes a new session in `cwd`.
    pub fn open(path: &Path, cwd: &Path) -> Result<Self, Failure> {
        match Log::open(path)? {
            Some(log) if !log.is_empty() => Self::load(log),
            empty => {
                let mut session = Self::new(cwd, None, None, |_| Some(path.to_owned()));
                empty.into_iter().for_each(|log| session.log.adopt_file(log));
                Ok(session)
            }
        }
    }

    /// Reads a file that somebody else may be writing. What is appended stays in memory.
    pub fn view(path: &Path) -> Result<Self, Failure> {
        Self::load(Log::view(path)?)
    }

    fn load(mut log: Log) -> Result<Self, Failure> {
        let path = log.path().unwrap_or(Path::new("")).to_owned();
        let invalid = |why: &str| ErrorCode::InvalidSession.because(format!("{} {why}", path.display()));
        let mut header = store::read_header(&path)?;
        match header.version.unwrap_or(1) {
            FORMAT_VERSION => {}
            1 | 2 => log = migrate::to_current(log, &mut header)?,
            newer => {
                return Err(invalid(&format!(
                    "has format version {newer}, which this rang cannot read"
                )));
            }
        }
        let index = Index::build(&log).map_err(|error| Failure::io(&path, error))?;
        let mut session = Self::from_parts(log, header, index);
        if let Some(note) = session
            .leaf
            .filter(|last| session.custom::<()>(*last, entry::LEAF).is_some())
        {
            session.leaf = session.parent(note);
        }
        session.rebuild_context();
        Ok(session)
    }

    /// A new session that holds the branch up to `leaf`, with the ids unchanged.
    pub fn copy_branch(&self, leaf: Option<EntryRef>, mut copy: Self) -> Result<Self, Failure> {
        let mut branch: Vec<_> = self.index.ancestors(leaf).collect();
        branch.reverse();
        for entry in branch {
            let Some(line) = self.raw(entry) else { continue };
            let span = copy.log.append(|out| out.extend_from_slice(line.get().as_bytes()));
            copy.leaf = Some(copy.index.push(self.kind(entry), self.id(entry), copy.leaf, span));
            copy.flush_if_large()?;
        }
        copy.rebuild_context();
        copy.flush()?;
        Ok(copy)
    }

    pub fn header(&self) -> &SessionHeader {
        &self.header
    }

    /// The file, which may not exist yet.
    pub fn path(&self) -> Option<&Path> {
        self.log.path()
    }

    pub fn leaf(&self) -> Option<EntryRef> {
        self.leaf
    }

    pub fn leaf_id(&self) -> Option<String> {
        self.leaf.map(|leaf| self.id(leaf).to_owned())
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn id(&self, entry: EntryRef) -> &str {
        self.index.id(entry)
    }

    pub fn kind(&self, entry: EntryRef) -> Kind {
        self.index.kind(entry)
    }

    pub fn parent(&self, entry: EntryRef) -> Option<EntryRef> {
        self.index.parent(entry)
    }

    pub fn find(&self, id: &str) -> Result<EntryRef, Failure> {
        self.index
            .find(id)
            .ok_or_else(|| ErrorCode::NotFound.because(format!("Entry not found: {id}")))
    }

    /// Every entry, in the order that they were appended.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = EntryRef> + use<> {
        self.index.all()
    }

    /// `from`, its parent, and so on to the root.
    pub fn ancestors(&self, from: Option<EntryRef>) -> impl Iterator<Item = EntryRef> {
        self.index.ancestors(from)
    }

    /// The entries after `base` on the way to `tip`, oldest first.
    pub fn between(&self, base: Option<EntryRef>, tip: Option<EntryRef>) -> Vec<EntryRef> {
        let mut entries: Vec<_> = self.ancestors(tip).take_while(|entry| Some(*entry) > base).collect();
        entries.reverse();
        entries
    }

    pub fn is_on_branch(&self, entry: Option<EntryRef>) -> bool {
        self.ancestors(self.leaf).find(|ancestor| Some(*ancestor) <= entry) == entry
    }

    /// The newest entry of a kind on the active branch.
    pub fn latest(&self, kind: Kind) -> Option<EntryRef> {
        self.ancestors(self.leaf).find(|entry| self.kind(*entry) == kind)
    }

    /// The newest `custom` entry of this type on the active branch.
    pub fn latest_custom<T: DeserializeOwned>(&self, custom_type: &str) -> Option<(EntryRef, T)> {
        self.latest_custom_from(self.leaf, custom_type)
    }

    pub fn latest_custom_from<T: DeserializeOwned>(
        &self,
        leaf: Option<EntryRef>,
        custom_type: &str,
    ) -> Option<(EntryRef, T)> {
        let kind = Kind::of("custom", Some(custom_type));
        let mut candidates = self.ancestors(leaf).filter(|entry| self.kind(*entry) == kind);
        candidates.find_map(|entry| Some((entry, self.custom(entry, custom_type)?)))
    }

    /// The data of `entry`, if it is a `custom` one of this type.
    pub fn custom<T: DeserializeOwned>(&self, entry: EntryRef, custom_type: &str) -> Option<T> {
        let is_candidate = self.kind(entry) == Kind::of("custom", Some(custom_type));
        let custom = is_candidate.then(|| self.read::<Custom<serde_json::Value>>(entry))??;
        (custom.custom_type == custom_type).then(|| T::deserialize(custom.data).ok())?
    }

    /// Decodes an entry. A damaged one is `None`, with a warning.
    pub fn read<T: DeserializeOwned>(&self, entry: EntryRef) -> Option<T> {
        let line = self.log.read(self.index.span(entry)).map_err(|error| error.to_string());
        let decoded = line
            .and_then(|line| json::parse(String::from_utf8_lossy(&line).as_bytes()).map_err(|error| error.to_string()));
        decoded
            .map_err(|why| tracing::warn!("{}: entry {} is damaged and skipped: {why}", self.log, self.id(entry)))
            .ok()
    }

    /// Appends a child of the leaf, which becomes the leaf. It reaches the file at the next [`flush`](Self::flush).
    pub fn append<T: Body>(&mut self, body: &T) -> EntryRef {
        let id = self.index.new_id();
        self.append_as(&id, body)
    }

    /// An id for [`append_as`](Self::append_as), for an entry that has to name itself.
    pub fn new_id(&self) -> String {
        self.index.new_id()
    }

    pub fn append_as<T: Body>(&mut self, id: &str, body: &T) -> EntryRef {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Line<'a, T> {
            r#type: &'a str,
            id: &'a str,
            parent_id: Option<&'a str>,
            timestamp: String,
            #[serde(flatten)]
            body: &'a T,
        }
        let (kind, parent_id) = (body.kind(), self.leaf.map(|leaf| self.index.id(leaf)));
        let line = Line {
            r#type: kind.entry_type(),
            id,
            parent_id,
            timestamp: iso_time(now_ms()),
            body,
        };
        let span = self.log.append(|out| json::write(out, &line));
        let entry = self.index.push(kind, id, self.leaf, span);
        self.leaf = Some(entry);
        if kind.reshapes_context() {
            self.rebuild_context();
        }
        entry
    }

    pub fn append_custom(&mut self, custom_type: &str, data: impl Serialize) -> EntryRef {
        self.append(&Custom {
            custom_type: custom_type.to_owned(),
            data,
        })
    }

    pub fn append_message(&mut self, message: Arc<Message>) -> EntryRef {
        if message.as_tool_result().is_none() {
            self.answer_open_calls();
        }
        let entry = match &*message {
            Message::Custom(custom) => self.append(&entry::CustomMessage::from(custom)),
            _ => self.append(&entry::MessageEntry {
                message: message.clone(),
            }),
        };
        self.context.push(Some(entry), message);
        entry
    }

    /// Gives an error result to each call that a killed process left without one. Nothing runs again.
    pub fn answer_open_calls(&mut self) {
        for call in self.context.open_calls() {
            self.append_message(Arc::new(Message::tool_result(
                &call,
                &ToolOutput::error(context::INTERRUPTED),
            )));
        }
    }

    /// Makes `entry` the leaf. The file learns of it with the next entry.
    pub fn move_to(&mut self, entry: Option<EntryRef>) {
        self.leaf = entry;
        self.rebuild_context();
    }

    /// Moves the leaf and notes that in the file, so that it is still there after a restart.
    pub fn navigate(&mut self, entry: Option<EntryRef>) {
        self.leaf = entry;
        self.append_custom(entry::LEAF, ());
        self.move_to(entry);
    }

    fn rebuild_context(&mut self) {
        let previous = std::mem::take(&mut self.context);
        self.context = Context::build(self, self.leaf, previous);
    }

    /// Writes what was appended. After a failure it stays in memory, and the next flush goes on where this one stopped.
    pub fn flush(&mut self) -> Result<(), Failure> {
        if !self.log.exists() && !self.index.has_messages() {
            return Ok(());
        }
        let index = &mut self.index;
        let flushed = self.log.flush(|from, by| index.shift(from, by));
        flushed
            .map_err(|error| ErrorCode::IoError.because(format!("Could not save the session to {}: {error}", self.log)))
    }

    fn flush_if_large(&mut self) -> Result<(), Failure> {
        if self.log.unwritten() > 1 << 20 {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// What makes the flushed entries survive a power cut, if there are new ones. It blocks.
    pub fn take_sync(&mut self) -> Option<impl FnOnce() -> std::io::Result<()> + Send + use<>> {
        self.log.take_sync()
    }

    /// Lets another session open the file, or takes it back.
    pub fn set_locked(&self, locked: bool) -> Result<(), Failure> {
        self.log.set_locked(locked)
    }
}
