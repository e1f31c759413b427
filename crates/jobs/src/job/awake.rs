//! Keeps the machine from going to sleep.

use std::process::{Child, Command, Stdio};

/// The system's own tool holds the request for as long as its `cat` reads from our pipe, so the
/// request ends with us however we end.
pub(super) struct Awake(Child);

impl Awake {
    /// `None` on a machine without such a tool, such as a container, which does not sleep.
    pub fn hold(job: &str) -> Option<Self> {
        let mut command;
        if cfg!(target_os = "macos") {
            command = Command::new("caffeinate");
            command.args(["-i", "-s"]);
        } else {
            // Unlike `idle`, `sleep` is refused to a user's service by the default policy.
            command = Command::new("systemd-inhibit");
            command.args(["--what=idle", "--who=unclobber", &format!("--why=job {job}")]);
        }
        command.arg("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().ok().map(Self)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
