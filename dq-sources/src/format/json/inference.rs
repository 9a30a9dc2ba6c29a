//! Schema inference for JSON files, from all their rows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::datatypes::{DataType, Schema, SchemaRef};
use dq_core::names::folded;
use dq_core::text::DecimalMark;
use dq_core::{Error, Result, names};

use super::column::JsonColumn;
use super::envelope::{self, Framing};
use super::error::error_at_line;
use super::records::{Chunk, RecordIndex, members};
use super::shape::{Context, MAX_KEYS, Shape};
use super::table::JsonTable;
use crate::format::encoding::in_utf8;
use crate::options::TableOptions;
use crate::parallel::try_each;
use crate::schema::MergedColumns;
use crate::store::InputFile;
use crate::typing::{Inference, Position, notes_on};

/// Files, or chunks of one, to scan at a time. It bounds the memory that their shapes take.
const PARTS_AT_ONCE: usize = 64;

struct Scan<'a> {
    files: usize,
    declared: HashSet<String>,
    options: &'a TableOptions,
}

impl Scan<'_> {
    fn scan_chunk(&self, input: &InputFile, file: usize, chunk: &Chunk) -> Result<Shape> {
        let mut rows = chunk.read(input)?;
        let mut shape = Shape::default();
        for record in &rows.take(usize::MAX)? {
            let position = Position { file, offset: record.line };
            let context = Context { position, declared: &self.declared, options: self.options };
            shape
                .observe_row(&members(input, record)?, &context)
                .map_err(|problem| error_at_line(input, record.line, problem))?;
        }
        Ok(shape)
    }

    fn file(&self, input: &InputFile, file: usize) -> Result<(InputFile, RecordIndex, Shape)> {
        let input = in_utf8(input.clone(), self.options)?;
        let records = self.options.records.as_deref();
        let index = RecordIndex::of(&input, records)?;
        let mut shape = Shape::default();
        for chunks in index.chunks.chunks(PARTS_AT_ONCE) {
            for later in try_each(chunks, |chunk| self.scan_chunk(&input, file, chunk))? {
                shape.merge(later);
            }
        }
        let name = input.name.to_lowercase();
        let is_listed = index.is_in_array || name.contains(".jsonl") || name.contains(".ndjson");
        let framing = match (shape.objects, is_listed) {
            (0, _) | (2.., true) => None,
            (2.., false) => Some(Framing::Repeated),
            (1, true) => Some(Framing::Listed),
            (1, false) if self.files > 1 => Some(Framing::AmongFiles),
            (1, false) => Some(Framing::Alone),
        };
        if let Some(framing) = framing.filter(|_| records.is_none())
            && let Some(problem) = envelope::problem(&shape, framing)
        {
            return Err(input.error(problem));
        }
        Ok((input, index, shape))
    }
}

impl JsonTable {
    pub(crate) fn open(
        inputs: Vec<InputFile>,
        mut notes: Vec<String>,
        options: &TableOptions,
    ) -> Result<Self> {
        let mut options = options.clone();
        // Strings that are declared as numbers use a decimal point, as JSON's numbers do.
        options.decimal.get_or_insert(DecimalMark::Point);
        let declared = options.types.iter().filter(|(_, name)| !name.matches(&DataType::Utf8));
        let scan = Scan {
            files: inputs.len(),
            declared: declared.map(|(key, _)| folded(key)).collect(),
            options: &options,
        };

        let mut files = Vec::new();
        let mut parts = Vec::new();
        let mut all = Shape::default();
        let mut rows_are_lines = true;
        let numbered: Vec<_> = inputs.iter().enumerate().collect();
        for wave in numbered.chunks(PARTS_AT_ONCE) {
            for (input, index, shape) in try_each(wave, |(file, input)| scan.file(input, *file))? {
                rows_are_lines &= index.has_line_for_each;
                parts.extend(index.chunks.into_iter().map(|chunk| (files.len(), chunk)));
                let keys: Vec<_> = shape.members.iter().map(|it| it.keys[0].clone()).collect();
                files.push((input, keys));
                all.merge(shape);
            }
        }
        let columns = columns_of(all, &inputs, &options)?;
        let fields: Vec<_> = columns.iter().map(|it| it.column_type.field.clone()).collect();
        let schema = Arc::new(Schema::new(fields));
        let files = with_file_schemas(files, &columns, &schema)?;

        let mut spellings = HashSet::new();
        let mut names = columns.iter().map(|column| &column.keys[0]);
        if let Some(other) = names.find(|key| !spellings.insert(folded(key))) {
            notes.push(format!("the key `{other}` differs from another only in case or spaces; some rows have both, so it is a column of its own"));
        }
        notes.extend(notes_on(columns.iter().map(|column| &column.column_type), &options));
        if let Some((input, _)) = files.iter().find(|(_, own)| own.fields().len() < columns.len()) {
            notes.push(format!(
                "columns are missing from some files, such as {}, and read as null there",
                input.name
            ));
        }
        Ok(Self { files, parts, schema, columns, rows_are_lines, notes, options })
    }
}

/// The columns of the `rows` of all the `inputs`.
fn columns_of(
    mut rows: Shape,
    inputs: &[InputFile],
    options: &TableOptions,
) -> Result<Vec<JsonColumn>> {
    if rows.members.len() > MAX_KEYS {
        return Err(Error::Limit(format!(
            "the rows of {} have more keys than the limit of {}",
            inputs[0].name,
            names::grouped(MAX_KEYS as u64)
        )));
    }
    if rows.members.is_empty() {
        let problem = "the file has no rows, and so no columns; check the job that writes it";
        return Err(inputs[0].error(problem));
    }
    rows.join_spellings();
    let keys: Vec<&str> = rows.members.iter().map(|member| member.keys[0].as_str()).collect();
    let is_key: HashSet<&str> = keys.iter().copied().collect();
    let is_inner = |name: &str| {
        !is_key.contains(name) && name.split_once('.').is_some_and(|(top, _)| is_key.contains(top))
    };
    if let Some((nested, _)) = options.types.iter().find(|(name, _)| is_inner(name)) {
        return Err(Error::Invalid(format!(
            "in `types`, `{nested}` is inside another column; only whole columns take a type"
        )));
    }
    let declared = MergedColumns::of(&[keys]).declared(options)?;

    let mut statistics = Vec::new();
    rows.collect_statistics(&mut statistics);
    let locate = |at: Position| Ok(format!("{}, line {}", inputs[at.file].name, at.offset));
    let inference = Inference::new(&statistics, options, &locate);
    let columns = rows.members.iter().zip(&declared).map(|(member, declared)| {
        JsonColumn::infer(&member.keys, &member.shape, declared.as_ref(), &inference)
    });
    columns.collect()
}

/// Pairs each file with the columns that it has. A file with no rows is given all of them.
fn with_file_schemas(
    files: Vec<(InputFile, Vec<String>)>,
    columns: &[JsonColumn],
    schema: &SchemaRef,
) -> Result<Vec<(InputFile, SchemaRef)>> {
    let mut positions: HashMap<&str, usize> = HashMap::new();
    for (position, column) in columns.iter().enumerate() {
        positions.extend(column.keys.iter().map(|key| (key.as_str(), position)));
    }
    let with_schema = |(input, keys): (InputFile, Vec<String>)| {
        let mut seen = HashSet::new();
        let own = keys.iter().map(|key| positions[key.as_str()]).filter(|it| seen.insert(*it));
        let own: Vec<_> = own.collect();
        Ok((input, if own.is_empty() { schema.clone() } else { Arc::new(schema.project(&own)?) }))
    };
    files.into_iter().map(with_schema).collect()
}
