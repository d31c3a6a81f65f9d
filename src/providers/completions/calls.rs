//! Puts the fragments of tool calls together.
//!
//! Neither the index nor the id can be relied on. Ollama gives every call index 0, some servers send no ids, and some
//! make up a new id for each fragment. So the arguments help to decide: a call goes on until they are whole.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::providers::{Draft, non_empty, number};

#[derive(Default)]
pub(super) struct Calls {
    calls: Vec<Call>,
}

/// A call, with the labels that the server gave it.
struct Call {
    index: Option<f64>,
    id: Option<String>,
    name: Option<String>,
    block: usize,
}

struct Fragment<'a> {
    index: Option<f64>,
    id: Option<String>,
    name: Option<&'a str>,
    arguments: String,
}

impl<'a> Fragment<'a> {
    fn of(delta: &'a Value) -> Self {
        // The old `function_call` form has its fields at the top.
        let function = delta.get("function").unwrap_or(delta);
        Self {
            index: number(&delta["index"]),
            id: match &delta["id"] {
                Value::Number(id) => Some(id.to_string()),
                id => non_empty(id).map(String::from),
            },
            name: non_empty(&function["name"]),
            arguments: match &function["arguments"] {
                Value::String(part) => part.clone(),
                Value::Null => String::new(),
                whole => whole.to_string(),
            },
        }
    }
}

impl Calls {
    pub fn push(&mut self, delta: &Value, draft: &mut Draft) {
        let fragment = Fragment::of(delta);
        let nearest = self.nearest(&fragment, draft);
        let place = match nearest {
            Some(place) if !begins_another(&self.calls[place], &fragment, draft) => place,
            None if fragment.id.is_none() && fragment.name.is_none() && fragment.arguments.is_empty() => return,
            _ => self.begin(&fragment, draft),
        };
        let call = &mut self.calls[place];
        call.id = call.id.take().or(fragment.id);
        if let Some(name) = fragment.name
            && call.name.is_none()
        {
            call.name = Some(name.to_owned());
            draft.name_call(call.block, name);
        }
        if let Some(signature) = non_empty(&delta["extra_content"]["google"]["thought_signature"]) {
            *draft.signature(call.block) = Some(signature.to_owned());
        }
        draft.extend(call.block, fragment.arguments);
    }

    fn begin(&mut self, fragment: &Fragment, draft: &mut Draft) -> usize {
        let block = draft.call_block(fragment.id.as_deref(), fragment.name.unwrap_or_default());
        self.calls.push(Call {
            index: fragment.index,
            id: fragment.id.clone(),
            name: fragment.name.map(String::from),
            block,
        });
        self.calls.len() - 1
    }

    /// The call that the fragment most likely belongs to, if it belongs to any.
    fn nearest(&self, fragment: &Fragment, draft: &Draft) -> Option<usize> {
        let has_index = |call: &Call| fragment.index.is_none() || call.index.is_none() || call.index == fragment.index;
        let has_id = |call: &Call| fragment.id.is_some() && call.id == fragment.id;
        let by_both = self.calls.iter().rposition(|call| has_index(call) && has_id(call));
        let by_index = by_both.or_else(|| self.calls.iter().rposition(has_index));
        if by_index.is_some() || fragment.name.is_some() {
            return by_index;
        }
        // The index is new, and yet there is no name. Some servers count fragments instead of calls.
        if fragment.id.is_some() {
            return self.calls.iter().rposition(has_id);
        }
        let last = self.calls.len().checked_sub(1)?;
        (!is_whole(draft.arguments(self.calls[last].block))).then_some(last)
    }
}

fn begins_another(call: &Call, fragment: &Fragment, draft: &Draft) -> bool {
    let so_far = draft.arguments(call.block);
    if call.name.is_some() && fragment.name.is_some() && call.name.as_deref() != fragment.name {
        return true;
    }
    if call.id.is_some() && fragment.id.is_some() && call.id != fragment.id {
        let is_header = fragment.name.is_some() && so_far.is_empty();
        let has_content = fragment.name.is_some() || !fragment.arguments.is_empty();
        return is_header || (has_content && is_whole(so_far));
    }
    // An empty object or an exact repeat is not another call's arguments.
    let is_other_object = fragment.arguments.starts_with('{') && so_far != "{}" && so_far != fragment.arguments;
    fragment.name.is_some() && is_other_object && is_whole(so_far)
}

fn is_whole(arguments: &str) -> bool {
    arguments.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(arguments).is_ok()
}
