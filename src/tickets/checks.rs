//! The evidence gate: the server runs the approved commands itself, and ties what it saw to a git tree.

use std::fs;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::artifacts::digest;
use super::case::{Case, MARKER};
use super::journal::Fact;
use super::sitting::Tools;
use super::worktree::Worktree;
use crate::agent::Agent;
use crate::config::files;
use crate::permissions::bash_syntax::Script;
use crate::permissions::{Call, Verdict};
use crate::process::{Exit, Shell};
use crate::protocol::ticket::{Check, Evidence, Gate, Plan, Unit};
use crate::protocol::{ErrorCode, Failure, text};
use crate::runtime::{Conversation, Start, off_thread};

/// How much of a failed command's output a note or a reason shows.
const OUTPUT_SHOWN: usize = 900;
/// Past this many, what the setup made is kept by folder.
const MAX_KEPT_FILES: usize = 500;

pub(super) struct Checker<'a> {
    case: &'a Case,
    pub worktree: Worktree<'a>,
    /// Lends its rules and its sandbox, and is never asked anything.
    agent: Rc<Agent>,
}

pub(super) struct Findings {
    pub evidence: Evidence,
    /// The end of the output of the first command that failed.
    output: String,
    /// The new files that the commands left behind.
    pub litter: Vec<String>,
}

impl Findings {
    pub fn failure(&self) -> Option<String> {
        let defects = text::clip(&self.evidence.defects.join("; "), 400).into_owned();
        (!defects.is_empty()).then(|| format!("{defects}\n{}", self.output).trim_end().to_owned())
    }
}

fn defect(check: &Check) -> Option<String> {
    let command = text::clip(&check.command, 200);
    match check.exit_code {
        Some(0) => None,
        Some(code) => Some(format!("check_failed: `{command}` exited with {code}")),
        None if check.timed_out => Some(format!("check_timed_out: `{command}` ran out of time")),
        None => Some(format!("check_killed: `{command}` was killed")),
    }
}

impl<'a> Checker<'a> {
    pub async fn open(case: &'a Case) -> Result<Self, Failure> {
        let worktree = Worktree::open(case).await?;
        let (host, path) = (
            case.session_host(Tools::All, case.host.sink.clone()),
            Some(&*worktree.path),
        );
        let conversation =
            Conversation::open(&host, case.handle.clone(), &Start::New, path, |_| Ok(None), None).await?;
        Ok(Self {
            case,
            worktree,
            agent: conversation.agent,
        })
    }

    /// The plan's approval stands in for every question, but not for a rule that denies.
    async fn run(
        &self,
        command: &str,
        seconds: u64,
        adjust: impl FnOnce(&mut Shell),
    ) -> Result<(Check, String), Failure> {
        let call = Call::Runs {
            script: Script::parse(command).await,
            unconfined: false,
        };
        if let Verdict::Deny(why) = self.agent.project().policy.judge(&call) {
            return Err(ErrorCode::Forbidden.because(format!("`{command}` may not run: {why}")));
        }
        let (logs, started) = (self.case.ticket().folder.join("logs"), Instant::now());
        let ran = async {
            files::create_private_dir(&logs)?;
            let mut shell = Shell {
                spill_dir: logs.clone(),
                ..self.agent.confined_shell()?
            };
            adjust(&mut shell);
            shell
                .run(command, Some(Duration::from_secs(seconds)), &self.case.cancel)
                .await
        };
        let (exit, tail) = ran
            .await
            .map_err(|error| ErrorCode::IoError.because(format!("`{command}`: {error}")))?;
        self.case.check_cancel()?;
        let duration_ms = started.elapsed().as_millis() as u64;
        let shown = text::last_bytes(&tail.text, OUTPUT_SHOWN).to_owned();
        let path = logs.join(format!("{}.log", uuid::Uuid::now_v7().simple()));
        let log_path = path.to_string_lossy().into();
        let log_hash = off_thread(move || {
            let (mut hasher, spill) = (Sha256::new(), tail.spill.and_then(Result::ok));
            let written = spill.map_or_else(|| fs::write(&path, tail.text), |whole| fs::rename(whole, &path));
            let hashed = written.and_then(|()| std::io::copy(&mut fs::File::open(&path)?, &mut hasher));
            hashed
                .map(|_| format!("{:x}", hasher.finalize()))
                .map_err(|error| Failure::io(&path, error))
        })
        .await?;
        let (exit_code, timed_out) = (exit.code(), exit == Exit::TimedOut);
        let check = Check {
            command: command.into(),
            exit_code,
            timed_out,
            duration_ms,
            log_path,
            log_hash,
        };
        self.case
            .say(defect(&check).unwrap_or(format!("`{}` passed", text::clip(command, 200))));
        Ok((check, shown))
    }

    /// Copies files in and runs the setup commands, unless that is done. What they add is never committed or reset.
    pub async fn prepare(&self, plan: &Plan) -> Result<(), Failure> {
        let (case, recipe) = (self.case, digest(&(&plan.setup, &plan.copy)));
        if case.ticket().work.recipe.as_ref() == Some(&recipe) {
            return Ok(());
        }
        let mut kept = case.ticket().work.kept.clone();
        kept.extend(plan.copy.iter().map(|path| path.trim_start_matches("./").to_owned()));
        self.worktree.keep(&kept).await?;
        plan.copy.iter().try_for_each(|path| self.copy_in(path))?;
        for command in &plan.setup {
            let mark =
                |shell: &mut Shell| drop(shell.vars.insert(MARKER.into(), format!("{}-setup", case.id()).into()));
            let (check, output) = self.run(command, case.charter().attempt_seconds, mark).await?;
            if let Some(defect) = defect(&check) {
                return Err(ErrorCode::Blocked.because(format!("The setup failed. {defect}\n{output}")));
            }
        }
        if !plan.setup.is_empty() {
            let new = ["ls-files", "-z", "--others", "--exclude-standard", "--directory"];
            let files = self.worktree.git.paths(&new[..4]).await?;
            let made = if files.len() > MAX_KEPT_FILES {
                self.worktree.git.paths(&new).await?
            } else {
                files
            };
            if !made.is_empty() {
                case.warn(format!(
                    "What the setup made is never committed: {}",
                    text::clip(&made.join(", "), 300)
                ));
            }
            kept.extend(made);
            self.worktree.keep(&kept).await?;
            self.worktree.tidy().await?;
        }
        case.record([Fact::Prepared { recipe, kept }]).await
    }

    fn copy_in(&self, path: &str) -> Result<(), Failure> {
        let (checkout, worktree) = (self.case.charter().checkout, &self.worktree.path);
        let (from, to) = (
            files::real_path(&checkout.join(path)),
            files::real_path(&worktree.join(path)),
        );
        if !from.starts_with(&checkout) || !to.starts_with(worktree) {
            return Err(
                ErrorCode::Forbidden.because(format!("{path} is not copied: a link leads out of the repository"))
            );
        }
        let copied = fs::create_dir_all(to.parent().unwrap_or(worktree));
        copied
            .and_then(|()| if to.exists() { Ok(0) } else { fs::copy(&from, &to) })
            .map(drop)
            .map_err(|error| Failure::io(&from, error))
    }

    /// Runs every command on what the worktree holds, and records the evidence. Without a unit, it is the final run.
    pub async fn verify(&self, unit: Option<&Unit>, commands: &[String]) -> Result<Findings, Failure> {
        let (case, git) = (self.case, &self.worktree.git);
        let (tree, mut checks, mut defects, mut output) = (self.worktree.stage().await?, Vec::new(), Vec::new(), None);
        for command in commands {
            let (check, shown) = self.run(command, case.charter().check_seconds, |_| {}).await?;
            if let Some(defect) = defect(&check) {
                defects.push(defect);
                output.get_or_insert(shown);
            }
            checks.push(check);
        }
        case.stop_processes(false).await;
        let after = if commands.is_empty() {
            tree.clone()
        } else {
            self.worktree.stage().await?
        };
        let mut litter = Vec::new();
        if after != tree {
            litter = git
                .paths(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", &tree, &after])
                .await?;
            let altered = git
                .paths(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter=a", &tree, &after])
                .await?;
            defects.extend(
                (!altered.is_empty()).then(|| format!("{TREE_CHANGED}: the checks changed {}", altered.join(", "))),
            );
        }
        defects.extend(
            self.ignored_targets(unit)
                .await
                .map(|paths| format!("target_ignored: git ignores {paths}")),
        );
        let ticket = case.ticket();
        let (attempt, plan_hash) = (unit.map_or(1, |unit| ticket.attempt(&unit.id)), ticket.hash(Gate::Plan));
        drop(ticket);

        let evidence = Evidence {
            unit: unit.map(|unit| unit.id.clone()),
            attempt,
            plan_hash,
            tree,
            checks,
            defects,
        };
        case.jot([Fact::Checked(evidence.clone())])?;
        Ok(Findings {
            evidence,
            output: output.unwrap_or_default(),
            litter,
        })
    }

    /// What git ignores and the setup did not make: the checks saw it, and the branch lacks it.
    pub async fn unseen_by_git(&self) -> Result<Vec<String>, Failure> {
        let mut ignored = self
            .worktree
            .git
            .paths(&[
                "ls-files",
                "-z",
                "--others",
                "--ignored",
                "--exclude-standard",
                "--directory",
            ])
            .await?;
        ignored.retain(|path| !self.case.ticket().work.kept.contains(path));
        Ok(ignored)
    }

    /// The checks would have passed on files that the commit lacks.
    async fn ignored_targets(&self, unit: Option<&Unit>) -> Option<String> {
        let is_file = |path: &&String| self.worktree.path.join(Path::new(path)).is_file();
        let targets: Vec<_> = unit?.target_files.iter().filter(is_file).map(String::as_str).collect();
        targets.first()?;
        // It fails when none is ignored.
        let ignored = self
            .worktree
            .git
            .run(&[&["check-ignore", "--"], &targets[..]].concat())
            .await
            .ok()?;
        Some(ignored.replace('\n', ", "))
    }
}

pub(super) const TREE_CHANGED: &str = "tree_changed";
