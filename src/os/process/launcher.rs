//! Finds a keeper for each program: the one that the last program has left, or else a new one.

use std::cell::Cell;
use std::ffi::{CStr, CString, OsString};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

use super::ProcessTree;
use super::keeper::{self, Enter, Needed, Orders, Program};

/// The words that go before a program's own, for a keeper with the given mark.
type Wrapper = dyn Fn(&CStr) -> Vec<OsString> + Send + Sync;

/// The way into a sandbox.
#[derive(Clone)]
pub struct Confinement(Entrance);

#[derive(Clone)]
enum Entrance {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    SystemCalls {
        enter: Arc<Enter>,
        descriptors: Vec<Arc<OwnedFd>>,
    },
    Wrapper(Arc<Wrapper>),
}

impl Confinement {
    /// `enter` confines the calling process. It runs in a keeper's child, so it may make system calls and nothing
    /// else. Of rang's open files it has only the one or two `descriptors`, and is given their numbers there.
    #[cfg(target_os = "linux")]
    pub fn new(
        enter: impl Fn(&[std::os::fd::RawFd]) -> io::Result<()> + Copy + Send + Sync + 'static,
        descriptors: Vec<Arc<OwnedFd>>,
    ) -> Self {
        Self(Entrance::SystemCalls {
            enter: Arc::new(Enter::new(enter)),
            descriptors,
        })
    }

    /// For a sandbox that is entered through another program. `wrapper` gives that program's command line, for a name
    /// by which the keeper is to know the sandbox. It is kept for as long as a process in the sandbox lives.
    pub fn by_wrapper(wrapper: impl Fn(&CStr) -> Vec<OsString> + Send + Sync + 'static) -> Self {
        Self(Entrance::Wrapper(Arc::new(wrapper)))
    }
}

/// Rang's ends of a keeper's two sockets. Dropping it ends the keeper and every process that it has.
pub(super) struct KeeperLink {
    requests: UnixStream,
    /// What goes before each program's arguments. Mostly empty.
    wrapper: Vec<OsString>,
    pub reports: OwnedReadHalf,
    /// Dropping it shuts the socket down, which tells the keeper to end every process.
    pub lifeline: Option<OwnedWriteHalf>,
}

/// Starts programs in one confinement. The default starts them in none.
#[derive(Default)]
pub struct Launcher {
    confinement: Option<Confinement>,
    /// A keeper whose program has ended and has left nothing.
    finished: Cell<Option<KeeperLink>>,
    /// A keeper whose next child is confined already, and waits to be told what to become.
    prepared: Cell<Option<KeeperLink>>,
}

impl Launcher {
    pub fn confined(confinement: Confinement) -> Self {
        Self {
            confinement: Some(confinement),
            ..Self::default()
        }
    }

    pub fn is_confined(&self) -> bool {
        self.confinement.is_some()
    }

    /// Starts a keeper before its first program is known.
    pub fn prepare_first(&self) -> io::Result<()> {
        self.prepared.set(Some(self.start_keeper(Needed::Later)?));
        Ok(())
    }

    /// Has the last program's keeper get ready for another, which then starts without a fork and without waiting for
    /// its confinement. Returns whether there is such a keeper.
    pub fn prepare_next(&self) -> bool {
        let mut keeper = self.prepared.take();
        if keeper.is_none() {
            keeper = self.finished.take().filter(KeeperLink::send_byte);
        }
        let is_prepared = keeper.is_some();
        self.prepared.set(keeper);
        is_prepared
    }

    pub(super) fn spawn(&self, program: &Program) -> io::Result<ProcessTree> {
        let keeper = match self.prepared.take() {
            Some(keeper) if keeper.is_waiting() => keeper,
            _ => self.start_keeper(Needed::Now)?,
        };
        keeper.request(program)?;
        Ok(ProcessTree::new(keeper))
    }

    /// For processes that have been waited for.
    pub(super) fn take_back(&self, processes: ProcessTree) {
        self.finished.set(processes.into_free_keeper());
    }

    fn start_keeper(&self, needed: Needed) -> io::Result<KeeperLink> {
        let (requests, keepers_requests) = UnixStream::pair()?;
        let (socket, keepers_socket) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        let (reports, lifeline) = tokio::net::UnixStream::from_std(socket)?.into_split();

        let mut kept_open = vec![keepers_requests.as_fd(), keepers_socket.as_fd()];
        let mut enter = None;
        let mut mark = None;
        let mut wrapper = Vec::new();
        let mut kept_until_end = None;
        match &self.confinement {
            Some(Confinement(Entrance::SystemCalls {
                enter: calls,
                descriptors,
            })) => {
                kept_open.extend(descriptors.iter().map(AsFd::as_fd));
                enter = Some(**calls);
            }
            Some(Confinement(Entrance::Wrapper(wrap))) => {
                let name = CString::new(format!("rang.keeper.{}", uuid::Uuid::new_v4().simple()))?;
                wrapper = wrap(&name);
                mark = Some(name);
                kept_until_end = Some(wrap.clone());
            }
            None => {}
        }
        Orders { enter, needed }.send(requests.as_fd())?;
        keeper::start(&kept_open, mark, kept_until_end)?;
        Ok(KeeperLink {
            requests,
            wrapper,
            reports,
            lifeline: Some(lifeline),
        })
    }
}

impl KeeperLink {
    fn request(&self, program: &Program) -> io::Result<()> {
        if self.wrapper.is_empty() {
            return program.send(&self.requests);
        }
        // The wrapper starts outside the sandbox, and these would have it load a library of the project's choice.
        let mut variables = program.variables.clone();
        variables.retain(|name, _| !name.as_encoded_bytes().starts_with(b"DYLD_"));
        let wrapped = Program {
            arguments: &[&self.wrapper, program.arguments].concat(),
            variables: &variables,
            ..*program
        };
        wrapped.send(&self.requests)
    }

    /// Asks for the next child, or while a program runs, for its end by SIGTERM. Returns whether the keeper is there
    /// to hear it.
    pub(super) fn send_byte(&self) -> bool {
        let lifeline = self.lifeline.as_ref();
        lifeline.is_some_and(|lifeline| rustix::io::write(lifeline.as_ref(), &[1]).is_ok())
    }

    /// A keeper has nothing to say before its request, unless somebody has killed it or its child.
    fn is_waiting(&self) -> bool {
        rustix::io::read(self.reports.as_ref(), &mut [0]) == Err(rustix::io::Errno::AGAIN)
    }
}
