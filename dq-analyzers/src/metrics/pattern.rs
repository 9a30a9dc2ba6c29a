//! Regular expressions, given or built in. All of them search anywhere in the value.

use std::sync::Arc;

use dq_core::text::Pattern;
use dq_core::{Predicate, Result};

use super::predicates::of_text;
use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter, ParameterKind, quote_text};

const GIVEN: &[Parameter] = &[
    Parameter::COLUMN,
    Parameter::required(
        "pattern",
        ParameterKind::Pattern,
        "The regular expression. Use `^` and `$` to match the whole value.",
    ),
    Parameter::NULLS,
];
const BUILT_IN: &[Parameter] = &[Parameter::COLUMN, Parameter::NULLS];

pub(crate) const PATTERN_MATCH: Definition = Definition::new(
    "pattern_match",
    "The share of rows in which a pattern is found.",
    GIVEN,
    |binder| {
        let (identity, test) = search(binder, binder.required("pattern")?)?;
        Ok(binder.share(&identity, test, Nulls::Fail))
    },
)
.ready_made()
.with_aliases(&["has_pattern"])
.with_example(r"pattern_match(zip, '^\d{5}$')")
.with_nulls("By default a null fails.")
.in_deequ(&["hasPattern"]);

pub(crate) const PATTERN_MISMATCH_COUNT: Definition = Definition::new(
    "pattern_mismatch_count",
    "The rows in which a pattern is found nowhere.",
    GIVEN,
    |binder| {
        let (identity, test) = search(binder, binder.required("pattern")?)?;
        Ok(binder.failures(&identity, test, Nulls::Ignore))
    },
)
.with_example(r"pattern_mismatch_count(zip, '^\d{5}$') = 0")
.with_nulls("By default a null is not counted.")
.in_dolphinscheduler(&["regexp_check"]);

pub(crate) const CONTAINS_EMAIL: Definition = Definition::new(
    "contains_email",
    "The share of rows that hold an email address, in any letter case.",
    BUILT_IN,
    |binder| {
        // The match may start anywhere, so the last character of the local part is enough.
        let local = r#"(?:[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]|"[^"]*")"#;
        let label = "[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?";
        share(binder, &format!(r"{local}@(?:{label}\.{label}|\[(?:\d{{1,3}}(?:\.\d{{1,3}}){{3}}|[A-Za-z0-9-]+:[^\]\s]+)\])"))
    },
)
.ready_made()
.with_example("contains_email(email) >= 90%")
.with_nulls("By default a null fails.")
.in_deequ(&["containsEmail"]);

pub(crate) const CONTAINS_URL: Definition = Definition::new(
    "contains_url",
    "The share of rows that hold an `http`, `https` or `ftp` address.",
    BUILT_IN,
    |binder| share(binder, r"(?:https?|ftp)://[^\s/$.?#]."),
)
.ready_made()
.with_example("contains_url(note) = 0")
.with_nulls("By default a null fails.")
.in_deequ(&["containsURL"]);

pub(crate) const CONTAINS_CREDIT_CARD_NUMBER: Definition = Definition::new(
    "contains_credit_card_number",
    "The share of rows that hold a word shaped like a Visa, Mastercard, Amex, Discover, JCB or \
     Diners number. The check digit is not tested.",
    BUILT_IN,
    |binder| {
        let sixteen = r"(?:4\d{3}|5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|6011|65\d\d|352[89]|35[3-8]\d)";
        let joined_by = |gap| {
            format!(r"{sixteen}(?:{gap}\d{{4}}){{3}}|3[47]\d\d{gap}\d{{6}}{gap}\d{{5}}|3(?:0[0-5]|[689]\d)\d{gap}\d{{6}}{gap}\d{{4}}")
        };
        share(binder, &format!(r"\b(?:{})\b", ["", " ", "-"].map(joined_by).join("|")))
    },
)
.ready_made()
.with_example("contains_credit_card_number(note) = 0")
.with_nulls("By default a null fails.")
.in_deequ(&["containsCreditCardNumber"]);

pub(crate) const CONTAINS_SOCIAL_SECURITY_NUMBER: Definition = Definition::new(
    "contains_social_security_number",
    "The share of rows that hold a US social security number that could have been issued.",
    BUILT_IN,
    |binder| {
        let publicised = "219[- ]?09[- ]?9999|078[- ]?05[- ]?1120";
        share(
            binder,
            &format!(r"(?!000|666|9|{publicised})\d{{3}}([- ]?)(?!00)\d\d\1(?!0000)\d{{4}}"),
        )
    },
)
.ready_made()
.with_example("contains_social_security_number(note) = 0")
.with_nulls("By default a null fails.")
.in_deequ(&["containsSocialSecurityNumber"]);

fn search(binder: &Binder, pattern: &str) -> Result<(String, Arc<dyn Predicate>)> {
    let compiled = Pattern::new(pattern)?;
    Ok((
        format!("pattern {}", quote_text(pattern)),
        of_text(&binder.text_column()?, move |texts| compiled.matches(texts)),
    ))
}

fn share(binder: &mut Binder, pattern: &str) -> Result<Measure> {
    let (identity, test) = search(binder, pattern)?;
    Ok(binder.share(&identity, test, Nulls::Fail))
}
