//! One request to the model: building it from the session, sending it, and counting what it cost.

use std::sync::Arc;

use bytes::Bytes;
use tokio_util::sync::CancellationToken;

use super::Agent;
use crate::config::REPLAY;
use crate::protocol::{AssistantMessage, Delta, Failure, Message, Model, StopReason, ThinkingLevel, Usage, text};
use crate::providers::{Draft, Encoder, Fault, Playback, ProviderError, Request, Turn};

/// A request that is ready to send, as often as needed.
#[derive(Clone)]
pub struct Prepared {
    pub model: Arc<Model>,
    pub body: Bytes,
    thinking: ThinkingLevel,
    prefix_hash: String,
}

/// A reply always comes back. If it failed, it holds what had arrived and says why.
pub struct Answer {
    pub reply: AssistantMessage,
    pub error: Option<ProviderError>,
}

impl Agent {
    /// The next request of the conversation.
    pub fn prepare(&self) -> Result<Prepared, Failure> {
        self.prepare_with(usize::MAX, None)
    }

    /// The first `items` of the context, with a question that is not part of the conversation.
    pub fn prepare_with(&self, items: usize, question: Option<Message>) -> Result<Prepared, Failure> {
        let (model, prefix, setup, session) = (self.model()?, self.prefix(), self.setup(), self.session());
        // Anthropic advises keeping thinking from one Claude model to the next.
        let family = if model.provider == "anthropic" { "" } else { &model.id };
        let prefix_hash = format!(
            "{:016x}",
            prefix.hash ^ text::fingerprint(&[&model.provider, &model.api, family])
        );
        let context = session.context();
        let (shown, left_out) = context.items().split_at(items.min(context.items().len()));

        // Thinking may be cut from the start of a history, never from its middle.
        let is_foreign = |reply: &AssistantMessage| reply.prefix_hash.as_ref() != Some(&prefix_hash);
        let foreign = shown
            .iter()
            .rposition(|item| item.message.is_sent() && item.message.as_assistant().is_some_and(is_foreign));
        let valid_from = foreign.map_or(0, |place| place + 1).max(context.rewritten());
        let (mut turns, mut pins) = (Vec::with_capacity(shown.len() + 1), [None; 2]);
        for (place, item) in shown.iter().enumerate().filter(|(_, item)| item.message.is_sent()) {
            for (pin, entry) in pins.iter_mut().zip(self.pins.get()) {
                *pin = if item.entry.is_some() && item.entry <= entry {
                    Some(turns.len())
                } else {
                    *pin
                };
            }
            turns.push(Turn {
                message: item.message.clone(),
                keeps_thinking: place >= valid_from && item.message.as_assistant().is_some(),
            });
        }
        let lasting = turns.len();
        let counted = context
            .tokens(prefix.tokens)
            .saturating_sub(left_out.iter().map(|item| item.tokens).sum());
        let tokens =
            if shown.is_empty() { prefix.tokens } else { counted } + question.as_ref().map_or(0, Message::tokens);
        turns.extend(question.map(|question| Turn {
            message: Arc::new(question),
            keeps_thinking: false,
        }));

        let (settings, thinking) = (&setup.config.settings, self.selection().thinking());
        let request = Request {
            model: model.clone(),
            system: &prefix.system,
            tools: &prefix.specs,
            turns,
            pins: pins.into_iter().flatten().collect(),
            lasting,
            thinking,
            budgets: settings.thinking_budgets,
            block_images: settings.images.block_images,
            cache_key: session.header().id.clone(),
            tokens,
        };
        let body = if shown.is_empty() {
            Encoder::default().body(&request)
        } else {
            self.encoder.borrow_mut().body(&request)
        };
        Ok(Prepared {
            model,
            body: body.into(),
            thinking,
            prefix_hash,
        })
    }

    pub async fn send(
        &self,
        prepared: &Prepared,
        cancel: &CancellationToken,
        on_delta: &dyn Fn(Delta, &Usage),
    ) -> Answer {
        let (host, mut draft) = (&self.host, Draft::new(prepared.model.clone(), on_delta));
        let result = match host.limit_reached() {
            Some(limit) => Err(Fault::Limit.because(limit)),
            None => {
                host.shared.turns.update(|turns| turns + 1);
                let streamed = cancel.run_until_cancelled(self.stream(prepared, &mut draft)).await;
                let result = streamed.unwrap_or_else(|| Err(Fault::Aborted.because("The request was aborted")));
                host.shared.turns.update(|turns| turns - u64::from(result.is_err()));
                result
            }
        };
        let mut reply = draft.message;
        (reply.thinking_level, reply.prefix_hash) = (Some(prepared.thinking), Some(prepared.prefix_hash.clone()));
        *host.shared.spent.borrow_mut() += reply.usage;
        match result {
            Ok(()) => Answer { reply, error: None },
            Err(mut error) => {
                // A provider may quote the key that it refuses.
                error.message = self.setup().config.models.secrets().redact(&error.message).into();
                Answer::failed(reply, error)
            }
        }
    }

    async fn stream(&self, prepared: &Prepared, draft: &mut Draft<'_>) -> Result<(), ProviderError> {
        let (model, setup) = (&prepared.model, self.setup());
        if model.api == REPLAY {
            // Nothing below waits, and an abort has to be able to get in.
            tokio::task::yield_now().await;
            self.host.pace().await;
            return self.play_back(&model.id, draft);
        }
        let credentials = setup
            .config
            .models
            .credentials(model)
            .await
            .map_err(|why| Fault::Permanent.because(why))?;
        let (surroundings, cache_key) = (
            (&self.host.env, &setup.config.settings),
            self.session().header().id.clone(),
        );
        let mut stream = self
            .host
            .shared
            .http
            .send(surroundings, model, &credentials, &cache_key, prepared.body.clone())
            .await?;
        while stream.advance(draft).await? {
            self.host.pace().await;
        }
        Ok(())
    }

    fn play_back(&self, file: &str, draft: &mut Draft) -> Result<(), ProviderError> {
        let mut slot = self.playback.borrow_mut();
        let (_, playback) = match slot.take().filter(|(playing, _)| playing == file) {
            Some(known) => slot.insert(known),
            None => slot.insert((
                file.to_owned(),
                Playback::load(&self.host.env.resolve(&self.host.env.cwd, file))?,
            )),
        };
        playback.play(draft)
    }
}

impl Answer {
    pub(super) fn failed(mut reply: AssistantMessage, error: ProviderError) -> Self {
        reply.stop_reason = if error.fault == Fault::Aborted {
            StopReason::Aborted
        } else {
            StopReason::Error
        };
        reply.error_message = Some(error.message.clone());
        Self {
            reply,
            error: Some(error),
        }
    }
}
