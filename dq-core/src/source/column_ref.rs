//! Finding columns by name.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arrow::array::{Array, AsArray, make_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};

use super::Form;
use crate::array::metadata::{KEYED_AS_FLOATS, MOSTLY_TYPED, UNREADABLE, WHY_TEXT};
use crate::array::{Column, types};
use crate::error::names::folded;
use crate::error::{Error, Message, Result};
use crate::text::Spelling;

/// A column, or a field inside a struct column, found in a schema.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnRef {
    name: String,
    index: usize,
    path: Vec<usize>,
    form: Form,
    field: FieldRef,
}

impl ColumnRef {
    /// The column at `index`, which must be in `schema`.
    pub fn at(schema: &Schema, index: usize) -> Self {
        let field = schema.fields()[index].clone();
        Self { name: field.name().clone(), index, path: Vec::new(), form: Form::Typed, field }
    }

    /// Finds `name`: exactly if possible, and otherwise ignoring case. `a.b` is the column of that
    /// very name if there is one, and otherwise a field of the struct `a`.
    pub fn find(schema: &Schema, name: &str) -> Result<Self> {
        Self::lookup(schema, name)?.ok_or_else(|| unknown(schema, name))
    }

    /// As [`find`](Self::find), without the work of suggesting a name when there is no such column.
    pub fn lookup(schema: &Schema, name: &str) -> Result<Option<Self>> {
        Self::among(schema, name, 0..schema.fields().len())
    }

    fn among(
        schema: &Schema,
        name: &str,
        candidates: impl Iterator<Item = usize> + Clone,
    ) -> Result<Option<Self>> {
        let mut found = Vec::new();
        for exactly in [true, false] {
            search(
                schema.fields(),
                &mut candidates.clone(),
                name,
                exactly,
                &mut Vec::new(),
                &mut found,
            );
            if !found.is_empty() {
                break;
            }
        }
        let shallowest = found.iter().map(Vec::len).min();
        found.retain(|path| Some(path.len()) == shallowest);
        match found.as_slice() {
            [path] => Ok(Some(Self::along(schema, path))),
            [] => Ok(None),
            several => {
                let places: Vec<_> = several
                    .iter()
                    .map(|path| {
                        format!("`{}` (column {})", Self::along(schema, path).name, path[0] + 1)
                    })
                    .collect();
                let problem = format!("could be {}; rename one of them", places.join(" or "));
                Err(Error::Column { column: name.to_owned(), problem })
            }
        }
    }

    fn along(schema: &Schema, path: &[usize]) -> Self {
        let mut column = Self::at(schema, path[0]);
        for step in &path[1..] {
            if let DataType::Struct(children) = column.field.data_type() {
                column.field = children[*step].clone();
                column.name = format!("{}.{}", column.name, column.field.name());
                column.path.push(*step);
            }
        }
        column
    }

    /// The same column in its [`Form::Written`].
    pub fn written(&self) -> Self {
        let field = Arc::new(Field::new(self.field.name(), DataType::Utf8, true));
        Self { form: Form::Written, field, ..self.clone() }
    }

    /// The name, as the table spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of the values.
    pub fn data_type(&self) -> &DataType {
        self.field.data_type()
    }

    /// Its type as messages and profiles name it.
    pub fn type_in_words(&self) -> String {
        types::describe_field(&self.field)
    }

    /// A field of this name and type, with the column's metadata.
    pub fn to_field(&self) -> Field {
        Field::clone(&self.field).with_name(&self.name)
    }

    /// What to ask a source for: the top-level column and its form.
    pub fn stored_in(&self) -> (usize, Form) {
        (self.index, self.form)
    }

    /// This column, or an error if its source could not give its values a type.
    pub fn readable(self) -> Result<Self> {
        match Message::from_metadata(&self.field, UNREADABLE) {
            Some(problem) => Err(Error::in_column(&self.name, problem)),
            None => Ok(self),
        }
    }

    /// An error about this column; `problem` continues the sentence that its name starts.
    pub fn error(&self, problem: impl ToString) -> Error {
        Error::Column { column: self.name.clone(), problem: problem.to_string() }
    }

    /// The error for a use that needs `wanted`, such as "numbers".
    pub fn wrong_type(&self, wanted: &str) -> Error {
        let problem = format!("is of type {}, but this needs {wanted}", self.type_in_words());
        self.error_because(problem, self.why_text())
    }

    /// Picks this field out of its top-level column. It is null wherever a parent is.
    pub fn extract(&self, top: &Column) -> Result<Column> {
        if self.path.is_empty() {
            return Ok(top.clone());
        }
        let mut array = top.to_array()?;
        for step in &self.path {
            let parent =
                array.as_struct_opt().ok_or_else(|| self.error("is not inside a struct"))?;
            let child = parent.column(*step);
            array = if parent.null_count() == 0 || child.data_type().is_null() {
                child.clone()
            } else {
                let nulls = NullBuffer::union(parent.nulls(), child.nulls());
                make_array(child.to_data().into_builder().nulls(nulls).build()?)
            };
        }
        Ok(Column::Plain(array))
    }
}

#[doc(hidden)]
impl ColumnRef {
    /// The same column under another name, to tell it from others with the same name.
    pub fn renamed(&self, name: String) -> Self {
        Self { name, ..self.clone() }
    }

    /// The name in the schema of a top-level column, even if it was [`renamed`](Self::renamed).
    pub fn top_level_name(&self) -> Option<&str> {
        self.path.is_empty().then(|| self.field.name().as_str())
    }

    /// The type that its keys are made in. See [`KEYED_AS_FLOATS`].
    pub fn key_type(&self) -> DataType {
        types::with_floats_for(KEYED_AS_FLOATS, &self.field)
    }

    /// Whether it is a decimal whose scale [was only inferred](crate::schema::INFERRED_SCALE).
    pub fn has_inferred_scale(&self) -> bool {
        types::has_inferred_scale(&self.field)
    }

    /// The field's [`WHY_TEXT`].
    pub fn why_text(&self) -> Option<Message> {
        Message::from_metadata(&self.field, WHY_TEXT)
    }

    /// As [`why_text`](Self::why_text), if the column is text only because of a few invalid values.
    pub fn invalid_value(&self) -> Option<Message> {
        self.why_text().filter(|_| self.field.metadata().contains_key(MOSTLY_TYPED))
    }

    /// How the numbers and dates in its text are written.
    pub fn spelling(&self) -> Spelling {
        Spelling::of(&self.field)
    }

    /// As [`error`](Self::error), followed by the `cause` if there is one.
    pub fn error_because(&self, problem: impl Into<Message>, cause: Option<Message>) -> Error {
        match cause {
            Some(cause) => Error::in_column(&self.name, problem.into() + ": " + cause),
            None => Error::in_column(&self.name, problem.into()),
        }
    }
}

/// [`ColumnRef::find`] for many names, each at a cost that does not grow with the table's width.
#[derive(Debug)]
pub struct ColumnFinder {
    schema: SchemaRef,
    by_folded_name: HashMap<String, Vec<usize>>,
    /// No more bytes than this can spell a column, in any letter case.
    max_name_bytes: usize,
}

impl ColumnFinder {
    /// Indexes the top-level columns of `schema`.
    pub fn new(schema: SchemaRef) -> Self {
        let mut by_folded_name = HashMap::<_, Vec<_>>::new();
        for (index, field) in schema.fields().iter().enumerate() {
            by_folded_name.entry(folded(field.name())).or_default().push(index);
        }
        let names = schema.fields().iter().map(|field| field.name()).chain(by_folded_name.keys());
        let max_name_bytes = names.map(|name| 4 * name.len()).max().unwrap_or(0);
        Self { schema, by_folded_name, max_name_bytes }
    }

    /// The schema that it searches.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// As [`ColumnRef::find`].
    pub fn find(&self, name: &str) -> Result<ColumnRef> {
        self.lookup(name)?.ok_or_else(|| unknown(&self.schema, name))
    }

    /// As [`ColumnRef::lookup`].
    pub fn lookup(&self, name: &str) -> Result<Option<ColumnRef>> {
        let ends = name.match_indices('.').map(|(dot, _)| dot).chain([name.len()]);
        let ends = ends.take_while(|end| *end <= self.max_name_bytes);
        let candidates = ends.filter_map(|end| self.by_folded_name.get(&folded(&name[..end])));
        let candidates: BTreeSet<_> = candidates.flatten().copied().collect();
        ColumnRef::among(&self.schema, name, candidates.iter().copied())
    }
}

fn unknown(schema: &Schema, name: &str) -> Error {
    Error::unknown("column", name, all_names(schema.fields(), ""))
}

/// Collects the paths that spell `name` and start at one of the `candidates` among `fields`.
fn search(
    fields: &Fields,
    candidates: &mut dyn Iterator<Item = usize>,
    name: &str,
    exactly: bool,
    path: &mut Vec<usize>,
    found: &mut Vec<Vec<usize>>,
) {
    let same = |a: &str, b: &str| match exactly {
        true => a == b,
        false if a.is_ascii() && b.is_ascii() => a.trim().eq_ignore_ascii_case(b),
        false => folded(a) == b.to_lowercase(),
    };
    for index in candidates {
        let field = &fields[index];
        path.push(index);
        if same(field.name(), name) {
            found.push(path.clone());
        } else if let DataType::Struct(children) = field.data_type() {
            for (dot, _) in
                name.match_indices('.').filter(|(dot, _)| same(field.name(), &name[..*dot]))
            {
                search(children, &mut (0..children.len()), &name[dot + 1..], exactly, path, found);
            }
        }
        path.pop();
    }
}

fn all_names(fields: &Fields, prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    for field in fields {
        let name = format!("{prefix}{}", field.name());
        if let DataType::Struct(children) = field.data_type() {
            names.extend(all_names(children, &format!("{name}.")));
        }
        names.push(name);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schema() -> Schema {
        let int = |name: &str| Field::new(name, DataType::Int64, true);
        let user = Field::new_struct("user", vec![int("id"), int("Age")], true);
        Schema::new(vec![int("a"), int("A"), int("Bb"), int("bB"), user, int("user.id")])
    }

    #[test]
    fn an_exact_name_wins_and_a_loose_one_must_be_unique() {
        assert_eq!(ColumnRef::find(&schema(), "A").unwrap().stored_in().0, 1);
        let error = ColumnRef::find(&schema(), "bb").unwrap_err().to_string();
        assert!(error.contains("`Bb` (column 3) or `bB` (column 4)"), "{error}");
    }

    #[test]
    fn a_dotted_name_is_a_column_before_it_is_a_field() {
        assert_eq!(ColumnRef::find(&schema(), "user.id").unwrap().stored_in().0, 5);
        let field = ColumnRef::find(&schema(), "USER.age").unwrap();
        assert_eq!((field.name(), field.stored_in().0), ("user.Age", 4));
    }

    #[test]
    fn a_finder_finds_what_a_search_of_every_column_does() {
        let finder = ColumnFinder::new(Arc::new(schema()));
        for name in
            ["a", "A", " a", "bb", "Bb", "user", "user.id", "USER.ID", "User.age", "user.", "é"]
        {
            let [indexed, searched] = [finder.find(name), ColumnRef::find(&schema(), name)]
                .map(|found| found.map_err(|error| error.to_string()));
            assert_eq!(indexed, searched, "{name}");
        }
    }
}
