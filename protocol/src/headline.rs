//! The few words that follow a tool's name wherever a call is listed.

use serde_json::Value;

use super::{Object, json};

/// The arguments that say what a call is about, in the order that they are shown: `command` for bash, `pattern` for
/// searches, `path` for the file tools, `task` for boomerang and todo, and `query` for recall. They are looked up
/// by name, so an extension's tool that uses these names gets the same headline.
const SUBJECT_ARGUMENTS: [&str; 5] = ["command", "pattern", "path", "task", "query"];

/// What a call is about. Without a subject that is its operation (`op`), or else all of its arguments as JSON.
///
/// The text may be long and have several lines. Cutting it to size is left to the caller.
pub fn call_headline(arguments: &Object) -> String {
    let mut subjects = Vec::new();
    for name in SUBJECT_ARGUMENTS {
        if let Some(Value::String(subject)) = arguments.get(name) {
            subjects.push(subject.as_str());
        }
    }
    if !subjects.is_empty() {
        subjects.join(" ")
    } else if let Some(Value::String(operation)) = arguments.get("op") {
        operation.clone()
    } else if arguments.is_empty() {
        String::new()
    } else {
        json::to_string(arguments)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_is_named_by_its_subjects_or_else_by_what_it_has() {
        let cases = [
            (json!({"command": "ls -l", "timeout": 5}), "ls -l"),
            (json!({"path": "src", "pattern": "TODO"}), "TODO src"),
            (json!({"op": "done", "task": "Fix it"}), "Fix it"),
            (json!({"op": "init", "items": ["Fix it"]}), "init"),
            (json!({"city": "Oslo"}), r#"{"city":"Oslo"}"#),
            (json!({"path": 7}), r#"{"path":7}"#),
            (json!({}), ""),
        ];
        for (arguments, expected) in cases {
            assert_eq!(call_headline(arguments.as_object().unwrap()), expected);
        }
    }
}
