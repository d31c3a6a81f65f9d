//! The terminal: taken over on opening, and given back on every way out.

use std::io::{self, BufWriter, Stdout, Write};
use std::process::Command;
use std::sync::mpsc::{self, Sender};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyboardEnhancementFlags, PopKeyboardEnhancementFlags,
    PushKeyboardEnhancementFlags,
};
use crossterm::style::Print;
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
    SetTitle,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::style::Color;
use ratatui::{Frame, Terminal};
use signal_hook::consts::{SIGHUP, SIGTSTP};

use crate::panel::Key;
use crate::{Input, text};

/// Clicks and the wheel. crossterm's own command also asks for every movement, each of which would wake the client.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const SAVE_TITLE: &str = "\x1b[22;2t";
const RESTORE_TITLE: &str = "\x1b[23;2t";

/// After this key nothing is read until [`Screen::edit`] is done, so that the user's editor gets all the input.
pub const EDIT_OUTSIDE: Key = Key::Ctrl('g');

pub struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    resume_reading: Sender<()>,
    has_colour: bool,
    has_mouse: bool,
}

impl Screen {
    pub fn open(inputs: Sender<Input>) -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
        let (resume_reading, resumed) = mpsc::channel();
        let mut screen = Self {
            terminal: Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))?,
            resume_reading,
            has_colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
            has_mouse: true,
        };
        screen.take_over()?;
        std::thread::spawn(move || {
            while let Ok(event) = event::read() {
                let pauses = matches!(event, Event::Key(key) if Key::from(key) == EDIT_OUTSIDE);
                if inputs.send(Input::Terminal(event)).is_err() || (pauses && resumed.recv().is_err()) {
                    return;
                }
            }
            let _ = inputs.send(Input::Signal(SIGHUP));
        });
        Ok(screen)
    }

    fn take_over(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        // The next frame is compared with an empty one, and so is drawn in full.
        self.terminal.swap_buffers();
        execute!(
            io::stdout(),
            Print(SAVE_TITLE),
            EnterAlternateScreen,
            Clear(ClearType::All),
            EnableBracketedPaste,
            PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES),
            Print(if self.has_mouse { MOUSE_ON } else { "" }),
        )
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(|frame| {
            paint(frame);
            if !self.has_colour {
                frame
                    .buffer_mut()
                    .content
                    .iter_mut()
                    .for_each(|cell| cell.fg = Color::Reset);
            }
        })?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        signal_hook::low_level::raise(SIGTSTP)?;
        self.take_over()
    }

    /// Lends the terminal to the user's editor, if there is a text. The inner error is the editor's.
    pub fn edit(&mut self, text: Option<String>) -> io::Result<Option<io::Result<String>>> {
        let edited = text.map(|text| {
            give_back();
            run_editor(&text)
        });
        if edited.is_some() {
            self.take_over()?;
        }
        let _ = self.resume_reading.send(());
        Ok(edited)
    }

    pub fn set_title(&mut self, title: &str) -> io::Result<()> {
        execute!(io::stdout(), SetTitle(text::shown(title)))
    }

    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    pub fn toggle_mouse(&mut self) -> io::Result<()> {
        self.has_mouse = !self.has_mouse;
        execute!(io::stdout(), Print(if self.has_mouse { MOUSE_ON } else { MOUSE_OFF }))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

fn give_back() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        // A terminal that has hung up refuses both, and needs neither.
        let _ = execute!(
            io::stdout(),
            EndSynchronizedUpdate,
            Print(MOUSE_OFF),
            PopKeyboardEnhancementFlags,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show,
            Print(RESTORE_TITLE),
        );
        let _ = terminal::disable_raw_mode();
    }
}

fn run_editor(text: &str) -> io::Result<String> {
    let mut file = tempfile::Builder::new().prefix("rang-").suffix(".md").tempfile()?;
    file.write_all(text.as_bytes())?;
    let status = Command::new("sh")
        .args(["-c", r#"${VISUAL:-${EDITOR:-vi}} "$0""#])
        .arg(file.path())
        .status()?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    std::fs::read_to_string(file.path())
}
