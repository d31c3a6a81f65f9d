//! Keys where pi's users have put them, and models as they name them.

use super::*;

fn authorization(rig: &Rig) -> String {
    rig.start(&[]).ask("go");
    rig.model.last().headers["authorization"].clone()
}

#[test]
fn variables_mean_what_they_do_in_pi() {
    for (model, variable, rival) in [
        (
            "anthropic/claude-haiku-4-5",
            "ANTHROPIC_AUTH_TOKEN",
            "ANTHROPIC_API_KEY",
        ),
        (
            "qwen-token-plan/qwen3.8-max",
            "QWEN_TOKEN_PLAN_API_KEY",
            "QWEN_TOKEN_PLAN_CN_API_KEY",
        ),
    ] {
        let mut rig = hosted(model, json!({"apiKey": null}));
        rig.env.insert(variable.into(), "right".into());
        rig.env.insert(rival.into(), "wrong".into());
        assert_eq!(authorization(&rig), "Bearer right");
    }
}

#[test]
fn an_openrouter_login_is_a_key_and_a_new_one_counts_at_once() {
    let rig = hosted("openrouter/moonshotai/kimi-k2.7-code", json!({"apiKey": null}));
    let store = |key: &str, seconds: u64| {
        let login = json!({"openrouter": {"type": "oauth", "access": key, "refresh": ""}});
        let file = std::fs::File::open(rig.put(rig.agent_dir.join("auth.json"), login.to_string())).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds))
            .unwrap();
    };
    store("first", 1);
    let mut client = rig.start(&[]);
    client.ask("go");
    store("second", 2);
    client.ask("go");
    let keys: Vec<_> = rig
        .model
        .requests()
        .iter()
        .map(|request| request.headers["authorization"].clone())
        .collect();
    assert_eq!(keys, ["Bearer first", "Bearer second"]);
    assert_eq!(client.stderr(), "");
}

#[test]
fn keys_of_providers_that_rang_lacks_reach_no_command() {
    let mut rig = Rig::new([bash("env")]);
    for name in [
        "AWS_BEARER_TOKEN_BEDROCK",
        "CLOUDFLARE_API_KEY",
        "QWEN_TOKEN_PLAN_CN_API_KEY",
    ] {
        rig.env.insert(name.into(), "hidden".into());
    }
    assert_lacks(&rig.start(&[]).ask("go").said("toolResult")[0], "hidden");
}

#[test]
fn an_id_that_several_providers_offer_is_not_guessed_at() {
    let rig = Rig::new([]);
    let provider = json!({"baseUrl": rig.model.url, "api": "openai-completions", "models": [{"id": "shared"}]});
    let overrides = json!({"modelOverrides": {"gpt-5.4": {"contextWindow": 1000}}});
    let providers = json!({"here": provider, "there": provider, "github-copilot": overrides});
    rig.put(
        rig.agent_dir.join("models.json"),
        json!({"providers": providers}).to_string(),
    );
    assert_contains(
        &rig.run(&["--model", "shared", "-p", "go"], "").stderr,
        "here/shared, there/shared",
    );
    assert!(rig.model.requests().is_empty());
    let finished = rig.run(&["--model", "there/shared", "-p", "go"], "");
    assert_eq!(finished.stdout, "done\n");
    assert_lacks(&finished.stderr, "WARN");
}

#[test]
fn no_proxy_may_have_ports_and_spaces() {
    let mut rig = Rig::new([]);
    let proxy = Model::start(200_000);
    let address = rig.model.url.replace("http://", "");
    rig.env.insert("HTTP_PROXY".into(), proxy.url.clone());
    for (exceptions, proxied) in [(address.as_str(), 0), ("a.test 127.0.0.1", 0), ("127.0.0.1:1", 1)] {
        rig.env.insert("NO_PROXY".into(), exceptions.into());
        rig.start(&[]).ask("go");
        assert_eq!(proxy.requests().len(), proxied, "{exceptions}");
    }
}
