use chrono::{DateTime, TimeDelta, TimeZone};
use dq_core::Tz;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

fn monday() -> DateTime<Tz> {
    Tz::UTC.with_ymd_and_hms(2024, 1, 1, 6, 0, 0).unwrap()
}

fn every(gap: TimeDelta, values: impl IntoIterator<Item = f64>) -> Vec<Sample> {
    values
        .into_iter()
        .zip(0..)
        .map(|(value, run)| Sample { at: monday() + gap * run, value })
        .collect()
}

fn daily(values: impl IntoIterator<Item = f64>) -> Vec<Sample> {
    every(TimeDelta::days(1), values)
}

fn auto() -> Anomaly {
    Anomaly::new("auto", &[]).unwrap()
}

/// Whether the last of `series`, times `factor`, is flagged. `None` if it cannot be judged.
fn flags(anomaly: &Anomaly, series: &[Sample], factor: f64) -> Option<bool> {
    let (now, past) = series.split_last().unwrap();
    match anomaly.expect(
        &past[past.len().saturating_sub(anomaly.lookback())..],
        Sample { value: now.value * factor, ..*now },
    ) {
        Expectation::Range { is_normal, .. } => Some(!is_normal),
        Expectation::Needs(_) => None,
    }
}

fn noise(random: &mut StdRng) -> f64 {
    (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0
}

/// A weekly rhythm, a trend and 3% noise. One day in 25 is an incident, which stays in the history.
fn rhythm(seed: u64, days: usize) -> (Vec<Sample>, Vec<bool>) {
    let mut random = StdRng::seed_from_u64(seed);
    let (weekend, growth) = (random.random_range(0.3..0.9), random.random_range(-0.003..0.01));
    let week: Vec<f64> =
        (0..7).map(|day| if day < 5 { random.random_range(0.9..1.1) } else { weekend }).collect();
    let incidents: Vec<_> = (0..days).map(|_| random.random_bool(0.04)).collect();
    let values = (0..days).map(|day| {
        let incident =
            if incidents[day] { [0.0, 0.7, 1.3, 2.0][random.random_range(0..4)] } else { 1.0 };
        1000.0
            * week[day % 7]
            * (1.0 + growth * day as f64)
            * (1.0 + 0.03 * noise(&mut random))
            * incident
    });
    (daily(values.collect::<Vec<_>>()), incidents)
}

/// The percentages of 30% drops and spikes that are caught, and of ordinary days that are flagged.
fn rates(anomaly: &Anomaly, days: std::ops::Range<usize>) -> [f64; 2] {
    let (mut caught, mut alarms, mut tried) = (0, 0, 0);
    for (series, incidents) in (0..30).map(|seed| rhythm(seed, days.end)) {
        for day in days.clone().filter(|day| !incidents[*day]) {
            let (now, past) = (series[day], &series[..day]);
            tried += 1;
            if let Expectation::Range { low, high, is_normal } =
                anomaly.expect(&past[day.saturating_sub(anomaly.lookback())..], now)
            {
                alarms += u32::from(!is_normal);
                caught += [0.7, 1.3]
                    .iter()
                    .filter(|factor| !(low..=high).contains(&(now.value * *factor)))
                    .count();
            }
        }
    }
    [50.0 * caught as f64, 100.0 * f64::from(alarms)].map(|count| count / f64::from(tried))
}

#[test]
fn auto_catches_incidents_and_keeps_quiet_otherwise() {
    let [caught, alarms] = rates(&auto(), 14..100);
    assert!(caught >= 95.0 && alarms < 1.0, "{caught}% caught, {alarms}% false alarms");
}

#[test]
fn the_manual_has_the_rates_of_each_strategy() {
    let page = include_str!("../../../docs/history.md");
    let strategies: [(&str, &[(&str, &str)]); 5] = [
        ("auto", &[]),
        ("holt_winters", &[("period", "7")]),
        (
            "relative_rate_of_change",
            &[("max_rate_decrease", "0.85"), ("max_rate_increase", "1.15"), ("order", "7")],
        ),
        ("batch_normal", &[]),
        ("online_normal", &[]),
    ];
    let rows = strategies.map(|(name, parameters)| {
        let [caught, alarms] = rates(&Anomaly::new(name, parameters).unwrap(), 14..100);
        format!("| `{name}` | {caught:.1}% | {alarms:.1}% |")
    });
    assert!(
        rows.iter().all(|row| page.contains(row)),
        "docs/history.md should have:\n{}",
        rows.join("\n")
    );
}

#[test]
fn auto_is_sensible_on_a_constant_series() {
    let constant = daily([1000.0; 8]);
    assert_eq!(
        [1.0, 1.001, 0.9, 0.0].map(|factor| flags(&auto(), &constant, factor)),
        [false, false, true, true].map(Some)
    );
    let mut zeros = daily([0.0; 30]);
    zeros[20].value = 500.0;
    assert_eq!(flags(&auto(), &zeros, 1.0), Some(false));
    zeros[29].value = 1.0;
    assert_eq!(flags(&auto(), &zeros, 1.0), Some(true));
}

#[test]
fn auto_knows_days_off_lines_and_negative_values() {
    for days in 15..40 {
        let days_off =
            daily((0..days).map(|day| if day % 7 < 5 { 100.0 + f64::from(day % 3) } else { 0.0 }));
        assert_eq!(flags(&auto(), &days_off, 1.0), Some(false), "day {days}");
        for series in [
            daily((0..days).map(|day| f64::from(100 + 10 * day))),
            daily((0..days).map(|day| f64::from(-500 - day % 3))),
        ] {
            assert_eq!(
                [1.0, 0.7].map(|factor| flags(&auto(), &series, factor)),
                [Some(false), Some(true)],
                "day {days}"
            );
        }
    }
}

#[test]
fn auto_is_not_dragged_by_an_incident_but_accepts_a_new_level() {
    let mut random = StdRng::seed_from_u64(1);
    let mut series = |level: fn(usize) -> f64| {
        daily(
            (0..110).map(|day| level(day) * (1.0 + 0.02 * noise(&mut random))).collect::<Vec<_>>(),
        )
    };
    let flagged = |series: &[Sample]| {
        (50..110)
            .filter(|day| flags(&auto(), &series[..=*day], 1.0) == Some(true))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        flagged(&series(|day| if (60..65).contains(&day) { 400.0 } else { 1000.0 })),
        [60, 61, 62, 63, 64]
    );
    assert_eq!(
        flagged(&series(|day| if day >= 60 { 2000.0 } else { 1000.0 })),
        [60, 61, 62, 63, 64, 65, 66]
    );
}

#[test]
fn auto_follows_hours_running_totals_and_bursts_of_runs() {
    let mut random = StdRng::seed_from_u64(2);
    let by_hour = (0..500).map(|hour| if (8..20).contains(&(hour % 24)) { 900.0 } else { 200.0 } * (1.0 + 0.03 * noise(&mut random)));
    let by_hour = every(TimeDelta::hours(1), by_hour.collect::<Vec<_>>());
    let total = daily(
        (0..200)
            .scan(1e6, |total, _| {
                *total += 1000.0 + 300.0 * noise(&mut random);
                Some(*total)
            })
            .collect::<Vec<_>>(),
    );
    let burst = every(
        TimeDelta::seconds(1),
        (0..200).map(|_| 50.0 + noise(&mut random)).collect::<Vec<_>>(),
    );
    for series in [by_hour, total, burst] {
        let count = |factor: f64| {
            (72..series.len())
                .step_by(3)
                .filter(|run| flags(&auto(), &series[..=*run], factor) == Some(true))
                .count()
        };
        let tried = (72..series.len()).step_by(3).len();
        assert!(
            count(1.0) * 40 <= tried && count(0.7) * 100 >= tried * 95,
            "{} and {} of {tried}",
            count(1.0),
            count(0.7)
        );
    }
}

/// The definition, in which the value is part of its own mean and deviation.
#[test]
fn the_range_of_a_normal_strategy_is_where_its_formula_holds() {
    let mut random = StdRng::seed_from_u64(3);
    let strategies = [
        (Anomaly::new("online_normal", &[]), 0.0),
        (Anomaly::new("batch_normal", &[("include_interval", "true")]), 1.0),
    ];
    for (anomaly, lost_freedom) in strategies {
        let (anomaly, mut flagged) = (anomaly.unwrap(), 0);
        for runs in (2..40).cycle().take(500) {
            let mut values: Vec<_> = (0..runs).map(|_| noise(&mut random)).collect();
            values[runs - 1] *= 8.0;
            let mean = values.iter().sum::<f64>() / runs as f64;
            let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                / (runs as f64 - lost_freedom))
                .sqrt();
            let is_anomaly = (values[runs - 1] - mean).abs() > 3.0 * deviation;
            assert_eq!(flags(&anomaly, &daily(values), 1.0).unwrap_or(false), is_anomaly);
            flagged += u32::from(is_anomaly);
        }
        assert!(flagged > 50);
    }
}

#[test]
fn changes_are_judged_with_their_bounds_included() {
    let change = |name: &str, low: &str, high: &str, order: &str, values: &[f64]| {
        let anomaly = Anomaly::new(
            name,
            &[("max_rate_decrease", low), ("max_rate_increase", high), ("order", order)],
        )
        .unwrap();
        let series = daily(values.to_vec());
        anomaly.expect(&series[..values.len() - 1], series[values.len() - 1])
    };
    let range = |low, high, is_normal| Expectation::Range { low, high, is_normal };
    assert_eq!(
        change("absolute_change", "-3", "4", "1", &[9.0, 20.0, 24.0]),
        range(17.0, 24.0, true)
    );
    assert_eq!(
        change("absolute_change", "-1", "1", "2", &[10.0, 30.0, 48.0]),
        range(49.0, 51.0, false)
    );
    assert_eq!(change("absolute_change", "-1", "1", "2", &[10.0, 30.0]), Expectation::Needs(2));
    assert_eq!(
        change("relative_rate_of_change", "50%", "2", "2", &[-8.0, 1.0, -3.0]),
        range(-16.0, -4.0, false)
    );
    assert_eq!(
        change("relative_rate_of_change", "0.5", "2", "1", &[0.0, 0.0]),
        range(0.0, 0.0, true)
    );
}
