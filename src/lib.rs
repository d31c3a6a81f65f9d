//! A headless coding agent. `docs/architecture.md` describes the layers, which are listed here from the top down.

pub mod cli;

pub mod server;

mod tickets;

pub mod runtime;

pub mod boomerang;
mod compaction;
mod export;
mod extensions;

pub mod agent;

mod providers;
pub mod resources;
mod session;
mod tools;

mod changes;

pub mod config;
pub mod host;
mod models;
mod permissions;
mod process;

mod os;

pub use config::{Environment, Options};
pub use rang_protocol as protocol;
pub use runtime::Start;
pub use server::Engine;
