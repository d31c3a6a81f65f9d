//! The terminal: taken over on opening, and given back on every way out.

use std::io::{self, BufWriter, Stdout};
use std::sync::mpsc::{self, Receiver, Sender};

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

use crate::input::Input;
use crate::key::{EXTERNAL_EDITOR_KEY, Key};
use crate::text;

/// Clicks and the wheel. crossterm's own command also asks for every movement, each of which would wake the client.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const SAVE_TITLE: &str = "\x1b[22;2t";
const RESTORE_TITLE: &str = "\x1b[23;2t";

/// Large enough for a frame to reach the terminal in one write.
const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

pub struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    resume_reading: Sender<()>,
    has_colour: bool,
    has_mouse: bool,
}

impl Screen {
    pub fn open(inputs: Sender<Input>) -> io::Result<Self> {
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore_terminal();
            report_panic(panic);
        }));
        let (resume_reading, resumed) = mpsc::channel();
        let output = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout());
        let mut screen = Self {
            terminal: Terminal::new(CrosstermBackend::new(output))?,
            resume_reading,
            has_colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
            has_mouse: true,
        };
        screen.take_over()?;
        std::thread::spawn(move || forward_events(&inputs, &resumed));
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
                for cell in &mut frame.buffer_mut().content {
                    cell.fg = Color::Reset;
                }
            }
        })?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    pub fn suspend(&mut self) -> io::Result<()> {
        restore_terminal();
        // This returns once the user has brought the client back.
        signal_hook::low_level::raise(SIGTSTP)?;
        self.take_over()
    }

    /// Runs `program` with the terminal as it was before the client started.
    pub fn while_released<T>(&mut self, program: impl FnOnce() -> T) -> io::Result<T> {
        restore_terminal();
        let result = program();
        self.take_over()?;
        Ok(result)
    }

    /// Goes on reading the terminal, which stops at each [`EXTERNAL_EDITOR_KEY`].
    pub fn resume_input(&self) {
        // The reader is gone only after a hang-up, which it has reported.
        let _ = self.resume_reading.send(());
    }

    pub fn set_title(&mut self, title: &str) -> io::Result<()> {
        execute!(io::stdout(), SetTitle(text::sanitize(title)))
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
        restore_terminal();
    }
}

fn restore_terminal() {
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

fn forward_events(inputs: &Sender<Input>, resumed: &Receiver<()>) {
    while let Ok(event) = event::read() {
        let opens_editor = matches!(event, Event::Key(key) if Key::from(key) == EXTERNAL_EDITOR_KEY);
        if inputs.send(Input::Terminal(event)).is_err() {
            return;
        }
        // Nothing is read while the user's editor runs, so that it gets all the input.
        if opens_editor && resumed.recv().is_err() {
            return;
        }
    }
    // A terminal that cannot be read has hung up.
    let _ = inputs.send(Input::Signal(SIGHUP));
}
