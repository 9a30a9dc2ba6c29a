use bigdecimal::{BigDecimal, ToPrimitive};

use crate::value::{DAY, SECOND};

const UNITS: [(&[&str], i128); 6] = [
    (&["ms"], SECOND / 1000),
    (&["s", "sec", "second", "seconds"], SECOND),
    (&["m", "min", "minute", "minutes"], 60 * SECOND),
    (&["h", "hr", "hour", "hours"], 3600 * SECOND),
    (&["d", "day", "days"], DAY),
    (&["w", "week", "weeks"], 7 * DAY),
];

/// Reads a duration such as `36h`, `1.5d` or `1h30m`, in nanoseconds.
pub fn duration(text: &str) -> Option<i128> {
    let mut rest = text.trim();
    let mut total: i128 = 0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let after = after.trim_start();
        let (unit, after) =
            after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
        // A lone capital M could as well mean months.
        let unit = if unit == "M" { return None } else { unit.to_lowercase() };
        let (_, length) = UNITS.iter().find(|(names, _)| names.contains(&unit.as_str()))?;
        let part = number.parse::<BigDecimal>().ok()? * BigDecimal::from(*length);
        total = total.checked_add(part.to_i128()?)?;
        rest = after.trim_start();
        if rest.is_empty() {
            return Some(total);
        }
    }
}

/// Days and then a clock, as pandas and Python print them: `3 days 04:00:00`, `-1 day, 23:00:00`.
/// The sign is that of the days alone.
fn days_and_clock(text: &str) -> Option<i128> {
    let (days, rest) = text.split_once(" day")?;
    let rest = rest.strip_prefix('s').unwrap_or(rest).trim_start_matches([',', ' ', '+']);
    Some(i128::from(days.parse::<i32>().ok()?) * DAY + clock(rest)?)
}

/// As [`duration()`] or [`clock`], perhaps after a minus sign, or days and then a clock.
pub fn duration_or_clock(text: &str) -> Option<i128> {
    let text = text.trim();
    if let Some(length) = days_and_clock(text) {
        return Some(length);
    }
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    Some(sign * duration(text).or_else(|| clock(text))?)
}

/// Reads `h:mm` or `h:mm:ss.fff`, with any number of hours or with AM or PM, in nanoseconds.
pub fn clock(text: &str) -> Option<i128> {
    let text = text.to_ascii_lowercase();
    let (hours, rest) = text.split_once(':')?;
    let hours = i128::from(hours.parse::<u32>().ok()?);
    let (hours, rest) = match (rest.strip_suffix("am"), rest.strip_suffix("pm")) {
        (Some(rest), _) => (hours % 12, rest.trim_end()),
        (_, Some(rest)) => (hours % 12 + 12, rest.trim_end()),
        _ => (hours, rest),
    };
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "0"));
    let minutes = minutes.parse::<u8>().ok().filter(|count| minutes.len() == 2 && *count < 60)?;
    let seconds = seconds.parse::<f64>().ok().filter(|count| (0.0..61.0).contains(count))?;
    Some((hours * 60 + i128::from(minutes)) * 60 * SECOND + (seconds * 1e9).round() as i128)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations() {
        for text in ["36h", "1.5d", "1d12h", "1 day 12 hours", "2160m"] {
            assert_eq!(duration(text), Some(129_600 * SECOND), "{text}");
        }
        for text in ["", "36", "h", "1M", "3 fortnights"] {
            assert_eq!(duration(text), None, "{text}");
        }
    }
}
