//! Starts one process, measures it and checks its answer.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use unclobber_testkit::{Sandbox, binary};
use wait4::Wait4;

const WEIGH: &str = "--weigh-into";

/// The right answer. A process that fails early would otherwise look fast.
#[derive(Debug, Clone, Copy)]
pub enum Expect {
    Success,
    /// Exit 0 and no output, which is a hook's pass.
    Silence,
    /// This exit code, with this text early in the output.
    Says(i32, &'static str),
    /// A hook's pass, ask or deny, but no failure.
    Verdict,
}

pub struct Process<'a> {
    sandbox: &'a Sandbox,
    command: Command,
    stdin: PathBuf,
    expect: Expect,
}

impl<'a> Process<'a> {
    pub fn new(sandbox: &'a Sandbox, program: impl AsRef<OsStr>) -> Self {
        // A search of PATH would be timed, and makes `Command` start the process in a slower way.
        let program = program.as_ref();
        let found = which::which(program).unwrap_or_else(|_| panic!("cannot find {program:?}"));
        let command = sandbox.command(found);
        Self { sandbox, command, stdin: "/dev/null".into(), expect: Expect::Success }
    }

    /// The least that any process costs. macOS has it in `/usr/bin`.
    pub fn floor(sandbox: &'a Sandbox) -> Self {
        Self::new(sandbox, "true")
    }

    pub fn unclobber(sandbox: &'a Sandbox, args: &[&str]) -> Self {
        Self::new(sandbox, binary("unclobber")).args(args)
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn within(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Input comes from a file, so that nothing has to feed a pipe while the clock runs.
    pub fn stdin(self, file: &Path) -> Self {
        Self { stdin: file.into(), ..self }
    }

    pub fn expect(self, expect: Expect) -> Self {
        Self { expect, ..self }
    }

    /// The wall time, and the processor time with that of its children.
    pub fn time(mut self) -> (Duration, Duration) {
        let output = self.sandbox.root.join("output");
        // ext4 flushes a file that was truncated and written again, and the process would wait.
        let _ = fs::remove_file(&output);
        let sink = File::create(&output).unwrap();
        self.command.stdin(File::open(&self.stdin).unwrap());
        self.command.stdout(sink.try_clone().unwrap()).stderr(sink);
        let started = Instant::now();
        let used = self.command.spawn().and_then(Wait4::wait4).unwrap();
        let wall = started.elapsed();
        self.check(used.status.code(), &output);
        (wall, used.rusage.utime + used.rusage.stime)
    }

    /// The peak resident bytes of the process, or of its largest child.
    ///
    /// Linux starts a child's peak at the size of its parent, and this one holds large inputs. So
    /// a fresh copy of this program is the parent.
    pub fn weigh(self) -> u64 {
        let report = self.sandbox.root.join("peak");
        let mut parent = Command::new(std::env::current_exe().unwrap());
        parent
            .arg(WEIGH)
            .arg(&report)
            .arg(self.command.get_program())
            .args(self.command.get_args())
            .current_dir(self.command.get_current_dir().unwrap())
            .env_clear()
            .envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Self { command: parent, ..self }.time();
        fs::read_to_string(report).unwrap().parse().unwrap()
    }

    fn check(&self, code: Option<i32>, output: &Path) {
        let said = start_of(output);
        let is_right = match self.expect {
            Expect::Success => code == Some(0),
            Expect::Silence => code == Some(0) && said.is_empty(),
            Expect::Says(expected, text) => code == Some(expected) && said.contains(text),
            Expect::Verdict => matches!(code, Some(0 | 2)) && !said.contains("unclobber [error]"),
        };
        assert!(
            is_right,
            "expected {:?} of {:?} {:?}, but it ended with {code:?}\ninput: {}\noutput: {said}",
            self.expect,
            self.command.get_program(),
            self.command.get_args().collect::<Vec<_>>(),
            start_of(&self.stdin),
        );
    }
}

fn start_of(file: &Path) -> String {
    let mut start = Vec::new();
    File::open(file).unwrap().take(4096).read_to_end(&mut start).unwrap();
    String::from_utf8_lossy(&start).into_owned()
}

/// Writes the sandbox's one payload file.
pub fn payload_file(sandbox: &Sandbox, payload: &Value) -> PathBuf {
    let path = sandbox.root.join("payload.json");
    let _ = fs::remove_file(&path);
    let mut file = BufWriter::new(File::create(&path).unwrap());
    serde_json::to_writer(&mut file, payload).unwrap();
    file.flush().unwrap();
    path
}

/// The other half of [`Process::weigh`], which ends as the weighed process did.
pub fn weigh_if_asked() {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [flag, report, program, arguments @ ..] = &arguments[..] else { return };
    if flag == WEIGH {
        // Naming a group makes `Command` fork, and a forked child starts with none of our code mapped.
        let mut command = Command::new(program);
        command.args(arguments).gid(rustix::process::getgid().as_raw());
        let used = command.spawn().and_then(Wait4::wait4).unwrap();
        fs::write(report, used.rusage.maxrss.to_string()).unwrap();
        std::process::exit(used.status.code().unwrap_or(-1));
    }
}
