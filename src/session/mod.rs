//! The session tree, in pi's format, version 3. Append-only; knows nothing of providers.
//!
//! Opening a file only indexes it. An entry is decoded when something asks for it.

mod context;
mod copy;
mod cursors;
mod drafts;
pub mod entry;
mod file;
mod folds;
mod head;
mod index;
mod listing;
mod log;
mod migrate;
mod recorder;
mod reservation;
mod savings;
pub mod store;
mod views;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use context::{Context, Item};
use cursors::Cursors;
use entry::{Body, Custom, Kind};
pub use folds::{Fold, INDEX_NAME, entry_path, in_entry_path};
pub use index::EntryRef;
use index::Index;
use log::Log;
pub use recorder::Recorder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use views::RunningTotals;

use crate::os::log_file::SyncJob;
use crate::protocol::{ErrorCode, Failure, Message, SessionHeader, iso_time, json, now_ms};

const FORMAT_VERSION: u32 = 3;

pub struct Session {
    header: SessionHeader,
    log: Log,
    /// Shared with snapshots, and copied if an entry is appended while one is in use.
    index: Arc<Index>,
    leaf: Option<EntryRef>,
    context: Context,
    cursors: Cursors,
    totals: RunningTotals,
}

impl Session {
    /// An empty session. `place` names its file, which is made with the first message, or keeps it in memory.
    pub fn new(
        cwd: &Path,
        id: Option<String>,
        parent: Option<String>,
        place: impl FnOnce(&SessionHeader) -> Option<PathBuf>,
    ) -> Self {
        let header = new_header(cwd, id, parent);
        Self::start(Log::without_file(place(&header)), header)
    }

    fn start(mut empty: Log, header: SessionHeader) -> Self {
        empty.append(|line| json::write(line, &header));
        Self::from_parts(empty, header, Index::default())
    }

    fn from_parts(log: Log, header: SessionHeader, index: Index) -> Self {
        Self {
            header,
            log,
            leaf: index.last(),
            index: Arc::new(index),
            context: Context::default(),
            cursors: Cursors::default(),
            totals: Default::default(),
        }
    }

    /// Opens a file as its one writer. An absent or empty file becomes a new session in `cwd`.
    pub fn open(path: &Path, cwd: &Path) -> Result<Self, Failure> {
        let log = Log::open(path)?.unwrap_or_else(|| Log::without_file(Some(path.to_owned())));
        if log.is_empty() {
            Ok(Self::start(log, new_header(cwd, None, None)))
        } else {
            Self::load(log)
        }
    }

    /// Reads a file that somebody else may be writing. What is appended stays in memory.
    pub fn view(path: &Path) -> Result<Self, Failure> {
        Self::load(Log::view(path)?)
    }

    fn load(mut log: Log) -> Result<Self, Failure> {
        let path = log.path().unwrap_or(Path::new("")).to_owned();
        let mut header = store::read_header(&path)?;
        match header.version.unwrap_or(1) {
            FORMAT_VERSION => {}
            1 | 2 => log = migrate::to_current(log, &mut header)?,
            newer => {
                let problem = format!("{log} has format version {newer}, which this rang cannot read");
                return Err(ErrorCode::InvalidSession.because(problem));
            }
        }
        let index = Index::build(&log).map_err(|error| Failure::io(&path, error))?;
        let mut session = Self::from_parts(log, header, index);
        if let Some(last) = session.leaf
            && session.is_leaf_note(last)
        {
            session.leaf = session.parent(last);
        }
        session.rebuild_context();
        Ok(session)
    }

    /// The session as it is now, for long reading on another thread. Nothing that is done to it reaches the file.
    pub fn snapshot(&self) -> Self {
        Self {
            header: self.header.clone(),
            log: self.log.snapshot(),
            index: self.index.clone(),
            leaf: self.leaf,
            context: self.context.clone(),
            cursors: self.cursors.only_in_use(),
            totals: self.totals.clone(),
        }
    }

    /// The bytes of all its lines.
    pub fn size(&self) -> u64 {
        self.log.len()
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

    /// Whether `entry` is on the active branch. `None`, the point before the first entry, always is.
    pub fn is_on_branch(&self, entry: Option<EntryRef>) -> bool {
        self.leads_to(entry, self.leaf)
    }

    /// Whether `entry` is `tip` or one of its ancestors.
    pub fn leads_to(&self, entry: Option<EntryRef>, tip: Option<EntryRef>) -> bool {
        // A parent is older than its children, so the search can end at the first one that is old enough.
        self.ancestors(tip).find(|ancestor| Some(*ancestor) <= entry) == entry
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
        self.ancestors(leaf)
            .find_map(|entry| Some((entry, self.custom(entry, custom_type)?)))
    }

    /// The data of `entry`, if it is a `custom` one of this type.
    pub fn custom<T: DeserializeOwned>(&self, entry: EntryRef, custom_type: &str) -> Option<T> {
        // Searches pass over whole branches, so the type is hashed only for the entries that could match.
        let kind = self.kind(entry);
        if !matches!(kind, Kind::Custom(_)) || kind != Kind::of_custom(custom_type) {
            return None;
        }
        // The kind holds only a hash of the type, which another type may share.
        let custom = self.read::<Custom<serde_json::Value>>(entry)?;
        if custom.custom_type != custom_type {
            return None;
        }
        T::deserialize(custom.data).ok()
    }

    /// Decodes an entry. A damaged one is `None`, with a warning.
    pub fn read<T: DeserializeOwned>(&self, entry: EntryRef) -> Option<T> {
        match self.decode(entry) {
            Ok(decoded) => Some(decoded),
            Err(error) => {
                tracing::warn!("{}: entry {} is damaged and skipped: {error}", self.log, self.id(entry));
                None
            }
        }
    }

    fn decode<T: DeserializeOwned>(&self, entry: EntryRef) -> std::io::Result<T> {
        let line = self.log.read(self.index.span(entry))?;
        json::parse(String::from_utf8_lossy(&line).as_bytes()).map_err(std::io::Error::other)
    }

    /// Appends a child of the leaf, which becomes the leaf. It reaches the file at the next [`flush`](Self::flush).
    pub fn append<T: Body>(&mut self, body: &T) -> EntryRef {
        let id = self.index.new_id();
        self.append_as(&id, body)
    }

    /// Moves to `parent` and appends there. The context, which can be long, is built only once.
    pub fn append_to<T: Body>(&mut self, parent: Option<EntryRef>, body: &T) {
        self.leaf = parent;
        self.append_line(&self.new_id(), body);
        self.rebuild_context();
    }

    /// An id for [`append_as`](Self::append_as), for an entry that has to name itself.
    pub fn new_id(&self) -> String {
        self.index.new_id()
    }

    pub fn append_as<T: Body>(&mut self, id: &str, body: &T) -> EntryRef {
        let entry = self.append_line(id, body);
        if body.kind().reshapes_context() {
            self.rebuild_context();
        }
        entry
    }

    /// Leaves the context as it is.
    fn append_line<T: Body>(&mut self, id: &str, body: &T) -> EntryRef {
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
        let kind = body.kind();
        let parent_id = self.leaf.map(|leaf| self.index.id(leaf));
        let line = Line {
            r#type: kind.entry_type(),
            id,
            parent_id,
            timestamp: iso_time(now_ms()),
            body,
        };
        let span = self.log.append(|out| json::write(out, &line));
        let entry = Arc::make_mut(&mut self.index).push(kind, id, self.leaf, span);
        self.leaf = Some(entry);
        self.cursors.note_append();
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
            self.append_message(context::interrupted_result(&call));
        }
    }

    /// Makes `entry` the leaf. The file learns of it with the next entry.
    pub fn move_to(&mut self, entry: Option<EntryRef>) {
        self.leaf = entry;
        self.rebuild_context();
    }

    /// Moves the leaf and notes that in the file, so that it is still there after a restart.
    pub fn navigate(&mut self, mut entry: Option<EntryRef>) {
        // An earlier note is never the leaf itself: at the end of a copied branch, it would point to its parent.
        while let Some(note) = entry.filter(|entry| self.is_leaf_note(*entry)) {
            entry = self.parent(note);
        }
        self.leaf = entry;
        self.append_custom(entry::LEAF, ());
        self.move_to(entry);
    }

    fn is_leaf_note(&self, entry: EntryRef) -> bool {
        self.custom::<()>(entry, entry::LEAF).is_some()
    }

    fn rebuild_context(&mut self) {
        let previous = std::mem::take(&mut self.context);
        self.context = Context::build(self, self.leaf, previous);
    }

    /// Writes what was appended. After a failure it stays in memory, and the next flush goes on where this one stopped.
    pub fn flush(&mut self) -> Result<(), Failure> {
        self.point_to_main_branch();
        if !self.log.has_file() && !self.index.has_messages() {
            return Ok(());
        }
        let flushed = self
            .log
            .flush(|from, by| Arc::make_mut(&mut self.index).shift(from, by));
        flushed.map_err(|error| self.not_saved(error))
    }

    fn not_saved(&self, error: std::io::Error) -> Failure {
        ErrorCode::IoError.because(why_not_saved(&self.log, &error))
    }

    /// What makes the flushed entries survive a power cut. `None` once that has succeeded for all of them.
    pub fn sync_job(&self) -> Option<SyncJob> {
        self.log.sync_job()
    }

    /// Makes this session the one writer of its path, even if no file is there yet.
    pub fn lock(&mut self, state_dir: &Path) -> Result<(), Failure> {
        self.log.lock(state_dir)
    }

    /// Lets another session open the path.
    pub fn unlock(&mut self) {
        self.log.unlock();
    }
}

fn new_header(cwd: &Path, id: Option<String>, parent: Option<String>) -> SessionHeader {
    SessionHeader {
        version: Some(FORMAT_VERSION),
        id: id.unwrap_or_else(|| uuid::Uuid::now_v7().to_string()),
        timestamp: iso_time(now_ms()),
        cwd: cwd.to_string_lossy().into(),
        parent_session: parent,
    }
}

/// Why a session cannot be saved to `place`, and what to do if that is read-only.
pub fn why_not_saved(place: &dyn std::fmt::Display, error: &std::io::Error) -> String {
    let cause = format!("Could not save the session to {place}: {error}");
    if !crate::config::files::is_refused_write(error) {
        return cause;
    }
    format!(
        "{cause}. Pass --no-session to save nothing, or name a writable folder with --session-dir, or with \
         PI_CODING_AGENT_DIR for all that rang keeps."
    )
}
