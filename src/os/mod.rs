//! The lowest layer: how rang uses the operating system. Knows nothing of settings or sessions.

pub mod cmdline;
pub mod git;
pub mod log_file;
pub mod nofollow;
pub mod process;
pub mod walk;

const SMALL_WORK_BYTES: usize = 64 << 10;

/// Runs `work` on a thread that may block. A panic in it continues in the caller.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(crash) => std::panic::resume_unwind(crash.into_panic()),
    }
}

/// Like [`off_thread`] for work on so many `bytes`. With few, the work takes less time than handing it over would.
pub async fn off_thread_if_large<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    if bytes <= SMALL_WORK_BYTES {
        return work();
    }
    off_thread(work).await
}
