//! What a user of pi has set up that will have no effect here. Each earns one notice, so that none fails in silence.

use std::path::PathBuf;

use super::sources::shared_skill_folders;
use crate::config::{Config, Environment, Findings, Options, trust};

const NEEDS_TRUST: [&str; 6] = ["settings.json", "SYSTEM.md", "APPEND_SYSTEM.md", "skills", "prompts", "extensions"];

pub(super) fn report(env: &Environment, options: &Options, config: &Config, findings: &mut Findings) {
    if !config.trusted && options.trust.is_none() {
        let own = NEEDS_TRUST.iter().map(|name| config.cwd.join(".pi").join(name));
        if let Some(path) = own.chain(shared_skill_folders(env, &config.cwd)).find(|path| path.exists()) {
            findings.warn(&path, format_args!("not loaded, as the project is not trusted; {}", trust::HOW_TO_TRUST));
        }
    }
    let mut extensions: Vec<PathBuf> = options.extensions.clone();
    for layer in &config.layers {
        if !options.no_mcp && layer.folder.join("mcp.json").exists() {
            findings.warn(&layer.folder.join("mcp.json"), "rang has no MCP client, so these servers are not started");
        }
        if !layer.settings.packages.is_empty() {
            findings.warn(&layer.path(), "rang does not load pi's packages");
        }
        if !options.no_extensions {
            let found = std::fs::read_dir(layer.folder.join("extensions")).into_iter().flatten().flatten();
            extensions.extend(found.map(|entry| entry.path()));
            extensions.extend(
                layer.settings.extensions.iter().filter(|entry| !entry.starts_with(['-', '!'])).map(PathBuf::from),
            );
        }
    }
    for extension in extensions {
        findings.warn(&extension, "rang cannot run pi's TypeScript extensions; skipped");
    }
}
