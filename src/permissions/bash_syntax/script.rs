//! What is known of a command line once it has been parsed.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct Script {
    /// The text that was parsed.
    pub line: String,
    /// Every command, including those in pipes, substitutions, subshells and wrappers such as `sudo`.
    pub commands: Vec<SimpleCommand>,
    /// The files that redirections write to.
    pub redirect_targets: Vec<String>,
    /// Where in `line` the texts of here-documents are.
    pub heredocs: Vec<Range<usize>>,
    /// Whether part of the line could not be understood, so that it may run more than `commands` shows.
    pub is_opaque: bool,
    /// Whether the line sets a variable or defines a function, which can change what a command does.
    pub sets_variable: bool,
    /// Whether it sets a variable such as `PATH` or `PAGER`, which decides what program is run.
    pub sets_risky_variable: bool,
}

/// One program with its arguments.
#[derive(Debug, Clone)]
pub struct SimpleCommand {
    /// The program and its arguments, without quotes. Never empty.
    pub words: Vec<String>,
    /// Whether the line's exit status vouches for this command: the line succeeds only if this ran and succeeded.
    pub decides_exit: bool,
    /// Whether the program gets exactly these words, with nothing expanded or added.
    pub is_literal: bool,
    /// The last file that its output is redirected to.
    pub output_file: Option<String>,
}

impl SimpleCommand {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.words[0].rsplit('/').next().unwrap_or_default()
    }

    pub fn arguments(&self) -> &[String] {
        &self.words[1..]
    }
}
