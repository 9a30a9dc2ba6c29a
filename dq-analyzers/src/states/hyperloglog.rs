use std::collections::BTreeSet;

use dq_core::{Error, Result, State};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

/// 32,768 registers give a standard error of 0.57%, so the promised 3% is five of them.
const INDEX_BITS: u32 = 15;
const REGISTERS: usize = 1 << INDEX_BITS;
/// Up to this many values the hashes themselves are kept, which is smaller and as good as exact.
const MAX_HASHES: usize = 1024;

/// A HyperLogLog sketch. It depends on the set of values alone, not on their order or on merges.
#[derive(Serialize, Deserialize)]
pub(crate) enum HyperLogLog {
    Hashes(BTreeSet<u64>),
    Registers(Vec<u8>),
}

#[inline]
fn record(registers: &mut [u8], hash: u64) {
    let rank = (hash << INDEX_BITS | 1 << (INDEX_BITS - 1)).leading_zeros() as u8 + 1;
    let register = &mut registers[(hash >> (64 - INDEX_BITS)) as usize];
    *register = rank.max(*register);
}

#[multiversion(targets("x86_64+bmi2+lzcnt"))]
fn record_all(registers: &mut [u8], hashes: &[u64]) {
    for hash in hashes {
        record(registers, *hash);
    }
}

/// Hashes that differ in their first bits are different, which is quicker to see than by a set.
fn are_surely_many(hashes: &[u64]) -> bool {
    if hashes.len() <= MAX_HASHES {
        return false;
    }
    let mut seen = [0u64; REGISTERS / 64];
    for hash in hashes.iter().take(2 * MAX_HASHES) {
        let register = (hash >> (64 - INDEX_BITS)) as usize;
        seen[register / 64] |= 1 << (register % 64);
    }
    seen.iter().map(|bits| bits.count_ones() as usize).sum::<usize>() > MAX_HASHES
}

impl HyperLogLog {
    pub(super) fn empty() -> Self {
        Self::Hashes(BTreeSet::new())
    }

    pub(super) fn extend(&mut self, hashes: &[u64]) {
        if let Self::Hashes(known) = self {
            if !are_surely_many(hashes)
                && !hashes.iter().any(|hash| known.insert(*hash) && known.len() > MAX_HASHES)
            {
                return;
            }
            let mut registers = vec![0; REGISTERS];
            known.iter().for_each(|hash| record(&mut registers, *hash));
            *self = Self::Registers(registers);
        }
        if let Self::Registers(registers) = self {
            record_all(registers, hashes);
        }
    }

    /// Ertl's estimator (2017), which needs no table of corrections. Its term for full registers is
    /// left out, since they take about 2⁶⁴ values.
    pub(crate) fn estimate(&self) -> u64 {
        let registers = match self {
            Self::Hashes(hashes) => return hashes.len() as u64,
            Self::Registers(registers) => registers,
        };
        let m = REGISTERS as f64;
        let empty = registers.iter().filter(|rank| **rank == 0).count() as f64 / m;
        let sigma =
            empty + (1..64).map(|k| empty.powf(2f64.powi(k)) * 2f64.powi(k - 1)).sum::<f64>();
        let filled: f64 = registers
            .iter()
            .filter(|rank| **rank > 0)
            .map(|rank| 0.5f64.powi(i32::from(*rank)))
            .sum();
        (m * m / (2.0 * std::f64::consts::LN_2) / (m * sigma + filled)).round() as u64
    }
}

impl State for HyperLogLog {
    fn merge(&mut self, mut other: Self) -> Result<()> {
        let damaged = || Error::State("a sketch is damaged".into());
        // The smaller goes into the larger, which takes fewer insertions.
        if matches!(self, Self::Hashes(_)) && self.size() <= other.size() {
            std::mem::swap(self, &mut other);
        }
        match (&mut *self, other) {
            (Self::Registers(own), _) if own.len() != REGISTERS => return Err(damaged()),
            (_, Self::Hashes(hashes)) => self.extend(&Vec::from_iter(hashes)),
            (Self::Registers(own), Self::Registers(more)) => {
                own.iter_mut().zip(more).for_each(|(own, more)| *own = more.max(*own));
            }
            (Self::Hashes(_), Self::Registers(_)) => return Err(damaged()),
        }
        Ok(())
    }

    fn size(&self) -> usize {
        match self {
            Self::Hashes(hashes) => hashes.len() * size_of::<u64>(),
            Self::Registers(registers) => registers.len(),
        }
    }
}
