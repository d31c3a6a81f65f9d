//! Takes thinking out of the text of a server that leaves it there, between tags at the very start.

use crate::providers::Draft;

const TAGS: [Tags; 3] = [
    Tags::new("<think>", "</think>"),
    Tags::new("<thinking>", "</thinking>"),
    Tags::new("<thought>", "</thought>"),
];

#[derive(Clone, Copy)]
struct Tags {
    opening: &'static str,
    closing: &'static str,
}

impl Tags {
    const fn new(opening: &'static str, closing: &'static str) -> Self {
        Self { opening, closing }
    }
}

pub(super) fn closing_tag_of(opening: &str) -> Option<&'static str> {
    TAGS.iter()
        .find(|tags| tags.opening == opening)
        .map(|tags| tags.closing)
}

#[derive(Default)]
pub(super) struct ThinkTags {
    state: State,
    /// Text that may turn out to be the start of a tag.
    held: String,
}

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    Start,
    Thinking(Tags),
    /// The blank lines after the closing tag belong to neither part.
    AfterThinking,
    Answer,
}

impl ThinkTags {
    pub fn push(&mut self, text: String, draft: &mut Draft) {
        if let State::Answer = self.state {
            return draft.text(text);
        }
        self.held.push_str(&text);
        if let State::Start = self.state {
            self.look_for_opening();
        }
        if let State::Thinking(tags) = self.state {
            self.look_for_closing(tags, draft);
        }
        if let State::AfterThinking = self.state {
            self.held = self.held.trim_start().to_owned();
            if !self.held.is_empty() {
                self.state = State::Answer;
            }
        }
        if let State::Answer = self.state {
            draft.text(std::mem::take(&mut self.held));
        }
    }

    /// Hands over what was held, since no more text will settle what it is.
    pub fn flush(&mut self, draft: &mut Draft) {
        let held = std::mem::take(&mut self.held);
        match self.state {
            State::Thinking(tags) => add_thinking(held, tags, draft),
            _ if held.trim().is_empty() => {}
            _ => draft.text(held),
        }
    }

    fn look_for_opening(&mut self) {
        let start = self.held.trim_start();
        if let Some(tags) = TAGS.iter().find(|tags| start.starts_with(tags.opening)) {
            self.held = start[tags.opening.len()..].to_owned();
            self.state = State::Thinking(*tags);
        } else if !TAGS.iter().any(|tags| tags.opening.starts_with(start)) {
            self.state = State::Answer;
        }
    }

    fn look_for_closing(&mut self, tags: Tags, draft: &mut Draft) {
        if let Some((thinking, rest)) = self.held.split_once(tags.closing) {
            add_thinking(thinking.to_owned(), tags, draft);
            self.held = rest.to_owned();
            self.state = State::AfterThinking;
            return;
        }
        let last_bracket = self.held.rfind('<');
        let partial_tag = last_bracket.filter(|at| tags.closing.starts_with(&self.held[*at..]));
        let undecided = self.held.split_off(partial_tag.unwrap_or(self.held.len()));
        add_thinking(std::mem::replace(&mut self.held, undecided), tags, draft);
    }
}

/// The signature records the tag, so that the thinking goes back as it came.
fn add_thinking(thinking: String, tags: Tags, draft: &mut Draft) {
    if !thinking.is_empty() {
        let block = draft.thinking_block();
        draft.signature(block).get_or_insert_with(|| tags.opening.into());
        draft.extend(block, thinking);
    }
}
