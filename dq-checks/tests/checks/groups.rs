//! The verdict on a group is that on the same rows under a filter, for every metric's example.

use dq_checks::Outcome;
use dq_core::Value;
use dq_testing::examples::rules;
use dq_testing::tables::{customers, orders};
use dq_testing::{Case, agree, seeded};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(18))]

    #[test]
    fn by_equals_one_where_for_each_group(seed in 0..1000u64, rows in 1..80usize) {
        let case = Case::of(orders(seed, rows)).dataset("customers", customers(seed, 30)).at("2024-03-09T00:00:00Z");
        let verify = |lines: Vec<String>| case.rules(&lines).report().checks[0].constraints.clone();
        let grouped = verify(rules().iter().map(|rule| format!("{rule} by country")).collect());
        let mut offenders = vec![0; grouped.len()];
        for (position, group) in grouped[0].groups.iter().enumerate() {
            let test = if let Value::Text(country) = &group.key[0] { format!("= '{country}'") } else { "is null".into() };
            let alone = verify(rules().iter().map(|rule| format!("{rule} where country {test}")).collect());
            for ((grouped, alone), offenders) in grouped.iter().zip(alone).zip(&mut offenders).filter(|((grouped, _), _)| grouped.outcome != Outcome::Error) {
                let group = &grouped.groups[position];
                prop_assert!(agree(&group.value, &alone.value), "{}: {:?} and {:?}", alone.rule, group.value, alone.value);
                prop_assert_eq!((group.outcome, Some(group.rows)), (alone.outcome, alone.rows), "{}", alone.rule);
                *offenders += alone.failing_rows.unwrap_or(0);
            }
        }
        prop_assert_eq!(grouped[0].groups.iter().map(|group| group.rows).sum::<u64>(), rows as u64);
        prop_assert_eq!(grouped.iter().map(|result| result.failing_rows.unwrap_or(0)).collect::<Vec<_>>(), offenders);
    }
}
