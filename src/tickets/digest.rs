//! The hashes that tie an approval or a piece of evidence to its content.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::protocol::json;

/// The SHA-256 of a value's JSON, in hex. Journals store these, so a change to what is hashed voids old approvals.
pub(super) fn digest(value: &impl Serialize) -> String {
    format!("{:x}", Sha256::digest(json::to_string(value)))
}

/// The SHA-256 of a file, in hex. This blocks.
pub(super) fn file_digest(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
