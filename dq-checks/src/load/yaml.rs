//! The YAML parser's events as a tree that keeps each node's line, and each scalar as it was written,
//! so that `007` and `NO` stay text.

use std::collections::HashMap;
use std::rc::Rc;

use dq_analyzers::Arg;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

const DEEPEST: usize = 32;
/// With aliases expanded, counting each scalar's bytes as well as each node.
const LARGEST_EXPANDED: usize = 64 << 20;
const NODE_SIZE: usize = 32;

#[derive(Clone)]
pub(super) struct Node {
    pub(super) line: usize,
    pub(super) content: Content,
    size: usize,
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
pub(super) type Fault = (usize, String);

impl Node {
    pub(super) fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            _ => None,
        }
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

    fn of(line: usize, content: Content, children: &[Node]) -> Result<Self, Fault> {
        let own = if let Content::Text(text) = &content { text.len() } else { 0 };
        let size = NODE_SIZE + own + children.iter().map(|child| child.size).sum::<usize>();
        let depth = children.iter().map(|child| child.depth + 1).max().unwrap_or(0);
        match (size > LARGEST_EXPANDED, depth > DEEPEST) {
            (true, _) => Err((
                line,
                format!(
                    "with its aliases expanded, the suite is larger than the limit of {} MB",
                    LARGEST_EXPANDED >> 20
                ),
            )),
            (_, true) => Err(too_deep(line)),
            _ => Ok(Self { line, content, size, depth }),
        }
    }
}

fn too_deep(line: usize) -> Fault {
    (line, format!("the suite is nested deeper than the limit of {DEEPEST}"))
}

/// A list or mapping that is not yet closed.
struct Open {
    line: usize,
    anchor: usize,
    children: Vec<Node>,
}

pub(super) fn parse(text: &str) -> Result<Node, Fault> {
    let (mut open, mut anchors, mut document) =
        (Vec::<Open>::new(), HashMap::<usize, Node>::new(), None);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let advice = "check the indentation, and put a rule or value in quotes if it holds `: ` (or write name=value) or starts with one of * > ! % `";
            (error.marker().line(), format!("this is not valid YAML: {}; {advice}", error.info()))
        })?;
        let line = span.start.line();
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
                (
                    Node::of(
                        line,
                        if is_null { Content::Null } else { Content::Text((*value).into()) },
                        &[],
                    )?,
                    anchor_id,
                )
            }
            Event::Alias { anchor_id, .. } => (
                anchors
                    .get(&anchor_id)
                    .cloned()
                    .ok_or((line, "an alias refers to itself".to_owned()))?,
                0,
            ),
            Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() > DEEPEST => {
                return Err(too_deep(line));
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open { line, anchor: anchor_id, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { line, anchor, children }) = open.pop() else { continue };
                let content = if matches!(event, Event::SequenceEnd { .. }) {
                    Content::List(children[..].into())
                } else {
                    mapping(&children)?
                };
                (Node::of(line, content, &children)?, anchor)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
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
fn mapping(children: &[Node]) -> Result<Content, Fault> {
    let (merges, own): (Vec<_>, Vec<_>) =
        children.as_chunks::<2>().0.iter().partition(|[key, _]| key.text() == Some("<<"));
    let mut keys = std::collections::HashSet::new();
    if let Some([key, _]) = own.iter().find(|[key, _]| !keys.insert(key.text())) {
        return Err((
            key.line,
            format!(
                "the key `{}` is given twice; remove one, or start a new item with `-`",
                key.text().unwrap_or_default()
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
