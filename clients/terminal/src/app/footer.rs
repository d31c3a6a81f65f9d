//! The model, the context, the cost and the progress. It takes a second row rather than leave any out.

use rang::protocol::{Preset, ThinkingLevel};
use ratatui::text::Span;

use super::App;
use crate::text::{self, Row, span};
use crate::theme::{BAD, GOOD, MUTED, PLAIN, TASK, WARNING};

const GAP: &str = "  ";

impl App {
    pub(super) fn footer(&self, columns: usize) -> Vec<Row> {
        let (mut rows, mut used) = (vec![Vec::new()], 0);
        for part in self.footer_parts() {
            let width = text::width(&part.content);
            if used > 0 && used + width > columns {
                rows.push(Vec::new());
                used = 0;
            }
            rows.last_mut()
                .expect("there is a row")
                .extend([part, span(GAP, PLAIN)]);
            used += width + GAP.len();
        }
        let mut rows: Vec<_> = rows
            .into_iter()
            .map(|row| text::fit(row[..row.len().saturating_sub(1)].to_vec(), columns))
            .collect();
        let name = self.state.as_ref().and_then(|state| state.session_name.as_ref());
        let aside = span(name.map_or("F1 help".into(), |name| text::shown(name)), MUTED);
        if let Some(room) = columns.checked_sub(used + aside.width()) {
            rows.last_mut()
                .expect("there is a row")
                .extend([span(" ".repeat(room + GAP.len().min(used)), PLAIN), aside]);
        }
        rows
    }

    fn footer_parts(&self) -> Vec<Span<'static>> {
        let Some(state) = &self.state else {
            return vec![span("Starting", MUTED)];
        };
        let mut parts = vec![match (&state.model, state.thinking_level) {
            (None, _) => span("No model", BAD),
            (Some(model), ThinkingLevel::Off) => span(&model.id, PLAIN),
            (Some(model), level) => span(format!("{} · {}", model.id, level.name()), PLAIN),
        }];
        if let Some(stats) = &self.stats {
            parts.extend(stats.context_usage.as_ref().map(|usage| {
                let style = [(90.0, BAD), (70.0, WARNING)]
                    .into_iter()
                    .find(|(from, _)| usage.percent >= *from)
                    .map_or(GOOD, |found| found.1);
                let (bar, window) = (text::gauge(usage.percent / 100.0, 8), text::short(usage.context_window));
                span(format!("{bar} {:.0}% of {window}", usage.percent), style)
            }));
            parts.push(span(text::dollars(stats.totals.cost), PLAIN));
        }
        parts.extend(self.work.task.as_ref().map(|progress| span(progress, TASK)));
        parts.extend(state.boomerang.auto.then(|| span("auto-boomerang", TASK)));
        parts.extend(state.boomerang.anchor_id.as_ref().map(|_| span("anchor", TASK)));
        parts.extend(match state.permissions.preset {
            Preset::FullAccess => Some(span("full access", WARNING)),
            Preset::ReadOnly => Some(span("read-only", MUTED)),
            Preset::Workspace | Preset::Ask => None,
        });
        parts.extend(self.tickets.summary());
        parts.extend(self.statuses.values().map(|status| span(status, MUTED)));
        parts
    }
}
