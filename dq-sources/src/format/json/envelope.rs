//! Telling an envelope, which wraps its rows in an object, from a document that is a single row.

use dq_core::names::folded;

use super::shape::{Member, Shape};

/// Keys under which APIs return their rows. Such a key with no scalar value is a table, perhaps
/// empty.
const NAMES_OF_ROWS: [&str; 6] = ["data", "rows", "records", "results", "result", "features"];
/// More such keys, which an ordinary row may also have.
const NAMES_OF_LISTS: [&str; 2] = ["items", "values"];

/// Keys that APIs put beside their rows, for paging and status.
const NAMES_OF_PAGING: [&str; 8] =
    ["count", "total_count", "totalcount", "page", "next", "has_more", "ok", "success"];

/// How a file presents its objects, which says how likely they are to be rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    /// One bare object is the whole table.
    Alone,
    /// One bare object, beside other files.
    AmongFiles,
    /// One object in an array, or in a file that is named as JSON Lines.
    Listed,
    /// Several bare objects, in a file that is not named so.
    Repeated,
}

/// The error message if objects of this `shape` look like envelopes and not rows.
pub(super) fn problem(shape: &Shape, framing: Framing) -> Option<String> {
    let is_among = |key: &str, names: &[&str]| names.contains(&folded(key).as_str());
    let list = list_of_rows(shape);
    let has_named_list = list.as_ref().is_some_and(|(path, _)| {
        is_among(path.rsplit('.').next().unwrap_or_default(), &NAMES_OF_ROWS)
    });
    let has_paging = shape.members.iter().any(|member| is_among(&member.keys[0], &NAMES_OF_PAGING));
    let has_no_scalar =
        |member: &Member| !member.shape.scalars.is_used && !member.shape.has_strings;
    let wraps_rows = match framing {
        Framing::Listed => has_named_list,
        Framing::Repeated => has_named_list && has_paging,
        _ if has_table(shape) || shape.members.iter().all(|it| it.shape.is_nested()) => true,
        Framing::AmongFiles => has_named_list || list.as_ref().is_some_and(|(_, rows)| *rows > 0),
        Framing::Alone => list.is_some() || (has_paging && shape.members.iter().any(has_no_scalar)),
    };
    let remedy = match list {
        Some((path, _)) => format!("set `records` (--records) to their path, such as {path}"),
        None => "set `records` (--records) to the path of a list of objects, or save the rows alone (in pandas, with orient='records')".into(),
    };
    wraps_rows.then(|| {
        format!(
            "holds one object, not a list of rows; {remedy}. If it is one row, set `records` to ."
        )
    })
}

/// The path and the length of the longest array, at any depth, that has objects or nothing in it.
fn list_of_rows(object: &Shape) -> Option<(String, u64)> {
    let found = object.members.iter().filter_map(|member| {
        let key = &member.keys[0];
        match &member.shape.item {
            Some(item) if item.objects > 0 || !(item.scalars.is_used || item.is_nested()) => {
                Some((key.clone(), item.objects))
            }
            _ => list_of_rows(&member.shape).map(|(path, rows)| (format!("{key}.{path}"), rows)),
        }
    });
    found.rev().max_by_key(|(_, rows)| *rows)
}

/// Whether rows are inside `object` as arrays, under their ids, or under one of their usual names.
fn has_table(object: &Shape) -> bool {
    object.members.iter().any(|member| {
        let shape = &member.shape;
        let has_rows_as_arrays = shape.item.as_ref().is_some_and(|item| item.is_nested());
        let has_rows_by_id =
            shape.members.len() > 1 && shape.members.iter().all(|inner| inner.shape.is_nested());
        let is_named_as_rows = NAMES_OF_ROWS
            .iter()
            .chain(&NAMES_OF_LISTS)
            .any(|name| *name == folded(&member.keys[0]))
            && !shape.scalars.is_used
            && !shape.has_strings;
        has_rows_as_arrays || has_rows_by_id || is_named_as_rows || has_table(shape)
    })
}
