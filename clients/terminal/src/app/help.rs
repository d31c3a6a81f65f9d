//! The keys and commands, and the first words that a new user reads.

use super::App;
use crate::panel::Reader;
use crate::text::{Sheet, span};
use crate::theme::{ACCENT, HEADING, MUTED, PLAIN};

pub const NO_MODEL: &str = "No model is set up. Start rang-tui with a key such as ANTHROPIC_API_KEY in the \
                            environment, or with --base-url and --model for a local server.";

pub const TRUST_BY_PROTOCOL: &str = "start rang with --approve, or send set_project_trust with \"trusted\": true";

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

fn write_table<'a>(sheet: &mut Sheet, width: usize, rows: impl IntoIterator<Item = (&'a str, &'a str)>) {
    for (name, about) in rows {
        sheet.under(span(format!("{name:width$}  "), ACCENT), |sheet| {
            sheet.text(about, PLAIN)
        });
    }
}

impl App {
    pub(super) fn show_help(&mut self) {
        let commands = self.editor.completer.commands.clone();
        self.open(Reader::new(
            "Help",
            &["Keys", "Commands"],
            move |tab, sheet| match tab {
                0 => write_table(sheet, 21, KEYS),
                _ => write_table(
                    sheet,
                    21,
                    commands.iter().map(|command| (&*command.text, &*command.about)),
                ),
            },
        ));
    }

    pub(super) fn write_welcome(&self, sheet: &mut Sheet) {
        let folder = self.state.as_ref().map(|state| format!(" in {}", state.cwd));
        sheet.row([span("rang", HEADING), span(folder.unwrap_or_default(), MUTED)]);
        sheet.gap();
        write_table(sheet, 15, FIRST_STEPS);
        sheet.gap();
    }
}
