//! What the `AWS_*` variables ask for. Nothing here makes a request.

use object_store::aws::AmazonS3ConfigKey;
use object_store::{ClientConfigKey, ClientOptions};

/// Where a container finds its credentials, if it is given only the path.
const CONTAINER_HOST: &str = "http://169.254.170.2";

/// Names and values. An empty variable counts as unset.
pub(super) struct Variables(Vec<(String, String)>);

/// Where the credentials come from.
#[derive(PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub(super) enum Provider<'a> {
    /// Requests are not signed.
    Anonymous,
    Keys {
        id: &'a str,
        secret: &'a str,
        token: Option<&'a str>,
    },
    WebIdentity {
        token_file: &'a str,
        role: &'a str,
    },
    Container {
        url: String,
        token: Option<ContainerToken>,
    },
    /// The machine's role, from the instance metadata address.
    Instance,
}

#[derive(PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub(super) enum ContainerToken {
    File(String),
    Text(String),
}

impl Variables {
    pub(super) fn from_environment() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self::new(std::env::vars_os().filter_map(text))
    }

    fn new(all: impl Iterator<Item = (String, String)>) -> Self {
        let of_aws =
            all.filter(|(name, value)| name.starts_with("AWS_") && !value.trim().is_empty());
        Self(of_aws.map(|(name, value)| (name, value.trim().to_owned())).collect())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn first_of(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.get(name))
    }

    pub(super) fn is_true(&self, name: &str) -> bool {
        let words = ["true", "1", "yes", "on"];
        self.get(name).is_some_and(|value| words.contains(&value.to_lowercase().as_str()))
    }

    pub(super) fn region(&self) -> &str {
        self.first_of(&["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or("us-east-1")
    }

    fn endpoint(&self) -> Option<&str> {
        self.first_of(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"])
    }

    /// The address of a bucket, with no slash at its end.
    pub(super) fn bucket_url(&self, bucket: &str) -> Result<String, String> {
        let region = self.region();
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err("AWS_REGION must be the name of a region, such as eu-west-1".into());
        }
        let endpoint = self.endpoint().map(|endpoint| endpoint.trim_end_matches('/'));
        let url = match (endpoint, self.is_true("AWS_VIRTUAL_HOSTED_STYLE_REQUEST")) {
            (Some(endpoint), true) => endpoint.to_owned(),
            (Some(endpoint), false) => format!("{endpoint}/{bucket}"),
            (None, true) => format!("https://{bucket}.s3.{region}.amazonaws.com"),
            (None, false) => format!("https://s3.{region}.amazonaws.com/{bucket}"),
        };
        web_address(&url, "AWS_ENDPOINT_URL").map(|url| url.trim_end_matches('/').to_owned())
    }

    /// Timeouts, proxies and the like.
    pub(super) fn client_options(&self) -> ClientOptions {
        let mut options = ClientOptions::new()
            .with_allow_http(self.endpoint().is_some())
            .with_config(ClientConfigKey::ConnectTimeout, "10s")
            .with_config(ClientConfigKey::ReadTimeout, "20s")
            .with_config(ClientConfigKey::Timeout, "10m");
        for (name, value) in &self.0 {
            if let Ok(AmazonS3ConfigKey::Client(key)) = name.to_lowercase().parse() {
                options = options.with_config(key, value);
            }
        }
        options
    }

    /// The first provider that is fully configured, in the order of AWS's own tools. An incomplete
    /// pair of variables is an error, and never falls back to the machine's role.
    pub(super) fn provider(&self) -> Result<Provider<'_>, String> {
        if self.is_true("AWS_SKIP_SIGNATURE") {
            return Ok(Provider::Anonymous);
        }
        let token = self.get("AWS_SESSION_TOKEN");
        if let Some((id, secret)) = self.pair("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")? {
            return Ok(Provider::Keys { id, secret, token });
        }
        let web_identity = self.pair("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN");
        if let Ok(Some((token_file, role))) = web_identity {
            return Ok(Provider::WebIdentity { token_file, role });
        }
        if let Some(container) = self.container()? {
            return Ok(container);
        }
        web_identity?;
        if token.is_some() {
            return Err(half("AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID"));
        }
        match self.get("AWS_EC2_METADATA_DISABLED") {
            Some(value) if value.eq_ignore_ascii_case("false") => Ok(Provider::Instance),
            _ => Err("there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                AWS_EC2_METADATA_DISABLED=false for the machine's role, or AWS_SKIP_SIGNATURE=true for a public bucket"
                .into()),
        }
    }

    fn container(&self) -> Result<Option<Provider<'_>>, String> {
        const PATH: &str = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
        const URL: &str = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
        const TOKEN: &str = "AWS_CONTAINER_AUTHORIZATION_TOKEN";
        const TOKEN_FILE: &str = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
        let file = self.get(TOKEN_FILE).map(|file| ContainerToken::File(file.to_owned()));
        let token = file.or(self.get(TOKEN).map(|text| ContainerToken::Text(text.to_owned())));
        let url = match (self.get(PATH), self.get(URL), &token) {
            (Some(path), ..) => {
                web_address(&format!("{CONTAINER_HOST}/{}", path.trim_start_matches('/')), PATH)?
            }
            (None, Some(url), Some(_)) => web_address(url, URL)?,
            (None, Some(_), None) => return Err(half(URL, &format!("{TOKEN_FILE} or {TOKEN}"))),
            (None, None, Some(ContainerToken::File(_))) => return Err(half(TOKEN_FILE, URL)),
            (None, None, Some(ContainerToken::Text(_))) => return Err(half(TOKEN, URL)),
            (None, None, None) => return Ok(None),
        };
        Ok(Some(Provider::Container { url, token }))
    }

    fn pair(&self, one: &str, other: &str) -> Result<Option<(&str, &str)>, String> {
        match (self.get(one), self.get(other)) {
            (Some(_), None) => Err(half(one, other)),
            (None, Some(_)) => Err(half(other, one)),
            (one, other) => Ok(one.zip(other)),
        }
    }
}

fn half(set: &str, unset: &str) -> String {
    format!("the credentials are incomplete: {set} is set without {unset}; set both, or neither")
}

/// `text` may hold a password, so a message names only the `variable` that it is from.
pub(super) fn web_address(text: &str, variable: &str) -> Result<String, String> {
    match reqwest::Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url.into()),
        _ => Err(format!("{variable} must be an address that starts with https:// or http://")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: (&str, &str) = ("AWS_ACCESS_KEY_ID", "id");
    const SECRET: (&str, &str) = ("AWS_SECRET_ACCESS_KEY", "secret");
    const SESSION: (&str, &str) = ("AWS_SESSION_TOKEN", "session");
    const IDENTITY: (&str, &str) = ("AWS_WEB_IDENTITY_TOKEN_FILE", "identity");
    const ROLE: (&str, &str) = ("AWS_ROLE_ARN", "role");
    const PATH: (&str, &str) = ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/task");
    const URL: (&str, &str) = ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://localhost:1/keys");
    const TOKEN: (&str, &str) = ("AWS_CONTAINER_AUTHORIZATION_TOKEN", "text");
    const TOKEN_FILE: (&str, &str) = ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "file");
    const MACHINE: (&str, &str) = ("AWS_EC2_METADATA_DISABLED", "false");

    fn variables(set: &[(&str, &str)]) -> Variables {
        Variables::new(set.iter().map(|(name, value)| ((*name).into(), (*value).into())))
    }

    #[test]
    fn the_machine_is_asked_only_when_that_is_all_that_is_set() {
        let all = [MACHINE, ID, SECRET, SESSION, IDENTITY, ROLE, PATH, URL, TOKEN, TOKEN_FILE];
        for subset in 0..1u32 << all.len() {
            let mut set = vec![("AWS_METADATA_ENDPOINT", "http://localhost:1")];
            set.extend((0..all.len()).filter(|bit| subset >> bit & 1 == 1).map(|bit| all[bit]));
            let asks_machine = variables(&set).provider() == Ok(Provider::Instance);
            assert_eq!(asks_machine, subset == 1, "{set:?}");
        }
    }

    #[test]
    fn half_of_a_pair_names_the_other_half() {
        for (set, unset) in [
            (ID, SECRET),
            (SECRET, ID),
            (SESSION, ID),
            (IDENTITY, ROLE),
            (ROLE, IDENTITY),
            (URL, TOKEN_FILE),
            (TOKEN, URL),
            (TOKEN_FILE, URL),
        ] {
            let problem = variables(&[set, (unset.0, ""), MACHINE]).provider().unwrap_err();
            assert!(
                problem.contains(&format!("{} is set without {}", set.0, unset.0)),
                "{problem}"
            );
        }
    }

    #[test]
    fn the_first_whole_provider_is_chosen() {
        let container = |url: &str, token| Provider::Container { url: url.into(), token };
        for (set, expected) in [
            (vec![("AWS_SKIP_SIGNATURE", "true"), ID], Provider::Anonymous),
            (
                vec![ID, ("AWS_SECRET_ACCESS_KEY", "secret\r"), SESSION, IDENTITY, ROLE],
                Provider::Keys { id: "id", secret: "secret", token: Some("session") },
            ),
            (
                vec![IDENTITY, ROLE, PATH],
                Provider::WebIdentity { token_file: "identity", role: "role" },
            ),
            (vec![ROLE, PATH, URL], container("http://169.254.170.2/v2/task", None)),
            (vec![URL, TOKEN], container(URL.1, Some(ContainerToken::Text("text".into())))),
            (
                vec![URL, TOKEN, TOKEN_FILE],
                container(URL.1, Some(ContainerToken::File("file".into()))),
            ),
        ] {
            assert_eq!(variables(&set).provider(), Ok(expected));
        }
    }

    #[test]
    fn a_bucket_is_in_its_region_or_at_the_endpoint() {
        let url = |set: &[(&str, &str)]| variables(set).bucket_url("b");
        assert_eq!(url(&[]).unwrap(), "https://s3.us-east-1.amazonaws.com/b");
        let regions = [("AWS_DEFAULT_REGION", "us-west-2"), ("AWS_REGION", "eu-west-1")];
        assert_eq!(url(&regions).unwrap(), "https://s3.eu-west-1.amazonaws.com/b");
        assert_eq!(url(&[("AWS_ENDPOINT_URL", "http://store:9/")]).unwrap(), "http://store:9/b");
        assert!(url(&[("AWS_REGION", "EU (Ireland)")]).unwrap_err().contains("AWS_REGION"));
        assert!(url(&[("AWS_ENDPOINT_URL", "store:9")]).unwrap_err().contains("AWS_ENDPOINT_URL"));
    }
}
