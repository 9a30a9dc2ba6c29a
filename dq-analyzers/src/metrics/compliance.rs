use crate::plan::{Definition, sql_identity};
use crate::spec::{Nulls, Parameter, ParameterKind};

pub(crate) const COMPLIANCE: Definition = Definition::new(
    "compliance",
    "The share of rows for which a SQL predicate is true.",
    &[
        Parameter::required("predicate", ParameterKind::Predicate, "The SQL expression."),
        Parameter::NULLS,
    ],
    |binder| {
        let sql = binder.required("predicate")?.to_owned();
        let (identity, predicate) =
            (format!("sql {}", sql_identity(&sql, binder.environment())?), binder.predicate(&sql)?);
        Ok(binder.share(&identity, predicate, Nulls::Fail))
    },
)
.ready_made()
.with_aliases(&["satisfies"])
.with_example("compliance(shipped >= ordered) >= 90%")
.with_nulls("By default a null result fails.")
.in_deequ(&["satisfies"]);
