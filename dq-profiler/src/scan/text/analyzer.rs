//! Updating the state of a text column with a batch.

use arrow::array::{Array, AsArray, StringArray};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Decimal128Type, Float64Type, TimestampMicrosecondType,
};
use dq_analyzers::internal::{Extremes, FindLengths};
use dq_core::text::{classify_all, time};
use dq_core::{Analyzer, Result, Tz, Values};

use super::parse::{MAX_DIGITS, read_as, split_numeral, unscaled};
use super::state::{DATE_ORDERS, MAX_EXAMPLES, TextState};
use crate::profile::ColumnType;
use crate::scan::numbers::{FindStatistics, Sums};
use crate::scan::shape::{Runs, Shape};

#[derive(Clone, Copy)]
pub(in crate::scan) struct TextAnalyzer {
    pub(in crate::scan) statistics: FindStatistics,
    pub(in crate::scan) zone: Tz,
    /// Values that do not fit a predefined type are counted as invalid, and do not rule it out.
    pub(in crate::scan) predefined: Option<ColumnType>,
    /// A text file's reader leaves numbers as text only if they are codes, such as 007.
    pub(in crate::scan) numbers_are_codes: bool,
}

impl Analyzer for TextAnalyzer {
    type State = TextState;

    fn identity(&self) -> String {
        format!("text[{}, {}]", self.predefined.unwrap_or_default(), self.statistics.identity())
    }

    fn empty(&self) -> TextState {
        let candidate = |is_family: fn(ColumnType) -> bool| {
            self.predefined.is_none_or(is_family).then(|| self.statistics.empty())
        };
        TextState {
            lengths: Extremes::default(),
            counts: [0; 7],
            examples: Default::default(),
            shape: Shape::default(),
            numbers: candidate(ColumnType::is_number),
            exact: Some(Sums::default()),
            times: DATE_ORDERS.map(|_| candidate(ColumnType::is_time)),
            is_ambiguous: false,
        }
    }

    fn update(&self, state: &mut TextState, values: &Values) -> Result<()> {
        let Some(texts) = values.array().as_string_opt::<i32>() else { return Ok(()) };
        FindLengths.update(&mut state.lengths, values)?;
        let mut runs = Runs::default();
        for text in texts.iter().flatten() {
            if !state.shape.is_possible() {
                break;
            }
            state.shape.add(text, &mut runs);
        }
        if self.predefined == Some(ColumnType::String) {
            return Ok(());
        }
        let types = classify_all(texts).into_iter().map(ColumnType::of_class).collect();
        let batch = Classified { values, texts, types, predefined: self.predefined };
        batch.count_types(state);
        self.update_numbers(state, &batch)?;
        self.update_times(state, &batch)
    }
}

impl TextAnalyzer {
    fn update_numbers(&self, state: &mut TextState, batch: &Classified) -> Result<()> {
        const NUMBER: ColumnType = ColumnType::Fractional;
        state.numbers.take_if(|_| !batch.may_be(NUMBER));
        let Some(numbers) = &mut state.numbers else {
            state.exact = None;
            return Ok(());
        };
        let parse = |index, text: &str| {
            fast_float2::parse::<f64, _>(text).ok().filter(|_| batch.fits(index, NUMBER))
        };
        let floats = read_as::<Float64Type>(DataType::Float64, batch.values, parse)?;
        self.statistics.update(numbers, &floats)?;

        let Some(exact) = &mut state.exact else { return Ok(()) };
        let places = (0..batch.texts.len())
            .filter(|index| batch.fits(*index, NUMBER))
            .map(|index| split_numeral(batch.texts.value(index).trim_ascii()).1.len());
        let scale = places.max().unwrap_or(0).min(MAX_DIGITS.into());
        let parse = |index, text: &str| unscaled(text, scale).filter(|_| batch.fits(index, NUMBER));
        let data_type = DataType::Decimal128(MAX_DIGITS, scale as i8);
        let decimals = read_as::<Decimal128Type>(data_type, batch.values, parse)?;
        exact.update(&decimals)?;
        if !batch.is_all_parsed(&decimals, NUMBER) {
            state.exact = None;
        }
        Ok(())
    }

    fn update_times(&self, state: &mut TextState, batch: &Classified) -> Result<()> {
        const TIME: ColumnType = ColumnType::Timestamp;
        let mut in_each_order = Vec::new();
        for (candidate, order) in state.times.iter_mut().zip(DATE_ORDERS) {
            candidate.take_if(|_| !batch.may_be(TIME));
            let Some(statistics) = candidate else { continue };
            let parse = |index, text: &str| {
                let time = time(text, order).filter(|_| batch.fits(index, TIME))?;
                Some(time.instant(self.zone).div_euclid(1000) as i64)
            };
            let data_type = TimestampMicrosecondType::DATA_TYPE;
            let times = read_as::<TimestampMicrosecondType>(data_type, batch.values, parse)?;
            self.statistics.update(statistics, &times)?;
            if !batch.is_all_parsed(&times, TIME) {
                *candidate = None;
            }
            in_each_order.push(times);
        }
        if let [day_first, month_first] = &in_each_order[..] {
            state.is_ambiguous |= day_first.array() != month_first.array();
        }
        Ok(())
    }
}

/// A batch of text, with the type that each value looks like.
struct Classified<'a> {
    values: &'a Values,
    texts: &'a StringArray,
    types: Vec<ColumnType>,
    predefined: Option<ColumnType>,
}

impl Classified<'_> {
    fn count_types(&self, state: &mut TextState) {
        let mut start = 0;
        for run in self.types.chunk_by(ColumnType::eq) {
            let kind = run[0] as usize;
            let indices = start..start + run.len();
            start = indices.end;
            state.counts[kind] +=
                indices.clone().map(|index| self.values.weight(index)).sum::<u64>();
            if state.examples[kind].len() < MAX_EXAMPLES {
                indices.for_each(|index| state.keep_example(kind, self.texts.value(index)));
            }
        }
    }

    /// Whether a value is of the predefined type or, without one, of the `candidate` type.
    fn fits(&self, index: usize, candidate: ColumnType) -> bool {
        self.predefined.unwrap_or(candidate).holds(self.types[index])
    }

    fn may_be(&self, candidate: ColumnType) -> bool {
        self.predefined.is_some() || self.types.iter().all(|found| candidate.holds(*found))
    }

    /// Whether `parsed` has every value that should have been parsed as the `candidate` type.
    fn is_all_parsed(&self, parsed: &Values, candidate: ColumnType) -> bool {
        if self.predefined.is_none() {
            return parsed.count() == self.values.count();
        }
        let fitting = (0..self.types.len()).filter(|index| self.fits(*index, candidate));
        parsed.array().len() == fitting.count()
    }
}
