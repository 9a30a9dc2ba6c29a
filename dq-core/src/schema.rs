//! Finding columns by name, and the types that dq works in.

use std::sync::Arc;

use arrow::array::{Array, AsArray, make_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema};

use crate::{Column, Error, Form, Result};

/// Field metadata: why a column's values cannot be given a type. Only its text and nulls are usable.
pub const UNREADABLE: &str = "dq.unreadable";
/// Field metadata: the value that made a column text, and where it is.
pub const WHY_TEXT: &str = "dq.why_text";
/// Field metadata: present if a text column holds mostly numbers or dates.
pub const MOSTLY_TYPED: &str = "dq.mostly_typed";

/// The one type that stands for each family of Arrow layouts, so that kernels meet few.
pub fn canonical_type(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Dictionary(_, values) => canonical_type(values),
        DataType::RunEndEncoded(_, values) => canonical_type(values.data_type()),
        DataType::LargeUtf8 | DataType::Utf8View => DataType::Utf8,
        DataType::LargeBinary | DataType::BinaryView => DataType::Binary,
        DataType::Float16 => DataType::Float32,
        DataType::Date64 => DataType::Date32,
        DataType::Decimal32(precision, scale) | DataType::Decimal64(precision, scale) => {
            DataType::Decimal128(*precision, *scale)
        }
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|f| canonical_field(f)).collect())
        }
        other => other.clone(),
    }
}

fn canonical_field(field: &Field) -> Field {
    Field::new(field.name(), canonical_type(field.data_type()), true)
}

/// `schema` with every field nullable and in its [`canonical_type`].
pub fn canonical_schema(schema: &Schema) -> Schema {
    Schema::new(schema.fields().iter().map(|field| canonical_field(field)).collect::<Fields>())
}

/// A type in the words that messages use.
pub fn describe(data_type: &DataType) -> String {
    match data_type {
        DataType::Null => "empty".into(),
        DataType::Utf8 => "string".into(),
        DataType::Date32 => "date".into(),
        DataType::Timestamp(..) => "timestamp".into(),
        DataType::Time32(_) | DataType::Time64(_) => "time".into(),
        DataType::Binary | DataType::FixedSizeBinary(_) => "binary".into(),
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            format!("decimal({precision}, {scale})")
        }
        DataType::Struct(_) => "struct".into(),
        DataType::Map(..) => "map".into(),
        list if list.is_list() => "list".into(),
        other => other.to_string().to_lowercase(),
    }
}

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
    /// The column at `index`.
    pub fn at(schema: &Schema, index: usize) -> Self {
        let field = schema.fields()[index].clone();
        Self { name: field.name().clone(), index, path: Vec::new(), form: Form::Typed, field }
    }

    /// Finds `name`: exactly if possible, and otherwise ignoring case. `a.b` is the column of that
    /// very name if there is one, and otherwise a field of the struct `a`.
    pub fn find(schema: &Schema, name: &str) -> Result<Self> {
        let mut found = Vec::new();
        for exactly in [true, false] {
            search(schema.fields(), name, exactly, &mut Vec::new(), &mut found);
            if !found.is_empty() {
                break;
            }
        }
        let shallowest = found.iter().map(Vec::len).min();
        found.retain(|path| Some(path.len()) == shallowest);
        match found.as_slice() {
            [path] => Ok(Self::along(schema, path)),
            [] => Err(Error::unknown("column", name, all_names(schema.fields(), ""))),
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

    /// The same column as the text that was written in the file.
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

    /// A field of this name and type, with the column's metadata.
    pub fn to_field(&self) -> Field {
        Field::clone(&self.field).with_name(&self.name)
    }

    /// What to ask a source for: the top-level column and its form.
    pub fn stored_in(&self) -> (usize, Form) {
        (self.index, self.form)
    }

    /// The field's [`WHY_TEXT`].
    pub fn why_text(&self) -> Option<&str> {
        self.field.metadata().get(WHY_TEXT).map(String::as_str)
    }

    /// The same, if the column is text only because of a few stray values.
    pub fn misfit(&self) -> Option<&str> {
        self.why_text().filter(|_| self.field.metadata().contains_key(MOSTLY_TYPED))
    }

    /// This column, unless it is [`UNREADABLE`].
    pub fn readable(self) -> Result<Self> {
        match self.field.metadata().get(UNREADABLE) {
            Some(problem) => Err(self.error(problem)),
            None => Ok(self),
        }
    }

    /// An error about this column; `problem` continues the sentence that its name starts.
    pub fn error(&self, problem: impl ToString) -> Error {
        Error::Column { column: self.name.clone(), problem: problem.to_string() }
    }

    /// The error for a use that needs `wanted`, such as "numbers".
    pub fn wrong_type(&self, wanted: &str) -> Error {
        let cause = self.why_text().map(|why| format!(": {why}")).unwrap_or_default();
        self.error(format!(
            "is of type {}, but this needs {wanted}{cause}",
            describe(self.data_type())
        ))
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

/// Collects the paths below `fields` that spell `name`.
fn search(
    fields: &Fields,
    name: &str,
    exactly: bool,
    path: &mut Vec<usize>,
    found: &mut Vec<Vec<usize>>,
) {
    let same = |a: &str, b: &str| {
        if exactly { a == b } else { a.trim().to_lowercase() == b.to_lowercase() }
    };
    for (index, field) in fields.iter().enumerate() {
        path.push(index);
        if same(field.name(), name) {
            found.push(path.clone());
        } else if let DataType::Struct(children) = field.data_type() {
            for (dot, _) in
                name.match_indices('.').filter(|(dot, _)| same(field.name(), &name[..*dot]))
            {
                search(children, &name[dot + 1..], exactly, path, found);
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
}
