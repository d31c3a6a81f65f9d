//! Which commands test, lint, type-check or build. It goes by the program that runs, so `echo pytest` is none.

use crate::permissions::bash_syntax::{Script, SimpleCommand};

/// Programs that are a check whatever follows.
const CHECKERS: &str = "pytest py.test unittest tox nox mypy pyright basedpyright pylint flake8 pyflakes py_compile compileall \
    vitest jest mocha ava tsc vue-tsc eslint oxlint stylelint svelte-check rspec rubocop phpunit phpstan pest golangci-lint \
    staticcheck ctest shellcheck bats prove swiftlint clang-tidy hadolint actionlint gcc g++ cc clang clang++ javac rustc";
/// Programs whose subcommand or target says what they do.
const DRIVERS: &str = "npm pnpm yarn bun deno cargo go swift dotnet mvn mvnw gradle gradlew make gmake just task ninja bazel rake \
    mix sbt stack cabal dune zig flutter dart composer meson biome ruff ty next vite turbo nx playwright manage.py rails hatch lein";
/// The subcommands and targets that count, alone or as part of a name such as `test:unit`.
const GOALS: &str =
    "test tests nextest check lint clippy vet typecheck types tsc build compile verify spec analyze package all";
/// Subcommands that fetch or run things, whatever their arguments are called.
const NOT_GOALS: &str = "install i add remove uninstall new init create get mod clean update info view list";
/// Commands that only start the command that follows them.
pub(super) const RUNNERS: [&[&str]; 13] = [
    &["npx"],
    &["bunx"],
    &["uvx"],
    &["uv", "run"],
    &["poetry", "run"],
    &["pipenv", "run"],
    &["pdm", "run"],
    &["conda", "run"],
    &["bundle", "exec"],
    &["pnpm", "exec"],
    &["npm", "exec"],
    &["python", "-m"],
    &["coverage", "run"],
];
/// With one of these, a program only describes what it would do.
const DRY_OPTIONS: [&str; 6] = ["--help", "-h", "--version", "--dry-run", "--collect-only", "--list"];
/// A script is a check if its name has one of these parts, as `test.sh` and `run_tests.py` do.
const SCRIPT_NAME_PARTS: &str = "test tests runtest runtests check checks lint verify build";
/// Subcommands of git that rewrite files in the working tree.
const GIT_REWRITES: &str = "stash checkout restore reset apply revert merge rebase pull cherry-pick";

/// Whether a command line holds a check, and what its exit code says of that.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CheckKind {
    NoCheck,
    /// The line fails if a check does.
    Decisive,
    /// The line can succeed although a check has failed, as `pytest | tail` does.
    Hidden,
}

pub(super) fn classify(script: &Script) -> CheckKind {
    let mut kind = CheckKind::NoCheck;
    for command in &script.commands {
        if !is_check_command(command) {
            continue;
        }
        if !command.decides_exit {
            return CheckKind::Hidden;
        }
        kind = CheckKind::Decisive;
    }
    kind
}

/// Whether the line goes on to edit files after its last check, as `git stash; pytest; git stash pop` does.
pub(super) fn edits_after_checks(script: &Script) -> bool {
    let latest_first = script.commands.iter().rev();
    let mut after_checks = latest_first.take_while(|command| !is_check_command(command));
    after_checks.any(edits_files)
}

pub(super) fn edits_files(command: &SimpleCommand) -> bool {
    let arguments = command.arguments();
    match command.program() {
        "patch" => true,
        "sed" | "perl" => arguments.iter().any(|word| word.starts_with("-i") || word == "-pi"),
        "git" => arguments.first().is_some_and(|word| is_listed(GIT_REWRITES, word)),
        "echo" | "printf" | "cat" => {
            let writes_here = command.output_file.as_ref().is_some_and(|file| !file.starts_with('/'));
            // `echo $? >> log` is about the check.
            writes_here && !arguments.iter().any(|word| word.contains("$?"))
        }
        _ => false,
    }
}

pub(super) fn is_check_command(command: &SimpleCommand) -> bool {
    let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
    is_check(&words)
}

fn is_check(words: &[&str]) -> bool {
    let Some((path, arguments)) = words.split_first() else {
        return false;
    };
    let program = program_name(path);
    let has = |options: &[&str]| arguments.iter().any(|word| options.contains(word));
    if has(&DRY_OPTIONS) {
        return false;
    }
    if program == "python"
        && let Some(module_call) = python_module_call(arguments)
    {
        return is_check(module_call);
    }
    for runner in RUNNERS {
        if runner[0] == program
            && let Some(rest) = arguments.strip_prefix(&runner[1..])
        {
            return runs_check(rest);
        }
    }
    if is_listed(CHECKERS, program) {
        return true;
    }

    let operands = operands(arguments);
    let subcommand = operands.first().copied().unwrap_or_default();
    // A number is the value of an option, as in `make -j 4`.
    let has_no_target = operands.iter().all(|word| word.parse::<u32>().is_ok() || *word == ".");
    let runs_script = || {
        let is_django_check = subcommand.ends_with("manage.py") && has(&["test", "check"]);
        !has(&["-c", "-e"]) && (is_check_script(subcommand) || is_django_check)
    };
    match (program, subcommand) {
        ("git", _) => arguments.first() == Some(&"diff") && has(&["--check"]),
        ("cmake", _) => has(&["--build"]),
        ("prettier" | "black" | "rustfmt" | "isort", _) | ("cargo" | "ruff", "fmt" | "format") => has(&["--check"]),
        ("cargo" | "go", "run") => false,
        ("npm" | "pnpm", "t") => true,
        ("ruff", _) => has_no_target || has_check_goal(program, &operands),
        ("make" | "gmake" | "ninja", _) => !has(&["-n"]) && (has_no_target || has_check_goal(program, &operands)),
        ("node", _) => has(&["--test", "--check"]) || runs_script(),
        ("python" | "sh" | "bash" | "ruby" | "php", _) => runs_script(),
        _ => {
            if is_listed(DRIVERS, program) {
                return has_check_goal(program, &operands);
            }
            // `/usr/bin/test` compares things, but `scripts/test` is a project's own.
            path.contains('/') && !path.ends_with("/bin/test") && is_check_script(path)
        }
    }
}

/// What follows the `-m` of `python -u -W error -m pytest`. `None` if the interpreter runs something else.
fn python_module_call<'a>(mut arguments: &'a [&'a str]) -> Option<&'a [&'a str]> {
    loop {
        arguments = match arguments {
            ["-m", module_call @ ..] => return Some(module_call),
            ["-W" | "-X", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') && *option != "-c" => rest,
            _ => return None,
        };
    }
}

/// Whether the arguments of a runner, such as `uv run`, start a check.
fn runs_check(arguments: &[&str]) -> bool {
    let takes_value = |option: &str| option.starts_with("--") || matches!(option, "-n" | "-p");
    for start in 0..arguments.len() {
        // An option's value cannot be told from the command, so the word after it may be the command too.
        let follows_option = start >= 1 && arguments[start - 1].starts_with('-');
        let follows_value = start >= 2 && takes_value(arguments[start - 2]);
        if start > 0 && !follows_option && !follows_value {
            return false;
        }
        if is_check(&arguments[start..]) {
            return true;
        }
    }
    false
}

fn has_check_goal(driver: &str, operands: &[&str]) -> bool {
    // These take several goals, as in `mvn clean test`, so the first does not decide.
    let takes_many_goals = matches!(driver, "mvn" | "mvnw" | "gradle" | "gradlew" | "make");
    let has_many_goals = takes_many_goals && operands.len() > 1;
    if !has_many_goals && operands.first().is_some_and(|first| is_listed(NOT_GOALS, first)) {
        return false;
    }
    let names_goal = |word: &str| word.split([':', '-', '_', '.']).any(|part| is_listed(GOALS, part));
    let mut leading = operands.iter().take(3);
    leading.any(|word| names_goal(word) || is_listed(CHECKERS, word))
}

fn is_check_script(path: &str) -> bool {
    let name = file_name(path);
    let folder = path.rsplit('/').nth(1).unwrap_or_default();
    let is_test_runner = matches!(folder, "test" | "tests") && name.starts_with("run");
    let mut parts = name.split(['-', '_', '.']);
    is_test_runner || parts.any(|part| is_listed(SCRIPT_NAME_PARTS, part))
}

/// The arguments before any `--` that are neither options nor assignments.
fn operands<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let own = arguments.iter().copied().take_while(|word| *word != "--");
    own.filter(|word| !word.starts_with(['-', '+']) && !word.contains('='))
        .collect()
}

fn program_name(path: &str) -> &str {
    let name = file_name(path);
    if name.starts_with("python") { "python" } else { name }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
