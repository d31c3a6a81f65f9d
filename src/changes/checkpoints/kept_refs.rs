//! The refs that a rewind must not move: the branches of other worktrees, and those of tickets.
//!
//! git packs many refs in one file, so they cannot be left out by path. They are read before, and set again after.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::restore::Problem;
use crate::os::git::Git;

const TICKET_PREFIXES: [&str; 2] = ["refs/rang/", "refs/heads/rang-"];

pub struct KeptRefs {
    /// From a ref's name to its object.
    objects: BTreeMap<String, String>,
}

struct Ref {
    name: String,
    object: String,
    worktree: String,
}

/// Empty if there is no repository that git can read.
fn list(git: &Git) -> Vec<Ref> {
    let format = "--format=%(refname) %(objectname) %(worktreepath)";
    let output = git.output_blocking(&["for-each-ref", format]).unwrap_or_default();
    let mut refs = Vec::new();
    for line in String::from_utf8_lossy(&output).lines() {
        if let [name, object, worktree] = line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            refs.push(Ref {
                name: name.into(),
                object: object.into(),
                worktree: worktree.into(),
            });
        }
    }
    refs
}

impl KeptRefs {
    pub fn read(git: &Git, root: &Path) -> Self {
        let own_branch = git.output_blocking(&["symbolic-ref", "-q", "HEAD"]).unwrap_or_default();
        let mut objects = BTreeMap::new();
        for found in list(git) {
            let is_own = found.name.as_bytes() == own_branch.trim_ascii_end();
            let is_elsewhere = !found.worktree.is_empty() && !Path::new(&found.worktree).starts_with(root);
            let is_ticket = TICKET_PREFIXES.iter().any(|prefix| found.name.starts_with(prefix));
            if !is_own && (is_elsewhere || is_ticket) {
                objects.insert(found.name, found.object);
            }
        }
        Self { objects }
    }

    pub fn put_back(mut self, git: &Git) -> Vec<Problem> {
        if self.objects.is_empty() {
            return Vec::new();
        }
        for found in list(git) {
            if self.objects.get(&found.name) == Some(&found.object) {
                self.objects.remove(&found.name);
            }
        }
        let mut problems = Vec::new();
        for (name, object) in &self.objects {
            if let Err(error) = git.output_blocking(&["update-ref", name, object]) {
                problems.push(Problem {
                    path: name.into(),
                    error: io::Error::other(error),
                });
            }
        }
        problems
    }
}
