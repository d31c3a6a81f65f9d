//! `rang ticket`: the ticket commands from a shell.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::console::{print, tell};
use super::driver::{Driver, Finished, waits_for_person};
use super::flags::Flags;
use super::status::{Status, bad_usage};
use super::{inputs, startup};
use crate::config::files;
use crate::export::ticket::{chapters, status};
use crate::protocol::command::{self as c, Params};
use crate::protocol::ticket::{Answer, Column, Gate, Stage, Ticket, TicketCard, TicketState};
use crate::protocol::{ErrorCode, Event, Failure, Record, json, text};

#[derive(Args)]
#[command(
    after_help = "Exit status of a command that moves a ticket: 0 done, 1 blocked, 2 bad usage, 3 a limit was hit, \
                        4 it waits for you."
)]
pub(super) struct TicketArgs {
    #[command(subcommand)]
    verb: Verb,
    /// Print JSON instead of text
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Args)]
struct Target {
    /// The ticket's id
    id: String,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
struct Creation {
    /// One line
    title: String,
    /// The request
    description: Option<String>,
    /// Read the request from a file
    #[arg(long, value_name = "FILE", conflicts_with = "description")]
    file: Option<PathBuf>,
    /// The models that draft and vote [default: the one that --model names]
    #[arg(long, value_delimiter = ',', value_name = "MODELS")]
    council: Option<Vec<String>>,
    /// Start from this plan, in JSON. Its paths and commands start at the top of the repository.
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Approve these without asking: spec, plan, diff
    #[arg(long, value_delimiter = ',', value_name = "GATES")]
    auto_approve: Option<Vec<Gate>>,
    /// Attempts for each unit [default: 5]
    #[arg(long, value_name = "N")]
    max_attempts: Option<u32>,
    /// For a draft, an attempt or a setup command [default: 1200]
    #[arg(long, value_name = "SECONDS")]
    attempt_timeout: Option<u64>,
    /// For a check [default: 600]
    #[arg(long, value_name = "SECONDS")]
    check_timeout: Option<u64>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Verb {
    /// Make a ticket, and work on it until it needs you
    Create(Creation),
    /// Show the board
    List(Flags),
    /// Show a ticket's record
    Show(Target),
    /// End the interview. Questions without an answer are skipped.
    Answer {
        #[command(flatten)]
        target: Target,
        #[arg(value_name = "QUESTION=ANSWER")]
        answers: Vec<String>,
    },
    /// Approve what was shown
    Approve {
        #[command(flatten)]
        target: Target,
        /// The hash that was shown with it, or its first 8 or more digits
        hash: String,
    },
    /// Ask for another spec or plan, or for a change to the diff
    Reject {
        #[command(flatten)]
        target: Target,
        /// What should be different
        reason: String,
    },
    /// Replace the spec or the plan with a JSON file
    Edit {
        #[command(flatten)]
        target: Target,
        #[arg(long, value_name = "FILE")]
        spec: Option<PathBuf>,
        #[arg(long, value_name = "FILE")]
        plan: Option<PathBuf>,
    },
    /// Take up a blocked or interrupted ticket
    #[command(alias = "resume")]
    Retry {
        #[command(flatten)]
        target: Target,
        /// Advice for the next attempt
        note: Option<String>,
    },
    /// Stop a ticket for good
    Cancel(Target),
    /// Show a ticket's log
    Log(Target),
    /// Show what a ticket has changed
    Diff(Target),
    /// Show what a ticket has cost
    Usage(Target),
    /// Write a ticket's record as an HTML page
    Export {
        #[command(flatten)]
        target: Target,
        /// Where to
        path: Option<String>,
    },
}

impl TicketArgs {
    pub fn flags(&mut self) -> &mut Flags {
        self.verb.flags()
    }
}

impl Verb {
    fn flags(&mut self) -> &mut Flags {
        match self {
            Self::Create(Creation { flags, .. }) | Self::List(flags) => flags,
            Self::Show(target)
            | Self::Cancel(target)
            | Self::Log(target)
            | Self::Diff(target)
            | Self::Usage(target)
            | Self::Answer { target, .. }
            | Self::Approve { target, .. }
            | Self::Reject { target, .. }
            | Self::Edit { target, .. }
            | Self::Retry { target, .. }
            | Self::Export { target, .. } => &mut target.flags,
        }
    }
}

fn read_json<T: DeserializeOwned>(path: Option<PathBuf>) -> Result<Option<T>, Failure> {
    let Some(path) = path else { return Ok(None) };
    let invalid = |problem: String| bad_usage(format!("{}: {problem}", path.display()));
    let object = files::parse_object(&inputs::read_text(&path)?).map_err(invalid)?;
    json::convert(serde_json::Value::from(object))
        .map(Some)
        .map_err(invalid)
}

struct Shell {
    driver: Driver,
    as_json: bool,
}

pub(super) async fn run(
    TicketArgs {
        mut verb,
        json: as_json,
    }: TicketArgs,
) -> Result<i32, Failure> {
    let env = startup::environment(verb.flags())?;
    let mut options = startup::options(verb.flags())?;
    // They cap the ticket, across processes.
    let caps = (options.limits.cost.take(), options.limits.tokens.take());
    if caps != (None, None) && !matches!(verb, Verb::Create(_) | Verb::Retry { .. }) {
        return Err(bad_usage(
            "A ticket's --max-cost and --max-tokens are set by create or retry",
        ));
    }
    let watch = move |record: &Record| {
        if let Record::Event {
            event: Event::TicketLog { ticket_id, line },
            ..
        } = record
        {
            tell(&format!("{ticket_id}  {}", line.text));
        }
        false
    };
    options.no_session = true;
    let mut shell = Shell {
        driver: Driver::start(env, options, verb.flags(), watch).await?,
        as_json,
    };
    let status = shell.perform(verb, caps).await;
    let stopped = shell.driver.engine.stop.is_cancelled();
    let code = shell.driver.finish(*status.as_ref().unwrap_or(&Status::Failed)).await;
    if stopped { Ok(code) } else { status.map(|_| code) }
}

impl Shell {
    async fn perform(
        &mut self,
        verb: Verb,
        (max_cost, max_tokens): (Option<f64>, Option<u64>),
    ) -> Result<Status, Failure> {
        match verb {
            Verb::Create(new) => {
                let Creation {
                    title,
                    council,
                    auto_approve,
                    max_attempts,
                    attempt_timeout,
                    check_timeout,
                    ..
                } = new;
                let description = new
                    .file
                    .as_deref()
                    .map(inputs::read_text)
                    .transpose()?
                    .or(new.description)
                    .unwrap_or_default();
                let plan = read_json(new.plan)?;
                self.advance(c::TicketCreate {
                    title,
                    description,
                    council,
                    plan,
                    auto_approve,
                    max_attempts,
                    max_cost,
                    max_tokens,
                    attempt_timeout,
                    check_timeout,
                })
                .await
            }
            Verb::Answer { target, answers } => {
                let split = |pair: &String| {
                    let (id, answer) = pair
                        .split_once('=')
                        .ok_or_else(|| bad_usage(format!("Expected QUESTION=ANSWER: {pair}")))?;
                    Ok(Answer {
                        id: id.into(),
                        answer: answer.into(),
                    })
                };
                let answers = answers.iter().map(split).collect::<Result<_, Failure>>()?;
                self.advance(c::TicketAnswer {
                    ticket_id: target.id,
                    answers,
                })
                .await
            }
            Verb::Approve { target, hash } => {
                let waiting = self.get(target.id.clone()).await?.card.hash;
                let hash = waiting
                    .filter(|whole| hash.len() >= 8 && whole.starts_with(&hash))
                    .unwrap_or(hash);
                self.advance(c::TicketApprove {
                    ticket_id: target.id,
                    hash,
                })
                .await
            }
            Verb::Reject { target, reason } => {
                self.advance(c::TicketReject {
                    ticket_id: target.id,
                    reason,
                })
                .await
            }
            Verb::Edit { target, spec, plan } => {
                self.advance(c::TicketEdit {
                    ticket_id: target.id,
                    spec: read_json(spec)?,
                    plan: read_json(plan)?,
                })
                .await
            }
            Verb::Retry { target, note } => {
                self.advance(c::TicketRetry {
                    ticket_id: target.id,
                    note,
                    max_cost,
                    max_tokens,
                })
                .await
            }
            Verb::Cancel(target) => {
                self.show(c::TicketCancel { ticket_id: target.id }, |card| status(card) + "\n")
                    .await
            }
            Verb::List(_) => {
                let line = |card: &TicketCard| format!("  {}  {}\n", status(card), card.title);
                let column =
                    |tickets: &[TicketCard], name| format!("{name}\n{}", tickets.iter().map(line).collect::<String>());
                self.show(c::TicketList {}, |board| {
                    board
                        .columns
                        .iter()
                        .map(|each| column(&each.tickets, each.column))
                        .collect()
                })
                .await
            }
            Verb::Show(target) => {
                let ticket = self.get(target.id).await?;
                self.review(&ticket, true).await
            }
            Verb::Log(target) => {
                self.show(c::TicketLog { ticket_id: target.id }, |log| {
                    log.lines
                        .iter()
                        .map(|line| format!("{}  {}\n", line.timestamp, line.text))
                        .collect()
                })
                .await
            }
            Verb::Diff(target) => {
                self.show(c::TicketDiff { ticket_id: target.id }, |diff| {
                    [&diff.diff, &diff.uncommitted]
                        .into_iter()
                        .filter(|patch| !patch.is_empty())
                        .map(|patch| format!("{patch}\n"))
                        .collect()
                })
                .await
            }
            Verb::Usage(target) => {
                let line = |(name, usage): (&str, &crate::protocol::Usage)| {
                    format!("{name}: {} tokens, ${:.4}\n", usage.total_tokens, usage.cost.total)
                };
                self.show(c::TicketUsage { ticket_id: target.id }, |spent| {
                    spent
                        .by_model
                        .iter()
                        .map(|(name, usage)| (&**name, usage))
                        .chain([("In all", &spent.usage)])
                        .map(line)
                        .collect()
                })
                .await
            }
            Verb::Export { target, path } => {
                self.show(
                    c::TicketExport {
                        ticket_id: target.id,
                        output_path: path,
                    },
                    |page| format!("{}\n", page.path),
                )
                .await
            }
        }
    }

    fn print<T: Serialize>(&self, data: &T, in_words: impl FnOnce(&T) -> String) -> Result<Status, Failure> {
        let output = if self.as_json {
            json::to_string(data) + "\n"
        } else {
            text::printable(&in_words(data))
        };
        print(&output).map(|_| Status::Done)
    }

    async fn show<P: Params>(
        &mut self,
        params: P,
        in_words: impl FnOnce(&P::Reply) -> String,
    ) -> Result<Status, Failure> {
        let reply = self.driver.call(params).await?;
        self.print(&reply, in_words)
    }

    /// Works until the ticket rests, and shows what it waits for.
    async fn advance<P: Params<Reply = TicketCard>>(&mut self, params: P) -> Result<Status, Failure> {
        let in_verbs = |failure: Failure| failure.code.because(failure.message.replace(" ticket_", " "));
        let card = self.driver.call(params).await.map_err(in_verbs)?;
        let id = card.ticket_id.clone();
        let Some(card) = self.driver.follow(card).await else {
            return Err(ErrorCode::Aborted.because(format!("Interrupted. Go on with: rang ticket retry {id}")));
        };
        let mut ticket = self.get(id).await?;
        // The journal lacks the last move if writing to it is what failed.
        ticket.card = card;
        self.review(&ticket, false).await?;
        if waits_for_person(&ticket.card) {
            return Ok(Status::Waiting);
        }
        Ok(Finished::of_ticket(&ticket.card).status())
    }

    async fn get(&mut self, ticket_id: String) -> Result<Ticket, Failure> {
        self.driver.call(c::TicketGet { ticket_id }).await
    }

    async fn review(&mut self, ticket: &Ticket, is_whole: bool) -> Result<Status, Failure> {
        let mut diff = String::new();
        if ticket.card.stage == Some(Stage::Diff) && !self.as_json {
            let ticket_id = ticket.card.ticket_id.clone();
            diff = self.driver.call(c::TicketDiff { ticket_id }).await?.diff;
        }
        self.print(ticket, |ticket| describe(ticket, &diff, is_whole))
    }
}

fn describe(ticket: &Ticket, diff: &str, is_whole: bool) -> String {
    let card = &ticket.card;
    let (id, hash) = (&card.ticket_id, card.hash.as_deref().unwrap_or_default());
    let (subject, next) = match (card.state, card.stage) {
        (TicketState::Interview, _) => ("Interview", format!("rang ticket answer {id} QUESTION=ANSWER...")),
        (TicketState::Approval, stage) if card.column == Column::NeedsInput => (
            if stage == Some(Stage::Spec) { "Spec" } else { "Plan" },
            format!("rang ticket approve {id} {hash:.12}\n  or: rang ticket reject {id} REASON"),
        ),
        (TicketState::Done, _) => ("", format!("git merge {}", card.branch)),
        _ if card.allowed.iter().any(|name| name == c::TicketRetry::NAME) => {
            ("", format!("rang ticket retry {id} [NOTE]"))
        }
        _ => ("", String::new()),
    };
    let mut text = format!("{}\n{}\n", card.title, status(card));
    for chapter in chapters(ticket)
        .iter()
        .filter(|chapter| is_whole || [subject, "Warnings"].contains(&chapter.title))
    {
        text += &format!("\n{}\n", chapter.title);
        for item in &chapter.items {
            text += &format!("  {}\n", item.head.replace('\n', "\n  "));
            text.extend(
                item.lines
                    .iter()
                    .map(|line| format!("    - {}\n", line.replace('\n', "\n      "))),
            );
        }
    }
    let next = if next.is_empty() { next } else { format!("Next: {next}") };
    let closing = [diff, card.reason.as_deref().unwrap_or_default(), &next];
    text.extend(
        closing
            .iter()
            .filter(|part| !part.is_empty())
            .map(|part| format!("\n{part}\n")),
    );
    text
}
