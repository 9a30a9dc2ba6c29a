//! Tests of profiles, drift and suggestions, on tables in memory.

mod drift;
mod profiles;
mod suggestions;
