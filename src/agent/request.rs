//! One request to the model: building it from the session, sending it, and counting what it cost.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use tokio_util::sync::CancellationToken;

use super::{Agent, Declared};
use crate::hooks::RequestChange;
use crate::protocol::{AssistantMessage, Delta, Failure, Message, Model, StopReason, Usage, text};
use crate::providers::{self, Draft, Fault, ProviderError, Request, Transport, Turn};
use crate::session::Item;

/// A reply always comes back. If it failed, it holds what had arrived and says why.
pub struct Answer {
    pub reply: AssistantMessage,
    pub error: Option<ProviderError>,
}

impl Answer {
    pub(super) fn failed(mut reply: AssistantMessage, error: ProviderError) -> Self {
        reply.stop_reason = match error.fault {
            Fault::Aborted => StopReason::Aborted,
            _ => StopReason::Error,
        };
        reply.error_message = Some(error.message.clone());
        reply.refused = (error.fault == Fault::Refusal).then_some(true);
        Self {
            reply,
            error: Some(error),
        }
    }
}

impl Agent {
    /// The next request of the conversation.
    pub fn prepare(&self) -> Result<Request, Failure> {
        self.prepare_with(usize::MAX, None)
    }

    /// The first `items` of the context, with a question that is not part of the conversation.
    pub fn prepare_with(&self, items: usize, question: Option<Message>) -> Result<Request, Failure> {
        let model = self.model()?;
        let prefix = self.prefix();
        let settings = &self.project().config.settings;
        let session = self.session();
        let context = session.context();
        let (shown, left_out) = context.items().split_at(items.min(context.items().len()));

        let blocks_images = settings.images.block_images;
        let declared = self.declared_next(&model);
        let mut prefix_hashes = prefix_hashes(&declared, &model, blocks_images);
        let thinking_from = if providers::binds_thinking_to_prefix(&model) {
            first_with_same_prefix(shown, &prefix_hashes).max(context.rewritten())
        } else {
            0
        };
        let mut turns = Vec::with_capacity(shown.len() + 1);
        for (place, item) in shown.iter().enumerate() {
            if !item.is_sent() {
                continue;
            }
            let reply = item.message.as_assistant();
            let can_read_thinking = |reply| providers::can_read_thinking(&model, reply);
            turns.push(Turn {
                message: item.message.clone(),
                keeps_thinking: place >= thinking_from && reply.is_some_and(can_read_thinking),
                images_left_out: if blocks_images { usize::MAX } else { 0 },
            });
        }
        let lasting = turns.len();

        let mut tokens = prefix.tokens;
        if !shown.is_empty() {
            let tokens_left_out = left_out.iter().map(|item| item.tokens).sum();
            tokens = context.tokens(prefix.tokens).saturating_sub(tokens_left_out);
        }
        if let Some(question) = question {
            tokens += question.tokens();
            turns.push(Turn::new(Arc::new(question)));
        }
        Ok(Request {
            system: declared.opening.system.clone(),
            tools: declared.opening.specs.clone(),
            turns,
            tool_changes: declared.tool_changes(shown),
            cache: self.plan_cache(&model, shown),
            lasting,
            thinking: self.selector.current().thinking(),
            budgets: settings.thinking_budgets,
            cache_key: session.header().id.clone(),
            prefix_hash: prefix_hashes.pop().unwrap_or_default(),
            tokens,
            output_limit: providers::output_limit(&model, tokens),
            model,
        })
    }

    /// Like [`prepare`](Self::prepare), for a request that is about to be sent. Later ones build on it.
    pub(super) fn prepare_to_send(&self, change: RequestChange) -> Result<Rc<Request>, Failure> {
        if change.messages.is_some() {
            // Changes of the tools are declared at places in the history, which no longer hold.
            self.declared.take();
        }
        let mut request = self.prepare()?;
        self.change_request(&mut request, change);
        let request = Rc::new(request);
        let declared = self.declared_next(&request.model);
        self.declared.replace(Some(declared));
        self.note_request(&request);
        Ok(request)
    }

    fn declared_next(&self, model: &Arc<Model>) -> Declared {
        let previous = self.declared.borrow().clone();
        Declared::next(previous, model, &self.prefix(), self.session().context().items())
    }

    /// Sends a request that only renews the cache, and says what it cost. It is no turn, but counts against the other caps.
    pub async fn renew(&self, request: &Request, cancel: &CancellationToken) -> Usage {
        let project = self.project();
        let transport = Transport {
            env: &self.host.env,
            settings: &project.config.settings,
            models: &project.models,
            events: &self.events,
            hooks: &self.hooks,
            cancel,
            backpressure: &|| None,
            notify: &|_| {},
        };
        let mut draft = Draft::new(request, &|_, _| {});
        let sent = self.model_client.renew(request, &transport, &mut draft);
        if let Some(Err(error)) = cancel.run_until_cancelled(sent).await {
            tracing::debug!(fault = ?error.fault, "a request to keep the cache warm ended early");
        }
        let usage = draft.message.usage;
        self.host.spending().add(usage);
        self.host.sink.spent(usage);
        usage
    }

    /// The bytes that `request` would be sent as.
    pub async fn request_body(&self, request: &Request) -> Bytes {
        self.model_client.body(request, &self.project().models).await
    }

    pub async fn send(
        &self,
        request: &Request,
        cancel: &CancellationToken,
        on_delta: &dyn Fn(Delta, &Usage),
    ) -> Answer {
        match &self.side_task {
            Some(task) => Box::pin(self.send_in_turn(task, request, cancel, on_delta)).await,
            None => self.send_now(request, cancel, on_delta).await,
        }
    }

    pub(super) async fn send_now(
        &self,
        request: &Request,
        cancel: &CancellationToken,
        on_delta: &dyn Fn(Delta, &Usage),
    ) -> Answer {
        let host = &self.host;
        let mut draft = Draft::new(request, on_delta);
        if let Some(limit) = host.spending().limit_reached() {
            return Answer::failed(draft.message, Fault::Limit.because(limit));
        }
        let project = self.project();
        // A provider may quote the key that it refuses.
        let redact = |message: &str| project.models.secrets().redact(message).into_owned();
        let transport = Transport {
            env: &host.env,
            settings: &project.config.settings,
            models: &project.models,
            events: &self.events,
            hooks: &self.hooks,
            cancel,
            backpressure: &|| host.sink.is_full().then(|| host.sink.drained()),
            notify: &|notice| self.events.warn_user(&redact(&notice)),
        };

        host.spending().begin_turn();
        let began = Instant::now();
        let sent = self.model_client.send(request, &transport, &mut draft);
        let outcome = cancel.run_until_cancelled(sent).await;
        let mut reply = draft.message;
        reply.duration_ms = Some(began.elapsed().as_millis() as u64);
        host.spending().end_turn(reply.usage, matches!(outcome, Some(Ok(()))));
        host.sink.spent(reply.usage);
        let mut error = match outcome {
            Some(Ok(())) => return Answer { reply, error: None },
            Some(Err(error)) => error,
            None => ProviderError::aborted(),
        };
        error.message = redact(&error.message);
        Answer::failed(reply, error)
    }
}

/// Identifies everything, other than the history, that a reply's thinking can be bound to: at first, and after each
/// change of the tools.
fn prefix_hashes(declared: &Declared, model: &Model, blocks_images: bool) -> Vec<String> {
    // Anthropic advises keeping thinking from one Claude model to the next.
    let family = if model.provider == "anthropic" { "" } else { &model.id };
    let mut parts = vec![model.provider.as_str(), &model.api, family];
    if blocks_images {
        parts.push("without images");
    }
    let of_model = text::fingerprint(&parts);
    let hashes = declared.hashes().into_iter();
    hashes.map(|hash| format!("{:016x}", hash ^ of_model)).collect()
}

/// The place after the last reply that was made under another prefix. Bound thinking may be cut from the start of a
/// history, and never from its middle.
fn first_with_same_prefix(items: &[Item], prefix_hashes: &[String]) -> usize {
    let has_other_prefix = |item: &Item| match item.message.as_assistant() {
        Some(reply) => {
            item.is_sent()
                && !reply
                    .prefix_hash
                    .as_ref()
                    .is_some_and(|own| prefix_hashes.contains(own))
        }
        None => false,
    };
    items.iter().rposition(has_other_prefix).map_or(0, |place| place + 1)
}
