//! Instruction files, skills, templates and trust.

use super::*;

fn command(client: &mut Client, name: &str) -> Value {
    let commands = client.get("get_commands")["commands"].clone();
    commands
        .as_array()
        .unwrap()
        .iter()
        .find(|command| command["name"] == name)
        .cloned()
        .unwrap_or_default()
}

fn warnings(client: &mut Client) -> String {
    client.get("reload")["warnings"].to_string()
}

#[test]
fn instruction_files_load_from_the_user_down_to_the_folder() {
    let rig = Rig::new([]);
    rig.put(rig.agent_dir.join("AGENTS.md"), "rule-user");
    rig.put(rig.root.join("CLAUDE.md"), "rule-parent");
    rig.put("AGENTS.md", "rule-own");
    rig.put("CLAUDE.md", "rule-shadowed");
    let mut client = rig.start(&[]);
    let request = context(&mut client);
    assert!(
        ["rule-user", "rule-parent", "rule-own"]
            .map(|rule| request.find(rule).unwrap())
            .is_sorted()
    );
    assert_lacks(&request, "rule-shadowed");
    rig.put("AGENTS.md", "rule-new");
    assert_eq!(context(&mut client), request);
    client.get("reload");
    assert_contains(&context(&mut client), "rule-new");
    assert_lacks(&context(&mut rig.start(&["--no-context-files"])), "rule-");
}

#[test]
fn an_instruction_file_may_be_a_folder_a_link_or_long() {
    let rig = Rig::new([]);
    rig.put(rig.agent_dir.join("AGENTS.md/inner"), "rule-folder");
    let long = rig.put(
        rig.root.join("AGENTS.md"),
        format!("{} rule-end", "word ".repeat(20_000)),
    );
    std::os::unix::fs::symlink(long, rig.work.join("AGENTS.md")).unwrap();
    let request = context(&mut rig.start(&[]));
    assert_eq!(request.matches("rule-end").count(), 1);
    assert_lacks(&request, "rule-folder");
}

#[test]
fn files_load_however_they_were_saved() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [(Save, bool); 3] = [
        (|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(), false),
        (
            |text| {
                format!("\u{feff}{text}")
                    .encode_utf16()
                    .flat_map(u16::to_le_bytes)
                    .collect()
            },
            false,
        ),
        (
            |text| {
                text.bytes()
                    .map(|byte| if byte == b'~' { 0x92 } else { byte })
                    .collect()
            },
            true,
        ),
    ];
    for (save, is_damaged) in ways {
        let rig = Rig::new([]);
        rig.put("AGENTS.md", save("rule-one\nrule-two ~"));
        rig.put(
            rig.agent_dir.join("skills/s/SKILL.md"),
            save("---\ndescription: skill-about\n---\nbody ~"),
        );
        template(&rig, "t", save("---\ndescription: about\n---\nhello\n$1 ~"));
        let settings = r#"{"defaultProvider": "scripted", "defaultModel": "two", "note": "~"}"#;
        rig.put(rig.agent_dir.join("settings.json"), save(settings));
        let mut client = rig.start(&[]);
        assert!(client.ask("/t x").said("user")[0].starts_with("hello\nx "));
        assert_contains(&rig.model.last().text(), "rule-one\nrule-two");
        assert_contains(&rig.model.last().text(), "skill-about");
        assert_eq!(rig.model.last().body["model"], "two");
        assert_eq!(
            warnings(&mut client).matches("were replaced").count(),
            if is_damaged { 4 } else { 0 }
        );
    }
}

#[test]
fn front_matter_need_not_be_yaml() {
    let rig = Rig::new([]);
    template(
        &rig,
        "ship",
        "---\ndescription: Ship it: tag, push #1\nargument-hint: [env] [tag]\n---\nship",
    );
    template(
        &rig,
        "folded",
        "---\ndescription: >\n  two\n  lines\nmodel:\n  - nil\n  - two\n---\nfolded",
    );
    template(&rig, "open", "---\nmodel: two\nall body");
    template(&rig, "git/note", "$1|$2|$3");
    rig.put(rig.agent_dir.join("skills/mute/SKILL.md"), "no front matter");
    let mut client = rig.start(&[]);
    let ship = json!({"description": "Ship it: tag, push #1", "argumentHint": "[env] [tag]", "source": "prompt"});
    assert_has(&command(&mut client, "ship"), ship);
    assert_has(&command(&mut client, "folded"), json!({"description": "two lines"}));
    assert_contains(&summary(&client.ask("/boomerang /folded")), "- model: two");
    assert_eq!(client.ask("/open").said("user"), ["---\nmodel: two\nall body"]);
    assert_eq!(client.ask("/git/note it's \"\" late").said("user"), ["it's||late"]);
    assert_eq!(client.ask("/etc/hosts is odd").said("user"), ["/etc/hosts is odd"]);
    assert_contains(&warnings(&mut client), "needs a description");
}

#[test]
fn a_skill_is_described_up_front_and_read_on_demand() {
    let rig = Rig::new([]);
    skill(&rig, "pdf", "pdf-body");
    let hidden = "---\ndescription: hidden-about\ndisable-model-invocation: true\n---\nhidden-body";
    rig.put(rig.root.join("home/.agents/skills/deep/hidden/SKILL.md"), hidden);
    let mut client = rig.start(&[]);
    let request = context(&mut client);
    assert_contains(&request, "All about pdf");
    assert_lacks(&request, "pdf-body");
    assert_lacks(&request, "hidden-about");
    assert_has(&command(&mut client, "skill:hidden"), json!({"source": "skill"}));
    assert!(client.ask("/skill:pdf split \"it\"").said("user")[0].ends_with("pdf-body\n</skill>\n\nsplit \"it\""));
    assert_contains(
        &client.ask("/boomerang /skill:hidden go").said("user")[0],
        "hidden-body",
    );
    assert_contains(&refusal_of(&mut client, "/skill:nil"), "Skill \"nil\" not found");
}

#[test]
fn a_projects_own_files_load_only_once_it_is_trusted() {
    let rig = Rig::new([]);
    rig.put(".pi/SYSTEM.md", "project-system");
    rig.put(".pi/APPEND_SYSTEM.md", "project-append");
    rig.put(".pi/skills/s/SKILL.md", "---\ndescription: project-skill\n---\nbody");
    rig.put(".pi/prompts/own.md", "own");
    rig.put(".pi/prompts/both.md", "the project's");
    template(&rig, "both", "the user's");
    let loaded = |client: &mut Client| {
        let request = context(client);
        ["project-system", "project-append", "project-skill"].map(|part| request.contains(part))
    };
    let mut client = rig.start(&[]);
    assert_eq!(loaded(&mut client), [false; 3]);
    assert_eq!(command(&mut client, "own"), Value::Null);
    assert_eq!(client.ask("/both").said("user"), ["the user's"]);
    for message in ["/own", "/boomerang /own", "/skill:s"] {
        assert_contains(&refusal_of(&mut client, message), "--approve");
    }
    assert_eq!(loaded(&mut rig.start(&["--approve"])), [true; 3]);
    assert_eq!(loaded(&mut rig.start(&[])), [false; 3]);

    client.data("set_project_trust", json!({"trusted": true}));
    assert_eq!(client.ask("/both").said("user"), ["the project's"]);
    assert_eq!(loaded(&mut rig.start(&[])), [true; 3]);
    assert_eq!(loaded(&mut rig.start(&["--no-approve"])), [false; 3]);
    rig.put(
        rig.agent_dir.join("trust.json"),
        json!({rig.root.to_str().unwrap(): true}).to_string(),
    );
    assert_eq!(loaded(&mut rig.start(&[])), [true; 3]);
}

#[test]
fn the_agent_folder_can_be_moved() {
    let mut rig = Rig::new([]);
    template(&rig, "t", "moved");
    let moved = rig.root.join("elsewhere");
    std::fs::rename(&rig.agent_dir, &moved).unwrap();
    rig.env
        .insert("PI_CODING_AGENT_DIR".into(), moved.display().to_string());
    let mut client = rig.start(&[]);
    assert_eq!(client.ask("/boomerang /t").said("user"), ["moved"]);
    client.ask("/boomerang tool on");
    assert!(moved.join("boomerang.json").exists());
}

#[test]
fn broken_settings_are_reported_and_never_overwritten() {
    let rig = Rig::new([]);
    let broken = "{\n\"toolEnabled\": false\n";
    let paths = ["settings.json", "boomerang.json"].map(|name| rig.put(rig.agent_dir.join(name), broken));
    let mut client = rig.start(&[]);
    client.data("set_auto_retry", json!({"enabled": false}));
    client.ask("/boomerang tool on");
    assert_contains(&warnings(&mut client), "line ");
    assert_eq!(paths.map(|path| rig.get(path)), [broken; 2]);
}

#[test]
fn two_processes_keep_each_others_settings() {
    let rig = Rig::new([]);
    let before = rig.get(rig.agent_dir.join("settings.json"));
    let mut clients = [rig.start(&[]), rig.start(&[])];
    clients.iter_mut().for_each(|client| drop(client.get("get_state")));
    clients[0].data("set_steering_mode", json!({"mode": "all"}));
    clients[1].data("set_auto_compaction", json!({"enabled": false}));
    clients[1].data("set_model", json!({"provider": "scripted", "modelId": "two"}));
    let state = json!({"steeringMode": "all", "autoCompactionEnabled": false, "model": {"id": "one"}});
    assert_has(&rig.start(&[]).get("get_state"), state);
    assert_eq!(rig.get(rig.agent_dir.join("settings.json")), before);
}
