//! `find`: the paths that match a glob.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Listing, entries, search_root};
use crate::protocol::Object;
use crate::tools::arguments::count;
use crate::tools::{Builtin, Definition, ToolResult, Workspace, parse_arguments, schema_of};

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Glob, such as *.rs or src/**/*.ts
    pattern: String,
    /// Folder, default .
    path: Option<String>,
    /// Most paths, default 1000
    limit: Option<f64>,
}

pub fn definition() -> Definition {
    Definition {
        description: "Find the paths that match a glob, except those that git ignores.".into(),
        parameters: schema_of::<Args>(),
    }
}

pub fn run(workspace: &Workspace, args: &Object) -> ToolResult {
    let args: Args = parse_arguments(args)?;
    let listing = Listing {
        limit: count(args.limit, "limit", 1000)?,
        if_empty: "No files found matching pattern",
        limit_key: "resultLimitReached",
    };
    let root = search_root(workspace, Builtin::Find, args.path.as_deref())?;
    let found = entries(workspace, &root, Some(&args.pattern))?;
    let names: Vec<_> = found.into_iter().map(|entry| entry.name).collect();
    Ok(listing.render(&names, workspace.max_output_bytes))
}
