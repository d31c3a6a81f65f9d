//! The panels and commands by which the user makes a ticket, reads it and moves it on.

mod board;
mod confirmations;
mod detail;
mod forms;
mod interview;
mod loading;
