//! What ties a session to its clients and extensions.

use std::rc::Rc;

use crate::hooks::Hooks;
use crate::host::Emitter;
use crate::tools::PeerTools;

/// It outlasts a change of the session's file, and so the agent too.
#[derive(Clone)]
pub struct Peers {
    pub events: Rc<Emitter>,
    pub hooks: Rc<Hooks>,
    pub tools: Rc<PeerTools>,
}

impl Peers {
    pub fn new(events: Rc<Emitter>) -> Self {
        Self {
            hooks: Rc::new(Hooks::new(events.clone())),
            tools: Rc::default(),
            events,
        }
    }
}
