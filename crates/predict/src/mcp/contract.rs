//! The shape of the table of contracts, which built-in and declared ones share.

use unclobber_config::mcp::{self as declared, ToolEffect};
use unclobber_model::Dialect;

use super::action::{Action, Join};
use super::call::Call;
use super::locate::{self, Root};
use super::substitute::Count;
use crate::{Context, Prediction, shell};

pub struct Server {
    pub place: Place<'static>,
    /// The tools that change no file.
    pub reads: &'static [&'static str],
    /// The first that fits a call holds.
    pub writes: &'static [Contract<'static>],
}

/// How a server gets from a path argument to a file.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub root: Root<'a>,
    pub adds_extension: bool,
    /// Whether the server is known to write the predicted bytes and nothing else.
    pub is_exact: bool,
}

impl<'a> Place<'a> {
    pub const fn exact(root: Root<'a>) -> Self {
        Self { root, adds_extension: false, is_exact: true }
    }

    pub const fn approximate(root: Root<'a>) -> Self {
        Self { root, adds_extension: false, is_exact: false }
    }

    pub const fn adding_extension(self) -> Self {
        Self { adds_extension: true, ..self }
    }
}

pub struct Contract<'a> {
    tool: &'a str,
    /// See [`Call::meets`].
    when: &'a str,
    /// The argument with the path. `a/b` joins two, and an empty one stands for the open note.
    path: &'a str,
    action: Action<'a>,
}

/// One row of the table.
pub const fn tool<'a>(
    tool: &'a str,
    when: &'a str,
    path: &'a str,
    action: Action<'a>,
) -> Contract<'a> {
    Contract { tool, when, path, action }
}

impl Contract<'_> {
    pub fn fits(&self, tool: &str, call: &Call) -> bool {
        self.tool == tool && call.meets(self.when)
    }

    pub fn predict(&self, place: &Place, call: &Call) -> Prediction {
        match self.action {
            Action::Read => Prediction::default(),
            Action::Unknown => Prediction::opaque(),
            Action::Shell(key) => run(key, place, call).unwrap_or_else(Prediction::opaque),
            action => {
                let parts = self.path.split('/').filter_map(|key| call.text(key));
                let name = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
                let note = locate::note(&name, place, call);
                let mut prediction = action.predict(&note, call);
                prediction.opaque |= !place.is_exact || !note.is_certain;
                prediction
            }
        }
    }
}

/// A server's shell starts in the server's folder, wherever the session has gone since.
fn run(key: &str, place: &Place, call: &Call) -> Option<Prediction> {
    let start = locate::working_folder(place.root, call);
    let cwd = start.join(call.context.env.expand_tilde(call.text("cwd").unwrap_or_default()));
    let cwd = call.context.disk.resolve(&cwd);
    Some(shell::translate(call.text(key)?, Dialect::Bash, &Context { cwd: &cwd, ..*call.context }))
}

impl<'a> From<&'a declared::Contract> for Place<'a> {
    fn from(own: &'a declared::Contract) -> Self {
        let root = own.root.as_deref().map_or(Root::VaultOrAbsolute, Root::Folder);
        Self { adds_extension: own.adds_extension, ..Self::approximate(root) }
    }
}

impl<'a> From<&'a declared::Contract> for Contract<'a> {
    fn from(own: &'a declared::Contract) -> Self {
        let key = |set: &'a Option<String>, default| set.as_deref().unwrap_or(default);
        let content = key(&own.content, "content");
        let action = match own.effect {
            ToolEffect::Read => Action::Read,
            ToolEffect::Overwrite => Action::Overwrite(content),
            ToolEffect::Create => Action::Create(content),
            ToolEffect::Append => match own.heading.as_deref() {
                Some(heading) => Action::AppendSection { heading, content },
                None => Action::Append(content, Join::NewLine),
            },
            ToolEffect::Prepend => Action::Prepend(content, Join::NewLine),
            ToolEffect::ReplaceText => {
                Action::Substitute(key(&own.find, "old_text"), content, Count::One)
            }
            ToolEffect::Edit => Action::Edit,
            ToolEffect::Delete => Action::Delete,
            ToolEffect::Trash => Action::Trash,
            ToolEffect::Move => Action::MoveOver(key(&own.destination, "destination")),
            ToolEffect::Shell => Action::Shell(key(&own.content, "command")),
            ToolEffect::Unknown => Action::Unknown,
        };
        tool(&own.tool, "", key(&own.path, "path"), action)
    }
}
