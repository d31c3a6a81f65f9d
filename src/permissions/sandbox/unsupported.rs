//! The back end for systems on which rang has no sandbox. There, commands ask for permission instead.

use std::io;

use super::grants::Grants;

pub fn is_supported() -> bool {
    false
}

/// No value of this type can exist.
pub(super) enum Ruleset {}

impl Ruleset {
    pub fn new(_grants: &Grants) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn enter(&self) -> io::Result<()> {
        match *self {}
    }
}
