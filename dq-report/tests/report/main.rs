//! Tests of the views and of alerts.

#[cfg(feature = "alerts")]
mod alerts;
mod profiles;
mod reports;
