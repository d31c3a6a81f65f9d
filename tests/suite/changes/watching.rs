//! What a file watcher can get wrong.

use std::fs;
use std::os::unix::process::CommandExt;
use std::time::Instant;

use super::{changed_by, make_large};
use crate::support::*;

const NOTHING: [&str; 0] = [];

/// A large project with these files committed, and a server that watches it.
fn watched(files: &[(&str, &str)]) -> (Rig, Client) {
    let rig = Rig::new([]);
    make_large(&rig);
    rig.commit(files);
    let mut client = rig.start(&[]);
    assert_eq!(changed_by(&rig, &mut client, "true"), NOTHING);
    assert_ne!(watch_count(&rig, &client), 0);
    (rig, client)
}

/// Without the watches on git's folders, which checkpoints ask for.
fn watch_count(rig: &Rig, client: &Client) -> usize {
    let arguments = [".git", "-type", "d", "-printf", "%i\n"];
    let listing = rig.command("find").args(arguments).output().unwrap().stdout;
    let listing = String::from_utf8(listing).unwrap();
    let git_inodes: Vec<u64> = listing.lines().map(|inode| inode.parse().unwrap()).collect();
    let mut count = 0;
    for entry in fs::read_dir(format!("/proc/{}/fdinfo", client.pid().as_raw_nonzero())).unwrap() {
        let info = fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
        for watch in info.lines().filter(|line| line.starts_with("inotify wd:")) {
            let is_git = git_inodes
                .iter()
                .any(|inode| watch.contains(&format!(" ino:{inode:x} ")));
            count += usize::from(!is_git);
        }
    }
    count
}

/// For work in the background, which has no event.
#[track_caller]
fn wait_for_watch_count(rig: &Rig, client: &Client, count: usize) {
    let started = Instant::now();
    while watch_count(rig, client) != count {
        assert!(started.elapsed() < PATIENCE, "{} watches", watch_count(rig, client));
        std::thread::yield_now();
    }
}

/// A server in which one system call always fails, as it does when the user's limit has been reached.
fn start_with_failing_call(rig: &Rig, call: libc::c_long, errno: libc::c_int) -> Client {
    let instruction = |code: u32, skip_if_false: u8, operand: u32| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_false,
        k: operand,
    };
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, 1, call as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | errno as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let install = move || {
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: `program` and the filter that it points to outlive the call.
        match unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        }
    };
    let mut command = rig.command(RANG);
    // SAFETY: `install` only makes system calls.
    unsafe { command.pre_exec(install) };
    Client::spawn(&mut command)
}

#[test]
fn the_project_is_scanned_while_the_model_thinks_and_only_if_it_can_run_commands() {
    let gate = Gate::default();
    let rig = Rig::new([text("read only"), text("done").behind(&gate)]);
    make_large(&rig);
    let mut reader = rig.start(&["--tools", "read"]);
    reader.ask("look");
    let mut client = rig.start(&[]);
    client.get("get_state");
    assert_eq!(watch_count(&rig, &client), 0);
    client.data("prompt", json!({"message": "think"}));
    gate.reached();
    wait_for_watch_count(&rig, &client, 2);
    assert_eq!(watch_count(&rig, &reader), 0);
    gate.open();
    client.event("agent_settled");
}

#[test]
fn sessions_share_their_watches_and_the_last_to_close_frees_them() {
    let rig = Rig::new([]);
    make_large(&rig);
    let elsewhere = rig.root.join("elsewhere");
    fs::create_dir(&elsewhere).unwrap();
    let mut client = Client::spawn(rig.command(RANG).current_dir(elsewhere));
    let mut sessions = Vec::new();
    for name in ["first", "second"] {
        let session = client.data("open_session", json!({"cwd": rig.work}))["sessionId"].clone();
        rig.model.script([bash(&format!("touch {name}"))]);
        let prompt = json!({"sessionId": session, "message": "/boomerang work --no-follow-up"});
        let records = client.run("prompt", prompt);
        assert_eq!(records.one("boomerang_end")["handoff"]["changedFiles"], json!([name]));
        sessions.push(session);
    }
    for session in sessions {
        assert_eq!(watch_count(&rig, &client), 2);
        client.data("close_session", json!({"sessionId": session}));
    }
    wait_for_watch_count(&rig, &client, 0);
}

#[test]
fn nothing_is_lost_when_the_event_queue_overflows() {
    let (rig, mut client) = watched(&[("early", "1"), ("late", "1"), ("dir/gone", "1")]);
    let limit: usize = rig
        .get("/proc/sys/fs/inotify/max_queued_events")
        .trim()
        .parse()
        .unwrap();
    // The kernel merges an event only with the one just before it, so two files take turns. The queue is filled
    // three times over, since rang may empty it once meanwhile.
    let turns = limit * 3 / 2;
    let flood = format!("for i in $(seq {turns}); do echo >&3; echo >&4; done 3>p 4>q; rm p q");
    let command = format!("echo 2 > early; {flood}; echo 2 > late; mv dir moved; mkdir new; echo 1 > new/file");
    let changed = ["dir/gone", "early", "late", "moved/gone", "new/file"];
    assert_eq!(changed_by(&rig, &mut client, &command), changed);
    let command = "echo 2 > new/file; echo 2 > moved/gone";
    assert_eq!(changed_by(&rig, &mut client, command), ["moved/gone", "new/file"]);
}

#[test]
fn at_the_limit_of_instances_or_watches_the_project_is_scanned() {
    for (call, errno) in [
        (libc::SYS_inotify_init1, libc::EMFILE),
        (libc::SYS_inotify_add_watch, libc::ENOSPC),
    ] {
        let rig = Rig::new([]);
        make_large(&rig);
        let mut client = start_with_failing_call(&rig, call, errno);
        let command = "echo y > bulk/1; rm bulk/2; mkdir new; touch new/file bulk/3";
        assert_eq!(changed_by(&rig, &mut client, command), ["bulk/1", "bulk/2", "new/file"]);
        rig.put("bulk/4", "the user's");
        assert_eq!(changed_by(&rig, &mut client, "echo y > new/file"), ["new/file"]);
        assert_eq!(watch_count(&rig, &client), 0);
    }
}

#[test]
fn a_project_that_grows_comes_to_be_watched() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    assert_eq!(changed_by(&rig, &mut client, "mkdir old; touch old/a"), ["old/a"]);
    assert_eq!(watch_count(&rig, &client), 0);
    assert_eq!(
        changed_by(&rig, &mut client, "mkdir new; cd new; touch $(seq 600)").len(),
        600
    );
    assert_eq!(watch_count(&rig, &client), 3);
    assert_eq!(changed_by(&rig, &mut client, "rm old/a new/1"), ["new/1", "old/a"]);
}

#[test]
fn ignored_folders_and_those_that_have_left_are_not_watched() {
    let (rig, mut client) = watched(&[(".gitignore", "target/\n"), ("src/deep/a", "1")]);
    assert_eq!(watch_count(&rig, &client), 4);
    let command = "mkdir -p target/a/b; touch target/a/b/c; mv src target";
    assert_eq!(changed_by(&rig, &mut client, command), ["src/deep/a"]);
    assert_eq!(watch_count(&rig, &client), 2);
}

#[test]
fn a_change_of_the_ignore_rules_changes_no_file_but_holds_from_then_on() {
    let global = "../home/.config/git/ignore";
    for rules in [".gitignore", "dir/.gitignore", ".git/info/exclude", global] {
        let (rig, mut client) = watched(&[("dir/kept", "1")]);
        rig.put("dir/out/a", "1");
        let write = "echo more >> dir/out/a";
        assert_eq!(changed_by(&rig, &mut client, write), ["dir/out/a"], "{rules}");
        rig.put(rules, "out/\n");
        assert_eq!(changed_by(&rig, &mut client, write), NOTHING, "{rules}");
        rig.put(rules, "");
        assert_eq!(changed_by(&rig, &mut client, write), ["dir/out/a"], "{rules}");
    }
}

#[test]
fn a_command_that_changes_the_ignore_rules_reports_only_what_it_wrote() {
    let rig = Rig::new([]);
    rig.put("hidden/old", "1");
    make_large(&rig);
    rig.commit(&[(".gitignore", "hidden/\n"), ("gone", "1")]);
    rig.put("shown/old", "1");
    let command = "echo shown/ > .gitignore; echo 1 > hidden/new; rm gone";
    assert_eq!(
        changed_by(&rig, &mut rig.start(&[]), command),
        [".gitignore", "gone", "hidden/new"]
    );
}

#[test]
fn an_ignored_file_counts_while_git_tracks_it() {
    let (rig, mut client) = watched(&[(".gitignore", "out/\n")]);
    let write = "echo more >> out/deep/kept; echo more >> out/deep/other";
    rig.put("out/deep/kept", "1");
    assert_eq!(changed_by(&rig, &mut client, write), NOTHING);
    rig.git(&["add", "-f", "out/deep/kept"]);
    assert_eq!(changed_by(&rig, &mut client, write), ["out/deep/kept"]);
    assert_eq!(changed_by(&rig, &mut client, "rm -r out"), ["out/deep/kept"]);
    assert_eq!(changed_by(&rig, &mut client, "git checkout out"), ["out/deep/kept"]);
    rig.git(&["rm", "--cached", "out/deep/kept"]);
    assert_eq!(changed_by(&rig, &mut client, write), NOTHING);
    assert_eq!(watch_count(&rig, &client), 2);
}

#[test]
fn a_nested_repository_has_rules_of_its_own() {
    let (rig, mut client) = watched(&[(".gitignore", "*.log\n"), ("inner/a", "1")]);
    let write = "echo more >> inner/x.log; echo more >> inner/y.tmp";
    assert_eq!(changed_by(&rig, &mut client, write), ["inner/y.tmp"]);
    rig.git(&["init", "-q", "inner"]);
    assert_eq!(changed_by(&rig, &mut client, write), ["inner/x.log", "inner/y.tmp"]);
    rig.put("inner/.git/info/exclude", "*.tmp\n");
    assert_eq!(changed_by(&rig, &mut client, write), ["inner/x.log"]);
}

#[test]
fn writes_through_hard_links_count() {
    let rig = Rig::new([]);
    make_large(&rig);
    fs::hard_link(rig.work.join("bulk/1"), rig.root.join("tmp/old")).unwrap();
    let mut client = rig.start(&[]);
    assert_eq!(changed_by(&rig, &mut client, "echo y >> $TMPDIR/old"), ["bulk/1"]);
    let command = "mkdir new; ln bulk/2 new/twin; echo y >> new/twin";
    assert_eq!(changed_by(&rig, &mut client, command), ["bulk/2", "new/twin"]);

    rig.model
        .script([bash("ln bulk/3 $TMPDIR/new; echo y >> $TMPDIR/new; rm $TMPDIR/new")]);
    let records = client.ask("/boomerang work --no-follow-up");
    assert_eq!(
        records.one("boomerang_end")["handoff"]["changedFiles"],
        json!(["bulk/3"])
    );
}

#[test]
fn a_write_through_a_memory_map_counts() {
    let (rig, mut client) = watched(&[("mapped", "aaa")]);
    let command = "python3 -c \"import mmap, os; mmap.mmap(os.open('mapped', os.O_RDWR), 0)[:] = b'bbb'\"";
    assert_eq!(changed_by(&rig, &mut client, command), ["mapped"]);
}

#[test]
fn a_root_that_is_made_again_is_watched_again() {
    let (rig, mut client) = watched(&[("a", "1")]);
    let replace_by_copy = "cd ..; cp -R work copy; rm -rf work; mv copy work";
    let replace_in_place = "cd ..; cp -R work copy; rm -rf work; cp -R copy work; rm -rf copy";
    let move_away = "cd ..; mv work old; cp -R old work";
    for replace in [replace_by_copy, replace_in_place, move_away] {
        assert!(rig.command("sh").args(["-ec", replace]).status().unwrap().success());
        assert_eq!(
            changed_by(&rig, &mut client, "echo 2 >> a; echo 2 >> bulk/1"),
            ["a", "bulk/1"]
        );
        assert_eq!(watch_count(&rig, &client), 2);
    }
}

#[test]
fn a_moved_folder_is_watched_at_its_new_place() {
    // A change of the rules causes a scan, which comes to the new place before it misses the folder at the old one.
    for also in ["true", "touch .gitignore"] {
        let (rig, mut client) = watched(&[("a/b/old/file", "1")]);
        changed_by(&rig, &mut client, &format!("mv a/b/old new; {also}"));
        assert_eq!(changed_by(&rig, &mut client, "echo 2 >> new/file"), ["new/file"]);
        assert_eq!(watch_count(&rig, &client), 5);
    }
}

#[test]
fn a_repository_names_its_own_file_of_ignore_rules() {
    let (rig, mut client) = watched(&[("kept", "1")]);
    let rules = rig.put(rig.root.join("rules"), "/scratch\n");
    rig.git(&["config", "core.excludesFile", rules.to_str().unwrap()]);
    assert_eq!(
        changed_by(&rig, &mut client, "touch scratch bulk/scratch"),
        ["bulk/scratch"]
    );
    rig.put(&rules, "other\n");
    assert_eq!(changed_by(&rig, &mut client, "echo 2 | tee scratch other"), ["scratch"]);
}
