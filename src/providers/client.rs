//! One session's way to its model. It remembers what makes the next request cheaper, or acceptable to the host.

use std::cell::RefCell;

use bytes::Bytes;
use futures_util::future::LocalBoxFuture;

use super::adjustments::{Adjustments, Remedy};
use super::encoder::Encoder;
use super::replay::Playback;
use super::request::usual_output_limit;
use super::{Draft, Fault, ProviderError, Request, http};
use crate::config::{Environment, Settings};
use crate::models::{Api, Models, REPLAY};
use crate::protocol::{AssistantMessage, StopReason};

/// How often one request is mended. Each remedy takes something away, so this is only a backstop.
const MAX_REMEDIES: usize = 12;
/// No server has a smaller window than this.
const SMALLEST_WINDOW: u64 = 2048;

/// What a request needs from the session and the process.
pub struct Transport<'a> {
    pub env: &'a Environment,
    pub settings: &'a Settings,
    pub models: &'a Models,
    /// Gives something to wait for while whoever reads the deltas is behind.
    pub backpressure: &'a dyn Fn() -> Option<LocalBoxFuture<'a, ()>>,
    /// Tells the user of something that the model no longer gets.
    pub notify: &'a dyn Fn(String),
}

impl Transport<'_> {
    async fn wait_for_reader(&self) {
        if let Some(drained) = (self.backpressure)() {
            drained.await;
        }
    }
}

#[derive(Default)]
pub struct ModelClient {
    encoder: RefCell<Encoder>,
    adjustments: RefCell<Adjustments>,
    playback: RefCell<Option<Playback>>,
}

impl ModelClient {
    /// The bytes that `request` would be sent as.
    pub fn body(&self, request: &Request) -> Bytes {
        self.encode(&self.adjustments.borrow().apply(request))
    }

    fn encode(&self, request: &Request) -> Bytes {
        // A request without any of the conversation must not push the conversation out of the encoder.
        if request.lasting == 0 {
            Encoder::default().body(request).into()
        } else {
            self.encoder.borrow_mut().body(request).into()
        }
    }

    /// Streams the reply into `draft`. A refusal that has a remedy is not reported: the request is mended and sent again.
    pub async fn send(
        &self,
        request: &Request,
        transport: &Transport<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), ProviderError> {
        if request.model.api == REPLAY {
            return self.play_back(request, transport, draft).await;
        }
        let mut remedies = 0;
        loop {
            let adjusted = self.adjustments.borrow().apply(request);
            let error = match self.stream(&adjusted, transport, draft).await {
                Ok(()) => return check_length(&mut draft.message, &adjusted),
                Err(error) => error,
            };
            let is_untouched = draft.message.content.is_empty() && draft.message.usage.total_tokens == 0;
            let remedy = Remedy::find(&adjusted, &error).filter(|_| is_untouched && remedies < MAX_REMEDIES);
            let Some(remedy) = remedy else {
                if error.fault == Fault::Overflow {
                    self.adjustments.borrow_mut().forget_lower_limit();
                }
                return Err(error);
            };
            tracing::debug!(?remedy, "mending a refused request");
            if let Some(notice) = remedy.notice(&error) {
                (transport.notify)(notice);
            }
            self.adjustments.borrow_mut().learn(request, remedy);
            remedies += 1;
        }
    }

    async fn stream(
        &self,
        request: &Request,
        transport: &Transport<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), ProviderError> {
        let body = self.encode(request);
        let credentials = transport.models.credentials(&request.model).await;
        let credentials = credentials.map_err(|why| Fault::Permanent.because(why))?;
        let settings = transport.settings;
        let mut reply = http::send(transport.env, settings, request, &credentials, body).await?;
        while reply.advance(draft).await? {
            transport.wait_for_reader().await;
        }
        Ok(())
    }

    async fn play_back(
        &self,
        request: &Request,
        transport: &Transport<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), ProviderError> {
        // Nothing below waits, and an abort has to be able to get in.
        tokio::task::yield_now().await;
        transport.wait_for_reader().await;
        let path = transport.env.resolve(&transport.env.cwd, &request.model.id);
        let mut slot = self.playback.borrow_mut();
        let playback = match slot.take() {
            Some(playback) if playback.path == path => playback,
            _ => Playback::load(path)?,
        };
        slot.insert(playback).play(draft)
    }
}

/// Some servers report an overflow only by cutting the reply short.
fn check_length(reply: &mut AssistantMessage, request: &Request) -> Result<(), ProviderError> {
    let model = &request.model;
    let used = reply.usage;
    // llama.cpp's Responses API calls a reply completed even if it has cut it off.
    if Api::of(model) == Api::Responses && used.output == request.output_limit {
        reply.stop_reason = StopReason::Length;
    }
    if reply.stop_reason != StopReason::Length || used.prompt() == 0 {
        return Ok(());
    }
    let usual_limit = usual_output_limit(model);
    let filled_window = used.total_tokens >= model.context_window / 100 * 97 && used.output < usual_limit;
    let had_little_room = request.output_limit < usual_limit && used.prompt() > request.output_limit;
    let hit_lowered_limit = had_little_room && used.output >= request.output_limit;
    // A local server often has a smaller window than its model's definition says. A call or a summary that is cut
    // short is asked for again anyway.
    let is_final_answer = request.lasting == request.turns.len() && reply.calls().next().is_none();
    let stopped_early =
        is_final_answer && used.total_tokens >= SMALLEST_WINDOW && used.output < request.output_limit / 2;
    if used.output == 0 || filled_window || hit_lowered_limit || stopped_early {
        return Err(Fault::Overflow.because("The reply ran into the end of the context window"));
    }
    Ok(())
}
