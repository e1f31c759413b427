//! Remote-tracking refs. The journal does not follow them, so they return from a git folder's copy.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use unclobber_base::file;
use unclobber_journal::copies::GitFile;

const REMOTES: &str = "refs/remotes";
const PACKED: &str = "packed-refs";

/// Those that went between two copies of a git folder and are missing still, as loose refs.
pub fn returning(before: &[GitFile], after: &[GitFile], git_dir: &Path) -> Vec<GitFile> {
    let (stayed, packed_now) =
        (all_in(after), file::read(&git_dir.join(PACKED)).unwrap_or_default());
    let mut gone = all_in(before);
    gone.retain(|name, _| !stayed.contains_key(name));
    // git cannot have both `a` and `a/b`.
    for (present, _) in packed(&packed_now) {
        gone.retain(|name, _| !name.starts_with(present) && !present.starts_with(name));
    }
    let is_free = |name: &Path| {
        git_dir
            .join(name)
            .symlink_metadata()
            .is_err_and(|it| it.kind() == std::io::ErrorKind::NotFound)
    };
    let loose = |(name, target): (&Path, &[u8])| GitFile {
        path: name.into(),
        mode: 0o100_644,
        content: [target, b"\n"].concat(),
    };
    gone.into_iter().filter(|(name, _)| is_free(name)).map(loose).collect()
}

/// Each name with its target. A loose ref hides a packed one.
fn all_in(files: &[GitFile]) -> BTreeMap<&Path, &[u8]> {
    let list = files.iter().find(|file| *file.path == *Path::new(PACKED));
    let loose = files.iter().filter(|file| file.path.starts_with(REMOTES) && !file.is_folder());
    let loose = loose.map(|file| (&*file.path, file.content.trim_ascii_end()));
    list.into_iter().flat_map(|list| packed(&list.content)).chain(loose).collect()
}

fn packed(list: &[u8]) -> impl Iterator<Item = (&Path, &[u8])> {
    list.split(|byte| *byte == b'\n').filter_map(|line| {
        let (id, name) = line.split_at(line.iter().position(|byte| *byte == b' ')?);
        let name = Path::new(OsStr::from_bytes(name.trim_ascii_start()));
        name.starts_with(REMOTES).then_some((name, id))
    })
}
