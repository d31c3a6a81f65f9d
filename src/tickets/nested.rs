//! Repositories inside a worktree. git neither saves nor resets their files, so none may hold a ticket's work.

use std::fs;
use std::path::Path;

use super::git::Git;
use super::worktree::Worktree;
use crate::config::files;
use crate::protocol::Failure;

const LINK_MODE: &str = "160000";

pub(super) struct Submodule {
    pub path: String,
    commit: String,
}

impl Git {
    pub async fn submodules(&self, commit: &str) -> Result<Vec<Submodule>, Failure> {
        let read = |entry: &String| {
            let (commit, path) = entry
                .strip_prefix(LINK_MODE)?
                .strip_prefix(" commit ")?
                .split_once('\t')?;
            Some(Submodule {
                path: path.into(),
                commit: commit.into(),
            })
        };
        Ok(self
            .paths(&["ls-tree", "-r", "-d", "-z", commit])
            .await?
            .iter()
            .filter_map(read)
            .collect())
    }
}

impl Worktree<'_> {
    /// Moves a folder into the ticket's record.
    fn set_aside(&self, path: &Path, why: &str) -> Result<(), Failure> {
        let shelter = self
            .case
            .ticket()
            .folder
            .join(format!("aside-{}", uuid::Uuid::now_v7().simple()));
        fs::rename(self.path.join(path), &shelter).map_err(|error| Failure::io(&self.path.join(path), error))?;
        self.case.warn(format!(
            "{} was moved to {}, since {why}",
            path.display(),
            shelter.display()
        ));
        Ok(())
    }

    /// Makes a submodule what the base commit says, from the user's copy of it. Without one it stays empty.
    pub(super) async fn restore(&self, Submodule { path, commit }: &Submodule) -> Result<(), Failure> {
        let (folder, charter) = (self.path.join(path), self.case.charter());
        if files::real_path(&folder) != folder {
            return Ok(());
        }
        // A repository that a model has set up could have git run anything.
        let link = fs::read_to_string(folder.join(".git")).unwrap_or_default();
        let own = files::real_path(&folder.join(link.trim_start_matches("gitdir:").trim()));
        if own.starts_with(&charter.repository) {
            let git = self
                .case
                .git()
                .in_folder(&folder)
                .with_variable("GIT_DIR", own)
                .with_variable("GIT_WORK_TREE", &folder);
            let status = git
                .run(&[
                    "status",
                    "--porcelain=v2",
                    "--branch",
                    "-unormal",
                    "--ignore-submodules=all",
                ])
                .await;
            // An interrupted call must not pass for a changed submodule.
            self.case.check_cancel()?;
            if status.is_ok_and(|status| status.contains(commit) && status.lines().all(|line| line.starts_with('#'))) {
                return Ok(());
            }
        }
        if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
            self.set_aside(Path::new(path), "a ticket cannot change a submodule")?;
        }
        fs::create_dir_all(&folder).map_err(|error| Failure::io(&folder, error))?;
        let original = charter.checkout.join(path);
        if original.join(".git").is_file() {
            let add = [
                "worktree",
                "add",
                "-f",
                "-f",
                "--detach",
                &folder.to_string_lossy(),
                commit,
            ];
            self.case.git().in_folder(&original).run(&add).await?;
        }
        Ok(())
    }

    /// Turns new repositories into plain folders. `staged` is the tree, unless git refused to make it. Says whether any were.
    pub(super) async fn flatten(&self, staged: Option<&String>) -> Result<bool, Failure> {
        let found: Vec<_> = match staged {
            Some(tree) => {
                let head = self.case.ticket().head();
                let changes = self.git.paths(&["diff-tree", "-r", "-z", &head, tree]).await?;
                let links = changes
                    .chunks(2)
                    .filter(|change| change[0].split(' ').nth(1) == Some(LINK_MODE));
                links.map(|change| change[1].clone()).collect()
            }
            None => {
                let new = self
                    .git
                    .paths(&["ls-files", "-z", "--others", "--exclude-standard"])
                    .await?;
                new.iter()
                    .filter_map(|path| path.strip_suffix('/'))
                    .map(String::from)
                    .collect()
            }
        };
        for path in &found {
            self.git.run(&["update-index", "--force-remove", "--", path]).await?;
            self.set_aside(&Path::new(path).join(".git"), "a commit cannot hold another repository")?;
        }
        Ok(!found.is_empty())
    }
}
