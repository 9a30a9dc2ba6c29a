use crate::error::Result;

/// Replaces each `${name}` in `text` by what `lookup` gives for the name, and leaves it as it is
/// where that is `None`. What is filled in is not searched again.
pub fn expand(
    text: &str,
    mut lookup: impl FnMut(&str) -> Result<Option<String>>,
) -> Result<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${")
        && let Some((name, following)) = after.split_once('}')
    {
        expanded.push_str(before);
        match lookup(name.trim())? {
            Some(value) => expanded.push_str(&value),
            None => expanded.push_str(&rest[before.len()..rest.len() - following.len()]),
        }
        rest = following;
    }
    Ok(expanded + rest)
}
