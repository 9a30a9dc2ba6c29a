//! A state for each input, so that a rerun reads only what is new.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use arrow::datatypes::FieldRef;
use dq_analyzers::internal::StateId;
use dq_analyzers::{Plan, States};
use dq_core::names::{counted, grouped};
use dq_core::schema::{
    INFERRED_SCALE, KEYED_AS_FLOATS, are_alike, holds_inferred_scale, with_floats_for,
};
use dq_core::{Error, Result, Source, TableInput};
use rayon::prelude::*;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

use super::file::{Header, StateFile};

const EXTENSION: &str = "dqstate";
/// How the name of an entry starts until it is whole.
const UNFINISHED: &str = ".unfinished-";
/// An unfinished entry that has not grown for this long is of a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
/// Inputs to work on at a time, which bounds the states that wait to be merged.
const WAVE: usize = 32;

/// A folder of states, one for each input of a table.
#[derive(Debug, Clone)]
pub struct Cache {
    folder: PathBuf,
}

/// How an input's states came about.
#[derive(Default)]
struct Fetched {
    was_read: bool,
    was_damaged: bool,
    unwritten: Option<Error>,
}

fn hashed(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

impl Cache {
    /// The part of `folder` that belongs to `owner`, such as a suite's name. Each run leaves there
    /// only the entries of its own inputs, so two tables need two owners.
    pub fn new(folder: &Path, owner: &str) -> Self {
        Self { folder: folder.join(hashed(owner)) }
    }

    fn entry(&self, input: &TableInput) -> PathBuf {
        self.folder.join(hashed(&input.location)).with_extension(EXTENSION)
    }

    /// The states of the plan's main table.
    pub(super) fn scan(&self, plan: &Plan, notes: &mut Vec<String>) -> Result<States> {
        let (table, mut states) = (plan.table(), plan.empty_states());
        let inputs = table.inputs()?;
        let (lasting, timely): (Vec<_>, Vec<_>) =
            plan.state_ids().into_iter().partition(|state| !plan.reads_clock(*state));
        if lasting.is_empty() || inputs.iter().all(|input| input.version.is_none()) {
            let why = if lasting.is_empty() {
                "its `where` reads the clock"
            } else {
                "dq cannot tell when it changes"
            };
            notes.push(format!("the table is not cached, since {why}"));
            plan.scan_parts(&mut states, 0..table.parts(), &plan.state_ids())?;
            return Ok(states);
        }
        std::fs::create_dir_all(&self.folder)
            .map_err(|error| Error::io(format!("make {}", self.folder.display()), error))?;

        let (environment, mut all) = (&plan.settings().environment, Vec::new());
        let filters =
            table.filters().map(|sql| environment.fill(sql)).collect::<Result<Vec<_>>>()?;
        // A later dq may have fixed how a state is computed.
        let context = format!(
            "{} {filters:?} {} {:?}",
            env!("CARGO_PKG_VERSION"),
            environment.timezone,
            types(plan)
        );
        let context = hashed(&context);
        for wave in inputs.chunks(WAVE) {
            let wave: Vec<_> =
                wave.par_iter().map(|input| self.fetch(plan, input, &context, &lasting)).collect();
            for outcome in wave {
                let (of_input, fetched) = outcome?;
                states.merge(of_input)?;
                all.push(fetched);
            }
        }
        if !timely.is_empty() {
            plan.scan_parts(&mut states, 0..table.parts(), &timely)?;
            notes.push("a rule reads the clock, so its columns were read from every file".into());
        }
        self.drop_all_but(&inputs);

        let count =
            |test: fn(&Fetched) -> bool| all.iter().filter(|fetched| test(fetched)).count() as u64;
        let (read, damaged) =
            (count(|fetched| fetched.was_read), count(|fetched| fetched.was_damaged));
        notes.extend((damaged > 0).then(|| {
            format!("the cache was damaged for {}, now read again", counted(damaged, "file"))
        }));
        notes.extend(all.iter().find_map(|fetched| {
            Some(format!("the cache is incomplete: {}", fetched.unwritten.as_ref()?))
        }));
        notes.push(format!(
            "read {}, and took {} from the cache",
            counted(read, "file"),
            grouped(all.len() as u64 - read)
        ));
        Ok(states)
    }

    fn fetch(
        &self,
        plan: &Plan,
        input: &TableInput,
        context: &str,
        wanted: &[StateId],
    ) -> Result<(States, Fetched)> {
        let path = self.entry(input);
        let key = input
            .version
            .as_ref()
            .map(|version| hashed(&format!("{version} {:?} {context}", input.digest)));
        let stored = || {
            let (entry, mut states) = (StateFile::open(&path)?, plan.empty_states());
            let is_current = Some(&entry.header.cache_key) == key.as_ref()
                && entry.merge_into(plan, &mut states, wanted)?.is_empty();
            Ok::<_, Error>(
                (is_current && wanted.iter().all(|state| states.failure(*state).is_none()))
                    .then_some(states),
            )
        };
        let was_damaged = match path.exists().then(stored) {
            Some(Ok(Some(states))) => return Ok((states, Fetched::default())),
            stale => matches!(stale, Some(Err(_))),
        };
        let mut states = plan.empty_states();
        plan.scan_parts(&mut states, input.parts.clone(), wanted)?;
        let key = key.filter(|_| wanted.iter().all(|state| states.failure(*state).is_none()));
        let unwritten = key.and_then(|key| self.store(&path, key, plan, &states, wanted).err());
        Ok((states, Fetched { was_read: true, was_damaged, unwritten }))
    }

    /// An entry is not synced: after a crash its checksums fail, and it is computed again.
    fn store(
        &self,
        path: &Path,
        cache_key: String,
        plan: &Plan,
        states: &States,
        saved: &[StateId],
    ) -> Result<()> {
        let failed = |error| Error::io(format!("write {}", path.display()), error);
        let file = NamedTempFile::with_prefix_in(UNFINISHED, &self.folder).map_err(failed)?;
        let mut header = Header { cache_key, ..Header::default() };
        header.describe(&plan.table().schema(), Vec::new())?;
        header.write(plan, states, saved, file.as_file())?;
        file.persist(path).map(drop).map_err(|refusal| failed(refusal.error))
    }

    /// An entry that cannot be removed does no harm, since it is never read.
    fn drop_all_but(&self, inputs: &[TableInput]) {
        let kept: HashSet<_> = inputs.iter().map(|input| self.entry(input)).collect();
        let entries =
            self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for gone in entries.filter(|path| {
            (path.extension().is_some_and(|it| it == EXTENSION) && !kept.contains(path))
                || is_abandoned(path)
        }) {
            _ = std::fs::remove_file(gone);
        }
    }
}

fn is_abandoned(path: &Path) -> bool {
    let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED))
        && age().is_some_and(|age| age > ABANDONED_AFTER)
}

/// The table's types without their inferred scales, which one new file may change. An entry is
/// converted to the present ones.
fn types(plan: &Plan) -> Vec<String> {
    let described = |field: &FieldRef| {
        let data_type = with_floats_for(INFERRED_SCALE, field);
        let has_float_keys =
            !are_alike(&with_floats_for(KEYED_AS_FLOATS, field), field.data_type());
        format!("{}: {data_type} {} {has_float_keys}", field.name(), holds_inferred_scale(field))
    };
    plan.table().schema().fields().iter().map(described).collect()
}
