//! `rang demo`: a boomerang task on a small project, through the real server and tools.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Driver, Flags, Status, progress, surroundings, tell};
use crate::os::git::Git;
use crate::protocol::command::Prompt;
use crate::protocol::{Event, Failure, Record, Request};

const FILES: [(&str, &str); 3] = [
    ("README.md", include_str!("project/README.md")),
    ("slug.sh", include_str!("project/slug.sh")),
    ("test.sh", include_str!("project/test.sh")),
];
const PROMPT: &str = "/boomerang Fix the failing test. Run the tests with: bash test.sh";

pub(super) async fn run(flags: &Flags) -> Result<i32, Failure> {
    let (mut env, mut options) = surroundings(flags)?;
    let scratch = tempfile::Builder::new()
        .prefix("rang-demo-")
        .tempdir()
        .map_err(|error| Failure::io(&env.temp_dir(), error))?;
    let root = crate::config::files::real_path(scratch.path());
    let project = root.join("project");
    let write = |path: &Path, text: &str| {
        std::fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| std::fs::write(path, text))
            .map_err(|error| Failure::io(path, error))
    };
    FILES
        .iter()
        .try_for_each(|(name, text)| write(&project.join(name), text))?;
    let stop = CancellationToken::new();
    let git = Git::new(&env.vars, &project, &stop);
    git.run(&["init", "--quiet"]).await?;
    git.run(&["add", "."]).await?;

    match &options.model {
        Some(model) => tell(&format!(
            "A small project has a failing test, and {model} is asked to fix it."
        )),
        None => {
            tell(
                "A small project has a failing test. The model's replies are scripted; the server, tools and files are real.",
            );
            tell("For a real model, run: rang demo --model ID");
            write(&root.join("replies.jsonl"), &scripted_replies())?;
            options.model = Some(format!("replay:{}", root.join("replies.jsonl").display()));
            (env.agent_dir, env.home) = (root.join("agent"), root.clone());
        }
    }
    (env.cwd, options.session_dir) = (project.clone(), Some(root.join("sessions")));
    tell(&format!("\n> {PROMPT}\n"));
    let mut driver = Driver::start(env, options, flags, narrate).await?;
    let mut status = driver.run(Ok(Request::new(Prompt::new(PROMPT)))).await.report();

    let diff = git.run(&["diff", "--no-color", "--no-ext-diff"]).await?;
    tell(&format!("\nThe diff:\n\n{diff}\n"));
    let passes = Command::new("bash")
        .arg("test.sh")
        .current_dir(&project)
        .output()
        .is_ok_and(|output| output.status.success());
    tell(if passes {
        "Run once more, outside the agent, the tests pass."
    } else {
        "Run once more, outside the agent, the tests still fail."
    });
    if !passes && status == Status::Done {
        status = Status::Failed;
    }
    Ok(driver.finish(status).await)
}

fn narrate(record: &Record) -> bool {
    match record {
        Record::Event {
            event:
                Event::BoomerangEnd {
                    handoff,
                    tokens_before,
                    tokens_after,
                    ..
                },
            ..
        } => {
            let quoted: String = handoff.summary.lines().map(|line| format!("  | {line}\n")).collect();
            tell(&format!("\nThe handoff that replaces those turns:\n\n{quoted}"));
            tell(&format!(
                "Context: {tokens_before} tokens before the return, {tokens_after} after."
            ));
        }
        Record::Event { event, .. } => progress::describe(event).into_iter().for_each(|line| tell(&line)),
        _ => {}
    }
    true
}

/// A session file for the replay provider.
fn scripted_replies() -> String {
    let text = |text: &str| json!({"type": "text", "text": text});
    let call =
        |id: &str, name: &str, arguments| json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
    let fix =
        json!({"path": "slug.sh", "edits": [{"oldText": "tr -c 'a-z0-9' '-'", "newText": "tr -cs 'a-z0-9' '-'"}]});
    let replies = [
        vec![
            text("First I will see what fails."),
            call("call_1", "bash", json!({"command": "bash test.sh"})),
        ],
        ["README.md", "slug.sh", "test.sh"]
            .iter()
            .zip(2..)
            .map(|(path, id)| call(&format!("call_{id}"), "read", json!({"path": path})))
            .collect(),
        vec![
            text("Each separator becomes its own hyphen. A run of them should become one."),
            call("call_5", "edit", fix),
        ],
        vec![call("call_6", "bash", json!({"command": "bash test.sh"}))],
        vec![text(
            "slug turned each separator into a hyphen, so runs of them were kept. tr now squeezes them, and all tests pass.",
        )],
        vec![text("The failing test is fixed, with a one-line change in slug.sh.")],
    ];
    replies
        .map(|content| {
            format!(
                "{}\n",
                json!({"type": "message", "message": {"role": "assistant", "content": content}})
            )
        })
        .concat()
}
