//! Everything that SQL can name: functions, and the tables that it was given. It cannot reach a
//! file.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::config::ConfigOptions;
use datafusion::common::{DFSchemaRef, Result, TableReference};
use datafusion::execution::SessionStateDefaults;
use datafusion::logical_expr::planner::{ContextProvider, ExprPlanner};
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{
    AggregateUDF, Expr, HigherOrderUDF, ScalarUDF, TableSource, WindowUDF,
};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::sql::planner::{NullOrdering, ParserOptions, SqlToRel};
use dq_core::{Environment, Error};

use crate::errors::{external, planning};
use crate::functions::deferred::{DeferOperators, Deferred, REWRITTEN_FUNCTIONS};
use crate::functions::{numbers, patterns, texts, times};
use crate::syntax::RENAMED_AGGREGATES;

/// Functions about DataFusion's own files and metadata, and those that cannot work here.
const EXCLUDED: [&str; 13] = [
    "arrow_field",
    "arrow_metadata",
    "cast_to_type",
    "file_row_index",
    "input_file_name",
    "json_tuple",
    "spark_cast",
    "stack",
    "try_cast_to_type",
    "union_extract",
    "union_tag",
    "version",
    "with_metadata",
];

/// Functions whose type the planner needs at once, to find a field or to unnest.
const NESTED_TYPE_FUNCTIONS: [&str; 7] =
    ["array", "array_repeat", "get_field", "named_struct", "row", "slice", "struct"];

/// The functions that do not depend on the run, built once for each engine.
pub(crate) struct FunctionLibrary {
    scalars: HashMap<String, Arc<ScalarUDF>>,
    aggregates: HashMap<String, Arc<AggregateUDF>>,
    windows: HashMap<String, Arc<WindowUDF>>,
    planners: Vec<Arc<dyn ExprPlanner>>,
}

/// Indexes functions by name and alias. A later function replaces an earlier one of the same name.
fn by_name<F>(
    functions: Vec<Arc<F>>,
    names: fn(&F) -> (&str, &[String]),
) -> HashMap<String, Arc<F>> {
    let mut named = HashMap::new();
    for function in functions {
        let (name, aliases) = names(&function);
        named.extend(
            aliases.iter().cloned().chain([name.to_owned()]).map(|name| (name, function.clone())),
        );
    }
    named
}

impl FunctionLibrary {
    pub(crate) fn new() -> Self {
        let scalars = [
            SessionStateDefaults::default_scalar_functions(),
            datafusion_spark::all_default_scalar_functions(),
            numbers::all(),
            patterns::all(),
            texts::all(),
            times::all(),
        ];
        let mut scalars =
            by_name(scalars.concat(), |function| (function.name(), function.aliases()));
        scalars.retain(|name, _| !EXCLUDED.contains(&name.as_str()));
        let own_planners: Vec<Arc<dyn ExprPlanner>> = vec![Arc::new(DeferOperators)];
        Self {
            scalars,
            aggregates: by_name(SessionStateDefaults::default_aggregate_functions(), |function| {
                (function.name(), function.aliases())
            }),
            windows: by_name(SessionStateDefaults::default_window_functions(), |function| {
                (function.name(), function.aliases())
            }),
            planners: [own_planners, SessionStateDefaults::default_expr_planners()].concat(),
        }
    }

    fn scalar_names(&self) -> impl Iterator<Item = &str> {
        self.scalars
            .keys()
            .map(String::as_str)
            .chain(times::RUN_DEPENDENT)
            .chain(REWRITTEN_FUNCTIONS)
    }

    /// The names that are meant for users, in order.
    pub(crate) fn names(&self) -> Vec<String> {
        let names = self
            .scalar_names()
            .chain(self.aggregates.keys().chain(self.windows.keys()).map(String::as_str))
            .chain(RENAMED_AGGREGATES.map(|(name, _)| name))
            .filter(|name| !name.starts_with("dq_"));
        names.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }
}

pub(crate) struct Catalog<'a> {
    library: &'a FunctionLibrary,
    pub(crate) environment: Environment,
    pub(crate) config: Arc<ConfigOptions>,
    pub(crate) tables: Vec<(String, Arc<dyn TableSource>)>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn new(
        library: &'a FunctionLibrary,
        environment: &Environment,
    ) -> dq_core::Result<Self> {
        let mut config = ConfigOptions::default();
        config
            .set("datafusion.execution.time_zone", environment.timezone.name())
            .map_err(planning)?;
        // With more partitions, a sum of floats would depend on which of them finished first.
        config.execution.target_partitions = 1;
        // Sources read whole structs anyway, and the rule loses track of a field in a join's key.
        config.optimizer.enable_leaf_expression_pushdown = false;
        Ok(Self {
            library,
            environment: environment.clone(),
            config: Arc::new(config),
            tables: Vec::new(),
        })
    }

    /// The real function called `name`. The planner is given a [`Deferred`] placeholder instead.
    pub(crate) fn function(&self, name: &str) -> Option<Arc<ScalarUDF>> {
        times::run_dependent(name, &self.environment)
            .or_else(|| self.library.scalars.get(name).cloned())
    }

    pub(crate) fn simplifier(&self, schema: DFSchemaRef) -> ExprSimplifier {
        let context =
            SimplifyContext::builder().with_schema(schema).with_config_options(self.config.clone());
        ExprSimplifier::new(context.build())
    }

    pub(crate) fn planner(&self) -> SqlToRel<'_, Self> {
        let options = ParserOptions::new()
            .with_parse_float_as_decimal(true)
            .with_map_string_types_to_utf8view(false)
            .with_default_null_ordering(NullOrdering::NullsMin);
        SqlToRel::new_with_options(self, options)
    }
}

impl ContextProvider for Catalog<'_> {
    fn get_table_source(&self, name: TableReference) -> Result<Arc<dyn TableSource>> {
        let found = self.tables.iter().find(|(known, _)| {
            name.schema().is_none() && known.to_lowercase() == name.table().to_lowercase()
        });
        let unknown = || {
            external(Error::unknown(
                "table",
                &name.to_string(),
                self.tables.iter().map(|(known, _)| known),
            ))
        };
        found.map(|(_, table)| table.clone()).ok_or_else(unknown)
    }

    fn get_table_function_source(&self, name: &str, _: Vec<Expr>) -> Result<Arc<dyn TableSource>> {
        Err(external(Error::Sql(format!(
            "a query can read only `data` and the suite's datasets, not `{name}(…)`"
        ))))
    }

    fn get_expr_planners(&self) -> &[Arc<dyn ExprPlanner>] {
        &self.library.planners
    }

    fn get_function_meta(&self, name: &str) -> Option<Arc<ScalarUDF>> {
        if NESTED_TYPE_FUNCTIONS.contains(&name) {
            return self.function(name);
        }
        let exists = self.library.scalars.contains_key(name)
            || times::RUN_DEPENDENT.contains(&name)
            || REWRITTEN_FUNCTIONS.contains(&name);
        exists.then(|| Arc::new(Deferred::function(name)))
    }

    fn get_higher_order_meta(&self, _: &str) -> Option<Arc<HigherOrderUDF>> {
        None
    }

    fn get_aggregate_meta(&self, name: &str) -> Option<Arc<AggregateUDF>> {
        self.library.aggregates.get(name).cloned()
    }

    fn get_window_meta(&self, name: &str) -> Option<Arc<WindowUDF>> {
        self.library.windows.get(name).cloned()
    }

    fn get_variable_type(&self, _: &[String]) -> Option<DataType> {
        None
    }

    fn options(&self) -> &ConfigOptions {
        &self.config
    }

    fn udf_names(&self) -> Vec<String> {
        self.library.names()
    }

    fn higher_order_function_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn udaf_names(&self) -> Vec<String> {
        self.library.aggregates.keys().cloned().collect()
    }

    fn udwf_names(&self) -> Vec<String> {
        self.library.windows.keys().cloned().collect()
    }
}
