//! A job: the processes that a command has left running, from the end of its shell to their own.

use std::path::PathBuf;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio_util::sync::CancellationToken;

use super::job_log::JobLog;
use super::{PlainText, ProcessTree};

const CHUNK_BYTES: usize = 64 << 10;
/// With this pause before each read, a job that prints without end costs the sessions and the disk little.
const READ_PAUSE: Duration = Duration::from_millis(5);

#[derive(Debug, Clone)]
pub struct Job {
    pub id: String,
    pub command: String,
    /// The file with its output, or why there is none.
    pub log: Result<PathBuf, String>,
}

/// What a command hands over when it becomes a job.
pub(super) struct Background {
    pub processes: ProcessTree,
    /// `None` if no process holds the pipe.
    pub output: Option<pipe::Receiver>,
    pub plain_text: PlainText,
}

impl Background {
    /// Logs the output until the processes have ended, by themselves or for `stop`.
    pub async fn follow(mut self, log: Option<JobLog>, stop: CancellationToken) {
        let gone = CancellationToken::new();
        let watch = async {
            stop.run_until_cancelled(self.processes.wait_until_empty()).await;
            self.processes.end().await;
            gone.cancel();
        };
        // The pipe is read even without a log, since a closed one would kill the job at its next write.
        let copy = async {
            let Some(mut output) = self.output else { return };
            let mut has_more = true;
            while has_more {
                let mut chunk = Vec::new();
                has_more = read_next(&mut output, &mut chunk, &gone).await;
                if let Some(log) = &log {
                    log.append(self.plain_text.push(&chunk)).await;
                }
            }
        };
        tokio::join!(watch, copy);
        if let Some(log) = log {
            log.append(self.plain_text.finish()).await;
        }
    }
}

/// Returns whether more may come.
async fn read_next(output: &mut pipe::Receiver, chunk: &mut Vec<u8>, gone: &CancellationToken) -> bool {
    chunk.reserve(CHUNK_BYTES);
    let read = async {
        tokio::time::sleep(READ_PAUSE).await;
        output.read_buf(chunk).await
    };
    match gone.run_until_cancelled(read).await {
        Some(count) => matches!(count, Ok(1..)),
        None => {
            read_what_is_there(output, chunk);
            false
        }
    }
}

/// Does not wait for the pipe's end, which a process that could not be killed would hold back.
fn read_what_is_there(output: &pipe::Receiver, chunk: &mut Vec<u8>) {
    let available = rustix::io::ioctl_fionread(output).unwrap_or(0);
    chunk.resize(available as usize, 0);
    let count = rustix::io::read(output, &mut chunk[..]).unwrap_or(0);
    chunk.truncate(count);
}
