//! A model that talks, calls tools and fails at random.

use super::random::Random;
use crate::support::*;

const SUMMARY: &str = "## Final goal\nTest\n## Constraints\nNone\n## Work completed\nSome\n## Active context\nNone\n\
                       ## Remaining tasks\nNone\n## Next steps\nGo on";

pub fn reply(random: &mut Random, request: &Request) -> Reply {
    if request.wants_summary() && random.below(5) > 0 {
        return text(SUMMARY);
    }
    match random.below(24) {
        0 => refusal(400, "The request is refused"),
        1 => refusal(529, "Overloaded"),
        2 => refusal(400, "prompt is too long"),
        3 => Reply {
            broken: true,
            ..text("Half a rep").and(read("notes.txt"))
        },
        4 => Reply {
            too_long: true,
            ..read("notes.txt")
        },
        5 => bash("seq 1500").and(read("notes.txt")),
        6 => write("notes.txt", "Another note.\n").and(bash("false")),
        7 | 8 => call("client_tool", json!({})).and(read("missing.txt")),
        9 => call("boomerang", json!({})),
        10 => call("boomerang", json!({"task": "Do it apart."})),
        11 => text(&"Many words. ".repeat(400)),
        12 => text("{}"),
        _ => text("Done."),
    }
}
