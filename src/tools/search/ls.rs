//! `ls`: all the entries of one folder.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Listing, search_root};
use crate::protocol::Object;
use crate::tools::arguments::count;
use crate::tools::{Builtin, Definition, ToolResult, Workspace, parse_arguments, schema_of};

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Folder, default .
    path: Option<String>,
    /// Most entries, default 500
    limit: Option<f64>,
}

pub fn definition() -> Definition {
    Definition {
        description: "List a folder. Names of folders end in /.".into(),
        parameters: schema_of::<Args>(),
    }
}

pub fn run(workspace: &Workspace, args: &Object) -> ToolResult {
    let args: Args = parse_arguments(args)?;
    let listing = Listing {
        limit: count(args.limit, "limit", 500)?,
        if_empty: "(empty directory)",
        limit_key: "entryLimitReached",
    };
    let root = search_root(workspace, Builtin::Ls, args.path.as_deref())?;
    let children = std::fs::read_dir(&root).map_err(|error| format!("{}: {error}", root.display()))?;
    let mut names = Vec::new();
    for child in children.flatten() {
        let slash = if child.path().is_dir() { "/" } else { "" };
        names.push(format!("{}{slash}", child.file_name().display()));
    }
    names.sort_by_cached_key(|name| name.to_lowercase());
    Ok(listing.render(&names, workspace.max_output_bytes))
}
