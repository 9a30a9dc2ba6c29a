//! A state file: a header that says what it holds, then the pieces of its states.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use dq_analyzers::internal::{Origin, StateId, StoredStates, add_rows};
use dq_analyzers::{Plan, States};
use dq_core::Result;
use dq_core::schema::{INFERRED_SCALE, KEYED_AS_FLOATS, UNREADABLE, map_children};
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
        let bytes = |schema: &Schema| {
            let fields = schema.fields().iter().map(|field| without_cells(field));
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

/// Most metadata quotes cells, which have no place in a state.
fn without_cells(field: &Field) -> Field {
    let kept = [
        (INFERRED_SCALE, ""),
        (KEYED_AS_FLOATS, ""),
        (UNREADABLE, "could not be typed when its states were saved"),
    ];
    let kept = kept.into_iter().filter(|(key, _)| field.metadata().contains_key(key));
    let kept: HashMap<_, _> = kept.map(|(key, text)| (key.to_owned(), text.to_owned())).collect();
    field.clone().with_data_type(map_children(field.data_type(), without_cells)).with_metadata(kept)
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

    fn schema_at(&self, position: usize) -> Result<SchemaRef> {
        let bytes = self.header.schemas.get(position).ok_or_else(|| damaged(&self.path))?;
        Ok(StreamReader::try_new(bytes.as_slice(), None)?.schema())
    }

    /// The schema of the table, in which the states were made.
    pub(super) fn schema(&self) -> Result<SchemaRef> {
        self.schema_at(0)
    }

    /// The name and the schema of each file.
    pub(super) fn file_schemas(&self) -> Result<Vec<(String, SchemaRef)>> {
        let schemas = (0..self.header.schemas.len()).map(|position| self.schema_at(position));
        let schemas = schemas.collect::<Result<Vec<_>>>()?;
        let of_file = |(name, position): &(String, usize)| {
            Ok((name.clone(), schemas.get(*position).cloned().ok_or_else(|| damaged(&self.path))?))
        };
        self.header.files.iter().map(of_file).collect()
    }

    fn identities(&self, plan: &Plan) -> Vec<String> {
        self.header.identities.iter().map(|identity| plan.without_secrets(identity)).collect()
    }

    /// The identity of a state that it holds and `plan` does not carry on.
    pub(super) fn first_unused(&self, plan: &Plan) -> Result<Option<String>> {
        let identities = self.identities(plan);
        let unused = plan.first_unused(&StoredStates::new(&identities, self.schema()?));
        Ok(unused.map(|position| identities[position].clone()))
    }

    /// Merges those of the `wanted` states that it holds into `states`, and gives the others, among
    /// them any that do not convert to the plan's types. After an error `states` are of no use.
    pub(super) fn merge_into(
        &self,
        plan: &Plan,
        states: &mut States,
        wanted: &[StateId],
    ) -> Result<Vec<StateId>> {
        let identities = self.identities(plan);
        let stored = StoredStates::new(&identities, self.schema()?);
        let mut by_position = HashMap::<usize, Vec<(StateId, Origin)>>::new();
        let mut lacking = Vec::new();
        for state in wanted {
            match plan.origin(*state, &stored) {
                Some(origin) => {
                    by_position.entry(origin.position).or_default().push((*state, origin))
                }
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
            if let Some(origins) = by_position.get_mut(&position) {
                let unconverted = origins
                    .extract_if(.., |(_, origin)| !plan.merge_stored(states, origin, group, piece));
                lacking.extend(unconverted.map(|(state, _)| state));
            }
        }
        add_rows(&mut states.rejected(), self.header.rejected).map_err(|_| damaged(&self.path))?;
        states.add_rejected(self.header.rejected);
        Ok(lacking)
    }
}
