//! What becomes of the user's text: a slash command, a queued message, a task or a run.

use super::conversation::off_thread;
use super::work::Job;
use super::{Conversation, Responder, Runtime};
use crate::agent::OutputSchema;
use crate::boomerang::{Plan, grammar};
use crate::protocol::command::{Prompt, Queue};
use crate::protocol::reply::{Accepted, Disposition};
use crate::protocol::{Block, ErrorCode, Event, Failure, Image, Message, NoticeLevel, Outcome, Settled, Step};
use crate::resources::slash_command;
use crate::tools::image;

/// rang's own slash commands, with what each does.
pub(super) const OWN_COMMANDS: [(&str, &str); 3] = [
    ("boomerang", "Run a task unattended, and keep only its handoff"),
    ("boomerang-cancel", "Stop the running task without a handoff"),
    ("boomerang-resume", "Go on with a task that did not reach its end"),
];

fn own_command(text: &str) -> Option<(&str, &str)> {
    slash_command(text.trim_start()).filter(|(name, _)| OWN_COMMANDS.iter().any(|(own, _)| own == name))
}

impl Runtime {
    pub(super) async fn prompt(&mut self, prompt: Prompt, reply: Responder) {
        let agent = self.conversation().agent.clone();
        let result = match own_command(&prompt.message) {
            // Plugins show notices, and some show no refusal.
            Some((name, rest)) => self
                .slash(name, rest, &prompt)
                .await
                .inspect_err(|failure| agent.notify(NoticeLevel::Error, &failure.message)),
            None => self.message(prompt).await,
        };
        self.answer_prompt(reply, result);
    }

    pub(super) fn answer_prompt(&mut self, reply: Responder, result: Result<Disposition, Failure>) {
        // Some clients wait for this after every prompt. It goes first, so that none takes it for the end of a later run.
        if result == Ok(Disposition::Handled) && self.work().is_none() {
            self.conversation()
                .agent
                .emit(Event::AgentSettled(Settled::new(Outcome::Completed, None)));
        }
        reply.reply::<Prompt>(result.map(|disposition| Accepted { disposition }));
    }

    async fn slash(&mut self, name: &str, rest: &str, prompt: &Prompt) -> Result<Disposition, Failure> {
        let conversation = self.conversation();
        match (name, grammar::control(rest)) {
            ("boomerang-cancel", _) => {
                if conversation.boomerang.cancel()? {
                    self.work().into_iter().for_each(|work| work.cancel.cancel());
                }
                Ok(Disposition::Handled)
            }
            ("boomerang-resume", _) => self.resume_task().map(|_| Disposition::Started),
            (_, Some(control)) => self.control_aloud(control).map(|()| Disposition::Handled),
            (_, None) => {
                let plan = Plan {
                    output_schema: prompt.output_schema.clone(),
                    ..Plan::parse(rest)?
                };
                let images = conversation.check_images(prompt.images.clone()).await?;
                self.start_task(plan, |task| task.with_images(images))
                    .map(|_| Disposition::Started)
            }
        }
    }

    async fn message(
        &mut self,
        Prompt {
            message,
            images,
            streaming_behavior,
            output_schema,
        }: Prompt,
    ) -> Result<Disposition, Failure> {
        let conversation = self.conversation();
        let agent = &conversation.agent;
        if self.work().is_some() {
            let busy = |why: &str| ErrorCode::Busy.because(format!("Agent is busy. {why}"));
            let queue = streaming_behavior
                .ok_or_else(|| busy("Set streamingBehavior to \"steer\" or \"followUp\" to queue the message."))?;
            if output_schema.is_some() {
                return Err(busy("A prompt with an outputSchema cannot be queued."));
            }
            return Ok(conversation.enqueue(queue, &message, images).await?.disposition);
        }
        let user = conversation.user_message(&message, images).await?;
        if conversation.boomerang.is_auto() {
            let is_template = |(name, _): (&str, &str)| {
                agent.with_resources(|resources, findings| resources.template(name, findings).is_ok())
            };
            let as_text = || Plan {
                request: message.clone(),
                steps: vec![Step {
                    text: Some(user.text()),
                    ..Step::default()
                }],
                ..Plan::default()
            };
            let plan = if slash_command(&message).is_some_and(is_template) {
                Plan::parse(&message)?
            } else {
                as_text()
            };
            let images = user
                .content()
                .iter()
                .filter(|block| block.as_text().is_none())
                .cloned()
                .collect();
            self.start_task(Plan { output_schema, ..plan }, |task| {
                task.with_images(images).ignoring_anchor()
            })?;
            conversation.boomerang.set_auto(false);
            return Ok(Disposition::Started);
        }
        agent.model()?;
        let schema = output_schema
            .or(agent.host.options.output_schema.clone())
            .map(OutputSchema::compile)
            .transpose()?;
        self.start_run(Job::Message {
            message: Box::new(user),
            schema,
        });
        Ok(Disposition::Started)
    }
}

impl Conversation {
    pub(super) async fn enqueue(
        &self,
        queue: Queue,
        text: &str,
        images: Option<Vec<Image>>,
    ) -> Result<Accepted, Failure> {
        if let Some((name, _)) = own_command(text) {
            return Err(ErrorCode::InvalidParams.because(format!("/{name} cannot be queued. Send it as a prompt.")));
        }
        self.agent.enqueue(queue, self.user_message(text, images).await?);
        Ok(Accepted {
            disposition: Disposition::Queued,
        })
    }

    async fn user_message(&self, text: &str, images: Option<Vec<Image>>) -> Result<Message, Failure> {
        let text = self
            .agent
            .with_resources(|resources, findings| resources.expand(text, findings))?;
        let images = self.check_images(images).await?;
        if text.trim().is_empty() && images.is_empty() {
            return Err(ErrorCode::InvalidParams.because("The message is empty"));
        }
        Ok(Message::user([Block::text(text)].into_iter().chain(images).collect()))
    }

    async fn check_images(&self, images: Option<Vec<Image>>) -> Result<Vec<Block>, Failure> {
        let Some(images) = images.filter(|images| !images.is_empty()) else {
            return Ok(Vec::new());
        };
        let settings = self.agent.project().config.settings.images;
        let check = move |(place, given)| {
            image::from_client(&given, settings)
                .map(Block::Image)
                .map_err(|problem| ErrorCode::InvalidParams.because(format!("images[{place}] is {problem}")))
        };
        off_thread(move || images.into_iter().enumerate().map(check).collect()).await
    }
}
