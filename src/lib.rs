pub mod config;
pub mod process;
pub mod protocol;
pub mod session;
