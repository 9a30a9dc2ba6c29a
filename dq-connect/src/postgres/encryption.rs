//! What libpq's `ssl…` parameters ask for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dq_core::Result;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};

use super::parameters::Parameters;
use crate::tls::{self, Verification};

/// `sslmode`, from the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub(super) fn mode(parameters: &Parameters) -> Result<Mode> {
    let choices = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
    let mut mode = parameters.choice("sslmode", &choices)?.map(|name| match name {
        "disable" => Mode::Disable,
        "allow" => Mode::Allow,
        "prefer" => Mode::Prefer,
        "require" => Mode::Require,
        "verify-ca" => Mode::VerifyCa,
        _ => Mode::VerifyFull,
    });
    // These are older spellings of `require`. Only an `sslmode` of higher precedence overrides
    // them.
    for (name, choices) in [("requiressl", ["1", "0"].as_slice()), ("ssl", &["true"])] {
        let is_overridden =
            mode.is_some() && parameters.origin("sslmode") < parameters.origin(name);
        if parameters.choice(name, choices)? == Some(choices[0]) && !is_overridden {
            mode = mode.max(Some(Mode::Require));
        }
    }
    match (mode, parameters.get("sslrootcert")) {
        (None | Some(Mode::VerifyFull), Some("system")) => Ok(Mode::VerifyFull),
        (_, Some("system")) => Err(parameters.invalid(
            "sslrootcert",
            "is `system`, whose authorities sign certificates for anyone's server, so `sslmode` must be verify-full",
        )),
        (mode, _) => Ok(mode.unwrap_or(Mode::Prefer)),
    }
}

/// How to verify the server. As in libpq, a root certificate file is used in every mode.
pub(super) fn verification(parameters: &Parameters, mode: Mode) -> Result<Verification> {
    let verification = match (parameters.file("sslrootcert", ".postgresql/root.crt"), mode) {
        (_, Mode::Disable) => Verification::Disabled,
        (Some(file), _) if file == Path::new("system") => Verification::System,
        (Some(file), Mode::Allow | Mode::Prefer) if !file.exists() => Verification::Disabled,
        (Some(file), _) => Verification::Authority { file, checks_name: mode == Mode::VerifyFull },
        (None, Mode::VerifyFull) => Verification::System,
        (None, Mode::VerifyCa) => {
            return Err(parameters.invalid(
                "sslmode",
                "is verify-ca, which needs an authority; name its certificate with `sslrootcert`, or use verify-full",
            ));
        }
        (None, _) => Verification::Disabled,
    };
    if verification != Verification::Disabled {
        let what = "a check of revoked certificates";
        if let Some(name) =
            ["sslcrl", "sslcrldir"].iter().find(|name| parameters.get(name).is_some())
        {
            return Err(parameters.unsupported(name, what));
        }
        if parameters.file("sslcrl", ".postgresql/root.crl").is_some() {
            return Err(parameters.unsupported("~/.postgresql/root.crl", what));
        }
    }
    Ok(verification)
}

pub(super) fn config(parameters: &Parameters, mode: Mode) -> Result<ClientConfig> {
    let builder = tls::builder(&verification(parameters, mode)?, &versions(parameters)?)
        .map_err(|problem| parameters.error(problem))?;
    let sends_certificate =
        match parameters.choice("sslcertmode", &["disable", "allow", "require"])? {
            Some("require") => {
                return Err(parameters
                    .unsupported("sslcertmode", "proof that the server wanted a certificate"));
            }
            Some("disable") => false,
            _ => mode != Mode::Disable,
        };
    // As in libpq, a missing client certificate is not an error here; the server may refuse it.
    let certificate = parameters.file("sslcert", ".postgresql/postgresql.crt");
    let mut config = match certificate.filter(|file| sends_certificate && file.exists()) {
        Some(certificate) => {
            let key = parameters.file("sslkey", ".postgresql/postgresql.key");
            let identity =
                identity(&certificate, key).map_err(|problem| parameters.error(problem))?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        None => builder.with_no_client_auth(),
    };
    config.enable_sni = parameters.choice("sslsni", &["0", "1"])? != Some("0");
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(config)
}

fn versions(parameters: &Parameters) -> Result<Vec<&'static SupportedProtocolVersion>> {
    // The names sort as the versions do.
    let bound = |name: &str| match parameters.get(name) {
        Some(_) => parameters.choice(name, &["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"]),
        None => Ok(None),
    };
    let allowed = bound("ssl_min_protocol_version")?.unwrap_or("TLSv1.2")
        ..=bound("ssl_max_protocol_version")?.unwrap_or("TLSv1.3");
    let versions: Vec<_> = [("TLSv1.3", &TLS13), ("TLSv1.2", &TLS12)]
        .into_iter()
        .filter_map(|(name, version)| allowed.contains(&name).then_some(version))
        .collect();
    if versions.is_empty() {
        let problem = "is below TLSv1.2 or `ssl_min_protocol_version`";
        return Err(parameters.invalid("ssl_max_protocol_version", problem));
    }
    Ok(versions)
}

fn identity(certificate: &Path, key: Option<PathBuf>) -> Result<CertifiedKey, String> {
    let key = key.ok_or_else(|| {
        format!("the certificate {} needs its key; name it with `sslkey`", certificate.display())
    })?;
    let unusable =
        |why: &dyn std::fmt::Display| format!("cannot use the key {}: {why}", key.display());
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let metadata = key.metadata().map_err(|error| unusable(&error))?;
        // A key that root owns may be readable by its group.
        let forbidden = if metadata.uid() == 0 { 0o037 } else { 0o077 };
        if metadata.mode() & forbidden != 0 {
            return Err(unusable(&"others have access to it, which `chmod 600` ends"));
        }
    }
    let encoded = PrivateKeyDer::from_pem_file(&key)
        .map_err(|_| unusable(&"it must be readable, in PEM form and not encrypted"))?;
    let signer = crate::cryptography::provider().key_provider.load_private_key(encoded);
    Ok(CertifiedKey::new(
        tls::certificates(certificate)?,
        signer.map_err(|error| unusable(&error))?,
    ))
}
