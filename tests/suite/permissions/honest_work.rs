//! Ordinary work that the sandbox must let through.

use std::io::Read;
use std::process::Stdio;

use super::sandbox::{output_of, works};
use super::*;

/// A rig whose repository is in the home folder, where nothing is writable for another reason.
fn with_repository() -> Rig {
    let mut rig = Rig::new([]);
    rig.work = home(&rig, "main");
    rig.put("web/page", "old");
    rig.git(&["init", "-q", "-b", "main"]);
    rig.commit(&[("api/route", "old")]);
    rig
}

#[track_caller]
fn as_user(rig: &Rig, script: &str) {
    let done = Finished::of(rig.command("sh").args(["-ec", script]), b"");
    assert_eq!(done.status, 0, "{done:#?}");
}

#[test]
fn from_a_subfolder_the_whole_repository_is_writable() {
    let mut rig = with_repository();
    rig.git(&["switch", "-qc", "next"]);
    rig.commit(&[("web/page", "new"), ("api/route", "new")]);
    rig.work = rig.work.join("web");
    let mut agent = rig.start(&[]);
    assert!(works(&rig, &mut agent, "git switch main"));
    assert_eq!(rig.get("../api/route"), "old");
    assert_eq!(verdict(&rig, &mut agent, write("../api/more", "")), "allow");
    assert_eq!(verdict(&rig, &mut agent, write("../.pi/settings.json", "{}")), "ask");
}

#[test]
fn a_repository_of_dotfiles_does_not_open_the_home_folder() {
    let mut rig = Rig::new([]);
    rig.git(&["init", "-q", "../home"]);
    rig.put(home(&rig, "letters/one"), "");
    rig.work = home(&rig, "notes");
    rig.put("one", "");
    assert!(!works(&rig, &mut rig.start(&[]), "touch ~/letters/two"));
}

#[test]
fn commits_work_wherever_the_git_folder_is() {
    let local = "git -c protocol.file.allow=always submodule -q";
    let submodule = format!(
        "git clone -q . ../dep; {local} add ~/dep libs/dep; git commit -qm Dep
         git worktree add -q ../tree; cd ../tree; {local} update --init"
    );
    for (set_up, folder) in [
        (submodule.as_str(), "tree/libs/dep"),
        ("git init -q --separate-git-dir ../store.git", "main/web"),
        (
            "git clone -q --bare . ../bare; git -C ../bare worktree add -q ../tree",
            "tree",
        ),
    ] {
        let mut rig = with_repository();
        as_user(&rig, set_up);
        rig.work = home(&rig, folder);
        let line = "touch new && git add new && git commit -qm New";
        assert!(works(&rig, &mut rig.start(&[]), line), "{set_up}");
    }
}

#[test]
fn a_forged_pointer_to_another_repository_grants_nothing() {
    let mut rig = with_repository();
    rig.git(&["clone", "-q", "--bare", ".", "../bare"]);
    rig.work = home(&rig, "forged");
    for git_dir in ["../main/.git", "../bare"] {
        rig.put(".git", format!("gitdir: {git_dir}"));
        assert!(!works(&rig, &mut rig.start(&[]), &format!("touch {git_dir}/new")));
    }
}

#[test]
fn the_caches_of_build_tools_are_writable() {
    let rig = Rig::new([]);
    for folder in [".cache/pre-commit", ".cache/ccache", ".ccache"] {
        rig.put(home(&rig, folder).join("old"), "");
    }
    let line = "touch ~/.cache/pre-commit/new ~/.cache/ccache/new ~/.ccache/new";
    assert!(works(&rig, &mut rig.start(&[]), line));
}

#[test]
fn pnpm_and_uvx_are_pointed_to_writable_folders() {
    let mut rig = Rig::new([]);
    rig.put(home(&rig, "tools/pnpm"), "");
    rig.put(home(&rig, "tools/uv"), "");
    let path = format!("{}:{}", home(&rig, "tools").display(), rig.env["PATH"]);
    rig.env.insert("PATH".into(), path);
    let line = "mkdir $UV_TOOL_DIR && test $npm_config_store_dir -ef ~/.local/share/pnpm/store";
    assert!(works(&rig, &mut rig.start(&[]), line));

    rig.put(home(&rig, ".npmrc"), "store-dir=/elsewhere");
    assert!(!works(&rig, &mut rig.start(&[]), "printenv npm_config_store_dir"));
}

#[test]
fn a_folder_that_the_user_opens_takes_new_entries() {
    let rig = Rig::new([]);
    rig.put(home(&rig, ".local/share/old"), "");
    rig.settings(json!({"sandbox": {"writable": ["~/.local/share"]}}));
    assert!(works(&rig, &mut rig.start(&[]), "mkdir ~/.local/share/new"));
}

/// Ends the agent that gpg has started for a rig's home.
struct GpgAgent<'a>(&'a Rig);

impl Drop for GpgAgent<'_> {
    fn drop(&mut self) {
        let _ = self.0.command("gpgconf").args(["--kill", "gpg-agent"]).output();
    }
}

#[test]
fn gpg_signs_a_commit_and_gives_no_key_away() {
    let rig = with_repository();
    let _gpg_agent = GpgAgent(&rig);
    as_user(
        &rig,
        "gpg -q --batch --passphrase '' --quick-gen-key 'Test <test@example.com>' ed25519 sign
         gpgconf --kill gpg-agent",
    );
    let mut agent = rig.start(&[]);
    assert!(works(
        &rig,
        &mut agent,
        "git commit -qS --allow-empty -m Signed && git verify-commit HEAD"
    ));
    assert_eq!(rig.git(&["log", "-1", "--format=%G?"]), "G\n");
    let exported = output_of(&rig, &mut agent, bash("gpg --batch --armor --export-secret-keys"));
    assert_lacks(&exported, "PRIVATE KEY");
    assert!(!works(&rig, &mut agent, "touch ~/.gnupg/gpg-agent.conf"));
    agent.end();
    assert_eq!(rig.root.join("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn an_ssh_key_signs_through_its_agent_and_otherwise_the_sandbox_is_named() {
    let mut rig = with_repository();
    as_user(
        &rig,
        r#"mkdir -m700 ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key
           echo "test@example.com $(cat ~/.ssh/key.pub)" > ~/.ssh/allowed_signers
           git config --global gpg.format ssh; git config --global user.signingKey ~/.ssh/key.pub
           git config --global gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers"#,
    );
    let line = "git commit -qS --allow-empty -m Signed && git verify-commit HEAD";
    assert_contains(
        &output_of(&rig, &mut rig.start(&[]), bash(line)),
        "The sandbox closes private key files",
    );

    let socket = home(&rig, "agent").display().to_string();
    rig.env.insert("SSH_AUTH_SOCK".into(), socket.clone());
    // This agent ends with its command, which ends with its input.
    let mut command = rig.command("ssh-agent");
    command.args(["-a", &socket, "sh", "-c", "ssh-add -q ~/.ssh/key; echo; cat"]);
    let mut ssh_agent = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    ssh_agent.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let mut agent = rig.start(&[]);
    assert!(works(&rig, &mut agent, line));
    // With -T, ssh-add has arbitrary data signed, as a login does.
    assert!(!works(&rig, &mut agent, "ssh-add -T ~/.ssh/key.pub || ssh-add -D"));
    rig.settings(json!({"sandbox": {"sockets": [socket]}}));
    assert!(works(&rig, &mut rig.start(&[]), "ssh-add -T ~/.ssh/key.pub"));
    ssh_agent.wait().unwrap();
}

#[test]
fn after_an_unanswered_question_none_is_asked_until_the_client_speaks() {
    let rig = Rig::new([bash("mkdir a"), bash("mkdir b")]);
    rig.settings(json!({"permission": {"bash": "ask"}, "permissionTimeoutSeconds": 0.05}));
    let mut agent = rig.start(&[]);
    let records = agent.ask("Go.");
    assert_eq!(records.of_type("request_cancelled").len(), 1);
    assert_contains(&records.said("toolResult")[1], "an earlier question");

    rig.model.script([bash("mkdir c")]);
    assert_eq!(agent.ask("Again.").of_type("request_cancelled").len(), 1);
}
