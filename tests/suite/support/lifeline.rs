//! Tells when a shell command has started, and when it and all its children have died.

use std::fs::File;
use std::io::Read;
use std::sync::mpsc;

use super::{PATIENCE, Rig};

/// A command begins with this, and everything that it starts then holds a pipe open.
pub const HOLD_LIFELINE: &str = "exec 9>\"$TMPDIR/lifeline\"";

pub struct Lifeline(mpsc::Receiver<()>);

impl Lifeline {
    pub fn new(rig: &Rig) -> Self {
        let (path, (sender, signs)) = (rig.root.join("tmp/lifeline"), mpsc::channel());
        let _ = std::fs::remove_file(&path);
        assert!(rig.command("mkfifo").arg(&path).status().unwrap().success());
        std::thread::spawn(move || {
            let mut pipe = File::open(path).unwrap();
            let _ = sender.send(());
            pipe.read_to_end(&mut Vec::new()).unwrap();
            let _ = sender.send(());
        });
        Self(signs)
    }

    #[track_caller]
    pub fn started(&self) {
        self.0.recv_timeout(PATIENCE).expect("the command never started");
    }

    #[track_caller]
    pub fn died(self) {
        self.0.recv_timeout(PATIENCE).expect("the command is still alive");
    }
}
