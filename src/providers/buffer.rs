//! The memory that a request's body is written to.
//!
//! A body mostly repeats the one before it. Writing it over that one, and only from the first difference on, saves a
//! page fault for every 4 kB of the history in every turn.

use std::cell::RefCell;

use bytes::Bytes;

/// A larger body is not kept, so that one request with many images does not hold its memory for good.
const MAX_KEPT_BYTES: usize = 8 << 20;

thread_local! {
    /// One for all sessions, so that an idle session costs nothing.
    static LAST_BODY: RefCell<Bytes> = RefCell::default();
}

/// Gives the last body's memory back, when no request is about to follow it.
pub fn release_last_body() {
    LAST_BODY.take();
}

#[derive(Default)]
pub(super) struct Buffer {
    /// What has been written, and after it what is left of an earlier body.
    bytes: Vec<u8>,
    written: usize,
}

impl Buffer {
    /// An empty buffer in the memory of the last body, unless that is still being sent.
    pub fn recycled() -> Self {
        let bytes = match LAST_BODY.take().try_into_mut() {
            Ok(unshared) => unshared.into(),
            Err(_) => Vec::new(),
        };
        Self { bytes, written: 0 }
    }

    pub fn write(&mut self, more: &[u8]) {
        if !self.bytes[self.written..].starts_with(more) {
            self.bytes.truncate(self.written);
            self.bytes.extend_from_slice(more);
        }
        self.written += more.len();
    }

    pub fn last_byte(&self) -> Option<u8> {
        self.bytes[..self.written].last().copied()
    }

    /// The finished body, which [`recycled`](Self::recycled) can use again.
    pub fn into_body(mut self) -> Bytes {
        self.bytes.truncate(self.written);
        let is_kept = self.bytes.capacity() <= MAX_KEPT_BYTES;
        let body = Bytes::from(self.bytes);
        if is_kept {
            LAST_BODY.set(body.clone());
        }
        body
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body_of(parts: &[&str]) -> Bytes {
        let mut buffer = Buffer::recycled();
        for part in parts {
            buffer.write(part.as_bytes());
        }
        buffer.into_body()
    }

    #[test]
    fn a_body_holds_nothing_of_the_one_before() {
        for parts in [&["ab", "cd"][..], &["ab", "c"], &["ab", "cde", "f"], &["x", "b"], &[]] {
            assert_eq!(body_of(parts), parts.concat());
        }
    }

    #[test]
    fn a_body_that_is_still_in_use_stays_as_it_is() {
        let first = body_of(&["first"]);
        assert_eq!(body_of(&["other"]), "other");
        assert_eq!(first, "first");
    }
}
