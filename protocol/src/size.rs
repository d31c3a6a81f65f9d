//! Tells a large value from a small one without reading its text.

use serde::ser::{self, Serialize};

/// What a value counts for, apart from any text in it: its key, its punctuation or its digits.
const BYTES_PER_VALUE: usize = 16;

/// Roughly how many bytes `value` has as JSON. The time that this takes does not depend on the length of its strings.
pub fn estimate_size(value: &impl Serialize) -> usize {
    let mut counter = Counter { bytes: 0 };
    // A value that fails here fails again when it is written, which is where that is dealt with.
    let _ = value.serialize(&mut counter);
    counter.bytes
}

struct Counter {
    bytes: usize,
}

type Counted<T = ()> = Result<T, serde_json::Error>;

impl Counter {
    fn add_value(&mut self, text_bytes: usize) -> Counted {
        self.bytes += BYTES_PER_VALUE + text_bytes;
        Ok(())
    }
}

/// The methods for values that hold no text.
macro_rules! scalars {
    ($($method:ident($($argument:ty),*);)*) => {$(
        fn $method(self, $(_: $argument),*) -> Counted {
            self.add_value(0)
        }
    )*};
}

/// The methods that begin a list or an object.
macro_rules! openings {
    ($($method:ident($($argument:ty),*);)*) => {$(
        fn $method(self, $(_: $argument),*) -> Counted<Self> {
            Ok(self)
        }
    )*};
}

/// The methods for values that hold one other value.
macro_rules! wrappers {
    ($($method:ident($($argument:ty),*);)*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $(_: $argument,)* value: &T) -> Counted {
            value.serialize(self)
        }
    )*};
}

/// The traits through which a list or an object is given its members.
macro_rules! containers {
    ($($kind:ident { $($method:ident($($argument:ty),*)),* })*) => {$(
        impl ser::$kind for &mut Counter {
            type Ok = ();
            type Error = serde_json::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $argument,)* value: &T) -> Counted {
                value.serialize(&mut **self)
            })*

            fn end(self) -> Counted {
                self.add_value(0)
            }
        }
    )*};
}

impl ser::Serializer for &mut Counter {
    type Ok = ();
    type Error = serde_json::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_str(self, text: &str) -> Counted {
        self.add_value(text.len())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Counted {
        self.add_value(bytes.len())
    }

    scalars! {
        serialize_bool(bool);
        serialize_char(char);
        serialize_i8(i8);
        serialize_i16(i16);
        serialize_i32(i32);
        serialize_i64(i64);
        serialize_u8(u8);
        serialize_u16(u16);
        serialize_u32(u32);
        serialize_u64(u64);
        serialize_f32(f32);
        serialize_f64(f64);
        serialize_none();
        serialize_unit();
        serialize_unit_struct(&'static str);
        serialize_unit_variant(&'static str, u32, &'static str);
    }

    wrappers! {
        serialize_some();
        serialize_newtype_struct(&'static str);
        serialize_newtype_variant(&'static str, u32, &'static str);
    }

    openings! {
        serialize_seq(Option<usize>);
        serialize_tuple(usize);
        serialize_tuple_struct(&'static str, usize);
        serialize_tuple_variant(&'static str, u32, &'static str, usize);
        serialize_map(Option<usize>);
        serialize_struct(&'static str, usize);
        serialize_struct_variant(&'static str, u32, &'static str, usize);
    }
}

containers! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(&'static str) }
    SerializeStructVariant { serialize_field(&'static str) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Block, Event, Message, Record, Response, json};

    #[test]
    fn text_counts_wherever_it_is_in_a_record() {
        let text = "x".repeat(100_000);
        let message = Message::user(vec![Block::text(&text)]).into();
        let event = Record::Event {
            event: Event::MessageEnd { message },
            session_id: "main".into(),
        };
        let response = Record::Response(Response::new(None, "get_tree", Ok(Some(json::to_raw(&[text])))));
        for record in [event, response] {
            let estimate = estimate_size(&record);
            assert!((100_000..101_000).contains(&estimate), "{estimate}");
        }
    }
}
