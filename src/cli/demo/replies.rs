//! What the scripted model of the demo says.

use serde_json::{Value, json};

/// The replies in order, as a session file for the replay provider.
pub(super) fn session_file() -> String {
    let run_tests = json!({"command": "bash test.sh"});
    let fix = json!({
        "path": "slug.sh",
        "edits": [{"oldText": "tr -c 'a-z0-9' '-'", "newText": "tr -cs 'a-z0-9' '-'"}],
    });
    let lines = [
        reply(&[text("First I will see what fails."), call("call_1", "bash", &run_tests)]),
        reply(&[
            call("call_2", "read", &json!({"path": "README.md"})),
            call("call_3", "read", &json!({"path": "slug.sh"})),
            call("call_4", "read", &json!({"path": "test.sh"})),
        ]),
        reply(&[
            text("Each separator becomes its own hyphen. A run of them should become one."),
            call("call_5", "edit", &fix),
        ]),
        reply(&[call("call_6", "bash", &run_tests)]),
        reply(&[text(
            "slug turned each separator into a hyphen, so runs of them were kept. tr now squeezes them, and all tests pass.",
        )]),
        reply(&[text("The failing test is fixed, with a one-line change in slug.sh.")]),
    ];
    lines.concat()
}

/// One line of the session file.
fn reply(content: &[Value]) -> String {
    let entry = json!({"type": "message", "message": {"role": "assistant", "content": content}});
    format!("{entry}\n")
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn call(id: &str, tool: &str, arguments: &Value) -> Value {
    json!({"type": "toolCall", "id": id, "name": tool, "arguments": arguments})
}
