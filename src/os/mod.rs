//! The lowest layer: how rang uses the operating system. Knows nothing of settings or sessions.

pub mod browser;
pub mod cmdline;
pub mod darwin;
pub mod disk;
pub mod echo;
pub mod git;
pub mod held_file;
mod interrupter;
pub mod log_file;
pub mod names;
pub mod nofollow;
pub mod process;
pub mod programs;
mod relocation;
pub mod walk;

use std::any::Any;
use std::time::Duration;

pub use interrupter::Interrupter;
pub use relocation::Relocation;

/// A request to the model gets this long to go out before work starts that nobody waits for.
pub const REQUEST_HEAD_START: Duration = Duration::from_millis(5);
const SMALL_WORK_BYTES: usize = 64 << 10;

/// Whether work on so many `bytes` takes longer than handing it to another thread does.
pub fn is_large(bytes: usize) -> bool {
    bytes > SMALL_WORK_BYTES
}

/// Runs `work` on a thread that may block. A panic in it continues in the caller.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let result = run_boxed(Box::new(|| Box::new(work()))).await;
    *result.downcast().expect("the work returns its own type")
}

/// With one type for all work, the binary has tokio's code for a task once, and not for each of hundreds of callers.
async fn run_boxed(work: Box<dyn FnOnce() -> Box<dyn Any + Send> + Send>) -> Box<dyn Any + Send> {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(crash) => std::panic::resume_unwind(crash.into_panic()),
    }
}

/// Like [`off_thread`] if the work is on many `bytes`. Otherwise it is done here.
pub async fn off_thread_if_large<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    if !is_large(bytes) {
        return work();
    }
    off_thread(work).await
}

/// Frees a value that holds so many `bytes`, on another thread if they are many.
pub fn drop_off_thread_if_large(bytes: usize, value: impl Send + 'static) {
    // There is no runtime while one shuts down, and then nobody is kept waiting.
    if is_large(bytes)
        && let Ok(runtime) = tokio::runtime::Handle::try_current()
    {
        runtime.spawn_blocking(move || drop(value));
    }
}
