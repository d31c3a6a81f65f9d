//! A text that scrolls, with tabs to turn to other texts.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;

use crate::key::Key;
use crate::layout::{take_bottom, take_top};
use crate::text::{self, Row, RowCache, RowWriter, span};
use crate::theme::{MUTED, PLAIN, SELECTED};

/// The rows that stay in view when a whole page is scrolled.
const PAGE_OVERLAP: usize = 2;
/// The names, and a blank row below them.
const TAB_BAR_ROWS: usize = 2;

#[derive(Default)]
pub struct Pager {
    pub tab: usize,
    first_visible_row: usize,
    /// The rows of text in the last frame.
    height: usize,
    /// Whether the view stays at the end as the text grows.
    follows_end: bool,
    cache: RowCache,
}

impl Pager {
    pub fn select_tab(&mut self, tab: usize) {
        *self = Self { tab, ..Self::default() };
    }

    /// Has the next frame render the text again, because it has changed.
    pub fn invalidate(&mut self) {
        self.cache.clear();
    }

    pub fn follow_end(&mut self) {
        self.follows_end = true;
    }

    /// Scrolls or changes the tab. Other keys are ignored.
    pub fn on_key(&mut self, key: Key, tab_count: usize) {
        let page = self.height.saturating_sub(PAGE_OVERLAP).max(1) as isize;
        match key {
            Key::Right | Key::Tab => self.select_tab((self.tab + 1) % tab_count),
            Key::Left | Key::BackTab => self.select_tab((self.tab + tab_count - 1) % tab_count),
            Key::Up | Key::Char('k') => self.scroll(-1),
            Key::Down | Key::Char('j') => self.scroll(1),
            Key::PageUp => self.scroll(-page),
            Key::PageDown | Key::Char(' ') => self.scroll(page),
            Key::Wheel(rows) => self.scroll(rows),
            Key::Plain(KeyCode::Home) | Key::Char('g') => self.scroll(isize::MIN),
            Key::Plain(KeyCode::End) | Key::Char('G') => self.follow_end(),
            _ => {}
        }
    }

    fn scroll(&mut self, rows: isize) {
        self.first_visible_row = self.first_visible_row.saturating_add_signed(rows);
        self.follows_end = false;
    }

    pub fn content_height(&mut self, columns: usize, write: impl FnOnce(&mut RowWriter)) -> usize {
        self.cache.get_or_render(columns, write).len()
    }

    /// `write` is called only if the text has to be rendered again.
    pub fn draw(&mut self, frame: &mut Frame, mut area: Rect, write: impl FnOnce(&mut RowWriter)) {
        let rows = self.cache.get_or_render(area.width.into(), write);
        let status_height = if rows.len() > area.height.into() { 1 } else { 0 };
        let status_area = take_bottom(&mut area, status_height);
        self.height = area.height.into();
        let end_offset = rows.len().saturating_sub(self.height);
        if self.follows_end || self.first_visible_row > end_offset {
            self.first_visible_row = end_offset;
        }
        text::paint(frame, area, &rows[self.first_visible_row..]);

        let first = self.first_visible_row + 1;
        let last = self.first_visible_row + self.height;
        let status = format!("rows {first}-{last} of {} · PgUp PgDn", rows.len());
        frame.render_widget(Row::from(span(status, MUTED)).right_aligned(), status_area);
    }

    /// Draws the names of the tabs at the top of `area`, and cuts that part off.
    pub fn draw_tabs(&self, frame: &mut Frame, area: &mut Rect, names: &[&str]) {
        let mut row = Row::default();
        for (index, name) in names.iter().enumerate() {
            if index == self.tab {
                row.push_span(span(format!("[{name}]"), SELECTED));
            } else {
                row.push_span(span(format!(" {name} "), PLAIN));
            }
            row.push_span(span(" ", PLAIN));
        }
        frame.render_widget(row, take_top(area, TAB_BAR_ROWS));
    }
}
