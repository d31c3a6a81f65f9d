//! What clients and extensions have registered with a session. It outlasts a change of file.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::{Agent, Tool};
use crate::host::{AskError, Peer};
use crate::protocol::command::{RegisterCommand, RegisterHook};
use crate::protocol::{Command, Event};

/// A tool with its owner, unless it is rang's own, and its name.
type OwnedTool = (Option<Rc<Peer>>, String, Rc<dyn Tool>);

#[derive(Default)]
pub struct Additions {
    pub tools: RefCell<Vec<OwnedTool>>,
    pub hooks: RefCell<Vec<(Rc<Peer>, RegisterHook)>>,
    pub commands: RefCell<Vec<(Rc<Peer>, RegisterCommand)>>,
    /// Extensions, with the events that each wants.
    pub listeners: RefCell<Vec<(Rc<Peer>, Vec<String>)>>,
    /// Whether the model has read how to write an extension.
    pub knows_extensions: Cell<bool>,
    /// Held while the extensions restart, so that nothing slips by between a hook's old process and its new one.
    pub restarting: tokio::sync::Mutex<()>,
}

impl Additions {
    pub fn take_over(&self, old: &Self) {
        self.tools.swap(&old.tools);
        self.hooks.swap(&old.hooks);
        self.commands.swap(&old.commands);
        self.listeners.swap(&old.listeners);
    }

    pub fn forget_hooks(&self, peer: &Rc<Peer>) {
        self.hooks.borrow_mut().retain(|(owner, _)| !Rc::ptr_eq(owner, peer));
    }

    pub fn forget_all_but_hooks(&self, peer: &Rc<Peer>) {
        self.tools
            .borrow_mut()
            .retain(|(owner, ..)| !owner.as_ref().is_some_and(|owner| Rc::ptr_eq(owner, peer)));
        self.commands.borrow_mut().retain(|(owner, _)| !Rc::ptr_eq(owner, peer));
        self.listeners
            .borrow_mut()
            .retain(|(owner, _)| !Rc::ptr_eq(owner, peer));
    }
}

impl Agent {
    /// The model needs the `reload` tool only once it knows how to write an extension.
    pub(super) fn offer_reload(&self) {
        if !self.additions.knows_extensions.replace(true) {
            self.prefix_changed();
        }
    }

    /// Asks a peer for what it has registered. Anything but an answer or an abort is reported as its fault.
    pub async fn ask_peer(
        &self,
        peer: &Peer,
        subject: &str,
        question: impl FnOnce(String) -> Event,
        timeout_ms: u64,
        cancel: &CancellationToken,
    ) -> Result<Command, AskError> {
        let answer = peer
            .ask(&self.handle, question, Some(Duration::from_millis(timeout_ms)), cancel)
            .await;
        answer.inspect_err(|error| {
            if *error != AskError::Aborted {
                self.report_extension_error(&peer.name, subject, error.to_string());
            }
        })
    }

    pub fn report_extension_error(&self, extension: &str, during: &str, error: String) {
        if self.host.options.unattended {
            self.host.warn(&format!("{extension} ({during}): {error}"));
        }
        self.emit(Event::ExtensionError {
            extension_path: extension.into(),
            event: during.into(),
            error,
        });
    }
}
