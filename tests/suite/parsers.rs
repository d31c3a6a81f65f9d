//! Properties of the stream decoders, the session reader and front matter.
//!
//! Those of framing, the task grammar, placeholders, edits and bash rules are with their other tests.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::*;

/// One way to spoil a list of JSON values.
#[derive(Clone, Debug)]
enum Damage {
    Drop(Index),
    Repeat(Index),
    Swap(Index, Index),
    /// One value at any depth becomes another.
    Replace(Index, Value),
}

fn damages() -> impl Strategy<Value = Vec<Damage>> {
    let odd = [
        json!(null),
        json!(""),
        json!("é"),
        json!(-1),
        json!(0.5),
        json!(u64::MAX),
        json!([]),
        json!({}),
    ];
    let damage = prop_oneof![
        1 => any::<Index>().prop_map(Damage::Drop),
        1 => any::<Index>().prop_map(Damage::Repeat),
        1 => any::<(Index, Index)>().prop_map(|(a, b)| Damage::Swap(a, b)),
        3 => (any::<Index>(), select(odd.to_vec())).prop_map(|(place, value)| Damage::Replace(place, value)),
    ];
    prop::collection::vec(damage, 1..4)
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

fn spoil(mut values: Vec<Value>, damages: &[Damage]) -> Vec<Value> {
    for damage in damages {
        let count = values.len();
        match damage {
            Damage::Drop(place) => drop(values.remove(place.index(count))),
            Damage::Repeat(place) => values.insert(place.index(count), place.get(&values).clone()),
            Damage::Swap(a, b) => values.swap(a.index(count), b.index(count)),
            Damage::Replace(place, value) => {
                let mut all: Vec<_> = values.iter_mut().flat_map(leaves).collect();
                **place.get_mut(&mut all) = value.clone();
            }
        }
    }
    values
}

fn on_every_api(test: impl Fn(&Rig, &RefCell<Client>)) {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        rig.settings(json!({"retry": {"enabled": false}, "compaction": {"enabled": false}}));
        test(&rig, &rig.start(&["--no-session"]).into());
    }
}

#[test]
fn any_text_and_arguments_come_out_of_a_stream_as_they_went_in() {
    on_every_api(|rig, agent| {
        let any_text = "([ \n\r\"\\\\\u{2028}]|data: |\\PC){1,20}";
        proptest!(seeded(12), |(said in any_text, values in prop::collection::vec(any_text, 0..3))| {
            let arguments: Vec<_> = values.iter().map(|value| json!({"value": value})).collect();
            rig.model.script([arguments.iter().fold(text(&said), |reply, one| reply.and(call("absent", one.clone())))]);
            let reply = agent.borrow_mut().ask("Go.").messages("assistant").remove(0);
            let calls = reply["content"].as_array().unwrap().of_type("toolCall");
            prop_assert_eq!(text_of(&reply["content"]), said);
            prop_assert_eq!(calls.iter().map(|call| call["arguments"].clone()).collect::<Vec<_>>(), arguments);
        });
    });
}

#[test]
fn a_damaged_stream_settles_and_leaves_a_conversation_that_can_go_on() {
    on_every_api(|rig, agent| {
        proptest!(seeded(30), |(damages in damages())| {
            let mut pending = Some(damages);
            rig.model.answer(move |request| {
                let Some(damages) = pending.take() else { return text("done") };
                let sound = streams::write(request, &text("three whole words").and(read("a")).and(read("b")), 1);
                let events = sound.lines().filter_map(|line| line.strip_prefix("data: "));
                let events = events.map(|data| serde_json::from_str(data).unwrap_or(data.into())).collect();
                Reply { events: Some(spoil(events, &damages)), ..Reply::default() }
            });
            let mut agent = agent.borrow_mut();
            agent.prompt("Go.");
            agent.ask("Go on.");
            agent.get("new_session");
        });
    });
}

#[test]
fn a_damaged_session_opens_goes_on_and_keeps_its_bytes() {
    let rig = Rig::new([write("a", "1").and(read("a")), text("Made."), read("a")]);
    let mut agent = rig.start(&[]);
    agent.ask("Make it.");
    agent.ask("/boomerang Check it.");
    let sound = rig.entries(&agent.session_file());
    proptest!(seeded(30), |(damages in damages())| {
        let lines = [&sound[..1], &spoil(sound[1..].to_vec(), &damages)].concat();
        let damaged: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let file = rig.put("../damaged.jsonl", &damaged);
        let mut agent = rig.resume(&file);
        for query in ["get_tree", "get_session_stats"] {
            agent.send(json!({"type": query}));
            assert_has(&jsonl(&agent.next_line())[0], json!({"command": query, "success": true}));
        }
        agent.ask("Go on.");
        prop_assert!(rig.get(&file).starts_with(&damaged));
    });
}

#[test]
fn a_description_reads_back_among_any_other_front_matter() {
    let rig = Rig::new([]);
    let agent = RefCell::new(rig.start(&[]));
    let others = [
        "a: b: c\n",
        "# note: x\n",
        "list:\n  - [\n",
        "q: \"open\n",
        "é\n",
        "\n",
        "b: |\n  description: no\n",
    ];
    let others = prop::collection::vec(select(others.to_vec()), 0..4);
    let words = "[a-zé\\[*&][a-z:#'\"\\[\\]{}, é-]{0,16}[a-z:]";
    proptest!(seeded(40), |(before in others.clone(), after in others, words in words, quoted: bool, crlf: bool)| {
        let value = if quoted { json!(words).to_string() } else { words.clone() };
        let file = format!("---\n{}description: {value}\n{}---\nbody\n", before.concat(), after.concat());
        rig.put(rig.agent_dir.join("prompts/t.md"), file.replace('\n', if crlf { "\r\n" } else { "\n" }));
        let mut agent = agent.borrow_mut();
        agent.get("reload");
        let listed = agent.get("get_commands")["commands"].take();
        let template = listed.as_array().unwrap().iter().find(|command| command["name"] == "t").unwrap();
        prop_assert_eq!(&template["description"], &json!(words));
    });
}
