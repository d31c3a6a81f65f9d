//! A program and every process that it starts, as rang sees them through their keeper.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use super::BeforeExec;
use super::keeper::{self, Program, Report};

/// A process that is stuck in the kernel holds nobody up for longer than this.
const END_LIMIT: Duration = Duration::from_secs(2);

/// Dropping it ends every process.
pub struct ProcessTree {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    reports: OwnedReadHalf,
    /// Dropping it shuts the socket down, which tells the keeper to end every process.
    lifeline: Option<OwnedWriteHalf>,
    status: Option<ExitStatus>,
    is_empty: bool,
}

impl ProcessTree {
    /// `before_exec` runs in the program's process alone. The keeper stays outside whatever it sets up.
    pub(super) fn spawn(mut command: Command, before_exec: Option<BeforeExec>) -> io::Result<Self> {
        let (socket, keepers_end) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        let (reports, lifeline) = tokio::net::UnixStream::from_std(socket)?.into_split();
        // `command` sets up the folder and the pipes. Its child becomes the keeper, which starts the program itself.
        let program = Program::of(command.as_std())?;
        command.env_clear();
        // SAFETY: it runs in the forked child, and owns the socket.
        let keep = move || unsafe { keeper::run(keepers_end.as_raw_fd(), &program, before_exec.as_ref()) };
        // SAFETY: the keeper makes only system calls, which is safe after a fork.
        unsafe { command.pre_exec(keep) };
        let mut keeper = command.spawn()?;
        let tree = Self {
            stdin: keeper.stdin.take(),
            stdout: keeper.stdout.take(),
            stderr: keeper.stderr.take(),
            reports,
            lifeline: Some(lifeline),
            status: None,
            is_empty: false,
        };
        // Otherwise the keeper would stay as a zombie.
        tokio::spawn(async move { keeper.wait().await });
        Ok(tree)
    }

    /// Waits for the end of the program itself. Nothing is lost if the wait is given up.
    pub async fn wait(&mut self) -> ExitStatus {
        loop {
            if let Some(status) = self.status {
                return status;
            }
            self.receive().await;
        }
    }

    /// Whether the keeper has said that no process is left.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Nothing is lost if the wait is given up.
    pub async fn wait_until_empty(&mut self) {
        while !self.is_empty {
            self.receive().await;
        }
    }

    /// Ends every process, and waits for that.
    pub async fn end(&mut self) {
        if self.is_empty {
            return;
        }
        self.kill();
        let _ = tokio::time::timeout(END_LIMIT, self.wait_until_empty()).await;
    }

    /// While the program runs, every process gets SIGKILL. After its end, those that are left get SIGTERM first.
    pub fn kill(&mut self) {
        self.lifeline = None;
    }

    async fn receive(&mut self) {
        let mut bytes = [0; Report::BYTES];
        if let Ok(Report::BYTES) = self.reports.read(&mut bytes).await {
            let report = Report::from_bytes(bytes);
            self.status = Some(ExitStatus::from_raw(report.status));
            self.is_empty = !report.has_left_processes;
        } else {
            // A keeper that ends without a report was killed, and has taken the program with it.
            self.status.get_or_insert(ExitStatus::from_raw(libc::SIGKILL));
            self.is_empty = true;
        }
    }
}
