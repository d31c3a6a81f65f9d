//! `read`: a window of a text file, in bounded memory, or an image.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use serde_json::{Value, json};

use super::truncation::Truncation;
use super::{Outcome, Workspace, arguments, count, image, parameters, paths};
use crate::process::{MAX_BYTES, MAX_LINES};
use crate::protocol::{Block, Object, ToolOutput};

/// In a larger file, the lines after the window are not counted.
const MAX_COUNTED_BYTES: u64 = 32 << 20;

#[derive(Deserialize)]
struct Args {
    path: String,
    offset: Option<f64>,
    limit: Option<f64>,
}

pub(super) fn describe() -> (String, Value) {
    let properties = json!({
        "path": {"type": "string"},
        "offset": {"type": "number", "description": "First line, from 1"},
        "limit": {"type": "number", "description": "Number of lines"},
    });
    (
        format!(
            "Read a text file or an image. Returns at most {MAX_LINES} lines or {} KB.",
            MAX_BYTES >> 10
        ),
        parameters(1, properties),
    )
}

pub(super) fn run(workspace: &Workspace, args: &Object) -> Outcome {
    let Args {
        path: name,
        offset,
        limit,
    } = arguments(args)?;
    let (first, limit) = (count(offset, "offset", 1)?, count(limit, "limit", usize::MAX)?);
    let path = workspace.locate(&name);
    let size = paths::require_file(&path, &name)?.len();
    let failed = |error: io::Error| format!("{name}: {error}");
    let image_problem = match image::from_file(&path, workspace.images) {
        Ok(Some(picture)) => return Ok(show(workspace, picture)),
        other => other.err(),
    };
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let mut file = BufReader::with_capacity(
        64 << 10,
        decoder
            .utf8_passthru(true)
            .strip_bom(true)
            .build(File::open(&path).map_err(failed)?),
    );
    let window = Window::read(&mut file, first, limit.min(MAX_LINES), workspace).map_err(failed)?;
    if window.bytes.contains(&0) {
        return Err(format!(
            "{name} is {}",
            image_problem.unwrap_or(format!("a binary file of {size} bytes"))
        ));
    }
    if window.bytes.is_empty() && first > 1 {
        return Err(format!(
            "Offset {first} is past the end of {name}, which has {} line(s)",
            window.skipped
        ));
    }

    let shown = String::from_utf8_lossy(&window.bytes);
    let last = window.skipped + window.lines;
    let rest = (size <= MAX_COUNTED_BYTES)
        .then(|| skip_lines(&mut file, usize::MAX, workspace))
        .transpose()
        .map_err(failed)?;
    let total = rest.map(|rest| last + usize::from(window.line_put_back) + rest);
    let of_total = total.map(|total| format!(" of {total}")).unwrap_or_default();
    let notice = match window.end {
        End::File => String::new(),
        End::MidLine => format!(
            "\n\n[Line {first} is longer than {} KB, and this is its start. For more of it, run sed -n {first}p on the file \
             and pipe that through tail -c +{} | head -c {MAX_BYTES}. For the next line, use offset={}.]",
            MAX_BYTES >> 10,
            window.bytes.len() + 1,
            first + 1
        ),
        End::Limit => format!(
            "\n[Lines {first}-{last}{of_total}. Use offset={} to continue.]",
            last + 1
        ),
    };
    let truncation = Truncation {
        shown: &shown,
        total_lines: total.map(|total| total as u64),
        total_bytes: size,
        last_line_partial: window.end == End::MidLine,
        first_line_exceeds_limit: window.end == End::MidLine,
    };
    let details =
        (window.end != End::File && window.lines < limit).then(|| json!({"truncation": truncation.to_json()}));
    let text = format!("{shown}{notice}");
    Ok(ToolOutput {
        details,
        structured_content: Some(text.as_str().into()),
        ..ToolOutput::text(text)
    })
}

fn show(workspace: &Workspace, picture: image::Picture) -> ToolOutput {
    let image::Picture { image, mut note } = picture;
    if !workspace.model_sees_images {
        note += " This model is not sent images.";
    }
    ToolOutput {
        details: (!workspace.model_sees_images).then(|| json!({"imageUnsupportedByModel": true})),
        structured_content: Some(
            json!({"type": "image", "data": image.data, "mimeType": image.mime_type, "note": note}),
        ),
        content: vec![Block::text(note), Block::Image(image)],
        is_error: false,
    }
}

#[derive(PartialEq)]
enum End {
    File,
    Limit,
    MidLine,
}

struct Window {
    skipped: usize,
    /// Whole lines in `bytes`.
    lines: usize,
    bytes: Vec<u8>,
    end: End,
    /// Whether a line that did not fit has been read to its end.
    line_put_back: bool,
}

impl Window {
    fn read(file: &mut impl BufRead, first: usize, max_lines: usize, workspace: &Workspace) -> io::Result<Self> {
        let skipped = skip_lines(file, first - 1, workspace)?;
        let mut window = Self {
            skipped,
            lines: 0,
            bytes: Vec::new(),
            end: End::File,
            line_put_back: false,
        };
        while !file.fill_buf()?.is_empty() {
            let before = window.bytes.len();
            if window.lines == max_lines {
                return Ok(Self {
                    end: End::Limit,
                    ..window
                });
            }
            file.take((MAX_BYTES + 1 - before) as u64)
                .read_until(b'\n', &mut window.bytes)?;
            if window.bytes.len() > MAX_BYTES {
                window.line_put_back = window.bytes.ends_with(b"\n") || file.fill_buf()?.is_empty();
                let whole_characters = (MAX_BYTES - 3..=MAX_BYTES).rfind(|at| window.bytes[*at] & 0xC0 != 0x80);
                window.bytes.truncate(if before > 0 {
                    before
                } else {
                    whole_characters.unwrap_or(MAX_BYTES)
                });
                return Ok(Self {
                    end: if before > 0 { End::Limit } else { End::MidLine },
                    ..window
                });
            }
            window.lines += 1;
        }
        Ok(window)
    }
}

/// Skips up to `wanted` lines, and says how many there were.
fn skip_lines(file: &mut impl BufRead, wanted: usize, workspace: &Workspace) -> io::Result<usize> {
    let mut skipped = 0;
    while skipped < wanted && file.skip_until(b'\n')? > 0 {
        skipped += 1;
        if skipped % 4096 == 0 && workspace.cancel.is_cancelled() {
            return Err(io::Error::other("aborted"));
        }
    }
    Ok(skipped)
}
