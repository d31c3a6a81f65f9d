//! `rang undo`: the checkpoints of the working folder, without a session or a model.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console::{print, print_stderr};
use super::startup;
use crate::changes::Exclusions;
use crate::changes::checkpoints::{Checkpoints, Origin, listed};
use crate::config::{Config, Findings, Options};
use crate::protocol::reply::{Checkpoint, Rewound};
use crate::protocol::{Failure, iso_time, text};

#[derive(Args)]
pub(super) struct UndoArgs {
    /// The checkpoint to go back to. The default is the one before the latest run that changed anything.
    checkpoint: Option<String>,
    /// List the checkpoints, and change nothing
    #[arg(long, conflicts_with_all = ["checkpoint", "diff"])]
    list: bool,
    /// Print the changes since the checkpoint, and change nothing
    #[arg(long)]
    diff: bool,
    /// The agent folder, which holds the checkpoints
    #[arg(long, value_name = "DIR")]
    agent_dir: Option<PathBuf>,
}

pub(super) async fn run(arguments: UndoArgs) -> Result<(), Failure> {
    let env = startup::environment_with(arguments.agent_dir.as_deref())?;
    let config = Config::load(&env, &Options::default(), &env.cwd, &mut Findings::default());
    let settings = config.settings.checkpoints;
    let exclusions = Exclusions {
        paths: vec![env.agent_dir.join("sessions")],
        name_prefixes: Vec::new(),
    };
    let checkpoints = Checkpoints::new(&env.cwd, &env, exclusions);
    if arguments.list {
        let lines: String = checkpoints.list(settings).await?.iter().map(list_line).collect();
        if lines.is_empty() {
            print_stderr("This folder has no checkpoints.");
        }
        return print(&text::printable(&lines));
    }
    if arguments.diff {
        let diff = checkpoints.diff(arguments.checkpoint, settings).await?;
        if diff.truncated {
            print_stderr("The diff is too long, and its last files are left out.");
        }
        return print(&text::printable(&diff.diff));
    }
    let target = checkpoints.find(arguments.checkpoint, settings).await?;
    let rewound = checkpoints.rewind(target, Origin::default(), settings).await?;
    print(&text::printable(&report(&rewound, &env.cwd)))
}

fn list_line(checkpoint: &Checkpoint) -> String {
    format!(
        "{}  {}  {:>4} file(s)  {}\n",
        checkpoint.checkpoint_id,
        iso_time(checkpoint.timestamp),
        checkpoint.changed_file_count,
        checkpoint.label
    )
}

fn report(rewound: &Rewound, cwd: &Path) -> String {
    let mut report = format!("Rewound to checkpoint {}.\n", rewound.checkpoint_id);
    let names = rewound.changed_files.iter().cloned();
    let (restored, removed): (Vec<_>, Vec<_>) = names.partition(|name| cwd.join(name).symlink_metadata().is_ok());
    if !restored.is_empty() {
        report += &format!("Files put back: {}\n", listed(&restored));
    }
    if !removed.is_empty() {
        let undo_id = &rewound.undo_checkpoint_id;
        report += &format!("Files removed, which checkpoint {undo_id} has: {}\n", listed(&removed));
    }
    if rewound.changed_git {
        report += "git's index and current branch are as they were then, and so are the refs that a run changed.\n";
    }
    if !rewound.edited_since_run.is_empty() {
        let names = listed(&rewound.edited_since_run);
        report += &format!("Changes made after the run were taken back too: {names}\n");
    }
    report + &format!("To take this back: rang undo {}\n", rewound.undo_checkpoint_id)
}
