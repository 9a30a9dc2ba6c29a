//! A tape of tokens: where everything inside an array or an object starts and ends.
//!
//! serde_json gives a value either as raw text or parsed. Both are needed at every depth, and
//! parsing one level at a time would read the innermost text once for each level around it.

/// A key or a value.
pub(super) struct Token<'a> {
    pub(super) written: &'a str,
    /// How many of the tokens after it are inside it, at any depth.
    pub(super) tokens_inside: usize,
}

/// The tokens of one value, in the order in which they start.
pub(super) struct Tape<'a>(Vec<Token<'a>>);

impl<'a> Tape<'a> {
    /// `text` must be valid JSON, which serde_json has already checked.
    pub(super) fn of(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let mut tokens: Vec<Token> = Vec::new();
        // For each open array or object, its token and where its text starts.
        let mut open = Vec::new();
        let mut at = 0;
        while let Some(byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => continue,
                b']' | b'}' => {
                    if let Some((token, start)) = open.pop() {
                        let tokens_inside = tokens.len() - token - 1;
                        tokens[token] = Token { written: &text[start..at], tokens_inside };
                    }
                    continue;
                }
                b'[' | b'{' => open.push((tokens.len(), start)),
                b'"' => at = end_of_string(bytes, at),
                _ => {
                    let is_in_word = |byte: &&u8| !b",]} \t\r\n".contains(byte);
                    at += bytes[at..].iter().take_while(is_in_word).count();
                }
            }
            tokens.push(Token { written: &text[start..at], tokens_inside: 0 });
        }
        Self(tokens)
    }

    pub(super) fn tokens(&self) -> &[Token<'a>] {
        &self.0
    }
}

/// The position after the quote that closes the string which `at` is in.
fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    while let Some(next) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + next] == b'"' {
            return at + next + 1;
        }
        at += next + 2;
    }
    bytes.len()
}
