//! One running extension: its pipes, its start and its end. Nothing that it does can block or end the server.

use std::cell::{Cell, RefCell};
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::host::{Host, Peer, PeerKind, Sink};
use crate::process::{Censor, kill_group};
use crate::protocol::{ErrorCode, Event, MAX_LINE_BYTES, Record, Request, SandboxState, json};
use crate::resources::Extension;

const START_TIMEOUT: Duration = Duration::from_secs(20);
/// How long it has to exit by itself once its input has ended.
const EXIT_GRACE: Duration = Duration::from_millis(300);
/// One that leaves this much unread is taken to hang.
const MAX_UNREAD_BYTES: usize = 128 << 20;
const KEPT_STDERR_BYTES: usize = 1500;

pub(super) struct Process {
    pub peer: Rc<Peer>,
    /// Why it ended, if it did so before it was ready.
    early_fault: Rc<RefCell<String>>,
    stop: CancellationToken,
    task: JoinHandle<()>,
}

struct Pipe {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    unread: Rc<Cell<usize>>,
    overflowed: CancellationToken,
}

impl Sink for Pipe {
    fn send(&self, record: Record) {
        let mut line = Vec::new();
        json::write(&mut line, &record);
        line.push(b'\n');
        self.unread.update(|unread| unread + line.len());
        if self.unread.get() > MAX_UNREAD_BYTES || self.lines.send(line).is_err() {
            self.overflowed.cancel();
        }
    }

    /// No session waits for an extension to read.
    fn is_full(&self) -> bool {
        false
    }

    fn drained(&self) -> LocalBoxFuture<'_, ()> {
        async {}.boxed_local()
    }
}

impl Process {
    pub fn start(agent: &Agent, extension: &Extension, is_confined: bool) -> Result<Self, String> {
        if is_confined && agent.project().policy.state().sandbox == SandboxState::Unavailable {
            return Err("a project's extension runs only in the sandbox, and there is none. To run it unconfined, name it with -e.".into());
        }
        let shell = if is_confined {
            agent.confined_shell().map_err(|error| error.to_string())?
        } else {
            agent.shell()
        };
        let mut command = shell.command(&extension.command[0]);
        command
            .args(&extension.command[1..])
            .env("RANG_EXTENSION", &extension.path)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| format!("{} could not be started: {error}", extension.command[0].display()))?;

        let (lines, outbox) = mpsc::unbounded_channel();
        let pipe = Rc::new(Pipe {
            lines,
            unread: Rc::default(),
            overflowed: CancellationToken::new(),
        });
        let kind = if is_confined {
            PeerKind::ProjectExtension
        } else {
            PeerKind::Extension
        };
        let peer = Rc::new(Peer::new(
            extension.path.to_string_lossy().into(),
            kind,
            agent.handle.clone(),
            pipe.clone(),
        ));
        let (early_fault, stop) = (Rc::<RefCell<String>>::default(), CancellationToken::new());
        let life = Life {
            host: agent.host.clone(),
            peer: peer.clone(),
            pipe,
            early_fault: early_fault.clone(),
            stop: stop.clone(),
            censor: shell.censor,
        };
        Ok(Self {
            peer,
            early_fault,
            stop,
            task: tokio::task::spawn_local(life.run(child, outbox)),
        })
    }

    /// One that takes too long is stopped.
    pub fn ready(&self) -> impl Future<Output = Result<(), String>> + use<> {
        let (peer, early_fault, stop) = (self.peer.clone(), self.early_fault.clone(), self.stop.clone());
        async move {
            tokio::select! {
                biased;
                () = peer.ready.cancelled() => Ok(()),
                () = peer.gone.cancelled() => Err(early_fault.take()),
                () = tokio::time::sleep(START_TIMEOUT) => {
                    stop.cancel();
                    Err(format!("it did not send extension_ready within {} s", START_TIMEOUT.as_secs()))
                }
            }
        }
    }

    pub async fn stop(self) {
        self.stop.cancel();
        let _ = self.task.await;
    }
}

struct Life {
    host: Rc<Host>,
    peer: Rc<Peer>,
    pipe: Rc<Pipe>,
    early_fault: Rc<RefCell<String>>,
    stop: CancellationToken,
    censor: Censor,
}

impl Life {
    async fn run(self, mut child: Child, outbox: mpsc::UnboundedReceiver<Vec<u8>>) {
        let (Some(group), Some(stdin), Some(stdout), Some(stderr)) =
            (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return;
        };
        let complaints = RefCell::default();
        let listen = async {
            let fault = tokio::select! {
                biased;
                () = self.stop.cancelled() => None,
                fault = self.read(stdout) => Some(fault),
                () = self.pipe.overflowed.cancelled() => Some("it stopped reading its input".into()),
                // A child of its own may hold its output open.
                () = child.wait().then(|_| tokio::time::sleep(EXIT_GRACE)) => Some("it has ended".into()),
            };
            self.stop.cancel();
            let exit = tokio::time::timeout(EXIT_GRACE, child.wait()).await;
            kill_group(group);
            (fault, exit)
        };
        // A child that left the group could hold the other pipes open for ever.
        let talk = async {
            tokio::join!(self.write(stdin, outbox), self.keep_end_of(stderr, &complaints));
            std::future::pending().await
        };
        let (fault, exit) = tokio::select! {
            biased;
            never = talk => never,
            ending = listen => ending,
        };
        if let Some(fault) = fault {
            let mut said: Vec<u8> = complaints.take();
            (self.censor)(&mut said);
            let status = exit
                .ok()
                .and_then(Result::ok)
                .map(|status| format!(" ({status})"))
                .unwrap_or_default();
            let error = format!("{fault}{status}\n{}", String::from_utf8_lossy(&said))
                .trim_end()
                .to_owned();
            if !self.peer.ready.is_cancelled() {
                self.early_fault.replace(error);
            } else {
                self.report("exit", error);
            }
        }
        self.peer.gone.cancel();
    }

    /// Returns what went wrong. An extension's output has no good end.
    async fn read(&self, stdout: ChildStdout) -> String {
        let (mut stdout, mut line, mut has_made_noise) = (BufReader::new(stdout), Vec::new(), false);
        loop {
            line.clear();
            match (&mut stdout)
                .take(MAX_LINE_BYTES as u64)
                .read_until(b'\n', &mut line)
                .await
            {
                Ok(MAX_LINE_BYTES) => return format!("it wrote a line of over {} MiB", MAX_LINE_BYTES >> 20),
                Ok(0) | Err(_) => return "it has ended".into(),
                Ok(_) if line.trim_ascii().is_empty() => {}
                Ok(_) => {
                    let input = Request::parse(&line);
                    let is_noise = input
                        .as_ref()
                        .is_err_and(|refusal| refusal.code == Some(ErrorCode::ParseError));
                    if is_noise && !std::mem::replace(&mut has_made_noise, true) {
                        self.report(
                            "output",
                            "It printed a line that is not a command. Use stderr for those.".into(),
                        );
                    }
                    self.host.submit(&self.peer, input).await
                }
            }
        }
    }

    fn report(&self, during: &str, error: String) {
        if self.host.options.unattended {
            self.host.warn(&format!("{} ({during}): {error}", self.peer.name));
        }
        let event = Event::ExtensionError {
            extension_path: self.peer.name.clone(),
            event: during.into(),
            error,
        };
        self.host.sink.send(Record::Event {
            event,
            session_id: self.peer.home.clone(),
        });
    }

    /// What was sent before the stop still goes out, and then its input ends.
    async fn write(&self, mut stdin: ChildStdin, mut outbox: mpsc::UnboundedReceiver<Vec<u8>>) {
        while let Some(line) = self
            .stop
            .run_until_cancelled(outbox.recv())
            .await
            .flatten()
            .or_else(|| outbox.try_recv().ok())
        {
            self.pipe.unread.update(|unread| unread - line.len());
            if stdin.write_all(&line).await.is_err() {
                return;
            }
        }
    }

    async fn keep_end_of(&self, mut stderr: ChildStderr, kept: &RefCell<Vec<u8>>) {
        let mut chunk = Vec::with_capacity(4096);
        while let Ok(1..) = stderr.read_buf(&mut chunk).await {
            let mut kept = kept.borrow_mut();
            kept.append(&mut chunk);
            let excess = kept.len().saturating_sub(KEPT_STDERR_BYTES);
            kept.drain(..excess);
        }
    }
}
