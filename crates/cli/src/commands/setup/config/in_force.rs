//! The layers of a configuration, flattened into one list of settings.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::Style;
use serde::Serialize;
use serde_json::{Value, json, to_value};
use unclobber_base::{Env, quote};
use unclobber_config::{Config, ConfigFile, Loosening, Origin, Rule, Unaccepted};

use crate::commands::setup::short;

#[derive(Serialize)]
pub struct Setting {
    key: String,
    value: Value,
    /// `default`, `user` or `project`.
    origin: &'static str,
    file: Option<PathBuf>,
    /// It would loosen a rule, and the project's file is not accepted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ignored: bool,
}

impl Setting {
    fn new(key: String, value: &Value, origin: &Origin) -> Self {
        let (origin, file) = match origin {
            Origin::Default => ("default", None),
            Origin::User(file) => ("user", Some(file.clone())),
            Origin::Project(file) => ("project", Some(file.clone())),
        };
        Self { key, value: value.clone(), origin, file, ignored: false }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A list that files add to stands once for each file that does.
pub fn list(config: &Config) -> serde_json::Result<Vec<Setting>> {
    let layers = config.layers().iter().map(|layer| Ok((to_value(&layer.file)?, &layer.origin)));
    let layers: Vec<_> = layers.collect::<serde_json::Result<_>>()?;
    let defaults = &layers[0].0;
    let keys = |table: &str| defaults[table].as_object().into_iter().flat_map(|table| table.keys());
    let mut settings = Vec::new();
    let mut add = |key, value: &Value, origin| settings.push(Setting::new(key, value, origin));

    for table in ["paths", "boundary"] {
        for key in keys(table) {
            let adding = layers.iter().filter(|(file, _)| {
                file[table][key] == true || !items(&file[table][key]).is_empty()
            });
            let adding: Vec<_> = adding.collect();
            for (file, origin) in if adding.is_empty() { vec![&layers[0]] } else { adding } {
                add(format!("{table}.{key}"), &file[table][key], *origin);
            }
        }
    }
    let thresholds = config.thresholds();
    let built_in = json!({
        "shrink_lines": thresholds.shrink_lines(),
        "shrink_percent": thresholds.shrink_percent(),
        "edit_percent": thresholds.edit_percent(),
        "edit_min_lines": thresholds.edit_min_lines(),
        "uncommitted_files": "off",
        "max_file_mb": "any",
        "max_total_mb": "by free space",
    });
    let empty_file = to_value(ConfigFile::default())?;
    for table in ["headings", "thresholds", "copies", "watcher"] {
        for key in keys(table) {
            let mut values = layers.iter().rev().map(|(file, origin)| (&file[table][key], *origin));
            let unset = &empty_file[table][key];
            let set = values.find(|(value, _)| *value != unset);
            let (value, origin) =
                set.unwrap_or((built_in.get(key).unwrap_or(unset), &Origin::Default));
            add(format!("{table}.{key}"), value, origin);
        }
    }
    for rule in Rule::ALL {
        let (level, origin) = config.level(rule);
        let level = match (rule, origin) {
            (Rule::Outside, Origin::Default) => json!("ask where the host is sure to, else deny"),
            _ => to_value(level)?,
        };
        add(format!("levels.{}", rule.name()), &level, origin);
    }
    for key in ["rule", "mcp", "job"] {
        for (file, origin) in &layers {
            for table in items(&file[key]) {
                add(key.into(), table, origin);
            }
        }
    }
    for (file, origin) in &layers {
        let orders = file["orders"].as_object().into_iter().flatten();
        for (key, value) in orders.filter(|(_, value)| !value.is_null()) {
            add(format!("orders.{key}"), value, origin);
        }
    }
    if let Some(file) = config.unaccepted() {
        for Loosening { key, value } in &file.settings {
            let origin = Origin::Project(file.path.clone());
            settings.push(Setting {
                ignored: true,
                ..Setting::new(key.clone(), &to_value(value)?, &origin)
            });
        }
    }
    Ok(settings)
}

pub fn print(settings: &[Setting], env: &Env, out: &mut impl Write) -> io::Result<()> {
    let width = settings.iter().map(|setting| setting.key.len()).max().unwrap_or_default();
    let dim = Style::new().dimmed();
    for Setting { key, value, origin, file, .. } in settings.iter().filter(|it| !it.ignored) {
        let value = quote::printable(&brief(value)).into_owned();
        let style = if file.is_some() { Style::new().bold() } else { Style::new() };
        let origin = file.as_ref().map_or_else(|| (*origin).into(), |file| short(file, env));
        writeln!(out, "{style}{key:width$} = {value:8}{style:#} {dim}# {origin}{dim:#}")?;
    }
    Ok(())
}

pub fn print_ignored(file: &Unaccepted, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "\n# These would loosen a rule, and are ignored until you run: {}",
        file.command()
    )?;
    file.settings.iter().try_for_each(|setting| writeln!(out, "# {setting}"))
}

/// A table is shown by its plain members; `--json` has the rest.
fn brief(value: &Value) -> String {
    match value {
        Value::Array(list) => {
            format!("[{}]", list.iter().map(brief).collect::<Vec<_>>().join(", "))
        }
        Value::Object(table) => {
            let plain = table.iter().filter(|(_, value)| value.is_string());
            let members: Vec<_> = plain.map(|(key, value)| format!("{key} = {value}")).collect();
            format!("{{ {} }}", members.join(", "))
        }
        _ => value.to_string(),
    }
}
