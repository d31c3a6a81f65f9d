//! The tool outputs in the context that can be folded, and the line that then stands for each. Decides nothing of when.

use std::ops::Range;

use super::Agent;
use crate::protocol::{Block, ToolCall, call_headline, text};
use crate::resources::{Skill, built_in_skill};
use crate::session::{EntryRef, Fold, Item, entry_path};
use crate::tools::effects::has_failed_check;
use crate::tools::{Builtin, RECALL, ToolKind, path_argument};

/// Folding a smaller output would save too little to be worth a call to get it back.
const LARGE_TOKENS: u64 = 128;
/// How much of the latest failure stays.
const FAILURE_END_BYTES: usize = 1600;
/// A failure is large only if there is clearly more of it than the end that may stay.
const LARGE_FAILURE_TOKENS: u64 = 512;
/// What the line for an output comes to.
const LINE_TOKENS: u64 = 30;
const HEADLINE_TOKENS: u64 = 20;
/// Commands that show files, as `read` does.
const VIEWERS: [&str; 6] = ["cat", "sed", "head", "tail", "nl", "rg"];

/// A tool's result in the context, with its call.
pub struct Output<'a> {
    /// Its place in the context.
    pub place: usize,
    /// The place of the reply that asked for it.
    pub reply_place: usize,
    pub item: &'a Item,
    pub call: &'a ToolCall,
}

/// Every result among `items`, oldest first.
pub fn outputs(items: &[Item]) -> impl Iterator<Item = Output<'_>> {
    // Results follow their reply directly, so the last item that is no result made the call.
    let mut reply_place = 0;
    items.iter().enumerate().filter_map(move |(place, item)| {
        if !item.is_result() {
            reply_place = place;
            return None;
        }
        let result = item.message.as_tool_result()?;
        let reply = items[reply_place].message.as_assistant()?;
        let call = reply.calls().find(|call| call.id == result.tool_call_id)?;
        Some(Output {
            place,
            reply_place,
            item,
            call,
        })
    })
}

impl Output<'_> {
    /// About what folding it saves.
    pub fn saving(&self) -> u64 {
        self.item.tokens.saturating_sub(LINE_TOKENS)
    }

    /// Whether it shows files, which the model may want to see again. A command such as a test is run for its own sake.
    pub fn is_view(&self) -> bool {
        match Builtin::named(&self.call.name) {
            Some(Builtin::Read | Builtin::Grep | Builtin::Find | Builtin::Ls) => true,
            Some(Builtin::Bash) => {
                let command = self.call.argument("command").unwrap_or_default();
                VIEWERS.contains(&command.split_whitespace().next().unwrap_or_default())
            }
            Some(Builtin::Edit | Builtin::Write) | None => false,
        }
    }

    fn is_failure(&self) -> bool {
        let result = self.item.message.as_tool_result();
        result.is_some_and(|result| result.is_error || has_failed_check(result.details.as_ref()))
    }

    fn is_large(&self) -> bool {
        let limit = if self.is_failure() {
            LARGE_FAILURE_TOKENS
        } else {
            LARGE_TOKENS
        };
        self.item.tokens >= limit
    }

    fn is_one_short_line(&self) -> bool {
        self.item.tokens <= LINE_TOKENS && self.item.message.text().lines().count() <= 1
    }

    /// An output that somebody else has edited stays as they left it.
    fn may_be_folded(&self, skills: &[Skill]) -> bool {
        self.item.entry.is_some() && self.item.edit.is_none() && !loads_skill(self.call, skills)
    }

    /// The line that stands for it. `how_to_fetch` completes "To see it, ".
    fn line(&self, how_to_fetch: &str) -> String {
        let message = &self.item.message;
        let has_image = message.content().iter().any(|block| matches!(block, Block::Image(_)));
        let noun = if self.is_failure() {
            "error"
        } else if has_image {
            "image"
        } else {
            "output"
        };
        let declared = message.as_tool_result().and_then(|result| result.headline.as_deref());
        let headline = call_headline(declared, &self.call.arguments);
        let subject = text::squeeze(text::first_tokens(&headline, HEADLINE_TOKENS));
        let tool = &self.call.name;
        let tokens = self.item.tokens;
        format!("[Folded: {noun} of {tool} {subject}, {tokens} tokens. To see it, {how_to_fetch}]")
    }
}

/// Whether the call shows a skill's instructions, by `read` or by a command.
fn loads_skill(call: &ToolCall, skills: &[Skill]) -> bool {
    if let Some(command) = call.argument("command") {
        return command.contains("/SKILL.md");
    }
    let Some(path) = path_argument(call).filter(|_| call.name == Builtin::Read.name()) else {
        return false;
    };
    // The model may spell a skill's path from the home or the working folder, so only the ends are compared.
    let relative = path.trim_start_matches(['~', '.']);
    let is_listed = relative.contains('/') && skills.iter().any(|skill| skill.source.path.ends_with(relative));
    is_listed || path.ends_with("SKILL.md") || built_in_skill(path).is_some()
}

/// The tool with which the model gets a folded output back.
#[derive(Clone, Copy)]
enum FetchTool {
    Read,
    Recall,
}

impl Agent {
    /// The large outputs among `items` that are whole, oldest first. There are none while folding is off, or while the
    /// model has no tool to get them back with.
    pub fn foldable<'a>(&self, items: &'a [Item]) -> impl Iterator<Item = Output<'a>> + use<'a> {
        let project = self.project();
        let is_on = project.config.settings.compaction.fold_tool_output && self.fetch_tool().is_some();
        let searched = if is_on { items } else { &[] };
        outputs(searched).filter(move |output| output.is_large() && output.may_be_folded(&project.resources.skills))
    }

    /// The place after the last foldable view. What follows can be folded while the files stay in sight, and cached.
    pub fn end_of_views(&self) -> Option<usize> {
        let session = self.session();
        let last_view = self
            .foldable(session.context().items())
            .filter(Output::is_view)
            .last()?;
        Some(last_view.place + 1)
    }

    /// Folds the [`foldable`](Self::foldable) outputs at these places of the context.
    pub fn fold_large_output(&self, places: Range<usize>) {
        let session = self.session();
        let items = session.context().items();
        let folds = self.folds_of(self.foldable(items).collect(), places);
        drop(session);
        self.apply_folds(folds);
    }

    /// Folds every output up to `last` that is more than a short line, whatever the settings say.
    pub fn fold_all_output(&self, last: Option<EntryRef>) {
        let project = self.project();
        let session = self.session();
        let mut chosen = Vec::new();
        for output in outputs(session.context().items()) {
            let is_earlier = output.item.entry <= last;
            if is_earlier && !output.is_one_short_line() && output.may_be_folded(&project.resources.skills) {
                chosen.push(output);
            }
        }
        let folds = self.folds_of(chosen, 0..usize::MAX);
        drop(session);
        self.apply_folds(folds);
    }

    /// The folds for those of `outputs` that are at `places`. The latest failure is the latest of all `outputs`.
    fn folds_of(&self, outputs: Vec<Output>, places: Range<usize>) -> Vec<Fold> {
        let session = self.session();
        let fetch_tool = self.fetch_tool();
        let latest_failure = outputs.iter().rfind(|output| output.is_failure());
        let mut folds = Vec::new();
        for output in outputs.iter().filter(|output| places.contains(&output.place)) {
            let Some(entry) = output.item.entry else { continue };
            let id = session.id(entry);
            let how_to_fetch = match fetch_tool {
                Some(FetchTool::Read) => format!("read `{}`", entry_path(id)),
                Some(FetchTool::Recall) => format!("recall the entry `{id}`"),
                None => "call again".to_owned(),
            };
            let mut text = output.line(&how_to_fetch);
            if latest_failure.is_some_and(|failure| failure.place == output.place) {
                text += "\nIts end:\n";
                text += text::last_bytes(&output.item.message.text(), FAILURE_END_BYTES);
            }
            let place = output.place;
            folds.push(Fold { place, text });
        }
        folds
    }

    fn apply_folds(&self, folds: Vec<Fold>) {
        let Some(first) = folds.first() else { return };
        self.cache.return_to(self.last_kept_by_fold(first.place));
        let entries = self.session_mut().fold(folds);
        for entry in entries {
            self.log.announce_entry(entry);
        }
    }

    /// A peer's tool of the same name does not count, since it knows nothing of the session's entries.
    fn fetch_tool(&self) -> Option<FetchTool> {
        let prefix = self.prefix();
        let has_own = |name| {
            prefix
                .tool(name)
                .is_some_and(|active| active.tool.kind() != ToolKind::External)
        };
        if has_own(Builtin::Read.name()) {
            Some(FetchTool::Read)
        } else if has_own(RECALL) {
            Some(FetchTool::Recall)
        } else {
            None
        }
    }
}
