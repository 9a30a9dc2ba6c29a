//! Formatting a workbook's values as text from which the CSV reader infers the same types.

use calamine::Data;
use chrono::NaiveTime;

/// A cell that is not empty.
pub(super) struct Cell {
    /// Counted from 0.
    pub(super) row: u32,
    pub(super) column: u32,
    pub(super) text: String,
    /// Whether the sheet has it as text, and not as a number, a date or an error.
    pub(super) is_text: bool,
}

impl Cell {
    pub(super) fn new(row: u32, column: u32, value: &Data) -> Option<Self> {
        let text = text(value);
        let is_text = matches!(value, Data::String(_));
        (!text.is_empty()).then_some(Self { row, column, text, is_text })
    }

    /// Makes a whole number the code that `format` shows, such as the zip code `00501`.
    pub(super) fn show_as(&mut self, format: &CodeFormat) {
        if !self.is_text && self.text.bytes().all(|byte| byte.is_ascii_digit()) {
            self.text = format.show(&self.text);
            self.is_text = true;
        }
    }
}

fn text(value: &Data) -> String {
    /// Floats from this size on are written with an exponent, since their last digits are not
    /// exact.
    const MAX_PLAIN: f64 = 1e18;
    match value {
        Data::Float(number) => {
            // A spreadsheet keeps 15 digits, and shows 0.1 + 0.2 as 0.3.
            let shown = if number.fract() == 0.0 {
                *number
            } else {
                format!("{number:.14e}").parse().unwrap_or(*number)
            };
            let is_plain = shown == 0.0 || (1.0 / MAX_PLAIN..MAX_PLAIN).contains(&shown.abs());
            if is_plain { shown.to_string() } else { format!("{shown:e}") }
        }
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64().abs() * 86_400.0).round() as u64;
            let sign = if time.as_f64() < 0.0 { "-" } else { "" };
            format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Data::DateTime(time) => match time.as_datetime() {
            Some(time) if time.time() == NaiveTime::MIN => time.date().to_string(),
            Some(time) => time.to_string(),
            None => time.as_f64().to_string(),
        },
        // Rows end with a carriage return, so that a line break in a cell does not shift their numbers.
        other => other.to_string().replace("\r\n", "\n").replace('\r', "\n"),
    }
}

/// A number format that pads with zeros, such as `00000` or `000-00-0000`, and so marks a code. One
/// with only two digits is more likely for a month or an hour.
pub(super) struct CodeFormat {
    /// A literal character, or `None` for the place of a digit.
    places: Vec<Option<char>>,
}

impl CodeFormat {
    pub(super) fn parse(format: &str) -> Option<Self> {
        let mut places = Vec::new();
        let mut is_quoted = false;
        let mut characters = format.chars();
        while let Some(character) = characters.next() {
            match character {
                '"' => is_quoted = !is_quoted,
                literal if is_quoted => places.push(Some(literal)),
                '\\' => places.push(Some(characters.next()?)),
                '0' => places.push(None),
                '-' | ' ' | '(' | ')' | '+' => places.push(Some(character)),
                _ => return None,
            }
        }
        (places.iter().filter(|place| place.is_none()).count() > 2).then_some(Self { places })
    }

    /// Formats `digits`. Any that do not fit go in the first position.
    fn show(&self, digits: &str) -> String {
        let room = self.places.iter().filter(|place| place.is_none()).count();
        let padded = format!("{digits:0>room$}");
        let mut shown = String::new();
        let mut rest = padded.as_str();
        let mut later = room;
        for place in &self.places {
            match place {
                Some(literal) => shown.push(*literal),
                None => {
                    later -= 1;
                    let (own, after) = rest.split_at(rest.len() - later);
                    shown.push_str(own);
                    rest = after;
                }
            }
        }
        shown
    }
}

/// The currency that a number `format` shows, as in `"$"#,##0` or `#,##0 [$€-407]`.
pub(super) fn currency_of(format: &str) -> Option<String> {
    if let Some((_, rest)) = format.split_once("[$") {
        let symbol = rest.split(['-', ']']).next().filter(|symbol| !symbol.is_empty());
        return symbol.map(String::from);
    }
    let is_symbol = |c: &char| matches!(c, '$' | '£' | '¥' | '\u{20a0}'..='\u{20c0}');
    format.chars().find(is_symbol).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_of_zeros_shows_a_code() {
        let show = |format, digits| CodeFormat::parse(format).map(|format| format.show(digits));
        assert_eq!(show("00000", "501").unwrap(), "00501");
        assert_eq!(show("000", "12345").unwrap(), "12345");
        assert_eq!(show(r"000\-00\-0000", "1234567").unwrap(), "001-23-4567");
        assert_eq!(show(r#""No. "000"#, "7").unwrap(), "No. 007");
        for quantity in ["0", "00", "0.00", "#,##0", "0%", "General", "00.0", "0E+00"] {
            assert_eq!(show(quantity, "5"), None, "{quantity}");
        }
    }
}
