//! Tells the user, when a session starts, what their unattended jobs have to report.

use std::process::{Command, Stdio};

use unclobber_base::env;
use unclobber_journal::audit::RUN_ID_VAR;
use unclobber_model::Answer;

use crate::Situation;

/// No hook links the code of jobs, so `unclobber` is asked, and only where a job has left state.
pub fn news(situation: &Situation) -> Answer {
    // Nobody reads what an unattended session is told.
    let is_unattended = [RUN_ID_VAR, env::JOB_VAR].iter().any(|name| env::var(name).is_some());
    if is_unattended || !situation.env.state_dir.join("jobs").exists() {
        return Answer::pass();
    }
    let asked = std::env::current_exe().and_then(|guard| {
        let mut unclobber = Command::new(guard.with_file_name("unclobber"));
        unclobber.args(["job", "status", "--news"]).stdin(Stdio::null()).output()
    });
    let problem = match asked {
        Ok(said) if said.status.success() => {
            return Answer::tell_user(String::from_utf8_lossy(&said.stdout).trim_end().into());
        }
        Ok(said) => {
            String::from_utf8_lossy(&said.stderr).trim().trim_start_matches("unclobber: ").into()
        }
        Err(error) => error.to_string(),
    };
    Answer::tell_user(format!("unclobber cannot tell how your jobs stand: {problem}"))
}
