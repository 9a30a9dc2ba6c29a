/// What a plainly written number looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct NumberShape {
    /// It has neither a point nor an exponent.
    pub is_integral: bool,
    /// It starts as `007` does, and so is more likely a code than a quantity.
    pub has_leading_zero: bool,
}

/// The shape of `text` if it is a number with a decimal point and no thousands marks.
pub fn number_shape(text: &[u8]) -> Option<NumberShape> {
    fn unsigned(text: &[u8]) -> &[u8] {
        text.strip_prefix(b"-").or_else(|| text.strip_prefix(b"+")).unwrap_or(text)
    }
    fn digits(text: &[u8]) -> (&[u8], &[u8]) {
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
    }
    let (whole, after_whole) = digits(unsigned(text));
    let (fraction, rest) = after_whole.strip_prefix(b".").map_or((&[][..], after_whole), digits);
    let ends_well = match rest {
        [] => true,
        [b'e' | b'E', exponent @ ..] => matches!(digits(unsigned(exponent)), ([_, ..], [])),
        _ => false,
    };
    (ends_well && whole.len() + fraction.len() > 0).then_some(NumberShape {
        is_integral: after_whole.is_empty(),
        has_leading_zero: matches!(whole, [b'0', _, ..]),
    })
}

/// Reads the words for NaN and the infinities, in any letter case.
pub fn special_float(text: &[u8]) -> Option<f64> {
    let last = text.last()?.to_ascii_lowercase();
    matches!(last, b'n' | b'f' | b'y').then(|| fast_float2::parse(text).ok())?
}
