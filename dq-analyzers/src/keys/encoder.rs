//! Rows as keys, and keys back as values.
//!
//! A key is *short* if each field fits its equal share of 96 bits, and *long* otherwise. Both forms
//! depend on the values alone, never on a batch, a dictionary or an integer's width.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{DataType, i256};
use dq_core::schema::are_alike;
use dq_core::unify::widen_key;
use dq_core::{Coded, Column, ColumnRef, Numbers, Result, Value, decimal};

use super::cells::{Cells, Field, TOO_LONG, is_integer_like, read_field};
use super::records::{Key, LongRecord, OwnedKey, Records, WEIGHT_BITS, split_short};

const SHORT_BITS: u32 = 128 - WEIGHT_BITS;

/// Which rows are counted apart instead of getting a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NullKeys {
    /// None: null is a value like any other.
    Keep,
    /// Those whose fields are all null.
    DropIfAll,
    /// Those with any null field.
    DropIfAny,
}

/// Makes keys of some columns.
pub(crate) struct Encoder {
    id: u64,
    columns: Vec<ColumnRef>,
    /// The type that each column is compared in.
    types: Vec<DataType>,
    /// The fields that decide the partition. Any others are the key's payload.
    hashed: usize,
    nulls: NullKeys,
}

/// Writes the long keys of a batch.
struct LongWriter<'a> {
    columns: Vec<(Arc<Cells>, Lookup<'a>)>,
    hashed: usize,
}

enum Lookup<'a> {
    ByRow(Option<NullBuffer>),
    ByCode(&'a [u32]),
}

impl LongWriter<'_> {
    /// Appends the key of `row`, and gives the length of its hashed fields.
    #[inline]
    fn write(&self, row: usize, to: &mut Vec<u8>) -> usize {
        let (start, mut hashed) = (to.len(), 0);
        for (position, (cells, lookup)) in self.columns.iter().enumerate() {
            match lookup {
                Lookup::ByRow(nulls) if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) => {
                    cells.write(row, to)
                }
                Lookup::ByCode(codes) if (codes[row] as usize) < cells.len() => {
                    cells.write(codes[row] as usize, to)
                }
                _ => to.push(0),
            }
            if position < self.hashed {
                hashed = to.len() - start;
            }
        }
        hashed
    }
}

/// The keys of a batch's rows, each in its own form.
pub(crate) struct RowKeys<'a> {
    short: Vec<u128>,
    long: LongWriter<'a>,
}

impl RowKeys<'_> {
    #[inline]
    pub(super) fn is_long(&self, row: usize) -> bool {
        self.short[row] & TOO_LONG != 0
    }

    /// A long key is written to `buffer`.
    #[inline]
    pub(crate) fn key<'k>(&self, row: usize, buffer: &'k mut Vec<u8>) -> Key<'k> {
        if !self.is_long(row) {
            return Key::Short(self.short[row] >> WEIGHT_BITS);
        }
        buffer.clear();
        self.long.write(row, buffer);
        Key::Long(buffer)
    }
}

/// The key of each code of a dictionary, for an encoder of one column.
pub(crate) struct CodeKeys {
    short: Arc<Vec<u128>>,
    cells: Arc<Cells>,
}

impl CodeKeys {
    /// A long key is written to `buffer`.
    #[inline]
    pub(crate) fn key<'k>(&self, code: usize, buffer: &'k mut Vec<u8>) -> Key<'k> {
        if self.short[code] & TOO_LONG == 0 {
            return Key::Short(self.short[code] >> WEIGHT_BITS);
        }
        buffer.clear();
        self.cells.write(code, buffer);
        Key::Long(buffer)
    }
}

impl Encoder {
    /// Keys of `columns` in their own types, with null as a value.
    pub(crate) fn of(columns: Vec<ColumnRef>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let types = columns.iter().map(ColumnRef::key_type).collect();
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            hashed: columns.len(),
            columns,
            types,
            nulls: NullKeys::Keep,
        }
    }

    pub(crate) fn with_nulls(self, nulls: NullKeys) -> Self {
        let is_same = self.columns.len() == 1 && nulls == NullKeys::DropIfAny;
        Self { nulls: if is_same { NullKeys::DropIfAll } else { nulls }, ..self }
    }

    /// Compares in `types`, and partitions by the first `hashed` fields only.
    pub(crate) fn for_join(self, types: Vec<DataType>, hashed: usize) -> Self {
        Self { types, hashed, ..self }
    }

    /// Compares in `types`.
    pub(crate) fn in_types(self, types: Vec<DataType>) -> Self {
        Self { types, ..self }
    }

    pub(crate) fn types(&self) -> &[DataType] {
        &self.types
    }

    pub(crate) fn columns(&self) -> &[ColumnRef] {
        &self.columns
    }

    pub(super) fn has_payload(&self) -> bool {
        self.hashed < self.columns.len()
    }

    pub(crate) fn identity(&self) -> String {
        let mut identity = String::from(match self.nulls {
            NullKeys::Keep => "keys with null",
            NullKeys::DropIfAll => "keys",
            NullKeys::DropIfAny => "complete keys",
        });
        let mut types = self.columns.iter().map(ColumnRef::data_type).zip(&self.types);
        if !types.all(|(own, key)| own == key || (own.is_nested() && are_alike(own, key))) {
            identity += &format!(
                " as {}",
                self.types.iter().map(DataType::to_string).collect::<Vec<_>>().join(", ")
            );
        }
        if self.has_payload() {
            identity += &format!(" on the first {}", self.hashed);
        }
        identity
    }

    pub(super) fn keeps_nulls(&self) -> bool {
        self.nulls == NullKeys::Keep
    }

    fn width(&self) -> u32 {
        SHORT_BITS / self.columns.len().max(1) as u32
    }

    fn cells(&self, position: usize, column: &Column) -> Result<Arc<Cells>> {
        let cells = |array| Cells::in_type(array, &self.types[position], widen_key);
        match column {
            Column::Plain(array) => Ok(Arc::new(cells(array)?)),
            Column::Coded(coded) => coded
                .dictionary()
                .derived(&[self.id, position as u64], || cells(coded.dictionary().values())),
        }
    }

    fn long_writer<'a>(&self, columns: &'a [Column]) -> Result<LongWriter<'a>> {
        let columns = columns.iter().enumerate().map(|(position, column)| {
            let lookup = match column {
                Column::Plain(_) => Lookup::ByRow(column.nulls()),
                Column::Coded(coded) => Lookup::ByCode(coded.codes()),
            };
            Ok((self.cells(position, column)?, lookup))
        });
        Ok(LongWriter { columns: columns.collect::<Result<_>>()?, hashed: self.hashed })
    }

    /// Each row as a short record of weight 0, or with [`TOO_LONG`] set.
    fn short_records(&self, columns: &[Column], rows: usize) -> Result<Vec<u128>> {
        // A payload must not decide the form, or one key could be in two partitions.
        if self.has_payload() {
            return Ok(vec![TOO_LONG; rows]);
        }
        let mut records = vec![0; rows];
        for (position, column) in columns.iter().enumerate() {
            let (width, shift) = (self.width(), WEIGHT_BITS + self.width() * position as u32);
            let cells = self.cells(position, column)?;
            match column {
                Column::Plain(_) => cells.pack(column.nulls().as_ref(), width, shift, &mut records),
                Column::Coded(coded) => {
                    let by_code = self.short_by_code(position, coded, &cells)?;
                    for (row, code) in records.iter_mut().zip(coded.codes()) {
                        *row |= by_code[*code as usize];
                    }
                }
            }
        }
        Ok(records)
    }

    /// As [`short_records`](Self::short_records), for each code of one column, null included.
    fn short_by_code(
        &self,
        position: usize,
        coded: &Coded,
        cells: &Cells,
    ) -> Result<Arc<Vec<u128>>> {
        coded.dictionary().derived(&[self.id, position as u64], || {
            let mut by_code = vec![0u128; cells.len() + 1];
            let shift = WEIGHT_BITS + self.width() * position as u32;
            cells.pack(None, self.width(), shift, &mut by_code);
            Ok(by_code)
        })
    }

    pub(crate) fn row_keys<'a>(&self, columns: &'a [Column], rows: usize) -> Result<RowKeys<'a>> {
        Ok(RowKeys { short: self.short_records(columns, rows)?, long: self.long_writer(columns)? })
    }

    /// `coded` is this encoder's only column.
    pub(crate) fn code_keys(&self, coded: &Coded) -> Result<CodeKeys> {
        let cells = self.cells(0, &Column::Coded(coded.clone()))?;
        Ok(CodeKeys { short: self.short_by_code(0, coded, &cells)?, cells })
    }

    /// `key` in the long form, whatever its own. That is how the key of a group is stored.
    pub(crate) fn stored_key(&self, key: Key) -> Vec<u8> {
        let mut stored = Vec::new();
        self.each_field(key).for_each(|field| field.write(&mut stored));
        stored
    }

    /// The reverse of [`stored_key`](Self::stored_key). Any bytes give some key.
    pub(crate) fn key_of_stored(&self, stored: &[u8]) -> OwnedKey {
        match self.short_key(&self.fields(Key::Long(stored))) {
            Some(key) => OwnedKey::Short(key),
            None => OwnedKey::Long(self.stored_key(Key::Long(stored)).into()),
        }
    }

    fn short_key(&self, fields: &[Field]) -> Option<u128> {
        let width = self.width();
        let fits = !self.has_payload() && fields.iter().all(|field| field.code() < 1 << width);
        fits.then(|| fields.iter().rev().fold(0, |key, field| key << width | field.code()))
    }

    /// The rows that get a key, unless all do.
    pub(super) fn kept(&self, columns: &[Column]) -> Option<BooleanBuffer> {
        let valid = columns.iter().map(|column| column.nulls().map(NullBuffer::into_inner));
        match self.nulls {
            NullKeys::Keep => None,
            NullKeys::DropIfAny => valid.flatten().reduce(|a, b| &a & &b),
            NullKeys::DropIfAll => {
                valid.collect::<Option<Vec<_>>>()?.into_iter().reduce(|a, b| &a | &b)
            }
        }
    }

    /// Appends a record for every row.
    pub(super) fn encode(
        &self,
        columns: &[Column],
        rows: usize,
        weights: Option<&[u32]>,
        to: &mut Records,
    ) -> Result<()> {
        let records = self.short_records(columns, rows)?;
        let weight = |row: usize| weights.map_or(1, |weights| weights[row]);
        if records.iter().fold(0, |any, row| any | *row as u64) & TOO_LONG as u64 == 0 {
            to.short
                .extend(records.iter().enumerate().map(|(row, key)| key | u128::from(weight(row))));
            return Ok(());
        }
        let writer = self.long_writer(columns)?;
        for (row, key) in records.into_iter().enumerate() {
            match key & TOO_LONG {
                0 => to.short.push(key | u128::from(weight(row))),
                _ => to.write_long(weight(row), |log| writer.write(row, log)),
            }
        }
        Ok(())
    }

    /// The same records for this encoder, of `stored` ones whose fields had the types `from`.
    pub(super) fn converted(&self, stored: &Records, from: &[DataType]) -> Option<Records> {
        let short = stored.short.iter().map(|record| split_short(*record));
        let long = LongRecord::all(&stored.long);
        let records = (short.map(|(key, weight)| (Key::Short(key), weight)))
            .chain(long.map(|record| (Key::Long(record.key()), record.weight())));
        let (mut converted, mut fields) = (Records::default(), Vec::new());
        for (key, weight) in records {
            fields.clear();
            for (field, (from, to)) in self.fields_as(key, from).zip(from.iter().zip(&self.types)) {
                fields.push(field.converted(from, to)?);
            }
            self.encode_fields(&fields, weight as u32, &mut converted);
        }
        Some(converted)
    }

    /// As [`encode`](Self::encode), for one row.
    fn encode_fields(&self, fields: &[Field], weight: u32, to: &mut Records) {
        if let Some(key) = self.short_key(fields) {
            return to.push_short(key, weight.into());
        }
        to.write_long(weight, |log| {
            let (start, (hashed, payload)) = (log.len(), fields.split_at(self.hashed));
            hashed.iter().for_each(|field| field.write(log));
            let length = log.len() - start;
            payload.iter().for_each(|field| field.write(log));
            length
        });
    }

    /// Whether `test` is true of each row's key.
    pub(super) fn test_keys(
        &self,
        columns: &[Column],
        rows: usize,
        test: impl Fn(Key) -> bool,
    ) -> Result<BooleanBuffer> {
        let keys = self.row_keys(columns, rows)?;
        let mut buffer = Vec::new();
        Ok(BooleanBuffer::collect_bool(rows, |row| test(keys.key(row, &mut buffer))))
    }

    /// `key` without its payload.
    pub(crate) fn hashed_part<'a>(&self, key: Key<'a>) -> Key<'a> {
        let Key::Long(whole) = key else { return key };
        let mut payload = whole;
        (0..self.hashed).for_each(|_| _ = read_field(&mut payload));
        Key::Long(&whole[..whole.len() - payload.len()])
    }

    /// The fields of `key`, one at a time.
    pub(crate) fn each_field<'a>(&self, key: Key<'a>) -> impl Iterator<Item = Field<'a>> {
        self.fields_as(key, &self.types)
    }

    fn fields_as<'a>(
        &self,
        mut key: Key<'a>,
        types: &[DataType],
    ) -> impl Iterator<Item = Field<'a>> {
        let width = self.width();
        types.iter().map(move |data_type| match &mut key {
            Key::Short(rest) => {
                let code = *rest & ((1 << width) - 1);
                *rest >>= width;
                match code.checked_sub(1) {
                    None => Field::Null,
                    Some(zigzag) if is_integer_like(data_type) => Field::Integer(i256::from_i128(
                        (zigzag >> 1) as i128 ^ -((zigzag & 1) as i128),
                    )),
                    Some(_) => Field::Bytes(
                        code.to_le_bytes()[..code.ilog2() as usize / 8].to_vec().into(),
                    ),
                }
            }
            Key::Long(rest) => Field::read(rest, data_type),
        })
    }

    pub(crate) fn fields<'a>(&self, key: Key<'a>) -> Vec<Field<'a>> {
        self.each_field(key).collect()
    }

    /// What `fields` stand for in reports and in history. There a key must not depend on a scale that
    /// was inferred, so such a decimal is a float wherever one has the same digits.
    pub(crate) fn values(&self, fields: &[Field]) -> Vec<Value> {
        let values = fields.iter().zip(&self.types).zip(&self.columns);
        let values = values.map(|((field, data_type), column)| match field.value(data_type) {
            Value::Decimal(exact) if column.has_inferred_scale() => Value::quotient(&exact),
            Value::Decimal(exact) if column.data_type() != data_type => {
                Value::exact(exact.normalized())
            }
            value => value,
        });
        values.collect()
    }

    /// The nearest float to a key that is one number.
    pub(crate) fn float(&self, key: Key) -> Option<f64> {
        let Field::Integer(cell) = self.each_field(key).next()? else { return None };
        Some(match &self.types[0] {
            float if float.is_floating() => Numbers::from_sort_key(cell.as_i128() as i64),
            exact => decimal::wide_to_f64(cell, Numbers::scale(exact)),
        })
    }

    /// A key in words, such as `a, 1`.
    pub(crate) fn describe(values: &[Value]) -> String {
        let texts: Vec<_> =
            values.iter().map(|value| dq_core::names::excerpt(&value.to_string())).collect();
        if texts.len() == 1 { texts.concat() } else { format!("({})", texts.join(", ")) }
    }
}
