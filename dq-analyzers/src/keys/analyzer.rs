//! Filling a key table from a scan.

use std::sync::Arc;

use arrow::array::new_null_array;
use arrow::datatypes::DataType;
use dq_core::schema::are_alike;
use dq_core::{Analyzer, Column, Result, RowAnalyzer, Values};

use super::{Encoder, KeyTable};
use crate::resources::Memory;

pub(crate) struct CollectKeys {
    pub(crate) encoder: Arc<Encoder>,
    pub(crate) memory: Arc<Memory>,
}

impl Analyzer for CollectKeys {
    type State = KeyTable;

    fn identity(&self) -> String {
        self.encoder.identity()
    }

    fn empty(&self) -> KeyTable {
        KeyTable::new(self.memory.clone(), self.encoder.has_payload())
    }

    fn update(&self, table: &mut KeyTable, values: &Values) -> Result<()> {
        let array = values.array();
        self.encoder.encode(
            &[Column::Plain(array.clone())],
            array.len(),
            values.weights(),
            &mut table.log,
        )?;
        if !self.encoder.keeps_nulls() {
            table.null_rows += values.nulls();
        } else if values.nulls() > 0 {
            let null = Column::Plain(new_null_array(array.data_type(), 1));
            self.encoder.encode(&[null], 1, Some(&[values.nulls() as u32]), &mut table.log)?;
        }
        table.grew()
    }

    fn convert(&self, table: KeyTable, from: &DataType, _: &DataType) -> Option<KeyTable> {
        RowAnalyzer::convert(self, table, std::slice::from_ref(from), &[])
    }
}

impl RowAnalyzer for CollectKeys {
    type State = KeyTable;

    fn identity(&self) -> String {
        Analyzer::identity(self)
    }

    fn empty(&self) -> KeyTable {
        Analyzer::empty(self)
    }

    fn update(&self, table: &mut KeyTable, columns: &[Column], rows: usize) -> Result<()> {
        match self.encoder.kept(columns) {
            None => self.encoder.encode(columns, rows, None, &mut table.log)?,
            Some(kept) => {
                let columns = columns
                    .iter()
                    .map(|column| column.filter(&kept))
                    .collect::<Result<Vec<_>>>()?;
                table.null_rows += (rows - kept.count_set_bits()) as u64;
                self.encoder.encode(&columns, kept.count_set_bits(), None, &mut table.log)?;
            }
        }
        table.grew()
    }

    /// `from` are the types that the stored keys were made in. The encoder knows its own.
    fn convert(&self, mut table: KeyTable, from: &[DataType], _: &[DataType]) -> Option<KeyTable> {
        if !from.iter().zip(self.encoder.types()).all(|(from, to)| are_alike(from, to)) {
            table.log = self.encoder.converted(&table.log, from)?;
        }
        Some(table)
    }
}
