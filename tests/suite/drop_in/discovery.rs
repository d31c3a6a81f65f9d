//! Which instruction files, skills, templates and extensions are found.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::*;

fn put_skill(rig: &Rig, file: impl AsRef<Path>) {
    rig.put(file, "---\ndescription: A skill\n---\nDo it.");
}

fn skills(rig: &Rig) -> Value {
    rig.start(&["--no-extensions"]).get("reload")["skills"].take()
}

#[test]
fn a_worktree_inside_its_checkout_brings_its_own_instructions_only() {
    let rig = Rig::new([]);
    rig.put(rig.root.join("AGENTS.md"), "rule-above");
    rig.commit(&[("AGENTS.md", "rule-of-checkout")]);
    rig.git(&["worktree", "add", "-q", "trees/fix"]);
    let own = rig.put("trees/fix/AGENTS.md", "rule-of-worktree");
    let rules_sent = || {
        Client::spawn(rig.command(RANG).current_dir(own.parent().unwrap())).ask("Hi");
        let request = rig.model.last().body.to_string();
        ["rule-above", "rule-of-checkout", "rule-of-worktree"].map(|rule| request.matches(rule).count())
    };
    assert_eq!(rules_sent(), [1, 0, 1]);

    std::fs::remove_file(&own).unwrap();
    assert_eq!(rules_sent(), [1, 1, 0]);

    std::os::unix::fs::symlink(rig.work.join("AGENTS.md"), &own).unwrap();
    assert_eq!(rules_sent(), [1, 1, 0]);
}

#[test]
fn a_lone_file_is_a_skill_at_the_top_of_pis_folder_and_in_a_group_of_the_shared_one() {
    let rig = Rig::new([]);
    for file in ["top.md", "group/not-at-top.md"] {
        put_skill(&rig, rig.agent_dir.join("skills").join(file));
    }
    for file in [
        "index.md",
        "group/grouped.md",
        "whole/SKILL.md",
        "whole/notes.md",
        "whole/more/SKILL.md",
    ] {
        put_skill(&rig, rig.root.join("home/.agents/skills").join(file));
    }
    assert_eq!(skills(&rig), json!(["top", "grouped", "whole"]));
}

#[test]
fn ignore_files_count_inside_a_skills_folder_and_not_above_it() {
    let rig = Rig::new([]);
    let folder = rig.agent_dir.join("skills");
    for name in ["a", "b", "c"] {
        put_skill(&rig, folder.join(name).join("SKILL.md"));
    }
    rig.put(folder.join(".gitignore"), "a/\n");
    rig.put(folder.join(".ignore"), "b\n");
    rig.put(rig.agent_dir.join(".gitignore"), "*\n");
    assert_eq!(skills(&rig), json!(["c"]));
}

#[test]
fn an_exclusion_may_start_at_home() {
    let rig = Rig::new([]);
    for name in ["draft-a", "draft-b", "old", "new"] {
        put_skill(&rig, rig.root.join(format!("home/mine/{name}/SKILL.md")));
    }
    rig.settings(json!({"skills": ["~/mine", "!~/mine/draft-*", "-~/mine/old", "+~/mine/draft-b"]}));
    assert_eq!(skills(&rig), json!(["draft-b", "new"]));
}

#[test]
fn the_user_can_exclude_an_extension_of_theirs_and_a_project_cannot() {
    let rig = Rig::new([]);
    let script = "#!/bin/sh\necho '{\"type\":\"extension_ready\"}'\ncat > /dev/null\n";
    for name in ["guard", "unwanted"] {
        let path = rig.put(rig.agent_dir.join("extensions").join(name), script);
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    rig.settings(json!({"extensions": ["-extensions/unwanted"]}));
    rig.put(".pi/settings.json", r#"{"extensions": ["!guard"]}"#);
    let loaded = rig.start(&["--approve"]).get("reload");
    assert_eq!(loaded["extensions"], json!([rig.agent_dir.join("extensions/guard")]));
}

#[test]
fn a_projects_package_comes_before_the_users() {
    let rig = Rig::new([]);
    rig.put(rig.agent_dir.join("kit/prompts/greet.md"), "Of the user");
    rig.put(".pi/kit/prompts/greet.md", "Of the project");
    rig.settings(json!({"packages": ["kit"]}));
    rig.put(".pi/settings.json", r#"{"packages": ["kit"]}"#);
    assert_eq!(rig.start(&["--approve"]).ask("/greet").said("user"), ["Of the project"]);
}

#[test]
fn a_git_source_cannot_name_a_folder_outside_the_clones() {
    let rig = Rig::new([]);
    rig.put(rig.agent_dir.join("git/example.com/team/kit/README"), "");
    rig.put(rig.agent_dir.join("elsewhere/prompts/stray.md"), "Text");
    rig.settings(json!({"packages": ["git:example.com/../../elsewhere"]}));
    let loaded = rig.start(&[]).get("reload");
    assert_eq!(loaded["templates"], json!([]));
    assert_contains(&loaded["warnings"].to_string(), "is not installed");
}

#[test]
fn front_matter_without_its_closing_fence_earns_a_warning() {
    let rig = Rig::new([]);
    rig.put(
        rig.agent_dir.join("prompts/open.md"),
        "---\ndescription: Review\nLook at it.",
    );
    rig.put(rig.agent_dir.join("prompts/rule.md"), "---\nThis starts with a rule.");
    let warnings = rig.start(&[]).get("reload")["warnings"].to_string();
    assert_contains(&warnings, "open.md: the front matter has no closing");
    assert_lacks(&warnings, "rule.md");
}
