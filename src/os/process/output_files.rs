//! The files that hold the output of one owner's commands. They are deleted when the owner ends, even by SIGKILL.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

/// The names of the files begin with this.
pub const SPILL_PREFIX: &str = "rang-bash-";
/// Waits for a line or the end of its input, and deletes the files. Their names are not among its arguments, where they would
/// make it a match for `pkill -f rang`.
const CLEANER_SCRIPT: &str = r#"trap '' HUP INT TERM; read -r _; exec rm -f -- "$FILES"*"#;
/// The cleaner runs outside the sandbox, so it must not take `rm` from a folder that commands can write to.
const CLEANER_PATH: &str = "/usr/bin:/bin:/run/current-system/sw/bin";

pub(super) struct OutputFiles {
    folder: PathBuf,
    /// It is started with the first file.
    cleaner: Mutex<Option<Cleaner>>,
}

pub(super) struct OutputFile {
    pub file: File,
    pub path: PathBuf,
}

/// A process that deletes the files once its input is closed, as it is by rang's death.
struct Cleaner {
    process: Child,
    /// The start of the files' names, which no other owner's have.
    prefix: String,
}

impl OutputFiles {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            cleaner: Mutex::default(),
        }
    }

    /// Only the user can read the new file. This blocks.
    pub fn create(&self) -> io::Result<OutputFile> {
        let mut slot = self.cleaner.lock().unwrap_or_else(PoisonError::into_inner);
        let cleaner = match &mut *slot {
            Some(cleaner) => cleaner,
            None => slot.insert(self.start_cleaner()?),
        };
        let temporary = tempfile::Builder::new()
            .prefix(&cleaner.prefix)
            .suffix(".log")
            .tempfile_in(&self.folder)?;
        let (file, path) = temporary.keep()?;
        Ok(OutputFile { file, path })
    }

    /// A lock that is held means that a file is being created.
    pub fn may_exist(&self) -> bool {
        !self.cleaner.try_lock().is_ok_and(|cleaner| cleaner.is_none())
    }

    /// This blocks.
    pub fn delete_all(&self) {
        let cleaner = self.cleaner.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(mut cleaner) = cleaner {
            // Closing the input would not do, since a fork may hold a copy. Either call fails only if it is gone.
            if let Some(input) = &mut cleaner.process.stdin {
                let _ = input.write_all(b"\n");
            }
            let _ = cleaner.process.wait();
        }
    }

    fn start_cleaner(&self) -> io::Result<Cleaner> {
        let random = uuid::Uuid::new_v4().simple().to_string();
        let prefix = format!("{SPILL_PREFIX}{}-", &random[..12]);
        let mut command = Command::new("/bin/sh");
        command.args(["-c", CLEANER_SCRIPT]).current_dir("/").process_group(0);
        command.env_clear();
        command.env("FILES", std::path::absolute(self.folder.join(&prefix))?);
        command.env("PATH", CLEANER_PATH);
        command.stdin(Stdio::piped());
        command.stdout(Stdio::null());
        command.stderr(Stdio::null());
        let process = command.spawn()?;
        Ok(Cleaner { process, prefix })
    }
}

impl Drop for OutputFiles {
    fn drop(&mut self) {
        self.delete_all();
    }
}
