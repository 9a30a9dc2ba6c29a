//! The crypto provider that all of dq's TLS connections use.

use rustls::crypto::{CryptoProvider, ring};

#[allow(
    deprecated,
    reason = "it lacks post-quantum key exchange, but builds in seconds with any C compiler"
)]
pub(crate) fn provider() -> CryptoProvider {
    ring::default_provider()
}

/// Installs dq's crypto provider as the process's default, for libraries that cannot be given one.
/// A default that the program has already installed is kept.
pub fn install_cryptography() {
    _ = provider().install_default();
}
