//! A scratch folder to translate commands in, and a short spelling of predictions.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_model::Dialect;
use unclobber_predict::{Change, Context, Effect, Prediction, RealDisk, shell};

const FILES: &[(&str, &str)] = &[
    ("a", "one\ntwo\nthree\n"),
    ("b", "bee\n"),
    ("two words", "spaced\n"),
    (".hidden", "dot\n"),
    ("d/x.txt", "ex\n"),
    ("d/y.png", "why"),
    ("d/sub/z.txt", "zed\n"),
    ("../other/o", "oh\n"),
    ("../home/h", "aitch\n"),
];

/// The files above, an `empty` folder, and the links `la` to `a` and `ld` to `d`.
pub struct Scene {
    _dir: TempDir,
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub dialect: Dialect,
}

impl Scene {
    pub fn new() -> Self {
        Self::of(Dialect::Bash)
    }

    pub fn of(dialect: Dialect) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = fs::canonicalize(dir.path()).unwrap().join("root");
        let cwd = root.join("project");
        fs::create_dir_all(cwd.join("empty")).unwrap();
        for (name, text) in FILES {
            fs::create_dir_all(cwd.join(name).parent().unwrap()).unwrap();
            fs::write(cwd.join(name), text).unwrap();
        }
        symlink("a", cwd.join("la")).unwrap();
        symlink("d", cwd.join("ld")).unwrap();
        Self { _dir: dir, root, cwd, dialect }
    }

    pub fn predict(&self, command: &str) -> Prediction {
        let env = Env::under(&self.root.join("home"));
        let config = Config::defaults(&env);
        let cwd = &self.cwd;
        let context = Context {
            cwd,
            launch_dir: cwd,
            host: unclobber_hosts::DEFAULT,
            env: &env,
            config: &config,
            disk: &RealDisk,
        };
        shell::translate(command, self.dialect, &context)
    }

    /// Checks each command's effects, in order, followed by `?` if it is opaque.
    #[track_caller]
    pub fn expect(&self, cases: &[(&str, &str)]) {
        let wrong = cases.iter().filter_map(|(command, expected)| {
            let spelled = self.spell(&self.predict(command));
            (spelled != *expected)
                .then(|| format!("{command}\n  got {spelled}\n  not {expected}\n"))
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "\n{wrong}");
    }

    pub fn spell(&self, prediction: &Prediction) -> String {
        let mut parts: Vec<_> = prediction.effects.iter().map(|it| self.spell_effect(it)).collect();
        parts.extend(prediction.opaque.then(|| "?".to_owned()));
        parts.extend(prediction.detaches.then(|| "&".to_owned()));
        parts.join(", ")
    }

    fn spell_effect(&self, effect: &Effect) -> String {
        let path = self.short(&effect.path);
        let with = |verb: &str, content: &Option<Vec<u8>>| match content {
            Some(bytes) => format!("{verb} {path} [{}]", String::from_utf8_lossy(bytes)),
            None => format!("{verb} {path}"),
        };
        let change = match &effect.change {
            Change::Replace(content) => with("replace", content),
            Change::Edit(content) => with("edit", content),
            Change::Append(content) => with("append", content),
            Change::Copy { from } => format!("copy {} to {path}", self.short(from)),
            Change::Move { from } => format!("move {} to {path}", self.short(from)),
            Change::Git(action) => {
                let action = format!("{action:?}").replace(self.root.to_str().unwrap(), "..");
                format!("git {path} {}", action.replace('"', ""))
            }
            other => format!("{} {path}", format!("{other:?}").to_lowercase()),
        };
        effect
            .locks
            .iter()
            .fold(change, |text, lock| format!("{text} holding {}", self.short(lock)))
    }

    fn short(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.cwd), path.strip_prefix(&self.root)) {
            (Ok(_), _) if path == self.cwd => ".".to_owned(),
            (Ok(inside), _) => inside.display().to_string(),
            (_, Ok(beside)) => format!("../{}", beside.display()),
            _ => path.display().to_string(),
        }
    }
}
