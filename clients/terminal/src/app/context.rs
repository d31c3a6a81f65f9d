//! The page that shows the next request: where its parts come from, and every word of it.

use rang_protocol::command::GetContext;
use rang_protocol::reply::{Context, ContextPart};
use serde_json::Value;

use super::state::App;
use crate::panel::{Reader, Tab};
use crate::text::{RowWriter, gauge, span};
use crate::theme::{ACCENT, PLAIN};

const GAUGE_CELLS: usize = 10;

impl App {
    pub(super) fn show_context(&mut self) {
        self.request(GetContext {}, |app, context| app.open_panel(context_page(context)));
    }
}

fn context_page(context: Context) -> Reader {
    let title = format!("What the model gets next: about {} tokens", context.tokens);
    let request: Value = serde_json::from_str(context.request.get()).unwrap_or_default();
    let pretty_json = format!("{request:#}");
    let tabs = vec![
        Tab::new("Parts", move |out| write_parts(out, &context.parts)),
        Tab::new("Request", move |out| out.json(&request)),
        Tab::new("JSON", move |out| out.text(&pretty_json, PLAIN)),
    ];
    Reader::new(&title, tabs)
}

fn write_parts(out: &mut RowWriter, parts: &[ContextPart]) {
    let largest = parts.iter().map(|part| part.tokens).max().unwrap_or(0);
    for part in parts {
        let share = part.tokens as f64 / largest.max(1) as f64;
        let size = format!("{:>7} {} ", part.tokens, gauge(share, GAUGE_CELLS));
        out.indented(span(size, ACCENT), |out| out.text(&part.source, PLAIN));
    }
}
