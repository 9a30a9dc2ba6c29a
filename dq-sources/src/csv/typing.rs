//! From evidence to each column's type and spelling.

use arrow::datatypes::{DataType, Field, TimeUnit};
use dq_core::schema::{MOSTLY_TYPED, UNREADABLE, WHY_TEXT};
use dq_core::text::{DateOrder, number_shape};
use dq_core::{Result, TypeName};

use super::evidence::{
    BOOLEAN, COMMA, DAY_FIRST, Evidence, MONTH_FIRST, POINT, Reading, Spot, needs,
};
use super::file::CsvFile;
use crate::TableOptions;
use crate::options::DecimalMark;

/// How to read one column. Where the mark or the order is `None`, a cell must mean the same either way.
#[derive(Clone)]
pub(super) struct ColumnType {
    pub(super) field: Field,
    pub(super) mark: Option<DecimalMark>,
    pub(super) order: Option<DateOrder>,
    pub(super) is_declared: bool,
}

impl ColumnType {
    /// Whether its cells have two readings, and so are kept as text.
    pub(super) fn is_ambiguous(&self) -> bool {
        self.field.metadata().contains_key(UNREADABLE)
    }
}

/// What is known of the whole table, which settles a column that could be read two ways.
pub(super) struct Typist<'a> {
    files: &'a [CsvFile],
    options: &'a TableOptions,
    /// The one of `POINT` and `COMMA` that the columns with only one reading agree on.
    mark: Option<usize>,
    /// Likewise of `DAY_FIRST` and `MONTH_FIRST`.
    order: Option<usize>,
    /// The mark that `decimal` names. Numbers with the other mark are then misfits.
    given_mark: Option<usize>,
    /// The order of `date_format`. Dates in the other order are then misfits.
    given_order: Option<usize>,
}

fn fits_all(reading: &Reading) -> bool {
    reading.misfit.is_none()
}

/// The readings of `pair` that fit a column, or only the `given` one. A declared column has misfits
/// rather than no reading, so it gets those that fit most of it.
fn candidates(
    evidence: &Evidence,
    pair: [usize; 2],
    given: Option<usize>,
    is_declared: bool,
) -> Vec<usize> {
    let mut candidates = given.map_or(pair.to_vec(), |given| vec![given]);
    let most = candidates.iter().map(|one| evidence.readings[*one].fits).max();
    candidates.retain(|one| {
        let reading = &evidence.readings[*one];
        if is_declared { Some(reading.fits) == most } else { fits_all(reading) }
    });
    candidates
}

impl<'a> Typist<'a> {
    pub(super) fn new(
        files: &'a [CsvFile],
        evidence: &[Evidence],
        options: &'a TableOptions,
    ) -> Self {
        let agreed = |[a, b]: [usize; 2], is_telling: fn(usize, &Reading) -> bool| {
            let shows = |one: usize, other: usize| {
                evidence.iter().any(|e| {
                    e.sampled > 0
                        && fits_all(&e.readings[one])
                        && !fits_all(&e.readings[other])
                        && is_telling(one, &e.readings[one])
                })
            };
            (shows(a, b) != shows(b, a)).then(|| if shows(a, b) { a } else { b })
        };
        let given_mark =
            options.decimal.map(|mark| if mark == DecimalMark::Point { POINT } else { COMMA });
        let mark = given_mark.or_else(|| {
            agreed([POINT, COMMA], |which, reading| {
                which == POINT || reading.needs & needs::COMMA != 0
            })
        });
        let given_order = options
            .date_format
            .as_ref()
            .map(|format| format.strftime().replace('-', ""))
            .and_then(|format| {
                Some(if format.find("%d")? < format.find("%m")? { DAY_FIRST } else { MONTH_FIRST })
                    .filter(|_| !format.starts_with("%Y"))
            });
        Self {
            files,
            options,
            mark,
            given_mark,
            given_order,
            order: given_order.or_else(|| agreed([DAY_FIRST, MONTH_FIRST], |_, _| true)),
        }
    }

    /// The decimal marks that a column could be written with.
    fn marks(&self, evidence: &Evidence, is_declared: bool) -> Vec<usize> {
        let marks = candidates(evidence, [POINT, COMMA], self.given_mark, is_declared);
        // Points alone mark thousands only where decimal commas are likely.
        let may_be_comma = self.mark == Some(COMMA)
            || self.files.iter().any(|file| file.layout.dialect.separator == b';')
            || evidence.readings[COMMA].needs & needs::COMMA != 0;
        let reads_the_same = marks.len() == 2 && evidence.two_ways[0].is_none();
        if may_be_comma || reads_the_same {
            marks
        } else {
            candidates(evidence, [POINT, COMMA], Some(POINT), is_declared)
        }
    }

    pub(super) fn column(
        &self,
        name: &str,
        evidence: &Evidence,
        declared: Option<&TypeName>,
    ) -> Result<ColumnType> {
        let typed = |data_type| ColumnType {
            field: Field::new(name, data_type, true),
            mark: None,
            order: None,
            is_declared: declared.is_some(),
        };
        let declared = declared.map(TypeName::data_type).transpose()?;
        let readings = &evidence.readings;
        let marks = self.marks(evidence, declared.is_some());
        let orders =
            candidates(evidence, [DAY_FIRST, MONTH_FIRST], self.given_order, declared.is_some());
        let is_number = !marks.is_empty() && readings[marks[0]].needs & needs::DIGITS != 0;
        // With a format, 20240131 is a date rather than a number.
        let is_time = !orders.is_empty() && (!is_number || self.options.date_format.is_some());
        let (choices, agreed, two_ways) = match &declared {
            Some(number) if number.is_numeric() => (marks, self.mark, &evidence.two_ways[0]),
            Some(time) if time.is_temporal() => (orders, self.order, &evidence.two_ways[1]),
            Some(other) => return Ok(typed(other.clone())),
            None if evidence.sampled == 0 => return Ok(typed(DataType::Null)),
            None if is_time => (orders, self.order, &evidence.two_ways[1]),
            None if is_number => (marks, self.mark, &evidence.two_ways[0]),
            None if fits_all(&readings[BOOLEAN]) => return Ok(typed(DataType::Boolean)),
            None => {
                return Ok(ColumnType {
                    field: self.text(name, evidence)?,
                    ..typed(DataType::Utf8)
                });
            }
        };
        let choice = match (choices.as_slice(), two_ways) {
            ([only], _) => Some(*only),
            (_, Some(spot)) if agreed.is_none() => {
                let field = Field::new(name, DataType::Utf8, true)
                    .with_metadata([(UNREADABLE.to_owned(), self.ambiguity(spot, choices[0])?)]);
                return Ok(ColumnType { field, is_declared: false, ..typed(DataType::Utf8) });
            }
            _ => agreed,
        };
        let has = |need: u8| readings[choice.unwrap_or(choices[0])].needs & need != 0;
        let data_type = match declared {
            Some(DataType::Timestamp(..)) | None
                if choices[0] >= DAY_FIRST && (has(needs::CLOCK) || declared.is_some()) =>
            {
                let unit = if has(needs::NANOSECONDS) {
                    TimeUnit::Nanosecond
                } else {
                    TimeUnit::Microsecond
                };
                DataType::Timestamp(unit, has(needs::ZONE).then(|| "UTC".into()))
            }
            Some(declared) => declared,
            None if choices[0] >= DAY_FIRST => DataType::Date32,
            None if has(needs::FRACTION) => DataType::Float64,
            None if has(needs::WIDE) => DataType::Decimal128(38, 0),
            None => DataType::Int64,
        };
        Ok(match choice {
            Some(POINT) => ColumnType { mark: Some(DecimalMark::Point), ..typed(data_type) },
            Some(COMMA) => ColumnType { mark: Some(DecimalMark::Comma), ..typed(data_type) },
            Some(DAY_FIRST) => ColumnType { order: Some(DateOrder::DayFirst), ..typed(data_type) },
            Some(_) => ColumnType { order: Some(DateOrder::MonthFirst), ..typed(data_type) },
            None => typed(data_type),
        })
    }

    fn holds(&self, spot: &Spot) -> Result<String> {
        Ok(format!(
            "{} holds {}",
            self.files[spot.file].place(spot.offset)?,
            self.options.quote(&spot.cell)
        ))
    }

    fn ambiguity(&self, spot: &Spot, reading: usize) -> Result<String> {
        let choice = match reading {
            POINT | COMMA => {
                "whose mark could be for decimals or for thousands; set `decimal` (--decimal) to point or comma"
            }
            _ => {
                "which could start with the day or with the month; set `date_format` (--date-format) to dd/MM/yyyy or MM/dd/yyyy"
            }
        };
        Ok(format!("is ambiguous: {}, {choice}", self.holds(spot)?))
    }

    /// A text column, with the first value that kept it from the type that fits it best.
    fn text(&self, name: &str, evidence: &Evidence) -> Result<Field> {
        let allowed = |reading: usize| match reading {
            POINT | COMMA => self.given_mark.is_none_or(|given| given == reading),
            DAY_FIRST | MONTH_FIRST => self.given_order.is_none_or(|given| given == reading),
            _ => true,
        };
        let readings = evidence.readings.iter().enumerate().filter(|(which, _)| allowed(*which));
        let misfits = readings
            .filter_map(|(which, reading)| Some((reading.fits, which, reading.misfit.as_ref()?)));
        let best = misfits.rev().max_by_key(|(fits, _, spot)| (*fits, spot.file, spot.offset));
        let field = Field::new(name, DataType::Utf8, true);
        let Some((fits, which, spot)) = best else { return Ok(field) };
        let is_code = number_shape(&spot.cell).is_some_and(|shape| shape.has_leading_zero);
        let is_mostly_typed = !is_code && fits * 2 >= evidence.sampled;
        let why = match which {
            _ if is_code => {
                "whose leading zero marks a code; declare the type under `types` if it is a number"
            }
            _ if fits == 0 => "which is not a number or a date",
            POINT | COMMA => {
                "which is not a number; mend it, list it in `null_values`, or declare the type under `types`"
            }
            BOOLEAN => {
                "which is not true or false; mend it, list it in `null_values`, or declare the type under `types`"
            }
            _ => {
                "which is not a date like the others; mend it, list it in `null_values`, or declare the type under `types`"
            }
        };
        let mut metadata = vec![(WHY_TEXT.to_owned(), format!("{}, {why}", self.holds(spot)?))];
        metadata.extend(is_mostly_typed.then(|| (MOSTLY_TYPED.to_owned(), String::new())));
        Ok(field.with_metadata(metadata.into_iter().collect::<std::collections::HashMap<_, _>>()))
    }
}
