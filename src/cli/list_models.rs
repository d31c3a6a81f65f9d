//! `--list-models`: prints a table of the models that have a key.

use super::console::print;
use crate::config::{Environment, Findings, Options};
use crate::models::Models;
use crate::protocol::{Failure, text};

/// Lists the models whose provider, id or name contains `search`, in any case.
pub(super) fn run(env: &Environment, options: &Options, search: &str) -> Result<(), Failure> {
    let mut findings = Findings::default();
    let models = Models::load(env, options, &mut findings);
    for warning in &findings.warnings {
        tracing::warn!("{warning}");
    }
    let mut listed = models.available();
    if listed.is_empty() {
        return Err(models.none_set_up());
    }
    let search = search.to_lowercase();
    listed.retain(|model| format!("{model} {}", model.name).to_lowercase().contains(&search));

    let name_lengths = listed.iter().map(|model| model.to_string().len());
    let width = name_lengths.max().unwrap_or_default();
    let mut table = format!(
        "{:width$}  {:>9}  {:>7}  {:>7}  {:>7}  {:8}  {}\n",
        "model", "window", "output", "$/M in", "$/M out", "thinking", "images"
    );
    for model in listed {
        table += &format!(
            "{:width$}  {:>9}  {:>7}  {:>7.2}  {:>7.2}  {:8}  {}\n",
            model.to_string(),
            model.context_window,
            model.max_tokens,
            model.cost.input,
            model.cost.output,
            yes_or_no(model.reasoning),
            yes_or_no(model.sees_images()),
        );
    }
    print(&text::printable(&table))
}

fn yes_or_no(value: bool) -> &'static str {
    if value { "yes" } else { "no" }
}
