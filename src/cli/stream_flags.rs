//! Replaces the streams that flags name, such as `<(...)`, with their text or with the path of a copy.
//!
//! A stream can be read only once, while sessions read their files again at each reload.

use std::path::{Path, PathBuf};

use super::args::Cli;
use super::flags::Flags;
use super::inputs::{self, StreamCopy};
use super::startup;
use crate::config::Environment;
use crate::models::REPLAY;
use crate::protocol::Failure;

/// Reads every stream that a flag names, and changes that flag. The copies must outlive the sessions.
pub(super) fn capture(cli: &mut Cli) -> Result<Vec<StreamCopy>, Failure> {
    let mut capture = Capture {
        env: startup::environment(cli.active_flags())?,
        stdin_is_taken: cli.reads_commands(),
        copies: Vec::new(),
    };
    capture.replace_in_flags(cli.active_flags())?;
    if let Some(session_file) = &mut cli.export {
        capture.replace_with_copy(session_file)?;
    }
    Ok(capture.copies)
}

/// Reads the streams that flags name. Its `replace` methods leave alone a value that names no stream.
struct Capture {
    env: Environment,
    stdin_is_taken: bool,
    copies: Vec<StreamCopy>,
}

impl Capture {
    fn replace_in_flags(&mut self, flags: &mut Flags) -> Result<(), Failure> {
        // The schema is read only once, so it needs no copy.
        if let Some(schema) = &flags.output_schema {
            self.claim_if_stdin(schema)?;
        }
        for prompt in flags.system_prompt.iter_mut().chain(&mut flags.append_system_prompt) {
            self.replace_with_text(prompt)?;
        }
        for path in flags.skill.iter_mut().chain(&mut flags.prompt_template) {
            self.replace_with_copy(path)?;
        }
        for path in &mut flags.extension {
            // An extension runs outside the sandbox, so its copy goes where the model cannot write.
            self.replace_with_copy_in(path, &self.env.state_dir())?;
        }
        // A stream cannot be appended to, so the conversation goes on in a new session file.
        if let Some(stream) = flags.session.take_if(|name| inputs::is_stream(Path::new(name))) {
            flags.fork = Some(stream);
        }
        if let Some(source) = &mut flags.fork {
            *source = self.name_to_use_for(source)?;
        }
        // The replay provider's model is a session file.
        if let Some(model) = &mut flags.model {
            if flags.provider.as_deref() == Some(REPLAY) {
                *model = self.name_to_use_for(model)?;
            } else if let Some((REPLAY, file)) = model.split_once(':') {
                *model = format!("{REPLAY}:{}", self.name_to_use_for(file)?);
            }
        }
        Ok(())
    }

    /// Fails if `path` is stdin and something else reads that already.
    fn claim_if_stdin(&mut self, path: &Path) -> Result<(), Failure> {
        if !inputs::is_stdin(path) {
            return Ok(());
        }
        if self.stdin_is_taken {
            let problem = "stdin already carries commands or another flag's file; use <(...)";
            return Err(inputs::bad_file(path, problem));
        }
        self.stdin_is_taken = true;
        Ok(())
    }

    /// For a flag that takes either text or a file.
    fn replace_with_text(&mut self, value: &mut String) -> Result<(), Failure> {
        let path = Path::new(value);
        if inputs::is_stream(path) {
            self.claim_if_stdin(path)?;
            // With a line break at its end, the text is not taken for the name of a file.
            *value = inputs::read_text(path)? + "\n";
        }
        Ok(())
    }

    fn replace_with_copy(&mut self, path: &mut PathBuf) -> Result<(), Failure> {
        self.replace_with_copy_in(path, &self.env.temp_dir())
    }

    fn replace_with_copy_in(&mut self, path: &mut PathBuf, parent: &Path) -> Result<(), Failure> {
        self.claim_if_stdin(path)?;
        if let Some(copy) = StreamCopy::of(path, parent)? {
            *path = copy.path.clone();
            self.copies.push(copy);
        }
        Ok(())
    }

    /// The name of a copy if `name` is a stream, and otherwise `name` itself.
    fn name_to_use_for(&mut self, name: &str) -> Result<String, Failure> {
        let mut path = PathBuf::from(name);
        self.replace_with_copy(&mut path)?;
        Ok(path.to_string_lossy().into_owned())
    }
}
