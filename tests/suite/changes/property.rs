//! Random file operations, against a plain comparison of the folder before and after.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use proptest::prelude::*;

use super::{changed_by, make_large};
use crate::support::*;

/// Few, so that operations meet. Any of them can become a file, a folder or a link.
const PATHS: [&str; 10] = [
    "a", "b", "c", "a/a", "a/b", "b/a", "a/a/a", "a/x.log", "build", "build/a",
];
/// `$1` and `$2` are paths. Many of these fail, which is fine.
const OPERATIONS: [&str; 16] = [
    "echo one > $1",
    "echo two > $1",
    "echo more >> $1",
    "touch $1",
    "rm -rf $1",
    "rm -rf $1; mkdir -p $1/a; echo new > $1/b",
    "mkdir -p $1/a/b; echo deep > $1/a/b/c",
    "mv $1 $2",
    "mv $1 swap && { mv $2 $1; mv swap $2; }",
    "rm -rf $OUT; mv $1 $OUT",
    "mv $OUT $1",
    "cp -RP $1 copy && rm -rf $2 && mv copy $2",
    "test -f $1 && chmod +x $1",
    "ln -s $PWD/$1 $2",
    "cp $1 saved && echo other > $1 && cat saved > $1; rm -f saved",
    "test -f $1 && sed s/one/two/ $1 > edited && mv edited $1",
];

#[derive(Debug)]
struct Round {
    /// Runs between two tasks.
    by_user: String,
    by_model: String,
}

#[derive(PartialEq)]
struct File {
    mode: u32,
    content: Vec<u8>,
}

fn any_script(most: usize) -> impl Strategy<Value = String> {
    let path = || prop::sample::select(&PATHS[..]);
    let line = (prop::sample::select(&OPERATIONS[..]), path(), path())
        .prop_map(|(operation, first, second)| operation.replace("$1", first).replace("$2", second));
    prop::collection::vec(line, 0..most)
        .prop_map(|lines| format!("set +e; OUT=$TMPDIR/out\n{}\ntrue", lines.join("\n")))
}

fn any_round() -> impl Strategy<Value = Round> {
    (any_script(4), any_script(10)).prop_map(|(by_user, by_model)| Round { by_user, by_model })
}

fn snapshot(root: &Path) -> BTreeMap<String, File> {
    let mut files = BTreeMap::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.ends_with(".git") || path.ends_with("build") || path.ends_with("x.log") {
                continue;
            }
            let metadata = path.symlink_metadata().unwrap();
            if metadata.is_dir() {
                folders.push(path);
                continue;
            }
            let content = match fs::read_link(&path) {
                Ok(target) => target.into_os_string().into_encoded_bytes(),
                Err(_) => fs::read(&path).unwrap(),
            };
            let name = path.strip_prefix(root).unwrap().display().to_string();
            let mode = metadata.mode();
            files.insert(name, File { mode, content });
        }
    }
    files
}

fn play(rounds: &[Round], is_large: bool) {
    let rig = Rig::new([]);
    rig.commit(&[(".gitignore", "build\n*.log\n"), ("a/b", "one\n"), ("c", "one\n")]);
    if is_large {
        make_large(&rig);
    }
    let mut client = rig.start(&[]);
    for round in rounds {
        rig.command("sh").args(["-c", &round.by_user]).output().unwrap();
        let before = snapshot(&rig.work);
        let reported = changed_by(&rig, &mut client, &round.by_model);
        let after = snapshot(&rig.work);
        let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        let changed = names.into_iter().filter(|name| before.get(*name) != after.get(*name));
        assert_eq!(reported, Vec::from_iter(changed.cloned()), "{round:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 40, ..seeded(6) })]

    #[test]
    fn a_large_project_has_exact_changes(rounds in prop::collection::vec(any_round(), 12)) {
        play(&rounds, true);
    }

    #[test]
    fn a_small_project_has_exact_changes(rounds in prop::collection::vec(any_round(), 6)) {
        play(&rounds, false);
    }
}
