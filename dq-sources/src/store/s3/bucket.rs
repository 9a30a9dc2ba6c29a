//! The three requests that are made of a bucket: for a page of keys, for an object's size, and for
//! a range of its bytes.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use bytes::Bytes;
use dq_core::{Error, Result};
use http::{Method, Response, StatusCode};
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::{HttpClient, HttpConnector, ReqwestConnector};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use tokio::runtime::Runtime;

use super::credentials::Credentials;
use super::http::{Failure, element, reason, request, root_cause, send};
use super::settings::Variables;
use crate::store::error::changed;

/// The characters that must be escaped for signing.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED.remove(b'/');

pub(crate) struct Bucket {
    pub(crate) name: String,
    url: String,
    region: String,
    requester_pays: bool,
    client: HttpClient,
    credentials: Credentials,
    /// The first failure. Later requests fail with it at once.
    pub(super) failure: OnceLock<Error>,
}

/// An object in a listing.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Entry {
    pub(crate) key: String,
    pub(crate) size: u64,
    pub(super) e_tag: Option<String>,
    pub(super) last_modified: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Page {
    #[serde(default)]
    pub(crate) contents: Vec<Entry>,
    pub(crate) next_continuation_token: Option<String>,
    #[serde(default)]
    is_truncated: bool,
    encoding_type: Option<String>,
}

impl Bucket {
    pub(super) fn connect(name: &str) -> Result<Self> {
        dq_connect::install_cryptography();
        let variables = Variables::from_environment();
        let failed = |problem: String| Error::server(format!("s3://{name}"), problem);
        let url = variables.bucket_url(name).map_err(failed)?;
        let credentials = Credentials::new(&variables).map_err(failed)?;
        let client = ReqwestConnector::default().connect(&variables.client_options());
        Ok(Self {
            name: name.to_owned(),
            url,
            region: variables.region().to_owned(),
            requester_pays: variables.is_true("AWS_REQUEST_PAYER")
                || variables.get("AWS_REQUEST_PAYER") == Some("requester"),
            client: client.map_err(|error| failed(root_cause(&error)))?,
            credentials,
            failure: OnceLock::new(),
        })
    }

    /// Runs a `request` about the object or prefix called `name`.
    pub(crate) fn wait<T>(
        &self,
        name: &str,
        request: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T> {
        static RUNTIME: LazyLock<Result<Runtime>> = LazyLock::new(|| {
            let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
            runtime.map_err(|error| Error::io("start a connection", error))
        });
        self.failure.get().cloned().map_or(Ok(()), Err)?;
        RUNTIME.as_ref().map_err(Clone::clone)?.block_on(request).map_err(|failure| {
            let error = match failure {
                Failure::Changed => changed(name),
                other => Error::server(name, other.into_problem()),
            };
            self.failure.get_or_init(|| error).clone()
        })
    }

    /// Lists up to `limit` keys that start with `prefix`, going on from a continuation `token`.
    pub(crate) async fn page(
        &self,
        prefix: &str,
        token: Option<&str>,
        limit: usize,
    ) -> Result<Page, Failure> {
        let escaped = |text| utf8_percent_encode(text, ESCAPED);
        // Keys are requested URL-encoded, because XML cannot hold every character.
        let mut url = format!(
            "{}?list-type=2&encoding-type=url&max-keys={limit}&prefix={}",
            self.url,
            escaped(prefix)
        );
        url.extend(token.map(|token| format!("&continuation-token={}", escaped(token))));
        let response = self.call(Method::GET, &url, &[], StatusCode::is_success).await?;

        let broken = |problem: &str| Failure::Other(format!("the store's listing {problem}"));
        let xml = String::from_utf8_lossy(response.body());
        let page = quick_xml::de::from_str::<Page>(&xml).ok();
        let mut page = page
            .filter(|_| xml.contains("<ListBucket"))
            .ok_or_else(|| broken("cannot be read; check AWS_ENDPOINT_URL"))?;
        page.next_continuation_token.take_if(|next| next.is_empty());
        let next = page.next_continuation_token.as_deref();
        if (page.is_truncated && next.is_none()) || (next.is_some() && next == token) {
            return Err(broken("stops short, with no way to go on; it must support ListObjectsV2"));
        }
        if page.encoding_type.as_deref() == Some("url") {
            for entry in &mut page.contents {
                let spaced = entry.key.replace('+', " ");
                let key = percent_decode_str(&spaced).decode_utf8();
                entry.key = key.map_err(|_| broken("has a key that is not UTF-8"))?.into_owned();
            }
        }
        Ok(page)
    }

    /// The object at `key`, or `None` if it is missing or access is denied. A HEAD response gives
    /// no reason, and S3 denies missing keys to those who may not list, so the listing reports the
    /// error.
    pub(super) async fn head(&self, key: &str) -> Result<Option<Entry>, Failure> {
        let is_answer = |status: &StatusCode| {
            status.is_success() || matches!(status.as_u16(), 400 | 401 | 403 | 404)
        };
        let response = self.call(Method::HEAD, &self.url_of(key), &[], is_answer).await?;
        if !response.status().is_success() {
            return Ok(None);
        }
        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let size = header("content-length").and_then(|length| length.parse().ok());
        Ok(Some(Entry {
            key: key.to_owned(),
            size: size.ok_or_else(|| "the store did not give the object's size".to_owned())?,
            e_tag: header("etag"),
            last_modified: header("last-modified").unwrap_or_default(),
        }))
    }

    /// Exactly the bytes of `range`, from the version that was listed.
    pub(super) async fn get(&self, entry: &Entry, range: Range<u64>) -> Result<Bytes, Failure> {
        if range.is_empty() {
            return Ok(Bytes::new());
        }
        let bytes = format!("bytes={}-{}", range.start, range.end - 1);
        let mut headers = vec![("range", bytes.as_str())];
        headers.extend(entry.e_tag.as_deref().map(|tag| ("if-match", tag)));
        let url = self.url_of(&entry.key);
        let response = self.call(Method::GET, &url, &headers, StatusCode::is_success).await?;
        if response.body().len() as u64 == range.end - range.start {
            Ok(response.into_body())
        } else {
            Err(Failure::Changed)
        }
    }

    fn url_of(&self, key: &str) -> String {
        // With unescaped slashes, `.` and `..` would be normalised to another key.
        let has_dots = key.split('/').any(|step| matches!(step, "." | ".."));
        let escaped = if has_dots { ESCAPED } else { ESCAPED_IN_PATH };
        format!("{}/{}", self.url, utf8_percent_encode(key, escaped))
    }

    async fn call(
        &self,
        method: Method,
        url: &str,
        headers: &[(&str, &str)],
        is_answer: impl Fn(&StatusCode) -> bool,
    ) -> Result<Response<Bytes>, Failure> {
        let mut request = request(method, url, headers)?;
        let credential = self.credentials.current().await?;
        if let Some(credential) = &credential {
            AwsAuthorizer::new(credential, "s3", &self.region)
                .with_request_payer(self.requester_pays)
                .try_authorize(&mut request, None)
                .map_err(|error| format!("cannot sign a request: {error}"))?;
        }
        let response = send(&self.client, request).await?;
        if is_answer(&response.status()) {
            Ok(response)
        } else {
            Err(self.failure_of(&response, credential.as_deref()))
        }
    }

    fn failure_of(
        &self,
        response: &Response<Bytes>,
        credential: Option<&AwsCredential>,
    ) -> Failure {
        let status = response.status();
        let body = String::from_utf8_lossy(response.body());
        if let Some(problem) = self.wrong_region(response, &body) {
            return Failure::Other(problem);
        }
        let secrets =
            credential.iter().flat_map(|it| [&it.secret_key].into_iter().chain(&it.token));
        let reason = reason(&body, &secrets.map(String::as_str).collect::<Vec<_>>());
        let or = |otherwise: &str| reason.clone().unwrap_or_else(|| otherwise.to_owned());
        match status {
            StatusCode::PRECONDITION_FAILED | StatusCode::RANGE_NOT_SATISFIABLE => Failure::Changed,
            StatusCode::FORBIDDEN | StatusCode::UNAUTHORIZED => {
                Failure::Forbidden(or("access was refused; check the AWS_* credentials"))
            }
            StatusCode::NOT_FOUND => or("there is no such bucket or object").into(),
            _ => or(&format!("the store answered {status}")).into(),
        }
    }

    fn wrong_region(&self, response: &Response<Bytes>, body: &str) -> Option<String> {
        let codes = [
            "PermanentRedirect",
            "AuthorizationHeaderMalformed",
            "IllegalLocationConstraintException",
            "InvalidRegion",
            "InvalidRegionName",
        ];
        let header = response.headers().get("x-amz-bucket-region");
        let named = header.and_then(|value| value.to_str().ok()).or(element(body, "Region"));
        let other = named.filter(|region| !region.is_empty() && *region != self.region);
        let is_wrong = response.status().is_redirection()
            || element(body, "Code").is_some_and(|code| codes.contains(&code))
            || (response.status() == StatusCode::BAD_REQUEST && other.is_some());
        let right = other.map_or("its region".to_owned(), dq_core::names::excerpt);
        is_wrong.then(|| format!("the bucket is not in {}; set AWS_REGION to {right}", self.region))
    }
}
