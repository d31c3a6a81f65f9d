//! A fair vote on drafts: voters cannot tell who wrote which, and code does the counting.

use std::cmp::Reverse;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::config::{TicketConfig, TicketModel};
use super::digest::digest;
use super::record::TicketRecord;
use super::validation;
use crate::protocol::json;
use crate::protocol::ticket::{Draft, Round, Score};

/// A shorter start of a model's id, such as `o3`, is too likely to be an ordinary word of a draft.
const MIN_FAMILY_NAME_BYTES: usize = 3;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Votes {
    scores: Vec<Score>,
}

/// A draft as a voter is shown it.
pub(super) struct AnonymousDraft {
    /// The index of the council member who wrote it. The voter is not told.
    pub author: usize,
    /// The draft's JSON, without the names of the council's models.
    pub text: String,
}

/// The round's drafts in an order of the voter's own, so that no draft gains from always coming first.
pub(super) fn anonymize(record: &TicketRecord, round: &Round, voter: usize) -> Vec<AnonymousDraft> {
    let model_names = model_name_pattern(&record.config);
    let mut drafts = Vec::new();
    for draft in &round.drafts {
        let mut text = draft.content.to_string();
        if let Some(pattern) = &model_names {
            text = pattern.replace_all(&text, "${before}[model]").into_owned();
        }
        let author = draft.member;
        drafts.push(AnonymousDraft { author, text });
    }
    let round_number = record.planning.rounds.len();
    drafts.sort_by_cached_key(|draft| digest(&(&record.config.seed, round_number, voter, draft.author)));
    drafts
}

/// Matches any name by which a member might sign its draft. `None` if there is no name to hide.
fn model_name_pattern(config: &TicketConfig) -> Option<Regex> {
    let request = format!("{} {}", config.title, config.description).to_lowercase();
    let mut names: Vec<String> = config.council.iter().flat_map(names_of).collect();
    // A name that the ticket itself mentions gives nobody away, and the drafts may need it.
    names.retain(|name| !request.contains(&name.to_lowercase()));
    if names.is_empty() {
        return None;
    }
    // The first alternative that matches wins, so a full name has to come before its parts.
    names.sort_by_key(|name| Reverse(name.len()));
    let alternatives: Vec<String> = names.iter().map(|name| regex::escape(name)).collect();
    // In JSON, a name at the start of a line follows the letter of `\n`, where there is no word boundary.
    let pattern = format!(r"(?i)(?<before>\\[nt]|\b)(?:{})\b", alternatives.join("|"));
    Regex::new(&pattern).ok()
}

/// For `router/acme/titan-2`, these are that name, `acme/titan-2`, `titan-2`, `router` and `titan`.
fn names_of(model: &TicketModel) -> Vec<String> {
    let short_id = model.id.rsplit('/').next().unwrap_or_default();
    let family = short_id.split(['-', ':']).next().unwrap_or_default();
    let mut names = vec![
        model.to_string(),
        model.id.clone(),
        short_id.to_owned(),
        model.provider.clone(),
    ];
    if family.len() >= MIN_FAMILY_NAME_BYTES {
        names.push(family.to_owned());
    }
    names
}

/// The JSON Schema that a voter's answer has to meet.
pub(super) fn ballot_schema() -> Value {
    schemars::schema_for!(Votes).into()
}

/// Reads a voter's answer. The voter names each draft by its number in `shown`; the result names it by its author.
pub(super) fn parse_ballot(answer: &Value, shown: &[AnonymousDraft]) -> Result<Vec<Score>, String> {
    let Votes { mut scores } = json::convert(answer)?;
    validation::validate_ballot(&scores, shown.len())?;
    for score in &mut scores {
        score.draft = shown[score.draft - 1].author;
    }
    Ok(scores)
}

/// Orders drafts from worst to best. Each field only breaks a tie in those above it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    points: u32,
    points_from_others: u32,
    /// The lowest hash wins, which favours no member.
    content_hash: Reverse<String>,
    member: Reverse<usize>,
}

pub(super) fn winning_draft(round: &Round) -> Option<&Draft> {
    round.drafts.iter().max_by_key(|draft| Rank {
        points: round.total_points(draft.member),
        points_from_others: round.points(draft.member, |voter| voter != draft.member),
        content_hash: Reverse(digest(&draft.content)),
        member: Reverse(draft.member),
    })
}
