use bigdecimal::{BigDecimal, ToPrimitive};

use super::{DAY, SECOND};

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
