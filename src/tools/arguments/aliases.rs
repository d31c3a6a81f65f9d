//! Translates the arguments that models have learnt from other agents' tools into those of the built-in ones.

use serde_json::Value;

use super::coercion::{is_same_name, to_boolean, to_list, to_number, to_object};
use crate::protocol::{Object, ToolCall};
use crate::tools::Builtin;

// Each list starts with the name that the tool takes. Case and separators do not matter.
const FILE: &[&str] = &["path", "file_path", "file", "filename", "target_file", "absolute_path"];
const FOLDER: &[&str] = &[
    "path",
    "dir_path",
    "directory",
    "dir",
    "folder",
    "target_directory",
    "file_path",
];
const OFFSET: &[&str] = &["offset", "start_line", "line_offset"];
const LINE_LIMIT: &[&str] = &["limit", "max_lines", "num_lines", "line_count"];
const CONTENT: &[&str] = &["content", "contents", "file_text", "file_content", "text"];
const EDITS: &[&str] = &["edits", "replacements", "changes"];
const OLD_TEXT: &[&str] = &["oldText", "old_string", "old_str", "old", "search"];
const NEW_TEXT: &[&str] = &["newText", "new_string", "new_str", "new", "replace", "replacement"];
const REPLACE_ALL: &[&str] = &["replaceAll"];
const COMMAND: &[&str] = &["command", "cmd", "script"];
const TIMEOUT: &[&str] = &["timeout", "timeout_seconds", "timeout_secs"];
const REGEX: &[&str] = &["pattern", "regex", "query"];
const FILE_FILTER: &[&str] = &["glob", "include", "include_pattern", "file_pattern"];
const IGNORE_CASE: &[&str] = &["ignoreCase", "case_insensitive", "-i"];
const CONTEXT: &[&str] = &["context", "context_lines", "-C"];
const GLOB: &[&str] = &["pattern", "glob", "glob_pattern"];
const RESULT_LIMIT: &[&str] = &["limit", "head_limit", "max_results"];

/// The file that a call names, in a stored reply whose arguments are still as the model sent them.
pub fn path_argument(call: &ToolCall) -> Option<&str> {
    call.argument(find_key(&call.arguments, FILE)?)
}

pub(super) fn translate(tool: Builtin, args: &mut Object) {
    match tool {
        Builtin::Read => {
            rename(args, &[FILE, OFFSET, LINE_LIMIT]);
            translate_view_range(args);
            translate_end_line(args);
        }
        Builtin::Bash => {
            rename(args, &[COMMAND, TIMEOUT]);
            translate_milliseconds(args);
            translate_duration(args);
            translate_argv(args);
            translate_working_folder(args);
        }
        Builtin::Edit => {
            rename(args, &[FILE, EDITS]);
            gather_edits(args);
        }
        Builtin::Write => rename(args, &[FILE, CONTENT]),
        Builtin::Grep => rename(args, &[REGEX, FOLDER, FILE_FILTER, IGNORE_CASE, CONTEXT, RESULT_LIMIT]),
        Builtin::Find => rename(args, &[GLOB, FOLDER, RESULT_LIMIT]),
        Builtin::Ls => rename(args, &[FOLDER, RESULT_LIMIT]),
    }
}

/// The key under which the first of `names` that has a value was sent.
fn find_key<'a>(args: &'a Object, names: &[&str]) -> Option<&'a str> {
    for name in names {
        // The exact spelling wins over one in another case or with other separators.
        if let Some((key, value)) = args.get_key_value(*name)
            && !value.is_null()
        {
            return Some(key);
        }
        for (key, value) in args {
            if !value.is_null() && is_same_name(key, name) {
                return Some(key);
            }
        }
    }
    None
}

fn take(args: &mut Object, names: &[&str]) -> Option<Value> {
    let key = find_key(args, names)?.to_owned();
    args.shift_remove(&key)
}

/// Moves the value of each alias to the first name of its list.
fn rename(args: &mut Object, alias_lists: &[&[&str]]) {
    for names in alias_lists {
        let own_name = names[0];
        if find_key(args, names) != Some(own_name)
            && let Some(value) = take(args, names)
        {
            args.insert(own_name.into(), value);
        }
    }
}

fn number_argument(args: &Object, names: &[&str]) -> Option<f64> {
    to_number(&args[find_key(args, names)?])?.as_f64()
}

/// `view_range` holds the first and the last line, or -1 for the end of the file.
fn translate_view_range(args: &mut Object) {
    if let Some(Value::Array(range)) = take(args, &["view_range"])
        && let [first, last] = &range[..]
    {
        args.insert("offset".into(), first.clone());
        args.insert("end_line".into(), last.clone());
    }
}

fn translate_end_line(args: &mut Object) {
    let first = number_argument(args, OFFSET).unwrap_or(1.0).max(1.0);
    if let Some(last) = number_argument(args, &["end_line"])
        && last >= first
        && number_argument(args, LINE_LIMIT).is_none()
    {
        args.insert("limit".into(), (last - first + 1.0).into());
    }
}

fn translate_milliseconds(args: &mut Object) {
    if let Some(milliseconds) = number_argument(args, &["timeout_ms"])
        && number_argument(args, TIMEOUT).is_none()
    {
        args.insert("timeout".into(), (milliseconds / 1000.0).into());
    }
}

/// Reads a timeout such as `30s` or `2m`.
fn translate_duration(args: &mut Object) {
    if let Some(Value::String(text)) = args.get("timeout")
        && let Ok(duration) = text.parse::<jiff::SignedDuration>()
    {
        args.insert("timeout".into(), duration.as_secs_f64().into());
    }
}

/// Takes the script out of `["bash", "-lc", script]`. Any other list could be words or commands, and is refused later.
fn translate_argv(args: &mut Object) {
    if let Some(Value::Array(argv)) = args.get("command")
        && let [shell, flag, script] = &argv[..]
        && matches!(shell.as_str(), Some("bash" | "sh" | "/bin/bash" | "/bin/sh"))
        && matches!(flag.as_str(), Some("-c" | "-lc"))
    {
        args.insert("command".into(), script.clone());
    }
}

/// Moves the folder into the command, where the permission rules see it. Ignoring it would run the command elsewhere.
fn translate_working_folder(args: &mut Object) {
    let Some(Value::String(folder)) = take(args, &["cwd", "workdir", "working_directory", "dir_path", "directory"])
    else {
        return;
    };
    if let Some(Value::String(command)) = args.get_mut("command")
        && !matches!(folder.as_str(), "" | ".")
    {
        // The shell expands a `~` only outside the quotes.
        let (home, rest) = match folder.strip_prefix("~/") {
            Some(rest) => ("~/", rest),
            None if folder == "~" => ("~/", ""),
            None => ("", folder.as_str()),
        };
        let quoted = rest.replace('\'', r"'\''");
        *command = format!("cd {home}'{quoted}' || exit\n{command}");
    }
}

/// Makes one list of the edits, which may also come singly, as JSON text, or beside `path`.
fn gather_edits(args: &mut Object) {
    let mut edits = args.get("edits").and_then(to_list).unwrap_or_default();
    let replace_all = take(args, REPLACE_ALL);
    if let Some(old_text) = take(args, OLD_TEXT) {
        // Some models fill every argument that they know with an empty string.
        let is_filler = old_text == "" && !edits.is_empty();
        let mut edit = Object::from_iter([("oldText".into(), old_text)]);
        if let Some(new_text) = take(args, NEW_TEXT) {
            edit.insert("newText".into(), new_text);
        }
        if !is_filler {
            edits.push(edit.into());
        }
    }
    for edit in &mut edits {
        let Some(mut fields) = to_object(edit) else {
            continue;
        };
        rename(&mut fields, &[OLD_TEXT, NEW_TEXT]);
        if let Some(flag) = take(&mut fields, REPLACE_ALL).or(replace_all.clone()) {
            fields.insert("replaceAll".into(), to_boolean(&flag).map_or(flag, Value::Bool));
        }
        *edit = fields.into();
    }
    if !edits.is_empty() {
        args.insert("edits".into(), edits.into());
    }
}
