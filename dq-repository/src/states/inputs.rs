//! The inputs that states hold, so that none is counted twice.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use dq_analyzers::Plan;
use dq_core::{Error, Result, Source};
use serde::{Deserialize, Serialize};

/// Files this large do not have the same content by chance, as two days with one row each may.
const SMALLEST_SURE_COPY: u64 = 4096;

/// One input, as far as its rows were counted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Counted {
    pub(super) name: String,
    location: String,
    bytes: u64,
    digest: Option<u64>,
    /// The table's filters, with their variables filled in.
    filters: Vec<String>,
}

impl Counted {
    /// The inputs of the plan's table.
    pub(super) fn of(plan: &Plan) -> Result<Vec<Self>> {
        let filters = plan.table().filters().map(|sql| plan.settings().environment.fill(sql));
        let filters = filters.collect::<Result<Vec<_>>>()?;
        let inputs = plan.table().inputs()?;
        if inputs.is_empty() {
            // Rows with no address cannot be recognised, but the states of them can.
            let location =
                format!("{:x}", RandomState::new().hash_one(std::time::SystemTime::now()));
            return Ok(vec![Self {
                name: "a table in memory".into(),
                location,
                bytes: 0,
                digest: None,
                filters,
            }]);
        }
        let counted = |input: dq_core::TableInput| Self {
            name: input.name,
            location: input.location,
            bytes: input.bytes,
            digest: input.digest,
            filters: filters.clone(),
        };
        Ok(inputs.into_iter().map(counted).collect())
    }
}

/// Refuses an input that is in two of `holders`. Gives a note on the first that may be.
pub(super) fn check_apart(holders: &[(String, &[Counted])]) -> Result<Option<String>> {
    let (mut by_location, mut by_digest, mut doubt) =
        (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new(), None);
    for (holder, inputs) in holders {
        for input in *inputs {
            let alike =
                by_location.get(&input.location).into_iter().chain(by_digest.get(&input.digest));
            for (earlier_holder, earlier) in alike.flatten().copied::<(&String, &Counted)>() {
                let (is_there, is_alike) =
                    (earlier.location == input.location, earlier.digest == input.digest);
                let both = || match is_there {
                    true => format!("{} is in {earlier_holder} and in {holder}", input.name),
                    false => format!(
                        "{} in {holder} has the content of {} in {earlier_holder}",
                        input.name, earlier.name
                    ),
                };
                let how = match (earlier.filters == input.filters, is_alike) {
                    (true, true) if is_there || input.bytes >= SMALLEST_SURE_COPY => {
                        return Err(Error::Invalid(format!(
                            "{}, so its rows would be counted twice; leave one out",
                            both()
                        )));
                    }
                    (true, true) => "",
                    (true, false) => ", with other content",
                    (false, _) => ", under other values of `where`",
                };
                doubt.get_or_insert_with(|| {
                    format!("{}{how}; any row that is in both is counted twice", both())
                });
            }
        }
        for input in *inputs {
            by_location.entry(&input.location).or_default().push((holder, input));
            by_digest
                .entry(input.digest)
                .or_default()
                .extend(input.digest.map(|_| (holder, input)));
        }
    }
    Ok(doubt)
}
