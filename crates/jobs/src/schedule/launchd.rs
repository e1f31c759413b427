//! A launch agent.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use unclobber_base::Env;

use super::{ScheduleError, Start, control};

fn label(job: &str) -> String {
    format!("unclobber.job.{job}")
}

pub(super) fn path(env: &Env, job: &str) -> PathBuf {
    env.user_home.join(format!("Library/LaunchAgents/{}.plist", label(job)))
}

/// A calendar interval, unlike `StartInterval`, also fires on waking from a sleep that spanned it.
/// Without `MaterializeDatalessFiles`, an agent cannot read a note that iCloud has evicted.
pub(super) fn plist(start: &Start) -> Result<String, plist::Error> {
    let mut agent = json!({
        "Label": label(start.job),
        "ProgramArguments": [start.program, "job", "run", start.job],
        "EnvironmentVariables": Value::from_iter(start.variables.iter().cloned()),
        "RunAtLoad": true,
        "MaterializeDatalessFiles": true,
        "StandardErrorPath": start.log,
    });
    match start.interval {
        Some(seconds) => agent["StartInterval"] = seconds.into(),
        None => agent["StartCalendarInterval"] = json!({ "Minute": 0 }),
    }
    let mut xml = Vec::new();
    plist::to_writer_xml(&mut xml, &agent)?;
    Ok(String::from_utf8_lossy(&xml).into_owned() + "\n")
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

pub(super) fn load(job: &str, plist: &Path) -> Result<(), ScheduleError> {
    unload(job)?;
    control("launchctl", &["bootstrap", &domain(), &plist.to_string_lossy()])
}

pub(super) fn unload(job: &str) -> Result<(), ScheduleError> {
    let service = format!("{}/{}", domain(), label(job));
    let is_loaded = || control("launchctl", &["print", &service]).is_ok();
    if is_loaded() {
        control("launchctl", &["bootout", &service])?;
        // `bootout` returns before a running job has ended, and until then the label is taken.
        for _ in (0..100).take_while(|_| is_loaded()) {
            std::thread::sleep(Duration::from_millis(200));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plist_parser_reads_back_awkward_paths() {
        let odd = "/Users/Zoë & <co>/]]>\"'&amp;";
        let variables = vec![("PATH", odd.to_owned())];
        let start = Start {
            job: "nightly",
            program: odd.into(),
            variables,
            log: odd.into(),
            interval: None,
        };
        let parsed = plist::Value::from_reader_xml(plist(&start).unwrap().as_bytes()).unwrap();
        let agent = parsed.as_dictionary().unwrap();
        let arguments = [odd, "job", "run", "nightly"].map(plist::Value::from);
        assert_eq!(agent["ProgramArguments"].as_array().unwrap(), &arguments);
        assert_eq!(agent["EnvironmentVariables"].as_dictionary().unwrap()["PATH"], odd.into());
        assert_eq!(agent["StandardErrorPath"], odd.into());
        assert_eq!(agent["RunAtLoad"], true.into());
        assert_eq!(agent["MaterializeDatalessFiles"], true.into());
        assert_eq!(agent["StartCalendarInterval"].as_dictionary().unwrap()["Minute"], 0.into());
    }
}
