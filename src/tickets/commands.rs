//! The commands that move a ticket.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::case::{Case, moved};
use super::dossier::Dossier;
use super::journal::{Charter, Fact, Journal, Member, VERSION};
use super::worktree::Worktree;
use super::{Caller, artifacts};
use crate::config::files;
use crate::models::Choice;
use crate::protocol::command::{self as c, Params};
use crate::protocol::ticket::{Gate, Note, NoteSource, Plan, Stage, TicketCard, TicketState};
use crate::protocol::{Command, ErrorCode, Failure, text};
use crate::runtime::Responder;

const MAX_COUNCIL: usize = 10;
const MAX_USER_NOTE_CHARS: usize = 20_000;
/// A week.
const MAX_SECONDS: u64 = 604_800;
/// For git calls that run the user's filters while a command waits, and that the command can do without.
const OPTIONAL_GIT_TIMEOUT: Duration = Duration::from_secs(5);

fn invalid(why: impl Into<String>) -> Failure {
    ErrorCode::InvalidParams.because(why)
}

fn ensure(holds: bool, why: &str) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(invalid(why)) }
}

fn check_note(name: &str, note: &str) -> Result<(), Failure> {
    let fits = !note.trim().is_empty() && note.chars().count() <= MAX_USER_NOTE_CHARS;
    ensure(fits, &format!("{name} must have 1 to {MAX_USER_NOTE_CHARS} characters"))
}

fn capped(cost: Option<f64>, tokens: Option<u64>) -> Result<Fact, Failure> {
    ensure(
        cost.is_none_or(|cost| cost > 0.0) && tokens != Some(0),
        "maxCost and maxTokens must be above 0",
    )?;
    Ok(Fact::Capped { cost, tokens })
}

fn planned(ticket: &Dossier, plan: Plan, reason: &str) -> Result<Vec<Fact>, Failure> {
    artifacts::check_plan(&plan, ticket, false).map_err(|why| invalid(format!("The plan is not valid: {why}")))?;
    Ok([Fact::Planned(plan)]
        .into_iter()
        .chain(moved((TicketState::Approval, Some(Stage::Plan)), reason))
        .collect())
}

/// The answer comes before the ticket's next event.
fn conclude<P: Params<Reply = TicketCard>>(reply: Responder, case: Result<Rc<Case>, Failure>) {
    reply.reply::<P>(case.as_ref().map(|case| case.card()).map_err(Failure::clone));
    case.into_iter().for_each(Case::carry_on);
}

impl Caller {
    pub(super) async fn answer(&self, command: Command, reply: Responder) {
        let name = command.name();
        match command {
            Command::TicketCreate(params) => conclude::<c::TicketCreate>(reply, self.create(params).await),
            Command::TicketAnswer(params) => conclude::<c::TicketAnswer>(
                reply,
                self.change(&params.ticket_id, name, |ticket| answered(ticket, &params))
                    .await,
            ),
            Command::TicketApprove(params) => conclude::<c::TicketApprove>(reply, self.approve(params).await),
            Command::TicketReject(params) => conclude::<c::TicketReject>(
                reply,
                self.change(&params.ticket_id, name, |ticket| rejected(ticket, &params.reason))
                    .await,
            ),
            Command::TicketEdit(params) => conclude::<c::TicketEdit>(
                reply,
                self.change(&params.ticket_id.clone(), name, |ticket| edited(ticket, params))
                    .await,
            ),
            Command::TicketRetry(params) => conclude::<c::TicketRetry>(
                reply,
                self.change(&params.ticket_id.clone(), name, |ticket| retried(ticket, params))
                    .await,
            ),
            Command::TicketCancel(params) => conclude::<c::TicketCancel>(reply, self.cancel(&params.ticket_id).await),
            query => self.answer_query(query, reply).await,
        }
    }

    /// Takes hold of a ticket whose state allows `command`.
    async fn hold(&self, id: &str, command: &str) -> Result<Rc<Case>, Failure> {
        let check = |ticket: &Dossier, is_attended| {
            let allowed = ticket.allowed(is_attended);
            let takes = if allowed.is_empty() {
                "no more commands".into()
            } else {
                allowed.join(", ")
            };
            let code = if is_attended && ticket.has_work() {
                ErrorCode::Busy
            } else {
                ErrorCode::NothingToDo
            };
            let why = format!("Ticket {id} is in the state {}, and takes {takes}", ticket.place.0);
            if allowed.contains(&command) {
                Ok(())
            } else {
                Err(code.because(why))
            }
        };
        let working = self.desk.working.borrow().get(id).cloned();
        if let Some(case) = working {
            check(&case.ticket(), true)?;
            // Either it is about to rest, or this cancels it.
            if command == c::TicketCancel::NAME {
                case.cancel.cancel();
            }
            case.released.cancelled().await;
        }
        let case = Case::hold(self, &self.folder_of(id).await?).await?;
        check(&case.ticket(), false)?;
        Ok(case)
    }

    async fn change(
        &self,
        id: &str,
        command: &str,
        decide: impl FnOnce(&Dossier) -> Result<Vec<Fact>, Failure>,
    ) -> Result<Rc<Case>, Failure> {
        let case = self.hold(id, command).await?;
        let facts = decide(&case.ticket())?;
        case.record(facts).await.map(|()| case.clone())
    }

    async fn approve(&self, c::TicketApprove { ticket_id, hash }: c::TicketApprove) -> Result<Rc<Case>, Failure> {
        let case = self.hold(&ticket_id, c::TicketApprove::NAME).await?;
        let gate = case.ticket().gate().filter(|gate| case.ticket().hash(*gate) == hash);
        let stale =
            || ErrorCode::StaleApproval.because("That is not the hash of what waits for approval. Review it again.");
        case.approve(gate.ok_or_else(stale)?, false)
            .await
            .map(|()| case.clone())
    }

    async fn cancel(&self, id: &str) -> Result<Rc<Case>, Failure> {
        let case = self.hold(id, c::TicketCancel::NAME).await?;
        Worktree::close(&case, OPTIONAL_GIT_TIMEOUT).await;
        case.record(moved((TicketState::Cancelled, None), "The user cancelled it"))
            .await
            .map(|()| case.clone())
    }

    async fn create(&self, params: c::TicketCreate) -> Result<Rc<Case>, Failure> {
        let (charter, mut warnings) = self.charter(&params).await?;
        let folder = self.shelf(&charter.repository).join(&charter.id);
        let dossier = Dossier::new(&folder, charter.clone());
        let start = match params.plan {
            Some(plan) => planned(&dossier, plan, "It came with a plan")?,
            None if charter.auto_approve.contains(&Gate::Spec) => moved(
                (TicketState::Planning, Some(Stage::Spec)),
                "Nobody reviews the spec, so there is no interview",
            ),
            None => moved((TicketState::Planning, Some(Stage::Questions)), "It was created"),
        };
        let cap = capped(params.max_cost, params.max_tokens)?;

        if params.max_cost.is_some() && self.selection.model.as_deref().is_some_and(|model| !model.has_prices()) {
            warnings.push(format!(
                "{} has no prices, so only a cap on tokens can stop it",
                charter.worker
            ));
        }
        files::create_private_dir(&folder).map_err(|error| Failure::io(&folder, error))?;
        let case = Case::new(self, Journal::hold(&folder).await?.0, dossier);
        let warnings = warnings
            .into_iter()
            .flat_map(|warning| [Fact::Logged(warning.clone()), Fact::Warned(warning)]);
        case.record(
            [Fact::Created(charter.into()), cap]
                .into_iter()
                .chain(warnings)
                .chain(start),
        )
        .await?;
        Ok(case)
    }

    async fn checkout_warning(&self) -> Option<String> {
        let git = self.git().with_timeout(OPTIONAL_GIT_TIMEOUT);
        match git.run(&["status", "--porcelain", "--ignore-submodules"]).await {
            Ok(changes) if changes.is_empty() => None,
            Ok(_) => Some("The checkout has uncommitted changes, which the ticket does not see".into()),
            Err(failure) => Some(format!("The checkout may have uncommitted changes: {failure}")),
        }
    }

    async fn charter(&self, params: &c::TicketCreate) -> Result<(Charter, Vec<String>), Failure> {
        let (title, max_attempts) = (text::squeeze(&params.title), params.max_attempts.unwrap_or(5));
        let (attempt_seconds, check_seconds) = (
            params.attempt_timeout.unwrap_or(1200),
            params.check_timeout.unwrap_or(600),
        );
        ensure(!title.is_empty(), "The title is empty")?;
        ensure(max_attempts > 0, "maxAttempts must be at least 1")?;
        let are_sane = [attempt_seconds, check_seconds]
            .iter()
            .all(|seconds| (1..=MAX_SECONDS).contains(seconds));
        ensure(are_sane, &format!("A timeout must be 1 to {MAX_SECONDS} seconds"))?;

        let models = &self.setup.models;
        let member = |Choice { model, thinking }| {
            models.check_key(&model.provider)?;
            Ok::<_, Failure>(Member {
                provider: model.provider.clone(),
                id: model.id.clone(),
                thinking,
            })
        };
        let model = self.selection.model.clone().ok_or_else(|| models.none_set_up())?;
        let worker = member(Choice {
            model,
            thinking: Some(self.selection.wanted),
        })?;
        let council = match &params.council {
            None => vec![worker.clone()],
            Some(names) => {
                ensure(
                    (1..=MAX_COUNCIL).contains(&names.len()),
                    &format!("A council has 1 to {MAX_COUNCIL} members"),
                )?;
                names
                    .iter()
                    .map(|name| member(models.search(name, None)?))
                    .collect::<Result<_, _>>()?
            }
        };

        let repository = self.repository().await?;
        let git = self.git();
        let checkout = files::real_path(Path::new(&git.run(&["rev-parse", "--show-toplevel"]).await?));
        let base = git.run(&["rev-parse", "--verify", "HEAD^{commit}"]).await;
        let base = base.map_err(|_| invalid("A ticket starts from a commit, and this repository has none"))?;
        let warning = self.checkout_warning().await;

        let seed = uuid::Uuid::new_v4().simple().to_string();
        let id = format!("t-{}", &seed[..8]);
        let lower = title.to_lowercase();
        let words = lower
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| (1..=20).contains(&word.len()));
        // A slash in it would clash with a branch of the user's that is named `rang`.
        let branch = ["rang", &id]
            .into_iter()
            .chain(words.take(4))
            .collect::<Vec<_>>()
            .join("-");
        let charter = Charter {
            version: VERSION,
            id,
            title,
            description: params.description.clone(),
            project: self.cwd().clone(),
            checkout,
            repository,
            base,
            branch,
            worker,
            council,
            auto_approve: params.auto_approve.clone().unwrap_or_default(),
            max_attempts,
            attempt_seconds,
            check_seconds,
            seed,
        };
        Ok((charter, Vec::from_iter(warning)))
    }
}

fn answered(ticket: &Dossier, params: &c::TicketAnswer) -> Result<Vec<Fact>, Failure> {
    let mut questions = ticket.planning.questions.clone();
    for given in &params.answers {
        let question = questions.iter_mut().find(|question| question.id == given.id);
        let question = question.ok_or_else(|| invalid(format!("No question has the id {}", given.id)))?;
        question.answer = Some(given.answer.trim().to_owned()).filter(|answer| !answer.is_empty());
    }
    let next = moved((TicketState::Planning, Some(Stage::Spec)), "The interview is over");
    Ok([Fact::Asked(questions)].into_iter().chain(next).collect())
}

fn rejected(ticket: &Dossier, reason: &str) -> Result<Vec<Fact>, Failure> {
    check_note("The reason", reason)?;
    match (ticket.place.1, ticket.planning.plan.clone()) {
        (Some(Stage::Diff), Some(mut plan)) => {
            plan.units.push(artifacts::fix_unit(ticket, reason.trim().into()));
            planned(ticket, plan, "The diff was rejected, and a unit was added to mend it")
        }
        (stage, _) => {
            let next = moved(
                (TicketState::Planning, stage),
                format!("Rejected: {}", text::clip(reason, 200)),
            );
            Ok([Fact::Advised(reason.into())].into_iter().chain(next).collect())
        }
    }
}

fn edited(ticket: &Dossier, params: c::TicketEdit) -> Result<Vec<Fact>, Failure> {
    match (params.spec, params.plan) {
        (Some(spec), None) => {
            ensure(
                ticket.work.finished.is_empty(),
                "Units are done, so the spec stays. Edit the plan.",
            )?;
            artifacts::check_spec(&spec).map_err(|why| invalid(format!("The spec is not valid: {why}")))?;
            let next = moved((TicketState::Approval, Some(Stage::Spec)), "The user edited the spec");
            Ok([Fact::Specified(spec)].into_iter().chain(next).collect())
        }
        (None, Some(plan)) => {
            ensure(
                ticket.planning.spec.is_none() || ticket.approved_spec().is_some(),
                "Approve the spec first",
            )?;
            planned(ticket, plan, "The user edited the plan")
        }
        _ => Err(invalid("Give either a spec or a plan")),
    }
}

fn retried(ticket: &Dossier, params: c::TicketRetry) -> Result<Vec<Fact>, Failure> {
    let mut facts = vec![capped(params.max_cost, params.max_tokens)?];
    // Otherwise the attempt that the cap stopped would be undone for nothing.
    if ticket.work.attempting.is_some() && ticket.work.report.is_none() {
        ticket
            .limit_reached(params.max_cost, params.max_tokens)
            .map_or(Ok(()), Err)?;
    }
    facts.extend((ticket.place.0 == TicketState::Blocked).then_some(Fact::Retried));
    if let Some(text) = params.note {
        check_note("The note", &text)?;
        let upcoming = || {
            ticket
                .next_unit()
                .unwrap_or_else(|| artifacts::fix_unit(ticket, String::new()))
                .id
        };
        facts.push(match (ticket.before_block.0 == TicketState::Running).then(upcoming) {
            Some(unit) => {
                let note = Note {
                    attempt: ticket.attempt(&unit) - 1,
                    source: NoteSource::User,
                    text,
                    snapshot: None,
                };
                Fact::Noted { unit, note }
            }
            None => Fact::Advised(text),
        });
    }
    Ok(facts
        .into_iter()
        .chain(moved(ticket.before_block, "The user took it up again"))
        .collect())
}
