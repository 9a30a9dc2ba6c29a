//! TLS with as much checking of the server's certificate as was asked for.

mod certificate;
mod chain;

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{
    WantsClientCert, verify_server_cert_signed_by_trust_anchor, verify_server_name,
};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme, SupportedProtocolVersion,
};

use self::certificate::Certificate;

/// How the server's certificate is verified.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(not(feature = "postgres"), allow(dead_code))]
pub(crate) enum Verification {
    Disabled,
    /// It must be signed by an authority in this file, and match the host if `checks_name`.
    Authority {
        file: std::path::PathBuf,
        checks_name: bool,
    },
    /// It must be signed by one of the system's authorities, and match the host.
    System,
}

#[derive(Debug)]
struct Verifier {
    verification: Verification,
    roots: RootCertStore,
    /// The user's own authorities, which are also among `roots`.
    own_roots: Vec<Certificate>,
    algorithms: WebPkiSupportedAlgorithms,
}

/// The certificates in a PEM file, of which there is at least one.
pub(crate) fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let found =
        CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match found {
        Ok(found) if found.is_empty() => {
            Err(format!("{} holds no certificate in PEM form", file.display()))
        }
        Ok(found) => Ok(found),
        Err(error) => Err(format!("cannot read the certificates in {}: {error}", file.display())),
    }
}

/// A configuration that lacks only the client's own certificate.
pub(crate) fn builder(
    verification: &Verification,
    versions: &[&'static SupportedProtocolVersion],
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, String> {
    let mut roots = RootCertStore::empty();
    let mut own_roots = Vec::new();
    match verification {
        Verification::Disabled => {}
        Verification::System => {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        Verification::Authority { file, .. } => {
            for encoded in certificates(file)? {
                let root = Certificate::parse(&encoded).ok();
                if root.as_ref().is_none_or(|root| root.check_time(UnixTime::now()).is_ok()) {
                    roots.add_parsable_certificates([encoded]);
                }
                own_roots.extend(root);
            }
        }
    }
    let provider = crate::cryptography::provider();
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier { verification: verification.clone(), roots, own_roots, algorithms };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(versions)
        .map_err(|error| error.to_string())?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verify_with_webpki = |checks_name: bool| {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if checks_name { verify_server_name(&parsed, name) } else { Ok(()) }
        };
        match self.verification {
            Verification::Disabled => {}
            Verification::System => verify_with_webpki(true)?,
            Verification::Authority { checks_name, .. }
                if verify_with_webpki(checks_name).is_ok() => {}
            Verification::Authority { checks_name, .. } => {
                let server = Certificate::parse(certificate)?;
                chain::verify(&server, intermediates, &self.own_roots, now, self.algorithms.all)?;
                if checks_name && !server.is_for(name)? {
                    return Err(CertificateError::NotValidForName.into());
                }
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(certificate).is_ok() {
            return verify_tls12_signature(message, certificate, signature, &self.algorithms);
        }
        let server = Certificate::parse(certificate)?;
        let of_scheme =
            self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signature.scheme);
        let is_signed = of_scheme
            .flat_map(|(_, algorithms)| algorithms.iter())
            .any(|algorithm| server.has_signed(*algorithm, message, signature.signature()));
        is_signed
            .then(HandshakeSignatureValid::assertion)
            .ok_or_else(|| CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = match ParsedCertificate::try_from(certificate) {
            Ok(parsed) => parsed.subject_public_key_info(),
            Err(_) => Certificate::parse(certificate)?.public_key()?,
        };
        verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
