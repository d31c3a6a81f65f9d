//! The back end for systems on which rang has no sandbox. There, commands ask for permission instead.

use std::io;

use super::Surroundings;
use super::grants::Grants;
use crate::os::process::Confinement;
use crate::protocol::Enforcement;

pub fn is_supported() -> bool {
    false
}

pub fn enforcement() -> Enforcement {
    Enforcement::default()
}

/// No value of this type can exist.
pub(super) enum Backend {}

impl Backend {
    pub fn new(_grants: &Grants, _closes_network: bool) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn wrap(&self, _surroundings: Surroundings) -> io::Result<Confinement> {
        match *self {}
    }
}
