use std::ffi::OsString;
use std::io;
use std::path::{PathBuf, absolute};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use unclobber_base::path::resolve;
use unclobber_base::{Env, quote};
use unclobber_jobs::Supervisor;
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::lock::{HELD_VAR, LockError};
use unclobber_journal::{Store, mask};

use crate::commands::unattended::tell;

/// `EX_TEMPFAIL`, which few commands use themselves.
const STILL_LOCKED: u8 = 75;

/// Run a command while no other session writes a shared file
///
/// The lock is freed when its holder ends, however it ends. The exit code is the command's, 75 if
/// the wait ran out, and 126 or 127 if the command could not be started.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  unclobber lock limits.json -- sh -c 'jq \".used += 1\" limits.json > next && mv next limits.json'"
)]
pub struct Args {
    /// The shared file, which need not exist
    path: PathBuf,
    /// How long to wait for the lock: seconds, or a span such as 5m
    #[arg(long, default_value = "60", value_parser = span)]
    wait: Duration,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn span(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let spelled = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    seconds
        .or_else(spelled)
        .ok_or_else(|| "expected seconds, or a span such as 30s or 5m".to_owned())
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let (store, path) = (Store::new(env), resolve(&absolute(&args.path)?));
    let words: Vec<_> =
        args.command.iter().map(|word| quote::word(&word.to_string_lossy()).into_owned()).collect();
    let command = mask::command(&words.join(" "));
    let started = Instant::now();
    let waiting = |holder: &str| {
        tell(&format!("waiting for {}, which is locked by {holder}", quote::shown(&path)))
    };
    let (code, outcome) = match store.lock(&path, &format!("`{command}`"), args.wait, waiting) {
        Ok(lock) => {
            let waited = started.elapsed();
            let mut child = Command::new(&args.command[0]);
            child.args(&args.command[1..]).env(HELD_VAR, lock.held_var());
            // Were a signal to end this process first, the command would write on without the lock.
            let code = match Supervisor::new()?.run(&mut child, None) {
                Ok(ending) => ending.code(),
                Err(error) => {
                    tell(&format!("cannot run {}: {error}", words[0]));
                    if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
                }
            };
            let held = started.elapsed() - waited;
            (code, format!("held for {held:.1?} after waiting {waited:.1?}; exit code {code}"))
        }
        Err(busy @ LockError::Busy { .. }) => {
            tell(&format!("{busy}; the command was not run"));
            (STILL_LOCKED, busy.to_string())
        }
        Err(error) => return Err(error.into()),
    };
    let entry = Entry::new(Kind::Lock, "unclobber", outcome).with_paths([&path]);
    if let Err(error) = store.log(&Entry { rule: "locked".into(), command: Some(command), ..entry })
        && !error.is_refusal()
    {
        tell(&format!("cannot write the log: {error}"));
    }
    Ok(code.into())
}
