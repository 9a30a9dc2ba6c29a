//! A state file: a header that says what it holds, then the pieces of its states.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use dq_analyzers::states::add_rows;
use dq_analyzers::{Plan, StateId, States};
use dq_core::Result;
use serde::{Deserialize, Serialize};

use super::frames::{FrameReader, FrameWriter, damaged};
use super::inputs::Counted;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Header {
    /// In a cache, all that the states rest on besides their identities.
    pub(super) cache_key: String,
    /// The table's filters, before variables are filled in.
    pub(super) filters: Vec<String>,
    pub(super) timezone: String,
    pub(super) is_text: bool,
    pub(super) inputs: Vec<Counted>,
    /// Each as an Arrow IPC stream with no batches. The first is the table's.
    pub(super) schemas: Vec<Vec<u8>>,
    /// Each file's name, and the position of its own schema.
    pub(super) files: Vec<(String, usize)>,
    pub(super) rows: u64,
    pub(super) rejected: u64,
    pub(super) identities: Vec<String>,
}

/// The position of a state among the identities, the key of a group, and part of its state.
type Piece<'a> = (usize, &'a [u8], &'a [u8]);

impl Header {
    pub(super) fn describe(
        &mut self,
        table: &Schema,
        files: Vec<(String, SchemaRef)>,
    ) -> Result<()> {
        // Metadata quotes cells, which have no place in a state.
        let bytes = |schema: &Schema| {
            let fields = schema.fields().iter().map(|field| {
                field.as_ref().clone().with_metadata(HashMap::<String, String>::new())
            });
            StreamWriter::try_new(Vec::new(), &Schema::new(fields.collect::<Vec<_>>()))?
                .into_inner()
        };
        self.schemas = vec![bytes(table)?];
        let mut positions = HashMap::from([(self.schemas[0].clone(), 0)]);
        for (name, schema) in files {
            let position = positions.entry(bytes(&schema)?).or_insert_with_key(|new| {
                self.schemas.push(new.clone());
                self.schemas.len() - 1
            });
            self.files.push((name, *position));
        }
        Ok(())
    }

    /// Writes a state file of this header and the `saved` states.
    pub(super) fn write(
        mut self,
        plan: &Plan,
        states: &States,
        saved: &[StateId],
        to: impl Write,
    ) -> Result<()> {
        self.identities = saved.iter().map(|state| plan.identity(*state).to_owned()).collect();
        (self.rows, self.rejected) = (plan.rows(states)?, states.rejected());
        let mut frames = FrameWriter::new(to)?;
        frames.write(&self)?;
        for (position, state) in saved.iter().enumerate() {
            plan.save(states, *state, |group, piece| {
                frames.write(&(position, Bytes(group), Bytes(piece)))
            })?;
        }
        frames.finish()
    }
}

/// Serde would write a slice one byte at a time.
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(self.0)
    }
}

/// States that an earlier run saved. Only its header is held in memory.
#[derive(Debug, Clone)]
pub struct StateFile {
    pub(super) path: PathBuf,
    pub(super) header: Arc<Header>,
}

impl StateFile {
    /// Reads the header of the file at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        let header = FrameReader::open(path)?.next()?.ok_or_else(|| damaged(path))?;
        Ok(Self { path: path.to_owned(), header: Arc::new(header) })
    }

    /// The names of the inputs whose rows it holds.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.header.inputs.iter().map(|input| input.name.as_str())
    }

    /// The number of those rows.
    pub fn rows(&self) -> u64 {
        self.header.rows
    }

    /// The table's schema, and each file's.
    pub(super) fn schemas(&self) -> Result<(SchemaRef, Vec<(String, SchemaRef)>)> {
        let schemas = self
            .header
            .schemas
            .iter()
            .map(|bytes| Ok(StreamReader::try_new(bytes.as_slice(), None)?.schema()));
        let schemas = schemas.collect::<Result<Vec<_>>>()?;
        let at =
            |position: usize| schemas.get(position).cloned().ok_or_else(|| damaged(&self.path));
        let files =
            self.header.files.iter().map(|(name, position)| Ok((name.clone(), at(*position)?)));
        Ok((at(0)?, files.collect::<Result<_>>()?))
    }

    /// Merges those of the `wanted` states that it holds into `states`, and gives the others.
    /// After an error `states` are of no use.
    pub(super) fn merge_into(
        &self,
        plan: &Plan,
        states: &mut States,
        wanted: &[StateId],
    ) -> Result<Vec<StateId>> {
        let positions: HashMap<_, _> =
            self.header.identities.iter().map(String::as_str).zip(0..).collect();
        let (mut by_position, mut lacking) = (HashMap::<usize, _>::new(), Vec::new());
        for state in wanted {
            match positions.get(plan.identity(*state)) {
                Some(position) => drop(by_position.insert(*position, *state)),
                None => lacking.push(*state),
            }
        }
        let mut frames = FrameReader::open(&self.path)?;
        if frames.next::<Header>()?.as_ref() != Some(&self.header) {
            return Err(dq_core::Error::input(
                self.path.display(),
                "changed while it was being read; run again",
            ));
        }
        while let Some((position, group, piece)) = frames.next::<Piece>()? {
            plan.settings().progress.check()?;
            by_position
                .get(&position)
                .into_iter()
                .for_each(|state| plan.merge_saved(states, *state, group, piece));
        }
        add_rows(&mut states.rejected(), self.header.rejected).map_err(|_| damaged(&self.path))?;
        states.add_rejected(self.header.rejected);
        Ok(lacking)
    }
}
