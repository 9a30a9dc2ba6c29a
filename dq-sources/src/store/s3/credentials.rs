//! Getting credentials from the one provider that was chosen.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use http::{HeaderValue, Method};
use object_store::RetryConfig;
use object_store::aws::{
    AmazonS3Builder, AmazonS3ConfigKey as Setting, AwsCredential, AwsCredentialProvider,
};
use object_store::client::{HttpClient, HttpConnector, ReqwestConnector};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::http::{Failure, RETRIES, RETRY_TIMEOUT, reason, request, root_cause, send};
use super::settings::{ContainerToken, Provider, Variables, web_address};

/// Credentials are fetched again when they will expire within this time.
const RENEWAL_MARGIN: TimeDelta = TimeDelta::minutes(1);

pub(super) enum Credentials {
    Anonymous,
    Fixed(Arc<AwsCredential>),
    Library {
        provider: AwsCredentialProvider,
        origin: &'static str,
    },
    /// object_store takes a container's token only from a file, and CloudShell gives it as text.
    Container(Container),
}

pub(super) struct Container {
    client: HttpClient,
    url: String,
    token: Option<ContainerToken>,
    current: Mutex<Option<(Arc<AwsCredential>, DateTime<Utc>)>>,
}

impl Credentials {
    pub(super) fn new(variables: &Variables) -> Result<Self, String> {
        // If the library read the environment itself, it would fall back to the instance metadata
        // address whenever nothing else was complete. So it is given exactly one provider.
        let retry = RetryConfig {
            max_retries: RETRIES,
            retry_timeout: RETRY_TIMEOUT,
            ..Default::default()
        };
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name("unused")
            .with_region(variables.region())
            .with_client_options(variables.client_options())
            .with_retry(retry);
        let origin = match variables.provider()? {
            Provider::Anonymous => return Ok(Self::Anonymous),
            Provider::Keys { id, secret, token } => {
                return Ok(Self::Fixed(Arc::new(AwsCredential {
                    key_id: id.to_owned(),
                    secret_key: secret.to_owned(),
                    token: token.map(str::to_owned),
                })));
            }
            Provider::Container { url, token } => {
                let options = variables.client_options().with_allow_http(true);
                let client = ReqwestConnector::default().connect(&options);
                let client = client.map_err(|error| root_cause(&error))?;
                return Ok(Self::Container(Container { client, url, token, current: None.into() }));
            }
            Provider::WebIdentity { token_file, role } => {
                builder = builder
                    .with_config(Setting::WebIdentityTokenFile, token_file)
                    .with_config(Setting::RoleArn, role);
                if let Some(name) = variables.get("AWS_ROLE_SESSION_NAME") {
                    builder = builder.with_config(Setting::RoleSessionName, name);
                }
                if let Some(url) = variables.get("AWS_ENDPOINT_URL_STS") {
                    let url = web_address(url, "AWS_ENDPOINT_URL_STS")?;
                    builder = builder.with_config(Setting::StsEndpoint, url);
                }
                "the web identity"
            }
            Provider::Instance => {
                let names = ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_ENDPOINT"];
                if let Some(url) = variables.first_of(&names) {
                    let url = web_address(url, names[0])?;
                    builder = builder.with_metadata_endpoint(url.trim_end_matches('/'));
                }
                if variables.is_true("AWS_IMDSV1_FALLBACK") {
                    builder = builder.with_imdsv1_fallback();
                }
                "the machine's role"
            }
        };
        let store = builder.build().map_err(|error| root_cause(&error))?;
        Ok(Self::Library { provider: store.credentials().clone(), origin })
    }

    /// What to sign the next request with, if it is to be signed.
    pub(super) async fn current(&self) -> Result<Option<Arc<AwsCredential>>, Failure> {
        let credential = match self {
            Self::Anonymous => return Ok(None),
            Self::Fixed(credential) => credential.clone(),
            Self::Container(container) => container.current().await.map_err(|problem| {
                format!("cannot get the credentials of the container: {problem}")
            })?,
            Self::Library { provider, origin } => {
                provider.get_credential().await.map_err(|error| {
                    let cause = root_cause(&error);
                    let without_body = || cause.split(": ").take(2).collect::<Vec<_>>().join(": ");
                    let cause = reason(&cause, &[]).unwrap_or_else(without_body);
                    format!("cannot get the credentials of {origin}: {cause}")
                })?
            }
        };
        // The signer panics on these.
        let is_unfit = |text: &String| !text.is_ascii() || HeaderValue::from_str(text).is_err();
        if is_unfit(&credential.key_id) || credential.token.iter().any(is_unfit) {
            let problem = "the key's ID or the session token holds a line break or another \
                character that cannot be sent; copy it again";
            return Err(problem.to_owned().into());
        }
        Ok(Some(credential))
    }
}

impl Container {
    async fn current(&self) -> Result<Arc<AwsCredential>, String> {
        let mut current = self.current.lock().await;
        match &*current {
            Some((credential, expiry)) if *expiry > Utc::now() + RENEWAL_MARGIN => {
                Ok(credential.clone())
            }
            _ => Ok(current.insert(self.fetch().await?).0.clone()),
        }
    }

    async fn fetch(&self) -> Result<(Arc<AwsCredential>, DateTime<Utc>), String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Answer {
            access_key_id: String,
            secret_access_key: String,
            token: Option<String>,
            expiration: Option<DateTime<Utc>>,
        }
        let token = match &self.token {
            // The file is replaced from time to time.
            Some(ContainerToken::File(path)) => Some(
                std::fs::read_to_string(path)
                    .map_err(|error| format!("cannot read {path}: {error}"))?,
            ),
            Some(ContainerToken::Text(text)) => Some(text.clone()),
            None => None,
        };
        let headers = Vec::from_iter(token.as_ref().map(|token| ("authorization", token.trim())));
        let response =
            async { send(&self.client, request(Method::GET, &self.url, &headers)?).await };
        let response = response.await.map_err(Failure::into_problem)?;
        if !response.status().is_success() {
            return Err(format!("its endpoint answered {}", response.status()));
        }
        // The parser's own message could quote a key.
        let answer: Answer = serde_json::from_slice(response.body())
            .map_err(|_| "its endpoint's answer holds none".to_owned())?;
        let credential = AwsCredential {
            key_id: answer.access_key_id,
            secret_key: answer.secret_access_key,
            token: answer.token,
        };
        Ok((Arc::new(credential), answer.expiration.unwrap_or(DateTime::<Utc>::MAX_UTC)))
    }
}
