//! Registering the guards with OpenCode, by writing `plugin.ts` with the programs' folder in it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use unclobber_base::{Env, env, quote};

use super::{OpenCode, config_folder};
use crate::setup::empties::Pointers;
use crate::setup::{
    Edited, GUARDS, GuardCommand, Place, Refusal, Report, Scope, Setup, Site, compare, read_text,
    recorded, short,
};

const TEMPLATE: &str = include_str!("plugin.ts");
const FOLDER_LINE: &str = "const PROGRAMS = ";

fn plugin(programs: &Path) -> String {
    let fill = |line: &str| match line.starts_with(FOLDER_LINE) {
        true => format!("{FOLDER_LINE}{};\n", json!(programs.to_string_lossy())),
        false => format!("{line}\n"),
    };
    TEMPLATE.lines().map(fill).collect()
}

/// The programs' folder, from a plugin that any version of unclobber wrote.
fn programs_in(text: &str) -> Option<PathBuf> {
    let folder = text.lines().find_map(|line| line.strip_prefix(FOLDER_LINE))?;
    serde_json::from_str(folder.strip_suffix(';')?).ok()
}

impl Setup for OpenCode {
    fn settings_folder(&self, env: &Env) -> PathBuf {
        config_folder(env)
    }

    fn register(&self, text: &str, programs: &Path, _: &mut Pointers) -> Edited {
        let is_ours = text.trim().is_empty() || programs_in(text).is_some();
        if is_ours { Ok(plugin(programs)) } else { Err(Refusal::NotOurs) }
    }

    fn unregister(&self, text: &str, _: &Pointers) -> Edited {
        Ok(if programs_in(text).is_some() { String::new() } else { text.into() })
    }

    fn places(&self, site: &Site) -> Vec<Place> {
        let place = |scope| {
            let file = self.file(scope, site)?;
            let programs = programs_in(&read_text(&file).ok()?.0)?;
            let command = |guard| {
                let program = programs.join(guard);
                let line = format!("{} --host opencode", quote::path(&program));
                GuardCommand { guard, line, program, is_plain: true }
            };
            Some(Place {
                name: short(&file, site.env),
                file,
                scope: Some(scope),
                commands: GUARDS.map(command).into(),
                how_to_renew: compare::how_to_install(self, scope, site),
                how_to_remove: scope.command("uninstall", self, site.env),
                hooks: Value::Null,
            })
        };
        [Scope::User, Scope::Project].into_iter().filter_map(place).collect()
    }

    fn check(&self, places: &[Place], _: &Site, report: &mut Report) {
        for place in places {
            let text = read_text(&place.file).map(|(text, _)| text).unwrap_or_default();
            if programs_in(&text).is_some_and(|programs| plugin(&programs).lines().eq(text.lines()))
            {
                report.ok("hooks", format!("registered in {}", place.name));
            } else {
                // OpenCode skips a plugin that does not load, and says nothing.
                let text = format!("{} is not the plugin that this version writes", place.name);
                report.fail("hooks", text, &place.how_to_renew);
            }
        }
        if let [first, second] = places {
            let text = format!("registered twice: in {} and in {}", first.name, second.name);
            report.warn("hooks", text, &second.how_to_remove);
        }
        if env::var("OPENCODE_PURE").is_some_and(|value| value == "1" || value == "true") {
            let text = "OPENCODE_PURE is set, so OpenCode loads no plugin";
            report.fail("settings", text.into(), "unset it");
        }
    }

    fn sample_call(&self) -> [&'static str; 2] {
        [recorded!("opencode/pre-shell-exit-3"), recorded!("opencode/post-shell-exit-3")]
    }
}
