//! The distribution of a column in one profile, or in two to compare.

use std::collections::HashMap;

use dq_checks::percentage;
use dq_core::Value;
use dq_profiler::{ColumnProfile, ColumnType};
use serde_json::{Value as Json, json};

use crate::examples::cell;
use crate::profile::{abbreviate, binned, ends};
use crate::text::truncate;

const BINS: usize = 24;
const MAX_CATEGORIES: usize = 8;

/// A series for each of `columns`: bins if they are numbers or times of many values, else categories.
pub(super) fn distribution(columns: &[&ColumnProfile]) -> Option<Json> {
    let has_many = |column: &&ColumnProfile| {
        column.categories().is_none_or(|all| all.count() > MAX_CATEGORIES)
    };
    columns.iter().any(has_many).then(|| bins(columns)).flatten().or_else(|| categories(columns))
}

fn bins(columns: &[&ColumnProfile]) -> Option<Json> {
    let all: Vec<_> =
        columns.iter().map(|column| Some((ends(column)?, column))).collect::<Option<_>>()?;
    let ([low, _], least) = all.iter().min_by(|a, b| a.0[0].total_cmp(&b.0[0]))?;
    let ([_, high], greatest) = all.iter().max_by(|a, b| a.0[1].total_cmp(&b.0[1]))?;
    // Whole numbers fall evenly into bins only if each has the same number of them.
    let is_whole =
        columns.iter().all(|column| column.data_type == ColumnType::Integral) && high - low < 1e4;
    let step = ((high - low + 1.0) / BINS as f64).ceil();
    let (count, top) = if is_whole {
        (((high - low + 1.0) / step).ceil(), None)
    } else {
        (BINS as f64, Some(*high))
    };
    let series: Vec<_> = columns
        .iter()
        .map(|column| binned(column, [*low, top.unwrap_or(low + count * step)], count as usize))
        .collect();
    let tallest = series.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
    let outline = |shares: &Vec<f64>| {
        let steps =
            shares.iter().map(|share| format!("V{}h1", 100.0 - (share / tallest * 98.0).ceil()));
        format!("M0 100{}V100", steps.collect::<String>())
    };
    let end = |value: &Value, number: f64| {
        if value.to_float().is_some() { abbreviate(&number.into()) } else { abbreviate(value) }
    };
    Some(json!({
        "bins": count as usize,
        "outlines": series.iter().map(outline).collect::<Vec<_>>(),
        "low": end(&least.min, *low),
        "high": end(&greatest.max, *high),
    }))
}

fn categories(columns: &[&ColumnProfile]) -> Option<Json> {
    let mut rows: Vec<(&Value, Vec<f64>)> = Vec::new();
    let mut positions = HashMap::new();
    for (side, column) in columns.iter().enumerate() {
        for (value, count) in column
            .histogram
            .as_ref()
            .unwrap_or(&column.commonest)
            .iter()
            .filter(|(value, _)| !value.is_null())
        {
            let position = *positions.entry(value.to_string()).or_insert_with(|| {
                rows.push((value, vec![0.0; columns.len()]));
                rows.len() - 1
            });
            rows[position].1[side] = *count as f64 / column.values as f64;
        }
    }
    let peak = |shares: &[f64]| shares.iter().copied().fold(0.0, f64::max);
    rows.sort_by(|a, b| peak(&b.1).total_cmp(&peak(&a.1)));
    let longest = peak(&rows.first()?.1);
    let more = rows.len().saturating_sub(MAX_CATEGORIES);
    rows.truncate(MAX_CATEGORIES);
    if columns.iter().all(|column| column.ranks.is_some()) {
        rows.sort_by(|a, b| a.0.compare(b.0).unwrap_or(std::cmp::Ordering::Equal));
    }
    let bar = |share: &f64| {
        let length = (share / longest * 100.0).ceil() as u32;
        json!({"length": length, "share": percentage(*share)})
    };
    let rows = rows.iter().map(|(value, shares)| {
        let bars: Vec<_> = shares.iter().map(bar).collect();
        json!({"label": truncate(&cell(value), 60), "bars": bars})
    });
    Some(json!({
        "categories": rows.collect::<Vec<_>>(),
        "more": more,
        "is_estimate": columns.iter().any(|column| column.histogram.is_none()),
    }))
}
