//! `list_jobs` and `kill_job`: what the session's commands have left running.

use super::{Responder, Runtime, waits};
use crate::protocol::command::KillJob;
use crate::protocol::{ErrorCode, reply};

impl Runtime {
    pub(super) fn list_jobs(&self) -> reply::Jobs {
        let mut jobs = Vec::new();
        for job in self.peers.owner.jobs() {
            jobs.push(reply::Job {
                job_id: job.id,
                command: job.command,
                log_path: job.log.ok().map(|path| path.to_string_lossy().into()),
            });
        }
        reply::Jobs { jobs }
    }

    /// Answers once the job's processes are gone. Other commands go on meanwhile.
    pub(super) fn kill_job(&mut self, params: KillJob, reply: Responder) {
        let Some(ended) = self.peers.owner.kill_job(&params.job_id) else {
            let problem = format!("No job with the id {} is running in this session", params.job_id);
            reply.fail(ErrorCode::NotFound.because(problem));
            return;
        };
        self.waits.start_peer_request(None, async move {
            ended.await;
            reply.done();
            waits::done()
        });
    }
}
