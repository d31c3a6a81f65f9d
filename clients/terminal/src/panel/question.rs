//! A text that scrolls, above a few numbered answers.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::interface::{AfterKey, Panel};
use super::pager::Pager;
use crate::key::Key;
use crate::layout::{BORDER_ROWS, draw_border, take_bottom};
use crate::list::{Selection, list_height, list_row};
use crate::text::{self, RowWriter, span};
use crate::theme::{MUTED, PLAIN};

/// Is given the index of the answer, or `None` if the user backs out.
type OnAnswer<A> = Box<dyn FnOnce(&mut A, Option<usize>)>;

pub struct Question<A> {
    title: String,
    write_body: Box<dyn Fn(&mut RowWriter)>,
    pager: Pager,
    answers: Vec<String>,
    selection: Option<Selection>,
    on_answer: Option<OnAnswer<A>>,
}

impl<A> Question<A> {
    /// No answer is selected at first, so that an Enter meant for something else answers nothing.
    pub fn new(
        title: &str,
        write_body: impl Fn(&mut RowWriter) + 'static,
        answers: &[impl AsRef<str>],
        on_answer: impl FnOnce(&mut A, Option<usize>) + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            write_body: Box::new(write_body),
            pager: Pager::default(),
            answers: answers.iter().map(|answer| answer.as_ref().to_owned()).collect(),
            selection: None,
            on_answer: Some(Box::new(on_answer)),
        }
    }

    pub fn with_selected(mut self, index: usize) -> Self {
        self.selection = Some(Selection::at(index));
        self
    }

    /// A digit selects the answer with that number. Any other character clears the selection, since the user is
    /// evidently typing something else.
    fn select_by_number(&mut self, typed: char) {
        let number = typed.to_digit(10).unwrap_or(0) as usize;
        if (1..=self.answers.len()).contains(&number) {
            self.selection = Some(Selection::at(number - 1));
        } else {
            self.selection = None;
        }
    }

    fn move_selection(&mut self, key: Key) {
        let count = self.answers.len();
        match &mut self.selection {
            Some(selection) => selection.on_key(key, count),
            None if key == Key::Up => self.selection = Some(Selection::at(count.saturating_sub(1))),
            None => self.selection = Some(Selection::at(0)),
        }
    }

    fn selected_answer(&self) -> Option<usize> {
        let index = self.selection?.index;
        if index < self.answers.len() { Some(index) } else { None }
    }

    fn finish(&mut self, app: &mut A, answer: Option<usize>) -> AfterKey {
        if let Some(on_answer) = self.on_answer.take() {
            on_answer(app, answer);
        }
        AfterKey::Close
    }
}

impl<A> Panel<A> for Question<A> {
    fn dialog_height(&mut self, columns: usize) -> usize {
        BORDER_ROWS + self.pager.content_height(columns, &self.write_body) + list_height(self.answers.len())
    }

    fn draw(&mut self, _: &A, frame: &mut Frame, area: Rect) {
        let mut area = draw_border(frame, area, &self.title, "↑↓ or a number, then Enter · Esc cancel");
        let count = self.answers.len();
        let list_area = take_bottom(&mut area, list_height(count));
        self.pager.draw(frame, area, &self.write_body);

        let visible = match &mut self.selection {
            Some(selection) => selection.scroll_into_view(count, list_area.height.into()),
            None => 0..count,
        };
        let mut rows = Vec::new();
        for index in visible {
            let label = span(format!("{}. {}", index + 1, self.answers[index]), PLAIN);
            let is_selected = self.selected_answer() == Some(index);
            rows.push(list_row(&[label], "", is_selected, list_area.width.into()));
        }
        text::paint(frame, list_area, &rows);
        if self.answers.is_empty() {
            frame.render_widget(span("  Nothing matches", MUTED), list_area);
        }
    }

    fn on_key(&mut self, app: &mut A, key: Key) -> AfterKey {
        match key {
            Key::PageUp | Key::PageDown | Key::Wheel(_) => self.pager.on_key(key, 1),
            Key::Char(typed) => self.select_by_number(typed),
            Key::Up | Key::Down => self.move_selection(key),
            Key::Enter if self.selected_answer().is_some() => return self.finish(app, self.selected_answer()),
            Key::Esc => return self.finish(app, None),
            _ => {}
        }
        AfterKey::KeepOpen
    }
}
