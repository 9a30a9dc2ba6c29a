//! Table formats, in which a log says which files and rows count. Listing the folder of one would give
//! deleted rows too, so it is refused.

use dq_core::Error;

/// A kind of table in which a log says which files and rows count.
#[derive(Debug, Clone, Copy)]
pub(crate) enum TableFormat {
    Delta,
    Hudi,
    Iceberg,
    SparkStream,
}

/// The log folders whose name alone identifies the table format.
pub(crate) const LOG_FOLDERS: [(&str, TableFormat); 3] = [
    ("_delta_log", TableFormat::Delta),
    (".hoodie", TableFormat::Hudi),
    ("_spark_metadata", TableFormat::SparkStream),
];

/// Iceberg's log folder. The name is common, so the files in it are checked too.
pub(crate) const ICEBERG_LOG: &str = "metadata";

impl TableFormat {
    /// The format of a table that contains `folder/file`.
    pub(crate) fn detect(folder: &str, file: &str) -> Option<Self> {
        if folder == ICEBERG_LOG {
            let is_log = file.contains(".metadata.json") || file == "version-hint.text";
            return is_log.then_some(Self::Iceberg);
        }
        LOG_FOLDERS.into_iter().find(|(name, _)| *name == folder).map(|(_, kind)| kind)
    }

    pub(crate) fn unsupported(self, root: impl ToString) -> Error {
        let table = |kind| format!("is {kind} table, whose files include deleted rows");
        let problem = match self {
            Self::Delta => table("a Delta"),
            Self::Hudi => table("a Hudi"),
            Self::Iceberg => table("an Iceberg"),
            Self::SparkStream => "is the output of a Spark stream, and may hold files that its \
                `_spark_metadata` never committed"
                .to_owned(),
        };
        let remedy = "export it to Parquet, or check a DataFrame of it from Spark or Python";
        Error::input(root, format!("{problem}; {remedy}"))
    }
}
