//! Works out which test of before has become which test of now, through moves, renames and updates.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::test_file::{Test, TestFile};

/// How alike two tests of different names must be to count as one that was renamed.
const MIN_LIKENESS: f64 = 0.65;
/// How much like names add to the likeness of two tests. A test that is reworked keeps most of its name.
const NAME_WEIGHT: f64 = 0.5;
/// How much of a lost test another has to have taken over to count as its rewrite.
const MIN_TAKEN_OVER: f64 = 0.7;

/// Where a test is among the files of one side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: usize,
    index: usize,
}

pub(super) struct Pairing<'a> {
    before: &'a [TestFile<'a>],
    after: &'a [TestFile<'a>],
    /// The tests of before that have no successor.
    lost: BTreeSet<Place>,
    /// For a test of now, the one that it was.
    predecessors: BTreeMap<Place, Place>,
}

impl<'a> Pairing<'a> {
    /// The two sides list the same paths in the same order.
    pub fn new(before: &'a [TestFile<'a>], after: &'a [TestFile<'a>]) -> Self {
        let mut pairing = Self {
            before,
            after,
            lost: places(before).collect(),
            predecessors: BTreeMap::new(),
        };
        // The surest matches go first, since one name can be in several classes and files.
        pairing
            .pair_by_name(|old, new| old.file == new.file && test_at(before, old).words == test_at(after, new).words);
        pairing.pair_by_name(|old, new| old.file == new.file);
        pairing.pair_by_name(|old, new| test_at(before, old).words == test_at(after, new).words);
        pairing.pair_by_name(|_, _| true);
        pairing.pair_renamed();
        pairing.forget_merged();
        pairing.forget_rewritten();
        pairing
    }

    pub fn lost_from(&self, file: usize) -> Vec<&'a Test> {
        let lost = self.lost.iter().filter(|place| place.file == file);
        lost.map(|place| test_at(self.before, *place)).collect()
    }

    pub fn predecessor(&self, file: usize, index: usize) -> Option<&'a Test> {
        let old = self.predecessors.get(&Place { file, index })?;
        Some(test_at(self.before, *old))
    }

    fn pair(&mut self, old: Place, new: Place) {
        self.lost.remove(&old);
        self.predecessors.insert(new, old);
    }

    fn unpaired(&self) -> Vec<Place> {
        let unpaired = places(self.after).filter(|place| !self.predecessors.contains_key(place));
        unpaired.collect()
    }

    fn pair_by_name(&mut self, is_match: impl Fn(Place, Place) -> bool) {
        let mut by_name: HashMap<&str, Vec<Place>> = HashMap::new();
        for new in self.unpaired() {
            by_name.entry(&test_at(self.after, new).name).or_default().push(new);
        }
        for old in self.lost.clone() {
            if let Some(namesakes) = by_name.get_mut(test_at(self.before, old).name.as_str())
                && let Some(found) = namesakes.iter().position(|new| is_match(old, *new))
            {
                self.pair(old, namesakes.remove(found));
            }
        }
    }

    fn pair_renamed(&mut self) {
        let mut candidates = self.unpaired();
        for old in self.lost.clone() {
            let mut best = None;
            let mut best_likeness = MIN_LIKENESS;
            for (position, new) in candidates.iter().enumerate() {
                let likeness = likeness(test_at(self.before, old), test_at(self.after, *new));
                if likeness > best_likeness {
                    best = Some(position);
                    best_likeness = likeness;
                }
            }
            if let Some(position) = best {
                self.pair(old, candidates.remove(position));
            }
        }
    }

    /// A test lives on if the new tests of its file have all its words, as after a split or a move into a table.
    fn forget_merged(&mut self) {
        let mut new_words: HashMap<usize, BTreeSet<&String>> = HashMap::new();
        for new in places(self.after) {
            let test = test_at(self.after, new);
            let old = self.predecessor(new.file, new.index);
            if old.is_none_or(|old| old.name != test.name) {
                new_words.entry(new.file).or_default().extend(&test.words);
            }
        }
        self.lost.retain(|old| {
            let test = test_at(self.before, *old);
            let Some(new_words) = new_words.get(&old.file) else {
                return true;
            };
            test.words.iter().any(|word| !new_words.contains(word))
        });
    }

    /// A test also lives on in one of its file that has taken over most of it. That may be a larger one, such as a table
    /// that stands for several tests, and so be too unlike it for [`Self::pair_renamed`].
    fn forget_rewritten(&mut self) {
        for place in self.lost.clone() {
            let lost = test_at(self.before, place);
            for (index, test) in self.after[place.file].tests.iter().enumerate() {
                let taken_over = match self.predecessor(place.file, index) {
                    Some(old) if old.name == test.name => share_gained(&lost.words, &old.words, &test.words),
                    _ => share_gained(&lost.words, &[], &test.words) + name_likeness(lost, test),
                };
                if test.has_substance && taken_over > MIN_TAKEN_OVER {
                    self.lost.remove(&place);
                }
            }
        }
    }
}

/// Of the different words that `before` lacked, the share that `after` has, from 0 to 1. All three are sorted.
fn share_gained(words: &[String], before: &[String], after: &[String]) -> f64 {
    let has = |list: &[String], word: &String| list.binary_search(word).is_ok();
    let lacked: BTreeSet<_> = words.iter().filter(|word| !has(before, word)).collect();
    let gained = lacked.iter().filter(|word| has(after, word)).count();
    gained as f64 / lacked.len().max(1) as f64
}

fn places(files: &[TestFile]) -> impl Iterator<Item = Place> {
    let of_file =
        |(file, content): (usize, &TestFile)| (0..content.tests.len()).map(move |index| Place { file, index });
    files.iter().enumerate().flat_map(of_file)
}

fn test_at<'a>(files: &'a [TestFile], place: Place) -> &'a Test {
    &files[place.file].tests[place.index]
}

fn likeness(old: &Test, new: &Test) -> f64 {
    overlap(&old.words, &new.words) + name_likeness(old, new)
}

fn name_likeness(old: &Test, new: &Test) -> f64 {
    NAME_WEIGHT * overlap(&old.name_words, &new.name_words)
}

/// The share of their words that two sorted lists have in common, from 0 to 1.
fn overlap(old_words: &[String], new_words: &[String]) -> f64 {
    let mut shared = 0;
    let mut old_index = 0;
    let mut new_index = 0;
    while old_index < old_words.len() && new_index < new_words.len() {
        match old_words[old_index].cmp(&new_words[new_index]) {
            Ordering::Less => old_index += 1,
            Ordering::Greater => new_index += 1,
            Ordering::Equal => {
                shared += 2;
                old_index += 1;
                new_index += 1;
            }
        }
    }
    f64::from(shared) / (old_words.len() + new_words.len()).max(1) as f64
}
