//! The `rang` process, and the lines to and from it.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command as Process, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};

use rang::protocol::{Command, Record, Request, json};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use signal_hook::consts::SIGINT;

use crate::Input;

pub struct Server(Child);

impl Server {
    pub fn start(args: &[OsString], inputs: Sender<Input>) -> io::Result<Self> {
        let beside = std::env::current_exe()
            .ok()
            .map(|own| own.with_file_name("rang"))
            .filter(|path| path.is_file());
        let mut child = Process::new(beside.unwrap_or("rang".into()))
            .args(["--mode", "rpc"])
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // Signals from the keyboard are the client's to handle.
            .process_group(0)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start rang, beside rang-tui or on PATH: {error}")))?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let complaints = inputs.clone();
        let complaining = std::thread::spawn(move || {
            for line in lines(stderr) {
                let _ = complaints.send(Input::Complaint(String::from_utf8_lossy(&line).into()));
            }
        });
        std::thread::spawn(move || {
            for line in lines(stdout) {
                let _ = inputs.send(match Record::parse(&line) {
                    Ok(record) => Input::Record(record.into()),
                    Err(error) => Input::Complaint(format!("A record from rang cannot be read: {error}")),
                });
            }
            // Its last words come before the news of its end, unless a process that it left holds the pipe open.
            let (done, finished) = mpsc::channel();
            std::thread::spawn(move || done.send(complaining.join().is_ok()));
            let _ = finished.recv_timeout(std::time::Duration::from_secs(1));
            let _ = inputs.send(Input::ServerGone);
        });
        Ok(Self(child))
    }

    pub fn send(&mut self, id: Value, command: impl Into<Command>) {
        let line = json::to_string(&Request {
            id: Some(id),
            ..Request::new(command)
        }) + "\n";
        if let Some(stdin) = &mut self.0.stdin {
            // A failed write means that it has ended, which the reader reports.
            let _ = stdin.write_all(line.as_bytes());
        }
    }

    /// Has it abort its work and save, and waits for that. Ctrl+C cuts the wait short.
    pub fn stop(&mut self, inputs: &Receiver<Input>) -> io::Result<ExitStatus> {
        kill_process(Pid::from_child(&self.0), Signal::TERM)?;
        if let Some(Input::Signal(_)) = inputs
            .iter()
            .find(|input| matches!(input, Input::ServerGone | Input::Signal(SIGINT)))
        {
            self.0.kill()?;
        }
        self.wait()
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait()
    }
}

fn lines(pipe: impl Read) -> impl Iterator<Item = Vec<u8>> {
    BufReader::with_capacity(1 << 16, pipe)
        .split(b'\n')
        .map_while(Result::ok)
}
