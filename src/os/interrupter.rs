//! Cancellation that can be used again and again.

use std::cell::RefCell;

use tokio_util::sync::CancellationToken;

/// Hands out tokens, and cancels those that it has handed out so far. Later ones start afresh.
pub struct Interrupter {
    parent: CancellationToken,
    current: RefCell<CancellationToken>,
}

impl Interrupter {
    /// `parent` cancels every token, the later ones too.
    pub fn new(parent: &CancellationToken) -> Self {
        Self {
            parent: parent.clone(),
            current: RefCell::new(parent.child_token()),
        }
    }

    pub fn token(&self) -> CancellationToken {
        self.current.borrow().clone()
    }

    pub fn interrupt(&self) {
        self.current.replace(self.parent.child_token()).cancel();
    }
}

impl Default for Interrupter {
    fn default() -> Self {
        Self::new(&CancellationToken::new())
    }
}
