//! Unattended runs. No hook links this crate.
