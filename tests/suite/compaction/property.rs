//! After any mix of work, every call has its result and every request is there word for word.

use proptest::prelude::*;

use super::*;

#[derive(Clone, Debug)]
enum Move {
    /// So many tool turns, and whether they run as a task.
    Work(usize, bool),
    /// Stopped in the middle of a call: by an abort, or by killing the process.
    Interrupted {
        is_task: bool,
        kills: bool,
    },
    Compact,
    Reopen,
    /// From now on summaries fail, or work again.
    FlipSummaries,
}

fn any_move() -> impl Strategy<Value = Move> {
    prop_oneof![
        5 => (0..5usize, any::<bool>()).prop_map(|(turns, is_task)| Move::Work(turns, is_task)),
        2 => any::<(bool, bool)>().prop_map(|(is_task, kills)| Move::Interrupted { is_task, kills }),
        2 => Just(Move::Compact),
        1 => Just(Move::Reopen),
        1 => Just(Move::FlipSummaries),
    ]
}

fn command(request: &str, is_task: bool) -> (&'static str, Value) {
    if is_task {
        ("boomerang", json!({"task": request}))
    } else {
        ("prompt", json!({"message": request}))
    }
}

fn play(moves: &[Move]) {
    let rig = Rig::with(Api::Anthropic, 16_000);
    let file = rig.save_history(&exchanges(2));
    let (mut client, mut requests, mut summaries) = (rig.resume(&file), vec!["ask-000".to_owned()], Vec::new());
    for (n, next) in moves.iter().enumerate() {
        let request = format!("Request {n}: keep  \"this\"\n\tand 日本語 exactly");
        match *next {
            Move::Work(turns, is_task) => {
                script(&rig, summaries.clone(), vec![step(1200).and(bash("echo two")); turns]);
                let (kind, fields) = command(&request, is_task);
                // The model refuses a call without its result, which would fail the run.
                assert_has(
                    &client.run(kind, fields).one("agent_settled"),
                    json!({"outcome": "completed"}),
                );
                requests.push(request);
            }
            Move::Interrupted { is_task, kills } => {
                // The loop ends by itself once the process that started it is gone.
                script(
                    &rig,
                    summaries.clone(),
                    [bash("echo running; while kill -0 $PPID; do sleep 0.05; done")],
                );
                let ((kind, fields), since) = (command(&request, is_task), client.seen.len());
                client.data(kind, fields);
                client.find(since, |record| record["type"] == "tool_execution_update");
                if kills {
                    client.kill();
                    client = rig.resume(&file);
                } else {
                    client.get("abort");
                }
                requests.push(request);
            }
            Move::Compact => {
                script(&rig, summaries.clone(), []);
                let response = client.call("compact", json!({}));
                let may_fail = !summaries.is_empty() || response["code"] == "nothing_to_do";
                assert!(response["success"] == true || may_fail, "{response}");
            }
            Move::Reopen => {
                client.end();
                client = rig.resume(&file);
            }
            Move::FlipSummaries => summaries = vec![text("no sections"); if summaries.is_empty() { 40 } else { 0 }],
        }
    }
    script(&rig, summaries, []);
    client.ask("the end");
    let sent = rig
        .model
        .requests()
        .into_iter()
        .rfind(|request| !request.wants_summary())
        .unwrap()
        .text();
    requests.iter().for_each(|request| assert_contains(&sent, request));
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 40, ..seeded(16) })]

    #[test]
    fn calls_stay_paired_and_no_request_is_lost(moves in prop::collection::vec(any_move(), 4..14)) {
        play(&moves);
    }
}
