//! The `rang` process, and the lines to and from it.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStderr, ChildStdout, Command as Process, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use rang_protocol::{Command, Record, Request, json};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use signal_hook::consts::SIGINT;

use crate::input::Input;

const READ_BUFFER_BYTES: usize = 64 << 10;
/// How long stderr may stay open after stdout has closed. A process that rang left behind can hold it for ever.
const STDERR_GRACE: Duration = Duration::from_secs(1);

pub struct Server {
    process: Child,
}

impl Server {
    pub fn start(args: &[OsString], inputs: Sender<Input>) -> io::Result<Self> {
        let mut process = Process::new(rang_path())
            .args(["--mode", "rpc"])
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // Signals from the keyboard are the client's to handle.
            .process_group(0)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start rang, beside rang-tui or on PATH: {error}")))?;
        let stdout = process.stdout.take().expect("stdout is piped");
        let stderr = process.stderr.take().expect("stderr is piped");
        forward_output(stdout, stderr, inputs);
        Ok(Self { process })
    }

    pub fn send(&mut self, id: Value, command: impl Into<Command>) {
        let request = Request {
            id: Some(id),
            ..Request::new(command)
        };
        let line = json::to_string(&request) + "\n";
        if let Some(stdin) = &mut self.process.stdin {
            // A failed write means that rang has exited, which the reader of its stdout reports.
            let _ = stdin.write_all(line.as_bytes());
        }
    }

    /// Has rang abort its work and save, and waits for that. Ctrl+C cuts the wait short.
    pub fn stop(&mut self, inputs: &Receiver<Input>) -> io::Result<ExitStatus> {
        kill_process(Pid::from_child(&self.process), Signal::TERM)?;
        for input in inputs {
            match input {
                Input::ServerExited => break,
                Input::Signal(SIGINT) => {
                    self.process.kill()?;
                    break;
                }
                _ => {}
            }
        }
        self.wait()
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process.wait()
    }
}

/// The `rang` beside this program, or else the one on PATH.
fn rang_path() -> PathBuf {
    if let Ok(own_path) = std::env::current_exe() {
        let sibling = own_path.with_file_name("rang");
        if sibling.is_file() {
            return sibling;
        }
    }
    PathBuf::from("rang")
}

/// Starts a thread for each pipe. A send fails only when the client is already exiting, so failures are ignored.
fn forward_output(stdout: ChildStdout, stderr: ChildStderr, inputs: Sender<Input>) {
    let diagnostics = inputs.clone();
    let (stderr_done, stderr_closed) = mpsc::channel();
    std::thread::spawn(move || {
        for line in lines(stderr) {
            let text = String::from_utf8_lossy(&line).into_owned();
            let _ = diagnostics.send(Input::Diagnostic(text));
        }
        let _ = stderr_done.send(());
    });
    std::thread::spawn(move || {
        for line in lines(stdout) {
            let input = match Record::parse(&line) {
                Ok(record) => Input::Record(Box::new(record)),
                Err(error) => Input::Diagnostic(format!("A record from rang cannot be read: {error}")),
            };
            let _ = inputs.send(input);
        }
        // The end of stderr says why rang exited, so it has to arrive first.
        let _ = stderr_closed.recv_timeout(STDERR_GRACE);
        let _ = inputs.send(Input::ServerExited);
    });
}

fn lines(pipe: impl Read) -> impl Iterator<Item = Vec<u8>> {
    BufReader::with_capacity(READ_BUFFER_BYTES, pipe)
        .split(b'\n')
        .map_while(Result::ok)
}
