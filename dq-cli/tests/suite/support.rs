//! Running the real binary in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use arrow::array::RecordBatch;
use dq_checks::Settings;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use serde_json::Value as Json;

pub(crate) fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn settings() -> Settings {
    static ENGINE: std::sync::LazyLock<Arc<dq_sql::DataFusion>> =
        std::sync::LazyLock::new(Arc::default);
    let mut settings = Settings::default();
    settings.sql = Some(ENGINE.clone());
    settings.environment.now = "2024-03-09T00:00:00Z".parse().unwrap();
    settings
}

pub(crate) fn write_parquet(path: &Path, batch: &RecordBatch, properties: WriterProperties) {
    let mut writer = ArrowWriter::try_new(
        std::fs::File::create(path).unwrap(),
        batch.schema(),
        Some(properties),
    )
    .unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

pub(crate) struct Scratch(tempfile::TempDir, Vec<(String, String)>);

pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Vec::new())
    }

    /// Sets a variable for the commands that it runs.
    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.1.push((name.into(), value.into()));
        self
    }

    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new();
        files.iter().for_each(|(name, content)| scratch.write(name, content));
        scratch
    }

    /// With a copy of the project's examples.
    pub(crate) fn examples() -> Self {
        let scratch = Self::new();
        for entry in project().join("examples").read_dir().unwrap().map(Result::unwrap) {
            scratch.write(
                &format!("examples/{}", entry.file_name().display()),
                std::fs::read(entry.path()).unwrap(),
            );
        }
        scratch
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn run(&self, program: &str, args: &[&str]) -> Run {
        let binaries = Path::new(env!("CARGO_BIN_EXE_dq")).parent().unwrap().to_owned();
        let path = std::env::join_paths(
            [binaries].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
        )
        .unwrap();
        let output = Command::new(program)
            .args(args)
            .current_dir(self.0.path())
            .env("PATH", path)
            .env_remove("CLICOLOR_FORCE")
            .envs(self.1.clone())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    pub(crate) fn dq(&self, args: &[&str]) -> Run {
        self.run(env!("CARGO_BIN_EXE_dq"), args)
    }

    pub(crate) fn check(&self, args: &[&str]) -> Run {
        self.dq(&[&["check"], args].concat())
    }

    /// `dq check` with `rules`, as JSON.
    pub(crate) fn rules(&self, args: &[&str], rules: &[&str]) -> Run {
        self.check(
            &[
                args,
                &["--format", "json"],
                &rules.iter().flat_map(|rule| ["--rule", rule]).collect::<Vec<_>>(),
            ]
            .concat(),
        )
    }
}

impl Run {
    pub(crate) fn json(&self) -> Json {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("no JSON: {}{}", self.out, self.err))
    }

    /// The value of every constraint, once none has ended in an error.
    #[track_caller]
    pub(crate) fn values(&self) -> Json {
        assert!(self.code < 2, "{}{}", self.out, self.err);
        self.each("value")
    }

    /// One field of every constraint.
    pub(crate) fn each(&self, field: &str) -> Json {
        let json = self.json();
        json["checks"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|check| check["constraints"].as_array().unwrap())
            .map(|result| result[field].clone())
            .collect()
    }

    #[track_caller]
    pub(crate) fn says(&self, code: i32, phrases: &[&str]) -> &Self {
        let said = format!("{}{}", self.out, self.err);
        assert_eq!(self.code, code, "{said}");
        phrases
            .iter()
            .for_each(|phrase| assert!(said.contains(phrase), "no `{phrase}` in:\n{said}"));
        self
    }
}
