//! The screen, from the bottom up: the footer, the editor or a panel, and the chat or a page.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Clear;

use super::{App, SPINNER_STEP};
use crate::panel::{after_label, take_bottom, take_top};
use crate::text::{self, Row, Sheet, span};
use crate::theme::{self, ACCENT, HEADING, MUTED, PLAIN, TASK, WARNING};

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];

/// Draws rows at the bottom of `area`, in at most half of it.
fn stack(frame: &mut Frame, area: &mut Rect, rows: &[Row]) {
    text::paint(
        frame,
        take_bottom(area, rows.len().min(area.height.div_ceil(2).into())),
        rows,
    );
}

impl App {
    pub fn draw(&mut self, frame: &mut Frame) {
        let mut area = frame.area();
        let columns = usize::from(area.width);
        stack(frame, &mut area, &self.footer(columns));
        if let Some((level, flash)) = &self.flash {
            stack(
                frame,
                &mut area,
                &Sheet::rows(columns, |sheet| sheet.marked(theme::notice(*level), flash)),
            );
        }
        let mut layers = std::mem::take(&mut self.layers);
        let panel_height = layers.last_mut().and_then(|top| top.panel.height(columns));
        let panel_area = take_bottom(&mut area, panel_height.unwrap_or(0));
        if layers.is_empty() {
            self.draw_editor(frame, &mut area);
        }
        match layers
            .iter_mut()
            .rev()
            .find_map(|layer| layer.panel.height(columns).is_none().then_some(layer))
        {
            // A panel covers the page's last row, which lists keys that are then out of reach.
            Some(page) => page.panel.draw(
                self,
                frame,
                Rect {
                    height: area.height + panel_area.height.min(1),
                    ..area
                },
            ),
            None => {
                if self.chat.is_unused() {
                    let welcome = Sheet::rows(columns, |sheet| self.write_welcome(sheet));
                    text::paint(frame, take_top(&mut area, welcome.len()), &welcome);
                }
                self.chat.draw(frame, area);
            }
        }
        if let Some(top) = layers.last_mut().filter(|_| panel_height.is_some()) {
            frame.render_widget(Clear, panel_area);
            top.panel.draw(self, frame, panel_area);
        }
        self.layers = layers;
    }

    fn draw_editor(&mut self, frame: &mut Frame, area: &mut Rect) {
        let columns = usize::from(area.width);
        stack(frame, area, &self.widget_rows(true, columns));
        stack(frame, area, &[text::rule(span("", PLAIN), columns)]);

        let is_armed = self.state.as_ref().is_some_and(|state| state.boomerang.auto);
        self.editor.field.placeholder = String::from(match self.work.run {
            Some(_) => "Enter steers · Alt+Enter queues a follow-up",
            None if is_armed => "The next prompt runs as a task",
            None => "",
        });
        let height = self
            .editor
            .field
            .height(columns.saturating_sub(2))
            .min((area.height / 2).max(1).into());
        let inside = after_label(
            frame,
            take_bottom(area, height),
            span("› ", if is_armed { TASK } else { HEADING }),
        );
        self.editor.field.draw(frame, inside, true);

        stack(frame, area, &[self.status_rule(columns)]);
        stack(frame, area, &self.editor.offer_rows(columns));
        stack(frame, area, &self.widget_rows(false, columns));
        stack(frame, area, &self.queue_rows(columns));
    }

    fn status_rule(&self, columns: usize) -> Row {
        let doing = match self.activity() {
            Some((name, since)) => {
                let turn = SPINNER[(since.elapsed().as_millis() / SPINNER_STEP.as_millis()) as usize % SPINNER.len()];
                vec![
                    span(format!("─ {turn} {name} "), ACCENT),
                    span(format!("{}s · Esc aborts ", since.elapsed().as_secs()), MUTED),
                ]
            }
            None if self.work.shells > 0 => {
                vec![span("─ Running your command ", ACCENT), span("· Esc stops it ", MUTED)]
            }
            None => vec![],
        };
        let hint = match (self.chat.has_selection(), self.chat.is_scrolled()) {
            (true, _) => span(" ↑↓ select · Enter open · Esc back ─", WARNING),
            (_, true) => span(" more below · End ─", WARNING),
            _ => span("", PLAIN),
        };
        text::spread(doing, vec![hint], span("─", MUTED), columns)
    }

    fn queue_rows(&self, columns: usize) -> Vec<Row> {
        let queues = self
            .work
            .queued
            .iter()
            .flat_map(|queued| [("Steering: ", &queued.steering), ("Follow-up: ", &queued.follow_up)]);
        let rows =
            queues.flat_map(|(kind, texts)| texts.iter().map(move |text| [span(kind, MUTED), span(text, PLAIN)]));
        rows.map(|row| text::fit(row, columns)).collect()
    }

    fn widget_rows(&self, below: bool, columns: usize) -> Vec<Row> {
        let lines = self
            .widgets
            .values()
            .filter(|(is_below, _)| *is_below == below)
            .flat_map(|(_, lines)| lines);
        lines.map(|line| text::fit([span(line, PLAIN)], columns)).collect()
    }
}
