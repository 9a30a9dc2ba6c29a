//! Putting a large batch nearly in order without sorting it, for a quantile sketch.

use dq_core::{Numbers, Values};
use multiversion::multiversion;

/// [Sort keys](Numbers::sort_key) in order, with weights that add up to the rows of `values`. No
/// rank among them is off by more than `2 / size` of the rows.
///
/// The range is cut into buckets of equal width. One value stands for the whole of a light bucket,
/// and only the values in heavy ones are sorted.
pub(super) fn ordered(
    floats: &[f64],
    values: &Values,
    extremes: [f64; 2],
    size: usize,
) -> Vec<(i64, u32)> {
    let count = size.max(8) * 2;
    let places = places(floats, extremes, count);
    // Each bucket's last value, by position, and its weight.
    let mut buckets = vec![(0u32, 0u32); count];
    let mut add = |(index, place): (u32, &u32), weight: u32| {
        let bucket = &mut buckets[*place as usize];
        *bucket = (index, bucket.1 + weight);
    };
    match values.weights() {
        Some(weights) => (0..).zip(&places).zip(weights).for_each(|(at, weight)| add(at, *weight)),
        None => (0..).zip(&places).for_each(|at| add(at, 1)),
    }

    let heaviest = (values.count() * 4 / count as u64) as u32;
    let key = |index: usize| Numbers::sort_key(floats[index]);
    let (mut items, mut light, mut has_heavy) = (vec![(0, 0); count], 0, false);
    for (index, weight) in &buckets {
        items[light] = (key(*index as usize), *weight);
        light += usize::from((1..=heaviest).contains(weight));
        has_heavy |= *weight > heaviest;
    }
    items.truncate(light);
    if has_heavy {
        let heavy = (0..floats.len()).filter(|index| buckets[places[*index] as usize].1 > heaviest);
        items.extend(heavy.map(|index| (key(index), values.weight(index) as u32)));
        items[light..].sort_unstable_by_key(|(key, _)| *key);
        // This sort merges the two runs.
        items.sort_by_key(|(key, _)| *key);
    }
    items
}

/// The bucket of each value, which is never lower for a greater one. If the range is not finite,
/// they all share a bucket.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn places(floats: &[f64], extremes: [f64; 2], count: usize) -> Vec<u32> {
    /// Adding this leaves the nearest integer in the low bits, which vectorises better than `as`.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let [min, max] = extremes;
    let (mut places, scale) = (vec![0; floats.len()], (count - 1) as f64 / (max - min));
    if scale.is_normal() {
        for (place, float) in places.iter_mut().zip(floats) {
            *place = ((float - min) * scale + ROUNDER).to_bits() as u32;
        }
    }
    places
}
