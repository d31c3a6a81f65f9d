//! Recognises command lines that cannot change a file. Whatever is not listed here may.

use super::script::{Script, SimpleCommand};

/// Programs that write no file, whatever their arguments.
const READ_ONLY_PROGRAMS: &[&str] = &[
    "[", "basename", "cat", "cd", "cmp", "cut", "df", "diff", "dirname", "du", "echo", "false", "grep", "head", "jq",
    "ls", "nl", "printenv", "pwd", "realpath", "seq", "sleep", "stat", "tail", "test", "tr", "true", "wc", "which",
    "yes",
];
const READ_ONLY_GIT_SUBCOMMANDS: &[&str] = &["status", "log", "diff", "show", "blame", "ls-files", "rev-parse"];

impl Script {
    /// Whether it is plain to see that the line changes no file.
    pub fn only_reads(&self) -> bool {
        if self.is_opaque || self.sets_variable {
            return false;
        }
        let redirects_to_file = self.redirect_targets.iter().any(|target| target != "/dev/null");
        !redirects_to_file && self.commands.iter().all(is_read_only)
    }
}

fn is_read_only(command: &SimpleCommand) -> bool {
    let arguments = command.arguments();
    // The name is taken with its folder, since `./cat` can be any program.
    match command.words[0].as_str() {
        "printf" => !may_have_option(arguments, &["-v"]),
        "rg" => !may_have_option(arguments, &["--pre", "--hostname-bin"]),
        "find" => !may_have_option(arguments, &["-exec", "-ok", "-delete", "-fprint", "-fls"]),
        "sed" => is_sed_printing_lines(arguments),
        "git" => is_read_only_git(arguments),
        program => READ_ONLY_PROGRAMS.contains(&program),
    }
}

/// Whether an argument starts with one of `options`, or could once the shell has expanded it.
fn may_have_option(arguments: &[String], options: &[&str]) -> bool {
    for word in arguments {
        if word.contains(['$', '`']) || options.iter().any(|option| word.starts_with(option)) {
            return true;
        }
    }
    false
}

/// Accepts only the form `sed -n 10,20p FILE...`, since other sed scripts can write files and run commands.
fn is_sed_printing_lines(arguments: &[String]) -> bool {
    let [option, script, files @ ..] = arguments else {
        return false;
    };
    let is_line_range = script.chars().all(|character| "0123456789,$p".contains(character));
    let may_have_more_options = files.iter().any(|file| file.starts_with(['-', '$']));
    option == "-n" && is_line_range && !may_have_more_options
}

fn is_read_only_git(arguments: &[String]) -> bool {
    let Some(subcommand) = arguments.first() else {
        return false;
    };
    READ_ONLY_GIT_SUBCOMMANDS.contains(&subcommand.as_str()) && !may_have_option(arguments, &["--output", "--ext-diff"])
}
