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
        loop {
            let has_moved_on = match self.state {
                State::Start | State::AfterThinking => self.look_for_opening(),
                State::Thinking(tags) => self.look_for_closing(tags, draft),
                State::Answer => return draft.text(std::mem::take(&mut self.held)),
            };
            if !has_moved_on {
                return;
            }
        }
    }

    /// Hands over what was held, since no more text will settle what it is.
    pub fn flush(&mut self, draft: &mut Draft) {
        let held = std::mem::take(&mut self.held);
        if let State::Thinking(tags) = self.state {
            add_thinking(held, tags, draft);
        } else if !held.trim().is_empty() {
            draft.text(held);
        }
    }

    /// False while more text is needed to tell.
    fn look_for_opening(&mut self) -> bool {
        let start = self.held.trim_start();
        for tags in TAGS {
            if let Some(rest) = start.strip_prefix(tags.opening) {
                self.held = rest.to_owned();
                self.state = State::Thinking(tags);
                return true;
            }
            // A server that takes the thinking out itself may leave its closing tag behind.
            if let Some(rest) = start.strip_prefix(tags.closing) {
                self.held = rest.to_owned();
                self.state = State::AfterThinking;
                return true;
            }
            if tags.opening.starts_with(start) || tags.closing.starts_with(start) {
                return false;
            }
        }
        if let State::AfterThinking = self.state {
            self.held = start.to_owned();
        }
        self.state = State::Answer;
        true
    }

    /// False while the thinking goes on.
    fn look_for_closing(&mut self, tags: Tags, draft: &mut Draft) -> bool {
        if let Some((thinking, rest)) = self.held.split_once(tags.closing) {
            add_thinking(thinking.to_owned(), tags, draft);
            self.held = rest.to_owned();
            self.state = State::AfterThinking;
            return true;
        }
        let last_bracket = self.held.rfind('<');
        let partial_tag = last_bracket.filter(|at| tags.closing.starts_with(&self.held[*at..]));
        let undecided = self.held.split_off(partial_tag.unwrap_or(self.held.len()));
        add_thinking(std::mem::replace(&mut self.held, undecided), tags, draft);
        false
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
