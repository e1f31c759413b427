//! `self`: an effect switches off or loosens the guards.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use unclobber_base::quote;
use unclobber_config::{Level, Origin, PROJECT_FILE, Rule};
use unclobber_model::GuardSettings;
use unclobber_predict::{Change, Effect, FileKind, Request};

use super::Target;
use crate::net::Net;
use crate::{BINARIES, Facts, Finding, Place};

const ADVICE: &str =
    "Only the user can approve this. If nobody does, leave it and say what you wanted to change.";

pub fn judge_request(request: &Request, facts: &dyn Facts) -> Option<Finding> {
    let home = facts.home();
    let of_allow = |level, path: &Path, problem, advice: &str| Finding {
        rule: "allow",
        level,
        origin: Origin::Default,
        paths: vec![path.to_owned()],
        problem,
        advice: advice.into(),
        is_confirmable: false,
    };
    match request {
        // Approval is what makes the grant, so no setting may skip the question.
        Request::Allow { path, always, alone: true } => {
            let span = if *always { "for good" } else { "for 12 hours" };
            let problem = format!(
                "The agent asks to change {}. Outside {}, that opens its whole repository or folder to this project, {span}.",
                quote::shown(path),
                quote::shown(home)
            );
            Some(of_allow(Level::Ask, path, problem, ADVICE))
        }
        Request::Allow { path, .. } => {
            let problem = "`unclobber allow` is part of a longer command, so the user could not approve it alone.".into();
            Some(of_allow(
                Level::Deny,
                path,
                problem,
                &format!("Run `unclobber allow {}` as a call of its own.", quote::path(path)),
            ))
        }
        Request::Uninstall => Finding::new(
            Rule::SelfProtection,
            &facts.config(home),
            home,
            "This removes the guards.".into(),
            ADVICE,
        ),
        Request::Confirm { .. } | Request::Restore { .. } => None,
    }
}

pub fn judge(target: &Target, effects: &[Effect], facts: &dyn Facts) -> Option<Finding> {
    if matches!(target.effect.change, Change::Git(_)) {
        return None;
    }
    finding(own_file(target, facts).or_else(|| weakened_settings(target, effects, facts))?, facts)
}

pub fn judge_measured(
    target: &Target,
    before: &[u8],
    after: &[u8],
    facts: &dyn Facts,
) -> Option<Finding> {
    match own_file(target, facts) {
        Some(own) => finding(own, facts),
        None => {
            let file = settings_files(target, facts).next()?;
            judge_settings(&file, &facts.guard_settings(&file, before), after, facts)
        }
    }
}

pub fn judge_settings(
    file: &Path,
    before: &GuardSettings,
    after: &[u8],
    facts: &dyn Facts,
) -> Option<Finding> {
    finding((file.to_owned(), before.weakened_by(&facts.guard_settings(file, after))?), facts)
}

fn finding((path, what): (PathBuf, String), facts: &dyn Facts) -> Option<Finding> {
    let problem = format!("{}: this {what}.", quote::shown(&path));
    Finding::new(Rule::SelfProtection, &facts.config(facts.home()), &path, problem, ADVICE)
}

fn own_file(target: &Target, facts: &dyn Facts) -> Option<(PathBuf, String)> {
    let (context, path) = (facts.context(), target.path);
    let changes = |what| Some((path.to_owned(), format!("changes the guards' {what}")));
    let is_named =
        |names: &[&str]| names.iter().any(|name| path.file_name() == Some(OsStr::new(name)));
    if is_named(&[PROJECT_FILE]) && facts.place(path) != Place::Temp {
        return changes("configuration");
    }
    // Finding where the guards' files really are takes system calls that ordinary work can skip.
    let is_ordinary =
        facts.place(path) == Place::Home && !context.env.user_home.starts_with(facts.home());
    let may_be_ours = is_named(&["config.toml"])
        || is_named(&BINARIES)
        || path.starts_with(&context.env.state_dir);
    if is_ordinary && !may_be_ours && !target.is_removed {
        return None;
    }
    let own_folder = std::env::current_exe().ok().and_then(|exe| Some(exe.parent()?.to_owned()));
    let binaries =
        own_folder.iter().flat_map(|folder| BINARIES.map(|name| (folder.join(name), "binaries")));
    let own = [
        (context.env.user_config_file(), "configuration"),
        (context.env.state_dir.clone(), "state"),
    ];
    own.into_iter().chain(binaries).find_map(|(own, what)| {
        let real = context.disk.resolve(&own);
        if path.starts_with(&real) || path == context.disk.resolve_entry(&own) {
            return changes(what);
        }
        let goes =
            target.is_removed && real.starts_with(path) && context.disk.kind(&real).is_some();
        goes.then(|| (real, format!("removes the guards' {what}")))
    })
}

/// The settings files of this session that an effect reaches.
fn settings_files(target: &Target, facts: &dyn Facts) -> impl Iterator<Item = PathBuf> {
    let context = facts.context();
    let files = facts.settings_files(target.path, target.is_removed).into_iter();
    // A settings file is often a link into a dotfiles repository.
    let spellings = files
        .flat_map(move |file| [context.disk.resolve(&file), context.disk.resolve_entry(&file)]);
    spellings.filter(|file| file.starts_with(target.path))
}

fn weakened_settings(
    target: &Target,
    effects: &[Effect],
    facts: &dyn Facts,
) -> Option<(PathBuf, String)> {
    let disk = facts.context().disk;
    settings_files(target, facts).find_map(|file| {
        let before =
            facts.guard_settings(&file, &disk.read(&file).ok().flatten().unwrap_or_default());
        let net = Net::of(effects, disk);
        let what = match net.writes.get(&file).map(|write| write.after(disk)) {
            Some(Some(after)) => before.weakened_by(&facts.guard_settings(&file, &after)),
            Some(None) => (!before.protecting.is_empty()).then(|| {
                "rewrites the guards' registration in a way that cannot be checked; Edit can be"
                    .into()
            }),
            None if target.is_removed && disk.kind(&file) != Some(FileKind::Folder) => {
                before.weakened_by(&GuardSettings::default())
            }
            None => None,
        };
        Some((file, what?))
    })
}
