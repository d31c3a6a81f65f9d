//! Splits output that was meant for a terminal into text and cursor movements. Colours, titles and the like are dropped.
//!
//! Plain text is passed on in whole runs, which a byte-by-byte terminal parser cannot do fast enough for a flood.

const BELL: u8 = 0x07;
const BACKSPACE: u8 = 0x08;
const ESCAPE: u8 = 0x1B;

pub(super) enum Action<'a> {
    Text(&'a [u8]),
    ToLineStart,
    Left(usize),
    Up(usize),
    Down(usize),
    EraseLine,
    EraseToLineEnd,
    EraseToScreenEnd,
}

/// Remembers a sequence that is split between two chunks.
#[derive(Default)]
pub(super) struct Parser {
    state: State,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum State {
    #[default]
    Text,
    /// After `ESC`.
    Escape,
    /// After `ESC` and punctuation, as in `ESC ( B`.
    Intermediate,
    /// After `ESC [`, with the first parameter so far.
    Parameter(usize),
    /// In the rest of an `ESC [` sequence that has several parameters or private ones. Those move no text.
    OtherParameters,
    /// In a title, a link or another string for the terminal itself.
    TerminalString,
}

impl Parser {
    pub fn feed<'a>(&mut self, mut bytes: &'a [u8], mut perform: impl FnMut(Action<'a>)) {
        while let Some(&byte) = bytes.first() {
            let mut text_length = 0;
            if self.state == State::Text {
                text_length = memchr::memchr3(ESCAPE, b'\r', BACKSPACE, bytes).unwrap_or(bytes.len());
            }
            if text_length > 0 {
                perform(Action::Text(&bytes[..text_length]));
                bytes = &bytes[text_length..];
            } else if self.ends_before(byte) {
                self.state = State::Text;
            } else {
                if let Some(action) = self.advance(byte) {
                    perform(action);
                }
                bytes = &bytes[1..];
            }
        }
    }

    /// Whether `byte` cannot belong to the current sequence. So a stray `ESC` swallows no more than its line.
    fn ends_before(&self, byte: u8) -> bool {
        match self.state {
            State::Text => false,
            State::TerminalString => matches!(byte, b'\n' | ESCAPE),
            _ => !matches!(byte, b' '..=b'~'),
        }
    }

    fn advance(&mut self, byte: u8) -> Option<Action<'static>> {
        // A sequence ends here, unless an arm says how it goes on.
        let state = std::mem::take(&mut self.state);
        match (state, byte) {
            (State::Text, b'\r') => return Some(Action::ToLineStart),
            (State::Text, BACKSPACE) => return Some(Action::Left(1)),
            (State::Text, _) => self.state = State::Escape,

            (State::Escape, b'M') => return Some(Action::Up(1)),
            (State::Escape, b'[') => self.state = State::Parameter(0),
            (State::Escape, b']' | b'P' | b'X' | b'^' | b'_') => self.state = State::TerminalString,
            (State::Escape | State::Intermediate, b' '..=b'/') => self.state = State::Intermediate,
            (State::Escape | State::Intermediate, _) => {}

            (State::Parameter(number), b'0'..=b'9') => {
                let digit = usize::from(byte - b'0');
                self.state = State::Parameter(number.saturating_mul(10).saturating_add(digit));
            }
            (State::Parameter(number), b'@'..=b'~') => return control_sequence(byte, number),
            (State::OtherParameters, b'@'..=b'~') => {}
            (State::Parameter(_) | State::OtherParameters, _) => self.state = State::OtherParameters,

            (State::TerminalString, BELL) => {}
            (State::TerminalString, _) => self.state = State::TerminalString,
        }
        None
    }
}

/// What `ESC [ parameter letter` does to the text.
fn control_sequence(letter: u8, parameter: usize) -> Option<Action<'static>> {
    let count = parameter.max(1);
    match (letter, parameter) {
        (b'A' | b'F', _) => Some(Action::Up(count)),
        (b'B' | b'E', _) => Some(Action::Down(count)),
        (b'D', _) => Some(Action::Left(count)),
        (b'G', 0 | 1) => Some(Action::ToLineStart),
        // Moving right parts two words, as a space does.
        (b'C' | b'G', _) => Some(Action::Text(b" ")),
        (b'K', 0) => Some(Action::EraseToLineEnd),
        (b'K', _) => Some(Action::EraseLine),
        (b'J', 0) => Some(Action::EraseToScreenEnd),
        _ => None,
    }
}
