//! Which commands test, lint, type-check or build. It goes by the program that runs, so `echo pytest` is none.

use crate::permissions::bash_syntax::Script;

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
const RUNNERS: [&[&str]; 12] = [
    &["npx"],
    &["bunx"],
    &["uvx"],
    &["uv", "run"],
    &["poetry", "run"],
    &["pipenv", "run"],
    &["pdm", "run"],
    &["bundle", "exec"],
    &["pnpm", "exec"],
    &["npm", "exec"],
    &["python", "-m"],
    &["coverage", "run"],
];
/// With one of these, a program only describes what it would do.
const DRY_OPTIONS: [&str; 6] = ["--help", "-h", "--version", "--dry-run", "--collect-only", "--list"];
/// A script is a check if its name has one of these parts, as `test.sh` and `run_tests.py` do.
const SCRIPT_NAME_PARTS: &str = "test tests check lint verify build";

/// Whether a command line holds a check, and what its exit code says of that.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CheckKind {
    NoCheck,
    /// The line fails if a check does.
    Decisive,
    /// The line can succeed although a check has failed, as `pytest | tail` does.
    Masked,
}

pub(super) fn classify(script: &Script) -> CheckKind {
    let mut kind = CheckKind::NoCheck;
    for command in &script.commands {
        let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        if !is_check(&words) {
            continue;
        }
        if !command.decides_exit {
            return CheckKind::Masked;
        }
        kind = CheckKind::Decisive;
    }
    kind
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
    match program {
        "git" => arguments.first() == Some(&"diff") && has(&["--check"]),
        "cmake" => has(&["--build"]),
        "node" if has(&["--test", "--check"]) => true,
        "prettier" | "black" | "rustfmt" | "isort" => has(&["--check"]),
        "cargo" | "ruff" if matches!(subcommand, "fmt" | "format") => has(&["--check"]),
        "cargo" | "go" if subcommand == "run" => false,
        "make" | "gmake" | "ninja" if has(&["-n"]) => false,
        "make" | "gmake" | "ninja" | "ruff" if has_no_target => true,
        "python" | "node" | "sh" | "bash" | "ruby" | "php" => {
            let is_django_check = subcommand.ends_with("manage.py") && has(&["test", "check"]);
            !has(&["-c", "-e"]) && (is_check_script(subcommand) || is_django_check)
        }
        _ if is_listed(DRIVERS, program) => has_check_goal(program, &operands),
        _ => path.contains('/') && program != "test" && is_check_script(path),
    }
}

/// Whether the arguments of a runner, such as `uv run`, start a check.
fn runs_check(arguments: &[&str]) -> bool {
    for start in 0..arguments.len() {
        // An option's value cannot be told from the command, so the word after it may be the command too.
        let follows_option = start >= 1 && arguments[start - 1].starts_with('-');
        let follows_value = start >= 2 && arguments[start - 2].starts_with("--");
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
    let mut parts = file_name(path).split(['-', '_', '.']);
    parts.any(|part| is_listed(SCRIPT_NAME_PARTS, part))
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

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
