//! The files for launchd and systemd, and what each is asked to do with them.

use std::fs;

use unclobber_testkit::{Outcome, binary};

use crate::machine::{Machine, step};

const UNITS: &str = ".config/systemd/user/unclobber-nightly";

fn job(machine: &Machine, action: &str, scheduler: &str) -> Outcome {
    machine.unclobber(&["job", action, "nightly", "--scheduler", scheduler])
}

#[test]
fn a_timer_is_written_started_stopped_and_removed() {
    let machine = Machine::with_job(&step("s", "true"));
    job(&machine, "schedule", "systemd").assert_success();
    assert!(machine.trace(&format!("{UNITS}.timer")).contains("OnCalendar=hourly\nOnStartupSec="));
    machine.user_config("");
    job(&machine, "unschedule", "systemd").assert_success();
    job(&machine, "unschedule", "systemd").assert_success().assert_says("was not scheduled");
    assert_eq!(machine.sh("ls ~/.config/systemd/user"), "");
    assert_eq!(
        machine.trace("systemctl.calls"),
        "--user daemon-reload\n--user enable --now unclobber-nightly.timer\n\
         --user disable --now unclobber-nightly.timer\n--user daemon-reload\n"
    );
}

#[test]
fn a_loaded_agent_is_replaced_and_removed() {
    let machine = Machine::with_job(&step("s", "true"));
    let launchd = r#"case $1 in
        print) test -e ~/loaded ;;
        bootstrap) test ! -e ~/loaded && cp "$3" ~/loaded ;;
        bootout) rm ~/loaded ;;
    esac"#;
    machine.stand_in("launchctl", launchd);
    for _ in 0..2 {
        job(&machine, "schedule", "launchd").assert_success();
        assert!(machine.trace("loaded").contains("<string>unclobber.job.nightly</string>"));
    }
    job(&machine, "unschedule", "launchd").assert_success();
    assert_eq!(machine.trace("loaded") + &machine.sh("ls ~/Library/LaunchAgents"), "");
}

#[test]
fn print_changes_nothing_and_copies_no_secret() {
    let mut machine = Machine::with_job(&step("s", "true"));
    machine.set("ANTHROPIC_API_KEY", "hunter2");
    let shown = machine.unclobber(&["job", "schedule", "nightly", "--print"]);
    shown.assert_success().assert_says(&format!("{}/bin:", machine.home.display()));
    assert!(!shown.stdout.contains("hunter2"));
    assert_eq!(machine.status()["is_scheduled"], false);
    assert_eq!(machine.trace("systemctl.calls") + &machine.trace("launchctl.calls"), "");
}

#[test]
fn a_job_that_the_scheduler_refused_does_not_look_scheduled() {
    let machine = Machine::with_job(&step("s", "true"));
    for program in ["systemctl", "launchctl"] {
        machine.stand_in(program, "echo 'Failed to connect' >&2; exit 1");
    }
    let refused = machine.unclobber(&["job", "schedule", "nightly"]);
    assert_eq!(refused.assert_says("Failed to connect").code, 1);
    assert_eq!(machine.status()["is_scheduled"], false);
}

#[test]
fn a_scheduled_job_that_never_started_becomes_overdue() {
    let machine = Machine::with_job(&step("s", "true"));
    machine.unclobber(&["job", "schedule", "nightly"]).assert_success();
    machine.unclobber(&["job", "status"]).assert_success().assert_says("never run, scheduled");
    machine.sh("find ~ -name '*unclobber?*nightly.*' -exec touch -t 202001010000 {} +");
    assert_eq!(machine.unclobber(&["job", "status"]).assert_says("overdue").code, 1);
}

#[test]
fn a_line_break_cannot_add_a_setting() {
    let mut machine = Machine::with_job(&step("s", "true"));
    machine.set("CODEX_HOME", "/x\nExecStartPre=/bin/false");
    assert_eq!(job(&machine, "schedule", "systemd").assert_says("not plain text").code, 1);
}

#[test]
fn systemd_reads_awkward_paths_as_they_are() {
    let mut machine = Machine::with_job(&step("s", "true"));
    if machine.command("systemd-analyze").arg("--version").output().is_err() {
        return eprintln!("skipped: there is no systemd-analyze");
    }
    let folder = machine.home.join(r#"Zoë's "100%h" ${HOME} \n;"#);
    fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(binary("unclobber"), folder.join("unclobber")).unwrap();
    let path = format!("{}:{}", folder.display(), machine.sh(r#"printf %s "$PATH""#));
    machine.set("PATH", &path);
    machine.set("XDG_RUNTIME_DIR", &machine.root.join("tmp").display().to_string());
    job(&machine, "schedule", "systemd").assert_success();

    let verify = format!("systemd-analyze --user verify ~/{UNITS}.service ~/{UNITS}.timer 2>&1");
    assert_eq!(machine.sh(&verify), "");
    let parsed = machine.sh(&format!("SYSTEMD_LOG_LEVEL=debug {verify}"));
    assert!(parsed.contains(&format!("Environment: PATH={}:", folder.display())), "{parsed}");
    // The dump quotes for a shell, and comes before systemd turns `$$` into `$`.
    let command = parsed.lines().find_map(|line| line.trim().strip_prefix("Command Line: "));
    let words = machine.sh(&format!("printf '%s\\n' {}", command.unwrap())).replace("$$", "$");
    let program = folder.join("unclobber");
    assert_eq!(words, format!("/bin/sh\n-c\nexec \"$0\" job run nightly\n{}\n", program.display()));
}

#[test]
fn a_job_that_the_configuration_no_longer_gives_is_reported_once_a_day() {
    for (config, cause) in [("levels.shrnk = 'ask'", "shrnk"), ("", "job unschedule nightly")] {
        let mut machine = Machine::with_job(&step("s", "true"));
        machine.unclobber(&["job", "schedule", "nightly"]).assert_success();
        machine.user_config(config);
        for (zone, reports) in [("HAWA+10", 1), ("HAWA+10", 1), ("KIRI-14", 2)] {
            machine.set("TZ", zone);
            assert_eq!(machine.run_job().assert_says(cause).code, 1);
            assert_eq!(machine.trace("notified").matches(cause).count(), reports);
            assert_eq!(machine.log().len(), reports);
        }
        assert_eq!(machine.unclobber(&["job", "status"]).assert_says(cause).code, 1);
        machine.unclobber(&["doctor"]).assert_says(cause);
    }
}

#[test]
fn an_interval_reaches_both_schedulers() {
    let machine = Machine::with_job(&format!("every = '15m'\n{}", step("s", "true")));
    job(&machine, "schedule", "systemd").assert_success().assert_says("starts every 15m");
    assert!(machine.trace(&format!("{UNITS}.timer")).contains("OnUnitActiveSec=900s\n"));
    job(&machine, "schedule", "launchd").assert_success();
    let agent = machine.trace("Library/LaunchAgents/unclobber.job.nightly.plist");
    assert!(agent.contains("<key>StartInterval</key>\n\t<integer>900</integer>"), "{agent}");
}

#[test]
fn an_alarm_opens_with_or_without_its_format() {
    for (format, is_read) in [("", true), (r#""format": 1,"#, true), (r#""format": 2,"#, false)] {
        let machine = Machine::new();
        machine.user_config("broken");
        let alarm = format!(r#"{{{format} "notify": "cat > ~/notified", "raised": null}}"#);
        let path = machine.write(machine.state_dir().join("jobs/nightly/alarm.json"), alarm);
        assert_eq!(machine.run_job().code, 1);
        assert_eq!(machine.trace("notified").contains("is broken"), is_read, "{format}");
        assert!(machine.read(path).contains(r#""format": 1"#));
    }
}
