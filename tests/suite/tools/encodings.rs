//! Files with a byte order mark, in an unknown encoding, or with a stray NUL.

use super::*;

fn with_grep() -> (Rig, Client) {
    let rig = Rig::new([]);
    let agent = rig.start(&["--tools", "+grep"]);
    (rig, agent)
}

fn grep(pattern: &str) -> Reply {
    call("grep", json!({"pattern": pattern}))
}

#[test]
fn a_file_with_a_byte_order_mark_is_read_searched_and_saved_in_its_encoding() {
    let (rig, mut agent) = with_grep();
    let encoders: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encoders {
        let path = rig.put("file", encode("\u{feff}é 😀\r\nend\r\n"));
        assert_eq!(run(&rig, &mut agent, read("file"))["text"], "é 😀\r\nend\r\n");
        assert_eq!(run(&rig, &mut agent, grep("^é"))["text"], "file:1: é 😀");
        for (call, expected) in [
            (edit("file", "😀\n", "😁\n語\n"), "\u{feff}é 😁\r\n語\r\nend\r\n"),
            (write("file", "ü"), "\u{feff}ü"),
            (write("file", "\u{feff}ö"), "\u{feff}ö"),
        ] {
            run(&rig, &mut agent, call);
            assert_eq!(std::fs::read(&path).unwrap(), encode(expected));
        }
    }
}

#[test]
fn every_tool_says_that_a_file_is_not_utf8() {
    let (rig, mut agent) = with_grep();
    rig.put("file", b"noir caf\xe9");
    for call in [read("file"), grep("noir"), grep("café"), write("file", "thé")] {
        says(&run(&rig, &mut agent, call), false, "not UTF-8");
    }
}

#[test]
fn one_nul_does_not_make_a_file_binary() {
    let (rig, mut agent) = with_grep();
    rig.put("file", "glue = '\0';\n");
    for call in [read("file"), grep("glue")] {
        says(&run(&rig, &mut agent, call), false, "glue = '\0';");
    }
    says(
        &run(&rig, &mut agent, edit("file", "glue", "join")),
        false,
        "Successfully",
    );
}

#[test]
fn grep_finds_a_line_far_into_a_file_with_its_context() {
    let (rig, mut agent) = with_grep();
    rig.put("file", "filler\r\n".repeat(20_000) + "a\rb\nhit\nhit\nc\nd\n");
    let search = call("grep", json!({"pattern": "^hit$", "context": 1, "limit": 2}));
    let expected = "file-20001- a\rb\nfile:20002: hit\nfile:20003: hit\nfile-20004- c";
    assert_eq!(run(&rig, &mut agent, search)["text"], expected);
}
