//! Keeps the machine from going to sleep.

use std::process::{Child, Command, Stdio};

use unclobber_base::sys;

/// The system's own tool holds a request for as long as its `cat` reads from our pipe, so the
/// request ends with us however we end.
pub(super) struct Awake(Vec<Child>);

impl Awake {
    /// Holds nothing on a machine without such a tool, such as a container, which does not sleep.
    pub fn hold(job: &str) -> Self {
        let start = |words: &Vec<String>| {
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]).arg("cat").stdin(Stdio::piped());
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        };
        Self(sys::sleep_inhibitors(&format!("job {job}")).iter().filter_map(start).collect())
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
