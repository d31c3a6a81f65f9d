//! One or more texts to fill in.

use std::rc::Rc;

use ratatui::Frame;
use ratatui::layout::Rect;

use super::{Key, Next, Panel, after_label, frame_with, take_top};
use crate::app::App;
use crate::field::Field;
use crate::text::{self, Row, Sheet, span};
use crate::theme::{HEADING, MUTED, STRONG};

/// Is handed the form itself, so that it can open it again if its content is refused.
type Submit = Rc<dyn Fn(&mut App, Form)>;
type Cancel = Box<dyn FnOnce(&mut App)>;

pub struct Form {
    title: String,
    fields: Vec<(&'static str, Field)>,
    focus: usize,
    /// Enter goes through this many fields before it submits. Tab reaches the others.
    main_fields: usize,
    submit: Submit,
    cancel: Option<Cancel>,
}

impl Form {
    pub fn new(
        title: &str,
        fields: Vec<(&'static str, Field)>,
        main_fields: usize,
        submit: impl Fn(&mut App, Self) + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            fields,
            focus: 0,
            main_fields,
            submit: Rc::new(submit),
            cancel: None,
        }
    }

    pub fn single(title: &str, field: Field, submit: impl Fn(&mut App, Self) + 'static) -> Self {
        Self::new(title, vec![(">", field)], 1, submit)
    }

    pub fn on_cancel(self, cancel: impl FnOnce(&mut App) + 'static) -> Self {
        Self {
            cancel: Some(Box::new(cancel)),
            ..self
        }
    }

    pub fn text(&self, field: usize) -> String {
        self.fields[field].1.text()
    }

    fn label_width(&self) -> usize {
        self.fields.iter().map(|(label, _)| label.len() + 1).max().unwrap_or(0)
    }

    /// A title that is too long for the top line, in full.
    fn long_title(&self, columns: usize) -> Vec<Row> {
        let is_long = self.title.contains('\n') || text::width(&self.title) + 4 > columns;
        Sheet::rows(columns, |sheet| {
            sheet.text(if is_long { &self.title } else { "" }, STRONG)
        })
    }
}

impl Panel for Form {
    fn height(&mut self, columns: usize) -> Option<usize> {
        let room = columns.saturating_sub(self.label_width());
        Some(
            2 + self.long_title(columns).len()
                + self
                    .fields
                    .iter_mut()
                    .map(|(_, field)| field.height(room))
                    .sum::<usize>(),
        )
    }

    fn draw(&mut self, _: &App, frame: &mut Frame, area: Rect) {
        let enter = if self.focus + 1 < self.main_fields {
            "Enter next"
        } else {
            "Enter send"
        };
        let tab = if self.fields.len() > 1 { " · Tab field" } else { "" };
        let keys = format!("{enter}{tab} · Ctrl+J new line · Ctrl+G editor · Esc cancel");
        let (long_title, width, count) = (
            self.long_title(area.width.into()),
            self.label_width(),
            self.fields.len(),
        );
        let mut area = frame_with(frame, area, if long_title.is_empty() { &self.title } else { "" }, &keys);
        let title_rows = long_title.len().min(usize::from(area.height).saturating_sub(count));
        text::paint(frame, take_top(&mut area, title_rows), &long_title);
        for (place, (label, field)) in self.fields.iter_mut().enumerate() {
            let room = usize::from(area.height).saturating_sub(count - place - 1);
            let rows = field.height(usize::from(area.width).saturating_sub(width)).min(room);
            let label = span(
                format!("{label:width$}"),
                if place == self.focus { HEADING } else { MUTED },
            );
            let inside = after_label(frame, take_top(&mut area, rows), label);
            field.draw(frame, inside, place == self.focus);
        }
    }

    fn key(&mut self, app: &mut App, key: Key) -> Next {
        let count = self.fields.len();
        match key {
            _ if self.fields[self.focus].1.key(key) => {}
            Key::Enter if self.focus + 1 >= self.main_fields => {
                let (title, fields) = (std::mem::take(&mut self.title), std::mem::take(&mut self.fields));
                let filled = Self {
                    title,
                    fields,
                    submit: self.submit.clone(),
                    cancel: self.cancel.take(),
                    ..*self
                };
                (self.submit)(app, filled);
                return Next::Close;
            }
            Key::Enter | Key::Tab | Key::Down => self.focus = (self.focus + 1) % count,
            Key::BackTab | Key::Up => self.focus = (self.focus + count - 1) % count,
            Key::Esc => {
                self.cancel.take().into_iter().for_each(|cancel| cancel(app));
                return Next::Close;
            }
            _ => {}
        }
        Next::Stay
    }

    fn field(&mut self) -> Option<&mut Field> {
        Some(&mut self.fields[self.focus].1)
    }
}
