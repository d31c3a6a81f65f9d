//! A terminal client. It starts `rang`, and knows it only through `rang::protocol`.

mod app;
mod chat;
mod complete;
mod editor;
mod field;
mod history;
mod panel;
mod screen;
mod server;
mod text;
mod theme;
mod tickets;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use crossterm::event::Event;
use rang::protocol::Record;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use app::{App, Effect};
use screen::Screen;
use server::Server;

const USAGE: &str = "\
A terminal client for rang

Usage: rang-tui [OPTIONS]

Every option goes to rang, such as --model, --continue and --session; see rang --help.
rang is looked for beside this program, and then on PATH. Inside, F1 lists the keys.";

/// While the server streams, frames are at least this far apart. A key gets its frame at once.
const FRAME_GAP: Duration = Duration::from_millis(16);

/// Everything that wakes the client.
enum Input {
    Terminal(Event),
    Record(Box<Record>),
    /// A line of the server's stderr.
    Complaint(String),
    ServerGone,
    Signal(i32),
}

enum Ending {
    Quit,
    ServerGone,
    Signal(i32),
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    match args.first().and_then(|arg| arg.to_str()) {
        Some("-h" | "--help") => println!("{USAGE}"),
        Some("-v" | "--version") => println!("{}", env!("CARGO_PKG_VERSION")),
        _ if !io::stdin().is_terminal() || !io::stdout().is_terminal() => {
            eprintln!("rang-tui needs a terminal. In a script, use rang -p or rang --batch.");
            return ExitCode::from(2);
        }
        _ => {
            return run(&args).unwrap_or_else(|error| {
                eprintln!("rang-tui: {error}");
                ExitCode::FAILURE
            });
        }
    }
    ExitCode::SUCCESS
}

fn run(args: &[std::ffi::OsString]) -> io::Result<ExitCode> {
    let (sender, inputs) = mpsc::channel();
    forward_signals(sender.clone())?;
    let mut app = App::new(Server::start(args, sender.clone())?);
    let ending = Screen::open(sender).and_then(|mut screen| serve(&mut app, &mut screen, &inputs));
    let status = if matches!(ending, Ok(Ending::ServerGone)) {
        app.server.wait()?
    } else {
        app.server.stop(&inputs)?
    };
    let code = match ending? {
        // After a hang-up there is nowhere to print.
        Ending::Signal(SIGHUP) => return Ok(ExitCode::from(128 + SIGHUP as u8)),
        Ending::Signal(signal) => 128 + signal as u8,
        Ending::Quit => 0,
        Ending::ServerGone => {
            app.last_words().for_each(|line| eprintln!("{line}"));
            eprintln!("rang-tui: rang ended ({status})");
            status.code().filter(|code| *code != 0).unwrap_or(1) as u8
        }
    };
    app.resume_hint().into_iter().for_each(|hint| eprintln!("{hint}"));
    Ok(ExitCode::from(code))
}

fn serve(app: &mut App, screen: &mut Screen, inputs: &Receiver<Input>) -> io::Result<Ending> {
    loop {
        app.refresh_if_stale();
        screen.draw(|frame| app.draw(frame))?;
        let mut due = Instant::now() + FRAME_GAP;
        // With no spinner to turn, this sleeps until something happens.
        let mut next = inputs.recv_timeout(app.next_tick().unwrap_or(Duration::MAX)).ok();
        while let Some(input) = next {
            match input {
                Input::Terminal(event) => {
                    app.on_terminal(event);
                    due = Instant::now();
                }
                Input::Record(record) => app.on_record(*record),
                Input::Complaint(line) => app.on_complaint(&line),
                Input::ServerGone => return Ok(Ending::ServerGone),
                Input::Signal(signal) => return Ok(Ending::Signal(signal)),
            }
            for effect in std::mem::take(&mut app.effects) {
                match effect {
                    Effect::Quit => return Ok(Ending::Quit),
                    Effect::Suspend => screen.suspend()?,
                    Effect::Title(title) => screen.set_title(&title)?,
                    Effect::Copy(text) => screen.copy(&text)?,
                    Effect::ToggleMouse => screen.toggle_mouse()?,
                    Effect::EditOutside => app.edit_outside(screen)?,
                }
            }
            let now = Instant::now();
            next = if now > due + FRAME_GAP {
                None
            } else {
                inputs.recv_timeout(due.duration_since(now)).ok()
            };
        }
    }
}

fn forward_signals(sender: Sender<Input>) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP, SIGQUIT])?;
    std::thread::spawn(move || {
        signals
            .forever()
            .try_for_each(|signal| sender.send(Input::Signal(signal)))
            .is_ok()
    });
    Ok(())
}
