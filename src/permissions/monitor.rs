//! What passes between the sandbox of one running command and the code that started it: questions and denials.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{mpsc, oneshot};

use super::network::refusal_of_host;

/// More would only repeat the point to the model.
const MAX_DENIALS: usize = 8;

const NOBODY_TO_ASK: &str = "It needs the user's consent, and nobody was there to give it in time.";

/// A command waits to learn whether it may reach a host.
pub struct HostQuestion {
    pub host: String,
    /// The error says why not.
    pub answer: oneshot::Sender<Result<(), String>>,
}

/// By host.
type Answers = HashMap<String, Result<(), String>>;

/// The default has nobody to ask.
#[derive(Default)]
pub struct Monitor {
    command: Mutex<CommandState>,
}

#[derive(Default)]
struct CommandState {
    questions: Option<mpsc::UnboundedSender<HostQuestion>>,
    /// Locked while a question is open, so that many connections to one host make one question.
    answers: Arc<tokio::sync::Mutex<Answers>>,
    denials: Vec<Denial>,
}

/// Each text is a sentence that says what the sandbox refused, and the way on.
#[derive(PartialEq)]
pub(super) enum Denial {
    /// Something that the command plainly set out to do.
    Deliberate(String),
    /// Something that programs often try in passing, and do without.
    Incidental(String),
}

impl Monitor {
    /// Forgets the answers and denials of the command before, and returns the questions of the next one.
    pub fn begin_command(&self) -> mpsc::UnboundedReceiver<HostQuestion> {
        let (sender, receiver) = mpsc::unbounded_channel();
        *self.command() = CommandState {
            questions: Some(sender),
            ..CommandState::default()
        };
        receiver
    }

    fn command(&self) -> MutexGuard<'_, CommandState> {
        self.command.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An answer holds for as long as the command and whatever it has started run.
    pub(super) async fn ask(&self, host: &str) -> Result<(), String> {
        let (questions, answers) = {
            let command = self.command();
            (command.questions.clone(), command.answers.clone())
        };
        let mut answers = answers.lock().await;
        if let Some(answer) = answers.get(host) {
            return answer.clone();
        }
        let (sender, receiver) = oneshot::channel();
        let question = HostQuestion {
            host: host.into(),
            answer: sender,
        };
        let was_sent = questions.is_some_and(|asker| asker.send(question).is_ok());
        if was_sent && let Ok(answer) = receiver.await {
            answers.insert(host.into(), answer.clone());
            return answer;
        }
        Err(NOBODY_TO_ASK.into())
    }

    /// The command has ended while the question about `host` was open.
    pub fn note_unanswered(&self, host: &str) {
        self.record(Denial::Deliberate(refusal_of_host(host, NOBODY_TO_ASK)));
    }

    pub(super) fn record(&self, denial: Denial) {
        let denials = &mut self.command().denials;
        if denials.len() < MAX_DENIALS && !denials.contains(&denial) {
            denials.push(denial);
        }
    }

    /// A line in brackets for each denial that is worth telling. `None` if there is none.
    pub fn report(&self, command_failed: bool) -> Option<String> {
        let mut lines = Vec::new();
        for denial in &self.command().denials {
            match denial {
                Denial::Deliberate(text) => lines.push(format!("[{text}]")),
                Denial::Incidental(text) if command_failed => lines.push(format!("[{text}]")),
                Denial::Incidental(_) => {}
            }
        }
        if lines.is_empty() { None } else { Some(lines.join("\n")) }
    }
}
