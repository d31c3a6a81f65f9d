//! What follows `/boomerang`.

use super::*;

const CHAIN: &str = "Invalid chain syntax";
const COUNT: &str = "--rethrow requires a count (1-999)";
const USAGE: &str = "Usage: /boomerang";
const VERIFY: &str = "--verify requires a command";

/// The input, and either the prompts that the model gets or the start of the error.
const CASES: &[(&str, Result<&[&str], &str>)] = &[
    ("", Err(USAGE)),
    ("tidy \"a b\"", Ok(&["tidy \"a b\""])),
    ("anchor the footer", Ok(&["anchor the footer"])),
    ("auto format it", Ok(&["auto format it"])),
    ("tool tips are cut off", Ok(&["tool tips are cut off"])),
    ("/t a \"b c\"", Ok(&["t(a|b c|)"])),
    ("/t a\"b c\"d ''", Ok(&["t(a\"b|c\"d|)"])),
    ("/t a '' e", Ok(&["t(a||e)"])),
    ("/t it's ok", Ok(&["t(it's|ok|)"])),
    ("/t a -- b", Ok(&["t(a|--|b)"])),
    ("/t $2 $$ $&", Ok(&["t($2|$$|$&)"])),
    ("/sub/v x", Ok(&["v(x)"])),
    ("/sub\\v x", Ok(&["v(x)"])),
    ("/sub/../t", Err("Template \"sub/../t\" not found")),
    ("/../t", Err("Template \"../t\" not found")),
    ("//t", Err("Template \"/t\" not found")),
    ("/t->/u", Err("Template \"t->/u\" not found")),
    ("/t -> /nil", Err("Template \"nil\" not found")),
    ("/bare", Err("Template \"bare\" is empty")),
    ("/folder", Err("Failed to read template")),
    ("/t a -> /u -- g h", Ok(&["t(a||)", "u(g|h|)"])),
    ("/t \"->\" /u", Ok(&["t(||)", "u(||)"])),
    ("/t ->", Err(CHAIN)),
    ("/t -> tidy", Err(CHAIN)),
    ("mv a -> /srv", Ok(&["mv a -> /srv"])),
    ("a -> b", Ok(&["a -> b"])),
    ("--rethrow 2 tidy   up", Ok(&["tidy   up"; 2])),
    ("one\n  --fresh two\n\tthree", Ok(&["one\n  two\n\tthree"])),
    ("/t --rethrow 2 x -> /u", Ok(&["t(x||)", "u(||)", "t(x||)", "u(||)"])),
    ("tidy --rethrow", Err(COUNT)),
    ("tidy --rethrow 1000", Err(COUNT)),
    ("tidy --rethrow \"2\"", Err(COUNT)),
    ("tidy --rethrow 0 --loop 2", Err(COUNT)),
    ("tidy --rethrow=2", Ok(&["tidy --rethrow=2"])),
    ("--rethrow 2", Err(USAGE)),
    ("\"x --rethrow 2\"", Ok(&["\"x --rethrow 2\""])),
    (
        "/t -> /u -- g --rethrow 2",
        Ok(&["t(g|--rethrow|2)", "u(g|--rethrow|2)"]),
    ),
    ("tidy --rethrow 2 --rethrow 3", Ok(&["tidy --rethrow 3"; 2])),
    ("tidy --loop=2", Ok(&["tidy"; 2])),
    ("tidy --loop 0", Err("--loop requires a count (1-999)")),
    ("tidy --loop 0 --loop 2", Ok(&["tidy"; 2])),
    ("tidy --loop 5 --rethrow 2", Ok(&["tidy"; 2])),
    ("tidy --verify", Err(VERIFY)),
    ("tidy --verify cargo test", Err(VERIFY)),
    ("tidy --verify cargo --offline test", Err(VERIFY)),
    ("tidy --verify true --rethrow 2", Ok(&["tidy"])),
    ("--verify true tidy up", Ok(&["tidy up"])),
    ("tidy --verify 'test -d .' up", Ok(&["tidy up"])),
];

#[test]
fn each_input_gives_its_prompts_or_its_error() {
    let rig = Rig::new([]);
    for (name, body) in [
        ("t", "t($1|$2|$3)"),
        ("u", "u($1|$2|$3)"),
        ("sub/v", "v($@)"),
        ("bare", "$@"),
    ] {
        template(&rig, name, body);
    }
    template(&rig, "folder.md/inner", "text");
    let mut client = rig.start(&[]);
    for (input, expected) in CASES {
        let (message, asked) = (format!("/boomerang {input}"), rig.model.requests().len());
        match expected {
            Ok(prompts) => assert_eq!(client.ask(&message).said("user"), *prompts, "{input}"),
            Err(start) => {
                assert_contains(&refusal_of(&mut client, &message), &format!(": {start}"));
                assert_eq!(rig.model.requests().len(), asked, "{input}");
            }
        }
    }
}

#[test]
fn a_chain_can_be_given_as_data() {
    let rig = Rig::new([]);
    template(&rig, "sub/t", "t($1|$2)");
    let mut client = rig.start(&[]);
    let steps = json!([{"template": "/sub/t", "args": ["a \"b", "->"]}, {"text": "/srv is full --rethrow 9"}]);
    let records = client.run("boomerang", json!({"steps": steps}));
    assert_eq!(records.said("user"), ["t(a \"b|->)", "/srv is full --rethrow 9"]);
    for (fields, problem) in [
        (json!({"steps": []}), "must not be empty"),
        (
            json!({"steps": [{"template": "t", "text": "x"}]}),
            "either a template or a text",
        ),
        (json!({"steps": steps, "task": "x"}), "not both"),
        (json!({"task": "x", "rethrow": 0}), "requires a count"),
    ] {
        assert_contains(&client.refused("boomerang", fields), problem);
    }
}
