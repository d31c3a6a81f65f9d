//! `-p` and `--mode json`: runs the prompts of the command line, and exits.

use std::cell::RefCell;
use std::io::{self, IsTerminal};
use std::rc::Rc;

use super::args::{Cli, Mode};
use super::driver::Driver;
use super::finished::Finished;
use super::status::{Status, bad_usage};
use super::{progress, prompts};
use crate::config::{Environment, Options};
use crate::host::Sink;
use crate::protocol::command::Prompt;
use crate::protocol::{Event, Failure, Record, Request, UiRequest, json, text};

const PI_SUBCOMMANDS: [&str; 8] = [
    "install",
    "remove",
    "uninstall",
    "update",
    "list",
    "config",
    "auth",
    "mcp",
];

pub(super) async fn run(env: Environment, options: Options, cli: &Cli) -> Result<i32, Failure> {
    refuse_pi_subcommand(cli)?;
    let prompts = prompts::from_arguments(&env, &cli.messages)?;
    let answer = Rc::new(Answer::default());
    let prints_json = cli.mode == Some(Mode::Json);
    let watcher = Watcher {
        answer: answer.clone(),
        prints_json,
        shows_progress: io::stderr().is_terminal(),
    };
    let mut driver = Driver::start(env, options, &cli.flags, move |record| watcher.watch(record)).await?;
    if prints_json {
        driver.output.writer.send(Record::Header(driver.output.header.clone()));
    }
    let status = run_prompts(&mut driver, prompts, &answer).await;
    if !prints_json && status == Status::Done {
        print_answer(&driver, answer.take());
    }
    Ok(driver.finish(status).await)
}

/// Somebody who is used to pi may type `rang update`. Taken for a prompt, that would set the model to work.
fn refuse_pi_subcommand(cli: &Cli) -> Result<(), Failure> {
    let is_meant_as_prompt = cli.print || cli.mode.is_some();
    if !is_meant_as_prompt
        && let Some(word) = cli.messages.first()
        && PI_SUBCOMMANDS.contains(&word.as_str())
    {
        return Err(bad_usage(format!(
            "{word} is a subcommand of pi, which rang lacks. To send it as a prompt, add -p."
        )));
    }
    Ok(())
}

/// Stops at the first prompt that fails. Afterwards `answer` holds the answer to the last one that ran.
async fn run_prompts(driver: &mut Driver, prompts: Vec<Prompt>, answer: &Answer) -> Status {
    for prompt in prompts {
        answer.set(String::new());
        let finished = driver.run(Ok(Request::new(prompt))).await;
        // With `--output-schema`, the answer is the value that was checked against the schema.
        if let Finished::Settled(settled) = &finished
            && let Some(output) = &settled.output
        {
            answer.set(json::to_string(output));
        }
        let status = finished.report();
        if status != Status::Done {
            return status;
        }
    }
    Status::Done
}

fn print_answer(driver: &Driver, mut answer: String) {
    if answer.is_empty() {
        return;
    }
    // A terminal would obey control characters in the model's text. A pipe gets the text as it is.
    if io::stdout().is_terminal() {
        answer = text::printable(&answer);
    }
    driver.output.writer.write(|out| {
        out.extend_from_slice(answer.trim_end_matches('\n').as_bytes());
        out.push(b'\n');
    });
}

/// Sees each record of the run.
struct Watcher {
    answer: Rc<Answer>,
    prints_json: bool,
    shows_progress: bool,
}

impl Watcher {
    /// Returns whether the record goes to stdout.
    fn watch(&self, record: &Record) -> bool {
        let Record::Event { event, .. } = record else {
            return false;
        };
        if self.prints_json {
            return true;
        }
        self.answer.update(event);
        if self.shows_progress {
            progress::show(event);
        }
        false
    }
}

/// The text that `-p` would print if the run ended now.
#[derive(Default)]
struct Answer(RefCell<String>);

impl Answer {
    fn update(&self, event: &Event) {
        match event {
            Event::MessageEnd { message } if message.as_assistant().is_some() && message.is_sent() => {
                self.set(message.text());
            }
            Event::BoomerangEnd { handoff, .. } => self.set(handoff.summary.clone()),
            // A slash command that starts no run answers with a notice.
            Event::ExtensionUiRequest {
                request: UiRequest::Notify { message, .. },
                ..
            } if self.is_empty() => self.set(message.clone()),
            _ => {}
        }
    }

    fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    fn set(&self, text: String) {
        *self.0.borrow_mut() = text;
    }

    fn take(&self) -> String {
        self.0.take()
    }
}
