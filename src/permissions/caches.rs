//! The caches of package managers and build tools. They are writable, since builds and installs fail without them.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use crate::config::Environment;

pub(super) struct Cache {
    /// The package manager that uses it.
    pub program: &'static str,
    /// A folder's path ends in a slash.
    pub path: PathBuf,
}

/// A folder that a package manager writes to.
struct KnownFolder {
    program: &'static str,
    /// The variable that moves the folder.
    variable: Option<&'static str>,
    /// Where the folder is without that variable.
    default: Option<&'static str>,
    /// The parts that hold only downloads, and no programs on the `PATH` or settings. A folder ends in a slash.
    parts: &'static [&'static str],
}

/// Joining an empty part to a folder gives that folder, with a slash at its end.
const WHOLE_FOLDER: &[&str] = &[""];

/// The caches of every known package manager, whether or not it is installed.
pub(super) fn find(env: &Environment) -> Vec<Cache> {
    let mut caches = Vec::new();
    for known in KNOWN_FOLDERS {
        let Some(folder) = known.location(env) else {
            continue;
        };
        for part in known.parts {
            caches.push(Cache {
                program: known.program,
                path: folder.join(part),
            });
        }
    }
    // ccache prefers its old folder where that exists, so it must not be created.
    let old_ccache = env.home.join(".ccache/");
    if old_ccache.is_dir() {
        caches.push(Cache {
            program: "ccache",
            path: old_ccache,
        });
    }
    caches
}

impl KnownFolder {
    fn location(&self, env: &Environment) -> Option<PathBuf> {
        let cache_home = env.var("XDG_CACHE_HOME").unwrap_or("~/.cache");
        let data_home = env.var("XDG_DATA_HOME").unwrap_or("~/.local/share");
        let folder = match self.variable.and_then(|name| env.var(name)) {
            Some(moved) => moved.to_owned(),
            None => self
                .default?
                .replace("$XDG_CACHE_HOME", cache_home)
                .replace("$XDG_DATA_HOME", data_home),
        };
        // A relative folder is inside the workspace, which is writable anyway.
        if !folder.starts_with(['/', '~']) {
            return None;
        }
        Some(env.resolve(&env.cwd, folder))
    }
}

/// Creates the missing caches of the programs that are installed. The sandbox can only grant a path that exists.
pub(super) fn create_missing(caches: &[Cache], env: &Environment) {
    for cache in caches {
        if !cache.path.exists() && is_installed(cache.program, env) {
            // If this fails, the package manager will itself report that it cannot write its cache.
            let _ = cache.create();
        }
    }
}

impl Cache {
    fn create(&self) -> io::Result<()> {
        let is_folder = self.path.as_os_str().as_encoded_bytes().ends_with(b"/");
        if is_folder {
            fs::create_dir_all(&self.path)?;
        } else {
            File::create_new(&self.path)?;
        }
        Ok(())
    }
}

pub(super) fn is_installed(program: &str, env: &Environment) -> bool {
    let search_path = env.var("PATH").unwrap_or_default();
    std::env::split_paths(search_path).any(|folder| folder.join(program).exists())
}

const KNOWN_FOLDERS: &[KnownFolder] = &[
    KnownFolder {
        program: "cargo",
        variable: Some("CARGO_HOME"),
        default: Some("~/.cargo"),
        parts: &[
            "registry/",
            "git/",
            ".package-cache",
            ".package-cache-mutate",
            ".global-cache",
        ],
    },
    KnownFolder {
        program: "cargo",
        variable: Some("CARGO_TARGET_DIR"),
        default: None,
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "npm",
        variable: Some("npm_config_cache"),
        default: Some("~/.npm"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "npm",
        variable: None,
        default: Some("$XDG_CACHE_HOME/node-gyp"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "pnpm",
        variable: Some("PNPM_HOME"),
        default: Some("$XDG_DATA_HOME/pnpm"),
        parts: &["store/"],
    },
    KnownFolder {
        program: "pnpm",
        variable: None,
        default: Some("$XDG_CACHE_HOME/pnpm"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "yarn",
        variable: Some("YARN_CACHE_FOLDER"),
        default: Some("$XDG_CACHE_HOME/yarn"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "yarn",
        variable: None,
        default: Some("~/.yarn/berry"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "bun",
        variable: Some("BUN_INSTALL"),
        default: Some("~/.bun"),
        parts: &["install/cache/"],
    },
    KnownFolder {
        program: "deno",
        variable: Some("DENO_DIR"),
        default: Some("$XDG_CACHE_HOME/deno"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "pip",
        variable: Some("PIP_CACHE_DIR"),
        default: Some("$XDG_CACHE_HOME/pip"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "uv",
        variable: Some("UV_CACHE_DIR"),
        default: Some("$XDG_CACHE_HOME/uv"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "poetry",
        variable: Some("POETRY_CACHE_DIR"),
        default: Some("$XDG_CACHE_HOME/pypoetry"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "go",
        variable: Some("GOCACHE"),
        default: Some("$XDG_CACHE_HOME/go-build"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "go",
        variable: Some("GOPATH"),
        default: Some("~/go"),
        parts: &["pkg/"],
    },
    KnownFolder {
        program: "mvn",
        variable: None,
        default: Some("~/.m2"),
        parts: &["repository/"],
    },
    KnownFolder {
        program: "gradle",
        variable: Some("GRADLE_USER_HOME"),
        default: Some("~/.gradle"),
        parts: &["caches/", "wrapper/", "daemon/", "native/", ".tmp/"],
    },
    KnownFolder {
        program: "dotnet",
        variable: Some("NUGET_PACKAGES"),
        default: Some("~/.nuget/packages"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "composer",
        variable: Some("COMPOSER_CACHE_DIR"),
        default: Some("$XDG_CACHE_HOME/composer"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "go",
        variable: Some("GOMODCACHE"),
        default: None,
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "mvn",
        variable: None,
        default: Some("~/.m2"),
        parts: &["wrapper/"],
    },
    KnownFolder {
        program: "pnpm",
        variable: None,
        default: Some("~/.local/state/pnpm"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "corepack",
        variable: Some("COREPACK_HOME"),
        default: Some("$XDG_CACHE_HOME/node/corepack"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "pre-commit",
        variable: Some("PRE_COMMIT_HOME"),
        default: Some("$XDG_CACHE_HOME/pre-commit"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "prek",
        variable: Some("PREK_HOME"),
        default: Some("$XDG_CACHE_HOME/prek"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "pre-commit",
        variable: None,
        default: Some("$XDG_CACHE_HOME/virtualenv"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "ccache",
        variable: Some("CCACHE_DIR"),
        default: Some("$XDG_CACHE_HOME/ccache"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "ccache",
        variable: Some("XDG_RUNTIME_DIR"),
        default: None,
        parts: &["ccache-tmp/"],
    },
    KnownFolder {
        program: "sccache",
        variable: Some("SCCACHE_DIR"),
        default: Some("$XDG_CACHE_HOME/sccache"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "golangci-lint",
        variable: Some("GOLANGCI_LINT_CACHE"),
        default: Some("$XDG_CACHE_HOME/golangci-lint"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "staticcheck",
        variable: None,
        default: Some("$XDG_CACHE_HOME/staticcheck"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "zig",
        variable: Some("ZIG_GLOBAL_CACHE_DIR"),
        default: Some("$XDG_CACHE_HOME/zig"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "bazel",
        variable: None,
        default: Some("$XDG_CACHE_HOME/bazel"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "sbt",
        variable: Some("COURSIER_CACHE"),
        default: Some("$XDG_CACHE_HOME/coursier"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "nvidia-smi",
        variable: Some("CUDA_CACHE_PATH"),
        default: Some("~/.nv/ComputeCache"),
        parts: WHOLE_FOLDER,
    },
    KnownFolder {
        program: "nvidia-smi",
        variable: Some("TRITON_CACHE_DIR"),
        default: Some("~/.triton/cache"),
        parts: WHOLE_FOLDER,
    },
];
