//! The right rows are the table, or the file is refused with the option that settles it.

use crate::support::{csv, read, refuses, says};

const CLEAN: &str = "item,qty,cost\ntea,2,1.50\nrye,3,2.25\n";
const ROWS: &str = "item,qty,cost tea,2,1.50 rye,3,2.25";

#[test]
fn a_row_of_totals_that_adds_up_is_left_out() {
    for footer in [
        "Total,5,3.75\n",
        "\nGRAND TOTAL:,,3.75\n",
        ",Summe,3.75\n",
        "Total,5,3.75\n\nPrices are in pounds\nSource: the till,,\n",
    ] {
        let table = csv(&format!("{CLEAN}{footer}"));
        assert_eq!(table.rows(), ROWS, "{footer}");
        says(&table.notes, &["footer line"]);
    }
    let large = csv(&format!("item,qty\n{}Total,80000\n", "tea,2\n".repeat(40_000)));
    assert_eq!(large.lines.len(), 40_000);
    let unlabelled = format!("item,qty\n{},40000\n", format!("{:60},2\n", "tea").repeat(20_000));
    refuses("t.csv", unlabelled, &[], &["line 20002", "`footer`"]);
}

#[test]
fn a_doubtful_footer_is_refused_until_it_is_declared() {
    for (footer, lines) in [
        ("Total,9,9.99\n", "1"),
        (",5,3.75\n", "1"),
        ("\nSource: the till,,\nsee also \"prices,,\n", "2"),
        ("(2 rows)\n", "1"),
        ("Total (2 items),5,1.88\n", "1"),
        ("NULL,5,3.75\n", "1"),
        ("All items,5,3.75\n", "1"),
        ("Source: the till,,\n", "1"),
        ("Total,5,3.75\nAverage,2.5,1.88\n", "2"),
        ("rye total,,2.20\n", "1"),
    ] {
        let content = format!("{CLEAN}{footer}");
        refuses("t.csv", &content, &[], &["`footer`"]);
        assert_eq!(read("t.csv", &content, &[("footer", lines)]).rows(), ROWS);
    }
    refuses("t.csv", "cost,item\n1,a\n2,b\n3,Total\n", &[], &["line 4", "`footer`"]);
    refuses("t.csv", "cost\n1\n2\nTotal: 3\n", &[], &["line 4", "`footer`"]);
    refuses(
        "t.csv",
        "year,shop,n\n2024,a,1\n2024,b,5\n2024,Total,6\n",
        &[],
        &["line 4", "`footer`"],
    );
    refuses("t.csv", "shop,n,share\na,1,33\nb,1,33\nc,1,33\nAll,3,100\n", &[], &["`footer`"]);
    refuses("t.csv", "name\na\nb\n(2 rows)\n", &[], &["line 4", "`footer`"]);
    assert_eq!(csv("item,cost\nTotal,0.00\n").lines, [0; 0]);
    let kept = read("t.csv", &format!("{CLEAN}Total,5,3.75\n"), &[("footer", "0")]);
    assert_eq!(kept.lines, [2, 3, 4]);
    let note = format!("{CLEAN}\"a note,\non two lines\",,\n");
    assert_eq!(read("t.csv", &note, &[("footer", "1")]).rows(), ROWS);
}

#[test]
fn totals_or_a_rule_below_the_header_are_left_out() {
    for line in ["Total,5,3.75", "----,---,----"] {
        assert_eq!(csv(&CLEAN.replace("tea", &format!("{line}\ntea"))).rows(), ROWS);
    }
    assert_eq!(csv(&CLEAN.replace("tea", "Total,1,9.99\ntea")).lines, [2, 3, 4]);
    let kept = read("t.csv", &CLEAN.replace("tea", "Total,5,3.75\ntea"), &[("header", "1")]);
    assert_eq!(kept.lines, [2, 3, 4]);
}

#[test]
fn an_ordinary_last_row_is_data() {
    assert_eq!(csv("kind,n\nsum,1\nmean,4\nsum,2\nsum,3\n").lines, [2, 3, 4, 5]);
    for last in ["Total Care,1,9.00", ",4,3.75", "oats,5,3.75", "oats,,"] {
        assert_eq!(csv(&format!("{CLEAN}{last}\n")).lines, [2, 3, 4], "{last}");
    }
}

#[test]
fn comments_are_skipped_wherever_they_are() {
    let long = "# a line of a long preamble, which is no row\n".repeat(1000);
    for content in [
        format!("# stock, by item, in pounds\n#\n{CLEAN}"),
        format!("#v2\n{CLEAN}#end\n"),
        CLEAN.replace("rye", "# checked\nrye"),
        format!("{long}{CLEAN}"),
    ] {
        assert_eq!(csv(&content).rows(), ROWS, "{content:.80}");
    }
    let odd = CLEAN.replace("rye", "%oats,\"1,2\n%a,b,c\nrye");
    refuses("t.csv", CLEAN.replace("rye", "% checked\nrye"), &[], &["line 3", "`comment`"]);
    let table = read("t.csv", &odd, &[("comment", "%")]);
    assert_eq!((table.rows().as_str(), table.lines), (ROWS, vec![2, 5]));
}

#[test]
fn a_hash_is_not_always_a_comment() {
    assert_eq!(csv("#id,name\n1,a\n").rows(), "#id,name 1,a");
    assert_eq!(csv("## v2\n#id,name\n1,a\n").rows(), "#id,name 1,a");
    assert_eq!(csv("tag,n\n#a,1\nb,2\n# of c,3\n").lines, [2, 3, 4]);
    let doubtful = "id,name\n1,a\n#2,b\n3,c\n";
    refuses("t.csv", doubtful, &[], &["line 3", "`comment`"]);
    assert_eq!(read("t.csv", doubtful, &[("comment", "#")]).lines, [2, 4]);
    assert_eq!(read("t.csv", doubtful, &[("comment", "none")]).lines, [2, 3, 4]);
    refuses("t.csv", "# made by, ops\nname,town\na,b\n", &[], &["line 1", "`comment`"]);
}

#[test]
fn a_title_may_have_several_fields() {
    for title in [
        "Shop,High Street\n",
        "Shop,High Street,\n\n",
        "Shop,High Street,London\n\n",
        "As of:,2024-05-06,final\n",
    ] {
        assert_eq!(csv(&format!("{title}{CLEAN}")).rows(), ROWS, "{title}");
    }
    assert_eq!(csv("Shop,High Street\n\nitem,qty\ntea,2\n").rows(), "item,qty tea,2");
    assert_eq!(csv("Shop,High Street\nitem,2022,2023\ntea,2,3\n").rows(), "item,2022,2023 tea,2,3");
    let units = "height,weight\ncm,kg\n180,75\n";
    refuses("t.csv", units, &[], &["line 2", "`header`"]);
    assert_eq!(read("t.csv", units, &[("header", "2")]).rows(), "cm,kg 180,75");
    let units = "day,place,rain\n,,mm\n2024-05-06,Hull,3\n";
    refuses("t.csv", units, &[], &["line 2", "1-2"]);
    assert_eq!(read("t.csv", units, &[("header", "1-2")]).column("rain"), "int64: 3");
    assert_eq!(csv(",,n\na,x,5\na,y,6\n").lines, [2, 3]);
    refuses("t.csv", ",n\n,sum\nkey,\na,5\nb,6\n", &[], &["1-3"]);
    assert_eq!(csv("a,b\nn/a,n/a\n1,2\n").lines, [2, 3]);
    assert_eq!(csv("item,qty\ntea,few\nrye,3\n").lines, [2, 3]);
    assert_eq!(csv("item,qty\ntea,2\n\nrye,few\noats,3\n").lines, [2, 4, 5]);
}

#[test]
fn separators_at_the_end_of_a_line_add_no_column() {
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    for content in [
        format!("{header}\n{}", rows.replace('\n', ",\n")),
        format!("{header}\r\n{}", rows.replace('\n', ",,\r\n")),
        format!("{header},\n{rows}"),
        format!("Stock\n\n{header}\n{}", rows.replace('\n', ",\n")),
    ] {
        assert_eq!(csv(&content).rows(), ROWS, "{content}");
    }
    let many = format!("a,b\n{}", "1,2,\n".repeat(200));
    refuses("t.csv", format!("{many}3,4,5\n"), &[], &["line 202", "3 fields"]);
    refuses("t.csv", format!("{many}3,\n"), &[], &["line 202"]);
}

#[test]
fn files_that_were_joined_keep_one_header() {
    let table = csv(&CLEAN.replace("rye", "\u{feff}item,qty,cost\nrye"));
    assert_eq!(table.rows(), ROWS);
    says(&table.notes, &["1 repeated header"]);
}

#[test]
fn short_rows_are_padded_only_when_asked() {
    let content = "a,b,c\r\n1\r\n2,\"x\"\r\n3,y,z\r\n4,,oops\r\n";
    refuses("t.csv", content, &[], &["line 2", "`ragged`", "pad"]);
    let pad = ("ragged", "pad");
    let table = read("t.csv", content, &[pad]);
    assert_eq!(
        (table.rows().as_str(), table.lines),
        ("a,b,c 1,∅,∅ 2,x,∅ 3,y,z 4,∅,oops", vec![2, 3, 4, 5])
    );
    refuses(
        "t.csv",
        format!("a,b,c,d,e,f\n{}7,,,,,,8\n9\n", "1\n".repeat(9)),
        &[pad],
        &["line 11", "7 fields"],
    );
}

#[test]
fn stray_quotes_do_not_swallow_rows() {
    for (name, gap) in [("t.tsv", "\t"), ("t.csv", ",")] {
        let content = "id,size,n\n1,\"about 3,7\n2,six,8\n3,9\",9\n".replace(',', gap);
        refuses(name, &content, &[], &["line 2", "`quote`"]);
        assert_eq!(
            read(name, &content, &[("quote", "none")]).column("size"),
            "string: \"about 3|six|9\""
        );
        assert_eq!(read(name, &content, &[("quote", "\"")]).lines, [2]);
    }
    assert_eq!(csv("id,address\n1,\"2 High St\nLeeds, UK\"\n").lines, [2]);
    assert_eq!(read("t.csv", "id,v\n1,'a,''b'\n", &[("quote", "'")]).column("v"), "string: a,'b");
}

#[test]
fn backslash_escapes_are_read_only_when_declared() {
    for (field, text) in [
        (r#""a \"b\" c""#, r#"a "b" c"#),
        (r#""a\", b""#, r#"a", b"#),
        (r#""12\"""#, r#"12""#),
        (r"a\,b\\", r"a,b\"),
        ("a\\\nb", "a\nb"),
    ] {
        let content = format!("k,v,n\n1,{field},2\n3,\"C:\\temp\",\\N\n");
        refuses("t.csv", &content, &[], &["line 2", "`escape`"]);
        let table = read("t.csv", &content, &[("escape", "backslash")]);
        assert_eq!(table.rows(), format!("k,v,n 1,{text},2 3,C:\\temp,∅"));
    }
    assert_eq!(csv("k,v\n1,\"C:\\\"\n").column("v"), "string: C:\\");
}
