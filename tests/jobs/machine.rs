//! A sandbox with one job, in which stand-ins answer for the system's services.

use std::fs::{self, Permissions};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::SystemTime;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
pub use unclobber_testkit::eventually;
use unclobber_testkit::{Outcome, Sandbox, binary};

pub const HOUR: i64 = 3600;

/// `await NAME...` lets a script wait for files in the user's home, for about a minute at most.
const AWAIT: &str = "for name; do
    tries=0
    until [ -e ~/$name ]; do [ $((tries += 1)) -lt 1200 ] || exit 1; sleep 0.05; done
done";

pub struct Machine(Sandbox);

impl Deref for Machine {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Machine {
    pub fn new() -> Self {
        let mut machine = Self(Sandbox::new());
        let (stand_ins, inherited) = (machine.home.join("bin"), std::env::var("PATH").unwrap());
        let path = format!("{}:{}:{inherited}", stand_ins.display(), binary("").display());
        machine.set("PATH", &path);
        machine.set("TZ", &zone_at(12 * HOUR));
        machine.stand_in("systemctl", "");
        machine.stand_in("launchctl", r#"[ "$1" != print ]"#);
        for keeper in ["systemd-inhibit", "caffeinate"] {
            machine.stand_in(keeper, "echo $$ >> ~/awake; exec cat");
        }
        machine.stand_in("await", AWAIT);
        machine
    }

    /// With the job `nightly` in the project. `settings` follows its name, folder and notifier.
    pub fn with_job(settings: &str) -> Self {
        let machine = Self::new();
        machine.user_config(&format!(
            "[[job]]\nname = 'nightly'\ndir = '~/code/project'\nnotify = 'cat >> ~/notified'\n{settings}"
        ));
        machine
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.vars.push((name.into(), value.into()));
    }

    /// A program on PATH that adds its arguments to `~/NAME.calls` and then runs `script`.
    pub fn stand_in(&self, name: &str, script: &str) {
        let text = format!("#!/bin/sh\necho \"$*\" >> ~/{name}.calls\n{script}\n");
        let path = self.write(self.home.join("bin").join(name), text);
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    pub fn run_job(&self) -> Outcome {
        self.unclobber(&["job", "run", "nightly"])
    }

    pub fn force_job(&self) -> Outcome {
        self.unclobber(&["job", "run", "nightly", "--force"])
    }

    pub fn status(&self) -> Value {
        self.unclobber(&["job", "status", "--json"]).json()[0].take()
    }

    /// Runs the command in backticks that starts with these words.
    #[track_caller]
    pub fn follow(&self, told: &Outcome, start: &str) {
        let advice = told.stderr.split('`').find(|part| part.starts_with(start));
        self.sh(advice.unwrap_or_else(|| panic!("no `{start}` in {told:#?}")));
    }

    /// Moves every time and day in the jobs' state into the past.
    pub fn pass_time(&self, length: &str) {
        for job in fs::read_dir(self.state_dir().join("jobs")).unwrap() {
            let path = job.unwrap().path().join("state.json");
            let mut state = serde_json::from_str(&self.read(&path)).unwrap();
            move_back(&mut state, length.parse().unwrap());
            self.write(path, state.to_string());
        }
    }

    /// A file in the user's home, where steps leave their traces. Empty if there is none.
    pub fn trace(&self, name: &str) -> String {
        fs::read_to_string(self.home.join(name)).unwrap_or_default()
    }

    /// Waits for a trace's first line, and returns it.
    pub fn wait_for(&self, name: &str) -> String {
        eventually(|| self.trace(name).ends_with('\n'));
        self.trace(name).lines().next().unwrap().to_owned()
    }
}

fn move_back(value: &mut Value, length: SignedDuration) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| move_back(item, length)),
        Value::Object(fields) => fields.values_mut().for_each(|field| move_back(field, length)),
        Value::String(text) => {
            if let Ok(time) = text.parse::<Timestamp>() {
                *text = (time - length).to_string();
            } else if let Ok(day) = text.parse::<Date>() {
                *text = (day - length).to_string();
            }
        }
        _ => {}
    }
}

pub fn step(name: &str, run: &str) -> String {
    format!("[[job.step]]\nname = '{name}'\nrun = '''{run}'''\n")
}

/// A value for `TZ` under which so many seconds of the present UTC date have passed.
pub fn zone_at(seconds: i64) -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    let west = now % (24 * HOUR) - seconds;
    let (sign, size) = (if west < 0 { '-' } else { '+' }, west.abs());
    format!("HERE{sign}{}:{:02}:{:02}", size / HOUR, size / 60 % 60, size % 60)
}

pub fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}
