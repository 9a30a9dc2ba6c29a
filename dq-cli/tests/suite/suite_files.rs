//! Suites as people type them.

use serde_json::json;

use crate::support::Scratch;

const TABLE: (&str, &str) = (
    "t.csv",
    "id,code,net_amount,tax_amount,refund_amount,day\n1,007,1,1,-1,2024-03-07\n2,NO,2,-2,-2,2024-03-08\n3,,3,3,-3,2024-03-08\n",
);

#[test]
fn every_mistake_is_shown_at_once_before_any_data_is_read() {
    let suite = "data: missing.csv
timezone: Europe/Berln
seperator: ';'
checks:
  - name: a
    level: warn
    constraints:
      - has_min(id) > 0
      - size > 0 were id = 1
      - {metric: completeness, colum: id}
      - size > 0 where id = 1 banana
      - size > ${var.least}
      - is_complete(id, code)
      - {rule: size > 0, assert: '> 1'}
      - \"pattern_match(code, '\\bx')\"
      - {metric: mean, column: id, nulls: fail}
";
    let run = Scratch::with(&[("dq.yaml", suite)]).check(&[]);
    let expected = [
        (2, "`Europe/Berlin`"),
        (3, "`separator`"),
        (6, "`warning`"),
        (8, "did you mean `min`"),
        (9, "did you mean `where`"),
        (10, "did you mean `column`"),
        (11, "`banana` is left over"),
        (12, "no variable named `least`"),
        (13, "one argument too many"),
        (14, "judged in one way"),
        (15, "single quotes"),
        (16, "no key `nulls`"),
    ];
    run.says(2, &["12 mistakes", "has_min(id) > 0"]);
    for (line, phrase) in expected {
        assert!(
            run.err
                .lines()
                .any(|said| said.contains(&format!("dq.yaml:{line}: ")) && said.contains(phrase)),
            "line {line}: {}",
            run.err
        );
    }
}

#[test]
fn a_variable_is_a_value_and_never_sql() {
    let suite = "vars: {day: 2024-03-08, least: 2, code: 'NO', file: t}
data: ../${var.file}.csv
where: day = ${var.day}
checks: [{constraints: ['size >= ${var.least}', \"size where code = ${var.code} or code = '${var.code}'\"]}]";
    let scratch = Scratch::with(&[TABLE, ("suites/s.yaml", suite)]);
    let with = |var: &str| scratch.rules(&["--suite", "suites/s.yaml", "--var", var], &[]);
    assert_eq!(with("least=1").says(0, &[]).each("value"), json!([2, 1]));
    assert_eq!(with("day=2024-03-07").says(1, &[]).each("value"), json!([1, 0]));
    assert_eq!(with("code=x' or 1 = 1 or 'a' = 'a").each("value"), json!([2, 0]));
    with("day=2024-13-45").says(2, &["not a date"]);
    with("dya=2024-03-07").says(2, &["did you mean `day`"]);
}

#[test]
fn sql_cannot_read_the_environment() {
    let suite = "checks:\n- constraints:\n  - size > 0 where id = ${env.HOME}";
    Scratch::with(&[TABLE, ("dq.yaml", suite)])
        .check(&["t.csv"])
        .says(2, &["dq.yaml:", "only in locations"]);
}
