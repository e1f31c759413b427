//! The steps of each recipe.

use std::path::{Path, PathBuf};

use toml_edit::{Array, Table, Value};
use unclobber_base::{Env, quote};
use unclobber_hosts::{headless, transcript};

use super::document::{Document, table};
use super::{InitError, spelled};
use crate::distil::{self, CONVERSATIONS, GROUND_TRUTH};
use crate::ingest::{RAW, WIKI};
use crate::push;

pub enum Recipe {
    /// With the options for `unclobber recipe check`.
    VaultCheck {
        options: Vec<String>,
    },
    /// With the folders whose repositories give the ground truth, if the user named any.
    Distil {
        code: Vec<PathBuf>,
    },
    Ingest,
    Orders {
        projects: Vec<PathBuf>,
        inbox: Option<PathBuf>,
    },
}

pub(super) struct Plan {
    /// The job's own keys and values.
    pub settings: &'static [(&'static str, &'static str)],
    pub steps: Vec<Table>,
    /// To be created.
    pub folders: Vec<PathBuf>,
    pub notes: Vec<String>,
}

/// These steps cannot write outside the vault, so a change there is the user's own work.
const NIGHTLY: &[(&str, &str)] = &[("not_before", "03:00"), ("on_drift", "warn")];

fn step<const N: usize>(name: &str, run: &str, settings: [(&str, Value); N]) -> Table {
    table([("name", name.into()), ("run", run.into())].into_iter().chain(settings))
}

fn list<'a>(items: impl IntoIterator<Item = &'a str>) -> Value {
    items.into_iter().collect::<Array>().into()
}

fn command(action: &str, arguments: &[String]) -> String {
    let words = arguments.iter().map(|word| format!(" {}", quote::word(word)));
    format!("unclobber recipe {action}{}", words.collect::<String>())
}

impl Recipe {
    pub(super) fn plan(
        &self,
        env: &Env,
        dir: &Path,
        document: &mut Document,
    ) -> Result<Plan, InitError> {
        let mut plan =
            Plan { settings: NIGHTLY, steps: Vec::new(), folders: Vec::new(), notes: Vec::new() };
        match self {
            Self::VaultCheck { options } => plan.check(options),
            Self::Distil { code } => plan.distil(env, code)?,
            Self::Ingest => plan.ingest(dir),
            Self::Orders { projects, inbox } => {
                return plan.orders(env, projects, inbox.as_deref(), document).map(|()| plan);
            }
        }
        if push::repository(dir)?.is_some() {
            let settings =
                [("timeout", "15m".into()), ("always", true.into()), ("writes", list([]))];
            plan.steps.push(step("push", "unclobber recipe push", settings));
            plan.notes.push("Its last step commits notes and attachments, and pushes them.".into());
        } else {
            plan.notes
                .push("The vault is in no git repository of its own, so nothing is pushed.".into());
        }
        Ok(plan)
    }
}

impl Plan {
    fn check(&mut self, options: &[String]) {
        let settings =
            [("produces", "Vault check.md".into()), ("writes", list([])), ("repeat", true.into())];
        self.steps.push(step("report", &command("check", options), settings));
        self.notes
            .push("It reports duplicate sections in `Vault check.md`, and changes no note.".into());
    }

    fn distil(&mut self, env: &Env, code: &[PathBuf]) -> Result<(), InitError> {
        // A step for each source, so that a spent quota costs one source and not the night.
        let mut source = |name, run: &str, produces: &str| {
            let settings = [
                ("produces", produces.into()),
                ("writes", list([])),
                ("timeout", "40m".into()),
                ("needs", list([])),
                ("continue_on_error", true.into()),
            ];
            self.steps.push(step(name, run, settings));
        };
        for (host, title) in transcript::ALL.iter().map(|host| (host.name(), host.title())) {
            let run = format!("unclobber recipe conversations --host {host}");
            source(host, &run, &format!("{CONVERSATIONS}/{{date}} {title}.md"));
        }
        let usual = env.user_home.join("code");
        let has_none = usual.symlink_metadata().is_err()
            || distil::repositories(&usual).is_ok_and(|found| found.is_empty());
        let folders = if code.is_empty() && !has_none { &[usual][..] } else { code };
        let folders =
            folders.iter().map(|folder| spelled(env, folder)).collect::<Result<Vec<_>, _>>()?;
        if !folders.is_empty() {
            source("ground-truth", &command("ground-truth", &folders), GROUND_TRUTH);
        }
        let brief =
            [("produces", "Brief.md".into()), ("writes", list([])), ("timeout", "20m".into())];
        self.steps.push(step("brief", "unclobber recipe brief", brief));
        let archive = r#"cp Brief.md "$UNCLOBBER_PRODUCES""#;
        self.steps.push(step(
            "archive",
            archive,
            [("produces", "Briefs/{date}.md".into()), ("writes", list([]))],
        ));
        let agent = headless::DEFAULT.name();
        self.notes
            .push(format!("It has `{agent}` sum up your conversations and write `Brief.md`."));
        self.notes.push(match &folders[..] {
            [] => "~/code has no repositories, so the brief goes without commits; --code names a folder.".into(),
            _ => format!("The brief also rests on the commits in {}.", folders.join(" and ")),
        });
        Ok(())
    }

    fn ingest(&mut self, vault: &Path) {
        let settings =
            [("writes", list([WIKI])), ("timeout", "2h".into()), ("repeat", true.into())];
        self.steps.push(step("pages", "unclobber recipe ingest", settings));
        self.folders.extend([RAW, WIKI].map(|name| vault.join(name)));
        let agent = headless::DEFAULT.name();
        self.notes
            .push(format!("It has `{agent}` write a page in {WIKI}/ for each file in {RAW}/."));
    }

    fn orders(
        &mut self,
        env: &Env,
        projects: &[PathBuf],
        inbox: Option<&Path>,
        document: &mut Document,
    ) -> Result<(), InitError> {
        self.settings = &[("every", "15m")];
        // Sorting moves files on purpose, and dispatch watches each order by itself.
        let unwatched = || ("watch", false.into());
        self.steps.push(step(
            "sort",
            "unclobber order sort",
            [unwatched(), ("continue_on_error", true.into())],
        ));
        self.steps.push(step(
            "dispatch",
            "unclobber order dispatch",
            [unwatched(), ("timeout", "8h".into())],
        ));
        if document.has("orders") {
            self.notes.push(
                "It sorts and dispatches as your [orders] table says, which stays as it is.".into(),
            );
            return Ok(());
        }
        let usual = [env.user_home.join("code/*")];
        let projects = if projects.is_empty() { &usual } else { projects };
        let projects = projects.iter().map(|it| spelled(env, it)).collect::<Result<Vec<_>, _>>()?;
        let inbox = inbox.map_or_else(|| env.user_home.join("Sync/inbox"), Path::to_owned);
        let named = spelled(env, &inbox)?;
        document.add_table(
            "orders",
            table([
                ("projects", list(projects.iter().map(String::as_str))),
                ("inbox", named.as_str().into()),
                ("agent", headless::DEFAULT.editing_script().into()),
            ]),
        );
        self.notes.push(format!(
            "It files what arrives in {named} under {}, and runs the orders that you approve.",
            projects.join(" and ")
        ));
        self.folders.push(inbox);
        Ok(())
    }
}
