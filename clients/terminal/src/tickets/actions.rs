//! The forms and questions by which the user makes a ticket and moves it on.

use rang::protocol::command::{self as c, Params};
use rang::protocol::ticket::{Stage, Ticket, TicketCard};
use rang::protocol::{NoticeLevel, json};

use crate::app::App;
use crate::field::Field;
use crate::panel::{Form, Picker};
use crate::theme::PLAIN;

impl App {
    /// Sends what a form holds. If that is refused, the form comes back as it was.
    fn send_form<P: Params>(
        &mut self,
        form: Form,
        params: Result<P, String>,
        then: impl FnOnce(&mut Self, P::Reply) + 'static,
    ) {
        let reopen = |app: &mut Self, why: &str| {
            app.open(form);
            app.fail(why);
        };
        match params {
            Err(why) => reopen(self, &why),
            Ok(params) => drop(self.attempt(params, |app, result| match result {
                Ok(reply) => then(app, reply),
                Err(failure) => reopen(app, &failure.message),
            })),
        }
    }

    pub fn new_ticket(&mut self, title: &str) {
        let fields = vec![
            ("Title", Field::new(title, "One line")),
            ("Request", Field::new("", "What you want, as vague or exact as it is")),
            (
                "Council",
                Field::new("", "Optional: models that draft and vote, as provider/id"),
            ),
            ("Auto-approve", Field::new("", "Optional: any of spec, plan, diff")),
            ("Cost cap", Field::new("", "Optional: in US dollars")),
        ];
        self.open(Form::new("New ticket", fields, 2, |app, form| {
            let params = creation(&form);
            app.send_form(form, params, |app, card| {
                if app.shows_chat() {
                    app.show_board();
                }
                app.show_ticket(&card.ticket_id);
            });
        }));
    }

    pub(super) fn confirm_approval(&mut self, card: &TicketCard, hash: String) {
        let (title, effect) = match card.stage {
            Some(Stage::Spec) => ("Approve this spec?", "A plan is then drafted from it.".into()),
            Some(Stage::Plan) => (
                "Approve this plan?",
                "Its units are then built, and its commands run without asking.".into(),
            ),
            _ => (
                "Approve this diff?",
                format!(
                    "The ticket is then done. Its commits stay on {} for you to merge.",
                    card.branch
                ),
            ),
        };
        self.confirm(
            title,
            effect,
            "Approve",
            c::TicketApprove {
                ticket_id: card.ticket_id.clone(),
                hash,
            },
        );
    }

    pub(super) fn confirm_cancel(&mut self, card: &TicketCard) {
        let effect = format!("It cannot be taken up again. Its branch {} stays.", card.branch);
        self.confirm(
            "Cancel this ticket?",
            effect,
            "Cancel the ticket",
            c::TicketCancel {
                ticket_id: card.ticket_id.clone(),
            },
        );
    }

    fn confirm(&mut self, title: &str, effect: String, yes: &str, params: impl Params + 'static) {
        let question = Picker::question(
            title,
            move |sheet| sheet.text(&effect, PLAIN),
            &[yes, "Go back"],
            |app, answer| {
                if answer == Some(0) {
                    app.attempt(params, |app, result| {
                        // Another process may have changed the ticket, and of that no event comes.
                        if let Err(failure) = result {
                            app.fail(&failure.message);
                            app.load_ticket();
                        }
                    });
                }
            },
        );
        self.open(question.starting_at(Some(usize::from(yes != "Approve"))));
    }

    pub(super) fn reject(&mut self, card: &TicketCard) {
        let ticket_id = card.ticket_id.clone();
        self.open(Form::single(
            "Reject: what should be different?",
            Field::default(),
            move |app, form| {
                let params = c::TicketReject {
                    ticket_id: ticket_id.clone(),
                    reason: form.text(0),
                };
                app.send_form(form, Ok(params), |_, _| {});
            },
        ));
    }

    pub(super) fn retry(&mut self, card: &TicketCard) {
        let ticket_id = card.ticket_id.clone();
        let fields = vec![
            ("Advice", Field::new("", "Optional: what the next attempt should know")),
            ("Cost cap", Field::new("", "Optional: a new one, in US dollars")),
            ("Token cap", Field::new("", "Optional: a new one")),
        ];
        self.open(Form::new("Try again", fields, 1, move |app, form| {
            let note = Some(form.text(0)).filter(|note| !note.trim().is_empty());
            let params = number(&form.text(1)).and_then(|max_cost| {
                Ok(c::TicketRetry {
                    ticket_id: ticket_id.clone(),
                    note,
                    max_cost,
                    max_tokens: number(&form.text(2))?,
                })
            });
            app.send_form(form, params, |_, _| {});
        }));
    }

    /// Edits the plan, or the spec if that is wanted or there is no plan yet.
    pub(super) fn edit_artifact(&mut self, ticket: &Ticket, wants_spec: bool) {
        let is_spec = ticket.spec.is_some() && (wants_spec || ticket.plan.is_none());
        let (title, json) = match is_spec {
            true => ("Edit the spec", serde_json::json!(ticket.spec)),
            false => ("Edit the plan", serde_json::json!(ticket.plan)),
        };
        let ticket_id = ticket.card.ticket_id.clone();
        self.open(Form::single(
            title,
            Field::new(&format!("{json:#}"), ""),
            move |app, form| {
                let (text, unchanged) = (
                    form.text(0),
                    c::TicketEdit {
                        ticket_id: ticket_id.clone(),
                        spec: None,
                        plan: None,
                    },
                );
                let params = match is_spec {
                    true => json::parse(text.as_bytes()).map(|spec| c::TicketEdit {
                        spec: Some(spec),
                        ..unchanged
                    }),
                    false => json::parse(text.as_bytes()).map(|plan| c::TicketEdit {
                        plan: Some(plan),
                        ..unchanged
                    }),
                };
                app.send_form(form, params.map_err(|error| error.to_string()), |_, _| {});
            },
        ));
    }

    pub(super) fn export_ticket(&mut self, ticket_id: String) {
        self.ask(
            c::TicketExport {
                ticket_id,
                output_path: None,
            },
            |app, page| {
                app.flash(NoticeLevel::Info, &format!("Exported to {}", page.path));
            },
        );
    }
}

fn creation(form: &Form) -> Result<c::TicketCreate, String> {
    let words = |field| {
        form.text(field)
            .replace(',', " ")
            .split_whitespace()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let gate = |word: String| {
        word.parse()
            .map_err(|_| format!("\"{word}\" is not one of spec, plan, diff"))
    };
    Ok(c::TicketCreate {
        title: form.text(0).trim().into(),
        description: form.text(1),
        council: Some(words(2)).filter(|council| !council.is_empty()),
        auto_approve: Some(words(3).into_iter().map(gate).collect::<Result<_, _>>()?),
        max_cost: number(&form.text(4))?,
        plan: None,
        max_attempts: None,
        max_tokens: None,
        attempt_timeout: None,
        check_timeout: None,
    })
}

/// A cap, or none if the text is empty.
fn number<T: serde::de::DeserializeOwned>(text: &str) -> Result<Option<T>, String> {
    let digits = Some(text.trim().trim_start_matches('$')).filter(|digits| !digits.is_empty());
    digits
        .map(|digits| serde_json::from_str(digits).map_err(|_| format!("\"{text}\" is not a number such as 5")))
        .transpose()
}
