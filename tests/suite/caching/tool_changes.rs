//! A change of the tools leaves the start of the request alone, where the API allows that.

use super::*;

fn rig_for(api: Api, flag: &str) -> Rig {
    let rig = Rig::with(api, 200_000);
    rig.give_models(json!({"compat": {"supportsMidConvoSystemMessages": true, flag: true}}));
    rig
}

fn register(client: &mut Client, description: &str) {
    client.data("register_tool", json!({"name": "weather", "description": description}));
}

#[test]
fn a_new_tool_is_declared_where_it_came_and_stays_there() {
    for (api, flag, declaration) in [
        (
            Api::Anthropic,
            "supportsMidConvoToolChanges",
            "/content/0/tool/definition/name",
        ),
        (Api::Responses, "supportsAdditionalTools", "/tools/0/name"),
        (
            Api::Completions,
            "supportsMidConvoToolAdditions",
            "/tools/0/function/name",
        ),
    ] {
        let rig = rig_for(api, flag);
        let mut client = rig.start(&[]);
        client.ask("One");
        register(&mut client, "The weather.");
        client.ask("Two");
        client.ask("Three");
        let requests = rig.model.requests();
        let mut places = Vec::new();
        for request in &requests[1..] {
            assert_eq!(request.body["tools"], requests[0].body["tools"]);
            let messages = request.messages();
            places.push(
                messages
                    .iter()
                    .position(|message| message.pointer(declaration) == Some(&json!("weather"))),
            );
            let said_at = messages.iter().position(|message| message.to_string().contains("Two"));
            assert!(places.last().unwrap() > &said_at, "{api:?}");
        }
        assert_eq!(places[0], places[1]);
    }
}

#[test]
fn a_tool_with_guidance_comes_and_goes_without_touching_the_system_prompt() {
    let rig = rig_for(Api::Anthropic, "supportsMidConvoToolChanges");
    let mut client = rig.start(&[]);
    client.ask("One");
    client.data("prompt", json!({"message": "/boomerang guidance Use it for searches."}));
    client.data("prompt", json!({"message": "/boomerang tool on"}));
    client.ask("Two");
    assert_has(
        rig.model.last().messages().last().unwrap(),
        json!({"role": "system", "content": [{"type": "text"}, {"type": "tool_addition"}]}),
    );
    client.data("prompt", json!({"message": "/boomerang tool off"}));
    client.ask("Three");
    let requests = rig.model.requests();
    assert_has(
        requests[2].messages().last().unwrap(),
        json!({"content": [{"type": "tool_removal", "tool": {"name": "boomerang"}}]}),
    );
    assert_eq!(requests[2].body["system"], requests[0].body["system"]);
    assert_eq!(shared_blocks(&requests[1], &requests[2]), blocks(&requests[1]).len());
    assert_contains(&requests[0].headers["anthropic-beta"], "inline-tools");
}

#[test]
fn a_tool_that_came_during_a_task_is_declared_again_after_its_return() {
    let rig = rig_for(Api::Anthropic, "supportsMidConvoToolChanges");
    let mut client = rig.start(&[]);
    client.ask("One");
    register(&mut client, "The weather.");
    client.ask("/boomerang Work");
    assert_eq!(blocks(&rig.model.last()).of_type("tool_addition").len(), 1);
    assert_eq!(blocks(&rig.model.last()).last().unwrap()["type"], "tool_addition");
}

#[test]
fn the_list_is_sent_anew_where_the_api_cannot_say_the_change() {
    for rig in [Rig::new([]), rig_for(Api::Responses, "supportsAdditionalTools")] {
        let mut client = rig.start(&[]);
        register(&mut client, "The weather.");
        client.ask("One");
        register(&mut client, "The climate.");
        client.ask("Two");
        assert_contains(&rig.model.last().body["tools"].to_string(), "The climate.");
    }
}
