//! The user and the model take turns changing a workspace at random. Every checkpoint gives it back as it was.

use proptest::prelude::*;

use super::*;

/// Few, so that operations meet. Any of them can become a file, a folder or a link.
const PATHS: [&str; 10] = [
    "a",
    "b",
    "c",
    "a/a",
    "a/b",
    "b/a",
    "a/a/a",
    ".env",
    "'two words'",
    "$'not\\xfftext'",
];
/// `$1` and `$2` are paths. Many of these fail, which is fine.
const OPERATIONS: [&str; 28] = [
    "echo one > $1",
    "echo two > $1",
    "echo more >> $1",
    "seq 20000 > $1",
    ": > $1",
    "rm -rf $1",
    "rm -rf $1; mkdir -p $1/a; echo new > $1/b",
    "mkdir -p $1/a/b",
    "mv $1 $2",
    "mv $1 swap && { mv $2 $1; mv swap $2; }",
    "cp -RP $1 copy && rm -rf $2 && mv copy $2",
    "chmod 700 $1",
    "chmod 755 $1",
    "rm -rf $2; ln -s $PWD/$1 $2",
    "test -f $1 && ln -L $1 $2",
    "git add -A",
    "git checkout -q .",
    "git clean -qfdx",
    "git add -A; git commit -qm work",
    "git stash -q",
    "git stash -qu",
    "git stash pop -q",
    "git stash clear",
    "git reset -q --hard HEAD~",
    "git switch -qC other",
    "git tag -f mark",
    "git gc -q --prune=now",
    "rm -rf .git; git init -q",
];
/// The operations after these move refs. The user leaves them to the model, since a rewind keeps the user's refs.
const USER_OPERATIONS: usize = 18;

#[derive(Debug)]
struct Round {
    by_user: String,
    by_model: String,
}

fn any_script(operations: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    let path = || prop::sample::select(&PATHS[..]);
    let line = (prop::sample::select(operations), path(), path())
        .prop_map(|(operation, first, second)| operation.replace("$1", first).replace("$2", second));
    prop::collection::vec(line, 0..most)
        .prop_map(|lines| format!("set +e; exec 2>/dev/null\n{}\ntrue", lines.join("\n")))
}

fn any_rounds() -> impl Strategy<Value = Vec<Round>> {
    let by_user = any_script(&OPERATIONS[..USER_OPERATIONS], 5);
    let round = (by_user, any_script(&OPERATIONS, 10)).prop_map(|(by_user, by_model)| Round { by_user, by_model });
    prop::collection::vec(round, 5)
}

fn play(rounds: &[Round]) {
    let rig = Rig::new([]);
    rig.commit(&[("a/b", "one\n"), ("c", "one\n"), (".gitignore", "/.env\n!/.env/\n")]);
    let mut client = rig.start(FULL_ACCESS);
    let mut history = Vec::new();
    for (number, round) in rounds.iter().enumerate() {
        shell(&rig, &round.by_user);
        let before = contents(&rig.work);
        // The last line makes sure that the run changes something.
        run_command(&rig, &mut client, &format!("{}\necho {number} > round", round.by_model));
        let after = contents(&rig.work);

        let rewound = client.get("rewind");
        assert_same(&rig.work, &before);
        client.data("rewind", json!({"checkpointId": rewound["undoCheckpointId"]}));
        assert_same(&rig.work, &after);
        history.push((text_of(&rewound["checkpointId"]), before));
    }
    client.end();
    for (id, before) in &history {
        assert_eq!(rig.run(&["undo", id], "").status, 0);
        assert_same(&rig.work, before);
    }
}

/// Without rewinds in between, each checkpoint of a watched project is made from the watcher's events alone.
fn play_then_go_back(rounds: &[Round]) {
    let rig = Rig::new([]);
    for number in 0..510 {
        rig.put(format!("bulk/{number}"), "x");
    }
    rig.commit(&[("a/b", "one\n"), ("c", "one\n"), (".gitignore", "/.env\n!/.env/\n")]);
    let mut client = rig.start(FULL_ACCESS);
    let mut history = Vec::new();
    for (number, round) in rounds.iter().enumerate() {
        shell(&rig, &round.by_user);
        history.push(contents(&rig.work));
        run_command(&rig, &mut client, &format!("{}\necho {number} > round", round.by_model));
    }
    for before in history.iter().rev() {
        client.get("rewind");
        assert_same(&rig.work, before);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 20, ..seeded(5) })]

    #[test]
    fn every_rewind_and_its_undoing_is_exact(rounds in any_rounds()) {
        play(&rounds);
    }

    #[test]
    fn a_watched_project_goes_back_run_by_run(rounds in any_rounds()) {
        play_then_go_back(&rounds);
    }
}
