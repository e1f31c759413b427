//! The call to explain, from wherever it comes.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context as _, anyhow, bail};
use clap::error::ErrorKind;
use unclobber_base::{Env, quote, text};
use unclobber_engine::Situation;
use unclobber_hosts::{DEFAULT, Decoded, Host, Incoming, MAX_PAYLOAD_BYTES};
use unclobber_journal::Store;
use unclobber_model::{Action, Call, Caller, Event, Phase};

use super::Args;
use crate::commands::inspect::log::{self, Found};

pub struct Subject {
    host: &'static dyn Host,
    caller: Caller,
    pub call: Call,
    pub logged: Option<Found>,
    /// Whether `call` has its whole input. The log keeps little of it.
    pub is_whole: bool,
    /// What the reader should know about how the call was judged.
    pub notes: Vec<String>,
}

impl Subject {
    pub fn of(args: &Args, env: &Env) -> anyhow::Result<Self> {
        let store = Store::new(env);
        let source = args.source.as_deref().filter(|source| *source != Path::new("-"));
        let mut subject = match (&args.command, source) {
            (Some(command), _) => {
                let (host, caller) =
                    unclobber_hosts::surrounding().unwrap_or((args.host, Caller::default()));
                Self::of_call(host, caller, host.shell_call(command))
            }
            (None, Some(source)) => match as_id(source) {
                Some(id) => Self::of_entry(log::find(&store, id)?),
                None => std::fs::File::open(source)
                    .map_err(Into::into)
                    .and_then(|file| Self::read(args.host, file))
                    .with_context(|| quote::shown(source))?,
            },
            (None, None) if args.source.is_none() && io::stdin().is_terminal() => {
                let usage = "give a payload file, a log entry's id, or --command TEXT\n";
                clap::Error::raw(ErrorKind::MissingRequiredArgument, usage).exit()
            }
            (None, None) => Self::read(args.host, io::stdin())?,
        };
        let named = args.project.as_deref().map(|folder| {
            folder.canonicalize().with_context(|| format!("--project {}", quote::shown(folder)))
        });
        let of_session = || {
            let presence = store.session(subject.caller.session.as_ref()?).presence()?;
            Some(presence.projects.first()?.to_path_buf())
        };
        let launch_dir = named.transpose()?.or(subject.caller.launch_dir.clone());
        subject.caller.launch_dir = launch_dir.or_else(of_session);
        let is_remembered = |id: &String| store.session(id).ledger(None).exists();
        if subject.is_whole && !subject.caller.session.as_ref().is_some_and(is_remembered) {
            let note = "The call belongs to no session that the guards remember. In one, `unseen` \
                applies too, and the session may shrink or delete its own files.";
            subject.notes.push(note.into());
        }
        Ok(subject)
    }

    /// Each guard starts from a situation of its own.
    pub fn situation(&self, env: &Env) -> Situation {
        Situation::new(env.clone(), self.host, &self.caller)
    }

    fn of_call(host: &'static dyn Host, caller: Caller, call: Call) -> Self {
        Self { host, caller, call, logged: None, is_whole: true, notes: Vec::new() }
    }

    fn read(host: &'static dyn Host, source: impl Read) -> anyhow::Result<Self> {
        let mut bytes = Vec::new();
        source.take(MAX_PAYLOAD_BYTES).read_to_end(&mut bytes)?;
        let decoded = host
            .decode(text::decode(&bytes).as_bytes(), Phase::BeforeCall)
            .map_err(|error| anyhow!("{error}. The guards deny a call that they cannot read"))?;
        let Incoming { caller, event } = match decoded {
            Decoded::Own(incoming) => *incoming,
            Decoded::Foreign(host) => {
                bail!(
                    "this payload is from {host}, and guards that are registered for another agent let it pass. See --host"
                )
            }
        };
        let (call, has_run) = match event {
            Event::BeforeCall(call) => (call, false),
            Event::AfterCall(call, _) => (call, true),
            _ => bail!("this payload is not about one call"),
        };
        let mut subject = Self::of_call(host, caller, call);
        if has_run {
            let note = "The payload is from after the call. It is judged as if it were yet to run.";
            subject.notes.push(note.into());
        }
        Ok(subject)
    }

    fn of_entry(found: Found) -> Self {
        let entry = &found.entry;
        let command = entry.command.as_deref().unwrap_or_default();
        let mut hosts = unclobber_hosts::ALL.iter().copied();
        let host = hosts.find(|host| host.shell_call("").tool == entry.tool).unwrap_or(DEFAULT);
        let call = host.call(&entry.tool, host.shell_call(command).arguments);
        let is_shell = matches!(call.action, Action::Shell { .. });
        let (is_whole, note) = match entry.command.as_deref().filter(|_| is_shell) {
            _ if entry.tool.is_empty() => (false, "This entry is not about a call."),
            None => (false, "The log keeps no file contents, so the call cannot be judged again."),
            Some(command) if command.contains("***") || command.ends_with(" …") => (
                false,
                "The log holds this command masked or cut, so it cannot be judged again. \
                    Give the whole of it to --command.",
            ),
            Some(_) => (true, "The command was judged again, on the files as they are now."),
        };
        let caller = Caller {
            session: Some(entry.session.clone()).filter(|id| !id.is_empty()),
            cwd: entry.cwd.as_ref().map(Into::into),
            ..Caller::default()
        };
        let call = if is_whole { call } else { Call { tool: call.tool, ..Call::default() } };
        let mut notes = vec![note.to_owned()];
        if is_whole && entry.cwd.is_none() {
            notes.push("The entry names no folder, so the working folder stands in.".into());
        }
        Self { host, caller, call, logged: Some(found), is_whole, notes }
    }
}

/// A file of the same name wins.
fn as_id(source: &Path) -> Option<&str> {
    let is_id = |text: &&str| *text == log::LAST || text.bytes().all(|c| c.is_ascii_hexdigit());
    source.to_str().filter(is_id).filter(|_| !source.exists())
}
