//! The settings in force: defaults, then the user's file, then the project's.

use std::fmt;
use std::path::{Path, PathBuf};

use unclobber_base::{Digest, Env, file, quote, text};

use crate::loosening::{self, Unaccepted};
use crate::patterns::{expand_folder, is_anchored, is_spelled_out};
use crate::{ConfigFile, Copies, Headings, Level, Paths, Patterns, Rule, Thresholds, Watcher};

pub const PROJECT_FILE: &str = ".unclobber.toml";

#[derive(Debug, Clone, thiserror::Error)]
#[error("{}: {problem}", quote::shown(path))]
pub struct ConfigError {
    pub path: PathBuf,
    pub problem: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Default,
    User(PathBuf),
    Project(PathBuf),
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Default => out.write_str("the defaults"),
            Self::User(path) | Self::Project(path) => out.write_str(&quote::shown(path)),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Layer {
    pub origin: Origin,
    pub file: ConfigFile,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathList {
    AppendOnly,
    Ask,
    ReadOnly,
    Locked,
    Scratch,
}

impl PathList {
    pub fn key(self) -> &'static str {
        match self {
            Self::AppendOnly => "paths.append_only",
            Self::Ask => "paths.ask",
            Self::ReadOnly => "paths.read_only",
            Self::Locked => "paths.locked",
            Self::Scratch => "paths.scratch",
        }
    }

    fn of(self, paths: &Paths) -> &Patterns {
        match self {
            Self::AppendOnly => &paths.append_only,
            Self::Ask => &paths.ask,
            Self::ReadOnly => &paths.read_only,
            Self::Locked => &paths.locked,
            Self::Scratch => &paths.scratch,
        }
    }
}

/// The settings for the paths of one project, or for paths in none.
#[derive(Debug, Clone)]
pub struct Config {
    env: Env,
    root: Option<PathBuf>,
    layers: Vec<Layer>,
    unaccepted: Option<Box<Unaccepted>>,
}

impl Config {
    pub fn defaults(env: &Env) -> Self {
        let list = |items: &[&str]| items.iter().map(ToString::to_string).collect::<Vec<_>>();
        let file = ConfigFile {
            paths: Paths {
                append_only: Patterns(list(&["**/memory/????-??-??*.md"])),
                ..Paths::default()
            },
            headings: Headings {
                protected: Some(list(&["Key Decisions", "Links", "Related Tasks", "This Week"])),
                repeatable: Some(list(&["For future Claude", "For future agent"])),
            },
            ..ConfigFile::default()
        };
        let layers = vec![Layer { origin: Origin::Default, file }];
        Self { env: env.clone(), root: None, layers, unaccepted: None }
    }

    /// The defaults and the user's file.
    pub fn load_user(env: &Env) -> Result<Self, ConfigError> {
        match read(&env.user_config_file())? {
            Some(bytes) => Self::with_user_file(env, &bytes),
            None => Ok(Self::defaults(env)),
        }
    }

    /// The same, were the user's file to hold these bytes.
    pub fn with_user_file(env: &Env, bytes: &[u8]) -> Result<Self, ConfigError> {
        let (mut config, path) = (Self::defaults(env), env.user_config_file());
        let file = parse_at(&path, bytes, false)?;
        config.layers.push(Layer { origin: Origin::User(path), file });
        Ok(config)
    }

    /// These settings, with those of the project or vault at `root` on top, as far as they loosen
    /// nothing. See [`Self::accepted`].
    pub fn for_project(&self, root: &Path) -> Result<Self, ConfigError> {
        match read(&root.join(PROJECT_FILE))? {
            Some(bytes) => self.with_project_file(root, &bytes),
            None => Ok(Self { root: Some(root.to_owned()), ..self.clone() }),
        }
    }

    /// The same, were the project's file to hold these bytes.
    pub fn with_project_file(&self, root: &Path, bytes: &[u8]) -> Result<Self, ConfigError> {
        let mut config = Self { root: Some(root.to_owned()), ..self.clone() };
        let path = root.join(PROJECT_FILE);
        let whole = parse_at(&path, bytes, true)?;
        let mut file = whole.clone();
        let settings = loosening::remove(&mut file, self);
        config.layers.push(Layer { origin: Origin::Project(path.clone()), file });
        if !settings.is_empty() {
            let content = Digest::of(plain_text(bytes).as_bytes());
            config.unaccepted = Some(Box::new(Unaccepted { path, content, settings, whole }));
        }
        Ok(config)
    }

    /// The project's file, if parts of it are ignored.
    pub fn unaccepted(&self) -> Option<&Unaccepted> {
        self.unaccepted.as_deref()
    }

    /// These settings with all of the project's file.
    pub fn accepted(mut self) -> Self {
        if let Some((file, layer)) = self.unaccepted.take().zip(self.layers.last_mut()) {
            layer.file = file.whole;
        }
        self
    }

    /// Reads a file's content, or says what is wrong with it and where.
    pub fn parse(bytes: &[u8], is_project: bool) -> Result<ConfigFile, String> {
        let text = plain_text(bytes);
        let file: ConfigFile = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
            let line = before.matches('\n').count() + 1;
            format!("line {line}, column {column}: {}", quote::printable(error.message()))
        })?;
        if is_project {
            check_project(&file)?;
        }
        if file.rule.iter().any(|rule| rule.matches.is_none() && rule.check.is_none()) {
            return Err("a [[rule]] needs `matches` or `check`".into());
        }
        let boundary = &file.boundary;
        let mut folders = boundary.writable.iter().chain(&boundary.watch).chain(&boundary.vaults);
        if let Some(folder) = folders.find(|folder| !is_anchored(folder)) {
            return Err(format!("{folder:?} in [boundary] must be absolute or start with ~/"));
        }
        Ok(file)
    }

    /// From the weakest to the strongest.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The pattern that puts a resolved path on a list, and where it was set.
    pub fn listed(&self, list: PathList, path: &Path, is_folder: bool) -> Option<(&str, &Origin)> {
        let project_may_lift = match list {
            PathList::Ask | PathList::ReadOnly | PathList::Locked => false,
            PathList::AppendOnly => self.unaccepted.is_none(),
            PathList::Scratch => true,
        };
        for layer in self.layers.iter().rev() {
            let is_project = matches!(layer.origin, Origin::Project(_));
            let env = (!is_project).then_some(&self.env);
            // The default for records holds wherever a project starts, even inside `memory/`.
            let root = self.root.as_deref().filter(|_| layer.origin != Origin::Default);
            match list.of(&layer.file.paths).decide(path, is_folder, root, env) {
                Some((pattern, true)) => return Some((pattern, &layer.origin)),
                Some((_, false)) if !is_project || project_may_lift => return None,
                _ => {}
            }
        }
        None
    }

    pub fn has_any(&self, list: PathList) -> bool {
        self.layers.iter().any(|layer| !list.of(&layer.file.paths).0.is_empty())
    }

    pub fn level(&self, rule: Rule) -> (Level, &Origin) {
        let set = self.strongest(|file| file.levels.get(&rule).copied());
        set.unwrap_or((rule.default_level(), &Origin::Default))
    }

    pub fn thresholds(&self) -> Thresholds {
        self.layers
            .iter()
            .fold(Thresholds::default(), |weaker, layer| layer.file.thresholds.or(weaker))
    }

    /// The user's file, or without one the defaults. It has the settings that no project may set.
    pub(crate) fn users_file(&self) -> &ConfigFile {
        let users = self.layers.iter().find(|layer| matches!(layer.origin, Origin::User(_)));
        &users.unwrap_or(&self.layers[0]).file
    }

    pub fn copies(&self) -> Copies {
        self.users_file().copies
    }

    pub fn watcher(&self) -> Watcher {
        self.users_file().watcher
    }

    pub fn protected_headings(&self) -> &[String] {
        self.strongest(|file| file.headings.protected.as_deref()).map_or(&[], |found| found.0)
    }

    /// The headings of which a second copy is damage: those that any layer protects. Only
    /// `headings.repeatable` takes one off this list.
    pub fn unique_headings(&self) -> Vec<String> {
        let lists = self.layers.iter().filter_map(|layer| layer.file.headings.protected.clone());
        lists.flatten().collect()
    }

    pub fn repeatable_headings(&self) -> &[String] {
        self.strongest(|file| file.headings.repeatable.as_deref()).map_or(&[], |found| found.0)
    }

    pub fn jobs(&self) -> impl Iterator<Item = &crate::job::Job> {
        self.layers.iter().flat_map(|layer| &layer.file.job)
    }

    pub fn has_one_writer(&self) -> bool {
        self.users_file().boundary.one_writer
    }

    pub fn writable_folders(&self) -> Vec<PathBuf> {
        self.folders(&self.users_file().boundary.writable)
    }

    /// The files and folders that the user's `paths.locked` names by their place on the machine.
    pub fn locked_paths(&self) -> Vec<PathBuf> {
        let patterns = self.users_file().paths.locked.0.iter();
        let placed = patterns.filter(|it| it.starts_with("~/") || is_spelled_out(it));
        // Any depth below a folder is that folder.
        let expand = |pattern: &String| {
            expand_folder(pattern.split("/**").next().unwrap_or(pattern), &self.env)
        };
        placed.flat_map(expand).collect()
    }

    pub fn watched_folders(&self) -> Vec<PathBuf> {
        self.folders(&self.users_file().boundary.watch)
    }

    pub fn declared_vaults(&self) -> Vec<PathBuf> {
        self.folders(&self.users_file().boundary.vaults)
    }

    /// The value from the strongest layer that sets one, and that layer's origin.
    pub fn strongest<'a, T>(
        &'a self,
        get: impl Fn(&'a ConfigFile) -> Option<T>,
    ) -> Option<(T, &'a Origin)> {
        self.layers.iter().rev().find_map(|layer| Some((get(&layer.file)?, &layer.origin)))
    }

    fn folders(&self, entries: &[String]) -> Vec<PathBuf> {
        entries.iter().flat_map(|entry| expand_folder(entry, &self.env)).collect()
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, ConfigError> {
    let fail =
        |error: std::io::Error| ConfigError { path: path.into(), problem: error.to_string() };
    file::if_present(file::read(path)).map_err(fail)
}

fn parse_at(path: &Path, bytes: &[u8], is_project: bool) -> Result<ConfigFile, ConfigError> {
    Config::parse(bytes, is_project).map_err(|problem| ConfigError { path: path.into(), problem })
}

/// The parser keeps a CR inside a multi-line string, where a shell takes it for text.
fn plain_text(bytes: &[u8]) -> String {
    text::decode(bytes).replace("\r\n", "\n")
}

/// A cloned repository must not be able to widen its own boundary.
fn check_project(file: &ConfigFile) -> Result<(), String> {
    let loosens = |(rule, level): &(&Rule, &Level)| {
        rule.confines_a_project() && **level < rule.default_level()
    };
    let lowered = file.levels.iter().find(loosens);
    let lowered = lowered.map(|(rule, _)| format!("a lower level for `{rule}`"));
    let reserved = [
        ("[boundary]", file.boundary != Default::default()),
        ("[copies]", file.copies != Copies::default()),
        ("[watcher]", file.watcher != Watcher::default()),
        ("[[job]]", !file.job.is_empty()),
        ("a rule's `check`", file.rule.iter().any(|rule| rule.check.is_some())),
        ("[orders]", file.orders.is_some()),
        ("[[mcp]]", !file.mcp.is_empty()),
    ];
    let key = reserved.into_iter().find_map(|(key, is_set)| is_set.then_some(key));
    key.or(lowered.as_deref()).map_or(Ok(()), |key| {
        Err(format!("{key} can only be set in the user's configuration, not in a project's"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_is_an_error_with_a_position() {
        let problem = Config::parse(b"[paths]\r\n  scrach = []\r\n", false).unwrap_err();
        assert!(problem.starts_with("line 2, column 3: unknown field `scrach`"), "{problem}");
    }

    #[test]
    fn a_project_cannot_widen_the_boundary() {
        for text in ["[boundary]\nwritable = ['/']", "[levels]\noutside = 'off'"] {
            assert!(Config::parse(text.as_bytes(), false).is_ok());
            assert!(
                Config::parse(text.as_bytes(), true)
                    .unwrap_err()
                    .contains("only be set in the user's")
            );
        }
    }

    #[test]
    fn a_project_adds_to_the_users_limits_and_cannot_lift_them() {
        let dir = tempfile::tempdir().unwrap();
        let (env, root) = (Env::under(dir.path()), dir.path());
        std::fs::create_dir_all(root.join(".config/unclobber")).unwrap();
        std::fs::write(
            env.user_config_file(),
            "\u{FEFF}paths.read_only = ['raw/']\nlevels.shrink = 'ask'",
        )
        .unwrap();
        std::fs::write(
            root.join(PROJECT_FILE),
            "paths.read_only = ['!raw/', 'old/']\nlevels.shrink = 'warn'",
        )
        .unwrap();
        let config = Config::load_user(&env).unwrap().for_project(root).unwrap().accepted();
        let listed =
            |name| config.listed(PathList::ReadOnly, &root.join(name), false).map(|found| found.0);
        assert_eq!(
            [listed("raw/a"), listed("old/a"), listed("a")],
            [Some("raw/"), Some("old/"), None]
        );
        assert_eq!(config.level(Rule::Shrink).0, Level::Warn);
    }

    #[test]
    fn an_unaccepted_file_tightens_and_loosens_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let (env, root) = (Env::under(dir.path()), dir.path());
        let text = "paths.scratch = ['*']\npaths.append_only = ['logs/', '!logs/tmp', '!memory/*']
            levels = { shrink = 'warn', self = 'deny' }
            thresholds = { shrink_percent = 90, edit_percent = 5 }
            headings = { protected = ['Mine'], repeatable = ['Links', 'For future agent'] }";
        std::fs::write(root.join(PROJECT_FILE), text).unwrap();
        let describe = |config: &Config| {
            let is_on = |list, name| config.listed(list, &root.join(name), false).is_some();
            let records = ["logs/a", "logs/tmp", "memory/2026-01-01.md"];
            (
                is_on(PathList::Scratch, "a"),
                records.map(|name| is_on(PathList::AppendOnly, name)),
                [Rule::Shrink, Rule::SelfProtection].map(|rule| config.level(rule).0),
                [config.thresholds().shrink_percent(), config.thresholds().edit_percent()],
                [config.protected_headings().len(), config.repeatable_headings().len()],
            )
        };

        let config = Config::defaults(&env).for_project(root).unwrap();
        assert_eq!(
            describe(&config),
            (false, [true, false, true], [Level::Deny; 2], [10, 5], [5, 1])
        );
        assert_eq!(
            config.unaccepted().unwrap().to_string(),
            "paths.scratch = [\"*\"], paths.append_only = [\"!logs/tmp\", \"!memory/*\"], \
             levels.shrink = \"warn\", thresholds.shrink_percent = 90, \
             headings.protected = [\"Mine\"], headings.repeatable = [\"Links\"]"
        );
        assert_eq!(
            describe(&config.accepted()),
            (true, [true, false, false], [Level::Warn, Level::Deny], [90, 5], [1, 2])
        );
    }
}
