//! Shortens commands and their output for reports. No I/O.

use crate::permissions::bash_syntax::Script;
use crate::protocol::text;

const MAX_COMMAND_BYTES: usize = 1000;
/// A here-document is mostly a file that is being written, which says nothing of what was run.
const MAX_HEREDOC_BYTES: usize = 80;

/// A command on one line, with a count of lines in place of each long here-document.
pub fn command_excerpt(script: &Script) -> String {
    let mut kept = String::new();
    let mut position = 0;
    for body in &script.heredocs {
        if body.len() > MAX_HEREDOC_BYTES && body.start >= position {
            kept += &script.line[position..body.start];
            kept += &format!(" [{} line(s)] ", script.line[body.clone()].lines().count());
            position = body.end;
        }
    }
    kept += &script.line[position..];
    let joined = kept.replace("\\\n", " ");
    let lines: Vec<_> = joined
        .lines()
        .map(text::squeeze)
        .filter(|line| !line.is_empty())
        .collect();
    // With a space in its place, the next command would read as more arguments.
    text::squeeze(&excerpt(&lines.join(" ⏎ "), MAX_COMMAND_BYTES))
}

/// About `max_bytes` of a text, exactly as they are. A compiler's first error is at the start and a test runner's
/// verdict at the end, so the middle is left out.
pub fn excerpt(whole: &str, max_bytes: usize) -> String {
    if whole.len() <= max_bytes {
        return whole.to_owned();
    }
    let mut start = &whole[..whole.floor_char_boundary(max_bytes / 4)];
    let mut end = text::last_bytes(whole, max_bytes - start.len());
    // Whole lines are kept, unless that would take more than half away.
    if let Some((lines, rest)) = start.rsplit_once('\n')
        && rest.len() < lines.len()
    {
        start = lines;
    }
    if let Some((rest, lines)) = end.split_once('\n')
        && rest.len() < lines.len()
    {
        end = lines;
    }
    let left_out = whole[start.len()..whole.len() - end.len()].chars().count();
    format!("{start}\n... [truncated {left_out} chars]\n{end}")
}
