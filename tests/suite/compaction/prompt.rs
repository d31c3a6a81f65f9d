//! The blocks of the system prompt, and its size.

use super::*;

const MINIMAL: [&str; 2] = ["identity", "basics"];
const DISCIPLINED: [&str; 8] = [
    "intent",
    "parallel",
    "exploration",
    "verification",
    "tests",
    "hard-blocks",
    "anti-patterns",
    "todo",
];

fn blocks(client: &mut Client) -> Vec<String> {
    let context = client.get("get_context");
    let sources = context["parts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|part| text_of(&part["source"]));
    sources
        .filter_map(|source| source.strip_prefix("block:").map(String::from))
        .collect()
}

#[test]
fn each_profile_stays_within_its_tokens_on_every_api() {
    for api in Api::ALL {
        let rig = Rig::with(api, WINDOW);
        for (profile, limit, has_todo) in [("minimal", 1000, false), ("disciplined", 2200, true)] {
            rig.start(&["--profile", profile]).ask("hi");
            let request = rig.model.last();
            assert!(request.tokens() <= limit, "{profile} on {api:?}: {}", request.tokens());
            assert_eq!(request.tools().contains(&"todo".into()), has_todo);
        }
    }
}

#[test]
fn the_flag_beats_the_setting() {
    let rig = Rig::new([]);
    assert_eq!(blocks(&mut rig.start(&[])), MINIMAL);
    rig.settings(json!({"profile": "disciplined"}));
    assert_eq!(blocks(&mut rig.start(&[])), [&MINIMAL[..], &DISCIPLINED].concat());
    assert_eq!(blocks(&mut rig.start(&["--profile", "minimal"])), MINIMAL);
}

#[test]
fn blocks_are_switched_singly() {
    let rig = Rig::new([]);
    rig.settings(json!({"promptBlocks": {"tests": true, "intent": true, "basics": false}}));
    let mut client = rig.start(&["--prompt-blocks", "-intent,+parallel,+nonsense"]);
    assert_eq!(blocks(&mut client), ["identity", "parallel", "tests"]);
    client.ask("hi");
    assert_contains(&rig.model.last().text(), "A flaky test");
    assert_lacks(&rig.model.last().text(), "Intent.");
    assert_contains(&client.stderr(), "no prompt block named nonsense");
}

#[test]
fn an_own_prompt_replaces_the_minimal_blocks_and_the_todo_block_needs_its_tool() {
    let flags = [
        "--profile",
        "disciplined",
        "--system-prompt",
        "Be a poet.",
        "--tools",
        "-todo",
    ];
    assert_eq!(blocks(&mut Rig::new([]).start(&flags)), DISCIPLINED[..7]);
}
