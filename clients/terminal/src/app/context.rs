//! The next request: where its parts come from, and every word of it.

use rang::protocol::command::GetContext;
use rang::protocol::reply::ContextPart;
use serde_json::Value;

use super::App;
use crate::panel::Reader;
use crate::text::{Sheet, gauge, span};
use crate::theme::{ACCENT, PLAIN};

impl App {
    pub(super) fn show_context(&mut self) {
        self.ask(GetContext {}, |app, context| {
            let request: Value = serde_json::from_str(context.request.get()).unwrap_or_default();
            let title = format!("What the model gets next: about {} tokens", context.tokens);
            app.open(Reader::new(
                &title,
                &["Parts", "Request", "JSON"],
                move |tab, sheet| match tab {
                    0 => write_parts(sheet, &context.parts),
                    1 => sheet.outline(&request),
                    _ => sheet.text(&format!("{request:#}"), PLAIN),
                },
            ));
        });
    }
}

fn write_parts(sheet: &mut Sheet, parts: &[ContextPart]) {
    let largest = parts.iter().map(|part| part.tokens).fold(1, u64::max);
    for ContextPart { source, tokens } in parts {
        let size = format!("{tokens:>7} {} ", gauge(*tokens as f64 / largest as f64, 10));
        sheet.under(span(size, ACCENT), |sheet| sheet.text(source, PLAIN));
    }
}
