//! The keys and commands, and the first words that a new user reads.

use super::state::App;
use crate::panel::{Reader, Tab};
use crate::text::{RowWriter, span};
use crate::theme::{ACCENT, HEADING, MUTED, PLAIN};

const HELP_NAME_WIDTH: usize = 21;
const WELCOME_NAME_WIDTH: usize = 15;

const KEYS: [(&str, &str); 19] = [
    ("Enter", "Send. While the agent works: steer it"),
    ("Alt+Enter", "Queue a follow-up for when it has finished"),
    ("Esc", "Abort, and put queued text back in the editor"),
    ("Ctrl+J, Shift+Enter", "New line"),
    ("Up, Down", "Earlier and later inputs"),
    ("/  @  Tab", "Complete a command, search files, complete a path"),
    ("!cmd, !!cmd", "Run a command. The model does not see the second kind"),
    ("Ctrl+G", "Write in $VISUAL or $EDITOR"),
    ("Ctrl+Alt+B", "Run the next prompt as a boomerang task"),
    ("PgUp, PgDn, Home, End", "Scroll. So does the wheel"),
    ("Ctrl+O, Ctrl+T", "Open or fold all calls and tasks, or all thinking"),
    (
        "Shift+Up, then Enter",
        "Select one of them and open it. So does a click",
    ),
    ("Ctrl+L, Ctrl+P", "Choose a model, or take the next"),
    ("Shift+Tab", "Next thinking level"),
    ("Ctrl+R", "Saved sessions"),
    ("F1, F2, F3", "This help, the ticket board, the session tree"),
    ("Ctrl+C", "Clear the editor. Twice more: quit"),
    ("Ctrl+D", "Quit"),
    ("Ctrl+Z", "Suspend"),
];

const FIRST_STEPS: [(&str, &str); 4] = [
    ("/boomerang TASK", "Run a task unattended, and keep only its handoff"),
    ("/ticket", "Have larger work planned, built and checked on a branch"),
    ("/  @  !", "Commands, files, the shell"),
    ("F1", "All keys"),
];

impl App {
    pub(super) fn show_help(&mut self) {
        let keys_tab = Tab::new("Keys", |out| {
            for (keys, description) in KEYS {
                write_entry(out, keys, HELP_NAME_WIDTH, description);
            }
        });
        let commands = self.editor.completer.commands.clone();
        let commands_tab = Tab::new("Commands", move |out| {
            for command in &commands {
                write_entry(out, &command.text, HELP_NAME_WIDTH, &command.description);
            }
        });
        self.open_panel(Reader::new("Help", vec![keys_tab, commands_tab]));
    }
}

/// `cwd` is unknown until the server has answered.
pub fn write_welcome(out: &mut RowWriter, cwd: Option<&str>) {
    let mut title = vec![span("rang", HEADING)];
    if let Some(cwd) = cwd {
        title.push(span(format!(" in {cwd}"), MUTED));
    }
    out.truncated(title);
    out.blank_line();
    for (name, description) in FIRST_STEPS {
        write_entry(out, name, WELCOME_NAME_WIDTH, description);
    }
    out.blank_line();
}

fn write_entry(out: &mut RowWriter, name: &str, name_width: usize, description: &str) {
    let label = span(format!("{name:name_width$}  "), ACCENT);
    out.indented(label, |out| out.text(description, PLAIN));
}
