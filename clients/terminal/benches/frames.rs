//! How long the client takes to answer, measured from outside in an 80 by 24 pseudo-terminal.

#![allow(dead_code, unused_imports, reason = "the tests use the rest of their harness")]

#[path = "../../../tests/suite/support/mod.rs"]
mod support;
#[path = "../tests/tty.rs"]
mod tty;

use std::time::{Duration, Instant};

use support::{PATIENCE, Rig};
use tty::{PAGE_UP, TUI, Tty};

pub const RANG: &str = "rang";

const MESSAGES: usize = 10_000;
const REPLY: &str = "The parser **dropped** the last field, because `split` stops at an empty one.\n\n\
                     - Keep empty fields\n- Add a test\n\n```rust\nlet fields = line.split(',');\n```";

fn main() {
    let rig = Rig::new([]);
    let message = |number| {
        if number % 2 == 0 {
            format!("Why does test {number} fail?")
        } else {
            format!("{REPLY}\n\nEnd {number}")
        }
    };
    let session = rig.save_history(&(0..MESSAGES).map(message).collect::<Vec<_>>());
    let long = ["--session", session.to_str().unwrap()];
    let last = format!("End {}", MESSAGES - 1);
    let start = |args: &[&str]| Tty::spawn(rig.command(TUI).args(args));

    report("First frame", 30, || timed(|| frame(start(&[]))));
    report("Model in the footer", 30, || timed(|| seen(start(&[]), "% of")));
    report("First frame, long session", 30, || timed(|| frame(start(&long))));
    report("Last message in view, long session", 30, || {
        timed(|| seen(start(&long), &last))
    });

    let mut tty = seen(start(&long), &last);
    for (name, keys) in [
        ("A typed key", "x"),
        ("A page up, laid out anew", PAGE_UP),
        ("Folding everything", "\x0f"),
    ] {
        while tty.next_frame(Duration::from_millis(300)) {}
        report(name, 500, || timed(|| assert!(tty.press(keys).next_frame(PATIENCE))));
    }

    while tty.next_frame(Duration::from_millis(300)) {}
    let before = nanoseconds_run(&tty);
    assert!(!tty.next_frame(Duration::from_secs(5)));
    println!("CPU time in 5 idle seconds: {} ns", nanoseconds_run(&tty) - before);
}

fn frame(mut tty: Tty) -> Tty {
    assert!(tty.next_frame(PATIENCE));
    tty
}

fn seen(mut tty: Tty, text: &str) -> Tty {
    tty.see(text);
    tty
}

/// What `work` returns is dropped after the clock has stopped.
fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _kept = work();
    start.elapsed()
}

fn report(name: &str, runs: usize, mut measure: impl FnMut() -> Duration) {
    let mut times: Vec<_> = (0..runs).map(|_| measure()).collect();
    times.sort();
    println!(
        "{name}: median {:.2?}, 95th percentile {:.2?}",
        times[runs / 2],
        times[runs * 95 / 100]
    );
}

/// Over all of the client's threads, from Linux's scheduler.
fn nanoseconds_run(tty: &Tty) -> u64 {
    let threads = std::fs::read_dir(format!("/proc/{}/task", tty.pid().as_raw_nonzero())).unwrap();
    let mut total = 0;
    for thread in threads {
        let stats = std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap();
        let time_on_cpu: u64 = stats.split(' ').next().unwrap().parse().unwrap();
        total += time_on_cpu;
    }
    total
}
