//! How a command relates to the patterns of rules and approvals.

use super::bash_syntax::SimpleCommand;

/// The options that may stand before git's subcommand and take the next word as their value.
const GIT_OPTIONS_WITH_VALUE: [&str; 5] = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"];

/// Programs whose first argument, a subcommand or a script, says what they do.
const PROGRAMS_WITH_SUBCOMMANDS: &[&str] = &[
    "git",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "deno",
    "cargo",
    "go",
    "make",
    "docker",
    "podman",
    "kubectl",
    "helm",
    "pip",
    "pip3",
    "uv",
    "poetry",
    "python",
    "python3",
    "node",
    "npx",
    "terraform",
    "dotnet",
    "mvn",
    "gradle",
    "brew",
    "apt",
    "apt-get",
    "systemctl",
    "bash",
    "sh",
];

/// A command as a rule would name it, so that a rule for `git push` also catches `/usr/bin/git -C app push`.
pub(super) fn normalized_words(command: &SimpleCommand) -> Vec<&str> {
    let mut arguments = command.arguments();
    if command.program() == "git" {
        arguments = from_git_subcommand(arguments);
    }
    let mut words = vec![command.program()];
    words.extend(arguments.iter().map(String::as_str));
    words
}

/// git's arguments without the options before its subcommand.
fn from_git_subcommand(arguments: &[String]) -> &[String] {
    let mut index = 0;
    while let Some(word) = arguments.get(index) {
        if GIT_OPTIONS_WITH_VALUE.contains(&word.as_str()) {
            index += 2;
        } else if word.starts_with('-') {
            index += 1;
        } else {
            return &arguments[index..];
        }
    }
    &[]
}

/// Whether a command could match `pattern` once the shell has expanded it, as `git $verb` could match `git push *`.
///
/// That is so if the two agree as far as both are known: up to the first expanded word, and the first wildcard.
pub(super) fn could_expand_to(words: &[&str], pattern: &str) -> bool {
    let pattern_start = pattern.split(['*', '?']).next().unwrap_or_default();
    let pattern_names_program = pattern_start.contains(' ');
    if !pattern_names_program {
        return false;
    }
    let mut command_start = format!("{} ", words[0]);
    for argument in &words[1..] {
        if argument.contains(['$', '`', '*', '?', '[', '{']) {
            break;
        }
        command_start.push_str(argument);
        command_start.push(' ');
    }
    command_start.starts_with(pattern_start) || pattern_start.starts_with(&command_start)
}

/// The pattern that "Allow always" saves for a command, such as `git log *` for `git log -p`.
pub(super) fn approval_pattern(words: &[String]) -> String {
    let count = significant_word_count(words).min(words.len());
    format!("{} *", words[..count].join(" "))
}

/// How many words at the start of a command say what it does.
fn significant_word_count(words: &[String]) -> usize {
    let program = words[0].as_str();
    let first_argument = words.get(1).map_or("", String::as_str);
    let has_second_subcommand = match program {
        "aws" | "az" | "gcloud" | "gh" => true,
        "npm" | "pnpm" | "yarn" | "bun" | "uv" | "poetry" => first_argument == "run",
        "git" => matches!(first_argument, "config" | "remote" | "stash"),
        "cargo" => matches!(first_argument, "add" | "run"),
        "docker" | "podman" => first_argument == "compose",
        "python" | "python3" => first_argument == "-m",
        _ => false,
    };
    if has_second_subcommand {
        return 3;
    }
    if !PROGRAMS_WITH_SUBCOMMANDS.contains(&program) {
        return 1;
    }
    // After an option the subcommand may be anywhere, as in `git -C app push`, so every word is kept.
    if first_argument.starts_with('-') {
        return words.len();
    }
    2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(line: &str) -> SimpleCommand {
        SimpleCommand {
            words: line.split(' ').map(String::from).collect(),
            decides_exit: true,
            output_file: None,
            is_literal: true,
        }
    }

    #[test]
    fn folders_and_gits_own_options_are_dropped() {
        let cases = [
            ("/bin/rm -r x", "rm -r x"),
            ("git -C app --no-pager push -f", "git push -f"),
            ("git -C", "git"),
        ];
        for (line, expected) in cases {
            assert_eq!(normalized_words(&command(line)).join(" "), expected);
        }
    }

    #[test]
    fn an_expansion_can_only_complete_what_is_typed() {
        let cases = [("git $verb", true), ("git log $range", false), ("echo $text", false)];
        for (line, expected) in cases {
            let words: Vec<_> = line.split(' ').collect();
            assert_eq!(could_expand_to(&words, "git push *"), expected, "{line}");
        }
    }

    #[test]
    fn an_approval_keeps_the_words_that_say_what_a_command_does() {
        let cases = [
            ("ls -l src", "ls *"),
            ("git", "git *"),
            ("git log -p", "git log *"),
            ("npm run test -- -u", "npm run test *"),
            ("git -C app push", "git -C app push *"),
        ];
        for (line, expected) in cases {
            assert_eq!(approval_pattern(&command(line).words), expected);
        }
    }
}
