//! A scripted reply as each API streams it. A token is four bytes.

use super::{Api, Reply, Request, Value, json};

pub fn write(request: &Request, reply: &Reply, number: usize) -> String {
    let words: Vec<_> = reply.text.split_inclusive(' ').collect();
    let calls = reply
        .calls
        .iter()
        .enumerate()
        .map(|(place, (name, arguments))| (format!("call_{number}_{place}"), name, arguments));
    let stream = Stream {
        words,
        calls: calls.collect(),
        too_long: reply.too_long,
        input: request.tokens(),
        output: 1 + reply.text.len() / 4,
    };
    let (mut events, closing) = match request.api {
        Api::Anthropic => stream.anthropic(),
        Api::Completions => stream.completions(),
        Api::Responses => stream.responses(number),
        Api::Google => stream.google(),
    };
    events.extend(closing.into_iter().filter(|_| !reply.broken));
    let data = |event: &Value| format!("data: {}\n\n", event.as_str().map_or(event.to_string(), String::from));
    reply.events.as_ref().unwrap_or(&events).iter().map(data).collect()
}

struct Stream<'a> {
    words: Vec<&'a str>,
    calls: Vec<(String, &'a String, &'a Value)>,
    too_long: bool,
    input: usize,
    output: usize,
}

/// The content, and the closing events.
type Events = (Vec<Value>, Vec<Value>);

impl Stream<'_> {
    fn anthropic(&self) -> Events {
        let mut events =
            vec![json!({"type": "message_start", "message": {"id": "msg", "usage": {"input_tokens": self.input}}})];
        let text = (
            json!({"type": "text", "text": ""}),
            self.words
                .iter()
                .map(|word| json!({"type": "text_delta", "text": word}))
                .collect(),
        );
        let calls = self.calls.iter().map(|(id, name, arguments)| {
            (
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                vec![json!({"type": "input_json_delta", "partial_json": arguments.to_string()})],
            )
        });
        for (index, (block, deltas)) in [text]
            .into_iter()
            .chain(calls)
            .filter(|(_, deltas): &(_, Vec<_>)| !deltas.is_empty())
            .enumerate()
        {
            events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
            events.extend(
                deltas
                    .iter()
                    .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
            );
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let reason = if self.too_long { "max_tokens" } else { "end_turn" };
        let closing =
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": self.output}});
        (events, vec![closing, json!({"type": "message_stop"})])
    }

    fn completions(&self) -> Events {
        let chunk = |delta: Value| json!({"id": "chat", "choices": [{"delta": delta}]});
        let calls = self.calls.iter().enumerate().map(|(index, (id, name, arguments))| {
            chunk(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments.to_string()}}]}))
        });
        let finish =
            json!({"choices": [{"delta": {}, "finish_reason": if self.too_long { "length" } else { "stop" }}]});
        let usage = json!({"choices": [], "usage": {"prompt_tokens": self.input, "completion_tokens": self.output}});
        (
            self.words
                .iter()
                .map(|word| chunk(json!({"content": word})))
                .chain(calls)
                .collect(),
            vec![finish, usage, "[DONE]".into()],
        )
    }

    fn responses(&self, number: usize) -> Events {
        let mut events = Vec::new();
        if !self.words.is_empty() {
            let id = format!("msg_{number}");
            events.push(json!({"type": "response.output_item.added", "item": {"type": "message", "id": id}}));
            events.extend(
                self.words
                    .iter()
                    .map(|word| json!({"type": "response.output_text.delta", "item_id": id, "delta": word})),
            );
            let content = json!([{"type": "output_text", "text": self.words.concat()}]);
            events.push(
                json!({"type": "response.output_item.done", "item": {"type": "message", "id": id, "content": content}}),
            );
        }
        for (id, name, arguments) in &self.calls {
            let item = json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": arguments.to_string()});
            events.extend(
                ["added", "done"].map(|stage| json!({"type": format!("response.output_item.{stage}"), "item": item})),
            );
        }
        let status = if self.too_long { "incomplete" } else { "completed" };
        let response = json!({"id": "resp", "status": status, "usage": {"input_tokens": self.input, "output_tokens": self.output}});
        (
            events,
            vec![json!({"type": format!("response.{status}"), "response": response})],
        )
    }

    fn google(&self) -> Events {
        let words = self.words.iter().map(|word| json!({"text": word}));
        let calls = self
            .calls
            .iter()
            .map(|(_, name, arguments)| json!({"functionCall": {"name": name, "args": arguments}}));
        let usage = json!({"promptTokenCount": self.input, "candidatesTokenCount": self.output});
        let closing = json!({"candidates": [{"finishReason": if self.too_long { "MAX_TOKENS" } else { "STOP" }}], "usageMetadata": usage});
        (
            words
                .chain(calls)
                .map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}))
                .collect(),
            vec![closing],
        )
    }
}
