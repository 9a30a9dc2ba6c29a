//! Verifying the chain from a server's certificate to one of the user's own authorities.
//!
//! The manuals of PostgreSQL and MySQL create certificates that OpenSSL accepts and rustls's Web
//! PKI rules do not: version 1, or self-signed and marked as an authority, or with the host only in
//! the common name.

use rustls::CertificateError;
use rustls::pki_types::{CertificateDer, SignatureVerificationAlgorithm, UnixTime};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};

use super::certificate::{Certificate, Checked};

const MAX_INTERMEDIATES: u8 = 6;

/// `sent` are the other certificates that the server sent.
pub(super) fn verify(
    server: &Certificate,
    sent: &[CertificateDer],
    roots: &[Certificate],
    now: UnixTime,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
) -> Checked {
    check_use(server, now)?;
    if roots.contains(server) {
        return Ok(());
    }
    let sent: Vec<_> = sent.iter().filter_map(|other| Certificate::parse(other).ok()).collect();
    let mut subject = server;
    for intermediates in 0..=MAX_INTERMEDIATES {
        // A file may hold both an expired root and its renewal, so every match is tried.
        let mut refusal = CertificateError::UnknownIssuer;
        for root in roots.iter().filter(|root| root.has_issued(subject, algorithms)) {
            // A root of version 1 has no way to say that it is an authority.
            let is_version_1 = root.extensions().is_empty() && root.has_issued(root, algorithms);
            let checked = if is_version_1 {
                root.check_time(now)
            } else {
                check_authority(root, intermediates, now)
            };
            match checked {
                Ok(()) => return Ok(()),
                Err(error) => refusal = error,
            }
        }
        let issuer =
            sent.iter().find(|other| *other != subject && other.has_issued(subject, algorithms));
        subject = issuer.ok_or(refusal)?;
        check_authority(subject, intermediates, now)?;
    }
    Err(CertificateError::UnknownIssuer)
}

/// What every certificate in the chain must meet.
fn check_use(certificate: &Certificate, now: UnixTime) -> Checked {
    certificate.check_time(now)?;
    let understood =
        [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID];
    // Constraints on names are left to rustls, so a chain that has them must pass its rules.
    if certificate.extensions().iter().any(|extension| {
        extension.extn_id == NameConstraints::OID
            || (extension.critical && !understood.contains(&extension.extn_id))
    }) {
        return Err(CertificateError::UnhandledCriticalExtension);
    }
    match certificate.extension::<ExtendedKeyUsage>()? {
        Some(uses) if !uses.0.contains(&ID_KP_SERVER_AUTH) => Err(CertificateError::InvalidPurpose),
        _ => Ok(()),
    }
}

/// `intermediates` counts the authorities between this one and the server.
fn check_authority(issuer: &Certificate, intermediates: u8, now: UnixTime) -> Checked {
    check_use(issuer, now)?;
    let is_authority = issuer.extension::<BasicConstraints>()?.is_some_and(|limits| {
        limits.ca && limits.path_len_constraint.is_none_or(|max| intermediates <= max)
    });
    let may_sign = issuer.extension::<KeyUsage>()?.is_none_or(|uses| uses.key_cert_sign());
    if is_authority && may_sign { Ok(()) } else { Err(CertificateError::UnknownIssuer) }
}
