//! Tells by their names which files are made by running a project, and so are nobody's work.

use std::path::Path;

/// No project commits these, so they stay out of a ticket's commits even where git does not ignore them.
pub(super) const NEVER_COMMITTED: [&str; 5] = [
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".DS_Store",
];

const OTHER_CACHES: [&str; 19] = [
    ".cache",
    ".coverage",
    ".eslintcache",
    ".gradle",
    ".hypothesis",
    ".next",
    ".nox",
    ".nyc_output",
    ".parcel-cache",
    ".phpunit.result.cache",
    ".tox",
    ".turbo",
    ".vite",
    ".vite-temp",
    ".zig-cache",
    "coverage.xml",
    "htmlcov",
    ".benchmarks",
    ".package-lock.json",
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

/// Whether a folder says of itself that it is a cache, as cargo's `target` does. uv tags virtualenvs too.
pub(super) fn is_tagged_as_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").is_file() && !folder.join("pyvenv.cfg").exists()
}
