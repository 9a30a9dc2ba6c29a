//! Where and when a suite's result is sent. Sending it is left to the caller.

use std::fmt;
use std::time::Duration;

use crate::report::{Report, Status};

/// One entry of a suite's `notify`.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "alert")]
pub struct Notification {
    /// What is at the address.
    pub service: Service,
    /// As written, so perhaps with `${env.NAME}`. It is a secret.
    pub address: String,
    /// Which runs send an alert.
    pub when: When,
    /// Whether cells of the table may be sent.
    pub examples: bool,
    /// How long each attempt may take.
    pub timeout: Duration,
    /// The file and line that it is written on, by which messages refer to it.
    pub origin: String,
}

/// What receives an alert.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Service {
    /// An incoming webhook of Slack.
    Slack,
    /// Anything that takes JSON.
    Webhook,
}

/// Which runs send an alert.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// Those that end in a warning, a failure or an error.
    #[default]
    Failure,
    /// Those whose status is not that of the run before. The first run is compared with a success.
    Change,
    /// All.
    Always,
}

impl Notification {
    /// Alerts on failures, with no examples.
    pub fn new(service: Service, address: impl Into<String>) -> Self {
        let (address, timeout) = (address.into(), Duration::from_secs(5));
        Self {
            service,
            address,
            when: When::Failure,
            examples: false,
            timeout,
            origin: "notify".into(),
        }
    }

    /// Whether `report` is to be sent.
    pub fn is_due(&self, report: &Report) -> bool {
        match self.when {
            When::Failure => report.status() != Status::Success,
            When::Change => {
                !report.is_trial
                    && report.status() != report.previous_status.unwrap_or(Status::Success)
            }
            When::Always => true,
        }
    }
}

impl fmt::Debug for Notification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} on {:?} ({})", self.service, self.when, self.origin)
    }
}
