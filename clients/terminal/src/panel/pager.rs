//! Pages to read, side by side under tabs.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::{Key, Next, Panel, frame_with, take_bottom, take_top};
use crate::app::App;
use crate::text::{self, Row, Sheet, span};
use crate::theme::{MUTED, PLAIN, SELECTED};

/// A page that scrolls. It is written again only when its width changes or it is said to be outdated.
#[derive(Default)]
pub struct Pager {
    pub tab: usize,
    top: usize,
    height: usize,
    /// Whether the view stays at the end as the page grows.
    follows: bool,
    written: Option<(usize, Vec<Row>)>,
}

impl Pager {
    pub fn turn_to(&mut self, tab: usize) {
        *self = Self { tab, ..Self::default() };
    }

    pub fn outdate(&mut self) {
        self.written = None;
    }

    pub fn follow(&mut self) {
        self.follows = true;
    }

    /// Says whether it is a key that scrolls or turns the page.
    pub fn key(&mut self, key: Key, tabs: usize) -> bool {
        let page = self.height.saturating_sub(2).max(1) as isize;
        match key {
            Key::Right | Key::Tab => self.turn_to((self.tab + 1) % tabs),
            Key::Left | Key::BackTab => self.turn_to((self.tab + tabs - 1) % tabs),
            Key::Up | Key::Char('k') => self.scroll(-1),
            Key::Down | Key::Char('j') => self.scroll(1),
            Key::PageUp => self.scroll(-page),
            Key::PageDown | Key::Char(' ') => self.scroll(page),
            Key::Wheel(rows) => self.scroll(rows),
            Key::Plain(KeyCode::Home) | Key::Char('g') => self.scroll(isize::MIN),
            Key::Plain(KeyCode::End) | Key::Char('G') => self.follow(),
            _ => return false,
        }
        true
    }

    fn scroll(&mut self, rows: isize) {
        (self.top, self.follows) = (self.top.saturating_add_signed(rows), false);
    }

    pub fn rows(&mut self, columns: usize, write: impl FnOnce(&mut Sheet)) -> &[Row] {
        self.written.take_if(|(width, _)| *width != columns);
        &self
            .written
            .get_or_insert_with(|| (columns, Sheet::rows(columns, write)))
            .1
    }

    pub fn draw(&mut self, frame: &mut Frame, mut area: Rect, write: impl FnOnce(&mut Sheet)) {
        let count = self.rows(area.width.into(), write).len();
        let overflows = count > area.height.into();
        let status = take_bottom(&mut area, overflows.into());
        self.height = area.height.into();
        let last_top = count.saturating_sub(self.height);
        self.top = if self.follows { last_top } else { self.top.min(last_top) };
        text::paint(frame, area, self.written.iter().flat_map(|(_, rows)| &rows[self.top..]));
        let place = format!(
            "rows {}-{} of {count} · PgUp PgDn",
            self.top + 1,
            self.top + self.height
        );
        frame.render_widget(Row::from(span(place, MUTED)).right_aligned(), status);
    }

    pub fn draw_tabs(&self, frame: &mut Frame, area: &mut Rect, names: &[&str]) {
        let tab = |(place, name)| match place == self.tab {
            true => [span(format!("[{name}]"), SELECTED), span(" ", PLAIN)],
            false => [span(format!(" {name} "), PLAIN), span(" ", PLAIN)],
        };
        frame.render_widget(
            Row::from_iter(names.iter().enumerate().flat_map(tab)),
            take_top(area, 2),
        );
    }
}

type Writer = Box<dyn Fn(usize, &mut Sheet)>;

/// Pages that do not change.
pub struct Reader {
    title: String,
    tabs: &'static [&'static str],
    write: Writer,
    pager: Pager,
}

impl Reader {
    /// `write` is given the place of a tab.
    pub fn new(title: &str, tabs: &'static [&'static str], write: impl Fn(usize, &mut Sheet) + 'static) -> Self {
        Self {
            title: title.into(),
            tabs,
            write: Box::new(write),
            pager: Pager::default(),
        }
    }
}

impl Panel for Reader {
    fn draw(&mut self, _: &App, frame: &mut Frame, area: Rect) {
        let (mut area, tab) = (
            frame_with(frame, area, &self.title, "←→ page · ↑↓ scroll · Esc close"),
            self.pager.tab,
        );
        self.pager.draw_tabs(frame, &mut area, self.tabs);
        self.pager.draw(frame, area, |sheet| (self.write)(tab, sheet));
    }

    fn key(&mut self, _: &mut App, key: Key) -> Next {
        self.pager.key(key, self.tabs.len());
        if matches!(key, Key::Esc | Key::Char('q')) {
            Next::Close
        } else {
            Next::Stay
        }
    }
}
