//! Who may use the files and folders that rang creates.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

/// The mode of a new file that only its owner may use.
pub const PRIVATE_MODE: u32 = 0o600;
/// The mode of a new file that the umask alone restricts.
pub const DEFAULT_MODE: u32 = 0o666;

/// Creates a folder and its missing parents, for their owner alone.
pub fn create_private_dir(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
