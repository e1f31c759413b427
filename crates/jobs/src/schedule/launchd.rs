//! A launch agent.

use std::path::{Path, PathBuf};
use std::time::Duration;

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
pub(super) fn plist(start: &Start) -> String {
    let entry = |(name, value): &(_, String)| format!("    <key>{name}</key>{}\n", string(value));
    let environment: String = start.variables.iter().map(entry).collect();
    let arguments = [&start.program, "job", "run", start.job].map(string).concat();
    let (label, log) = (string(&label(start.job)), string(&start.log));
    let when = match start.interval {
        Some(seconds) => format!("<key>StartInterval</key><integer>{seconds}</integer>"),
        None => {
            "<key>StartCalendarInterval</key><dict><key>Minute</key><integer>0</integer></dict>"
                .to_owned()
        }
    };
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>{label}
  <key>ProgramArguments</key>
  <array>{arguments}</array>
  <key>EnvironmentVariables</key>
  <dict>
{environment}  </dict>
  <key>RunAtLoad</key><true/>
  {when}
  <key>MaterializeDatalessFiles</key><true/>
  <key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
    )
}

fn string(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<string>{escaped}</string>")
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
        let parsed = plist::Value::from_reader_xml(plist(&start).as_bytes()).unwrap();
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
