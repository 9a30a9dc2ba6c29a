//! The list of metrics.

use dq_core::{Error, Result, names};

use crate::Definition;
use crate::metrics::*;

/// In the order of the reference page.
const BUILT_IN: &[Definition] = &[
    size::SIZE,
    schema::COLUMN_COUNT,
    schema::HAS_COLUMN,
    schema::HAS_SCHEMA,
    completeness::COMPLETENESS,
    completeness::IS_COMPLETE,
    completeness::ARE_COMPLETE,
    completeness::ARE_ANY_COMPLETE,
    completeness::NULL_OR_EMPTY_COUNT,
    compliance::COMPLIANCE,
    bounds::IS_NON_NEGATIVE,
    bounds::IS_POSITIVE,
    bounds::IS_BETWEEN,
    bounds::ZEROS_COUNT,
    membership::IS_CONTAINED_IN,
    membership::NOT_IN_SET_COUNT,
    ordering::IS_LESS_THAN,
    ordering::IS_LESS_THAN_OR_EQUAL_TO,
    ordering::IS_GREATER_THAN,
    ordering::IS_GREATER_THAN_OR_EQUAL_TO,
    pattern::PATTERN_MATCH,
    pattern::PATTERN_MISMATCH_COUNT,
    pattern::CONTAINS_EMAIL,
    pattern::CONTAINS_URL,
    pattern::CONTAINS_CREDIT_CARD_NUMBER,
    pattern::CONTAINS_SOCIAL_SECURITY_NUMBER,
    length::MIN_LENGTH,
    length::MAX_LENGTH,
    length::LENGTH_COUNT,
    data_type::DATA_TYPE,
    data_type::HAS_DATA_TYPE,
    extremes::MIN,
    extremes::MAX,
    extremes::RANGE,
    freshness::FRESHNESS,
    time_range::TIME_RANGE_COUNT,
    sum::SUM,
    sum::MEAN,
    sum::RATIO_OF_SUMS,
    moments::VARIANCE,
    moments::STDDEV,
    moments::SKEWNESS,
    moments::KURTOSIS,
    correlation::CORRELATION,
    quantile::QUANTILE,
    quantile::INTERQUARTILE_RANGE,
    approx_quantile::APPROX_QUANTILE,
    approx_quantile::KLL_SKETCH,
    approx_count_distinct::APPROX_COUNT_DISTINCT,
    histogram::HISTOGRAM,
    distinct::COUNT_DISTINCT,
    distinct::DISTINCTNESS,
    distinct::UNIQUE_VALUE_RATIO,
    uniqueness::UNIQUENESS,
    uniqueness::IS_UNIQUE,
    uniqueness::IS_PRIMARY_KEY,
    uniqueness::DUPLICATE_ROW_COUNT,
    uniqueness::DUPLICATE_KEY_COUNT,
    entropy::ENTROPY,
    entropy::MUTUAL_INFORMATION,
    partners::REFERENTIAL_INTEGRITY,
    partners::UNMATCHED_ROW_COUNT,
    dataset_match::DATASET_MATCH,
    size::ROW_COUNT_MATCH,
    schema::SCHEMA_MATCH,
    drift::PSI,
    drift::L_INFINITY,
    drift::CHI_SQUARE,
    drift::CHI_SQUARE_P_VALUE,
    custom_sql::CUSTOM_SQL,
];

/// The metrics that suites can name. The default holds all of dq's own.
#[derive(Debug, Clone)]
pub struct Registry(Vec<Definition>);

impl Default for Registry {
    fn default() -> Self {
        Self(BUILT_IN.to_vec())
    }
}

impl Registry {
    /// Adds a metric, in place of any of the same name. Its name also wins over any alias.
    pub fn with(mut self, definition: Definition) -> Self {
        self.0.retain(|known| !known.name.eq_ignore_ascii_case(definition.name));
        self.0.push(definition);
        self
    }

    /// Every metric.
    pub fn definitions(&self) -> &[Definition] {
        &self.0
    }

    /// The metric that someone who wrote `name` most likely meant, perhaps by its name in another tool.
    #[doc(hidden)]
    pub fn nearest(&self, name: &str) -> Option<&Definition> {
        let own = self.0.iter().map(|definition| (definition.name, definition));
        let others = self.0.iter().flat_map(|d| {
            [d.aliases, d.deequ, d.dolphinscheduler, d.elsewhere]
                .concat()
                .into_iter()
                .map(move |spelling| (spelling, d))
        });
        let spellings: Vec<_> = own.chain(others).collect();
        let near = names::nearest(name, spellings.iter().map(|(spelling, _)| spelling))?;
        spellings
            .into_iter()
            .find(|(spelling, _)| *spelling == near)
            .map(|(_, definition)| definition)
    }

    /// The metric called `name`, in any letter case.
    pub fn get(&self, name: &str) -> Result<&Definition> {
        let is_name = |known: &&str| known.eq_ignore_ascii_case(name);
        let named = self.0.iter().find(|d| is_name(&d.name));
        named.or_else(|| self.0.iter().find(|d| d.aliases.iter().any(is_name))).ok_or_else(|| {
            let advice =
                self.nearest(name).map(|meant| format!("; did you mean `{}`?", meant.name));
            Error::Unknown {
                kind: "metric",
                name: name.to_owned(),
                advice: advice.unwrap_or_default(),
            }
        })
    }
}
