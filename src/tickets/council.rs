//! One round: members draft alone, score all drafts without their authors, and the winner folds in the rest.

use std::cmp::Reverse;
use std::rc::Rc;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::artifacts::{self, digest};
use super::briefs;
use super::case::{Case, moved};
use super::dossier::Dossier;
use super::journal::Fact;
use super::sitting::{Sitting, Tools};
use super::worktree::Worktree;
use crate::protocol::command::Prompt;
use crate::protocol::ticket::{Ballot, Draft, Plan, Question, Round, Score, Spec, Stage, TicketState};
use crate::protocol::{ErrorCode, Failure, json};

const QUORUM: usize = 2;
/// The first answer, and two more if it is malformed.
const MAX_ANSWERS: u32 = 3;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Interview {
    questions: Vec<Question>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Votes {
    scores: Vec<Score>,
}

fn schema_of(stage: Stage) -> Value {
    match stage {
        Stage::Questions => schemars::schema_for!(Interview),
        Stage::Spec => schemars::schema_for!(Spec),
        Stage::Plan | Stage::Diff => schemars::schema_for!(Plan),
    }
    .into()
}

/// The facts that make a draft the round's result, or what is wrong with it.
fn adopt(ticket: &Dossier, stage: Stage, draft: &Value) -> Result<Vec<Fact>, String> {
    let approval = || {
        moved(
            (TicketState::Approval, Some(stage)),
            format!("The {stage} is ready for review"),
        )
    };
    let (fact, next) = match stage {
        Stage::Questions => {
            let Interview { questions } = json::convert(draft)?;
            artifacts::check_questions(&questions)?;
            let next = match questions.len() {
                0 => moved(
                    (TicketState::Planning, Some(Stage::Spec)),
                    "The council has no questions",
                ),
                count => moved(
                    (TicketState::Interview, None),
                    format!("The council has {count} question(s)"),
                ),
            };
            (Fact::Asked(questions), next)
        }
        Stage::Spec => {
            let spec = json::convert(draft)?;
            artifacts::check_spec(&spec)?;
            (Fact::Specified(spec), approval())
        }
        Stage::Plan | Stage::Diff => {
            let plan = json::convert(draft)?;
            artifacts::check_plan(&plan, ticket, true)?;
            (Fact::Planned(plan), approval())
        }
    };
    Ok([fact].into_iter().chain(next).collect())
}

/// Ties go to the higher sum without the author's own scores, and then to the lowest hash.
fn winner(round: &Round) -> Option<usize> {
    let rank = |draft: &&Draft| {
        let (all, others) = (
            round.points(draft.member, |_| true),
            round.points(draft.member, |voter| voter != draft.member),
        );
        (all, others, Reverse((digest(&draft.content), draft.member)))
    };
    round.drafts.iter().max_by_key(rank).map(|draft| draft.member)
}

/// The drafts in one voter's own order, each with its author and with no model's name in its text.
fn anonymous(ticket: &Dossier, round: &Round, voter: usize) -> Vec<(usize, String)> {
    let charter = &ticket.charter;
    let request = format!("{} {}", charter.title, charter.description).to_lowercase();
    let names = charter.council.iter().flat_map(|member| {
        let short = member.id.rsplit('/').next().unwrap_or_default();
        let family = short
            .split(['-', ':'])
            .next()
            .filter(|family| family.len() > 2)
            .unwrap_or(short);
        [
            member.to_string(),
            member.id.clone(),
            short.into(),
            family.into(),
            member.provider.clone(),
        ]
    });
    // A name that the ticket itself is about gives nobody away.
    let mut names: Vec<_> = names.filter(|name| !request.contains(&name.to_lowercase())).collect();
    names.sort_by_key(|name| Reverse(name.len()));
    let names: Vec<_> = names.iter().map(|name| regex::escape(name)).collect();
    let pattern = regex::Regex::new(&format!(r"(?i)(\\[nt]|\b)(?:{})\b", names.join("|")))
        .ok()
        .filter(|_| !names.is_empty());
    let scrub = |text: String| {
        pattern
            .as_ref()
            .map_or(text.clone(), |names| names.replace_all(&text, "${1}[model]").into())
    };
    let mut drafts: Vec<_> = round
        .drafts
        .iter()
        .map(|draft| (draft.member, scrub(draft.content.to_string())))
        .collect();
    drafts.sort_by_cached_key(|(author, _)| digest(&(&charter.seed, ticket.planning.rounds.len(), voter, author)));
    drafts
}

impl Case {
    /// Drafts and ballots that an earlier try got are kept, and only the missing members are asked.
    pub(super) async fn convene(self: &Rc<Self>, stage: Stage) -> Result<(), Failure> {
        Worktree::open(self).await?;
        if !self.ticket().planning.is_round_open {
            self.record([Fact::RoundOpened(stage)]).await?;
        }
        let size = self.ticket().charter.council.len();
        let (quorum, round) = (QUORUM.min(size), self.round());
        if round.ballots.is_empty() && round.winner.is_none() {
            let missing = (0..size).filter(|member| round.drafts.iter().all(|draft| draft.member != *member));
            let misses = join_all(missing.map(|member| self.draft(stage, member))).await;
            require(self.round().drafts.len(), quorum, "draft", misses)?;
        }
        if round.winner.is_none() {
            if size == 1 {
                self.remark("A council of one has no vote".into())?;
            } else {
                let missing = (0..size).filter(|member| round.ballots.iter().all(|ballot| ballot.member != *member));
                let misses = join_all(missing.map(|member| self.vote(stage, member))).await;
                require(self.round().ballots.len(), quorum, "ballot", misses)?;
            }
            self.record(winner(&self.round()).map(Fact::Won)).await?;
        }
        let result = self.refine(stage).await?;
        let facts = adopt(&self.ticket(), stage, &result).map_err(|why| ErrorCode::InternalError.because(why))?;
        self.record(facts).await
    }

    fn round(&self) -> Round {
        self.ticket()
            .planning
            .rounds
            .last()
            .cloned()
            .expect("a round has been opened")
    }

    fn remark(&self, remark: String) -> Result<(), Failure> {
        self.jot([Fact::Logged(remark.clone()), Fact::Remarked(remark)])
    }

    fn model_of(&self, member: usize) -> String {
        self.ticket().charter.council[member].to_string()
    }

    /// The error says why the member missed the step. It is `None` for a member that did not.
    async fn draft(self: &Rc<Self>, stage: Stage, member: usize) -> Result<Option<String>, Failure> {
        let brief = briefs::draft(&self.ticket(), stage);
        let is_valid = |draft: &Value| adopt(&self.ticket(), stage, draft).map(|_| draft.clone());
        match self
            .consult(
                member,
                &format!("{stage} draft"),
                Tools::ReadOnly,
                brief,
                schema_of(stage),
                is_valid,
            )
            .await?
        {
            Ok(content) => self
                .record([Fact::Drafted(Draft {
                    member,
                    model: self.model_of(member),
                    content,
                })])
                .await
                .map(|()| None),
            Err(miss) => Ok(Some(miss)),
        }
    }

    async fn vote(self: &Rc<Self>, stage: Stage, member: usize) -> Result<Option<String>, Failure> {
        let (authors, drafts): (Vec<_>, Vec<_>) = anonymous(&self.ticket(), &self.round(), member).into_iter().unzip();
        let (brief, schema) = (
            briefs::vote(&self.ticket(), stage, &drafts),
            schemars::schema_for!(Votes).into(),
        );
        let read = |votes: &Value| {
            let Votes { scores } = json::convert(votes)?;
            artifacts::check_ballot(&scores, authors.len())?;
            Ok(scores
                .into_iter()
                .map(|score| Score {
                    draft: authors[score.draft - 1],
                    ..score
                })
                .collect())
        };
        match self
            .consult(member, &format!("{stage} ballot"), Tools::None, brief, schema, read)
            .await?
        {
            Ok(scores) => self
                .record([Fact::Voted(Ballot {
                    member,
                    model: self.model_of(member),
                    scores,
                })])
                .await
                .map(|()| None),
            Err(miss) => Ok(Some(miss)),
        }
    }

    async fn refine(self: &Rc<Self>, stage: Stage) -> Result<Value, Failure> {
        let round = self.round();
        let won = round
            .drafts
            .iter()
            .find(|draft| Some(draft.member) == round.winner)
            .expect("a draft has won");
        let others = anonymous(&self.ticket(), &round, won.member)
            .into_iter()
            .filter(|(author, _)| *author != won.member);
        let others: Vec<_> = others.map(|(_, draft)| draft).collect();
        if others.is_empty() {
            return Ok(won.content.clone());
        }
        self.say(format!(
            "The {stage} of {} won with {} points",
            won.model,
            round.points(won.member, |_| true)
        ));
        let brief = briefs::refine(&self.ticket(), stage, &won.content, &others);
        let is_valid = |draft: &Value| adopt(&self.ticket(), stage, draft).map(|_| draft.clone());
        let refined = self
            .consult(
                won.member,
                &format!("final {stage}"),
                Tools::ReadOnly,
                brief,
                schema_of(stage),
                is_valid,
            )
            .await?;
        Ok(refined.unwrap_or_else(|_| {
            self.warn(format!(
                "The winning {stage} could not be refined, and goes on as it was drafted"
            ));
            won.content.clone()
        }))
    }

    /// The inner error says why the member missed the step. The outer one stops the ticket.
    async fn consult<T>(
        self: &Rc<Self>,
        member: usize,
        step: &str,
        tools: Tools,
        mut message: String,
        schema: Value,
        read: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<Result<T, String>, Failure> {
        let model = self.ticket().charter.council[member].clone();
        let asking = async {
            let mut sitting = Sitting::open(self, format!("{model}, {step}"), &model, tools).await?;
            let result = loop {
                let prompt = Prompt {
                    output_schema: Some(schema.clone()),
                    ..Prompt::new(message)
                };
                let answer = match sitting.run(prompt.into()).await {
                    Ok(Ok(settled)) => read(&settled.output.unwrap_or_default()),
                    Ok(Err(miss)) => break Ok(Err(miss)),
                    Err(failure) => break Err(failure),
                };
                match answer {
                    Err(why) if sitting.answers() < MAX_ANSWERS => {
                        message = format!("That is not valid: {why}. Give all of it again.")
                    }
                    answer => break Ok(answer),
                }
            };
            sitting.close().await;
            result
        };
        let why = match asking.await {
            Ok(Ok(answer)) => {
                self.say(format!("{model} gave its {step}"));
                return Ok(Ok(answer));
            }
            Err(failure) if matches!(failure.code, ErrorCode::Aborted | ErrorCode::LimitReached) => {
                return Err(failure);
            }
            Err(Failure { message: why, .. }) | Ok(Err(why)) => why,
        };
        let miss = format!("{model} gave no valid {step}: {why}");
        self.remark(miss.clone()).map(|()| Err(miss))
    }
}

fn require(
    valid: usize,
    quorum: usize,
    kind: &str,
    misses: Vec<Result<Option<String>, Failure>>,
) -> Result<(), Failure> {
    let misses: Vec<_> = misses
        .into_iter()
        .filter_map(Result::transpose)
        .collect::<Result<_, _>>()?;
    let why = format!(
        "The council has {valid} valid {kind}(s), and needs {quorum}. {}",
        misses.join(". ")
    );
    if valid < quorum {
        Err(ErrorCode::Blocked.because(why))
    } else {
        Ok(())
    }
}
