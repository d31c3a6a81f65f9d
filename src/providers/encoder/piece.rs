//! A message as a dialect has encoded it.

use serde_json::Value;

use crate::protocol::json;
use crate::providers::buffer::Buffer;

/// One message as JSON values with commas between them.
#[derive(Default)]
pub struct Piece {
    pub(super) json: Vec<u8>,
    /// Where a cache marker can go.
    pub(super) mark_at: Option<usize>,
    /// Images of a result that have to wait for a user message after all the results.
    pub(super) images: Vec<u8>,
}

impl Piece {
    pub fn of(values: impl IntoIterator<Item = Value>) -> Self {
        Self {
            json: join(values),
            ..Self::default()
        }
    }

    /// Lets a marker go into the object that `closing` ends, such as `}]}` for the last block of a message.
    pub fn markable(mut self, closing: &str) -> Self {
        if self.json.ends_with(closing.as_bytes()) {
            self.mark_at = Some(self.json.len() - closing.len());
        }
        self
    }

    pub fn with_images(mut self, images: impl IntoIterator<Item = Value>) -> Self {
        self.images = join(images);
        self
    }

    pub(super) fn write(&self, list: &mut Buffer, marker: Option<&str>) {
        match (marker, self.mark_at) {
            (Some(marker), Some(at)) => {
                push_element(list, &self.json[..at]);
                list.write(marker.as_bytes());
                list.write(&self.json[at..]);
            }
            _ => push_element(list, &self.json),
        }
    }
}

fn join(values: impl IntoIterator<Item = Value>) -> Vec<u8> {
    let mut list = Vec::new();
    for value in values {
        if !list.is_empty() {
            list.push(b',');
        }
        json::write(&mut list, &value);
    }
    list.shrink_to_fit();
    list
}

/// Appends to a JSON list that is still open, with a comma if one is needed.
pub(super) fn push_element(list: &mut Buffer, element: &[u8]) {
    if !element.is_empty() && list.last_byte().is_some_and(|last| last != b'[') {
        list.write(b",");
    }
    list.write(element);
}

pub(super) fn push_value(list: &mut Buffer, value: &Value) {
    push_element(list, json::to_string(value).as_bytes());
}
