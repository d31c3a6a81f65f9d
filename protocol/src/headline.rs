//! The few words that follow a tool's name wherever a call is listed.

use serde_json::Value;

use super::{Object, json};

/// The arguments that say what a call is about if its tool declares none, in the order that they are shown: `command`
/// for bash, `pattern` for searches, `path` for the file tools, `task` for boomerang and todo, and `query` for recall.
/// They go by name alone, so they also serve for pi's sessions, and for a call whose tool is gone.
const SUBJECT_ARGUMENTS: [&str; 5] = ["command", "pattern", "path", "task", "query"];

/// The values of the arguments that a tool has named for its headline. `None` if the call has none of them.
pub fn declared_headline(names: &[String], arguments: &Object) -> Option<String> {
    let mut values = Vec::new();
    for name in names {
        match arguments.get(name) {
            None | Some(Value::Null) => {}
            Some(Value::String(text)) => values.push(text.clone()),
            Some(other) => values.push(json::to_string(other)),
        }
    }
    (!values.is_empty()).then(|| values.join(" "))
}

/// What a call is about: the `declared` headline of its event or its result, or else its subject. Without a subject
/// that is its operation (`op`), or else all of its arguments as JSON.
///
/// The text may be long and have several lines. Cutting it to size is left to the caller.
pub fn call_headline(declared: Option<&str>, arguments: &Object) -> String {
    if let Some(declared) = declared {
        return declared.to_owned();
    }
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
            assert_eq!(call_headline(None, arguments.as_object().unwrap()), expected);
        }
    }
}
