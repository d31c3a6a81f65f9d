//! The part of the conversation that is in view. A frame costs the same however long the conversation is.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::Chat;
use crate::panel::highlighted;

/// An item, and a row of it.
type Place = (usize, usize);

#[derive(Default)]
pub struct View {
    /// Absent while the view follows the end.
    top: Option<Place>,
    area: Rect,
    /// What each row of the last frame showed.
    shown: Vec<Place>,
    selected: Option<usize>,
}

impl Chat {
    fn height_of(&mut self, item: usize) -> usize {
        self.items
            .get_mut(item)
            .map_or(0, |item| item.rows(self.view.area.width.into()).len())
    }

    fn above(&mut self, (mut item, mut row): Place, mut rows: usize) -> Place {
        while rows > row && item > 0 {
            (rows, item) = (rows - row, item - 1);
            row = self.height_of(item);
        }
        (item, row.saturating_sub(rows))
    }

    /// Up to `count` rows from `top` on.
    fn places_from(&mut self, (first, skipped): Place, count: usize) -> Vec<Place> {
        let items = first..self.items.len();
        let rows_of =
            |item| (if item == first { skipped } else { 0 }..self.height_of(item)).map(move |row| (item, row));
        items.flat_map(rows_of).take(count).collect()
    }

    fn top(&mut self) -> Place {
        self.view
            .top
            .unwrap_or_else(|| self.above((self.items.len(), 0), self.view.area.height.into()))
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect) {
        self.view.area = area;
        let height = usize::from(area.height);
        if self
            .view
            .top
            .is_some_and(|top| self.places_from(top, height + 1).len() <= height)
        {
            self.view.top = None;
        }
        let top = self.top();
        self.view.shown = self.places_from(top, height);
        for ((item, row), place) in self.view.shown.iter().zip(area.rows()) {
            let line = &self.items[*item].rows(area.width.into())[*row];
            match self.view.selected == Some(*item) && *row == 0 {
                true => frame.render_widget(highlighted(line.clone()), place),
                false => frame.render_widget(line, place),
            }
        }
    }

    pub fn is_scrolled(&self) -> bool {
        self.view.top.is_some()
    }

    pub fn scroll(&mut self, rows: isize) {
        let top = self.top();
        self.view.top = match usize::try_from(rows) {
            Ok(down) => self.places_from(top, down + 1).pop(),
            Err(_) => Some(self.above(top, rows.unsigned_abs())),
        };
    }

    pub fn scroll_pages(&mut self, pages: isize) {
        self.scroll(pages * (self.view.area.height as isize - 2).max(1));
    }

    pub fn scroll_to_start(&mut self) {
        self.view.top = Some((0, 0));
    }

    pub fn follow(&mut self) {
        (self.view.top, self.view.selected) = (None, None);
    }

    pub fn has_selection(&self) -> bool {
        self.view.selected.is_some()
    }

    pub fn deselect(&mut self) {
        self.view.selected = None;
    }

    /// Selects the item that folds before the selected one, or else the last such in view.
    pub fn select_earlier(&mut self) {
        let end = self
            .view
            .selected
            .or(self.view.shown.last().map(|(item, _)| item + 1))
            .unwrap_or(0);
        let found = self.items.iter().take(end).rposition(|item| item.folds());
        self.select(found.or(self.view.selected));
    }

    pub fn select_later(&mut self) {
        let start = self.view.selected.map_or(self.items.len(), |item| item + 1);
        self.select((start..self.items.len()).find(|item| self.items[*item].folds()));
    }

    fn select(&mut self, item: Option<usize>) {
        self.view.selected = item;
        if let Some(item) = item.filter(|item| !self.view.shown.contains(&(*item, 0))) {
            self.view.top = Some((item, 0));
        }
    }

    pub fn toggle_selected(&mut self) {
        self.view.selected.into_iter().for_each(|item| self.toggle(item));
    }

    pub fn click(&mut self, row: u16) {
        if let Some((item, _)) = row
            .checked_sub(self.view.area.y)
            .and_then(|row| self.view.shown.get(usize::from(row)))
        {
            self.toggle(*item);
        }
    }

    fn toggle(&mut self, item: usize) {
        if self.items.get(item).is_some_and(|item| item.folds()) {
            // Its first row stays where it is, or comes into view.
            self.view.top = Some(self.top().min((item, 0)));
            self.set_open(item, !self.items[item].is_open());
        }
    }
}
