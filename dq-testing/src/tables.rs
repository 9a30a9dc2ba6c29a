//! Random tables with the columns that the registry's examples name, and awkward values in them.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryArray, BooleanArray, Date32Array, Float64Array, Int64Array, ListArray,
    NullArray, RecordBatch, StringArray, StructArray, TimestampNanosecondArray,
};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int32Type};
use rand::prelude::*;

const NUMBER_TYPES: [DataType; 9] = [
    DataType::Int64,
    DataType::Float64,
    DataType::Decimal128(12, 2),
    DataType::Int8,
    DataType::UInt64,
    DataType::Float32,
    DataType::Decimal128(38, 4),
    DataType::Decimal256(60, 30),
    DataType::Int32,
];

struct Generator {
    random: StdRng,
    rows: usize,
}

impl Generator {
    /// Values in runs, so that Parquet uses both of its kinds of run, with no, some, most or all null.
    fn column<T: Clone>(&mut self, mut value: impl FnMut(&mut StdRng) -> T) -> Vec<Option<T>> {
        let nulls = *[0.0, 0.0, 0.1, 0.1, 0.1, 0.3, 0.8, 1.0].choose(&mut self.random).unwrap();
        let mut column = Vec::new();
        while column.len() < self.rows {
            let cell = (!self.random.random_bool(nulls)).then(|| value(&mut self.random));
            column.extend(vec![cell; if self.random.random_bool(0.05) { 9 } else { 1 }]);
        }
        column.truncate(self.rows);
        column
    }

    fn text(&mut self, choices: &[&str]) -> ArrayRef {
        Arc::new(StringArray::from(self.column(|random| *choices.choose(random).unwrap())))
    }

    fn integers(&mut self, below: i64) -> ArrayRef {
        Arc::new(Int64Array::from(self.column(|random| random.random_range(0..below))))
    }

    fn dates(&mut self) -> ArrayRef {
        Arc::new(Date32Array::from(self.column(|random| random.random_range(19_715..19_735))))
    }

    fn numbers(&mut self, data_type: &DataType) -> ArrayRef {
        let is_wild = self.random.random_bool(0.25);
        let array: ArrayRef = if data_type.is_integer() || (is_wild && data_type.is_decimal()) {
            let wild = [i64::MAX, i64::MIN, i64::MAX - 1, 1 << 53, (1 << 53) + 1, 0];
            Arc::new(Int64Array::from(self.column(|random| {
                if is_wild { *wild.choose(random).unwrap() } else { random.random_range(-9..60) }
            })))
        } else {
            let wild = [f64::NAN, -f64::NAN, f64::INFINITY, -0.0, 0.0, 0.1, 7.5];
            let value = |random: &mut StdRng| {
                if is_wild {
                    *wild.choose(random).unwrap()
                } else {
                    f64::from(random.random_range(-900..9000)) / 100.0
                }
            };
            Arc::new(Float64Array::from(self.column(value)))
        };
        cast(&array, data_type).unwrap()
    }
}

/// Orders, as in `examples/orders.csv`. The seed also picks the types of the numbers.
pub fn orders(seed: u64, rows: usize) -> RecordBatch {
    let mut make = Generator { random: StdRng::seed_from_u64(seed), rows };
    let number_type =
        |offset: usize| &NUMBER_TYPES[(seed as usize % 1000 + offset) % NUMBER_TYPES.len()];
    RecordBatch::try_from_iter_with_nullable([
        ("id", Arc::new(Int64Array::from_iter_values(1..=rows as i64)) as ArrayRef, false),
        ("customer_id", make.integers(rows as i64 / 2 + 12), true),
        ("status", make.text(&["new", "paid", "shipped", "PAID", ""]), true),
        ("country", make.text(&["DE", "US", "FR"]), true),
        ("zip", make.text(&["10115", "01067", "6060", "n/a", "１２３４５", "1.5"]), true),
        (
            "email",
            make.text(&["a@example.com", "ANNA.LONGER.NAME@EXAMPLE.ORG", "nobody", "", "é@例.jp"]),
            true,
        ),
        ("qty", make.numbers(number_type(0)), true),
        ("total", make.numbers(number_type(1)), true),
        ("discount", make.numbers(number_type(1)), true),
        ("ordered", make.dates(), true),
        ("shipped", make.dates(), true),
        (
            "note",
            make.text(&[
                "see https://example.com",
                "4111 1111 1111 1111",
                "123-45-6789",
                "a,\"b\"\nc",
                " ",
            ]),
            true,
        ),
    ])
    .unwrap()
}

/// A dimension that [`orders`] refers to, with some keys missing and some repeated.
pub fn customers(seed: u64, rows: usize) -> RecordBatch {
    let mut make = Generator { random: StdRng::seed_from_u64(!seed), rows };
    let id = cast(&make.integers(rows as i64 + 6), &DataType::Int32).unwrap();
    RecordBatch::try_from_iter_with_nullable([("id", id, true), ("joined", make.dates(), true)])
        .unwrap()
}

/// Columns of every other kind, under names that need quoting.
pub fn oddities(seed: u64, rows: usize) -> RecordBatch {
    let mut make = Generator { random: StdRng::seed_from_u64(seed), rows };
    let lists =
        make.column(|random| vec![Some(random.random_range(0..3)); random.random_range(0..3)]);
    let inner = RecordBatch::try_from_iter([("x", make.integers(4))]).unwrap();
    let columns: [(&str, ArrayRef); 12] = [
        (
            "it's `a`: #b",
            make.text(&[
                "",
                " ",
                "a: b",
                "#{setValue(a=b)}",
                "it's \"q\"",
                "\u{1b}[2J\n\u{85}",
                "null",
                "\\",
            ]),
        ),
        ("${var.x}", make.text(&["${var.x}", "y"])),
        ("where", make.text(&["1", " 22", "-3", "+4", "99999999999999999999"])),
        ("a.b", make.text(&["1.5", "2", "1e400", ".5"])),
        ("城市", make.text(&["AB-1", "CD-22", "EF-3"])),
        ("", make.text(&["2024-01-31", "13/02/2024", "0001-01-01 10:00"])),
        ("flag", Arc::new(BooleanArray::from(make.column(|random| random.random::<bool>())))),
        (
            "bytes",
            Arc::new(
                make.column(|random| [random.random::<u8>()]).into_iter().collect::<BinaryArray>(),
            ),
        ),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))),
        ("struct", Arc::new(StructArray::from(inner))),
        ("nothing", Arc::new(NullArray::new(rows))),
        (
            "time",
            Arc::new(TimestampNanosecondArray::from(make.column(|random| random.random::<i64>()))),
        ),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true)))
        .unwrap()
}

/// A month of trips, as CSV. `fault` may change the cells of each row.
pub fn trips(month: u32, seed: u64, fault: fn(usize, &mut [String; 8])) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let rows = (0..4000).map(|row| {
        let route = random.random_range(0..40u8);
        let delay = (-random.random::<f64>().ln() * 3.0).powi(2) - 10.0;
        let mut cells = [
            (month as usize * 4000 + row).to_string(),
            format!("2024-{month:02}-{:02}", 1 + row / 150),
            month.to_string(),
            ["north", "south", "east"][random.random_range(0..3)].to_owned(),
            format!(
                "A{}{}",
                char::from(b'A' + route / 8),
                char::from(b'A' + (route + month as u8) % 8)
            ),
            (80 + u32::from(route) * 60).to_string(),
            if random.random_bool(0.03) { String::new() } else { format!("{delay:.1}") },
            "word ".repeat(random.random_range(1..9)) + &row.to_string(),
        ];
        fault(row, &mut cells);
        cells.join(",") + "\n"
    });
    ["id,day,month,depot,stop,distance,delay,remark\n".to_owned()].into_iter().chain(rows).collect()
}

/// 70,000 rows as CSV. All but the first have the key `k = 1`, and `v` and `w` count up from `start`.
pub fn with_dominant_key(start: usize) -> String {
    let row = |row: usize| format!("{},{},{}\n", row.min(1), start + row, start + row);
    "k,v,w\n".to_owned() + &(0..70_000).map(row).collect::<String>()
}
