//! Dates and timestamps.

use crate::support::{late, read, refuses, says, values};

#[test]
fn fields_may_be_padded_with_spaces() {
    assert_eq!(
        values(&["Jun  5 2021", "7  July  2021"]).column("v"),
        "date: 2021-06-05|2021-07-07"
    );
    assert_eq!(values(&["Jun  5 2021  9:05PM"]).column("v"), "timestamp: 2021-06-05T21:05:00");
}

#[test]
fn distant_years_cost_only_the_digits_past_a_microsecond() {
    let (end, fine) = ("9999-12-31 23:59:59.9999999", "2021-06-05 01:02:03.1234567");
    assert_eq!(values(&[fine]).column("v"), "timestamp: 2021-06-05T01:02:03.123456700");
    let both = "2021-06-05T01:02:03.123456|9999-12-31T23:59:59.999999";
    for table in [values(&[fine, end]), late(fine, &[end])] {
        assert!(table.column("v").ends_with(both), "{}", table.column("v"));
        says(&table.notes, &["to the microsecond"]);
    }
    assert_eq!(values(&["0001-01-01 00:00:00.0000000", end]).notes, "");
    let json = read("t.jsonl", &format!("{{\"v\": \"{end}\"}}"), &[]);
    assert_eq!(json.column("v"), "timestamp: 9999-12-31T23:59:59.999999");
}

#[test]
fn a_declared_format_is_the_only_one_in_its_column() {
    let format = ("date_format", "dd.MM.yyyy");
    for second in ["2021-06-07", "07/06/2021", "7 Jun 2021"] {
        let content = format!("k,v\n1,05.06.2021\n2,{second}\n");
        let table = read("t.csv", &content, &[format]);
        assert_eq!(table.column("v"), format!("string: 05.06.2021|{second}"));
        says(table.why("v"), &["line 3", "`date_format`"]);
        refuses("t.csv", content, &[format, ("types", "v=date")], &["line 3", "does not fit date"]);
    }
    assert_eq!(read("t.csv", "k,v\n1,2021-06-05\n", &[format]).column("v"), "string: 2021-06-05");
    let json = read("t.jsonl", "{\"v\": \"05.06.2021\"}\n{\"v\": \"2021-06-07\"}", &[format]);
    assert_eq!(json.column("v"), "string: 05.06.2021|2021-06-07");
}

#[test]
fn other_columns_may_add_a_time_of_day_or_be_wholly_iso() {
    let content = "day,seen,loaded\n05.06.2021,05.06.2021 14:30,2021-06-07T08:00:00\n";
    let table = read("t.csv", content, &[("date_format", "dd.MM.yyyy")]);
    assert_eq!(table.rows(), "day,seen,loaded 2021-06-05,2021-06-05T14:30:00,2021-06-07T08:00:00");
}
