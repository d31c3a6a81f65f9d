//! Which file a name means.

use super::*;

#[test]
fn the_name_as_given_wins_over_its_variants() {
    let (rig, mut agent) = started();
    for (given, variant) in [
        ("@app/x.ts", "app/x.ts"),
        ("a\u{a0}b", "a b"),
        ("cafe\u{301}", "caf\u{e9}"),
    ] {
        rig.put(variant, "variant");
        says(&run(&rig, &mut agent, read(given)), false, "variant");
        rig.put(given, "as-given");
        run(&rig, &mut agent, edit(given, "as-given", "edited"));
        assert_eq!([rig.get(given), rig.get(variant)], ["edited", "variant"]);
    }
    rig.put("app/y.ts", "variant");
    run(&rig, &mut agent, write("@app/y.ts", "new"));
    assert_eq!([rig.get("@app/y.ts"), rig.get("app/y.ts")], ["new", "variant"]);
}

#[test]
fn a_working_folder_that_comes_and_goes_is_named_and_then_used() {
    let (rig, mut agent) = started();
    agent.get("get_state");
    std::fs::remove_dir_all(&rig.work).unwrap();
    for call in [bash("true"), write("a", "x")] {
        says(&run(&rig, &mut agent, call), true, rig.work.to_str().unwrap());
    }
    std::fs::create_dir(&rig.work).unwrap();
    run(&rig, &mut agent, bash("echo back > a"));
    assert_eq!(rig.get("a"), "back\n");
}

#[test]
fn a_change_never_goes_to_a_look_alike() {
    let (rig, mut agent) = started();
    for (given, other) in [
        ("@types/x.ts", "types/x.ts"),
        ("a\u{3000}b", "a b"),
        ("caf\u{e9}", "cafe\u{301}"),
        ("it's 9 am.txt", "it’s 9\u{202f}am.txt"),
    ] {
        rig.put(other, "other");
        says(&run(&rig, &mut agent, read(given)), false, "does not exist. This is");
        says(&run(&rig, &mut agent, edit(given, "other", "x")), true, "If you mean");
        says(&run(&rig, &mut agent, write(given, "new")), false, "a new file");
        assert_eq!([rig.get(given), rig.get(other)], ["new", "other"]);
    }
}

#[test]
fn the_rules_judge_the_path_that_is_written() {
    let rig = Rig::new([]);
    rig.put("open/file", "kept");
    let mut agent = rig.start(&["--permission", "edit:*=deny,edit:open/*=allow"]);
    let url = format!("file://{}/open/../closed", rig.work.display());
    for name in ["@open/file", &url] {
        says(&run(&rig, &mut agent, write(name, "new")), true, "Permission denied");
    }
    let url = format!("file://{}/open/a%20b", rig.work.display());
    run(&rig, &mut agent, write(&url, "new"));
    assert_eq!(rig.get("open/a b"), "new");
}
