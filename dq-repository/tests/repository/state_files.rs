//! State files that were damaged.

use dq_checks::{Check, Settings, Suite, Verification};
use dq_repository::{Incremental, StateFile};
use dq_testing::table;

#[test]
fn any_damage_to_a_state_file_is_noticed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let suite = Suite::new("s").check(Check::error("c").rule("count_distinct(x) = 3").unwrap());
    let batch = table("x\n1\n2\n2\n3\n");
    let mut session = Verification::new(&suite, Settings::default()).bind(&batch.schema()).unwrap();
    session.push(&batch).unwrap();
    let mut bytes = Vec::new();
    session.finish().unwrap().save_states(&mut bytes).unwrap();

    let judge = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        let stored = Incremental::default().with_state(StateFile::open(file.path())?);
        Ok::<_, dq_core::Error>(
            Verification::new(&suite, Settings::default())
                .incremental(stored)
                .run_without_data()?
                .into_report(),
        )
    };
    assert_eq!(judge(&bytes).unwrap().status(), dq_checks::Status::Success);
    assert!(judge(&bytes.repeat(2)).is_err());
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x40;
        assert!(judge(&flipped).is_err() && judge(&bytes[..at]).is_err(), "byte {at}");
    }
}
