//! The subcommands of `/boomerang`. Any other text after it is a task. No I/O.

use crate::protocol::command::AnchorAction;

#[derive(Debug, Clone, PartialEq)]
pub enum Control {
    Anchor(AnchorAction),
    /// `None` only asks.
    Auto(Option<bool>),
    ToggleAuto,
    Tool {
        enabled: Option<bool>,
        guidance: Option<String>,
    },
    /// Empty text clears it, and `None` only asks.
    Guidance(Option<String>),
}

/// The subcommand that `text` is. Text that only begins with a subcommand's name is none.
pub fn control(text: &str) -> Option<Control> {
    let words: Vec<_> = text.split_whitespace().take(3).collect();
    let control = match words[..] {
        ["anchor"] => Control::Anchor(AnchorAction::Set),
        ["anchor", "show"] => Control::Anchor(AnchorAction::Show),
        ["anchor", "clear"] => Control::Anchor(AnchorAction::Clear),
        ["auto"] | ["auto", "toggle"] => Control::ToggleAuto,
        ["auto", switch @ ("on" | "off")] => Control::Auto(Some(switch == "on")),
        ["auto", "status"] => Control::Auto(None),
        ["tool"] => Control::Tool {
            enabled: None,
            guidance: None,
        },
        ["tool", switch @ ("on" | "off")] => Control::Tool {
            enabled: Some(switch == "on"),
            guidance: None,
        },
        ["tool", "on", _] => Control::Tool {
            enabled: Some(true),
            guidance: Some(text_after(&words[..2], text)),
        },
        ["guidance"] | ["guidance", "show"] => Control::Guidance(None),
        ["guidance", "clear"] => Control::Guidance(Some(String::new())),
        ["guidance", ..] => Control::Guidance(Some(text_after(&words[..1], text))),
        _ => return None,
    };
    Some(control)
}

/// What follows the first words of `text`, without any quotes around the whole of it.
fn text_after(first_words: &[&str], text: &str) -> String {
    let mut rest = text.trim();
    for word in first_words {
        rest = rest[word.len()..].trim_start();
    }
    for quote in ['"', '\''] {
        if let Some(opened) = rest.strip_prefix(quote)
            && let Some(inside) = opened.strip_suffix(quote)
        {
            return inside.to_owned();
        }
    }
    rest.to_owned()
}
