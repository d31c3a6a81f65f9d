//! The conversation on screen. It is built once from the session's entries, and then kept up by events.

mod item;
mod task;
mod tool;
mod view;

use rang::protocol::{BashMessage, BashResult, Block, Delta, Message, NoticeLevel, StopReason, ToolCall, ToolOutput};

pub use item::Content;
use item::Item;
pub use task::{Report, Task};
pub use tool::{Tool, headline, write_arguments};

use crate::history::{self, History};

#[derive(Default)]
pub struct Chat {
    items: Vec<Item>,
    view: view::View,
    /// The task that is running. The items after it are its turns.
    task: Option<usize>,
    /// For each block of the reply that is streaming, its index in the reply and its item.
    streaming: Vec<(usize, usize)>,
    shows_details: bool,
    hides_thinking: bool,
}

impl Chat {
    pub fn clear(&mut self) {
        *self = Self {
            shows_details: self.shows_details,
            hides_thinking: self.hides_thinking,
            ..Self::default()
        };
    }

    /// Replaces everything but the latest notices, which the session does not hold.
    pub fn load(&mut self, history: &History) {
        let notices = self.items.split_off(
            self.items
                .iter()
                .rposition(|item| !item.is_notice())
                .map_or(0, |last| last + 1),
        );
        // A reply that is streaming is not in the session yet, and appears when it is complete.
        self.clear();
        for node in history.nodes.iter().filter(|node| node.is_active) {
            let history::Content::Branch { summary, task, from } = &node.content else {
                self.add_stored(&node.content);
                continue;
            };
            self.start_task(task.clone());
            let mut tokens = 0;
            for place in history.left_behind(*from) {
                let content = &history.nodes[place].content;
                tokens += if let history::Content::Message(message) = content {
                    message.tokens()
                } else {
                    0
                };
                self.add_stored(content);
            }
            self.end_task(Some(Report::stored(summary, tokens)));
        }
        self.items.extend(notices.into_iter().filter(|notice| !notice.is_turn));
    }

    fn add_stored(&mut self, content: &history::Content) {
        match content {
            history::Content::Message(message) => self.add_message(message),
            history::Content::Note(text) => self.push(Content::Note(text.clone())),
            history::Content::Compaction(summary) => self.push(Content::Compaction {
                summary: summary.clone(),
                tokens: None,
            }),
            history::Content::Branch { .. } | history::Content::Other => {}
        }
    }

    pub fn is_unused(&self) -> bool {
        self.items.len() < 4 && self.items.iter().all(Item::is_notice)
    }

    pub fn push(&mut self, content: Content) {
        let is_open = if matches!(content, Content::Thinking(_)) {
            !self.hides_thinking
        } else {
            self.shows_details
        };
        self.items.push(Item::new(content, is_open, self.task.is_some()));
    }

    /// rang may report one failure in several ways, and it is shown once.
    pub fn notice(&mut self, level: NoticeLevel, text: &str) {
        let last = self.items.last().filter(|item| !item.is_hidden).map(Item::content);
        if !matches!(last, Some(Content::Notice(_, said)) if said.contains(text)) {
            self.push(Content::Notice(level, text.into()));
        }
    }

    pub fn add_message(&mut self, message: &Message) {
        match message {
            Message::User(user) => self.push(Content::User(item::text_with_images(&user.content))),
            Message::Assistant(reply) => {
                self.drop_streamed();
                reply
                    .content
                    .iter()
                    .filter_map(Content::of_block)
                    .for_each(|content| self.push(content));
                match reply.stop_reason {
                    StopReason::Error => self.notice(
                        NoticeLevel::Error,
                        reply.error_message.as_deref().unwrap_or("The request failed"),
                    ),
                    StopReason::Aborted => self.notice(NoticeLevel::Warning, "Aborted"),
                    StopReason::Length => {
                        self.notice(NoticeLevel::Warning, "The reply was cut off at the output limit")
                    }
                    _ => {}
                }
            }
            Message::ToolResult(result) => {
                let output = ToolOutput {
                    content: result.content.clone(),
                    details: result.details.clone(),
                    ..ToolOutput::default()
                };
                self.update_tool(&result.tool_call_id, |tool| tool.finish(&output, result.is_error));
            }
            Message::BashExecution(BashMessage {
                command,
                result,
                exclude_from_context,
                ..
            }) => {
                self.start_shell("", command, *exclude_from_context == Some(true));
                self.end_shell("", result);
            }
            Message::Custom(custom) if custom.display => self.push(Content::Note(message.text())),
            _ => {}
        }
    }

    /// The finished reply takes the place of what was streamed.
    fn drop_streamed(&mut self) {
        for (_, place) in std::mem::take(&mut self.streaming).into_iter().rev() {
            self.items.remove(place);
        }
    }

    pub fn stream(&mut self, delta: Delta) {
        let (index, content) = match delta {
            Delta::TextStart { content_index } => (content_index, Content::Reply(String::new())),
            Delta::ThinkingStart { content_index } => (content_index, Content::Thinking(String::new())),
            Delta::ToolcallStart {
                content_index,
                id,
                tool_name,
            } => (
                content_index,
                Content::Tool(Tool::new(ToolCall {
                    id,
                    name: tool_name,
                    ..ToolCall::default()
                })),
            ),
            Delta::TextDelta { content_index, delta } | Delta::ThinkingDelta { content_index, delta } => {
                if let Some(Content::Reply(text) | Content::Thinking(text)) = self.streamed(content_index) {
                    text.push_str(&delta);
                }
                return;
            }
            Delta::ToolcallEnd {
                content_index,
                tool_call,
            } => {
                if let (Some(Content::Tool(tool)), Block::ToolCall(call)) = (self.streamed(content_index), *tool_call) {
                    *tool = Tool::new(call);
                }
                return;
            }
            Delta::TextEnd { .. } | Delta::ThinkingEnd { .. } | Delta::ToolcallDelta { .. } => return,
        };
        self.streaming.push((index, self.items.len()));
        self.push(content);
    }

    fn streamed(&mut self, index: usize) -> Option<&mut Content> {
        let (_, place) = self.streaming.iter().rfind(|(block, _)| *block == index)?;
        Some(self.items[*place].content_mut())
    }

    pub fn update_tool(&mut self, id: &str, update: impl FnOnce(&mut Tool)) {
        let found = self
            .items
            .iter_mut()
            .rfind(|item| matches!(item.content(), Content::Tool(tool) if tool.id() == id));
        if let Some(Content::Tool(tool)) = found.map(Item::content_mut) {
            update(tool);
        }
    }

    pub fn start_shell(&mut self, id: &str, command: &str, is_private: bool) {
        self.push(Content::Tool(Tool::shell(id, command, is_private)));
    }

    pub fn end_shell(&mut self, id: &str, result: &BashResult) {
        self.update_tool(id, |tool| tool.finish_shell(result));
    }

    /// Without a name, it is a branch that the user left.
    pub fn start_task(&mut self, name: Option<String>) {
        self.task = None;
        self.push(Content::Task(Task { name, report: None }));
        self.task = Some(self.items.len() - 1);
    }

    /// Folds the task's turns under its report. Without one they stay, as they do in the context.
    pub fn end_task(&mut self, report: Option<Report>) {
        let Some(place) = self.task.take() else { return };
        if let (Content::Task(task), Some(report)) = (self.items[place].content_mut(), report) {
            task.report = Some(report.into());
            self.set_open(place, self.shows_details);
        }
    }

    pub fn task_has_turns(&self) -> bool {
        self.task.is_some_and(|place| place + 1 < self.items.len())
    }

    fn set_open(&mut self, place: usize, is_open: bool) {
        self.items[place].set_open(is_open);
        if matches!(self.items[place].content(), Content::Task(Task { report: Some(_), .. })) {
            self.items[place + 1..]
                .iter_mut()
                .take_while(|item| item.is_turn)
                .for_each(|turn| turn.is_hidden = !is_open);
        }
    }

    /// Opens or folds all tool calls, tasks and summaries.
    pub fn toggle_details(&mut self) {
        self.shows_details = !self.shows_details;
        self.set_all_open(false, self.shows_details);
    }

    pub fn toggle_thinking(&mut self) {
        self.hides_thinking = !self.hides_thinking;
        self.set_all_open(true, !self.hides_thinking);
    }

    fn set_all_open(&mut self, thinking: bool, is_open: bool) {
        for place in 0..self.items.len() {
            if matches!(self.items[place].content(), Content::Thinking(_)) == thinking {
                self.set_open(place, is_open);
            }
        }
    }
}
