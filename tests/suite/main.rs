//! Tests from outside: the real binary, real files, real git, and a scripted model on loopback.

mod support;

mod agent_loop;
mod boomerang;
mod compaction;
mod drop_in;
mod extensions;
mod permissions;
mod schema;
mod server;
mod session_files;
mod tickets;
mod tools;
