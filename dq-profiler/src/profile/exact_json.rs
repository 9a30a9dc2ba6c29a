//! Parsing JSON with every digit of its numbers, which a float would lose.

use std::collections::BTreeMap;

use dq_core::Value;
use serde_json::value::RawValue;

/// No field of a profile is nested deeper.
const MAX_DEPTH: usize = 8;

pub(super) fn parse(json: &str) -> Option<Value> {
    parse_within(serde_json::from_str(json).ok()?, MAX_DEPTH)
}

fn parse_within(json: &RawValue, depth: usize) -> Option<Value> {
    let depth = depth.checked_sub(1)?;
    let text = json.get();
    match text.bytes().next()? {
        b'{' => {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
            let parse = |(name, field)| Some((name, parse_within(field, depth)?));
            fields.into_iter().map(parse).collect::<Option<_>>().map(Value::Record)
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            let parse = |item| parse_within(item, depth);
            items.into_iter().map(parse).collect::<Option<_>>().map(Value::List)
        }
        b'"' => serde_json::from_str(text).ok().map(Value::Text),
        b'n' => Some(Value::Null),
        b't' | b'f' => Some(Value::Boolean(text == "true")),
        _ => Value::number(text),
    }
}
