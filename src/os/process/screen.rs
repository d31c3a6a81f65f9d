//! What a command's output leaves to be read, once each progress frame has replaced the one before.
//!
//! Unlike on a terminal, text that is drawn over a line replaces all the rest of it, and clearing the screen loses nothing.

use super::escapes::Action;

/// The cursor moves up by no more than this, since no terminal is taller.
const MAX_HEIGHT: usize = 256;
const WHOLE_LINE: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Screen {
    /// All the text up to the end of the cursor's line. Its start may be taken away at any time.
    pub text: Vec<u8>,
    /// The lines under the cursor's, the nearest last.
    below: Vec<Vec<u8>>,
    /// How many characters the cursor stands before the end of its line. They go when something is drawn there.
    behind: usize,
}

impl Screen {
    pub fn perform(&mut self, action: Action) {
        match action {
            Action::Text(text) => self.write(text),
            Action::ToLineStart => self.behind = WHOLE_LINE,
            Action::Left(count) => self.behind = self.behind.saturating_add(count),
            Action::Up(count) => self.move_up(count),
            Action::Down(count) => {
                for _ in 0..count.min(self.below.len()) {
                    self.next_line();
                }
            }
            Action::EraseLine => {
                self.behind = WHOLE_LINE;
                self.erase_to_line_end();
            }
            Action::EraseToLineEnd => self.erase_to_line_end(),
            Action::EraseToScreenEnd => {
                self.erase_to_line_end();
                self.below.clear();
            }
        }
    }

    /// All the text, wherever the cursor is.
    pub fn contents(&self) -> Vec<u8> {
        let mut contents = self.text.clone();
        for line in self.below.iter().rev() {
            contents.push(b'\n');
            contents.extend_from_slice(line);
        }
        contents
    }

    fn write(&mut self, mut text: &[u8]) {
        // Only while the cursor is inside earlier output does the text have to go line by line.
        while !text.is_empty() && (self.behind > 0 || !self.below.is_empty()) {
            if let Some(rest) = text.strip_prefix(b"\n") {
                self.next_line();
                text = rest;
                continue;
            }
            let (line, rest) = text.split_at(memchr::memchr(b'\n', text).unwrap_or(text.len()));
            self.erase_to_line_end();
            self.text.extend_from_slice(line);
            text = rest;
        }
        self.text.extend_from_slice(text);
    }

    fn next_line(&mut self) {
        self.text.push(b'\n');
        self.behind = 0;
        if let Some(line) = self.below.pop() {
            self.text.extend(line);
            self.behind = WHOLE_LINE;
        }
    }

    fn move_up(&mut self, count: usize) {
        for _ in 0..count.min(MAX_HEIGHT - self.below.len()) {
            let Some(line_break) = memchr::memrchr(b'\n', &self.text) else {
                break;
            };
            self.below.push(self.text.split_off(line_break + 1));
            self.text.pop();
            self.behind = WHOLE_LINE;
        }
    }

    fn erase_to_line_end(&mut self) {
        if self.behind == WHOLE_LINE {
            let line_start = memchr::memrchr(b'\n', &self.text).map_or(0, |line_break| line_break + 1);
            self.text.truncate(line_start);
        }
        while self.behind > 0
            && let Some(byte) = self.text.pop_if(|byte| *byte != b'\n')
        {
            if !is_continuation(byte) {
                self.behind -= 1;
            }
        }
        self.behind = 0;
    }
}

/// Whether a byte of UTF-8 is not the first of its character.
pub(super) fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

#[cfg(test)]
mod tests {
    use super::super::escapes::Parser;
    use super::*;

    #[test]
    fn only_the_last_frame_is_left_however_the_output_is_split() {
        for (output, expected) in [
            ("\x1b[1;32mok\x1b[0m\x1b(B\n", "ok\n"),
            ("a\r\nb\r\r\n", "a\nb\n"),
            ("head\n10% of it\r100%\r", "head\n100%"),
            ("busy\r\x1b[Kdone\n", "done\n"),
            ("busy\x1b[2K\x1b[1Gdone", "done"),
            ("wait ⠋\x08⠙\x08ok", "wait ok"),
            ("1%\x1b[1000D2%\x1b[1000D\n", "2%\n"),
            ("top\na 1\nb 1\n\x1b[2Aa 2\nb 2\nend\n", "top\na 2\nb 2\nend\n"),
            ("a\nb\nc\n\x1b[2A\x1b[2K\rB\r\x1b[2B", "a\nB\nc\n"),
            ("a\nb\nc\n\x1b[2F\x1b[Jd\n", "a\nd\n"),
            ("a\nb\x1b[99999999999999999999999A", "a\nb"),
            ("kept\n\x1b[2J\x1b[H\x1b[?25lnext", "kept\nnext"),
            ("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07.", "link."),
            ("a\x1b[<35;59;1Mb\x1b[>0;276;0cc\x1b=d\x1b\\e", "abcde"),
            ("\x1b]never ended\nnext\x1b\nlast", "\nnext\nlast"),
        ] {
            for chunk_size in [1, 3, output.len()] {
                let mut parser = Parser::default();
                let mut screen = Screen::default();
                for chunk in output.as_bytes().chunks(chunk_size) {
                    parser.feed(chunk, |action| screen.perform(action));
                }
                assert_eq!(String::from_utf8(screen.contents()).unwrap(), expected, "{output:?}");
            }
        }
    }
}
