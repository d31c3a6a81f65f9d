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
/// Starters that the real command follows.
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

/// `None` if the line holds no check. Otherwise whether the line's exit code can hide a check's failure.
pub(super) fn is_masked(script: &Script) -> Option<bool> {
    let checks = script
        .commands
        .iter()
        .filter(|command| is_check(&command.words.iter().map(String::as_str).collect::<Vec<_>>()));
    checks.map(|command| !command.decides_exit).reduce(|a, b| a || b)
}

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

fn names_goal(word: &str) -> bool {
    word.split([':', '-', '_', '.']).any(|part| among(GOALS, part))
}

fn is_check(words: &[&str]) -> bool {
    let Some((path, arguments)) = words.split_first() else {
        return false;
    };
    let file = path.rsplit('/').next().unwrap_or(path);
    let program = if file.starts_with("python") { "python" } else { file };
    let has = |options: &[&str]| arguments.iter().any(|word| options.contains(word));
    let operands: Vec<_> = arguments
        .iter()
        .copied()
        .take_while(|word| *word != "--")
        .filter(|word| !word.starts_with(['-', '+']) && !word.contains('='))
        .collect();
    if has(&["--help", "-h", "--version", "--dry-run", "--collect-only", "--list"]) {
        return false;
    }
    if let Some(runner) = RUNNERS
        .iter()
        .find(|runner| runner[0] == program && arguments.starts_with(&runner[1..]))
    {
        let rest = &arguments[runner.len() - 1..];
        // An option's value cannot be told from the command, so the word after an option gets a second chance.
        return (0..rest.len())
            .take_while(|at| *at == 0 || rest[at - 1].starts_with('-') || (*at > 1 && rest[at - 2].starts_with("--")))
            .any(|at| is_check(&rest[at..]));
    }
    match program {
        _ if among(CHECKERS, program) => true,
        "git" => arguments.first() == Some(&"diff") && has(&["--check"]),
        "cmake" => has(&["--build"]),
        "node" if has(&["--test", "--check"]) => true,
        "prettier" | "black" | "rustfmt" | "isort" => has(&["--check"]),
        "cargo" | "ruff" if matches!(operands.first(), Some(&("fmt" | "format"))) => has(&["--check"]),
        "cargo" | "go" if operands.first() == Some(&"run") => false,
        "make" | "gmake" | "ninja" if has(&["-n"]) => false,
        "make" | "gmake" | "ninja" | "ruff"
            if operands.iter().all(|word| word.parse::<u32>().is_ok() || *word == ".") =>
        {
            true
        }
        _ if among(DRIVERS, program) => {
            let cleans_first = matches!(program, "mvn" | "mvnw" | "gradle" | "gradlew" | "make") && operands.len() > 1;
            (cleans_first || !operands.first().is_some_and(|first| among(NOT_GOALS, first)))
                && operands
                    .iter()
                    .take(3)
                    .any(|word| names_goal(word) || among(CHECKERS, word))
        }
        // A script counts by its name, such as `./test.sh` or `python test_api.py`.
        "python" | "node" | "sh" | "bash" | "ruby" | "php" => {
            !has(&["-c", "-e"])
                && operands.first().is_some_and(|script| {
                    is_check_script(script) || (script.ends_with("manage.py") && has(&["test", "check"]))
                })
        }
        _ => path.contains('/') && program != "test" && is_check_script(path),
    }
}

fn is_check_script(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split(['-', '_', '.'])
        .any(|part| among("test tests check lint verify build", part))
}
