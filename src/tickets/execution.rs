//! Runs the approved plan: attempts at each unit until its checks pass, a commit for each, then all checks again.

use std::rc::Rc;

use super::case::{Case, moved};
use super::checks::{Checker, Findings, TREE_CHANGED};
use super::journal::Fact;
use super::sitting::{Sitting, Tools};
use super::worktree::Worktree;
use super::{artifacts, briefs};
use crate::protocol::command::Boomerang;
use crate::protocol::ticket::{Note, NoteSource, Plan, Stage, TicketState, Unit};
use crate::protocol::{ErrorCode, Failure, Step, text};

const MAX_INTERRUPTIONS: u32 = 3;
const MAX_NOTE_CHARS: usize = 2000;
const TRAILER: &str = "Rang-Unit";

impl Case {
    pub(super) async fn execute(self: &Rc<Self>) -> Result<(), Failure> {
        let plan = self
            .ticket()
            .planning
            .plan
            .clone()
            .ok_or_else(|| ErrorCode::InternalError.because("There is no plan"))?;
        let checker = Checker::open(self).await?;
        self.recover(&checker).await?;
        checker.prepare(&plan).await?;
        while self.ticket().place.0 == TicketState::Running {
            let next = self.ticket().next_unit();
            match next {
                Some(unit) => self.attempt(&checker, &unit).await?,
                None => self.verify_all(&checker, &plan).await?,
            }
        }
        Ok(())
    }

    /// An attempt that the model had finished is judged as it stands. Any other is saved and undone.
    async fn recover(&self, checker: &Checker<'_>) -> Result<(), Failure> {
        let (attempting, report, next) = {
            let ticket = self.ticket();
            (
                ticket.work.attempting.clone(),
                ticket.work.report.clone(),
                ticket.next_unit(),
            )
        };
        match (attempting, report, next) {
            (Some(_), Some(report), Some(unit)) => self.judge(checker, &unit, &report, true).await,
            (Some(unit), ..) => {
                let text = "An attempt was interrupted before it was done.".into();
                self.undo(&checker.worktree, &unit, NoteSource::Interruption, text)
                    .await
            }
            (None, ..) => checker.worktree.tidy().await,
        }
    }

    async fn attempt(self: &Rc<Self>, checker: &Checker<'_>, unit: &Unit) -> Result<(), Failure> {
        self.check_caps(unit)?;
        let (brief, number) = (briefs::attempt(&self.ticket(), unit), self.ticket().attempt(&unit.id));
        let label = format!("{}, attempt {number}", unit.id);
        let mut sitting = Sitting::open(self, label.clone(), &self.charter().worker, Tools::All).await?;
        let (task, rethrow, fresh, verify, output_schema) = Default::default();
        let steps = Some(vec![Step {
            text: Some(brief),
            ..Step::default()
        }]);
        let task = Boomerang {
            task,
            steps,
            rethrow,
            fresh,
            verify,
            follow_up: Some(false),
            output_schema,
        };
        let ending = match self.jot([
            Fact::Began { unit: unit.id.clone() },
            Fact::Logged(format!("{label}: started")),
        ]) {
            Ok(()) => sitting.run(task.into()).await,
            Err(failure) => Err(failure),
        };
        let report = sitting
            .close()
            .await
            .handoff
            .map(|handoff| text::clip(&handoff.outcome, 400).into_owned())
            .unwrap_or_default();
        match ending? {
            Ok(_) => {
                self.stop_processes(false).await;
                self.jot([Fact::Worked { report: report.clone() }])?;
                self.judge(checker, unit, &report, false).await
            }
            Err(why) => self.fail(&checker.worktree, unit, &report, &why).await,
        }
    }

    fn check_caps(&self, unit: &Unit) -> Result<(), Failure> {
        let ticket = self.ticket();
        let why = if ticket.work.failures >= ticket.charter.max_attempts {
            let last = ticket.notes(&unit.id).last().map_or("", |note| &note.text);
            format!("Unit {} failed {} attempt(s). {last}", unit.id, ticket.work.failures)
        } else if ticket.work.interruptions >= MAX_INTERRUPTIONS {
            format!("Unit {} was interrupted {MAX_INTERRUPTIONS} times in a row", unit.id)
        } else {
            return Ok(());
        };
        Err(ErrorCode::Blocked.because(why))
    }

    async fn judge(&self, checker: &Checker<'_>, unit: &Unit, report: &str, is_resumed: bool) -> Result<(), Failure> {
        let mut findings = checker.verify(Some(unit), &unit.verify).await?;
        // A check may format the code or update a lock file. That counts if a second run changes nothing more.
        if matches!(&findings.evidence.defects[..], [only] if only.starts_with(TREE_CHANGED)) {
            for path in findings.litter.iter().map(|path| checker.worktree.path.join(path)) {
                std::fs::remove_file(&path).map_err(|error| Failure::io(&path, error))?;
            }
            findings = checker.verify(Some(unit), &unit.verify).await?;
        }
        match findings.failure() {
            Some(why) => self.fail(&checker.worktree, unit, report, &why).await,
            None => self.commit(&checker.worktree, unit, &findings, is_resumed).await,
        }
    }

    async fn fail(&self, worktree: &Worktree<'_>, unit: &Unit, report: &str, why: &str) -> Result<(), Failure> {
        let text = format!(
            "Attempt {} failed: {why}\nIt reported: {report}",
            self.ticket().attempt(&unit.id)
        );
        self.undo(worktree, &unit.id, NoteSource::Attempt, text).await
    }

    async fn undo(&self, worktree: &Worktree<'_>, unit: &str, source: NoteSource, text: String) -> Result<(), Failure> {
        let saved = worktree.save().await?;
        let head = self.ticket().head();
        let changed = worktree.git.changed(&head, &saved.tree).await?.join(", ");
        let text = format!(
            "{text}\nIt changed {}.",
            if changed.is_empty() {
                "no file".into()
            } else {
                text::clip(&changed, 150)
            }
        );
        let text: String = text.chars().take(MAX_NOTE_CHARS).collect();
        let line = Fact::Logged(format!("{unit}: {}", text.lines().next().unwrap_or_default()));
        let note = Note {
            attempt: self.ticket().attempt(unit),
            source,
            text,
            snapshot: saved.snapshot.clone(),
        };
        self.record([
            Fact::Noted {
                unit: unit.into(),
                note,
            },
            line,
        ])
        .await?;
        worktree.reset(saved).await
    }

    /// The commit is made from the very tree that was checked, so no hook or stray write can come between.
    async fn commit(
        &self,
        worktree: &Worktree<'_>,
        unit: &Unit,
        findings: &Findings,
        is_resumed: bool,
    ) -> Result<(), Failure> {
        let (git, tree, head) = (&worktree.git, &findings.evidence.tree, self.ticket().head());
        let (mark, branch) = (
            format!("{}/{}", self.id(), unit.id),
            format!("refs/heads/{}", self.charter().branch),
        );
        // A killed process may have got as far as the commit.
        let format = format!("--format=%P %T %(trailers:key={TRAILER},valueonly)");
        let is_made = is_resumed
            && git
                .run(&["log", "-1", "--no-show-signature", &format, &branch, "--"])
                .await
                .is_ok_and(|found| found.trim() == format!("{head} {tree} {mark}"));
        let commit = if is_made {
            Some(worktree.tip().await?)
        } else if *tree == git.tree_of(&head).await? {
            None
        } else {
            let objective = unit.objective.trim().replace('\0', "");
            let subject: String = objective.lines().next().unwrap_or_default().chars().take(72).collect();
            let body = if subject == objective {
                String::new()
            } else {
                format!("{}\n\n", text::clip(&objective, 4000))
            };
            Some(
                git.commit(tree, &head, &format!("{subject}\n\n{body}{TRAILER}: {mark}"))
                    .await?,
            )
        };
        worktree.move_branch(commit.as_ref().unwrap_or(&head)).await?;
        let outcome = commit
            .as_ref()
            .map_or("it changed nothing".into(), |commit| format!("commit {}", &commit[..7]));
        let line = Fact::Logged(format!("{}: done, {outcome}", unit.id));
        self.record([
            Fact::Finished {
                unit: unit.id.clone(),
                commit,
            },
            line,
        ])
        .await?;
        self.announce();
        if findings.litter.is_empty() {
            Ok(())
        } else {
            worktree.tidy().await
        }
    }

    async fn verify_all(&self, checker: &Checker<'_>, plan: &Plan) -> Result<(), Failure> {
        self.say("Running every check on the finished work".into());
        let findings = checker.verify(None, &artifacts::all_checks(plan)).await?;
        if !findings.litter.is_empty() || findings.failure().is_some() {
            checker.worktree.tidy().await?;
        }
        let facts = match findings.failure() {
            Some(why) if self.ticket().work.has_fixed => {
                return Err(ErrorCode::Blocked.because(format!("The final checks failed again after a fix. {why}")));
            }
            Some(why) => {
                let objective =
                    format!("Make every check of the ticket pass\n\nOn the finished work they gave:\n{why}");
                let unit = artifacts::fix_unit(&self.ticket(), objective);
                vec![
                    Fact::Logged(format!("The final checks failed, so {} was added", unit.id)),
                    Fact::FixAdded(unit),
                ]
            }
            None => {
                let (tree, ignored) = (findings.evidence.tree, checker.unseen_by_git().await?.join(", "));
                if !ignored.is_empty() {
                    self.warn(format!(
                        "The checks also saw ignored files, which the branch lacks: {}",
                        text::clip(&ignored, 300)
                    ));
                }
                let changed = checker.worktree.git.changed(&self.charter().base, &tree).await?;
                let outside_targets = artifacts::outside_targets(&self.ticket(), &changed);
                let next = moved(
                    (TicketState::Approval, Some(Stage::Diff)),
                    "Every check passed on the finished work",
                );
                [Fact::Verified { tree, outside_targets }]
                    .into_iter()
                    .chain(next)
                    .collect()
            }
        };
        self.record(facts).await
    }
}
