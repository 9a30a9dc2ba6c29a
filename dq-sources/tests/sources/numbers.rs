//! Inferring a type never changes a value.

use crate::support::{csv, late, read, read_files, refuses, says, values};

#[test]
fn fractions_are_decimals_at_the_longest_scale() {
    assert_eq!(
        values(&["0.1", "19.99", "-3", ""]).column("v"),
        "decimal(38, 2): 0.10|19.99|-3.00|∅"
    );
    assert_eq!(values(&["2.5", "1e-3"]).column("v"), "decimal(38, 3): 2.500|0.001");
    assert_eq!(late("1.5", &["0.125"]).column("v"), "decimal(38, 3): 1.500|1.500|0.125");
    assert_eq!(late("15", &["0.5"]).column("v"), "decimal(38, 1): 15.0|15.0|0.5");
    let files = [("a.csv", &b"v,k\n0.5,1\n"[..]), ("b.csv", b"v,k\n0.25,1\n")];
    assert_eq!(read_files(&files, &[]).unwrap().column("v"), "decimal(38, 2): 0.50|0.25");
}

#[test]
fn a_long_integer_survives_its_neighbours() {
    let id = "1234567890123456789";
    assert_eq!(values(&[id, "4.0"]).column("v"), format!("decimal(38, 1): {id}.0|4.0"));
    assert_eq!(
        values(&[id, "1.2E+18"]).column("v"),
        format!("decimal(38, 0): {id}|1200000000000000000")
    );
    for neighbour in ["NaN", "1e-300"] {
        let table = values(&[id, neighbour]);
        assert_eq!(table.column("v"), format!("string: {id}|{neighbour}"));
        says(table.why("v"), &["line 2", "no type holds exactly"]);
    }
    let mut rows = vec!["NaN"];
    rows.extend(["1.5"; 40_000].iter().chain([&id]));
    assert_eq!(values(&rows).column("v"), format!("string: 1.5|1.5|{id}"));
}

#[test]
fn floats_are_for_what_no_decimal_holds() {
    assert_eq!(values(&["0.5", "NaN", "-inf"]).column("v"), "float64: 0.5|NaN|-inf");
    assert_eq!(values(&["0.5", "6.02e230"]).column("v"), "float64: 0.5|6.02e230");
    assert_eq!(values(&["Nan", "Inf"]).column("v"), "string: Nan|Inf");
}

#[test]
fn quotes_mark_text_only_beside_bare_numbers() {
    let marked = values(&["\"1.1\"", "\"1.10\""]);
    assert_eq!(marked.column("v"), "string: 1.1|1.10");
    says(marked.why("v"), &["line 2", "marks as text"]);
    assert_eq!(late("1.1", &["\"1.10\""]).column("v"), "string: 1.1|1.1|1.10");
    assert_eq!(
        csv("k,v\n\"1\",\"1.1\"\n\"2\",\"1.10\"\n").column("v"),
        "decimal(38, 2): 1.10|1.10"
    );
    assert_eq!(values(&["\"1,200.5\"", "3"]).column("v"), "decimal(38, 1): 1200.5|3.0");
    assert_eq!(values(&["\"2024-05-06\""]).column("v"), "date: 2024-05-06");
    let declared = read("t.csv", "k,v\n1,\"7\"\n", &[("types", "v=integer")]);
    assert_eq!(declared.column("v"), "int64: 7");
}

#[test]
fn a_plus_is_a_sign_except_on_a_phone_number() {
    assert_eq!(
        values(&["+4930901820", "+44 207 946 000"]).column("v"),
        "string: +4930901820|+44 207 946 000"
    );
    assert_eq!(
        late("4930901820", &["+4930901820"]).column("v"),
        "string: 4930901820|4930901820|+4930901820"
    );
    assert_eq!(values(&["+3", "+12"]).column("v"), "int64: 3|12");
    assert_eq!(values(&["+25000000", "-400"]).column("v"), "int64: 25000000|-400");
}

#[test]
fn amounts_are_read_as_a_spreadsheet_shows_them() {
    assert_eq!(
        values(&["\"£2,500.10\"", "-£4.00", "(£0.99)", "7", " £ -  "]).column("v"),
        "decimal(38, 2): 2500.10|-4.00|-0.99|7.00|0.00"
    );
    assert_eq!(values(&["\"$1,250\"", "$80"]).column("v"), "int64: 1250|80");
    assert_eq!(csv("k;v\n1;1.250,75 €\n2;-3,10 €\n").column("v"), "decimal(38, 2): 1250.75|-3.10");
    assert_eq!(
        values(&["7%", "0.25%", "0", "(3%)"]).column("v"),
        "decimal(38, 4): 0.0700|0.0025|0.0000|-0.0300"
    );
    assert_eq!(late("2.50", &["$3.00"]).column("v"), "decimal(38, 2): 2.50|2.50|3.00");
}

#[test]
fn amounts_in_two_units_are_not_numbers() {
    for (table, cause) in [
        (values(&["£1", "2", "¥3"]), "line 4 holds `¥3`"),
        (values(&["$1", "A$2"]), "line 3 holds `A$2`"),
        (values(&["5%", "$2"]), "line 3 holds `$2`"),
        (values(&["5%", "12"]), "line 3 holds `12`"),
        (late("£1", &["€1"]), "line 40002 holds `€1`"),
        (late("5%", &["5"]), "line 40002 holds `5`"),
    ] {
        assert!(table.column("v").starts_with("string"), "{cause}");
        says(table.why("v"), &[cause]);
    }
    refuses(
        "t.csv",
        "k,v\n1,£1\n2,€1\n",
        &[("types", "v=float")],
        &["line 3", "`€1` does not fit"],
    );
}

#[test]
fn folder_names_are_typed_as_cells_are() {
    let key = |names: [&str; 2]| {
        let paths = names.map(|name| format!("p={name}/t.csv"));
        read_files(&paths.each_ref().map(|path| (path.as_str(), &b"k,v\n1,2\n"[..])), &[])
    };
    for (names, expected) in [
        (["0.1", "0.25"], "decimal(38, 2): 0.10|0.25"),
        (["03", "12"], "int64: 3|12"),
        (["007", "12"], "string: 007|12"),
        (["12e3", "45"], "string: 12e3|45"),
        (["NA", "NULL"], "string: NA|∅"),
        (["2024-01-31", "NULL"], "date: 2024-01-31|∅"),
        (["01-02-2024", "03-04-2024"], "string: 01-02-2024|03-04-2024"),
    ] {
        assert_eq!(key(names).unwrap().column("p"), expected);
    }
    says(&key(["%E9", "%E8"]).unwrap_err().to_string(), &["not UTF-8"]);
}
