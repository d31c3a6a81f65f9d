//! rang in pi's place: providers, pi's commands and files, the modes for scripts, export and the doctor.

mod adapters;
mod commands;
mod compat;
mod discovery;
mod docs;
mod export;
mod models;
mod network;
mod reports;
mod saved_sessions;
mod scripts;
mod search;
mod streams;

use crate::support::*;

fn events(events: impl IntoIterator<Item = Value>) -> Reply {
    Reply {
        events: Some(events.into_iter().collect()),
        ..Reply::default()
    }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn providers(rig: &Rig, providers: Value) {
    rig.put(
        rig.agent_dir.join("models.json"),
        json!({"providers": providers}).to_string(),
    );
}

fn png(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(width, height)
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

/// Has the model of a session with little history write summaries.
fn summarize_on_request(rig: &Rig) {
    rig.model.answer(|request| {
        if request.wants_summary() {
            valid_summary()
        } else {
            text("done")
        }
    });
}
