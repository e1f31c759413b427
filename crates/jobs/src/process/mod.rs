//! Runs a command so that signals and deadlines reach all that it started.

mod family;
pub mod watchdog;

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fmt, io};

use jiff::SignedDuration;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Origin;

use self::family::Family;
use self::watchdog::Watchdog;

/// The signals that ask us to stop.
const STOPS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut(Duration),
}

impl Ending {
    /// The exit code, as a shell and `timeout` would give it.
    pub fn code(self) -> u8 {
        match self {
            Self::Exited(code) => code as u8,
            Self::Signalled(signal) => 128 + signal as u8,
            Self::TimedOut(_) => 124,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(out, "exited with {code}"),
            Self::Signalled(signal) => write!(out, "was ended by signal {signal}"),
            Self::TimedOut(limit) => {
                write!(
                    out,
                    "timed out after {:#}",
                    SignedDuration::try_from(*limit).unwrap_or_default()
                )
            }
        }
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or(Self::Exited(status.code().unwrap_or(1)), Self::Signalled)
    }
}

/// A user's script, which fails where any of its commands does, and not only by its last.
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("bash");
    command.args(["-eo", "pipefail", "-c", script]);
    command
}

/// Takes over this process's signals, so that it lives to report on the commands that it runs.
pub struct Supervisor {
    signals: Receiver<Origin>,
    stopped_by: Option<i32>,
}

impl Supervisor {
    pub fn new() -> io::Result<Self> {
        // What `nohup` made us ignore stays ignored, for the command too.
        let passed_on = STOPS.into_iter().chain([SIGUSR1, SIGUSR2]).filter(|&s| !is_ignored(s));
        let mut source = SignalsInfo::<WithOrigin>::new(passed_on.chain([SIGCHLD]))?;
        let (sender, signals) = mpsc::channel();
        let relay = move || source.forever().try_for_each(|origin| sender.send(origin));
        std::thread::Builder::new().spawn(relay)?;
        Ok(Self { signals, stopped_by: None })
    }

    /// The signal that has asked us to stop, if one has.
    pub fn stopped_by(&mut self) -> Option<i32> {
        let mut signals = self.signals.try_iter().map(|origin| origin.signal);
        self.stopped_by = self.stopped_by.or(signals.find(|signal| STOPS.contains(signal)));
        self.stopped_by
    }

    /// Ends this process by SIGINT if that is what stopped the command. A shell leaves its loop only
    /// when its child dies of Ctrl-C, and takes any exit code to mean that it was dealt with.
    pub fn pass_interrupt_up(&mut self, ending: Ending) {
        if ending == Ending::Signalled(SIGINT) && self.stopped_by() == Some(SIGINT) {
            let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
        }
    }

    /// Runs a command to its end. With a `timeout`, nothing that it started outlives it.
    pub fn run(&mut self, command: &mut Command, timeout: Option<Duration>) -> io::Result<Ending> {
        self.run_with_pulse(command, timeout, None)
    }

    /// Like [`Self::run`]. The modification time of `pulse` follows the last moment at which the
    /// command may have been alive.
    pub(crate) fn run_with_pulse(
        &mut self,
        command: &mut Command,
        timeout: Option<Duration>,
        pulse: Option<&File>,
    ) -> io::Result<Ending> {
        // Only the terminal's own group may read from it.
        let shares_terminal = timeout.is_none() && File::open("/dev/tty").is_ok();
        let mut watchdog = Watchdog::start(shares_terminal, pulse)?;
        if !shares_terminal {
            start_a_session(command);
        }
        watchdog.entrust(command)?;
        let mut child = command.spawn()?;
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let status = self.wait(&mut child, shares_terminal, deadline)?;
        if timeout.is_some() {
            Family::of(Pid::from_child(&child)).end(|| drop(child.try_wait()));
            child.wait()?;
        }
        Ok(status.map_or(Ending::TimedOut(timeout.unwrap_or_default()), Ending::from))
    }

    fn wait(
        &mut self,
        child: &mut Child,
        shares_terminal: bool,
        deadline: Option<Instant>,
    ) -> io::Result<Option<ExitStatus>> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
            let left = deadline.map_or(Duration::MAX, |end| end - Instant::now());
            let Ok(origin) = self.signals.recv_timeout(left) else { return Ok(None) };
            if STOPS.contains(&origin.signal) {
                self.stopped_by = Some(origin.signal);
            }
            pass_on(&origin, Pid::from_child(child), shares_terminal);
        }
    }
}

fn pass_on(origin: &Origin, child: Pid, shares_terminal: bool) {
    let signal = Signal::from_named_raw(origin.signal).filter(|&signal| signal != Signal::CHILD);
    let is_a_key = matches!(origin.signal, SIGINT | SIGQUIT) && origin.process.is_none();
    match signal {
        Some(signal) if !shares_terminal => family::signal_group(child, signal),
        // The terminal has already sent Ctrl-C to every process of its group.
        Some(signal) if !is_a_key => drop(kill_process(child, signal)),
        _ => {}
    }
}

#[allow(unsafe_code, reason = "no safe interface reads a signal's disposition")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and without a new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[allow(unsafe_code, reason = "the standard library cannot start a session")]
fn start_a_session(command: &mut Command) {
    // SAFETY: `setsid` is one system call, which is allowed between `fork` and `exec`.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}
