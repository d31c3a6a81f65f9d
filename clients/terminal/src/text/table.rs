//! Tables whose widest columns wrap until all of them fit.

use ratatui::text::Span;

use super::row::{span, width};
use super::writer::RowWriter;
use crate::theme::{MUTED, PLAIN};

const COLUMN_GAP: usize = 2;
const MIN_COLUMN_WIDTH: usize = 2;

pub type Cell = Vec<Span<'static>>;

/// The first of `rows` is the header.
pub fn write_table(out: &mut RowWriter, rows: Vec<Vec<Cell>>) {
    let Some(widths) = column_widths(&rows, out.text_width()) else {
        // There are too many columns to stand side by side, so each row becomes a line of text.
        for cells in rows {
            out.wrapped(cells.join(&span(" | ", MUTED)));
        }
        return;
    };
    for (index, cells) in rows.into_iter().enumerate() {
        write_cells(out, cells, &widths);
        if index == 0 {
            let dashes: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
            let underline = dashes.join(&" ".repeat(COLUMN_GAP));
            out.truncated([span(underline, MUTED)]);
        }
    }
}

/// The width of each column's content, up to the highest limit at which the table fits. `None` if it never does.
fn column_widths(rows: &[Vec<Cell>], table_width: usize) -> Option<Vec<usize>> {
    let column_count = rows.first().map_or(0, Vec::len);
    let mut content_widths = vec![MIN_COLUMN_WIDTH; column_count];
    for cells in rows {
        for (cell, widest) in cells.iter().zip(&mut content_widths) {
            let cell_width: usize = cell.iter().map(|part| width(&part.content)).sum();
            *widest = cell_width.max(*widest);
        }
    }
    let gaps = COLUMN_GAP * column_count.saturating_sub(1);
    let available = table_width.saturating_sub(gaps);
    for limit in (MIN_COLUMN_WIDTH..=available).rev() {
        let widths: Vec<_> = content_widths.iter().map(|width| limit.min(*width)).collect();
        if widths.iter().sum::<usize>() <= available {
            return Some(widths);
        }
    }
    None
}

/// One row of the table, which is as tall as its tallest cell.
fn write_cells(out: &mut RowWriter, cells: Vec<Cell>, widths: &[usize]) {
    let mut wrapped_cells = Vec::new();
    for (cell, width) in cells.into_iter().zip(widths) {
        wrapped_cells.push(RowWriter::render(*width, |out| out.wrapped(cell)));
    }
    let height = wrapped_cells.iter().map(Vec::len).max().unwrap_or(0);
    for line in 0..height {
        let mut spans = Vec::new();
        for (cell, width) in wrapped_cells.iter().zip(widths) {
            let part = cell.get(line).cloned().unwrap_or_default();
            let padding = (width + COLUMN_GAP).saturating_sub(part.width());
            spans.extend(part.spans);
            spans.push(span(" ".repeat(padding), PLAIN));
        }
        // The last column needs no padding.
        spans.pop();
        out.wrapped(spans);
    }
}
