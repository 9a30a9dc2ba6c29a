//! Finding the first few offending rows, and counting those that no state has counted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use dq_core::{ColumnRef, Error, Form, Request, Result, Source, Value};
use rayon::prelude::*;

use crate::batch::{Frame, Projection};
use crate::exec::executor::{Example, Found, Search};
use crate::keys::Portion;
use crate::measure::States;
use crate::plan::Plan;
use crate::results::RowTest;

/// The leading columns that an example shows, beside those that its rule reads.
const CONTEXT_COLUMNS: usize = 20;

/// A row by its part and its index there.
type Place = (usize, usize);

/// The rows to fetch from one part, each with its columns.
type Wanted = BTreeMap<usize, BTreeSet<usize>>;

/// What one search found in one part.
#[derive(Default, Clone)]
struct Hits {
    first: Vec<usize>,
    count: u64,
}

#[doc(hidden)]
impl Plan {
    /// Answers all the `searches` in one pass, which stops as soon as it has enough.
    pub(super) fn search(&self, states: &States, searches: &[Search]) -> Result<Vec<Found>> {
        let portion = |search: &Search| match search.count {
            true => Portion::Part(0, 1),
            false => search.offenders.sample(search.examples),
        };
        let tests = searches
            .iter()
            .map(|search| RowTest::new(self, states, &search.offenders, portion(search)));
        let tests = tests.collect::<Result<Vec<_>>>()?;
        let mut places: Vec<Vec<Place>> = vec![Vec::new(); searches.len()];
        let mut counts = vec![0; searches.len()];

        // Each wave of parts is twice the last, so that common offenders cost little to find.
        let (mut start, mut wave) = (0, rayon::current_num_threads());
        while start < self.table().parts() {
            let open: Vec<_> = (0..searches.len())
                .filter(|i| searches[*i].count || places[*i].len() < searches[*i].examples)
                .collect();
            if open.is_empty() {
                break;
            }
            let parts = start..self.table().parts().min(start + wave);
            let wanted: Vec<_> = open.iter().map(|i| (&searches[*i], &tests[*i])).collect();
            let hits: Vec<_> =
                parts.clone().into_par_iter().map(|part| self.search_part(part, &wanted)).collect();
            for (part, hits) in parts.zip(hits) {
                for (i, hits) in open.iter().zip(hits.map_err(|error| self.redact(error))?) {
                    counts[*i] += hits.count;
                    places[*i].extend(hits.first.into_iter().map(|row| (part, row)));
                    places[*i].truncate(searches[*i].examples);
                }
            }
            (start, wave) = (start + wave, wave * 2);
        }

        let shown: Vec<_> = tests.iter().map(|test| self.shown_columns(&test.inputs)).collect();
        let rows = self.fetch(&places, &shown)?;
        let found = searches.iter().enumerate().map(|(i, search)| Found {
            count: search.count.then_some(counts[i]),
            examples: places[i]
                .iter()
                .filter_map(|place| Some(self.example(*place, rows.get(place)?, &shown[i])))
                .collect(),
        });
        Ok(found.collect())
    }

    /// The first `most` rows that could not be read, each with the reason.
    pub fn rejected_examples(&self, most: usize) -> Result<Vec<(Example, String)>> {
        let (table, schema) = (self.table(), self.table().schema());
        let mut examples = Vec::new();
        for part in 0..table.parts() {
            if examples.len() >= most {
                break;
            }
            for batch in table.read(part, &Request::default().with_positions())? {
                examples.extend(batch?.rejected.into_iter().take(most - examples.len()).map(
                    |row| {
                        let values = schema
                            .fields()
                            .iter()
                            .map(|field| field.name().clone())
                            .zip(row.fields.into_iter().map(Value::from));
                        let file = table.file(part).map(str::to_owned);
                        (
                            Example {
                                file,
                                row: row.position,
                                values: values.take(CONTEXT_COLUMNS).collect(),
                            },
                            row.reason,
                        )
                    },
                ));
            }
        }
        Ok(examples)
    }

    fn search_part(&self, part: usize, wanted: &[(&Search, &RowTest)]) -> Result<Vec<Hits>> {
        let mut projection = Projection::default();
        projection.extend(wanted.iter().flat_map(|(_, test)| &test.reads));
        let mut hits = vec![Hits::default(); wanted.len()];
        let mut before = 0;
        for batch in self.table().read(part, &projection.request())? {
            let batch = batch?;
            let mut frame = Frame::new(&batch, &projection);
            let is_open =
                |search: &Search, hits: &Hits| search.count || hits.first.len() < search.examples;
            for ((search, test), hits) in
                wanted.iter().zip(&mut hits).filter(|((search, _), hits)| is_open(search, hits))
            {
                let offends = test.run(&mut frame)?;
                hits.count += offends.count_set_bits() as u64;
                hits.first.extend(
                    offends
                        .set_indices()
                        .take(search.examples - hits.first.len())
                        .map(|row| before + row),
                );
            }
            if !wanted.iter().zip(&hits).any(|((search, _), hits)| is_open(search, hits)) {
                break;
            }
            before += batch.rows;
        }
        Ok(hits)
    }

    pub(crate) fn shown_columns(&self, inputs: &[ColumnRef]) -> Vec<usize> {
        let schema = self.table().schema();
        let can_show = |index: &usize| {
            self.table().is_text() || ColumnRef::at(&schema, *index).readable().is_ok()
        };
        let context = (0..schema.fields().len().min(CONTEXT_COLUMNS)).filter(can_show);
        let mut shown: Vec<_> =
            context.chain(inputs.iter().map(|column| column.stored_in().0)).collect();
        shown.sort_unstable();
        shown.dedup();
        shown
    }

    /// The position of each row, and the cells that its searches show. Only the parts that hold one are
    /// read again.
    fn fetch(&self, places: &[Vec<Place>], shown: &[Vec<usize>]) -> Result<BTreeMap<Place, Row>> {
        let mut parts: BTreeMap<usize, Wanted> = BTreeMap::new();
        for (places, shown) in places.iter().zip(shown) {
            for (part, row) in places {
                parts.entry(*part).or_default().entry(*row).or_default().extend(shown);
            }
        }
        let found: Vec<_> =
            parts.into_par_iter().map(|(part, wanted)| self.fetch_part(part, wanted)).collect();
        Ok(found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn fetch_part(&self, part: usize, wanted: Wanted) -> Result<Vec<(Place, Row)>> {
        let form = if self.table().is_text() { Form::Verbatim } else { Form::Typed };
        let columns: BTreeSet<usize> = wanted.values().flatten().copied().collect();
        let places: HashMap<usize, usize> = columns.iter().copied().zip(0..).collect();
        let request =
            Request::new(columns.iter().map(|column| (*column, form)).collect()).with_positions();
        let mut batches = self.table().read(part, &request)?;
        let (mut wanted, mut before, mut found) = (wanted.into_iter().peekable(), 0, Vec::new());
        while wanted.peek().is_some() {
            let batch = batches.next().ok_or_else(|| {
                let file = self.table().file(part).unwrap_or("the table");
                Error::input(file, "changed while it was read")
            })??;
            while let Some((row, shown)) = wanted.next_if(|(row, _)| *row < before + batch.rows) {
                let cells = shown.into_iter().filter_map(|index| {
                    let cell = batch.columns.get(places[&index])?.slice(row - before, 1);
                    Some(cell.to_array().and_then(|cell| Ok((index, Value::from_array(&cell, 0)?))))
                });
                let cells = cells.collect::<Result<_>>()?;
                let position = *batch.positions.get(row - before).ok_or_else(no_positions)?;
                found.push(((part, row), Row { position, cells }));
            }
            before += batch.rows;
        }
        Ok(found)
    }

    fn example(&self, (part, _): Place, row: &Row, shown: &[usize]) -> Example {
        let schema = self.table().schema();
        let values = shown.iter().filter_map(|index| {
            Some((schema.field(*index).name().clone(), row.cells.get(index)?.clone()))
        });
        Example {
            file: self.table().file(part).map(str::to_owned),
            row: row.position,
            values: values.collect(),
        }
    }
}

fn no_positions() -> Error {
    Error::Invalid(
        "the source was asked for positions and gave none; see `Batch::numbered_from`".into(),
    )
}

struct Row {
    position: u64,
    cells: BTreeMap<usize, Value>,
}
