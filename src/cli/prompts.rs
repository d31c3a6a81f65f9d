//! Builds the prompts of a one-shot run from its arguments, the `@FILE` attachments among them, and piped input.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::PollFlags;

use super::console::print_stderr;
use super::inputs::{StreamCopy, bad_file};
use super::status::bad_usage;
use crate::config::{Environment, Findings, ImageSettings, files};
use crate::protocol::command::Prompt;
use crate::protocol::{Failure, Image, MAX_LINE_BYTES};
use crate::server::stdio;
use crate::tools::image;

/// After this long without input on stdin, the user is told what rang is waiting for.
const STDIN_NOTICE_DELAY: Duration = Duration::from_secs(1);

/// Each argument is a prompt or an attachment. Piped input and all attachments join the first prompt.
pub(super) fn from_arguments(env: &Environment, arguments: &[String]) -> Result<Vec<Prompt>, Failure> {
    let mut messages = Vec::new();
    let mut material = Vec::new();
    let mut images = Vec::new();
    for argument in arguments {
        if let Some(path) = attachment_path(env, argument) {
            let attachment = read_attachment(env, &path)?;
            // This is the element in which pi sends a file.
            material.push(format!("<file name=\"{}\">{}</file>", path.display(), attachment.text));
            images.extend(attachment.image);
        } else {
            messages.push(argument.clone());
        }
    }
    // stdin is read last, since an attachment may have named it.
    let piped = read_piped_input(!arguments.is_empty())?;
    if !piped.is_empty() {
        material.insert(0, piped);
    }

    let mut messages = messages.into_iter();
    let first_message = messages.next().unwrap_or_default();
    let first_text = with_material(first_message, &material.join("\n"));
    if first_text.trim().is_empty() {
        return Err(bad_usage("There is no prompt. Give one as an argument, or pipe it in."));
    }
    let mut prompts = vec![Prompt {
        images: Some(images),
        ..Prompt::new(first_text)
    }];
    prompts.extend(messages.map(Prompt::new));
    Ok(prompts)
}

/// The file that an argument such as `@notes.md` names.
fn attachment_path(env: &Environment, argument: &str) -> Option<PathBuf> {
    let name = argument.strip_prefix('@')?;
    let path = env.resolve(&env.cwd, name);
    // "@Override is missing here" is a prompt.
    if name.contains(' ') && !path.exists() {
        return None;
    }
    Some(path)
}

/// The material goes before the message, except with a slash command, which has to come first.
fn with_material(message: String, material: &str) -> String {
    if material.is_empty() {
        message
    } else if message.starts_with("/boomerang ") {
        // After a bare `--`, nothing in the material is taken for a task's flag.
        format!("{message} --\n\n{material}")
    } else if message.starts_with("/skill:") {
        format!("{message}\n\n{material}")
    } else {
        format!("{material}\n\n{message}").trim_end().to_owned()
    }
}

/// Empty if stdin is a terminal.
fn read_piped_input(has_arguments: bool) -> Result<String, Failure> {
    if io::stdin().is_terminal() {
        return Ok(String::new());
    }
    // A caller that gives the prompt as an argument may have left stdin open by accident.
    if has_arguments {
        let events = stdio::stdin().wait(PollFlags::IN, Some(STDIN_NOTICE_DELAY));
        if events.is_empty() {
            print_stderr("rang: waiting for stdin to end. If there is no input, add < /dev/null.");
        }
    }
    let mut bytes = Vec::new();
    stdio::stdin()
        .take(MAX_LINE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Failure::io(Path::new("stdin"), error))?;
    if bytes.len() > MAX_LINE_BYTES {
        let limit = MAX_LINE_BYTES >> 20;
        return Err(bad_usage(format!("The input is over the limit of {limit} MiB")));
    }
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.trim_end().to_owned())
}

struct Attachment {
    /// A text file's content, or a note about an image.
    text: String,
    image: Option<Image>,
}

fn read_attachment(env: &Environment, path: &Path) -> Result<Attachment, Failure> {
    // The file may be read twice, as an image and then as text, which a stream does not allow.
    let copy = StreamCopy::of(path, &env.temp_dir())?;
    let file = match &copy {
        Some(copy) => &copy.path,
        None => path,
    };
    let mut image_problem = None;
    if file.is_file() {
        let opened = std::fs::File::open(file).map_err(|error| Failure::io(file, error))?;
        match image::from_file(&opened, ImageSettings::default()) {
            Ok(Some(picture)) => {
                return Ok(Attachment {
                    text: picture.note,
                    image: Some(picture.image),
                });
            }
            Ok(None) => {}
            // A text file can happen to start as an image does, so this is no error yet.
            Err(problem) => image_problem = Some(problem),
        }
    }
    let text = files::read_text(file, &mut Findings::default()).map_err(|error| bad_file(path, error))?;
    if text.contains('\0') {
        let problem = image_problem.unwrap_or("neither text nor an image".into());
        return Err(bad_file(path, problem));
    }
    Ok(Attachment {
        text: format!("\n{}\n", text.trim_end_matches('\n')),
        image: None,
    })
}
