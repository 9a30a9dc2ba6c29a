//! Fractions read from text are decimals of 38 digits, with as many places as the longest has.

use arrow::array::RecordBatch;
use arrow::datatypes::DataType::{Decimal128, Float32, Float64, Int64};
use dq_core::Value;

use crate::support::{column, outcomes, query};

fn table() -> RecordBatch {
    RecordBatch::try_from_iter([
        ("cents", column("1.10", Decimal128(38, 2))),
        ("tenth", column("0.1", Decimal128(38, 1))),
        ("long", column("0.30000000000000004", Decimal128(38, 17))),
        ("longer", column("123456.5", Decimal128(38, 21))),
        ("longest", column("0.3", Decimal128(38, 37))),
        ("huge", column(&format!("9{}", "0".repeat(37)), Decimal128(38, 0))),
        ("id", column("9007199254740993", Int64)),
        ("double", column("0.30000000000000004", Float64)),
        ("single", column("0.1", Float32)),
    ])
    .unwrap()
}

#[test]
fn these_are_true() {
    let facts = [
        "cents + 2.2 = 3.3 and cents - tenth = 1 and cents * 3 = 3.3 and tenth * 3 = longest",
        "longest + id = 9007199254740993.3 and huge + longest > huge and huge - longest < huge",
        "longest < 100 and longest > -100 and longest < id and longest < huge and long > longest",
        "huge > 0.5 and cents < 1.1000000000000000000000000000000000001 and cents <> 1.101",
        "longest between 0.1 and 1000 and longer not between 1e6 and 2e6 and cents between longest and huge",
        "longest in (100, 200, 0.3, 400) and huge not in (0.5, 0.25) and cents in ('1.1', 7)",
        "long * long = 0.0900000000000000240000000000000016 and longer * longer = 15241507392.25",
        "longest * longest = 0.09 and huge * huge > huge and cents * cents * cents = 1.331",
        "long * long * long > 0.027 and long * long * long < 0.0270000000000001",
        "abs(longer * longer * longer / 1881663157371312.125 - 1) < 1e-15 and longest * longest * longest > 0.0269",
        "longest / tenth = 3 and cents / 11 = 0.1 and longer / 0.5 = 246913 and cents / (tenth - 0.1) is null",
        "cents % tenth = 0 and longer % 1000 = 456.5 and id % longest = 0 and cents div tenth = 11 and longer div longest = 411521",
        "pmod(-cents, 1) = 0.9 and pmod(longest, 100) = 0.3 and mod(cents, longest) = 0.2",
        "round(long, 2) = 0.3 and round(longer) = 123457 and round(longer, -3) = 123000 and round(longest, 40) = 0.3",
        "floor(longer) = 123456 and ceil(longest) = 1 and floor(-longest) = -1 and round(huge, -1) = huge and trunc(-cents) = -1",
        "abs(-longest) = 0.3 and abs(cents - huge) < huge and sign(-longest) = -1",
        "greatest(longest, id, cents) = id and least(huge, longest) = 0.3 and coalesce(longest, 1000) = 0.3",
        "case when id < 0 then longest else huge end = huge and if(id > 0, 1000, longest) = 1000 and nullif(longest, 0.3) is null",
        "long = double and double = long and longest <> double and long in (double) and cast(long as double) = double",
        "longest < 1e300 and long + 0e0 = double and coalesce(long, double) = double and huge = 9e37",
        "sqrt(longest * longest) = 0.3 and power(longer, 1) = 123456.5 and ln(longest) < 0 and exp(cents) > 3",
        "cast(longer as int) = 123456 and cast(longest as decimal(3, 2)) = 0.3 and cast(cents as string) = '1.10'",
        "single = 0.1 and single <= 0.1 and single = tenth and single in (0.1, 0.2) and coalesce(single, 0) <= 0.1",
    ];
    for fact in facts {
        assert_eq!(
            outcomes(fact, &table()).map_err(|error| error.to_string()),
            Ok(vec![Some(true)]),
            "{fact}"
        );
        let in_query = query(&format!("select {fact} from t"), &[table()]);
        assert!(matches!(in_query, Ok(Value::Boolean(true))), "{fact}: {in_query:?}");
    }
}

#[test]
fn aggregates_do_not_overflow() {
    for fact in [
        "sum(longest) = 12 and sum(huge) = huge_times_40 and sum(cents * cents) = 48.4 and sum(longer * longer) = 609660295690",
        "avg(tenth) = 0.1 and avg(longest) = 0.3 and avg(long) = max(double) and avg(huge) = 9e37",
        "stddev(longest) = 0 and median(long) = max(double) and min(longest) = 0.3 and approx_count_distinct(long) = 1",
        "abs(sum(long * long * long) - 1.08) < 1e-12 and sum(cents) / sum(tenth) = 11",
    ] {
        let fact = fact.replace("huge_times_40", &format!("36{}", "0".repeat(38)));
        let answer = query(&format!("select {fact} from t"), &vec![table(); 40]);
        assert!(matches!(answer, Ok(Value::Boolean(true))), "{fact}: {answer:?}");
    }
    let joined = query(
        "select count(*) from t a join t b on a.long = b.double and a.longest = b.tenth * 3",
        &[table()],
    );
    assert_eq!(joined.unwrap(), Value::Integer(1));
}
