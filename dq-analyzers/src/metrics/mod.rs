//! The metrics, a file for each family. Each one is also a line in the list below.

mod approx_count_distinct;
mod approx_quantile;
mod bins;
mod bounds;
mod completeness;
mod compliance;
mod correlation;
mod custom_sql;
mod data_type;
mod dataset_match;
mod distinct;
mod drift;
mod entropy;
mod extremes;
mod format;
mod freshness;
mod histogram;
mod inequality_join;
mod join;
mod length;
mod membership;
mod moments;
mod ordering;
mod pattern;
mod predicates;
mod quantile;
mod references;
mod schema;
mod semi_join;
mod size;
mod sum;
mod time_range;
mod uniqueness;

pub(crate) use data_type::identity_on_integers;

use crate::plan::{Definition, Registry};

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
    completeness::IS_NOT_BLANK,
    compliance::COMPLIANCE,
    bounds::IS_NON_NEGATIVE,
    bounds::IS_POSITIVE,
    bounds::IS_BETWEEN,
    bounds::ZEROS_COUNT,
    membership::IS_CONTAINED_IN,
    membership::NOT_IN_SET_COUNT,
    membership::HAS_VALUES,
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
    format::HAS_FORMAT,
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
    references::REFERENTIAL_INTEGRITY,
    references::UNMATCHED_ROW_COUNT,
    dataset_match::DATASET_MATCH,
    size::ROW_COUNT_MATCH,
    schema::SCHEMA_MATCH,
    drift::PSI,
    drift::L_INFINITY,
    drift::CHI_SQUARE,
    drift::CHI_SQUARE_P_VALUE,
    custom_sql::CUSTOM_SQL,
    custom_sql::UNEXPECTED_ROWS,
];

impl Default for Registry {
    fn default() -> Self {
        Self(BUILT_IN.to_vec())
    }
}
