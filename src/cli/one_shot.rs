//! `-p` and `--mode json`: run the prompts of the command line, and exit.

use std::cell::RefCell;
use std::io::{IsTerminal, Read};
use std::rc::Rc;
use std::time::Duration;

use rustix::event::PollFlags;

use super::args::{Cli, Mode};
use super::{Driver, Status, bad_usage, inputs, progress, tell};
use crate::config::{Environment, Findings, ImageSettings, Options, files};
use crate::host::Sink;
use crate::protocol::command::Prompt;
use crate::protocol::{Event, Failure, Image, MAX_LINE_BYTES, Record, Request, UiRequest, json, text};
use crate::server::stdio;
use crate::tools::image;

/// After this long without input, it says what it is waiting for.
const QUIET_STDIN: Duration = Duration::from_secs(1);
/// Taken for prompts, these would set the model to work.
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
    if let Some(word) = cli
        .messages
        .first()
        .filter(|word| !cli.print && cli.mode.is_none() && PI_SUBCOMMANDS.contains(&word.as_str()))
    {
        return Err(bad_usage(format!(
            "{word} is a subcommand of pi, which rang lacks. To send it as a prompt, add -p."
        )));
    }
    let prompts = prompts(&env, &cli.messages)?;
    let (as_json, shows_progress) = (cli.mode == Some(Mode::Json), std::io::stderr().is_terminal());
    let answer = Rc::new(RefCell::new(String::new()));
    let latest = answer.clone();
    let watch = move |record: &Record| {
        let Record::Event { event, .. } = record else {
            return false;
        };
        match event {
            _ if as_json => return true,
            Event::MessageEnd { message } if message.as_assistant().is_some() && message.is_sent() => {
                drop(latest.replace(message.text()))
            }
            Event::BoomerangEnd { handoff, .. } => drop(latest.replace(handoff.summary.clone())),
            // The answer of a slash command that runs nothing.
            Event::ExtensionUiRequest {
                request: UiRequest::Notify { message, .. },
                ..
            } if latest.borrow().is_empty() => drop(latest.replace(message.clone())),
            _ => {}
        }
        progress::describe(event)
            .filter(|_| shows_progress)
            .into_iter()
            .for_each(|line| tell(&line));
        false
    };
    let mut driver = Driver::start(env, options, &cli.flags, watch).await?;
    if as_json {
        driver.engine.writer.send(Record::Header(driver.engine.header.clone()));
    }
    let mut status = Status::Done;
    for prompt in prompts {
        answer.take();
        let finished = driver.run(Ok(Request::new(prompt))).await;
        if let Ok(Some(crate::protocol::Settled {
            output: Some(output), ..
        })) = &finished.0
        {
            answer.replace(json::to_string(output));
        }
        status = finished.report();
        if status != Status::Done {
            break;
        }
    }
    let answer = answer.take();
    if !as_json && status == Status::Done && !answer.is_empty() {
        let shown = if std::io::stdout().is_terminal() {
            text::printable(&answer)
        } else {
            answer
        };
        driver
            .engine
            .writer
            .write(|out| out.extend(shown.trim_end_matches('\n').bytes().chain(*b"\n")));
    }
    Ok(driver.finish(status).await)
}

/// Piped input and `@` files join the first message. They go before it, unless it is a slash command.
fn prompts(env: &Environment, words: &[String]) -> Result<Vec<Prompt>, Failure> {
    let (names, mut messages): (Vec<_>, Vec<_>) = words
        .iter()
        .cloned()
        .partition(|word| word.starts_with('@') && (!word.contains(' ') || env.resolve(&env.cwd, &word[1..]).exists()));
    let mut parts = Vec::new();
    let mut images = Vec::new();
    for name in names {
        let (text, image) = attachment(env, &env.resolve(&env.cwd, &name[1..]))?;
        parts.push(text);
        images.extend(image);
    }
    // stdin is read last, since an attachment may have named it.
    if let Some(piped) = piped_input(!words.is_empty())? {
        parts.insert(0, piped);
    }
    let first = if messages.is_empty() {
        String::new()
    } else {
        messages.remove(0)
    };
    let first = match parts.join("\n") {
        material if material.is_empty() => first,
        // After a bare `--`, nothing in the material is taken for a task's flag.
        material if first.starts_with("/boomerang ") => format!("{first} --\n\n{material}"),
        material if first.starts_with("/skill:") => format!("{first}\n\n{material}"),
        material => format!("{material}\n\n{first}").trim_end().to_owned(),
    };
    if first.trim().is_empty() {
        return Err(bad_usage("There is no prompt. Give one as an argument, or pipe it in."));
    }
    Ok([Prompt {
        images: Some(images),
        ..Prompt::new(first)
    }]
    .into_iter()
    .chain(messages.into_iter().map(Prompt::new))
    .collect())
}

fn piped_input(has_prompt: bool) -> Result<Option<String>, Failure> {
    if std::io::stdin().is_terminal() {
        return Ok(None);
    }
    if has_prompt && stdio::stdin().wait(PollFlags::IN, Some(QUIET_STDIN)).is_empty() {
        tell("rang: waiting for stdin to end. If there is no input, add < /dev/null.");
    }
    let mut bytes = Vec::new();
    stdio::stdin()
        .take(MAX_LINE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Failure::io("stdin".as_ref(), error))?;
    if bytes.len() > MAX_LINE_BYTES {
        return Err(bad_usage(format!(
            "The input is over the limit of {} MiB",
            MAX_LINE_BYTES >> 20
        )));
    }
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.trim_end().to_owned()).filter(|text| !text.is_empty()))
}

/// A file in pi's `<file>` element, and the image if it is one.
fn attachment(env: &Environment, path: &std::path::Path) -> Result<(String, Option<Image>), Failure> {
    let refuse = |problem: String| bad_usage(format!("{}: {problem}", path.display()));
    let copy = inputs::StreamCopy::of(path, &env.temp_dir())?;
    let file = copy.as_ref().map_or(path, |copy| &copy.path);
    let picture = if file.is_file() {
        image::from_file(file, ImageSettings::default())
    } else {
        Ok(None)
    };
    let (content, image) = match picture {
        Ok(Some(picture)) => (picture.note, Some(picture.image)),
        not_a_picture => {
            let text = files::read_text(file, &mut Findings::default()).map_err(|error| refuse(error.to_string()))?;
            if text.contains('\0') {
                return Err(refuse(
                    not_a_picture.err().unwrap_or("neither text nor an image".into()),
                ));
            }
            (format!("\n{}\n", text.trim_end_matches('\n')), None)
        }
    };
    Ok((format!("<file name=\"{}\">{content}</file>", path.display()), image))
}
