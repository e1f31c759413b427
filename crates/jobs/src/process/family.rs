//! Finds and ends the processes that descend from a command.
//!
//! The command leads a session. A process stays in that when it makes a group of its own, as
//! `timeout` does, and when its parent ends. One that starts another session is found by its parent.

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

/// The time between asking a command to end and ending it.
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(20);

pub(super) struct Family {
    leader: Pid,
    sessions: HashSet<i32>,
}

impl Family {
    pub fn of(leader: Pid) -> Self {
        Self { leader, sessions: HashSet::from([leader.as_raw_pid()]) }
    }

    /// Sends SIGTERM, and SIGKILL to what is left after the grace. `meanwhile` runs during the wait.
    pub fn end(mut self, mut meanwhile: impl FnMut()) {
        let (deadline, mut groups) = (Instant::now() + GRACE, self.groups());
        groups.iter().for_each(|&group| signal_group(group, Signal::TERM));
        while !groups.is_empty() && Instant::now() < deadline {
            std::thread::sleep(POLL);
            meanwhile();
            groups = self.groups();
        }
        groups.iter().for_each(|&group| signal_group(group, Signal::KILL));
    }

    /// Groups, since a signal to one also reaches what its members have forked since the listing.
    fn groups(&mut self) -> HashSet<Pid> {
        let Some(mut others) = processes() else {
            return test_kill_process_group(self.leader).iter().map(|()| self.leader).collect();
        };
        let mut members: Vec<Process> = Vec::new();
        loop {
            let belongs = |process: &mut Process| {
                self.sessions.contains(&process.session)
                    || members.iter().any(|member| member.id == process.parent)
            };
            let found: Vec<_> = others.extract_if(.., belongs).collect();
            if found.is_empty() {
                break;
            }
            self.sessions.extend(found.iter().map(|process| process.session));
            members.extend(found);
        }
        // The id of a session that has emptied may be given to a stranger.
        self.sessions = members.iter().map(|member| member.session).collect();
        members.iter().filter_map(|member| Pid::from_raw(member.group)).collect()
    }
}

pub(super) fn signal_group(group: Pid, signal: Signal) {
    // A stopped process acts on nothing until it is continued.
    for signal in [signal, Signal::CONT] {
        let _ = kill_process_group(group, signal);
    }
}

pub(super) fn is_running(id: Pid) -> bool {
    processes().is_some_and(|all| all.iter().any(|process| process.id == id.as_raw_pid()))
}

struct Process {
    id: i32,
    parent: i32,
    group: i32,
    session: i32,
}

/// The living processes, or `None` on a machine without `ps`.
fn processes() -> Option<Vec<Process>> {
    let mut ps = Command::new("ps");
    ps.args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "stat="]).stdin(Stdio::null());
    let listing = ps.output().ok().filter(|output| output.status.success())?.stdout;
    let parse = |line: &str| {
        let mut fields = line.split_whitespace();
        let mut number = || fields.next()?.parse().ok();
        let (id, parent, group) = (number()?, number()?, number()?);
        fields.next().filter(|state| !state.starts_with('Z'))?;
        Some(Process { id, parent, group, session: session_of(id)? })
    };
    Some(String::from_utf8_lossy(&listing).lines().filter_map(parse).collect())
}

/// macOS's `ps` does not print it.
#[allow(unsafe_code, reason = "rustix's `getsid` cannot return the 0 that kernel threads have")]
fn session_of(id: i32) -> Option<i32> {
    // SAFETY: the call takes and returns plain numbers.
    Some(unsafe { libc::getsid(id) }).filter(|&session| session > 0)
}
