//! `/diff` and `/undo`: what has changed since a checkpoint, and going back to it.

use rang_protocol::NoticeLevel;
use rang_protocol::command::{GetDiff, Rewind};
use rang_protocol::reply::{Diff, Rewound};

use super::state::App;
use crate::panel::{Question, Reader, Tab};
use crate::text::RowWriter;
use crate::theme::{MUTED, PLAIN};

const NO_CHANGES: &str = "No run has changes to undo";
const ANSWERS: [&str; 3] = ["Undo the files", "Undo the files and the conversation", "Go back"];
// The indices of the first two answers.
const FILES: usize = 0;
const FILES_AND_CONVERSATION: usize = 1;

impl App {
    pub(super) fn show_diff(&mut self, checkpoint_id: Option<String>) {
        self.request(GetDiff { checkpoint_id }, |app, diff| {
            let Some(id) = &diff.checkpoint_id else {
                return app.show_flash(NoticeLevel::Info, NO_CHANGES);
            };
            let title = format!("Changes since checkpoint {id}");
            let for_files = diff.clone();
            let diff_tab = Tab::new("Diff", move |out| write_diff(out, &diff));
            let files_tab = Tab::new("Files", move |out| write_files(out, &for_files));
            app.open_panel(Reader::new(&title, vec![diff_tab, files_tab]));
        });
    }

    /// Shows what would be taken back, and asks.
    pub(super) fn confirm_undo(&mut self, checkpoint_id: Option<String>) {
        self.request(GetDiff { checkpoint_id }, |app, diff| {
            let Some(id) = diff.checkpoint_id.clone() else {
                return app.show_flash(NoticeLevel::Info, NO_CHANGES);
            };
            let title = format!("Go back to checkpoint {id}?");
            let on_answer = |app: &mut App, answer: Option<usize>| match answer {
                Some(FILES) => app.rewind(id, false),
                Some(FILES_AND_CONVERSATION) => app.rewind(id, true),
                _ => {}
            };
            let question = Question::new(&title, move |out| write_files(out, &diff), &ANSWERS, on_answer);
            app.open_panel(question.with_selected(FILES));
        });
    }

    fn rewind(&mut self, checkpoint_id: String, with_conversation: bool) {
        let command = Rewind {
            checkpoint_id: Some(checkpoint_id),
            conversation: Some(with_conversation),
        };
        self.request(command, move |app, rewound| {
            if with_conversation {
                app.chat.clear();
                app.load_chat();
            }
            if let Some(text) = &rewound.editor_text {
                app.editor.restore(text);
            }
            app.report_rewind(&rewound);
        });
    }

    fn report_rewind(&mut self, rewound: &Rewound) {
        if !rewound.edited_since_run.is_empty() {
            let count = rewound.edited_since_run.len();
            let warning = format!("Changes made to {count} file(s) after the run were taken back too.");
            self.show_notice(NoticeLevel::Warning, &warning);
        }
        let count = rewound.changed_files.len();
        let undo_id = &rewound.undo_checkpoint_id;
        let notice = format!("Put back {count} file(s). /undo {undo_id} takes this back.");
        self.show_notice(NoticeLevel::Info, &notice);
    }
}

fn write_diff(out: &mut RowWriter, diff: &Diff) {
    if diff.diff.is_empty() {
        write_files(out, diff);
    }
    out.diff(&diff.diff);
    if diff.truncated {
        out.text("The rest is left out. The Files tab lists every file.", MUTED);
    }
}

fn write_files(out: &mut RowWriter, diff: &Diff) {
    for name in &diff.changed_files {
        out.text(name, PLAIN);
    }
    if diff.changed_files.is_empty() {
        out.text("No file differs.", MUTED);
    }
    if diff.changed_git {
        out.text("git's index, branches or stashes differ.", MUTED);
    }
}
