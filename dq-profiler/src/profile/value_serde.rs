//! serde with [`Value`] as the data format, as `serde_json::to_value` has JSON's. The repository
//! stores profiles as values, in which a date is still a date and a decimal has all its digits.
//!
//! It covers only the types that the stored profile uses.

use std::cell::Cell;

use dq_core::Value;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::ser::{
    Error as _, Impossible, SerializeMap, SerializeSeq, SerializeStruct, SerializeTuple,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Every integer outside a [`Typed`] is a count. No table has more rows than this, and sums of a few
/// such counts cannot overflow.
const MAX_COUNT: i128 = 1 << 53;

pub(super) fn to_value(item: &(impl Serialize + ?Sized)) -> Result<Value, Error> {
    item.serialize(ValueSerializer)
}

pub(super) fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, Error> {
    T::deserialize(ValueDeserializer(value))
}

/// A value that passes through as it is. It works with this format only.
#[derive(Default)]
pub(super) struct Typed(pub(super) Value);

impl Typed {
    pub(super) fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

/// serde's data model has no dates or decimals. So a [`Typed`] is this marker to serde, and its value
/// goes to the format and back through `HANDOVER`.
#[derive(Serialize, Deserialize)]
struct Marker;

thread_local!(static HANDOVER: Cell<Value> = const { Cell::new(Value::Null) });

impl Serialize for Typed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        HANDOVER.set(self.0.clone());
        Marker.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Typed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Marker::deserialize(deserializer)?;
        Ok(Self(HANDOVER.take()))
    }
}

struct ValueSerializer;

macro_rules! unsupported {
    ($($method:ident($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, Error> {
            Err(Error::custom(concat!(stringify!($method), " is not supported")))
        }
    )*};
}

impl Serializer for ValueSerializer {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = ListBuilder;
    type SerializeMap = RecordBuilder;
    type SerializeStruct = RecordBuilder;
    type SerializeTuple = ListBuilder;
    type SerializeTupleStruct = Impossible<Value, Error>;
    type SerializeTupleVariant = Impossible<Value, Error>;
    type SerializeStructVariant = Impossible<Value, Error>;

    fn serialize_u64(self, count: u64) -> Result<Value, Error> {
        Ok(count.into())
    }

    fn serialize_f64(self, float: f64) -> Result<Value, Error> {
        Ok(Value::Float(float))
    }

    fn serialize_str(self, text: &str) -> Result<Value, Error> {
        Ok(text.into())
    }

    fn serialize_none(self) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, item: &T) -> Result<Value, Error> {
        to_value(item)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Value, Error> {
        Ok(HANDOVER.take())
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Result<Value, Error> {
        Ok(name.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        item: &T,
    ) -> Result<Value, Error> {
        to_value(item)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        item: &T,
    ) -> Result<Value, Error> {
        Ok(Value::record([(name, to_value(item)?)]))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<ListBuilder, Error> {
        Ok(ListBuilder(Vec::new()))
    }

    fn serialize_tuple(self, _: usize) -> Result<ListBuilder, Error> {
        Ok(ListBuilder(Vec::new()))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<RecordBuilder, Error> {
        Ok(RecordBuilder::default())
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<RecordBuilder, Error> {
        Ok(RecordBuilder::default())
    }

    unsupported! {
        serialize_bool(bool) -> Value;
        serialize_i8(i8) -> Value;
        serialize_i16(i16) -> Value;
        serialize_i32(i32) -> Value;
        serialize_i64(i64) -> Value;
        serialize_u8(u8) -> Value;
        serialize_u16(u16) -> Value;
        serialize_u32(u32) -> Value;
        serialize_f32(f32) -> Value;
        serialize_char(char) -> Value;
        serialize_bytes(&[u8]) -> Value;
        serialize_unit() -> Value;
        serialize_tuple_struct(&str, usize) -> Self::SerializeTupleStruct;
        serialize_tuple_variant(&str, u32, &str, usize) -> Self::SerializeTupleVariant;
        serialize_struct_variant(&str, u32, &str, usize) -> Self::SerializeStructVariant;
    }
}

struct ListBuilder(Vec<Value>);

impl SerializeSeq for ListBuilder {
    type Ok = Value;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
        self.0.push(to_value(item)?);
        Ok(())
    }

    fn end(self) -> Result<Value, Error> {
        Ok(Value::List(self.0))
    }
}

impl SerializeTuple for ListBuilder {
    type Ok = Value;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
        SerializeSeq::serialize_element(self, item)
    }

    fn end(self) -> Result<Value, Error> {
        SerializeSeq::end(self)
    }
}

#[derive(Default)]
struct RecordBuilder {
    fields: Vec<(String, Value)>,
    next_name: String,
}

impl SerializeMap for RecordBuilder {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.next_name = to_value(key)?.to_string();
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
        self.fields.push((std::mem::take(&mut self.next_name), to_value(item)?));
        Ok(())
    }

    fn end(self) -> Result<Value, Error> {
        Ok(Value::Record(self.fields))
    }
}

impl SerializeStruct for RecordBuilder {
    type Ok = Value;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &str,
        item: &T,
    ) -> Result<(), Error> {
        self.fields.push((name.to_owned(), to_value(item)?));
        Ok(())
    }

    fn end(self) -> Result<Value, Error> {
        Ok(Value::Record(self.fields))
    }
}

struct ValueDeserializer<'a>(&'a Value);

impl<'de> IntoDeserializer<'de, Error> for ValueDeserializer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for ValueDeserializer<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Integer(count @ 0..=MAX_COUNT) => visitor.visit_u64(*count as u64),
            Value::Text(text) => visitor.visit_str(text),
            Value::List(items) => {
                SeqDeserializer::new(items.iter().map(ValueDeserializer)).deserialize_any(visitor)
            }
            Value::Record(fields) => {
                let fields =
                    fields.iter().map(|(name, item)| (name.as_str(), ValueDeserializer(item)));
                MapDeserializer::new(fields).deserialize_any(visitor)
            }
            _ => Err(Error::custom("a value has the wrong type")),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let float = match self.0 {
            // JSON has NaN and the infinities as text.
            Value::Text(text) => text.parse().ok(),
            number => number.to_float(),
        };
        visitor.visit_f64(float.ok_or_else(|| Error::custom("a value is not a number"))?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        HANDOVER.set(self.0.clone());
        visitor.visit_unit()
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(self.0.to_string().into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 char str string bytes byte_buf unit newtype_struct
        seq tuple tuple_struct map struct identifier
    }
}
