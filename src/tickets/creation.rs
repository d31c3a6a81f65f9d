//! Creates a ticket. Nothing is written before every parameter has been checked.

use std::path::Path;
use std::rc::Rc;

use super::active::ActiveTicket;
use super::caller::Caller;
use super::config::{JOURNAL_VERSION, TicketConfig, TicketModel};
use super::decisions::{self, invalid};
use super::event::{self, JournalEvent, Position, move_to};
use super::git::OPTIONAL_CALL_TIMEOUT;
use super::record::{Caps, TicketRecord};
use crate::config::files;
use crate::models::Choice;
use crate::protocol::command::TicketCreate;
use crate::protocol::ticket::{Gate, Plan, Stage};
use crate::protocol::{Failure, text};

const DEFAULT_MAX_ATTEMPTS: u32 = 5;
const DEFAULT_PARALLEL_UNITS: usize = 4;
const MAX_PARALLEL_UNITS: usize = 32;
const DEFAULT_ATTEMPT_SECONDS: u64 = 1200;
const DEFAULT_CHECK_SECONDS: u64 = 600;
const MAX_TIMEOUT_SECONDS: u64 = 7 * 24 * 60 * 60;
const MAX_COUNCIL_SIZE: usize = 10;
/// A branch's name takes so many words from the title.
const BRANCH_WORDS: usize = 4;
const MAX_BRANCH_WORD_BYTES: usize = 20;

pub(super) async fn create(caller: &Caller, params: TicketCreate) -> Result<Rc<ActiveTicket>, Failure> {
    let config = build_config(caller, &params).await?;
    let folder = caller.tickets_dir(&config.repository).join(&config.id);
    let record = TicketRecord::new(&folder, config.clone());
    let first_move = first_move(&record, params.plan)?;
    let caps = Caps {
        cost: params.max_cost,
        tokens: params.max_tokens,
    };

    let mut events = vec![JournalEvent::Created(Box::new(config)), decisions::set_caps(caps)?];
    if let Some(warning) = uncommitted_changes_warning(caller).await {
        events.extend(event::warning(warning));
    }
    let lacks_prices = caller.selection.model.as_ref().is_some_and(|model| !model.has_prices());
    if caps.cost.is_some() && lacks_prices {
        let worker = &record.config.worker;
        let warning = format!("{worker} has no prices, so only a cap on tokens can stop it");
        events.extend(event::warning(warning));
    }
    events.extend(first_move);

    let ticket = ActiveTicket::create(caller.context.clone(), record).await?;
    ticket.append_synced(events).await?;
    Ok(ticket)
}

fn first_move(record: &TicketRecord, plan: Option<Plan>) -> Result<Vec<JournalEvent>, Failure> {
    if let Some(plan) = plan {
        return decisions::set_plan(record, plan, "It came with a plan");
    }
    if record.config.auto_approve.contains(&Gate::Spec) {
        let reason = "Nobody reviews the spec, so there is no interview";
        return Ok(move_to(Position::planning(Stage::Spec), reason));
    }
    Ok(move_to(Position::planning(Stage::Questions), "It was created"))
}

async fn build_config(caller: &Caller, params: &TicketCreate) -> Result<TicketConfig, Failure> {
    let title = text::squeeze(&params.title);
    if title.is_empty() {
        return Err(invalid("The title is empty"));
    }
    let max_attempts = params.max_attempts.unwrap_or(DEFAULT_MAX_ATTEMPTS);
    if max_attempts == 0 {
        return Err(invalid("maxAttempts must be at least 1"));
    }
    let configured = caller.project.config.settings.tickets.max_parallel;
    let max_parallel = params.max_parallel.or(configured).unwrap_or(DEFAULT_PARALLEL_UNITS);
    if !(1..=MAX_PARALLEL_UNITS).contains(&max_parallel) {
        return Err(invalid(format!("maxParallel must be 1 to {MAX_PARALLEL_UNITS}")));
    }
    let attempt_seconds = checked_timeout(params.attempt_timeout.unwrap_or(DEFAULT_ATTEMPT_SECONDS))?;
    let check_seconds = checked_timeout(params.check_timeout.unwrap_or(DEFAULT_CHECK_SECONDS))?;

    let worker = session_model(caller)?;
    let council = match &params.council {
        Some(names) => find_council(caller, names)?,
        None => vec![worker.clone()],
    };

    let repository = caller.repository().await?;
    let git = caller.git();
    let checkout = git.run(&["rev-parse", "--show-toplevel"]).await?;
    let Ok(base) = git.resolve("HEAD^{commit}").await else {
        return Err(invalid("A ticket starts from a commit, and this repository has none"));
    };

    let permissions = caller.context.host.options.permission_flags();

    let seed = uuid::Uuid::new_v4().simple().to_string();
    let id = format!("t-{}", &seed[..8]);
    let branch = branch_name(&id, &title);
    Ok(TicketConfig {
        version: JOURNAL_VERSION,
        id,
        title,
        description: params.description.clone(),
        project: caller.cwd().to_owned(),
        checkout: files::real_path(Path::new(&checkout)),
        repository,
        base,
        base_branch: git.current_branch().await,
        branch,
        worker,
        council,
        auto_approve: params.auto_approve.clone().unwrap_or_default(),
        review: params.review.unwrap_or(params.plan.is_none()),
        allow_weakened_tests: params.allow_weakened_tests.unwrap_or(false),
        permissions,
        max_attempts,
        max_parallel,
        attempt_seconds,
        check_seconds,
        seed,
    })
}

fn checked_timeout(seconds: u64) -> Result<u64, Failure> {
    if seconds == 0 || seconds > MAX_TIMEOUT_SECONDS {
        return Err(invalid(format!("A timeout must be 1 to {MAX_TIMEOUT_SECONDS} seconds")));
    }
    Ok(seconds)
}

fn session_model(caller: &Caller) -> Result<TicketModel, Failure> {
    let Some(model) = caller.selection.model.clone() else {
        return Err(caller.project.models.none_set_up());
    };
    let thinking = Some(caller.selection.wanted);
    usable_model(caller, Choice { model, thinking })
}

fn find_council(caller: &Caller, names: &[String]) -> Result<Vec<TicketModel>, Failure> {
    if names.is_empty() || names.len() > MAX_COUNCIL_SIZE {
        return Err(invalid(format!("A council has 1 to {MAX_COUNCIL_SIZE} members")));
    }
    let mut council = Vec::new();
    for name in names {
        let choice = caller.project.models.search(name, None)?;
        council.push(usable_model(caller, choice)?);
    }
    Ok(council)
}

/// Fails if the model's provider has no key, so that the user learns of it now and not in the middle of the work.
fn usable_model(caller: &Caller, choice: Choice) -> Result<TicketModel, Failure> {
    caller.project.models.check_key(&choice.model.provider)?;
    Ok(TicketModel {
        provider: choice.model.provider.clone(),
        id: choice.model.id.clone(),
        thinking: choice.thinking,
    })
}

/// Such as `rang-t-1eb3226c-fix-the-login`. With `rang/` it would clash with a branch of the user's named `rang`.
fn branch_name(id: &str, title: &str) -> String {
    let title = title.to_lowercase();
    let words = title.split(|c: char| !c.is_ascii_alphanumeric());
    let usable_words = words.filter(|word| !word.is_empty() && word.len() <= MAX_BRANCH_WORD_BYTES);
    let mut name = format!("rang-{id}");
    for word in usable_words.take(BRANCH_WORDS) {
        name.push('-');
        name.push_str(word);
    }
    name
}

async fn uncommitted_changes_warning(caller: &Caller) -> Option<String> {
    let git = caller.git().with_timeout(OPTIONAL_CALL_TIMEOUT);
    match git.run(&["status", "--porcelain", "--ignore-submodules"]).await {
        Ok(changes) if changes.is_empty() => None,
        Ok(_) => Some("The checkout has uncommitted changes, which the ticket does not see".into()),
        Err(failure) => Some(format!("The checkout may have uncommitted changes: {failure}")),
    }
}
