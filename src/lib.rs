//! A headless coding agent. [`Engine`] runs it inside another program, and [`protocol`] has its commands and events.
//!
//! `docs/architecture.md` describes the layers, which are listed here from the top down.

mod cli;

mod server;

mod tickets;

mod runtime;

mod boomerang;
mod compaction;
mod export;
mod extensions;

mod agent;

mod project;

mod hooks;
mod providers;
mod resources;
mod session;
mod tools;

mod changes;

mod permissions;

mod models;

mod host;

mod config;

mod os;

#[cfg(test)]
mod testing;

#[doc(hidden)]
pub use cli::main;
pub use config::{Environment, Limits, Options, Profile};
pub use rang_protocol as protocol;
pub use runtime::Start;
pub use secrecy::SecretString;
pub use server::Engine;
