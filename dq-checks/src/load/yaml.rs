//! The YAML parser's events as a tree that keeps each node's line, and each scalar as it was written,
//! so that `007` and `NO` stay text.

use std::collections::HashMap;
use std::rc::Rc;

use dq_analyzers::Arg;
use dq_core::names::grouped;
use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle};

use crate::limits::{MAX_EXPANDED_BYTES, MAX_YAML_DEPTH, MAX_YAML_NODES};

#[derive(Clone)]
pub(super) struct Node {
    pub(super) line: usize,
    pub(super) content: Content,
    /// The levels of nesting below it.
    depth: usize,
}

#[derive(Clone)]
pub(super) enum Content {
    Null,
    Text(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
}

/// A line, and what is wrong there.
pub(super) type SyntaxError = (usize, String);

impl Node {
    pub(super) fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn with_content(&self, content: Content) -> Self {
        Self { content, line: self.line, depth: self.depth }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    /// The items of a list, or this alone.
    pub(super) fn items(&self) -> &[Node] {
        match &self.content {
            Content::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub(super) fn to_arg(&self) -> Arg {
        match &self.content {
            Content::Null => Arg::Null,
            Content::Text(text) => Arg::Text(text.to_string()),
            Content::List(items) => Arg::List(items.iter().map(Self::to_arg).collect()),
            Content::Map(entries) => Arg::Map(
                entries
                    .iter()
                    .map(|(key, value)| (key.text().unwrap_or("null").to_owned(), value.to_arg()))
                    .collect(),
            ),
        }
    }

    /// Every piece of text in it, with its line.
    pub(super) fn visit_texts(&self, visit: &mut impl FnMut(usize, &str)) {
        match &self.content {
            Content::Null => {}
            Content::Text(text) => visit(self.line, text),
            Content::List(items) => items.iter().for_each(|item| item.visit_texts(visit)),
            Content::Map(entries) => entries.iter().for_each(|(_, value)| value.visit_texts(visit)),
        }
    }
}

/// The size of a node with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

impl Size {
    fn grow(&mut self, more: Self, line: usize) -> Result<(), SyntaxError> {
        (self.values, self.bytes) = (self.values + more.values, self.bytes + more.bytes);
        let excess = if self.values > MAX_YAML_NODES {
            format!("has more values than the limit of {}", grouped(MAX_YAML_NODES as u64))
        } else if self.bytes > MAX_EXPANDED_BYTES {
            format!("is larger than the limit of {} MB", MAX_EXPANDED_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err((line, format!("with any aliases expanded, the suite {excess}")))
    }

    fn since(self, before: Self) -> Self {
        Self { values: self.values - before.values, bytes: self.bytes - before.bytes }
    }
}

fn too_deep(line: usize) -> SyntaxError {
    (line, format!("the suite is nested deeper than the limit of {MAX_YAML_DEPTH}"))
}

/// A list or mapping that is not yet closed.
struct Open {
    line: usize,
    anchor: usize,
    /// The document's size up to its start.
    before: Size,
    children: Vec<Node>,
}

pub(super) fn parse(text: &str) -> Result<Node, SyntaxError> {
    let (mut open, mut anchors, mut document) =
        (Vec::<Open>::new(), HashMap::<usize, (Node, Size)>::new(), None);
    // Counted as it is read, so that nothing too large is ever held.
    let mut total = Size::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            // The parser reads ahead, and so may hit its own, higher limit first.
            if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
                return too_deep(error.marker().line());
            }
            let advice = "check the indentation, and put a rule or value in quotes if it holds `: ` (or write name=value) or starts with one of * > ! % `";
            (error.marker().line(), format!("this is not valid YAML: {}; {advice}", error.info()))
        })?;
        let (line, mut before) = (span.start.line(), total);
        let (node, anchor) = match event {
            // Unquoted, `!= 0` is a tag and the number 0.
            Event::Scalar { tag: Some(tag), .. } if !tag.is_yaml_core_schema() => {
                return Err((
                    line,
                    "YAML reads a value that starts with `!` as a tag; put it in quotes".into(),
                ));
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                total.grow(Size { values: 1, bytes: value.len() }, line)?;
                let content = if is_null { Content::Null } else { Content::Text((*value).into()) };
                (Node { line, content, depth: 0 }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let Some((node, size)) = anchors.get(&anchor_id) else {
                    return Err((line, "an alias refers to itself".into()));
                };
                total.grow(*size, line)?;
                (node.clone(), 0)
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. }
                if open.len() > MAX_YAML_DEPTH =>
            {
                return Err(too_deep(line));
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                total.grow(Size { values: 1, bytes: 0 }, line)?;
                open.push(Open { line, anchor: anchor_id, before, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { line, anchor, before: start, children }) = open.pop() else {
                    continue;
                };
                before = start;
                let depth = children.iter().map(|child| child.depth + 1).max().unwrap_or(0);
                if depth > MAX_YAML_DEPTH {
                    return Err(too_deep(line));
                }
                let content = if matches!(event, Event::SequenceEnd { .. }) {
                    Content::List(children.into())
                } else {
                    mapping(&children)?
                };
                (Node { line, content, depth }, anchor)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, (node.clone(), total.since(before)));
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.is_null() => {}
            None if document.is_some() => {
                return Err((
                    node.line,
                    "a second YAML document starts here; a file holds one suite".into(),
                ));
            }
            None => document = Some(node),
        }
    }
    document
        .ok_or((1, "the suite is empty; it needs `checks:` with at least one constraint".into()))
}

/// Pairs keys with values, taking in those of `<<` that the mapping does not have itself.
fn mapping(children: &[Node]) -> Result<Content, SyntaxError> {
    let (merges, own): (Vec<_>, Vec<_>) =
        children.as_chunks::<2>().0.iter().partition(|[key, _]| key.text() == Some("<<"));
    let mut keys = std::collections::HashSet::new();
    if let Some([key, _]) = own.iter().find(|[key, _]| !keys.insert(key.text())) {
        return Err((
            key.line,
            format!(
                "the key `{}` is given twice; remove one, or start a new item with `-`",
                dq_core::text::without_passwords(key.text().unwrap_or_default())
            ),
        ));
    }
    let mut entries: Vec<_> = own.iter().map(|[key, value]| (key.clone(), value.clone())).collect();
    for merged in merges.iter().flat_map(|[_, value]| value.items()) {
        let Content::Map(more) = &merged.content else {
            return Err((merged.line, "`<<` needs a mapping".into()));
        };
        entries.extend(more.iter().filter(|(key, _)| keys.insert(key.text())).cloned());
    }
    Ok(Content::Map(entries.into()))
}
