//! What follows `/boomerang`: a subcommand, or a task with its flags. No I/O.

use serde::{Deserialize, Serialize};

use crate::protocol::command::AnchorAction;
use crate::protocol::{ErrorCode, Failure, Step};
use crate::resources::arguments::{self, Word};
use crate::resources::slash_command;

const MAX_PASSES: u32 = 999;
const USAGE: &str = "Usage: /boomerang <task | /template args | /a -> /b -- args> [--rethrow N] [--verify CMD] [--fresh] \
                     [--no-follow-up], or anchor [show|clear], auto [on|off|toggle|status], tool [on [text]|off], \
                     guidance [show|clear|text]";

#[derive(Debug, Clone, PartialEq)]
pub enum Control {
    Anchor(AnchorAction),
    /// `None` only asks.
    Auto(Option<bool>),
    ToggleAuto,
    Tool {
        enabled: Option<bool>,
        guidance: Option<String>,
    },
    /// Empty text clears it, and `None` only asks.
    Guidance(Option<String>),
}

/// A task as it was asked for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The user's words, without the flags.
    pub request: String,
    /// The number of passes, if any was given.
    pub rethrow: Option<u32>,
    pub verify: Option<String>,
    pub fresh: Option<bool>,
    pub no_follow_up: bool,
    pub output_schema: Option<serde_json::Value>,
}

/// The subcommand that `text` is. Text that only begins with a subcommand's name is none.
pub fn control(text: &str) -> Option<Control> {
    let words: Vec<_> = text.split_whitespace().take(3).collect();
    let after = |count: usize| {
        let rest = words[..count]
            .iter()
            .fold(text.trim(), |rest, word| rest[word.len()..].trim_start());
        let is_wrapped = |quote| rest.len() > 1 && rest.starts_with(quote) && rest.ends_with(quote);
        Some(
            if is_wrapped('"') || is_wrapped('\'') {
                &rest[1..rest.len() - 1]
            } else {
                rest
            }
            .to_owned(),
        )
    };
    Some(match words[..] {
        ["anchor"] => Control::Anchor(AnchorAction::Set),
        ["anchor", "show"] => Control::Anchor(AnchorAction::Show),
        ["anchor", "clear"] => Control::Anchor(AnchorAction::Clear),
        ["auto"] | ["auto", "toggle"] => Control::ToggleAuto,
        ["auto", switch @ ("on" | "off")] => Control::Auto(Some(switch == "on")),
        ["auto", "status"] => Control::Auto(None),
        ["tool"] => Control::Tool {
            enabled: None,
            guidance: None,
        },
        ["tool", switch @ ("on" | "off")] => Control::Tool {
            enabled: Some(switch == "on"),
            guidance: None,
        },
        ["tool", "on", _] => Control::Tool {
            enabled: Some(true),
            guidance: after(2),
        },
        ["guidance"] | ["guidance", "show"] => Control::Guidance(None),
        ["guidance", "clear"] => Control::Guidance(Some(String::new())),
        ["guidance", ..] => Control::Guidance(after(1)),
        _ => return None,
    })
}

fn invalid(message: impl Into<String>) -> Failure {
    ErrorCode::InvalidTask.because(message)
}

impl Plan {
    pub fn parse(text: &str) -> Result<Self, Failure> {
        let mut plan = Self::default();
        plan.request = plan.take_flags(text)?;
        plan.steps = steps(&plan.request)?;
        Ok(plan)
    }

    /// A chain that was given as data.
    pub fn of_steps(mut steps: Vec<Step>) -> Result<Self, Failure> {
        for name in steps.iter_mut().filter_map(|step| step.template.as_mut()) {
            *name = name.strip_prefix('/').unwrap_or(name).to_owned();
        }
        let describe = |step: &Step| match (&step.template, &step.text) {
            (Some(name), None) => Some(
                [format!("/{name}")]
                    .into_iter()
                    .chain(step.args.clone().unwrap_or_default())
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            (None, Some(text)) if !text.trim().is_empty() => Some(text.clone()),
            _ => None,
        };
        let described = steps
            .iter()
            .map(describe)
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty());
        let request = described
            .ok_or_else(|| invalid("steps must not be empty, and each needs either a template or a text"))?
            .join(" -> ");
        Ok(Self {
            steps,
            request,
            ..Self::default()
        })
    }

    pub fn set_rethrow(&mut self, count: u32) -> Result<(), Failure> {
        self.rethrow = Some(
            Some(count)
                .filter(is_valid_count)
                .ok_or_else(|| needs_count("rethrow"))?,
        );
        Ok(())
    }

    pub fn passes(&self) -> u32 {
        self.rethrow.unwrap_or(1)
    }

    /// How events and the handoff name the task.
    pub fn label(&self) -> String {
        let name = |step: &Step| match &step.template {
            Some(name) => format!("/{name}"),
            None => step.text.clone().unwrap_or_default(),
        };
        match &self.steps[..] {
            [Step { template: Some(_), .. }] => self.request.chars().take(80).collect(),
            [_] | [] => self.request.clone(),
            chain => format!(
                "{} ({} steps)",
                chain.iter().map(name).collect::<Vec<_>>().join(" -> "),
                chain.len()
            ),
        }
    }

    /// Reads the flags before the first bare `--`, and returns the text without them but otherwise as it was.
    fn take_flags(&mut self, text: &str) -> Result<String, Failure> {
        let all = arguments::split(text);
        let mut words = all.iter().take_while(|word| !word.is_bare("--")).peekable();
        let is_digits = |word: &&Word| !word.quoted && word.value.bytes().all(|byte| byte.is_ascii_digit());
        let count = |digits: &str| {
            digits
                .parse()
                .ok()
                .filter(is_valid_count)
                .filter(|_| !digits.starts_with('+'))
        };
        let (mut kept, mut copied, mut looped) = (String::new(), 0, None);
        while let Some(flag) = words.next() {
            let mut value = None;
            match flag.value.as_str() {
                _ if flag.quoted => continue,
                "--rethrow" if self.rethrow.is_none() => {
                    value = words.next_if(is_digits);
                    self.rethrow = Some(
                        value
                            .and_then(|word| count(&word.value))
                            .ok_or_else(|| needs_count("--rethrow"))?,
                    );
                }
                "--loop" => {
                    value = words.next_if(is_digits);
                    looped = Some(looped.flatten().or(value.and_then(|word| count(&word.value))));
                }
                joined if joined.starts_with("--loop=") => {
                    looped = Some(looped.flatten().or(count(&joined["--loop=".len()..])))
                }
                "--verify" if self.verify.is_none() => {
                    value = words.next_if(|word| {
                        !word.value.trim().is_empty() && (word.quoted || !word.value.starts_with("--"))
                    });
                    // In `fix it --verify cargo test`, running `cargo` alone would pass and prove nothing.
                    let follows_text = !kept.trim().is_empty() || !text[copied..flag.span.start].trim().is_empty();
                    let may_go_on =
                        follows_text && words.peek().is_some_and(|next| !next.is_bare("->") && !is_flag(next));
                    let command = value.filter(|word| word.quoted || !may_go_on);
                    let unclear = || invalid("--verify requires a command, in quotes unless it is one last word");
                    self.verify = Some(command.ok_or_else(unclear)?.value.clone());
                }
                "--fresh" => self.fresh = Some(true),
                "--no-follow-up" => self.no_follow_up = true,
                _ => continue,
            }
            // The spaces before a flag go with it. On a line of its own, it takes those after it instead.
            let (before, end) = (&text[copied..flag.span.start], value.unwrap_or(flag).span.end);
            let trimmed = before.trim_end_matches([' ', '\t']);
            let opens_line = trimmed.ends_with('\n') || (trimmed.is_empty() && kept.ends_with('\n'));
            kept += if opens_line { before } else { trimmed };
            copied = if opens_line {
                text.len() - text[end..].trim_start_matches([' ', '\t']).len()
            } else {
                end
            };
        }
        if let (None, Some(count)) = (self.rethrow, looped) {
            self.rethrow = Some(count.ok_or_else(|| needs_count("--loop"))?);
        }
        Ok((kept + &text[copied..]).trim().to_owned())
    }
}

fn is_flag(word: &Word) -> bool {
    let name = word.value.split('=').next().unwrap_or_default();
    !word.quoted && matches!(name, "--rethrow" | "--loop" | "--fresh" | "--no-follow-up")
}

fn is_valid_count(count: &u32) -> bool {
    (1..=MAX_PASSES).contains(count)
}

fn needs_count(flag: &str) -> Failure {
    invalid(format!("{flag} requires a count (1-{MAX_PASSES})"))
}

fn steps(text: &str) -> Result<Vec<Step>, Failure> {
    let template = |name: &str, args: Vec<String>| Step {
        template: Some(name.to_owned()),
        args: Some(args),
        text: None,
    };
    let Some((name, rest)) = slash_command(text) else {
        return if text.is_empty() {
            Err(invalid(USAGE))
        } else {
            Ok(vec![Step {
                text: Some(text.into()),
                ..Step::default()
            }])
        };
    };
    let words = arguments::values(text);
    let mut halves = words.splitn(2, |word| word == "--");
    let (chain, shared) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
    if !chain.iter().any(|word| word == "->") {
        return Ok(vec![template(name, arguments::values(rest))]);
    }
    let step = |words: &[String]| {
        let (call, own) = words.split_first()?;
        Some(template(
            call.strip_prefix('/').filter(|name| !name.is_empty())?,
            if own.is_empty() { shared } else { own }.to_vec(),
        ))
    };
    let steps = chain.split(|word| word == "->").map(step).collect::<Option<_>>();
    steps.ok_or_else(|| {
        invalid("Invalid chain syntax. Each step is a template: /a [args] -> /b [args] [-- shared args]")
    })
}
