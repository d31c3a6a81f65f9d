//! What opens over the chat: lists, forms and pages. The topmost one gets the keys.
//!
//! Nothing here knows the application. It is the type parameter `A`, which panels hand on to their callbacks.

mod form;
mod interface;
mod pager;
mod picker;
mod question;
mod reader;
mod stack;

pub use form::{Form, FormField};
pub use interface::{AfterKey, Panel};
pub use pager::Pager;
pub use picker::{Choice, Picker};
pub use question::Question;
pub use reader::{Reader, Tab};
pub use stack::PanelStack;
