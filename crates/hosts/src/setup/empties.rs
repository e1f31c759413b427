//! The lists and objects that were there, and empty, before `install` filled them. Nothing in the
//! file tells them from those that it added, so they are noted in the state folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use unclobber_base::path::resolve;
use unclobber_base::{Digest, Env, file};

/// JSON pointers, such as `/hooks/Stop`.
pub type Pointers = BTreeSet<String>;

pub fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty)
}

/// Adds those among the lists that are about to be filled, and the objects that hold them.
pub(crate) fn note(
    settings: &Value,
    lists: impl IntoIterator<Item = String>,
    noted: &mut Pointers,
) {
    let with_holder = |list: String| [list.rsplit_once('/').unwrap_or_default().0.to_owned(), list];
    let filled = lists.into_iter().flat_map(with_holder);
    noted.extend(filled.filter(|pointer| settings.pointer(pointer).is_some_and(is_empty)));
}

pub fn load(settings: &Path, env: &Env) -> Pointers {
    let text = fs::read_to_string(path(settings, env)).unwrap_or_default();
    text.lines().map(Into::into).collect()
}

/// Without the note, `uninstall` drops an empty list, which changes no setting. So this never fails.
pub fn save(settings: &Path, noted: &Pointers, env: &Env) {
    let path = path(settings, env);
    let text: String = noted.iter().flat_map(|pointer| [pointer, "\n"]).collect();
    let _ = if noted.is_empty() {
        fs::remove_file(path)
    } else {
        file::create_private_dir(&env.state_dir)
            .and_then(|()| file::replace(&path, text.as_bytes()))
    };
}

fn path(settings: &Path, env: &Env) -> PathBuf {
    let key = Digest::of(resolve(settings).as_os_str().as_encoded_bytes());
    env.state_dir.join(format!("empty-before-install-{key}"))
}
