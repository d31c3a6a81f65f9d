//! Sending what the user has typed, and stopping it again.

use std::fmt::Display;

use rang_protocol::BashResult;
use rang_protocol::command::{Abort, AbortBash, Bash, ClearQueue, Prompt, Queue};

use super::state::App;

/// The id in the chat of the user's own command, from the id of its request. It cannot collide with a tool call's.
pub fn shell_item_id(request_id: impl Display) -> String {
    format!("!{request_id}")
}

impl App {
    /// Sends the editor's text. If a run is active, a prompt waits in `queue`.
    pub(super) fn submit(&mut self, queue: Queue) {
        let text = self.editor.take_text();
        self.chat.follow_end();
        if let Some(command) = text.strip_prefix("!!") {
            self.run_shell(command.trim(), true);
        } else if let Some(command) = text.strip_prefix('!') {
            self.run_shell(command.trim(), false);
        } else if text.starts_with('/') {
            self.run_slash_command(text, queue);
        } else if !text.trim().is_empty() {
            self.send_prompt(text, queue);
        }
    }

    /// The server knows best whether a run is active, so every prompt says how it is to be queued.
    pub(super) fn send_prompt(&mut self, text: String, queue: Queue) {
        let prompt = Prompt {
            streaming_behavior: Some(queue),
            ..Prompt::new(text.trim_end())
        };
        self.try_request(prompt, move |app, result| {
            app.session.is_stale = true;
            if let Err(failure) = result {
                app.show_error(&failure.message);
                app.editor.restore(&text);
            }
        });
    }

    /// The model is not told of a private command.
    fn run_shell(&mut self, command: &str, is_private: bool) {
        if command.is_empty() {
            return;
        }
        let item_id = shell_item_id(self.next_request_id);
        self.chat.transcript.start_shell(&item_id, command, is_private);
        self.activity.running_shells += 1;
        let bash = Bash {
            command: command.into(),
            exclude_from_context: Some(is_private),
        };
        self.try_request(bash, move |app, result| {
            app.activity.running_shells -= 1;
            app.session.is_stale = true;
            let result = result.unwrap_or_else(|failure| BashResult {
                output: failure.message,
                ..BashResult::default()
            });
            app.chat
                .transcript
                .update_tool(&item_id, |shell| shell.finish_shell(&result));
        });
    }

    /// Stops the user's own commands if any run, and else the agent.
    pub(super) fn abort(&mut self) {
        if self.activity.running_shells > 0 {
            self.request_change(AbortBash {});
            return;
        }
        // The queue is emptied first, so that nothing in it is sent in between.
        self.request(ClearQueue {}, |app, queued| {
            let messages = [queued.steering, queued.follow_up].concat();
            if !messages.is_empty() {
                app.editor.restore(&messages.join("\n\n"));
            }
        });
        self.request_change(Abort {});
        self.chat.follow_end();
    }
}
