//! What the user's keys, clicks and pastes do.

use crossterm::event::{Event, KeyCode, MouseButton, MouseEventKind};
use rang::protocol::command::{self as c, Queue};
use rang::protocol::{BashResult, NoticeLevel};

use super::{App, Effect};
use crate::panel::{Key, Next};
use crate::screen::EDIT_OUTSIDE;

const WHEEL_ROWS: isize = 3;

impl App {
    pub fn on_terminal(&mut self, event: Event) {
        match event {
            Event::Key(key) => self.on_key(key.into()),
            Event::Paste(text) => {
                self.editor.close_offers();
                self.focused_field().into_iter().for_each(|field| field.insert(&text));
            }
            Event::Mouse(mouse) => match mouse.kind {
                MouseEventKind::ScrollUp => self.on_key(Key::Wheel(-WHEEL_ROWS)),
                MouseEventKind::ScrollDown => self.on_key(Key::Wheel(WHEEL_ROWS)),
                MouseEventKind::Down(MouseButton::Left) if self.shows_chat() => self.chat.click(mouse.row),
                _ => {}
            },
            _ => {}
        }
    }

    fn on_key(&mut self, key: Key) {
        self.flash = None;
        let was_quit_armed = std::mem::take(&mut self.is_quit_armed);
        match key {
            EDIT_OUTSIDE => self.effects.push(Effect::EditOutside),
            Key::Ctrl('z') => self.effects.push(Effect::Suspend),
            _ => match self.layers.pop() {
                Some(mut layer) => {
                    let place = self.layers.len();
                    if layer
                        .panel
                        .key(self, if key == Key::Ctrl('c') { Key::Esc } else { key })
                        == Next::Stay
                    {
                        self.layers.insert(place, layer);
                    }
                }
                None => self.on_chat_key(key, was_quit_armed),
            },
        }
    }

    fn on_chat_key(&mut self, key: Key, was_quit_armed: bool) {
        let is_empty = self.editor.field.is_empty();
        match key {
            Key::PageUp => self.chat.scroll_pages(-1),
            Key::PageDown => self.chat.scroll_pages(1),
            Key::Wheel(rows) => self.chat.scroll(rows),
            Key::Plain(KeyCode::Home) if is_empty => self.chat.scroll_to_start(),
            Key::Plain(KeyCode::End) if is_empty || self.chat.is_scrolled() => self.chat.follow(),
            Key::Shift(KeyCode::Up) | Key::Alt(KeyCode::Up) => self.chat.select_earlier(),
            Key::Shift(KeyCode::Down) | Key::Alt(KeyCode::Down) => self.chat.select_later(),
            Key::Up if self.chat.has_selection() => self.chat.select_earlier(),
            Key::Down if self.chat.has_selection() => self.chat.select_later(),
            Key::Enter if self.chat.has_selection() => self.chat.toggle_selected(),
            Key::Esc if self.chat.has_selection() => self.chat.follow(),
            Key::Ctrl('o') => self.chat.toggle_details(),
            Key::Ctrl('t') => self.chat.toggle_thinking(),

            Key::Plain(KeyCode::F(1)) => self.show_help(),
            Key::Plain(KeyCode::F(2)) => self.show_board(),
            Key::Plain(KeyCode::F(3)) => self.show_tree(),
            Key::Ctrl('l') => self.pick_model(""),
            Key::Ctrl('r') => self.pick_session(),
            Key::Ctrl('p') => self.ask(c::CycleModel {}, |app, next| {
                app.after_cycle(next.is_some(), "There is no other model")
            }),
            Key::BackTab => {
                self.ask(c::CycleThinkingLevel {}, |app, next| {
                    app.after_cycle(next.is_some(), "This model cannot think")
                });
            }
            Key::CtrlAlt('b') => self.ask(c::BoomerangAuto { enabled: None }, |app, now| {
                app.change(c::BoomerangAuto {
                    enabled: Some(!now.auto),
                });
            }),

            Key::Ctrl('c') if !is_empty => drop(self.editor.take()),
            Key::Ctrl('d') if is_empty && !self.is_working() => self.effects.push(Effect::Quit),
            Key::Ctrl('c' | 'd') if is_empty && was_quit_armed => self.effects.push(Effect::Quit),
            Key::Ctrl('c' | 'd') if is_empty => {
                self.is_quit_armed = true;
                let hint = if self.is_working() {
                    "Once more quits, and stops the work under way"
                } else {
                    "Once more quits"
                };
                self.flash(NoticeLevel::Warning, hint);
            }

            _ if self.editor.key(key) => self.chat.deselect(),
            Key::Enter => self.submit(Queue::Steer),
            Key::Alt(KeyCode::Enter) => self.submit(Queue::FollowUp),
            Key::Esc => self.abort(),
            _ => {}
        }
    }

    fn after_cycle(&mut self, has_changed: bool, otherwise: &str) {
        self.is_stale = true;
        if !has_changed {
            self.flash(NoticeLevel::Info, otherwise);
        }
    }

    fn is_working(&self) -> bool {
        self.activity().is_some() || self.work.shells > 0 || self.tickets.any_running()
    }

    fn abort(&mut self) {
        if self.work.shells > 0 {
            return self.change(c::AbortBash {});
        }
        // The queue is emptied first, so that nothing in it is sent in between.
        self.ask(c::ClearQueue {}, |app, queued| {
            app.editor.restore(queued.steering.into_iter().chain(queued.follow_up))
        });
        self.change(c::Abort {});
        self.chat.follow();
    }

    fn submit(&mut self, queue: Queue) {
        let text = self.editor.take();
        self.chat.follow();
        if let Some(command) = text.strip_prefix('!') {
            self.run_shell(
                command.strip_prefix('!').unwrap_or(command).trim(),
                command.starts_with('!'),
            );
        } else if text.starts_with('/') {
            self.run_slash(text, queue);
        } else if !text.trim().is_empty() {
            self.prompt(text, queue);
        }
    }

    /// The server knows best whether a run is active, so every prompt says how it is to be queued.
    pub(super) fn prompt(&mut self, text: String, queue: Queue) {
        let prompt = c::Prompt {
            streaming_behavior: Some(queue),
            ..c::Prompt::new(text.trim_end())
        };
        self.attempt(prompt, |app, accepted| {
            app.is_stale = true;
            if let Err(failure) = accepted {
                app.fail(&failure.message);
                app.editor.restore([text]);
            }
        });
    }

    fn run_shell(&mut self, command: &str, is_private: bool) {
        if command.is_empty() {
            return;
        }
        let item = format!("!{}", self.last_id + 1);
        self.chat.start_shell(&item, command, is_private);
        self.work.shells += 1;
        self.attempt(
            c::Bash {
                command: command.into(),
                exclude_from_context: Some(is_private),
            },
            move |app, result| {
                (app.work.shells, app.is_stale) = (app.work.shells - 1, true);
                app.chat.end_shell(
                    &item,
                    &result.unwrap_or_else(|failure| BashResult {
                        output: failure.message,
                        ..Default::default()
                    }),
                );
            },
        );
    }
}
