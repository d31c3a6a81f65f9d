//! What a host refuses in the history does not end the session.

use super::*;

fn image_rig(api: Api) -> Rig {
    let rig = Rig::with(api, 200_000);
    rig.give_models(json!({"input": ["text", "image"]}));
    for side in 1..=4 {
        image::RgbImage::new(side, side)
            .save(rig.work.join(format!("{side}.png")))
            .unwrap();
    }
    rig
}

fn images_in(request: &Request) -> usize {
    // Every PNG starts so in base64.
    request.body.to_string().matches("iVBORw0KGgo").count()
}

/// Reads the file that a prompt names, and then answers.
fn look(request: &Request) -> Reply {
    match request
        .last_text()
        .lines()
        .find_map(|line| line.strip_prefix("look at "))
    {
        Some(file) => read(file),
        None => text("Seen."),
    }
}

#[test]
fn a_cap_on_images_keeps_the_newest() {
    let wordings = ["At most 2 image(s) may be given.", "Too many images in the request"];
    for (api, wording) in Api::ALL.into_iter().zip(wordings.into_iter().cycle()) {
        let rig = image_rig(api);
        rig.model.answer(move |request| {
            if images_in(request) > 2 {
                refusal(400, wording)
            } else {
                look(request)
            }
        });
        let mut client = rig.start(&[]);
        for side in 1..=4 {
            client.ask(&format!("look at {side}.png"));
        }
        let refused = rig
            .model
            .requests()
            .iter()
            .filter(|request| images_in(request) > 2)
            .count();
        assert_eq!(refused, 1, "{api:?}");
        let (older, newest) = rig
            .model
            .last()
            .text()
            .rsplit_once("look at 4.png")
            .map(|(a, b)| (a.to_owned(), b.to_owned()))
            .unwrap();
        assert_contains(&older, "An image was left out");
        assert_contains(&newest, "iVBORw0KGgo");
        assert_contains(&text_of(&client.seen.one("extension_ui_request")["message"]), wording);
    }
}

#[test]
fn an_image_that_the_host_cannot_read_is_left_out_and_later_ones_are_not() {
    let rig = image_rig(Api::Anthropic);
    let mut client = rig.start(&[]);
    rig.model.answer(|request| {
        if images_in(request) > 0 {
            refusal(400, "Could not process image")
        } else {
            look(request)
        }
    });
    client.ask("look at 1.png");
    rig.model.answer(look);
    client.ask("look at 2.png");
    assert_eq!(images_in(&rig.model.last()), 1);
}

#[test]
fn a_lasting_refusal_inside_a_stream_is_not_sent_again() {
    for code in ["bio_policy", "invalid_image", "invalid_prompt"] {
        let rig = Rig::with(Api::Responses, 200_000);
        let response = json!({"status": "failed", "error": {"code": code, "message": "No."}});
        rig.model
            .script([events([json!({"type": "response.failed", "response": response})])]);
        assert_contains(&rig.run(&["-p", "go"], "").stderr, code);
        assert_eq!(rig.model.requests().len(), 1);
    }
}

#[test]
fn only_cerebras_means_an_overflow_by_saying_nothing() {
    for (model, compactions) in [("cerebras/gpt-oss-120b", 1), ("groq/openai/gpt-oss-120b", 0)] {
        let rig = hosted(model, json!({}));
        let mut has_summary = false;
        rig.model.answer(move |request| {
            has_summary |= request.wants_summary();
            let silent = Reply {
                status: Some(400),
                ..raw("text/plain", "")
            };
            if has_summary { valid_summary() } else { silent }
        });
        let records = rig.resume(&rig.save_history(&["Hello.", "Hi."])).prompt("go");
        assert_eq!(records.of_type("compaction_end").len(), compactions);
    }
}

#[test]
fn images_are_kept_unless_leaving_them_out_helps() {
    let unrelated = refusal(400, "The container image for this model is gone");
    let passing = refusal(500, "The image service has crashed");
    for replies in [vec![unrelated; 2], vec![passing]] {
        let rig = image_rig(Api::Completions);
        rig.model.script([read("1.png")]);
        let mut client = rig.start(&[]);
        client.ask("one");
        rig.model.script(replies);
        client.prompt("two");
        client.ask("three");
        assert_eq!(images_in(&rig.model.last()), 1);
        assert!(client.seen.of_type("extension_ui_request").is_empty());
    }
}

#[test]
fn images_give_way_under_any_status_and_without_a_compaction() {
    for (status, wording, allowed) in [
        (400, "small-8b is not a multimodal model", 0),
        (500, "image input is not supported", 0),
        (413, "Too many images; the most is 1", 1),
    ] {
        let rig = image_rig(Api::Completions);
        rig.model.answer(move |request| {
            if images_in(request) > allowed {
                refusal(status, wording)
            } else {
                look(request)
            }
        });
        let mut client = rig.start(&[]);
        client.ask("look at 1.png");
        let records = client.ask("look at 2.png");
        assert_eq!(records.said("assistant").pop().unwrap(), "Seen.", "{wording}");
        assert_eq!(images_in(&rig.model.last()), allowed, "{wording}");
        assert!(client.seen.of_type("compaction_start").is_empty(), "{wording}");
    }
}

#[test]
fn the_users_words_in_a_refusal_are_not_taken_for_the_hosts() {
    let rig = Rig::with(Api::Completions, 200_000);
    let fault = json!({"loc": ["body", "store"], "msg": "Unknown field", "input": "my prompt is too long"});
    rig.model.script([Reply {
        status: Some(422),
        ..raw("application/json", json!({"detail": [fault]}).to_string())
    }]);
    let records = rig.resume(&rig.save_history(&["Hello.", "Hi."])).prompt("go");
    assert_eq!(
        last_reply(&records)["errorMessage"],
        r#"422 Unknown field at ["body","store"]"#
    );
    assert!(records.of_type("compaction_start").is_empty());
}
