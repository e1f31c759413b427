//! What a tool call asks for.

/// The shell that runs a command. They split words and expand patterns differently.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Bash,
    Zsh,
}
