//! Posting JSON, with a bounded number of attempts.

use std::time::{Duration, SystemTime};

use reqwest::blocking::{Client, Response};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{StatusCode, Url, redirect};

/// The pauses between attempts, unless the server asks for longer ones.
const BACKOFF: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(1)];

/// If a server asks for a longer wait, delivery is given up.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(30);

/// The error shows neither the address, which is a secret, nor the response, which may echo it.
pub(super) fn post(address: &str, body: String, timeout: Duration) -> Result<(), String> {
    let url =
        Url::parse(address.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("its address is not one that starts with https:// or http://")?;
    dq_connect::install_cryptography();
    // A redirect would send the report somewhere that the user did not name.
    let client = Client::builder()
        .timeout(timeout)
        .redirect(redirect::Policy::none())
        .user_agent(concat!("dq/", env!("CARGO_PKG_VERSION")));
    let client =
        client.build().map_err(|_| "cannot set up TLS; install the system's CA certificates")?;
    let mut pauses = BACKOFF.into_iter();
    loop {
        let (problem, asked) = match client
            .post(url.clone())
            .header(CONTENT_TYPE, "application/json")
            .body(body.clone())
            .send()
        {
            Ok(answer) if answer.status().is_success() => return Ok(()),
            Ok(answer) if is_transient(answer.status()) => {
                (format!("the server answered {}", answer.status()), retry_after(&answer))
            }
            Ok(answer) => {
                return Err(format!("the server answered {}; check the address", answer.status()));
            }
            Err(error) if error.is_timeout() => {
                (format!("the server did not answer within {} s", timeout.as_secs_f64()), None)
            }
            Err(error) if error.is_connect() => {
                ("no connection could be made, or its certificate is not trusted".to_owned(), None)
            }
            Err(_) => ("the connection was lost".to_owned(), None),
        };
        match pauses.next().map(|pause| pause.max(asked.unwrap_or_default())) {
            Some(pause) if pause <= MAX_RETRY_DELAY => std::thread::sleep(pause),
            Some(pause) => {
                return Err(format!("{problem}, and asked for a wait of {} s", pause.as_secs()));
            }
            None => {
                return Err(format!("{problem}, in the last of {} attempts", BACKOFF.len() + 1));
            }
        }
    }
}

fn is_transient(status: StatusCode) -> bool {
    status.is_server_error()
        || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
}

/// The header holds either seconds or an HTTP date.
fn retry_after(answer: &Response) -> Option<Duration> {
    let text = answer.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}
