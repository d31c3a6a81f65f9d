//! Gives the sessions that work in one folder the same index, and frees it when the last of them has closed.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Index;
use super::env_files::EnvFiles;
use super::scanner::Scanner;
use crate::changes::lock;
use crate::config::Environment;
use crate::os::off_thread;

/// Lets the request to the model leave before a scan competes with it for the processor.
pub const PREPARE_DELAY: Duration = Duration::from_millis(25);

thread_local! {
    /// By their roots. All the sessions of an engine run on one thread.
    static OPEN: RefCell<HashMap<PathBuf, Weak<SharedIndex>>> = RefCell::default();
}

pub struct SharedIndex {
    index: Arc<Index>,
    is_used: Cell<bool>,
    /// Ends a scan that is under way.
    stop: CancellationToken,
}

impl SharedIndex {
    /// Does not touch the disk. `root` must be free of symbolic links.
    pub fn open(root: &Path, env: &Environment) -> Rc<Self> {
        OPEN.with_borrow_mut(|open| {
            if let Some(shared) = open.get(root).and_then(Weak::upgrade) {
                return shared;
            }
            let shared = Rc::new(Self::new(root, env));
            open.retain(|_, other| other.strong_count() > 0);
            open.insert(root.to_owned(), Rc::downgrade(&shared));
            shared
        })
    }

    fn new(root: &Path, env: &Environment) -> Self {
        let stop = CancellationToken::new();
        let env_files = Arc::new(EnvFiles::default());
        let index = Index {
            root: root.to_owned(),
            scanner: Mutex::new(Some(Scanner::new(root, env, env_files.clone(), stop.clone()))),
            env_files,
        };
        Self {
            index: Arc::new(index),
            is_used: Cell::new(false),
            stop,
        }
    }

    /// For work on another thread.
    pub fn index(&self) -> Arc<Index> {
        self.is_used.set(true);
        self.index.clone()
    }

    pub fn prepare_in_background(&self) {
        let index = self.index();
        let prepare = async move {
            tokio::time::sleep(PREPARE_DELAY).await;
            off_thread(move || index.prepare()).await;
        };
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(prepare));
    }
}

impl Drop for SharedIndex {
    fn drop(&mut self) {
        self.stop.cancel();
        if self.is_used.get() {
            // Freeing the tree and its watches takes time that grows with the project.
            let index = self.index.clone();
            let free = move || *lock(&index.scanner) = None;
            // If no thread can be had, the index is freed with its last reference.
            let _ = std::thread::Builder::new().spawn(free);
        }
    }
}
