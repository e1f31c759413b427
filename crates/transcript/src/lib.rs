//! Reads Claude Code and Codex transcripts. No hook links this crate.
