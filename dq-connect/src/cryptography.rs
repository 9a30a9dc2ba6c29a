//! The one implementation of TLS's algorithms that all of dq's connections use.

use rustls::crypto::{CryptoProvider, ring};

#[allow(
    deprecated,
    reason = "it lacks post-quantum key exchange, but builds in seconds with any C compiler"
)]
pub(crate) fn provider() -> CryptoProvider {
    ring::default_provider()
}

/// Makes it the default of the process, for libraries that cannot be handed one. A default that
/// the program has already chosen stays.
pub fn install_cryptography() {
    _ = provider().install_default();
}
