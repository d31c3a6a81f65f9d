//! What the server and its extensions ask, or want shown.

use rang::protocol::command::{ExtensionUiResponse, SetProjectTrust};
use rang::protocol::{ALLOW_ALWAYS, PermissionQuestion, UiRequest};

use super::{App, Effect, Layer};
use crate::chat::write_arguments;
use crate::field::Field;
use crate::panel::{Form, Panel, Picker};
use crate::text::{Sheet, span};
use crate::theme::{MUTED, PLAIN, STRONG, WARNING};

const TRUST: &str = "It has settings, skills, templates or extensions of its own. They can change what the model is \
                     told, and extensions run as you, with no sandbox. The answer is saved; /trust changes it.";

impl App {
    pub(super) fn on_ui_request(&mut self, id: String, request: UiRequest) {
        let request_id = id.clone();
        let answer = move |app: &mut Self, value: Option<String>, confirmed: Option<bool>| {
            let cancelled = (value.is_none() && confirmed.is_none()).then_some(true);
            app.server.send(
                id.as_str().into(),
                ExtensionUiResponse {
                    value,
                    confirmed,
                    cancelled,
                },
            );
        };
        let form = |title: &str, field| {
            let (send, cancel) = (answer.clone(), answer.clone());
            let form = Form::single(title, field, move |app, form| send(app, Some(form.text(0)), None));
            Box::new(form.on_cancel(move |app| cancel(app, None, None)))
        };
        let panel: Box<dyn Panel> = match request {
            UiRequest::Select {
                title,
                options,
                permission,
                ..
            } => {
                let labels: Vec<_> = options
                    .iter()
                    .map(|option| label(option, permission.as_ref()))
                    .collect();
                let heading = permission
                    .as_ref()
                    .map_or("Choose".into(), |asked| format!("Allow {}?", asked.tool_name));
                let body = move |sheet: &mut Sheet| match &permission {
                    Some(asked) => write_permission(sheet, asked),
                    None => sheet.text(&title, STRONG),
                };
                let chosen = move |app: &mut Self, place: Option<usize>| {
                    answer(app, place.map(|place| options[place].clone()), None)
                };
                Box::new(Picker::question(&heading, body, &labels, chosen))
            }
            UiRequest::Confirm { title, message, .. } => {
                let body = move |sheet: &mut Sheet| {
                    sheet.text(&title, STRONG);
                    sheet.text(&message, PLAIN);
                };
                Box::new(Picker::question("Confirm", body, &["Yes", "No"], move |app, place| {
                    answer(app, None, place.map(|place| place == 0))
                }))
            }
            UiRequest::Input { title, placeholder, .. } => {
                form(&title, Field::new("", &placeholder.unwrap_or_default()))
            }
            UiRequest::Editor { title, prefill } => form(&title, Field::new(&prefill.unwrap_or_default(), "")),

            UiRequest::Notify { message, notify_type } => return self.notice(notify_type, &message),
            UiRequest::SetTitle { title } => return self.effects.push(Effect::Title(title)),
            UiRequest::SetEditorText { text } => {
                self.editor.take();
                return self.editor.restore([text]);
            }
            // The footer shows tasks from their own events and the session's state.
            UiRequest::SetStatus { status_key, .. } if status_key == "boomerang" => return self.is_stale = true,
            UiRequest::SetStatus {
                status_key,
                status_text,
            } => {
                self.statuses.remove(&status_key);
                return self.statuses.extend(status_text.map(|text| (status_key, text)));
            }
            UiRequest::SetWidget {
                widget_key,
                widget_lines,
                widget_placement,
            } => {
                let is_below = widget_placement.as_deref() == Some("belowEditor");
                self.widgets.remove(&widget_key);
                return self
                    .widgets
                    .extend(widget_lines.map(|lines| (widget_key, (is_below, lines))));
            }
        };
        self.add_layer(Layer {
            request: Some(request_id),
            panel,
        });
    }

    pub(super) fn ask_trust(&mut self, folder: &str) {
        let folder = folder.to_owned();
        let body = move |sheet: &mut Sheet| {
            sheet.text(&folder, STRONG);
            sheet.text(TRUST, PLAIN);
        };
        self.open(Picker::question(
            "Trust this project?",
            body,
            &["Trust it", "Do not trust it"],
            |app, answer| {
                answer
                    .into_iter()
                    .for_each(|place| app.ask(SetProjectTrust { trusted: place == 0 }, Self::on_loaded));
            },
        ));
    }
}

/// `Allow always` says what it would save.
fn label(option: &str, permission: Option<&PermissionQuestion>) -> String {
    let Some(asked) = permission.filter(|_| option == ALLOW_ALWAYS) else {
        return option.into();
    };
    let saved: Vec<_> = asked.needs.iter().filter_map(|need| need.always.as_deref()).collect();
    if saved.is_empty() {
        format!("{option} (this is asked every time)")
    } else {
        format!("{option}: {}", saved.join(", "))
    }
}

fn write_permission(sheet: &mut Sheet, asked: &PermissionQuestion) {
    write_arguments(sheet, &asked.args);
    for need in &asked.needs {
        let is_plain_to_see =
            need.permission == asked.tool_name && asked.args.values().any(|value| *value == need.pattern);
        if !is_plain_to_see {
            sheet.line([
                span("needs ", MUTED),
                span(format!("{}: ", need.permission), WARNING),
                span(&need.pattern, PLAIN),
            ]);
        }
    }
    sheet.gap();
}
