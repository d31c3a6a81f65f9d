//! No input makes rang panic, so this test uses a sink that panics inside one session's run.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::LocalSet;
use tokio_util::sync::CancellationToken;

use super::{Server, open_first};
use crate::config::{Environment, Options};
use crate::host::{Host, Sink};
use crate::protocol::{Record, Request};
use crate::runtime::Start;

#[derive(Default)]
struct Trap {
    outcomes: RefCell<Vec<Value>>,
}

impl Sink for Trap {
    fn send(&self, record: Record) {
        let record = json!(record);
        if record["sessionId"] == "s1" && record["type"] == "turn_start" {
            panic!("the trap has sprung");
        }
        if record["type"] == "agent_settled" {
            let outcome = json!([record["sessionId"], record["outcome"]]);
            self.outcomes.borrow_mut().push(outcome);
        }
    }

    fn is_full(&self) -> bool {
        false
    }

    fn drained(&self) -> LocalBoxFuture<'_, ()> {
        async {}.boxed_local()
    }
}

#[tokio::test]
async fn a_panic_ends_one_session_and_leaves_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let reply = json!({"type": "message", "message": {"role": "assistant", "content": "Done."}});
    std::fs::write(folder.path().join("replies.jsonl"), reply.to_string()).unwrap();
    let env = Environment::new([("HOME".into(), folder.path().into())].into(), folder.path().into());
    let options = Options {
        model: Some("replay:replies.jsonl".into()),
        ..Options::default()
    };
    let (sender, inputs) = mpsc::channel(8);
    for command in [
        json!({"type": "open_session"}),
        json!({"type": "prompt", "message": "Go.", "sessionId": "s1"}),
        json!({"type": "list_sessions"}),
        json!({"type": "prompt", "message": "Go."}),
    ] {
        let input = Request::parse(command.to_string().as_bytes());
        sender.try_send(input).unwrap();
    }
    drop(sender);

    let trap = Rc::new(Trap::default());
    let serve = async {
        let (host, from_extensions) = Host::new(env, options, trap.clone());
        let first = open_first(&host, &Start::New).await.unwrap();
        let server = Server::new(first, from_extensions, CancellationToken::new());
        server.serve(inputs).await;
    };
    LocalSet::new().run_until(serve).await;

    let mut outcomes = trap.outcomes.take();
    outcomes.sort_by_key(Value::to_string);
    assert_eq!(outcomes, [json!(["main", "completed"]), json!(["s1", "failed"])]);
}
