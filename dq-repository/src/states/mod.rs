//! States that outlive their run.

mod cache;
mod file;
mod frames;
mod inputs;
mod lock;
mod rowless;

use std::io::Write;
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use dq_analyzers::internal::{BesideFloats, Capability, Executor, StateId};
use dq_analyzers::{Plan, Settings, States, Table};
use dq_core::schema::are_alike;
use dq_core::{ColumnRef, Error, Message, Result, Source};

pub use self::cache::Cache;
use self::file::Header;
pub use self::file::StateFile;
use self::inputs::{Counted, check_apart};
pub use self::lock::FileLock;
use self::rowless::Rowless;

/// What a scan builds on: states that earlier runs saved, and a cache. The default is neither.
#[derive(Debug, Clone, Default)]
pub struct Incremental {
    files: Vec<StateFile>,
    cache: Option<Cache>,
    /// The files that saved states will take the place of.
    replaced: Vec<StateFile>,
    new_rows: bool,
}

/// The states of a table and of all that was merged with it.
#[non_exhaustive]
pub struct Scanned {
    /// The states.
    pub states: States,
    /// What a user should know of how they came about.
    pub notes: Vec<String>,
}

impl Incremental {
    /// Also merges the states in `file`.
    pub fn with_state(mut self, file: StateFile) -> Self {
        self.files.push(file);
        self
    }

    /// Reads only the inputs that `cache` does not know.
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Says that the saved states will take the place of `file`, as in a running total. Saving is then
    /// an error if a state of that file would be lost. Hold a [`FileLock`] from before it is opened.
    pub fn replacing(mut self, file: StateFile) -> Self {
        self.replaced.push(file);
        self
    }

    /// Whether a file that states already hold, and whose content has changed, has only new rows. By
    /// default it is refused, since a correction would be counted twice.
    pub fn with_new_rows(self, new_rows: bool) -> Self {
        Self { new_rows, ..self }
    }

    /// Whether there are rows that only states know of.
    pub fn has_states(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether files that have not changed are spared a read.
    pub fn has_cache(&self) -> bool {
        self.cache.is_some()
    }

    /// A table of no rows with the columns that the states were saved from, for judging them alone.
    pub fn table(&self) -> Result<Arc<dyn Source>> {
        let mut tables = Vec::new();
        for file in &self.files {
            let rowless = Rowless { schema: file.schema()?, is_text: file.header.is_text };
            tables.push((file.rows(), rowless));
        }
        // Where a text file has no rows, its columns have no types. And a column of floats stays
        // one when it is widened, whereas decimals stay exact beside stored floats.
        let best = tables.into_iter().min_by_key(|(rows, table)| {
            let fields = table.schema.fields().iter();
            (*rows == 0, fields.filter(|field| field.data_type().is_floating()).count())
        });
        Ok(Arc::new(match best {
            Some((_, table)) => table,
            None => Rowless { schema: SchemaRef::new(Schema::empty()), is_text: false },
        }))
    }

    /// `source` as part of the table that the states are of: in types that hold their values too, and
    /// with their files.
    #[doc(hidden)]
    pub fn joined(
        &self,
        source: Arc<dyn Source>,
        beside_floats: BesideFloats,
        settings: &Settings,
    ) -> Result<Table> {
        let (mut table, mut absent_files) = (Table::new(source, None, settings)?, Vec::new());
        for file in &self.files {
            table = table.widened_for(file.schema()?.fields(), beside_floats);
            absent_files.extend(file.file_schemas()?);
        }
        Ok(table.with_absent_files(absent_files))
    }

    /// What `executor` scans, with the stored states. A state that one of the files lacks fails alone.
    #[doc(hidden)]
    pub fn scan(&self, executor: &dyn Executor, plan: &Plan) -> Result<Scanned> {
        if !self.has_states() && self.cache.is_none() {
            return Ok(Scanned { states: executor.scan(plan)?, notes: Vec::new() });
        }
        executor.require(Capability::StoredStates)?;
        let (mut states, mut notes) = (plan.empty_states(), Vec::new());
        if self.has_states() {
            notes.extend(check_apart(&self.inputs(plan)?, self.new_rows)?);
        }
        for file in &self.files {
            check_same_table(plan, file)?;
            let lacking = file.merge_into(plan, &mut states, &plan.state_ids())?;
            if file.rows() > 0 && !lacking.is_empty() {
                let schema = file.schema()?;
                for state in lacking {
                    states.fail(state, &lacks(plan, file, &schema, state));
                }
            }
        }
        match &self.cache {
            // There is nothing to cache.
            _ if self.has_states() && plan.table().parts() == 0 => {}
            Some(cache) => states.merge(cache.scan(plan, &mut notes)?)?,
            None => plan.scan_parts(&mut states, 0..plan.table().parts(), &plan.state_ids())?,
        }
        plan.scan_datasets(&mut states)?;
        Ok(Scanned { states, notes })
    }

    /// Writes what [`scan`](Self::scan) gave as a state file. It is an error if a state failed.
    #[doc(hidden)]
    pub fn save(&self, plan: &Plan, states: &States, to: &mut dyn Write) -> Result<()> {
        self.replaced.iter().try_for_each(|file| check_nothing_is_lost(plan, file))?;
        let table = plan.table();
        let mut header = Header {
            filters: table.filters().map(str::to_owned).collect(),
            timezone: plan.settings().environment.timezone.to_string(),
            is_text: table.is_text(),
            inputs: self.inputs(plan)?.into_iter().flat_map(|(_, inputs)| inputs).collect(),
            ..Header::default()
        };
        header.describe(&table.schema(), table.file_schemas())?;
        header.write(plan, states, &plan.state_ids(), to)
    }

    /// The inputs of each state file and then of the table, each after the name of what holds them.
    fn inputs(&self, plan: &Plan) -> Result<Vec<(String, Vec<Counted>)>> {
        let mut holders = Vec::new();
        for file in &self.files {
            let inputs = Counted::without_secrets(&file.header.inputs, plan)?;
            holders.push((file.path.display().to_string(), inputs));
        }
        holders.push(("the data".to_owned(), own_inputs(plan)?));
        Ok(holders)
    }
}

fn check_nothing_is_lost(plan: &Plan, replaced: &StateFile) -> Result<()> {
    let filters: Vec<_> = plan.table().filters().map(str::to_owned).collect();
    let lost = if replaced.header.filters != filters {
        Message::from("states under another `where`")
    } else if replaced.rows() == 0 {
        return Ok(());
    } else if let Some(identity) = replaced.first_unused(plan)? {
        Message::data(format!("the state `{identity}`"), "a state")
    } else {
        return Ok(());
    };
    let problem = Message::from("holds ")
        + lost
        + ", which this run does not compute, so nothing was saved; run all its rules, or save a \
           whole run to a new file if some are gone for good";
    Err(Error::data_at(replaced.path.display(), problem))
}

fn own_inputs(plan: &Plan) -> Result<Vec<Counted>> {
    if plan.table().source().file_schemas().is_empty() { Ok(Vec::new()) } else { Counted::of(plan) }
}

fn check_same_table(plan: &Plan, file: &StateFile) -> Result<()> {
    let (header, zone) = (&file.header, plan.settings().environment.timezone.to_string());
    let filters: Vec<_> = plan.table().filters().map(str::to_owned).collect();
    let worded = |filters: &[String]| match filters {
        [] => "no `where`".to_owned(),
        _ => format!("`where: {}`", filters.join(" and ")),
    };
    let (then, now) = match () {
        _ if header.inputs.is_empty() => {
            return Err(Error::input(
                file.path.display(),
                "is part of a cache; use --cache for it",
            ));
        }
        _ if header.filters != filters => (worded(&header.filters), worded(&filters)),
        _ if header.timezone != zone => (format!("the zone {}", header.timezone), zone),
        _ => return Ok(()),
    };
    Err(Error::input(
        file.path.display(),
        format!(
            "was saved with {then}, but this run has {now}; states merge only under one definition"
        ),
    ))
}

/// Why `file`, which was saved from a table of `schema`, does not have `state`.
fn lacks(plan: &Plan, file: &StateFile, schema: &Schema, state: StateId) -> Error {
    let difference = plan.columns_behind(state).into_iter().find_map(|column| {
        let (name, here) = (column.name(), plan.table().column(column.name()).ok()?);
        match ColumnRef::find(schema, name) {
            Err(_) => Some(format!("has no column `{name}`")),
            Ok(there) if are_alike(there.data_type(), here.data_type()) => None,
            Ok(there) => Some(format!(
                "has `{name}` as {}, but here it is {}; declare one type under `types`, or save it again with this rule in the suite",
                there.type_in_words(),
                here.type_in_words()
            )),
        }
    });
    let problem = match difference {
        Some(difference) => difference,
        None if plan.reads_clock(state) => {
            "was saved at another time, and this rule reads the clock; give both runs one --at"
                .into()
        }
        None => format!(
            "lacks the state `{}`; save it again with this rule in the suite",
            plan.identity(state)
        ),
    };
    Error::input(file.path.display(), problem)
}
