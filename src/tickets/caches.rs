//! Tells by their names which files are made by running a project, and so are nobody's work.

use std::path::Path;

/// No project commits these, so they stay out of a ticket's commits even where git does not ignore them.
pub(super) const NEVER_COMMITTED: [&str; 14] = [
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".coverage",
    ".hypothesis",
    ".nox",
    ".tox",
    ".eslintcache",
    ".nyc_output",
    ".parcel-cache",
    ".phpunit.result.cache",
    ".zig-cache",
    ".DS_Store",
];
/// By this file, a folder says of itself that it is a cache.
pub(super) const TAG_FILE: &str = "CACHEDIR.TAG";

/// A project might commit these, so they are only left out of warnings.
const OTHER_CACHES: [&str; 10] = [
    ".benchmarks",
    ".cache",
    ".gradle",
    ".next",
    ".package-lock.json",
    ".turbo",
    ".vite",
    ".vite-temp",
    "coverage.xml",
    "htmlcov",
];
const CACHE_SUFFIXES: [&str; 7] = [".pyc", ".pyo", ".egg-info", ".tsbuildinfo", ".o", ".class", ".log"];
const BUILD_FOLDERS: [&str; 5] = ["build", "_build", "dist", "out", "target"];
const PACKAGE_FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];

/// Whether a path is a cache or lies in one.
pub(super) fn is_cache(path: &str) -> bool {
    path.split('/').any(|name| {
        let has_cache_suffix = CACHE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
        has_cache_suffix || NEVER_COMMITTED.contains(&name) || OTHER_CACHES.contains(&name)
    })
}

/// Whether a path is, or lies in, a folder of dependencies.
pub(super) fn is_installed_package(path: &str) -> bool {
    path.split('/').any(|name| PACKAGE_FOLDERS.contains(&name))
}

/// Whether an ignored folder of this name holds a project's own source in a compiled form.
pub(super) fn holds_compiled_source(name: &str) -> bool {
    name == "__pycache__" || BUILD_FOLDERS.contains(&name)
}

/// Whether a build or an installer makes folders of this name.
pub(super) fn is_generated_folder(name: &str) -> bool {
    holds_compiled_source(name) || PACKAGE_FOLDERS.contains(&name)
}

/// Whether a folder says of itself that it is a cache, as cargo's `target` does. uv tags virtualenvs too.
pub(super) fn is_tagged_as_cache(folder: &Path) -> bool {
    folder.join(TAG_FILE).is_file() && !folder.join("pyvenv.cfg").exists()
}
