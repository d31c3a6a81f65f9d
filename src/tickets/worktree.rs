//! A ticket's own checkout. Nothing in it is reset or removed before it is saved under a private ref.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::OnceCell;

use super::case::{Case, MARKER};
use super::git::Git;
use super::journal::Fact;
use super::nested::Submodule;
use crate::config::files;
use crate::protocol::{ErrorCode, Failure};

/// A reset can uncover files that the attempt had git ignore, so it may take more than one.
const RESET_ROUNDS: usize = 4;

pub(super) struct Worktree<'a> {
    pub case: &'a Case,
    pub path: PathBuf,
    git_dir: PathBuf,
    /// It is told its folders, so it never follows the worktree's `.git` file, which a model can rewrite.
    pub git: Git,
    branch: String,
    submodules: OnceCell<Vec<Submodule>>,
}

/// What the worktree held at one moment.
pub(super) struct Saved {
    pub tree: String,
    /// The private ref, unless it held nothing new.
    pub snapshot: Option<String>,
}

impl<'a> Worktree<'a> {
    /// The worktree, if it has been made and is still there.
    pub fn find(case: &'a Case) -> Result<Option<Self>, Failure> {
        let ticket = case.ticket();
        let path = ticket.worktree();
        let (Some(git_dir), Ok(found)) = (ticket.work.git_dir.clone(), path.symlink_metadata()) else {
            return Ok(None);
        };
        let claimed = fs::read_to_string(git_dir.join("gitdir")).unwrap_or_default();
        if !found.is_dir() || git_dir.join(claimed.trim_end()).parent().map(files::real_path).as_ref() != Some(&path) {
            let why = format!(
                "{} is no longer this ticket's worktree. Move it away, and retry.",
                path.display()
            );
            return Err(ErrorCode::IoError.because(why));
        }
        let git = case
            .git()
            .inside(&path, &git_dir, &ticket.folder)
            .with_variable(MARKER, &ticket.charter.id);
        Ok(Some(Self {
            case,
            path,
            git_dir,
            git,
            branch: format!("refs/heads/{}", ticket.charter.branch),
            submodules: OnceCell::new(),
        }))
    }

    /// Makes it if need be, and ends whatever an earlier process left running or locked in it.
    pub async fn open(case: &'a Case) -> Result<Self, Failure> {
        case.stop_processes(false).await;
        let (all, own) = (
            case.git().run(&["worktree", "list", "--porcelain"]).await?,
            format!("worktree {}\n", case.ticket().worktree().display()),
        );
        let branch = case.charter().branch;
        let holds_branch = |entry: &&str| {
            entry
                .lines()
                .any(|line| line.strip_prefix("branch refs/heads/") == Some(&branch))
        };
        if let Some(other) = all
            .split("\n\n")
            .filter(holds_branch)
            .find(|entry| !entry.starts_with(&own))
        {
            let place = other.lines().next().unwrap_or_default();
            return Err(ErrorCode::Busy.because(format!(
                "{branch} is checked out in the {place}. Switch away from it, and retry."
            )));
        }
        if Self::find(case)?.is_none() {
            Self::check_out(case).await?;
        }
        let worktree = Self::find(case)?.ok_or_else(|| ErrorCode::IoError.because("The worktree has vanished"))?;
        worktree.remove_locks();
        let kept = case.ticket().work.kept.clone();
        worktree.keep(&kept).await?;
        Ok(worktree)
    }

    async fn check_out(case: &Case) -> Result<(), Failure> {
        let (path, head, branch) = (case.ticket().worktree(), case.ticket().head(), case.charter().branch);
        let (git, name) = (case.git().with_variable(MARKER, case.id()), path.to_string_lossy());
        // Whatever is there is half a checkout, in which no model has worked.
        let _ = fs::remove_dir_all(&path);
        let _ = git.run(&["worktree", "remove", "-f", "-f", &name]).await;
        git.run(&["worktree", "add", "-f", "-f", "--detach", &name, &head])
            .await?;
        let inside = case.git().in_folder(&path);
        let git_dir = files::real_path(Path::new(&inside.run(&["rev-parse", "--absolute-git-dir"]).await?));
        if git.tree_of(&format!("refs/heads/{branch}")).await.is_err() {
            let _ = fs::remove_file(case.charter().repository.join(format!("refs/heads/{branch}.lock")));
            git.run(&["update-ref", &format!("refs/heads/{branch}"), &head, ""])
                .await?;
        }
        inside
            .run(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")])
            .await?;
        case.record([Fact::CheckedOut { git_dir }]).await
    }

    /// Only this ticket's git commands take these, and none is running.
    fn remove_locks(&self) {
        let repository = self.case.charter().repository;
        let snapshots = fs::read_dir(repository.join("refs/rang").join(self.case.id()))
            .into_iter()
            .flatten()
            .flatten();
        let own = ["index.lock", "HEAD.lock"].map(|name| self.git_dir.join(name));
        let all = snapshots
            .map(|entry| entry.path())
            .chain(own)
            .chain([repository.join(format!("{}.lock", self.branch))]);
        all.filter(|path| path.extension().is_some_and(|ending| ending == "lock"))
            .for_each(|path| drop(fs::remove_file(path)));
    }

    /// Has git ignore these paths, beside those that the user ignores everywhere.
    pub async fn keep(&self, paths: &[String]) -> Result<(), Failure> {
        let env = &self.case.host.env;
        let usual = env
            .resolve(&env.home, env.var("XDG_CONFIG_HOME").unwrap_or(".config"))
            .join("git/ignore");
        let named = self.case.git().run(&["config", "--path", "core.excludesFile"]).await;
        // An interrupted call must not pass for a setting that is absent.
        self.case.check_cancel()?;
        let mut rules = fs::read(named.map_or(usual, |path| self.path.join(path))).unwrap_or_default();
        let plan = self.case.ticket().planning.plan.clone();
        // A unit's own file has to be committed, even if the setup made it first.
        let is_target = |path: &String| {
            plan.iter()
                .any(|plan| !plan.copy.contains(path) && plan.units.iter().any(|unit| unit.target_files.contains(path)))
        };
        for path in paths.iter().filter(|path| !is_target(path)) {
            let escape = |c: char| "*?[\\ ".contains(c).then_some('\\').into_iter().chain([c]);
            rules.extend(format!("\n/{}", path.chars().flat_map(escape).collect::<String>()).bytes());
        }
        let file = self.case.ticket().folder.join(EXCLUDES);
        fs::write(&file, rules).map_err(|error| Failure::io(&file, error))
    }

    /// The tree of all that is not ignored.
    pub async fn stage(&self) -> Result<String, Failure> {
        let base = self.case.charter().base;
        let submodules = self.submodules.get_or_try_init(|| self.git.submodules(&base)).await?;
        for submodule in submodules {
            self.restore(submodule).await?;
        }
        loop {
            let tree = async {
                self.git.add_all(submodules).await?;
                self.git.run(&["write-tree"]).await
            }
            .await;
            if !self.flatten(tree.as_ref().ok()).await? {
                return tree;
            }
        }
    }

    /// Where the branch is, whatever the journal says.
    pub async fn tip(&self) -> Result<String, Failure> {
        self.git.run(&["rev-parse", "--verify", &self.branch]).await
    }

    /// Saves whatever it holds beyond the journal's last commit, commits made by hand included.
    pub async fn save(&self) -> Result<Saved, Failure> {
        self.case.stop_processes(false).await;
        let (tree, head) = (self.stage().await?, self.case.ticket().head());
        let tip = self.tip().await.unwrap_or(head.clone());
        let is_new = tip != head || tree != self.git.tree_of(&head).await?;
        let snapshot = is_new.then(|| format!("refs/rang/{}/{}-{}", self.case.id(), &tip[..7], &tree[..12]));
        if let Some(name) = &snapshot {
            let commit = self.git.commit(&tree, &tip, "Save unfinished changes").await?;
            self.git.run(&["update-ref", name, &commit]).await?;
            self.case.say(format!("Saved the worktree's changes as {name}"));
        }
        Ok(Saved { tree, snapshot })
    }

    /// Goes back to the journal's last commit.
    pub async fn reset(&self, mut saved: Saved) -> Result<(), Failure> {
        let head = self.case.ticket().head();
        self.move_branch(&head).await?;
        for round in 0..RESET_ROUNDS {
            if saved.snapshot.is_none() {
                return Ok(());
            }
            let changed = self.git.changed(&head, &saved.tree).await?;
            if round == 0 && changed.iter().any(|path| Path::new(path).ends_with(".gitignore")) {
                // The old rules come back first, since what they ignore must stay.
                self.git.run(&["read-tree", "--reset", &head]).await?;
                self.git.run(&["checkout-index", "-a", "-f", "-u"]).await?;
            } else {
                self.git.run(&["read-tree", "--reset", "-u", &head]).await?;
            }
            saved = self.save().await?;
        }
        let left = self.git.changed(&head, &saved.tree).await?.join(", ");
        let why = format!(
            "git cannot reset {left} in {}. Remove that, and retry.",
            self.path.display()
        );
        if saved.snapshot.is_none() {
            Ok(())
        } else {
            Err(ErrorCode::IoError.because(why))
        }
    }

    pub async fn tidy(&self) -> Result<(), Failure> {
        self.reset(self.save().await?).await
    }

    pub async fn move_branch(&self, commit: &str) -> Result<(), Failure> {
        self.git.run(&["symbolic-ref", "HEAD", &self.branch]).await?;
        self.git.run(&["update-ref", &self.branch, commit]).await.map(drop)
    }

    /// Saves it and removes it, so that the user can check the branch out. If it cannot be saved, it stays.
    pub async fn close(case: &Case, save_timeout: Duration) {
        case.stop_processes(true).await;
        if let Err(failure) = Self::save_and_remove(case, save_timeout).await {
            case.warn(format!("The worktree was left in place: {failure}"));
        }
    }

    async fn save_and_remove(case: &Case, save_timeout: Duration) -> Result<(), Failure> {
        let Some(mut worktree) = Worktree::find(case)? else {
            return Ok(());
        };
        worktree.git = worktree.git.with_timeout(save_timeout);
        worktree.remove_locks();
        worktree.save().await?;
        let path = worktree.path.to_string_lossy();
        case.git().run(&["worktree", "remove", "-f", "-f", &path]).await?;
        Ok(())
    }
}

/// In the ticket's folder.
const EXCLUDES: &str = "excludes";

impl Git {
    pub fn inside(self, worktree: &Path, git_dir: &Path, folder: &Path) -> Self {
        let excludes = format!("core.excludesFile={}", folder.join(EXCLUDES).display());
        self.in_folder(worktree)
            .with_variable("GIT_DIR", git_dir)
            .with_variable("GIT_WORK_TREE", worktree)
            .with_config(excludes)
    }

    pub async fn add_all(&self, except: &[Submodule]) -> Result<(), Failure> {
        let except: Vec<_> = except
            .iter()
            .map(|submodule| format!(":(exclude,literal){}", submodule.path))
            .collect();
        let arguments = ["add", "-A", "--ignore-errors", "--", "."]
            .into_iter()
            .chain(except.iter().map(String::as_str));
        self.run(&arguments.collect::<Vec<_>>()).await.map(drop)
    }
}
