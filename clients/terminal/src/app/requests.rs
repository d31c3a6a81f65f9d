//! Sending commands. Nothing waits for a response: each command comes with a callback, which runs when it arrives.

use rang_protocol::command::Params;
use rang_protocol::{Failure, Response};
use serde_json::Value;

use super::state::App;

impl App {
    /// Sends a command. `on_result` gets its data or its failure.
    pub(super) fn try_request<P: Params>(
        &mut self,
        command: P,
        on_result: impl FnOnce(&mut Self, Result<P::Reply, Failure>) + 'static,
    ) {
        let id = self.next_request_id;
        self.next_request_id += 1;
        self.pending
            .insert(id, Box::new(move |app, response| on_result(app, response.result())));
        self.server.send(id.into(), command);
    }

    /// Sends a command. `on_success` gets its data, and a failure is shown to the user.
    pub(super) fn request<P: Params>(&mut self, command: P, on_success: impl FnOnce(&mut Self, P::Reply) + 'static) {
        self.try_request(command, |app, result| match result {
            Ok(reply) => on_success(app, reply),
            Err(failure) => app.show_error(&failure.message),
        });
    }

    /// Sends a command whose only visible result is in the footer.
    pub(super) fn request_change<P: Params>(&mut self, command: P) {
        self.request(command, |app, _| app.session.is_stale = true);
    }

    pub(super) fn on_response(&mut self, response: Response) {
        let id = response.id.as_ref().and_then(Value::as_u64);
        if let Some(id) = id
            && let Some(callback) = self.pending.remove(&id)
        {
            callback(self, response);
        } else if let Some(error) = &response.error {
            self.show_error(error);
        }
    }
}
