//! The connection to one bucket, set up from the `AWS_*` variables.

use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use dq_connect::variable;
use dq_core::{Error, Result};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Setting};
use object_store::{ClientConfigKey, RetryConfig};
use tokio::runtime::Runtime;

const CONNECT_TIMEOUT: &str = "10s";
/// How long the store may be silent.
const READ_TIMEOUT: &str = "20s";
/// No new attempt at a request starts after this.
const RETRY_TIMEOUT: Duration = Duration::from_secs(15);
const RETRIES: usize = 5;

pub(super) struct Bucket {
    pub(super) store: AmazonS3,
    /// The first failure. After one, no other object is worth waiting for.
    pub(super) failure: OnceLock<Error>,
}

impl Bucket {
    pub(super) fn connect(name: &str) -> Result<Self> {
        dq_connect::install_cryptography();
        let place = format!("s3://{name}");
        let retry = RetryConfig {
            max_retries: RETRIES,
            retry_timeout: RETRY_TIMEOUT,
            ..RetryConfig::default()
        };
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(name).with_retry(retry);
        let endpoint = variable("AWS_ENDPOINT_URL_S3")
            .or_else(|| builder.get_config_value(&Setting::Endpoint));
        let defaults = [
            ("AWS_CONNECT_TIMEOUT", ClientConfigKey::ConnectTimeout, CONNECT_TIMEOUT),
            ("AWS_READ_TIMEOUT", ClientConfigKey::ReadTimeout, READ_TIMEOUT),
            ("AWS_TIMEOUT", ClientConfigKey::Timeout, "10m"),
            (
                "AWS_ALLOW_HTTP",
                ClientConfigKey::AllowHttp,
                if endpoint.is_some() { "true" } else { "false" },
            ),
        ];
        for (_, key, value) in defaults.into_iter().filter(|(name, ..)| variable(name).is_none()) {
            builder = builder.with_config(Setting::Client(key), value);
        }
        builder = endpoint.into_iter().fold(builder, AmazonS3Builder::with_endpoint);

        // With nothing else to go by, the library would ask the cloud's metadata address.
        let ways = [
            Setting::AccessKeyId,
            Setting::WebIdentityTokenFile,
            Setting::ContainerCredentialsRelativeUri,
            Setting::ContainerCredentialsFullUri,
            Setting::MetadataEndpoint,
        ];
        let is = |value: Option<String>, word: &str| {
            value.is_some_and(|value| value.eq_ignore_ascii_case(word))
        };
        let has_a_way = ways
            .iter()
            .any(|way| builder.get_config_value(way).is_some_and(|value| !value.is_empty()))
            || is(variable("AWS_SKIP_SIGNATURE"), "true")
            || is(variable("AWS_EC2_METADATA_DISABLED"), "false");
        if !has_a_way {
            return Err(Error::server(
                place,
                "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                AWS_EC2_METADATA_DISABLED=false for the machine's role, or AWS_SKIP_SIGNATURE=true for a public bucket",
            ));
        }
        let store = builder.build().map_err(|error| Error::server(place, explained(&error)))?;
        Ok(Self { store, failure: OnceLock::new() })
    }

    /// Runs a `request` about the object or prefix called `name`.
    pub(super) fn wait<T>(
        &self,
        name: &str,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<T> {
        static RUNTIME: LazyLock<Result<Runtime>> = LazyLock::new(|| {
            let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
            runtime.map_err(|error| Error::io("start a connection", error))
        });
        self.failure.get().cloned().map_or(Ok(()), Err)?;
        RUNTIME.as_ref().map_err(Clone::clone)?.block_on(request).map_err(|error| {
            let error = match error {
                object_store::Error::Precondition { .. } => crate::input::changed(name),
                other => Error::server(name, explained(&other)),
            };
            self.failure.get_or_init(|| error).clone()
        })
    }
}

/// A refusal's body can echo the key and the token of the request, so only two of its fields are shown.
fn explained(error: &object_store::Error) -> String {
    let whole = error.to_string();
    let field = |name: &str| Some(whole.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    let deepest =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source()).last();
    let mut problem = match (field("Code"), field("Message"), error) {
        (Some(code), Some(message), _) => format!("{} ({code})", message.trim_end_matches('.')),
        (.., object_store::Error::NotFound { .. }) => {
            "there is no such bucket or object".to_owned()
        }
        (
            ..,
            object_store::Error::PermissionDenied { .. }
            | object_store::Error::Unauthenticated { .. },
        ) => "access was refused; check the AWS_* credentials".to_owned(),
        _ if whole.contains("timed out") => {
            "the store did not answer in time; check it, or set AWS_READ_TIMEOUT".to_owned()
        }
        _ => format!(
            "the request failed: {}",
            dq_core::names::excerpt(&deepest.map_or(whole.clone(), ToString::to_string))
        ),
    };
    for secret in ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
        .into_iter()
        .filter_map(variable)
        .filter(|secret| secret.len() >= 8)
    {
        problem = problem.replace(&secret, "***");
    }
    problem
}
