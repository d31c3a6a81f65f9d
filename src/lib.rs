pub mod config;
pub mod process;
pub mod protocol;
pub mod providers;
pub mod resources;
pub mod session;
pub mod tools;
