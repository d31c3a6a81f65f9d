//! The process's own ends: stdin, stdout and signals.

use std::cell::Cell;
use std::io::{self, Read, Write};
use std::os::fd::BorrowedFd;
use std::rc::Rc;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Input, framing};

/// Unbuffered, and blocking even if the parent process has made the descriptor non-blocking, as Node does.
pub struct Stream(BorrowedFd<'static>);

pub fn stdin() -> Stream {
    Stream(rustix::stdio::stdin())
}

pub fn stdout() -> Stream {
    Stream(rustix::stdio::stdout())
}

impl Stream {
    fn retry(&self, ready: PollFlags, mut attempt: impl FnMut() -> rustix::io::Result<usize>) -> io::Result<usize> {
        loop {
            match attempt() {
                Err(Errno::AGAIN) => drop(self.wait(ready, None)),
                Err(Errno::INTR) => {}
                done => return Ok(done?),
            }
        }
    }

    /// What happened on the descriptor, which is nothing if the time ran out.
    pub fn wait(&self, wanted: PollFlags, timeout: Option<std::time::Duration>) -> PollFlags {
        let (mut watched, timeout) = (
            [PollFd::new(&self.0, wanted)],
            timeout.and_then(|timeout| timeout.try_into().ok()),
        );
        while poll(&mut watched, timeout.as_ref()) == Err(Errno::INTR) {}
        watched[0].revents()
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(PollFlags::IN, || rustix::io::read(self.0, &mut *buffer))
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(PollFlags::OUT, || rustix::io::write(self.0, bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads and parses on a thread of its own, which stops reading while the server is behind.
pub fn read_commands() -> mpsc::Receiver<Input> {
    let (sender, receiver) = mpsc::channel(4);
    std::thread::spawn(move || framing::commands(stdin()).try_for_each(|input| sender.blocking_send(input).ok()));
    receiver
}

/// Notices that nobody reads stdout any more, even while there is nothing to write.
pub fn watch_stdout(stop: CancellationToken) {
    std::thread::spawn(move || {
        if stdout()
            .wait(PollFlags::empty(), None)
            .intersects(PollFlags::ERR | PollFlags::HUP)
        {
            stop.cancel();
        }
    });
}

/// The first signal cancels `stop` and is stored in the cell. A second one ends the process at once.
pub fn watch_signals(stop: CancellationToken) -> io::Result<Rc<Cell<Option<i32>>>> {
    let received = Rc::new(Cell::new(None));
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
        let (mut signals, received, stop) = (signal(kind)?, received.clone(), stop.clone());
        tokio::task::spawn_local(async move {
            while signals.recv().await.is_some() {
                if received.replace(Some(kind.as_raw_value())).is_some() {
                    std::process::exit(128 + kind.as_raw_value());
                }
                stop.cancel();
                // The sessions must have killed their commands before a second signal can end the process.
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            }
        });
    }
    // With a handler, a file-size limit is an error from `write` instead of the end of the process.
    drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
    Ok(received)
}
