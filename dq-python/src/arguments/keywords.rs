//! The keywords of each job, with the fields that they set. `dq._options` has their Python types.

use std::path::PathBuf;

use dq_jobs::{
    CheckJob, DiffJob, Engine, ProfileJob, Profiling, Reading, Recording, States, SuggestJob,
};

use super::values::{
    Setter, choice, count, list, number, optional_words, pairs, reuse, size, switch, text, words,
};

type Keywords<'a> = Vec<(&'static str, Setter<'a>)>;

/// A job that Python can call.
pub(crate) trait FromCall: Default {
    fn set_locations(&mut self, locations: Vec<PathBuf>) -> Result<(), String>;

    fn keywords(&mut self) -> Keywords<'_>;
}

impl FromCall for CheckJob {
    fn set_locations(&mut self, locations: Vec<PathBuf>) -> Result<(), String> {
        self.data = locations;
        Ok(())
    }

    fn keywords(&mut self) -> Keywords<'_> {
        let mut keywords = vec![
            ("suite", text(&mut self.suite)),
            ("rules", list(&mut self.rules)),
            ("datasets", pairs(&mut self.datasets)),
            ("vars", pairs(&mut self.vars)),
            ("only", list(&mut self.only)),
            ("dry_run", switch(&mut self.dry_run)),
            ("no_notify", switch(&mut self.no_notify)),
            ("fail_on", choice(&mut self.fail_on)),
            ("output", list(&mut self.outputs)),
            ("examples", count(&mut self.examples)),
            ("why", switch(&mut self.why)),
            ("failed_rows", text(&mut self.failed_rows)),
            ("valid_rows", text(&mut self.valid_rows)),
            ("keep_formulas", switch(&mut self.keep_formulas)),
            ("explain", switch(&mut self.explain)),
        ];
        keywords.extend(reading(&mut self.reading));
        keywords.extend(recording(&mut self.recording));
        keywords.extend(states(&mut self.states));
        keywords.extend(engine(&mut self.engine));
        keywords
    }
}

impl FromCall for ProfileJob {
    fn set_locations(&mut self, locations: Vec<PathBuf>) -> Result<(), String> {
        self.data = locations;
        Ok(())
    }

    fn keywords(&mut self) -> Keywords<'_> {
        let mut keywords = vec![
            ("output", list(&mut self.outputs)),
            ("kll", switch(&mut self.kll)),
            ("kll_sketch_size", count(&mut self.kll_sketch_size)),
            ("kll_shrinking_factor", number(&mut self.kll_shrinking_factor, "a number")),
            ("kll_buckets", count(&mut self.kll_buckets)),
        ];
        keywords.extend(profiling(&mut self.profiling));
        keywords.extend(recording(&mut self.recording));
        keywords.extend(states(&mut self.states));
        keywords.extend(engine(&mut self.engine));
        keywords
    }
}

impl FromCall for SuggestJob {
    fn set_locations(&mut self, locations: Vec<PathBuf>) -> Result<(), String> {
        self.data = locations;
        Ok(())
    }

    fn keywords(&mut self) -> Keywords<'_> {
        let mut keywords = vec![
            ("output", text(&mut self.output)),
            ("force", switch(&mut self.force)),
            ("holdout", number(&mut self.holdout, "a number")),
            ("seed", count(&mut self.seed)),
        ];
        keywords.extend(profiling(&mut self.profiling));
        keywords.extend(engine(&mut self.engine));
        keywords
    }
}

impl FromCall for DiffJob {
    fn set_locations(&mut self, locations: Vec<PathBuf>) -> Result<(), String> {
        let Ok([old, new]) = <[PathBuf; 2]>::try_from(locations) else {
            return Err("`old` and `new` must each be one table, location or profile".into());
        };
        self.old = old;
        self.new = new;
        Ok(())
    }

    fn keywords(&mut self) -> Keywords<'_> {
        let mut keywords = vec![("output", list(&mut self.outputs))];
        keywords.extend(profiling(&mut self.profiling));
        keywords.extend(engine(&mut self.engine));
        keywords
    }
}

fn profiling(profiling: &mut Profiling) -> Keywords<'_> {
    let mut keywords = vec![
        ("columns", words(&mut profiling.columns)),
        ("histogram_threshold", count(&mut profiling.histogram_threshold)),
    ];
    keywords.extend(reading(&mut profiling.reading));
    keywords
}

fn reading(reading: &mut Reading) -> Keywords<'_> {
    vec![
        ("where", text(&mut reading.filter)),
        ("timezone", text(&mut reading.timezone)),
        ("types", pairs(&mut reading.types)),
        ("null_values", optional_words(&mut reading.null_values)),
        ("table", text(&mut reading.table)),
        ("query", text(&mut reading.query)),
        ("password_env", text(&mut reading.password_env)),
        ("sheet", text(&mut reading.sheet)),
        ("separator", text(&mut reading.separator)),
        ("decimal", text(&mut reading.decimal)),
        ("header", text(&mut reading.header)),
        ("encoding", text(&mut reading.encoding)),
        ("date_format", text(&mut reading.date_format)),
        ("ragged", text(&mut reading.ragged)),
        ("footer", text(&mut reading.footer)),
        ("comment", text(&mut reading.comment)),
        ("quote", text(&mut reading.quote)),
        ("escape", text(&mut reading.escape)),
        ("records", text(&mut reading.records)),
    ]
}

fn recording(recording: &mut Recording) -> Keywords<'_> {
    vec![
        ("repository", text(&mut recording.repository)),
        ("name", text(&mut recording.name)),
        ("at", text(&mut recording.at)),
        ("tags", pairs(&mut recording.tags)),
        ("no_record", switch(&mut recording.no_record)),
        ("reuse", reuse(&mut recording.reuse)),
    ]
}

fn states(states: &mut States) -> Keywords<'_> {
    vec![
        ("save_state", text(&mut states.save_state)),
        ("state", list(&mut states.merged)),
        ("new_rows", switch(&mut states.new_rows)),
        ("cache", text(&mut states.cache)),
    ]
}

fn engine(engine: &mut Engine) -> Keywords<'_> {
    vec![
        ("threads", number(&mut engine.threads, "a whole number from 1")),
        ("memory_limit", size(&mut engine.memory_limit)),
        ("read_all", switch(&mut engine.read_all)),
    ]
}
