//! The shape that short codes share, such as three capitals.

use serde::{Deserialize, Serialize};

/// Longer text is not a code.
const MAX_CODE_LENGTH: usize = 40;
/// The kinds of character, as a pattern has them. Each has the bit of its position.
const KINDS: [&str; 9] = ["A-Z", "a-z", "0-9", "_", ".", "/", ":", "+", "-"];

/// A sequence of characters of some kinds, with its minimum and maximum length.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Segment {
    kinds: u16,
    lengths: [usize; 2],
}

impl Segment {
    fn widen(&mut self, other: Self) {
        self.kinds |= other.kinds;
        self.lengths =
            [self.lengths[0].min(other.lengths[0]), self.lengths[1].max(other.lengths[1])];
    }

    fn pattern(&self) -> String {
        let kinds: String = KINDS
            .iter()
            .enumerate()
            .filter(|(bit, _)| self.kinds >> bit & 1 == 1)
            .map(|(_, kind)| *kind)
            .collect();
        let class = if ["_", "/", ":", "-"].contains(&kinds.as_str()) {
            kinds
        } else {
            format!("[{kinds}]")
        };
        match self.lengths {
            [1, 1] => class,
            [min, max] if min == max => format!("{class}{{{max}}}"),
            [min, max] => format!("{class}{{{min},{max}}}"),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) enum Shape {
    #[default]
    Unseen,
    Shared {
        whole: Segment,
        /// Each run of one kind, for as long as all the values have the same runs.
        runs: Option<Vec<Segment>>,
    },
    RuledOut,
}

impl Shape {
    pub(super) fn is_possible(&self) -> bool {
        !matches!(self, Self::RuledOut)
    }

    /// `runs` is a buffer that is reused between values.
    pub(super) fn add(&mut self, text: &str, Runs(runs): &mut Runs) {
        if !(1..=MAX_CODE_LENGTH).contains(&text.len()) {
            *self = Self::RuledOut;
            return;
        }
        runs.clear();
        for byte in text.bytes() {
            let bit = match byte {
                b'A'..=b'Z' => Some(0),
                b'a'..=b'z' => Some(1),
                b'0'..=b'9' => Some(2),
                _ => KINDS.iter().position(|kind| kind.as_bytes() == [byte]),
            };
            match (bit, runs.last_mut()) {
                (None, _) => {
                    *self = Self::RuledOut;
                    return;
                }
                (Some(bit), Some(run)) if run.kinds == 1 << bit => {
                    run.lengths = [run.lengths[0] + 1; 2]
                }
                (Some(bit), _) => runs.push(Segment { kinds: 1 << bit, lengths: [1; 2] }),
            }
        }
        self.widen(
            Segment {
                kinds: runs.iter().fold(0, |kinds, run| kinds | run.kinds),
                lengths: [text.len(); 2],
            },
            Some(runs),
        );
    }

    fn widen(&mut self, other: Segment, others: Option<&[Segment]>) {
        match self {
            Self::Unseen => *self = Self::Shared { whole: other, runs: others.map(<[_]>::to_vec) },
            Self::Shared { whole, runs } => {
                whole.widen(other);
                match (runs.as_mut(), others) {
                    (Some(left), Some(right))
                        if left
                            .iter()
                            .map(|run| run.kinds)
                            .eq(right.iter().map(|run| run.kinds)) =>
                    {
                        left.iter_mut().zip(right).for_each(|(left, right)| left.widen(*right));
                    }
                    _ => *runs = None,
                }
            }
            Self::RuledOut => {}
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        match other {
            Self::Unseen => {}
            Self::Shared { whole, runs } => self.widen(whole, runs.as_deref()),
            Self::RuledOut => *self = Self::RuledOut,
        }
    }

    /// `None` if lengths vary as those of words do rather than as those of codes.
    pub(super) fn pattern(&self) -> Option<String> {
        let Self::Shared { whole, runs } = self else { return None };
        let segments = runs.as_deref().unwrap_or(std::slice::from_ref(whole));
        // Lower-case letters and no digits.
        let has_words = whole.kinds & 0b110 == 0b010;
        // A damaged state file may have a minimum above the maximum.
        let is_code =
            whole.lengths[1].checked_sub(whole.lengths[0])? <= if has_words { 0 } else { 2 };
        is_code.then(|| format!("^{}$", segments.iter().map(Segment::pattern).collect::<String>()))
    }
}

#[derive(Default)]
pub(super) struct Runs(Vec<Segment>);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_out_of_order_are_no_shape() {
        let whole = Segment { kinds: 1, lengths: [3, 2] };
        assert_eq!(Shape::Shared { whole, runs: None }.pattern(), None);
    }

    #[test]
    fn codes_have_a_shape_and_words_have_none() {
        let shape = |values: &[&str]| {
            let mut shape = Shape::default();
            values.iter().for_each(|value| shape.add(value, &mut Runs::default()));
            shape.pattern()
        };
        assert_eq!(shape(&["JFK", "LGA"]).unwrap(), "^[A-Z]{3}$");
        assert_eq!(shape(&["AB-12.5", "C-345.0"]).unwrap(), "^[A-Z]{1,2}-[0-9]{2,3}[.][0-9]$");
        assert_eq!(shape(&["9E", "AA", "B-6"]).unwrap(), "^[A-Z0-9-]{2,3}$");
        assert_eq!(
            [shape(&["new", "paid"]), shape(&["A B"]), shape(&["A", ""]), shape(&["É"])],
            [None, None, None, None]
        );
    }
}
