//! Runs a command so that signals and deadlines reach all that it started.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fmt, io};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Origin;

/// The time between asking a command to end and ending it. Claude Code starts its own commands in
/// groups of their own, and needs this time to end them.
const GRACE: Duration = Duration::from_secs(5);

/// The signals that ask us to stop.
const STOPS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
}

impl Ending {
    /// The exit code, as a shell and `timeout` would give it.
    pub fn code(self) -> u8 {
        match self {
            Self::Exited(code) => code as u8,
            Self::Signalled(signal) => 128 + signal as u8,
            Self::TimedOut => 124,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(out, "exited with {code}"),
            Self::Signalled(signal) => write!(out, "was ended by signal {signal}"),
            Self::TimedOut => out.write_str("timed out"),
        }
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or(Self::Exited(status.code().unwrap_or(1)), Self::Signalled)
    }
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
    pub(crate) fn stopped_by(&mut self) -> Option<i32> {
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
        // Only the terminal's own group may read from it.
        let shares_terminal = timeout.is_none() && File::open("/dev/tty").is_ok();
        let group = (!shares_terminal).then(Group::new).transpose()?;
        if let Some(group) = &group {
            command.process_group(group.id().as_raw_pid());
        }
        let mut child = command.spawn()?;
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let status = self.wait(&mut child, group.as_ref(), deadline)?;
        if let Some(group) = group.filter(|_| timeout.is_some()) {
            group.end(&mut child)?;
        }
        Ok(status.map_or(Ending::TimedOut, Ending::from))
    }

    fn wait(
        &mut self,
        child: &mut Child,
        group: Option<&Group>,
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
            pass_on(&origin, child, group);
        }
    }
}

fn pass_on(origin: &Origin, child: &Child, group: Option<&Group>) {
    let signal = Signal::from_named_raw(origin.signal).filter(|&signal| signal != Signal::CHILD);
    let is_a_key = matches!(origin.signal, SIGINT | SIGQUIT) && origin.process.is_none();
    match (signal, group) {
        (Some(signal), Some(group)) => group.signal(signal),
        // The terminal has already sent Ctrl-C to every process of its group.
        (Some(signal), None) if !is_a_key => drop(kill_process(Pid::from_child(child), signal)),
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

/// A process group that cannot outlive us. Its leader is a shell that waits on a pipe, which closes
/// even when we are killed outright. The leader also keeps the group's id from being given out anew.
struct Group {
    leader: Child,
}

impl Group {
    fn new() -> io::Result<Self> {
        let script = format!(
            "trap '' HUP INT QUIT TERM USR1 USR2; echo; read _; kill -TERM 0; sleep {}; kill -KILL 0",
            GRACE.as_secs()
        );
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &script]).current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut group = Self { leader: shell.spawn()? };
        // Its line says that the traps are set.
        if let Some(mut ready) = group.leader.stdout.take() {
            io::Read::read_exact(&mut ready, &mut [0])?;
        }
        Ok(group)
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    fn signal(&self, signal: Signal) {
        // A stopped process acts on nothing until it is continued.
        for signal in [signal, Signal::CONT] {
            let _ = kill_process_group(self.id(), signal);
        }
    }

    fn end(self, child: &mut Child) -> io::Result<()> {
        self.signal(Signal::TERM);
        let id = self.id();
        // Without its leader, the group exists for as long as one of the command's processes does.
        drop(self);
        let deadline = Instant::now() + GRACE;
        while child.try_wait()?.is_none() || rustix::process::test_kill_process_group(id).is_ok() {
            if Instant::now() >= deadline {
                let _ = kill_process_group(id, Signal::KILL);
                child.kill()?;
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        child.wait().map(drop)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}
