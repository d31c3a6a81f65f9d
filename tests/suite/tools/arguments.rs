//! Arguments as models really send them.

use super::*;

#[test]
fn loose_types_and_other_agents_names_are_taken() {
    let rig = Rig::new([]);
    rig.put("it's/list", "ant\nbee\ncat\n");
    let mut agent = rig.start(&["--tools", "+grep,+find,+ls,+todo"]);
    let list = "it's/list";
    for (tool, arguments, expected) in [
        ("read", json!({"path": list, "offset": "3", "limit": null}), "cat\n"),
        (
            "read",
            json!({"filePath": list, "start_line": 2, "end_line": "2"}),
            "bee\n\n[Lines 2-2",
        ),
        (
            "bash",
            json!({"cmd": "ls", "workdir": "it's", "timeout": "60"}),
            "list\n",
        ),
        (
            "bash",
            json!({"command": ["bash", "-lc", "echo hi"], "timeout_ms": 60000}),
            "hi\n",
        ),
        (
            "grep",
            json!({"query": "BEE", "-i": "true", "glob": null}),
            "it's/list:2: bee",
        ),
        ("read", json!({"path": list, "view_range": [3, -1]}), "cat\n"),
        (
            "bash",
            json!({"command": "[ . -ef ~ ] && echo home", "cwd": "~", "timeout": "1m"}),
            "home\n",
        ),
        ("find", json!({"glob": "l*", "directory": "it's"}), "list"),
        ("ls", json!({"dir_path": "it's", "limit": ""}), "list"),
        ("write", json!({"file_path": "new", "contents": 7}), "Successfully"),
    ] {
        let result = run(&rig, &mut agent, call(tool, arguments));
        assert!(result["text"].as_str().unwrap().starts_with(expected), "{result:#}");
    }
    let todo = call(
        "todo",
        json!({"op": "init", "items": "[\"One\", \"Two\"]", "task": null}),
    );
    let tasks = json!([{"content": "One"}, {"content": "Two"}]);
    assert_has(
        &run(&rig, &mut agent, todo)["details"],
        json!({"phases": [{"tasks": tasks}]}),
    );
}

#[test]
fn edits_are_taken_under_other_names_and_as_loose_json() {
    let (rig, mut agent) = started();
    for (mut arguments, expected) in [
        (json!({"old_string": "b", "new_string": "c"}), "a\nc\na\n"),
        (json!({"old_str": "a", "new_str": "", "replace_all": "true"}), "\nb\n\n"),
        (
            json!({"edits": [{"old_text": "a", "new_text": "c", "replace_all": true}]}),
            "c\nb\nc\n",
        ),
        (
            json!({"edits": "[{\"oldText\": \"a\nb\", \"newText\": \"\\d\"}]"}),
            "\\d\na\n",
        ),
        (
            json!({"edits": ["{\"oldString\": \"b\", \"newString\": \"c\"}"], "oldText": ""}),
            "a\nc\na\n",
        ),
    ] {
        rig.put("file", "a\nb\na\n");
        arguments["file_path"] = "file".into();
        says(&run(&rig, &mut agent, call("edit", arguments)), false, "Successfully");
        assert_eq!(rig.get("file"), expected);
    }
}

#[test]
fn rules_and_events_see_the_arguments_that_the_tool_gets() {
    let rig = Rig::new([]);
    rig.put("secret", "kept");
    let mut agent = rig.start(&["--permission", "read:secret=deny,edit:secret=deny,bash:rm *=deny"]);
    for (tool, sent, seen) in [
        (
            "read",
            json!({"file_path": "secret", "path": null}),
            json!({"path": "secret"}),
        ),
        (
            "write",
            json!({"filename": "secret", "text": ""}),
            json!({"path": "secret", "content": ""}),
        ),
        ("bash", json!({"cmd": "rm secret"}), json!({"command": "rm secret"})),
    ] {
        rig.model.script([call(tool, sent.clone())]);
        let records = agent.ask("Use the tool.");
        assert_eq!(records.one("tool_execution_start")["args"], seen);
        assert_contains(&records.said("toolResult")[0], "Permission denied");
        assert_eq!(records.messages("assistant")[0]["content"][0]["arguments"], sent);
    }
    assert_eq!(rig.get("secret"), "kept");
}

#[test]
fn a_registered_tool_gets_the_types_that_its_schema_names() {
    let sent = json!({"days": "3", "cities": "[\"Oslo\"]", "unit": null, "cmd": "7"});
    let rig = Rig::new([call("weather", sent)]);
    let mut agent = rig.start(&[]);
    let properties = json!({"days": {"type": "integer"}, "cities": {"type": "array"}, "unit": {"type": "string"}});
    let parameters = json!({"type": "object", "properties": properties});
    agent.data(
        "register_tool",
        json!({"name": "weather", "description": "The weather.", "parameters": parameters}),
    );
    agent.data("prompt", json!({"message": "Weather?"}));
    assert_eq!(
        agent.event("tool_request")["args"],
        json!({"days": 3, "cities": ["Oslo"], "cmd": "7"})
    );
}
