//! Suites as people type them.

use dq_checks::Status::{Error, Warning};
use dq_testing::Case;
use serde_json::json;

const TABLE: &str = "id,code,net_amount,tax_amount,refund_amount,day\n1,007,1,1,-1,2024-03-07\n2,NO,2,-2,-2,2024-03-08\n3,,3,3,-3,2024-03-08\n";

#[test]
fn what_yaml_would_misread_is_refused() {
    for (suite, phrase) in [
        ("", "empty"),
        ("checks: []", "no constraints"),
        ("checks: [{name: a}]", "no constraints"),
        ("checks:\n- constraints:\n  - metric: size\n    assert: != 0", "quotes"),
        ("checks:\n- constraints:\n  - metric: size\n    assert: >5", "quotes"),
        ("checks:\n- constraints: [size > 0]\n  constraints: [size > 9]", "given twice"),
        (
            "checks: [{constraints: [size > 0]}]\n---\nchecks: [{constraints: [size > 9]}]",
            "second YAML document",
        ),
        ("checks:\n- constraints:\n  - pattern_match(code, ‘x’) = 0", "straight quotes"),
        ("checks:\n- constraints:\n  - size > 1,000", "thousands"),
    ] {
        Case::new(TABLE).suite(suite).says(Error, &["dq.yaml:", phrase]);
    }
}

#[test]
fn spellings_that_mean_the_same_give_the_same() {
    let clean = "checks:\n  - name: a\n    level: warning\n    constraints:\n      - is_contained_in(code, [007, NO])\n      - min(day) >= '2024-03-08'\n";
    let utf16: Vec<u8> =
        [0xFF, 0xFE].into_iter().chain(clean.encode_utf16().flat_map(u16::to_le_bytes)).collect();
    let variants = [
        clean.to_owned(),
        format!("\u{feff}---\n{}", clean.replace('\n', "\r\n")),
        clean
            .replace("level: warning", "Level: WARNING")
            .replace("min(day)", "MIN( Day )")
            .replace("'2024-03-08'", "2024-03-08"),
        clean.replace(
            "is_contained_in(code, [007, NO])",
            "{metric: is_contained_in, columns: [code], values: [007, NO]}",
        ),
        clean.replace("(code, [007, NO])", "(code, values=['007', \"NO\"])"),
        clean.replace(
            "min(day) >= '2024-03-08'",
            "{<<: &base {metric: min}, column: day, assert: \">= '8 Mar 2024'\"}",
        ),
    ];
    for suite in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        let (case, file) = (Case::new(TABLE), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, suite).unwrap();
        assert_eq!(
            case.run(&case.loader().load(file.path()).unwrap()).says(Warning, &[]).outcomes(),
            json!(["success", "failure"])
        );
    }
}

#[test]
fn for_each_repeats_a_constraint_and_must_match() {
    let suite = "nulls: fail
checks: [{constraints: [
  {metric: is_non_negative, for_each: '*_amount', except: [refund_amount]},
  {rule: 'max_length <= 3', for_each: [id, code]},
  {metric: is_complete, for_each: 'no_such_*'}]}]";
    let run = Case::new(TABLE).suite(suite);
    assert_eq!(
        run.each(|result| json!(result.columns)),
        json!([["net_amount"], ["tax_amount"], ["id"], ["code"], []])
    );
    assert_eq!(
        run.says(Error, &["matches no column"]).outcomes(),
        json!(["success", "failure", "success", "failure", "error"])
    );
}
