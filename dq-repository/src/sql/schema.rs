//! The tables, and the migration from each version of them to the next.

use dq_core::Result;

use super::database::{Access, Database, Statement};

/// Step `n` takes the tables from format `n` to `n + 1`. A step that was released never changes.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE dq_format (version BIGINT NOT NULL);
    INSERT INTO dq_format VALUES (0);

    CREATE TABLE dq_runs (
        id {identity},
        name TEXT NOT NULL,
        run_at {time} NOT NULL,
        tags TEXT NOT NULL,
        status TEXT NOT NULL,
        row_count BIGINT NOT NULL,
        seconds DOUBLE PRECISION NOT NULL,
        UNIQUE (name, tags, run_at)
    );
    CREATE INDEX dq_runs_by_time ON dq_runs (run_at);

    CREATE TABLE dq_tags (
        run_id BIGINT NOT NULL REFERENCES dq_runs ON DELETE CASCADE,
        tag TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (run_id, tag)
    ) {clustered};

    CREATE TABLE dq_metrics (
        series BIGINT NOT NULL,
        run_at {time} NOT NULL,
        in_baseline BOOLEAN NOT NULL,
        run_id BIGINT NOT NULL REFERENCES dq_runs ON DELETE CASCADE,
        position BIGINT NOT NULL,
        metric TEXT NOT NULL,
        scope TEXT NOT NULL,
        group_key TEXT NOT NULL,
        number DOUBLE PRECISION,
        exact BOOLEAN NOT NULL,
        row_count BIGINT NOT NULL,
        typed {bytes} NOT NULL,
        value TEXT,
        PRIMARY KEY (series, run_at)
    ) {clustered};
    CREATE INDEX dq_metrics_by_run ON dq_metrics (run_id, position);

    CREATE TABLE dq_verdicts (
        run_id BIGINT NOT NULL REFERENCES dq_runs ON DELETE CASCADE,
        position BIGINT NOT NULL,
        check_name TEXT NOT NULL,
        level TEXT NOT NULL,
        rule TEXT NOT NULL,
        name TEXT,
        metric TEXT NOT NULL,
        status TEXT NOT NULL,
        judged BOOLEAN NOT NULL,
        actual TEXT,
        actual_number DOUBLE PRECISION,
        expected TEXT,
        expected_number DOUBLE PRECISION,
        range_low DOUBLE PRECISION,
        range_high DOUBLE PRECISION,
        formula TEXT,
        operator TEXT,
        threshold TEXT,
        failing_rows BIGINT,
        failed_rows_file TEXT,
        failing_since {time},
        message TEXT NOT NULL,
        typed {bytes} NOT NULL,
        PRIMARY KEY (run_id, position)
    ) {clustered};
"];

/// Refuses a newer format and brings an older one up to date, within the caller's transaction.
/// Gives whether there are tables.
pub(super) fn prepare<D: Database>(database: &mut D, access: Access) -> Result<bool> {
    let mut versions = Vec::new();
    if database.has_tables()? {
        database.query(&Statement::new("SELECT version FROM dq_format"), &mut |row| {
            row.get::<u64>().map(|version| versions.push(version as usize))
        })?;
    } else if access == Access::Write {
        versions.push(0);
    } else {
        return Ok(false);
    }
    let [version] = versions[..] else { return Err(database.damaged("it has no one version")) };
    let Some(steps) = MIGRATIONS.get(version..) else {
        return Err(database.error(&format!(
            "the repository is in format {version}, but this dq knows formats up to {}; upgrade dq",
            MIGRATIONS.len()
        )));
    };
    for (step, version) in steps.iter().zip(version + 1..) {
        let step = D::DIALECT
            .iter()
            .fold((*step).to_owned(), |step, (mark, word)| step.replace(mark, word));
        database.run(&format!("{step} UPDATE dq_format SET version = {version};"))?;
    }
    Ok(true)
}
