//! A Snappy stream gives what the snap crate gives, and any bytes survive being compressed by it.

#![no_main]

use dq_sources::parquet_fuzzing::decompressed;
use snap::raw::{Decoder, Encoder, decompress_len};

/// More than any input can decompress to. The snap crate would allocate whatever a stream claims.
const MAX_BYTES: usize = 1 << 17;

libfuzzer_sys::fuzz_target!(init: dq_fuzz::seed("snappy_pages", seeds()), |input: &[u8]| {
    let is_plausible = decompress_len(input).is_ok_and(|length| length <= MAX_BYTES);
    let expected = is_plausible.then(|| Decoder::new().decompress_vec(input).ok()).flatten();
    assert_eq!(decompressed(input), expected);
    assert_eq!(decompressed(&compressed(input)).as_deref(), Some(input));
});

fn compressed(bytes: &[u8]) -> Vec<u8> {
    Encoder::new().compress_vec(bytes).unwrap()
}

/// A lone literal, a run, and short and long repeats.
fn seeds() -> Vec<Vec<u8>> {
    let squares = |gap: &str| (0..400).map(|n| format!("{}{gap}", n * n)).collect::<String>();
    let texts = ["abc".into(), "a".repeat(900), squares(", "), squares(&"and then ".repeat(5))];
    texts.iter().map(|text| compressed(text.as_bytes())).collect()
}
