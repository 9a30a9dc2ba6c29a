//! The laws that every metric obeys. They walk the registry, so a new metric is tested by being in it.

use arrow::array::RecordBatch;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use dq_analyzers::States;
use dq_testing::examples::{Subject, assert_agree};
use dq_testing::tables::orders;
use dq_testing::{in_memory, in_parts, seeded, settings};
use proptest::prelude::*;

/// The same rows with every column dictionary-encoded.
pub(crate) fn encoded(table: &RecordBatch) -> RecordBatch {
    let columns = table.schema_ref().fields().iter().zip(table.columns()).map(|(field, column)| {
        let dictionary =
            DataType::Dictionary(Box::new(DataType::Int32), Box::new(column.data_type().clone()));
        (field.name(), cast(column, &dictionary).unwrap())
    });
    RecordBatch::try_from_iter(columns).unwrap()
}

fn merged(mut first: States, later: States) -> States {
    first.merge(later).unwrap();
    first
}

// The tables are small enough that the sketches are exact. Their bounds are tested in large.rs.
proptest! {
    #![proptest_config(seeded(27))]

    #[test]
    fn states_merge_and_survive_saving(seed in 0..1000u64, rows in 0..60usize, cuts in [0.0..=1.0, 0.0..=1.0]) {
        let table = orders(seed, rows);
        let subject = Subject::new(in_memory(&table), seed, rows, settings());
        let whole = subject.scanned();
        prop_assert!(whole.iter().filter(|(_, result)| result.is_err()).count() * 10 < whole.len());

        let [i, j] = [f64::min(cuts[0], cuts[1]), f64::max(cuts[0], cuts[1])].map(|cut| (cut * rows as f64) as usize);
        let [a, b, c] = [(0, i), (i, j), (j, rows)].map(|(start, end)| table.slice(start, end - start));
        let (state, empty) = (|batch| subject.state_of(batch), || subject.plan.empty_states());
        assert_agree("identity", &whole, &subject.finished(merged(empty(), merged(state(&table), empty()))));
        assert_agree("(a + b) + c", &whole, &subject.finished(merged(merged(state(&a), state(&b)), state(&c))));
        assert_agree("a + (b + c)", &whole, &subject.finished(merged(state(&a), merged(state(&b), state(&c)))));
        assert_agree("another order", &whole, &subject.finished(merged(merged(state(&c), state(&a)), state(&b))));

        let reloaded = |part| {
            let (plan, saved) = (&subject.plan, state(part));
            let mut loaded = plan.empty_states();
            for id in plan.state_ids() {
                plan.save(&saved, id, |group, piece| {
                    plan.merge_saved(&mut loaded, id, group, piece);
                    Ok(())
                })?;
            }
            Ok::<_, dq_core::Error>(loaded)
        };
        if let Ok(loaded) = [&a, &b, &c].into_iter().map(reloaded).collect::<Result<Vec<_>, _>>() {
            assert_agree("save and load", &whole, &subject.finished(loaded.into_iter().reduce(merged).unwrap()));
        } else {
            prop_assert!(whole.iter().any(|(_, result)| result.is_err()), "only a state that failed cannot be saved");
        }
    }

    #[test]
    fn dictionaries_equal_plain_arrays(seed in 0..1000u64, rows in 0..60usize) {
        let table = orders(seed, rows);
        let scanned = |table| Subject::new(in_memory(table), seed, rows, settings()).scanned();
        assert_agree("Arrow dictionaries", &scanned(&table), &scanned(&encoded(&table)));
    }
}

#[test]
fn results_have_the_same_bits_at_any_number_of_threads() {
    for (seed, rows) in [(0, 6000), (4, 3000)] {
        // One table is dictionary-encoded, so that both ways of scanning a column are covered.
        let table = if seed == 0 { orders(seed, rows) } else { encoded(&orders(seed, rows)) };
        let subject = Subject::new(in_parts(&table, 500), seed, rows, settings());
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

#[test]
fn spilled_equals_in_memory() {
    let (seed, rows) = (9, 12_000);
    let source = in_parts(&orders(seed, rows), 3000);
    let run = |memory_limit, folder: &str| {
        let (mut settings, scratch) = (settings(), tempfile::tempdir().unwrap());
        (settings.memory_limit, settings.spill_folder) =
            (memory_limit, scratch.path().join(folder));
        let subject = Subject::new(source.clone(), seed, rows, settings);
        let states = subject.plan.scan().unwrap();
        assert_eq!(scratch.path().read_dir().unwrap().count(), 0, "a spill file has no name");
        (states.size(), subject.results(&states))
    };
    let ((size, expected), (spilled_size, spilled)) = (run(None, ""), run(Some(1), ""));
    assert_agree("spilling", &expected, &spilled);
    assert!(spilled_size < size / 2, "{spilled_size} of {size} bytes stayed in memory");
    let (_, nowhere) = run(Some(1), "missing");
    assert!(
        nowhere
            .iter()
            .any(|(_, result)| result.as_ref().is_err_and(|error| error.contains("cannot spill")))
    );
}
