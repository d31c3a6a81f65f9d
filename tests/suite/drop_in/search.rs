//! The `grep`, `find` and `ls` tools.

use super::*;

#[test]
fn they_are_opt_in() {
    let rig = Rig::new([]);
    for (flags, tools) in [
        (&[][..], "read bash edit write"),
        (&["--tools", "read,grep,find,ls", "-xt", "find"], "read grep ls"),
    ] {
        rig.start(flags).ask("go");
        assert_eq!(rig.model.last().tools().join(" "), tools);
    }
}

#[test]
fn they_search_what_git_does_not_ignore() {
    let rig = Rig::new([]);
    for (name, content) in [
        (".gitignore", "build/\n"),
        (".hidden", "needle\n"),
        ("build/out.rs", "needle\n"),
        ("blob.bin", "needle\0\0\x01"),
        ("src/a.rs", "one\r\nneedle\r\nthree\r\n"),
        ("src/deep/b.rs", "Needle (x)"),
    ] {
        rig.put(name, content);
    }
    let mut client = rig.start(&["--tools", "grep,find,ls"]);
    let mut run = |tool: &str, arguments: Value| {
        rig.model.script([call(tool, arguments)]);
        client.ask("go").messages("toolResult").remove(0)
    };
    let both = ".hidden:1: needle\nsrc/a.rs:2: needle";
    for (tool, arguments, expected) in [
        ("grep", json!({"pattern": "^needle$"}), both),
        ("grep", json!({"pattern": "needle", "glob": "", "path": ""}), both),
        (
            "grep",
            json!({"pattern": "needle", "glob": "!src"}),
            ".hidden:1: needle",
        ),
        (
            "grep",
            json!({"pattern": "needle (", "literal": true, "ignoreCase": true}),
            "src/deep/b.rs:1: Needle (x)",
        ),
        (
            "grep",
            json!({"pattern": "needle", "path": "src/a.rs", "context": 1}),
            "a.rs-1- one\na.rs:2: needle\na.rs-3- three",
        ),
        (
            "grep",
            json!({"pattern": "needle", "path": "build"}),
            "out.rs:1: needle",
        ),
        ("grep", json!({"pattern": "refs/heads"}), "No matches found"),
        ("find", json!({"pattern": "*.rs"}), "src/a.rs\nsrc/deep/b.rs"),
        ("find", json!({"pattern": rig.work.join("src/*.rs")}), "src/a.rs"),
        ("find", json!({"pattern": "/src/*.rs"}), "src/a.rs"),
        (
            "find",
            json!({"pattern": "deep/*.rs"}),
            "No files found matching pattern",
        ),
        ("find", json!({"pattern": "deep/"}), "src/deep/"),
        ("ls", json!({"path": "src"}), "a.rs\ndeep/"),
    ] {
        assert_eq!(
            text_of(&run(tool, arguments.clone())["content"]),
            expected,
            "{tool} {arguments}"
        );
    }
    assert_eq!(
        run("grep", json!({"pattern": "needle", "limit": 1}))["details"],
        json!({"matchLimitReached": 1})
    );
    for (tool, arguments) in [
        ("grep", json!({"pattern": "("})),
        ("find", json!({})),
        ("find", json!({"pattern": rig.root.join("home/*")})),
        ("ls", json!({"path": "absent"})),
    ] {
        assert_eq!(run(tool, arguments)["isError"], true);
    }
}
