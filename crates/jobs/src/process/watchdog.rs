//! A second process that stands in when we are killed outright: it ends the command, and notes
//! when that was last alive. It learns of our end from a pipe, which closes however we go.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use rustix::process::Pid;
use unclobber_base::sys;

use super::family::{self, Family};

/// The hidden subcommand that calls [`serve`].
pub const SUBCOMMAND: &str = "watchdog";

const BEAT: Duration = Duration::from_millis(500);

pub(super) struct Watchdog(Child);

impl Watchdog {
    /// The watchdog gets `pulse` as its stdout, and so shares any lock on it.
    pub fn start(shares_terminal: bool, pulse: Option<&File>) -> io::Result<Self> {
        let pulse = pulse.map(File::try_clone).transpose()?;
        let mut watchdog = Command::new(sys::own_program()?);
        watchdog.arg0("unclobber").arg(SUBCOMMAND).args(shares_terminal.then_some("--only-wait"));
        watchdog.current_dir("/").process_group(0).stdin(Stdio::piped()).stderr(Stdio::null());
        watchdog.stdout(pulse.map_or_else(Stdio::null, Stdio::from)).spawn().map(Self)
    }

    /// Has the command tell the watchdog its id before it runs. Were we to tell it afterwards, a kill
    /// in between would leave the command running with nobody to end it.
    #[allow(unsafe_code, reason = "the standard library has no safe hook between fork and exec")]
    pub fn entrust(&mut self, command: &mut Command) -> io::Result<()> {
        let Some(pipe) = &self.0.stdin else { return Ok(()) };
        let mut pipe = File::from(pipe.as_fd().try_clone_to_owned()?);
        // SAFETY: `getpid` and `write` are allowed between `fork` and `exec`, and formatting a
        // number allocates nothing.
        unsafe { command.pre_exec(move || writeln!(pipe, "{}", std::process::id())) };
        Ok(())
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The watchdog's whole life. With `only_wait`, the command is the terminal's to end.
pub fn serve(only_wait: bool) -> io::Result<()> {
    let pulse = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let pulse = pulse.metadata()?.is_file().then_some(pulse);
    let alive_for = |lease| {
        let _ = pulse.as_ref().map(|file| file.set_modified(SystemTime::now() + lease));
    };
    // Should the machine go down, the command may have outlived the last beat.
    let beat = || alive_for(BEAT * 2);

    let (sender, told) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(io::read_to_string(io::stdin())))?;
    let line = loop {
        beat();
        match told.recv_timeout(BEAT) {
            Err(RecvTimeoutError::Timeout) => {}
            read => break read.map_err(io::Error::other)??,
        }
    };
    match line.trim().parse().ok().filter(|&id| id > 1).and_then(Pid::from_raw) {
        Some(command) if only_wait => {
            while family::is_running(command) {
                beat();
                std::thread::sleep(BEAT);
            }
        }
        Some(command) => Family::of(command).end(beat),
        None => {}
    }
    alive_for(Duration::ZERO);
    Ok(())
}
