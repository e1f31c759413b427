//! A project with one file, in memory.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::rc::Rc;

use unclobber_base::Env;
use unclobber_config::{Config, Rule};
use unclobber_model::{Basis, ChangeSet, Content, FileKind, Manner, Standing, Transition, Version};
use unclobber_rules::{Facts, Finding, Place, Scope, judge, lines};

const PROJECT: &str = "/home/me/project";

pub struct World {
    env: Env,
    config: Rc<Config>,
    name: &'static str,
    before: Vec<u8>,
    committed: Option<Vec<u8>>,
    /// `None` where nothing is known of what the agent saw.
    seen: Option<HashSet<u64>>,
}

fn version(content: &[u8], standing: Option<Standing>) -> Version<'_> {
    let size = Some(content.len() as u64);
    Version { size, standing, ..Version::new(FileKind::File, Content::Bytes(content.into())) }
}

impl World {
    /// Someone's untracked file.
    pub fn with(name: &'static str, content: impl AsRef<[u8]>) -> Self {
        let env = Env::under(Path::new("/home/me"));
        let (config, before) = (Config::defaults(&env).into(), content.as_ref().into());
        Self { env, config, name, before, committed: None, seen: None }
    }

    pub fn committed(self) -> Self {
        Self { committed: Some(self.before.clone()), ..self }
    }

    pub fn changed_from(self, committed: &str) -> Self {
        Self { committed: Some(committed.into()), ..self }
    }

    pub fn having_seen(self, text: &str) -> Self {
        Self { seen: Some(lines::hashes(text).collect()), ..self }
    }

    pub fn read(self) -> Self {
        let text = String::from_utf8_lossy(&self.before).into_owned();
        self.having_seen(&text)
    }

    /// [`Manner::Unknown`] is a script, which is judged after the fact.
    pub fn findings(&self, manner: Manner, after: &[u8], intended: Option<&str>) -> Vec<Finding> {
        let is_measured = manner == Manner::Unknown;
        let (old, new) = match &self.committed {
            Some(committed) if *committed == self.before => {
                (Standing::Committed, Standing::Changed)
            }
            Some(_) => (Standing::Changed, Standing::Changed),
            None => (Standing::Untracked, Standing::Untracked),
        };
        let file = Transition {
            before: Some(version(&self.before, is_measured.then_some(old))),
            after: Some(version(after, is_measured.then_some(new))),
            intended: intended.map(|text| version(text.as_bytes(), None)),
            ..Transition::new(Path::new(PROJECT).join(self.name), manner)
        };
        let basis = if is_measured { Basis::Measured } else { Basis::Predicted };
        judge(
            &ChangeSet { basis, files: vec![file], ..ChangeSet::default() },
            None,
            Scope::All,
            self,
        )
    }

    /// The rules that object, each by the name that it has before a call.
    pub fn rules(&self, manner: Manner, after: impl AsRef<[u8]>) -> Vec<Rule> {
        let findings = self.findings(manner, after.as_ref(), None);
        findings.iter().map(|finding| finding.cause.unwrap_or(finding.rule)).collect()
    }
}

impl Facts for World {
    fn env(&self) -> &Env {
        &self.env
    }

    fn project(&self) -> &Path {
        Path::new(PROJECT)
    }

    fn user_config(&self) -> &Config {
        &self.config
    }

    fn config(&self, _: &Path) -> Rc<Config> {
        self.config.clone()
    }

    fn place(&self, _: &Path) -> Place {
        Place::Project
    }

    fn read<'v>(&self, _: &Path, version: &'v Version) -> io::Result<Option<Cow<'v, [u8]>>> {
        version.content.read_with(|_| Ok(None))
    }

    fn unseen(&self, lines: HashSet<u64>) -> Option<HashSet<u64>> {
        Some(&lines - self.seen.as_ref()?)
    }

    fn committed(&self, _: &Path) -> Option<Vec<u8>> {
        self.committed.clone()
    }
}
