//! What one command's sandbox can pass on to the next command.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use super::Built;
use crate::os::process::Launcher;
use crate::permissions::monitor::Monitor;

/// A place for commands that run one after another. They share a keeper, a proxy and a supervisor, and each enters a
/// sandbox of its own.
#[derive(Default)]
pub struct CommandSlot {
    pub monitor: Arc<Monitor>,
    /// `None` before the first command.
    pub(super) setup: RefCell<Option<Setup>>,
}

pub(super) struct Setup {
    /// The grants that the launcher confines to. `None` if it confines to none.
    pub built: Option<Arc<Built>>,
    pub proxy_address: Option<SocketAddr>,
    pub launcher: Rc<Launcher>,
}

impl CommandSlot {
    /// Gets ready for another command, and returns whether the slot may take one. It may not if the last command has
    /// left a process, which goes on using the proxy and the monitor.
    pub fn prepare_next(&self) -> bool {
        let setup = self.setup.borrow();
        setup.as_ref().is_some_and(|setup| setup.launcher.prepare_next())
    }

    /// The launcher for a command where there is no sandbox.
    pub(in crate::permissions) fn unconfined_launcher(&self) -> Rc<Launcher> {
        let mut setup = self.setup.borrow_mut();
        setup.take_if(|setup| setup.built.is_some());
        let setup = setup.get_or_insert_with(|| Setup {
            built: None,
            proxy_address: None,
            launcher: Rc::default(),
        });
        setup.launcher.clone()
    }
}
