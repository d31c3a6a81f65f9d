//! Gives each run a checkpoint before its first change, and tells the user what it has discarded since.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::blobs::Hash;
use super::discarded::OwnWork;
use super::handle::{Checkpoints, with_store};
use super::record::{Origin, Record};
use super::store::{self, FileLock};
use super::wording::{how_to_get_back, listed};
use super::worker::Worker;
use crate::changes::index::PREPARE_DELAY;
use crate::changes::report::Report;
use crate::config::CheckpointSettings;
use crate::host::Emitter;

/// How long an aborted run waits for its review. After that, a notice may follow the run's end.
const PATIENCE_AFTER_ABORT: Duration = Duration::from_millis(300);

pub struct RunCheckpoints {
    pub checkpoints: Checkpoints,
    events: Rc<Emitter>,
    /// `None` between runs, and if checkpoints are off.
    run: RefCell<Option<Rc<Run>>>,
    own_work: RefCell<OwnWork>,
    /// The user hears of each file that is left out only once.
    known_missed: RefCell<BTreeSet<String>>,
}

struct Run {
    origin: Origin,
    settings: CheckpointSettings,
    cancel: CancellationToken,
    /// Locked during work on another thread, so that parallel calls wait for one checkpoint.
    state: Mutex<State>,
}

enum State {
    NotNeeded,
    Failed,
    Taken(Box<Taken>),
}

struct Taken {
    record: Record,
    record_path: PathBuf,
    needs_review: bool,
    /// Whether the record says all that the run has done.
    is_reviewed: bool,
    discarded: BTreeSet<String>,
    /// What [`OwnWork::created`] is to be once the run has ended.
    created: Option<Arc<HashMap<PathBuf, Hash>>>,
    _running: FileLock,
}

impl RunCheckpoints {
    pub fn new(checkpoints: Checkpoints, events: Rc<Emitter>) -> Self {
        Self {
            checkpoints,
            events,
            run: RefCell::default(),
            own_work: RefCell::default(),
            known_missed: RefCell::default(),
        }
    }

    /// Until this is called, and again after [`Self::end_run`], the other methods do nothing.
    pub fn begin_run(&self, origin: Origin, settings: CheckpointSettings, cancel: &CancellationToken) {
        self.run.replace(Some(Rc::new(Run {
            origin,
            settings,
            cancel: cancel.clone(),
            state: Mutex::new(State::NotNeeded),
        })));
    }

    fn current_run(&self) -> Option<Rc<Run>> {
        self.run.borrow().clone()
    }

    /// Has the workspace recorded while the model thinks, so that the checkpoint need only add what changes meanwhile.
    pub fn prepare(self: &Rc<Self>) {
        let Some(run) = self.current_run() else { return };
        let this = Rc::downgrade(self);
        tokio::task::spawn_local(async move {
            tokio::time::sleep(PREPARE_DELAY).await;
            let is_due = run
                .state
                .try_lock()
                .is_ok_and(|state| matches!(*state, State::NotNeeded));
            let Some(this) = this.upgrade().filter(|this| is_due && this.current_run().is_some()) else {
                return;
            };
            let worker = this.checkpoints.worker().await;
            let stop = this.checkpoints.stop.clone();
            // The session must be able to close meanwhile.
            drop(this);
            // A failure shows again, and is reported, if the run comes to need the checkpoint.
            let _ = with_store(worker, run.settings, stop, Worker::prepare).await;
        });
    }

    /// For a call that may change files. If the run is aborted meanwhile, the call must not run.
    pub async fn before_change(&self) {
        let Some(run) = self.current_run() else { return };
        let ensure = async {
            let mut state = run.state.lock().await;
            if matches!(*state, State::NotNeeded) {
                *state = self.take(&run).await;
            }
            if let State::Taken(taken) = &mut *state {
                taken.needs_review = true;
                taken.is_reviewed = false;
            }
        };
        run.cancel.run_until_cancelled(ensure).await;
    }

    async fn take(&self, run: &Run) -> State {
        let origin = run.origin.clone();
        let worker = self.checkpoints.worker().await;
        let begun = with_store(worker, run.settings, run.cancel.clone(), |worker, job| {
            worker.begin(job, origin)
        });
        let mut begun = match begun.await.flatten() {
            Ok(begun) => begun,
            Err(_) if run.cancel.is_cancelled() => return State::NotNeeded,
            Err(error) => {
                let warning = format!("No checkpoint could be made, so this run's changes cannot be undone: {error}");
                self.events.warn_user(&warning);
                return State::Failed;
            }
        };
        begun
            .missed
            .retain(|name| self.known_missed.borrow_mut().insert(name.clone()));
        if !begun.missed.is_empty() {
            self.events.warn_user(&format!(
                "Too large or unreadable for a checkpoint, so changes to these cannot be undone: {}",
                listed(&begun.missed)
            ));
        }
        State::Taken(Box::new(Taken {
            record_path: store::record_path(&self.checkpoints.store_folder().await, &begun.record.id),
            record: begun.record,
            needs_review: true,
            is_reviewed: false,
            discarded: BTreeSet::new(),
            created: None,
            _running: begun.running,
        }))
    }

    /// For an `edit` that has succeeded. A very large one has no patch.
    pub fn note_edit(&self, path: &Path, patch: Option<&str>) {
        if self.current_run().is_none() {
            return;
        }
        let mut own_work = self.own_work.borrow_mut();
        let edits = own_work.edited.entry(path.to_owned()).or_default();
        edits.push(patch.map(Arc::from));
    }

    /// Compares the workspace with the checkpoint. The report has what was discarded since the last review.
    pub async fn review(&self) -> Report {
        let Some(run) = self.current_run() else {
            return Report::default();
        };
        if !matches!(&*run.state.lock().await, State::Taken(taken) if taken.needs_review) {
            return Report::default();
        }
        let reviewer = Reviewer {
            worker: self.checkpoints.worker().await,
            stop: self.checkpoints.stop.clone(),
            own_work: self.own_work.borrow().clone(),
            events: self.events.clone(),
            run: run.clone(),
        };
        let review = tokio::task::spawn_local(reviewer.review());
        let out_of_patience = async {
            run.cancel.cancelled().await;
            tokio::time::sleep(PATIENCE_AFTER_ABORT).await;
        };
        tokio::select! {
            report = review => report.unwrap_or_default(),
            () = out_of_patience => {
                self.run.take();
                Report::default()
            }
        }
    }

    /// A run that has changed nothing leaves no checkpoint. Nothing is awaited, so no message can arrive meanwhile.
    pub fn end_run(&self) {
        let Some(run) = self.run.take() else { return };
        let Ok(mut state) = run.state.try_lock() else { return };
        let State::Taken(taken) = std::mem::replace(&mut *state, State::Failed) else {
            return;
        };
        if taken.is_reviewed && !taken.record.took_effect {
            // If it stays, a rewind passes over it all the same.
            let _ = std::fs::remove_file(&taken.record_path);
        }
        if let Some(created) = taken.created {
            self.own_work.borrow_mut().created = created;
        }
        self.own_work.borrow_mut().edited.clear();
    }
}

/// A review that can outlast its run.
struct Reviewer {
    worker: Arc<Worker>,
    stop: CancellationToken,
    own_work: OwnWork,
    events: Rc<Emitter>,
    run: Rc<Run>,
}

impl Reviewer {
    async fn review(self) -> Report {
        let mut report = Report::default();
        let mut state = self.run.state.lock().await;
        let State::Taken(taken) = &mut *state else {
            return report;
        };
        taken.needs_review = false;
        let record = taken.record.clone();
        let own_work = self.own_work;
        let review = with_store(self.worker, self.run.settings, self.stop, move |worker, job| {
            worker.review(job, record, &own_work)
        });
        let mut review = match review.await.flatten() {
            Ok(review) => review,
            Err(error) => {
                let id = &taken.record.id;
                let warning = format!("The workspace could not be compared with checkpoint {id}: {error}");
                self.events.warn_user(&warning);
                return report;
            }
        };
        taken.is_reviewed = true;
        taken.record = review.record;
        taken.created = Some(Arc::new(review.created));
        review.discarded.retain(|name| taken.discarded.insert(name.clone()));
        if !review.discarded.is_empty() {
            let names = listed(&review.discarded);
            let advice = how_to_get_back(&taken.record.id);
            let notice = format!("This run discarded uncommitted changes: {names}. {advice}");
            self.events.warn_user(&notice);
            report.discarded.extend(review.discarded);
            report.checkpoint_id = Some(taken.record.id.clone());
        }
        report
    }
}
