//! The JSON Schemas, generated from the types on the wire.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::command::{Command, Params, Visitor};
use super::{ErrorCode, Event, Object, SessionHeader};

/// A schema whose root accepts any command or output record.
pub fn any_record() -> Value {
    document(
        "RangRecord",
        "A command to rang, or a record from it.",
        &["Command", "Response", "Event", "SessionHeader"],
    )
}

/// The files of the `protocol` folder, by name.
pub fn files() -> [(&'static str, Value); 3] {
    [
        ("rang.schema.json", any_record()),
        (
            "command.schema.json",
            document("RangInput", "A line on rang's stdin.", &["Command"]),
        ),
        (
            "output.schema.json",
            document(
                "RangOutput",
                "A line on rang's stdout.",
                &["Response", "Event", "SessionHeader"],
            ),
        ),
    ]
}

fn document(title: &str, description: &str, roots: &[&str]) -> Value {
    let mut all = definitions();
    let any_of: Vec<_> = roots.iter().map(|name| reference(name)).collect();
    let mut used = Object::new();
    collect_used(&json!(any_of), &mut all, &mut used);
    used.sort_keys();
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": title,
        "description": description,
        "anyOf": any_of,
        "$defs": used,
    })
}

fn collect_used(schema: &Value, unused: &mut Object, used: &mut Object) {
    let target = schema
        .get("$ref")
        .and_then(Value::as_str)
        .and_then(|path| path.rsplit('/').next());
    if let Some((name, definition)) = target.and_then(|name| unused.remove_entry(name)) {
        collect_used(&definition, unused, used);
        used.insert(name, definition);
    }
    let children = schema
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.as_object().into_iter().flat_map(Object::values));
    children.for_each(|child| collect_used(child, unused, used));
}

/// Every variant is a definition with a title of its own, which type generators need in order to name it.
fn definitions() -> Object {
    let mut table = Table {
        inputs: SchemaSettings::draft2020_12().into_generator(),
        outputs: SchemaSettings::draft2020_12().for_serialize().into_generator(),
        commands: Object::new(),
        responses: Object::new(),
    };
    Command::visit_all(&mut table);
    let Table {
        mut inputs,
        mut outputs,
        commands,
        mut responses,
    } = table;
    let mut commands = Value::from(commands);
    let given = name_inputs(&mut commands, inputs.take_definitions(true));
    let commands = commands.as_object().cloned().unwrap_or_default();

    let mut failure = response("A command was refused, or failed.", json!({"type": "string"}), false);
    require(
        &mut failure,
        "error",
        json!({"type": "string"}),
        "The cause, for people.",
    );
    require(
        &mut failure,
        "code",
        outputs.subschema_for::<ErrorCode>().into(),
        "The cause, for programs.",
    );
    responses.insert("FailureResponse".into(), failure);
    let mut header = SessionHeader::json_schema(&mut outputs).into();
    require(&mut header, "type", constant("session"), "Marks the header.");

    outputs.subschema_for::<Event>();
    let mut definitions = outputs.take_definitions(true);
    let mut events = Object::new();
    let variants = definitions["Event"]["oneOf"].take();
    for mut event in variants
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|event| spread(event, &definitions))
    {
        require(
            &mut event,
            "sessionId",
            json!({"type": "string"}),
            "The handle of the session.",
        );
        events.insert(
            format!("{}Event", variant_name(&event, &["type", "method", "hook"])),
            event,
        );
    }
    definitions.insert("SessionHeader".into(), header);
    definitions.extend(given);
    for (name, description, members) in [
        ("Command", "A command.", commands),
        ("Response", "The one answer to a command.", responses),
        ("Event", "Something that happened in a session.", events),
    ] {
        let any_of: Vec<_> = members.keys().map(|member| reference(member)).collect();
        definitions.insert(name.into(), json!({"description": description, "anyOf": any_of}));
        definitions.extend(members);
    }
    for (name, definition) in &mut definitions {
        definition["title"] = name.as_str().into();
        title_variants(name, definition);
    }
    definitions
}

/// A type may require less as input than it promises as output, so those in commands get names of their own.
fn name_inputs(commands: &mut Value, definitions: Object) -> Object {
    fn rename_references(schema: &mut Value) {
        match schema {
            Value::Object(fields) => {
                if let Some(Value::String(path)) = fields.get_mut("$ref") {
                    path.push_str("Input");
                }
                fields.values_mut().for_each(rename_references);
            }
            Value::Array(items) => items.iter_mut().for_each(rename_references),
            _ => {}
        }
    }
    rename_references(commands);
    let rename = |(name, mut definition): (String, Value)| {
        rename_references(&mut definition);
        (format!("{name}Input"), definition)
    };
    definitions.into_iter().map(rename).collect()
}

struct Table {
    inputs: SchemaGenerator,
    outputs: SchemaGenerator,
    commands: Object,
    responses: Object,
}

impl Visitor for Table {
    fn visit<P: Params>(&mut self) {
        let name = pascal_case(P::NAME);
        let mut command = P::json_schema(&mut self.inputs).into();
        require(&mut command, "type", constant(P::NAME), "The command.");
        add_address(
            &mut command,
            "Any value, repeated in the response.",
            "The session. The default is the first one.",
        );
        self.commands.insert(format!("{name}Command"), command);
        if Command::ANSWERS.contains(&P::NAME) {
            return;
        }
        let mut answer = response(&format!("`{}` succeeded.", P::NAME), constant(P::NAME), true);
        if size_of::<P::Reply>() > 0 {
            require(
                &mut answer,
                "data",
                self.outputs.subschema_for::<P::Reply>().into(),
                "The result.",
            );
        }
        self.responses.insert(format!("{name}Response"), answer);
    }
}

fn response(description: &str, command: Value, success: bool) -> Value {
    let mut schema = json!({"description": description, "type": "object"});
    require(&mut schema, "type", constant("response"), "Marks a response.");
    require(
        &mut schema,
        "command",
        command,
        "The `type` of the command, or `parse` if the line had none.",
    );
    require(
        &mut schema,
        "success",
        json!({"type": "boolean", "const": success}),
        "Whether the command succeeded.",
    );
    add_address(
        &mut schema,
        "The `id` of the command.",
        "The handle of the session that answers.",
    );
    schema
}

fn add_address(schema: &mut Value, id: &str, session: &str) {
    schema["properties"]["id"] = json!({"description": id});
    schema["properties"]["sessionId"] = json!({"description": session, "type": "string"});
}

fn require(schema: &mut Value, name: &str, mut field: Value, description: &str) {
    field["description"] = description.into();
    schema["properties"][name] = field;
    let mut required = schema["required"].as_array().cloned().unwrap_or_default();
    if !required.contains(&name.into()) {
        required.push(name.into());
    }
    schema["required"] = required.into();
}

/// An event that embeds a named type becomes flat, and one that embeds a union becomes an event for each member.
fn spread(event: &Value, definitions: &Object) -> Vec<Value> {
    let named = event["$ref"]
        .as_str()
        .and_then(|path| definitions.get(path.rsplit('/').next()?))
        .map(|named| {
            let mut named = named.clone();
            named["description"] = event["description"].clone();
            vec![named]
        });
    let Some(members) = named.as_ref().or(event["oneOf"].as_array()) else {
        return vec![event.clone()];
    };
    let flat = |member: &Value| {
        let mut member = member.clone();
        for (name, field) in event["properties"].as_object().into_iter().flatten() {
            require(
                &mut member,
                name,
                field.clone(),
                field["description"].as_str().unwrap_or("The kind."),
            );
        }
        member
    };
    members.iter().map(flat).collect()
}

const TAGS: [&str; 4] = ["type", "role", "method", "hook"];

/// Describes the tag fields that serde adds, and titles the members of a tagged union.
fn title_variants(name: &str, definition: &mut Value) {
    for tag in TAGS {
        if let Some(Value::Object(field)) = definition.pointer_mut(&format!("/properties/{tag}")) {
            field.entry("description").or_insert("The kind.".into());
        }
    }
    for keyword in ["oneOf", "anyOf"] {
        let members = definition[keyword].as_array().into_iter().flatten();
        let tags = members
            .flat_map(|member| TAGS.map(|tag| (tag, &member["properties"][tag])))
            .filter(|(_, field)| field["const"].is_string());
        let known: Vec<_> = tags
            .map(|(tag, field)| json!({"properties": {tag: {"description": "The kind.", "const": field["const"]}}}))
            .collect();
        for member in definition
            .get_mut(keyword)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            if member["type"] == "object" {
                let variant = variant_name(member, &TAGS);
                if variant.is_empty() {
                    // What is known cannot pass as something unknown.
                    member["not"] = json!({"anyOf": known});
                }
                member["title"] = format!("{}{name}", if variant.is_empty() { "Other" } else { &variant }).into();
                title_variants(name, member);
            }
        }
    }
}

fn variant_name(variant: &Value, tags: &[&str]) -> String {
    tags.iter()
        .filter_map(|tag| variant["properties"][tag]["const"].as_str())
        .map(pascal_case)
        .collect()
}

fn pascal_case(name: &str) -> String {
    name.split('_')
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect()
}

fn constant(value: &str) -> Value {
    json!({"type": "string", "const": value})
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}
