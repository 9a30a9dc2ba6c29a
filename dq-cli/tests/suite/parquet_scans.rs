//! Every metric gives the same result on Parquet, by any path, as on the same rows in memory.

use dq_sources::TableOptions;
use dq_testing::examples::{Subject, assert_agree};
use dq_testing::tables::orders;
use dq_testing::{in_memory, seeded};
use parquet::file::properties::{WriterProperties, WriterVersion};
use proptest::prelude::*;

use crate::support::{Scratch, settings, write_parquet};

proptest! {
    #![proptest_config(seeded(27))]

    #[test]
    fn every_fast_path_equals_the_plain_one(seed in 0..1000u64, rows in 0..60usize, page_rows in 1..40usize, dictionary_bytes in 8..200usize) {
        let table = orders(seed, rows);
        let scanned = |source, settings| Subject::new(source, seed, rows, settings).scanned();
        let plain = scanned(in_memory(&table), settings());

        let scratch = Scratch::new();
        let version = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][page_rows % 2];
        let pages = || WriterProperties::builder().set_writer_version(version).set_write_batch_size(1).set_data_page_row_count_limit(page_rows);
        for (layout, properties, plain_parquet, read_all) in [
            ("dictionary pages and footers", pages().set_max_row_group_row_count(Some(25)), false, false),
            ("a dictionary that overflows", pages().set_dictionary_page_size_limit(dictionary_bytes), false, true),
            ("no dictionary", pages().set_dictionary_enabled(false), false, true),
            ("the Arrow reader", pages(), true, true),
        ] {
            write_parquet(&scratch.path("table.parquet"), &table, properties.build());
            let (mut options, mut settings) = (TableOptions::default(), settings());
            (options.plain_parquet, settings.read_all) = (plain_parquet, read_all);
            assert_agree(layout, &plain, &scanned(dq_sources::open(&[scratch.path("table.parquet")], &options).unwrap(), settings));
        }
    }
}

#[test]
fn results_have_the_same_bits_at_any_number_of_threads() {
    for (seed, rows) in [(0, 6000), (4, 3000)] {
        let scratch = Scratch::new();
        write_parquet(
            &scratch.path("table.parquet"),
            &orders(seed, rows),
            WriterProperties::builder().set_max_row_group_row_count(Some(500)).build(),
        );
        let source =
            dq_sources::open(&[scratch.path("table.parquet")], &TableOptions::default()).unwrap();
        let subject = Subject::new(source, seed, rows, settings());
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            // Debug output tells any two floats apart.
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| format!("{:?}", subject.scanned()))
        });
        assert!(one == two && one == seven);
    }
}
