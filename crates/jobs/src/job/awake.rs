//! Keeps the machine from going to sleep.

use std::process::{Child, Command, Stdio};

/// The system's own tool holds a request for as long as its `cat` reads from our pipe, so the
/// request ends with us however we end.
pub(super) struct Awake(Vec<Child>);

impl Awake {
    /// Holds nothing on a machine without such a tool, such as a container, which does not sleep.
    pub fn hold(job: &str) -> Self {
        let why = format!("--why=job {job}");
        let requests: &[&[&str]] = if cfg!(target_os = "macos") {
            &[&["caffeinate", "-i", "-s"]]
        } else {
            // Asked for apart, since `sleep` is refused to a user who is not logged in locally.
            &[
                &["systemd-inhibit", "--what=sleep", "--who=unclobber", &why],
                &["systemd-inhibit", "--what=idle", "--who=unclobber", &why],
            ]
        };
        let start = |words: &&[&str]| {
            let mut command = Command::new(words[0]);
            command.args(&words[1..]).arg("cat").stdin(Stdio::piped());
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        };
        Self(requests.iter().filter_map(start).collect())
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        for holder in &mut self.0 {
            let _ = holder.kill();
            // This also closes the pipe.
            let _ = holder.wait();
        }
    }
}
