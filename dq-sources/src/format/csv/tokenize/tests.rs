use rand::prelude::*;

use super::dialect::{Dialect, NO_QUOTE};
use super::records::Records;
use super::split::{Split, has_comment_or_escape, vectorised};

const COMMAS: Dialect = Dialect {
    separator: b',',
    newline: b'\n',
    padded: false,
    quote: b'"',
    has_escapes: false,
    comment: None,
};

fn fields(text: &str, dialect: Dialect) -> Vec<&str> {
    let mut split = Split::default();
    split.fill(text.as_bytes(), dialect);
    split.bounds.windows(2).map(|pair| &text[pair[0] as usize..pair[1] as usize]).collect()
}

#[test]
fn a_quote_matters_only_at_the_start_of_a_field() {
    assert_eq!(
        fields("5\" nail,\"a,\"\"\nb\"\n6\" nail,c\nrest,", COMMAS),
        ["5\" nail,", "\"a,\"\"\nb\"\n", "6\" nail,", "c\n"]
    );
    assert_eq!(fields("a\nb,\"open\n", COMMAS), ["a\n"]);
}

#[test]
fn comments_and_escapes_hide_quotes_and_separators() {
    let dialect = Dialect { has_escapes: true, comment: Some(b'#'), ..COMMAS };
    assert_eq!(
        fields("# a,\"b\n\"c\\\",\",d\\,e\\\\,#f\\\ng\nh\\\n", dialect),
        ["# a,\"b\n", "\"c\\\",\",", "d\\,e\\\\,", "#f\\\ng\n"]
    );
}

#[test]
fn the_vectorised_splitter_agrees_with_the_scalar_one() {
    let tidy = [
        "a,",
        "bcd,",
        ",",
        "\n",
        "x\r\n",
        "\"q\",",
        "\"a,\nb\"\n",
        "\"\"\"\",",
        "\"\"\r\n",
        "0123456789012345678901234567890123456789,",
    ];
    let odd = ["\"", "\r", " ", "x", "#", "\\"];
    let mut random = StdRng::seed_from_u64(1);
    let mut fast_runs = 0;
    for round in 0..3000 {
        let mut piece = || {
            *if round % 2 == 0 && random.random_bool(0.05) { &odd[..] } else { &tidy }
                .choose(&mut random)
                .unwrap()
        };
        let text = (0..round % 90).map(|_| piece()).collect::<String>() + "\n";
        let dialect = Dialect {
            padded: round % 3 == 0,
            quote: if round % 11 == 0 { NO_QUOTE } else { b'"' },
            has_escapes: round % 5 == 0,
            comment: (round % 7 == 0).then_some(b'#'),
            ..COMMAS
        };
        let mut fast = Split::default();
        let mut plain = Split::default();
        plain.fill_scalar(text.as_bytes(), dialect);
        if !has_comment_or_escape(text.as_bytes(), dialect)
            && let Some((records, quotes)) = vectorised(text.as_bytes(), dialect, &mut fast.bounds)
        {
            assert_eq!((&fast.bounds, records), (&plain.bounds, plain.records), "{text:?}");
            let all = Records::new(text.as_bytes(), &plain, dialect);
            for field in 0..plain.bounds.len() - 1 {
                let (start, length) = all.span(field, dialect.quote);
                let span = &text.as_bytes()[start..start + length];
                let own = all.text(field);
                let own = own.unwrap_or_default();
                assert!(!quotes.are_only_at_edges || dialect.padded || span == &*own, "{text:?}");
                assert!(!quotes.hold_no_line_break || !own.contains(&b'\n'), "{text:?}");
            }
            fast_runs += 1;
        }
    }
    assert!(fast_runs > 1500);
}
