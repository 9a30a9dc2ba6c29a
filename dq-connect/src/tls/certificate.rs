//! One X.509 certificate of any version. rustls reads only those of version 3.

use std::net::IpAddr;

use rustls::CertificateError;
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::spki::AlgorithmIdentifierOwned;

pub(super) type Checked<T = ()> = Result<T, CertificateError>;

#[derive(Debug, PartialEq)]
pub(super) struct Certificate(x509_cert::Certificate);

fn is_same(algorithm: &AlgorithmIdentifierOwned, encoded: &[u8]) -> bool {
    let mut bytes = Vec::new();
    algorithm.encode_value(&mut bytes).is_ok() && bytes == encoded
}

impl Certificate {
    pub(super) fn parse(encoded: &CertificateDer) -> Checked<Self> {
        x509_cert::Certificate::from_der(encoded).map(Self).or(Err(CertificateError::BadEncoding))
    }

    pub(super) fn extensions(&self) -> &[Extension] {
        self.0.tbs_certificate.extensions.as_deref().unwrap_or_default()
    }

    pub(super) fn extension<'a, T: Decode<'a> + AssociatedOid>(&'a self) -> Checked<Option<T>> {
        let found = self.0.tbs_certificate.get().or(Err(CertificateError::BadEncoding))?;
        Ok(found.map(|(_, extension)| extension))
    }

    pub(super) fn public_key(&self) -> Checked<SubjectPublicKeyInfoDer<'static>> {
        let encoded = self.0.tbs_certificate.subject_public_key_info.to_der();
        encoded.map(Into::into).or(Err(CertificateError::BadEncoding))
    }

    pub(super) fn check_time(&self, now: UnixTime) -> Checked {
        let validity = self.0.tbs_certificate.validity;
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            Err(CertificateError::NotValidYet)
        } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            Err(CertificateError::Expired)
        } else {
            Ok(())
        }
    }

    /// Whether `signature` is this certificate's signature of `message`.
    pub(super) fn has_signed(
        &self,
        algorithm: &dyn SignatureVerificationAlgorithm,
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        let key = &self.0.tbs_certificate.subject_public_key_info;
        is_same(&key.algorithm, &algorithm.public_key_alg_id())
            && algorithm
                .verify_signature(key.subject_public_key.raw_bytes(), message, signature)
                .is_ok()
    }

    pub(super) fn has_issued(
        &self,
        other: &Self,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> bool {
        let content = &other.0.tbs_certificate;
        content.issuer == self.0.tbs_certificate.subject
            && content.to_der().is_ok_and(|message| {
                algorithms.iter().any(|algorithm| {
                    is_same(&content.signature, &algorithm.signature_alg_id())
                        && self.has_signed(*algorithm, &message, other.0.signature.raw_bytes())
                })
            })
    }

    /// As in libpq, the common name counts unless there is an alternative name of the host's kind.
    pub(super) fn is_for(&self, server: &ServerName) -> Checked<bool> {
        let host = server.to_str();
        let ip = host.parse().ok().map(|ip| match ip {
            IpAddr::V4(ip) => ip.octets().to_vec(),
            IpAddr::V6(ip) => ip.octets().to_vec(),
        });
        let mut has_name_of_kind = false;
        for name in self.extension::<SubjectAltName>()?.map(|names| names.0).unwrap_or_default() {
            let (is_match, is_of_kind) = match name {
                GeneralName::DnsName(name) => (matches(name.as_str(), &host), ip.is_none()),
                GeneralName::IpAddress(bytes) => {
                    (ip.as_deref() == Some(bytes.as_bytes()), ip.is_some())
                }
                _ => (false, false),
            };
            if is_match {
                return Ok(true);
            }
            has_name_of_kind |= is_of_kind;
        }
        let mut subject = self.0.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
        let common_name = subject
            .find(|attribute| attribute.oid == COMMON_NAME)
            .and_then(|attribute| str::from_utf8(attribute.value.value()).ok());
        Ok(!has_name_of_kind && common_name.is_some_and(|name| matches(name, &host)))
    }
}

/// A leading `*` stands for one label.
fn matches(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, rest))) => !domain.is_empty() && domain.eq_ignore_ascii_case(rest),
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_wildcard_stands_for_one_label() {
        assert!(matches("*.example.org", "DB.Example.org"));
        assert!(!matches("*.example.org", "a.db.example.org"));
        assert!(!matches("*.example.org", "example.org"));
        assert!(!matches("*", "localhost"));
    }
}
