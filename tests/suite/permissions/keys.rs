//! A provider's key goes to the provider and nowhere else, wherever it comes from.

use super::sandbox::works;
use super::*;

const KEY: &str = "sk-invented-81c4d7e20b9f6a35";

#[test]
fn a_key_from_any_source_reaches_no_child_event_log_export_or_session() {
    let by_flag = ["--model", "scripted/one", "--api-key", KEY];
    for (variable, stored, flags) in [
        (Some("SCRIPTED_KEY"), None, &[][..]),
        (None, None, &by_flag),
        (None, Some(json!({"key": KEY})), &[]),
        (None, Some(json!({"key": "$OWN", "env": {"OWN": KEY}})), &[]),
        (Some("VAULT"), Some(json!({"key": "!echo $VAULT"})), &[]),
    ] {
        let mut rig = Rig::new([]);
        rig.env.insert("RUST_LOG".into(), "trace".into());
        rig.env.extend(variable.map(|name| (name.into(), KEY.into())));
        if let Some(entry) = &stored {
            rig.put(rig.agent_dir.join("auth.json"), json!({"scripted": entry}).to_string());
        }
        rig.put(".env", KEY);
        let mut agent = rig.start(&[flags, &["--event-log", "../events"]].concat());
        assert!(works(
            &rig,
            &mut agent,
            "cat /proc/$PPID/{environ,cmdline} > seen; printenv >> seen; cat .env"
        ));
        rig.model.script([refusal(401, &format!("{KEY} is not valid"))]);
        agent.prompt("Again.");
        agent.get("reload");
        agent.data("bash", json!({"command": "printenv >> seen; cat .env"}));
        agent.get("get_context");
        agent.data("export_html", json!({"outputPath": "page.html"}));
        let session = agent.session_file();
        agent.end();
        for (name, text) in [
            ("children", rig.get("seen")),
            ("events", json!(agent.seen).to_string()),
            ("event log", rig.get("../events")),
            ("stderr", agent.stderr()),
            ("export", rig.get("page.html")),
            ("session", rig.get(session)),
            ("request", rig.model.last().text()),
        ] {
            assert!(!text.contains(KEY), "{name} with {variable:?} {stored:?} {flags:?}");
        }
    }
}
