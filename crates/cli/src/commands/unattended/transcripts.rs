use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::builder::PossibleValuesParser;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use unclobber_base::{Env, env, path, quote, text};
use unclobber_hosts::transcript::{self, Event, Reader, Record, Speaker, find};
use unclobber_jobs::job::SINCE_VAR;
use unclobber_journal::mask::{self, KnownSecrets};

use super::tell;
use unclobber_journal::when;

const EXAMPLES: &str = "\
Examples:
  unclobber transcripts --since 28h | claude -p 'List the decisions that were made'
  unclobber transcripts --since 2027-01-01 --host codex --project ~/code/app";

/// Print recent Claude Code and Codex conversations, without tool calls or credentials
#[derive(Default, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Transcripts, or folders of them [default: all of both hosts]
    paths: Vec<PathBuf>,
    /// A length of time such as 28h or 7d, or a date [default: 24h, or in a job its step's window,
    /// unless paths are given]
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Timestamp>,
    /// Only this host's conversations
    #[arg(long, value_parser = host_names())]
    host: Option<String>,
    /// Only conversations in this folder or below it
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print each message as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn host_names() -> PossibleValuesParser {
    PossibleValuesParser::new(transcript::ALL.iter().map(|host| host.name()))
}

impl Args {
    pub fn of_host(host: &str) -> Self {
        Self { host: Some(host.into()), ..Self::default() }
    }
}

/// How the reading went.
#[derive(Default)]
pub struct Read {
    /// How many transcripts there are, of any age.
    pub files: usize,
    pub bad_lines: usize,
    pub problems: Vec<String>,
}

/// The last success of the job's step that runs this, or else a day ago.
pub fn window_start() -> Timestamp {
    let given = env::var(SINCE_VAR).and_then(|time| time.parse().ok());
    given.unwrap_or_else(|| Timestamp::now() - SignedDuration::from_hours(24))
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let read = print(args, env, BufWriter::with_capacity(64 << 10, io::stdout().lock()))?;
    read.problems.iter().for_each(|problem| tell(problem));
    if read.bad_lines > 0 {
        tell(&format!("skipped {}", text::count(read.bad_lines, "bad line")));
    }
    Ok(u8::from(!read.problems.is_empty()).into())
}

pub fn print(args: Args, env: &Env, out: impl Write) -> anyhow::Result<Read> {
    let is_chosen = |name: &str| args.host.as_ref().is_none_or(|chosen| chosen == name);
    let hosts: Vec<_> = transcript::ALL.iter().filter(|host| is_chosen(host.name())).collect();
    let (mut starts, mut since) = (args.paths, args.since);
    for path in &starts {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    }
    if starts.is_empty() {
        starts.extend(hosts.iter().map(|host| host.transcript_folder(env)));
        since = since.or_else(|| Some(window_start()));
    }
    let mut files = Vec::new();
    for start in &starts {
        files.extend(find(start)?);
    }
    let mut read = Read { files: files.len(), ..Read::default() };
    files.retain(|file| !file.is_subagent() && Timestamp::try_from(file.modified).ok() >= since);
    files.sort_by_key(|file| file.modified);

    let mut printer = Printer {
        out,
        hosts: hosts.iter().map(|host| host.name()).collect(),
        since,
        project: args.project.map(std::path::absolute).transpose()?.map(|dir| path::resolve(&dir)),
        json: args.json,
        zone: TimeZone::system(),
        session: None,
        printed: HashSet::new(),
        secrets: HashMap::new(),
    };
    for file in &files {
        match File::open(&file.path) {
            Ok(source) => read.bad_lines += printer.print_file(source)?,
            Err(error) => {
                read.problems.push(format!("cannot read {}: {error}", file.path.display()))
            }
        }
    }
    printer.out.flush()?;
    Ok(read)
}

struct Printer<W> {
    out: W,
    hosts: Vec<&'static str>,
    since: Option<Timestamp>,
    project: Option<PathBuf>,
    json: bool,
    zone: TimeZone,
    /// The session whose heading was printed last.
    session: Option<String>,
    /// The ids of the lines printed, which a forked session repeats.
    printed: HashSet<String>,
    /// The values in the env files around each conversation's folder.
    secrets: HashMap<PathBuf, KnownSecrets>,
}

impl<W: Write> Printer<W> {
    /// Returns the number of bad lines.
    fn print_file(&mut self, file: File) -> io::Result<usize> {
        let mut reader = Reader::new(file);
        while let Some(record) = reader.next_record()? {
            let mut said = record.events.iter().filter_map(as_message).peekable();
            if said.peek().is_some() && self.wants(&record) {
                said.try_for_each(|(speaker, text)| self.print(&record, speaker, text))?;
            }
        }
        Ok(reader.bad_lines())
    }

    fn wants(&mut self, record: &Record) -> bool {
        record.agent.is_none()
            && self.hosts.contains(&record.host.name())
            && record.time >= self.since
            && self.project.as_ref().is_none_or(|dir| Path::new(&*record.cwd).starts_with(dir))
            && record.id.as_ref().is_none_or(|id| self.printed.insert(id.to_string()))
    }

    fn print(&mut self, record: &Record, speaker: &str, text: &str) -> io::Result<()> {
        let folder = PathBuf::from(&*record.cwd);
        let secrets =
            self.secrets.entry(folder).or_insert_with_key(|it| KnownSecrets::in_folder(it));
        let text = &*mask::credentials(&secrets.replace(text));
        let Record { host, session, cwd, time, .. } = record;
        if self.json {
            let message = serde_json::json!({
                "host": host.title(),
                "session": session,
                "cwd": cwd,
                "time": time.map(|time| time.to_string()),
                "speaker": speaker,
                "text": text,
            });
            return writeln!(self.out, "{message}");
        }
        if self.session.as_deref() != Some(session) {
            self.session = Some(session.to_string());
            let heading = format!("{} session {session} in {cwd}", host.title());
            writeln!(self.out, "# {}\n", quote::printable(&heading))?;
        }
        let time = time.map(|time| self.zone.to_datetime(time).strftime(", %F %R").to_string());
        writeln!(self.out, "{speaker}{}:", time.unwrap_or_default())?;
        // Indented, so that no message can pass for a heading or for the other speaker.
        for line in text.trim_end().lines() {
            self.out.write_all(if line.is_empty() { b"" } else { b"  " })?;
            crate::output::write_line(&mut self.out, line)?;
        }
        writeln!(self.out)
    }
}

fn as_message<'a>(event: &'a Event) -> Option<(&'static str, &'a str)> {
    match event {
        Event::Said(Speaker::User, text) => Some(("user", text)),
        Event::Said(Speaker::Model, text) => Some(("assistant", text)),
        _ => None,
    }
}
