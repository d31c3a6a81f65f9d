//! The lowest layer: how rang uses the operating system. Knows nothing of settings or sessions.

pub mod cmdline;
pub mod git;
pub mod log_file;
pub mod walk;

/// Runs `work` on a thread that may block. A panic in it continues in the caller.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(crash) => std::panic::resume_unwind(crash.into_panic()),
    }
}
