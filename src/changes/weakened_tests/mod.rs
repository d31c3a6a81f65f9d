//! Notices changes that make a test suite prove less: a test file that is deleted or emptied, a test that is removed
//! or emptied, and a new skip mark. Tests that are added, updated, renamed or moved are no finding.
//!
//! No I/O. The work grows with the texts, so it is for threads other than the shared one.

mod dialect;
mod pairing;
mod test_file;
#[cfg(test)]
mod tests;

use std::fmt;

use self::dialect::Dialect;
use self::pairing::Pairing;
use self::test_file::{SkipMark, TestFile};

/// A changed file. A text is `None` where the file does not exist, so a rename is two changes.
#[derive(Debug, Clone)]
pub struct FileChange {
    /// Relative to the project, with `/` between its parts.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Displays as one line that starts with the path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub path: String,
    pub weakening: Weakening,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Weakening {
    FileDeleted,
    FileEmptied,
    /// Deleted, commented out, or renamed so that it is a test no longer.
    TestRemoved {
        test: String,
    },
    /// Its body does nothing now.
    TestEmptied {
        test: String,
    },
    /// `test` is `None` for a mark on a whole file, class or group.
    SkipAdded {
        mark: String,
        test: Option<String>,
    },
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: ", self.path)?;
        match &self.weakening {
            Weakening::FileDeleted => write!(out, "test file deleted"),
            Weakening::FileEmptied => write!(out, "test file emptied"),
            Weakening::TestRemoved { test } => write!(out, "test `{test}` removed"),
            Weakening::TestEmptied { test } => write!(out, "test `{test}` emptied"),
            Weakening::SkipAdded { mark, test: None } => write!(out, "new skip mark `{mark}`"),
            Weakening::SkipAdded { mark, test: Some(test) } => write!(out, "new skip mark `{mark}` on `{test}`"),
        }
    }
}

/// Whether [`find`] looks at a file of this name. The texts of other files need not be read.
pub fn may_hold_tests(path: &str) -> bool {
    Dialect::of(path).is_some()
}

/// Takes all the changed files at once, since a test that has left one may have moved to another.
pub fn find(changes: &[FileChange]) -> Vec<Finding> {
    let mut before = Vec::new();
    let mut after = Vec::new();
    for change in changes {
        if let Some(dialect) = Dialect::of(&change.path) {
            before.push(TestFile::read(&change.path, change.before.as_deref(), dialect));
            after.push(TestFile::read(&change.path, change.after.as_deref(), dialect));
        }
    }
    let pairing = Pairing::new(&before, &after);
    let mut vanished_marks = Vec::new();
    for (old, new) in before.iter().zip(&after) {
        vanished_marks.extend(surplus(&old.marks, &new.marks));
    }

    let mut findings = Vec::new();
    for (file, (old, new)) in before.iter().zip(&after).enumerate() {
        let mut weakenings = losses(file, old, new, &pairing);
        weakenings.extend(changes_to_tests(file, new, &pairing));
        weakenings.extend(new_group_marks(file, old, new, &pairing, &mut vanished_marks));
        weakenings.dedup();
        for weakening in weakenings {
            let path = old.path.to_owned();
            findings.push(Finding { path, weakening });
        }
    }
    findings
}

/// The tests that have left a file and are nowhere else.
fn losses(file: usize, old: &TestFile, new: &TestFile, pairing: &Pairing) -> Vec<Weakening> {
    let lost = pairing.lost_from(file);
    let lost_everything = !lost.is_empty() && lost.len() == old.tests.len();
    if lost_everything && dialect::is_test_path(old.path) {
        if !new.exists {
            return vec![Weakening::FileDeleted];
        }
        if new.tests.is_empty() {
            return vec![Weakening::FileEmptied];
        }
    }
    let mut weakenings = Vec::new();
    for test in lost {
        let test = test.name.clone();
        weakenings.push(Weakening::TestRemoved { test });
    }
    weakenings
}

/// What has been done to the tests that a file holds now.
fn changes_to_tests(file: usize, new: &TestFile, pairing: &Pairing) -> Vec<Weakening> {
    let mut weakenings = Vec::new();
    for (index, test) in new.tests.iter().enumerate() {
        let added_marks = match pairing.predecessor(file, index) {
            // One mark in place of another skips no more than before.
            Some(old) if test.marks.len() <= old.marks.len() && !has_lost_condition(&old.marks, &test.marks) => {
                if test.is_emptied(old) {
                    let test = test.name.clone();
                    weakenings.push(Weakening::TestEmptied { test });
                }
                continue;
            }
            Some(old) => surplus(&test.marks, &old.marks),
            // A new test may well need a system or a package that is not everywhere.
            None => test.marks.iter().filter(|mark| !mark.is_conditional).collect(),
        };
        for mark in added_marks {
            weakenings.push(Weakening::SkipAdded {
                mark: mark.text.clone(),
                test: Some(test.name.clone()),
            });
        }
    }
    weakenings
}

fn has_lost_condition(old: &[SkipMark], new: &[SkipMark]) -> bool {
    let always_skips = |marks: &[SkipMark]| marks.iter().any(|mark| !mark.is_conditional);
    always_skips(new) && !always_skips(old)
}

/// The new marks outside any test. One that has vanished from another file has only moved.
fn new_group_marks(
    file: usize,
    old: &TestFile,
    new: &TestFile,
    pairing: &Pairing,
    vanished_marks: &mut Vec<&SkipMark>,
) -> Vec<Weakening> {
    let mut weakenings = Vec::new();
    for mark in surplus(&new.marks, &old.marks) {
        if let Some(index) = vanished_marks.iter().position(|vanished| vanished.text == mark.text) {
            vanished_marks.swap_remove(index);
            continue;
        }
        // A mark above the first test may be for the whole file. Further down, it is for the group that follows.
        let is_between_tests = (1..new.tests.len()).contains(&mark.next_test);
        let heads_new_tests = is_between_tests && pairing.predecessor(file, mark.next_test).is_none();
        let spares_old_tests = old.tests.is_empty() || heads_new_tests;
        if !mark.is_conditional || !spares_old_tests {
            let mark = mark.text.clone();
            weakenings.push(Weakening::SkipAdded { mark, test: None });
        }
    }
    weakenings
}

/// The marks that are left once each of `others` has taken away one with the same text.
fn surplus<'a>(marks: &'a [SkipMark], others: &[SkipMark]) -> Vec<&'a SkipMark> {
    let mut left: Vec<&SkipMark> = marks.iter().collect();
    for other in others {
        if let Some(index) = left.iter().position(|mark| mark.text == other.text) {
            left.remove(index);
        }
    }
    left
}
