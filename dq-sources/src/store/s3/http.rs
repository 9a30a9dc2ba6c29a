//! Sending a request with retries, and describing its failure.

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{Method, Response, StatusCode};
use object_store::client::{HttpClient, HttpErrorKind, HttpRequest, HttpRequestBody};

pub(super) const RETRIES: usize = 5;
/// No new attempt at a request starts after this.
pub(super) const RETRY_TIMEOUT: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// Why a request failed. The text holds no secret.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The object is not the one that was listed.
    Changed,
    Forbidden(String),
    Other(String),
}

impl Failure {
    pub(crate) fn into_problem(self) -> String {
        match self {
            Self::Changed => "it changed while it was being read".into(),
            Self::Forbidden(problem) | Self::Other(problem) => problem,
        }
    }
}

impl From<String> for Failure {
    fn from(problem: String) -> Self {
        Self::Other(problem)
    }
}

pub(super) fn request(
    method: Method,
    url: &str,
    headers: &[(&str, &str)],
) -> Result<HttpRequest, Failure> {
    let mut builder = http::Request::builder().method(method).uri(url);
    for (name, value) in headers {
        builder = builder.header(*name, *value);
    }
    let request = builder.body(HttpRequestBody::empty());
    request.map_err(|error| format!("cannot make a request: {error}").into())
}

/// Sends `request`, and returns the whole response once its status is final or the retries run out.
pub(super) async fn send(
    client: &HttpClient,
    request: HttpRequest,
) -> Result<Response<Bytes>, Failure> {
    let start = Instant::now();
    let mut retries = 0;
    loop {
        let attempt = async {
            let (head, body) = client.execute(request.clone()).await?.into_parts();
            body.bytes().await.map(|body| Response::from_parts(head, body))
        };
        let answer = attempt.await;
        let is_final = answer.as_ref().is_ok_and(|response| {
            let busy = [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS];
            !response.status().is_server_error() && !busy.contains(&response.status())
        });
        if is_final || retries == RETRIES || start.elapsed() > RETRY_TIMEOUT {
            return answer.map_err(|error| match error.kind() {
                HttpErrorKind::Timeout => Failure::Other(
                    "the store did not answer in time; check it, or set AWS_READ_TIMEOUT".into(),
                ),
                _ => format!("the request failed: {}", root_cause(&error)).into(),
            });
        }
        tokio::time::sleep(FIRST_PAUSE * (1 << retries)).await;
        retries += 1;
    }
}

pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let deepest = std::iter::successors(Some(error), |error| error.source()).last();
    deepest.unwrap_or(error).to_string()
}

/// The text of the first element called `name`.
pub(super) fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0)
}

/// The message and the code in an error response. The rest may echo the request, so it is not
/// shown.
pub(super) fn reason(body: &str, secrets: &[&str]) -> Option<String> {
    let message = element(body, "Message")?.trim_end_matches('.');
    let mut reason = format!("{message} ({})", element(body, "Code")?);
    // A shorter secret is a dummy for a local store, and hiding it would also hide ordinary words.
    for secret in secrets.iter().filter(|secret| secret.len() >= 8) {
        reason = reason.replace(secret, "***");
    }
    Some(reason)
}
