//! A small home folder in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};

use unclobber_predict::{Disk, FileKind};

const NOTE: &str = "---\ntags: [a]\n---\n# Daily\n\n## Log\n\nfirst\n\n## Key Decisions\n\n- one\n";
const NOTEBOOK: &str = r#"{"cells":[{"id":"c1","cell_type":"code","source":["a = 1"]}]}"#;

enum Node {
    Folder,
    File(Vec<u8>),
    /// To a resolved path.
    Link(PathBuf),
}

pub struct MemoryDisk(BTreeMap<PathBuf, Node>);

impl MemoryDisk {
    /// The names are short, or are those in the recorded payloads, so that the fuzzer finds them.
    pub fn under(home: &Path) -> Self {
        let lines: String = (1..=30).map(|n| format!("line {n}\n")).collect();
        let files: [(&str, &[u8]); 14] = [
            ("project/.git/HEAD", b"ref: refs/heads/main\n"),
            ("project/.claude/settings.json", br#"{"hooks":{}}"#),
            ("project/.obsidian/app.json", b"{}"),
            ("project/Daily.md", NOTE.as_bytes()),
            ("project/notes.md", lines.as_bytes()),
            ("project/memory/2026-01-02.md", lines.as_bytes()),
            ("project/book.ipynb", NOTEBOOK.as_bytes()),
            ("project/a", lines.as_bytes()),
            ("project/b", "\u{feff}caf\u{e9}\r\n\u{201c}two\u{201d}\r\nlast".as_bytes()),
            ("project/c", b"\xff\xfea\0\n\0"),
            ("project/d/e", b""),
            ("project/d/f", b"\0\x80"),
            (
                ".config/obsidian/obsidian.json",
                br#"{"vaults":{"1":{"path":"/home/user/project"}}}"#,
            ),
            ("other/a", lines.as_bytes()),
        ];
        let files = files.map(|(name, content)| (name, Node::File(content.into())));
        let links =
            [("project/l", "project/a"), ("project/o", "other"), ("project/d/up", "project")]
                .map(|(name, target)| (name, Node::Link(home.join(target))));
        let mut nodes = BTreeMap::from([("/tmp".into(), Node::Folder)]);
        for (name, node) in files.into_iter().chain(links) {
            let path = home.join(name);
            nodes.extend(path.ancestors().skip(1).map(|folder| (folder.into(), Node::Folder)));
            nodes.insert(path, node);
        }
        Self(nodes)
    }
}

impl Node {
    fn kind(&self) -> FileKind {
        match self {
            Self::Folder => FileKind::Folder,
            Self::File(_) => FileKind::File,
            Self::Link(_) => FileKind::Link,
        }
    }
}

impl Disk for MemoryDisk {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        self.0.get(&self.resolve_entry(path)).map(Node::kind)
    }

    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        match self.0.get(&self.resolve(path)) {
            Some(Node::File(content)) => Ok(Some(content.clone())),
            Some(_) => Err(io::ErrorKind::IsADirectory.into()),
            None => Ok(None),
        }
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<(OsString, FileKind)> {
        let folder = self.resolve(folder);
        let inside = self.0.iter().filter(|(path, _)| path.parent() == Some(&folder));
        inside
            .filter_map(|(path, node)| Some((path.file_name()?.into(), node.kind())))
            .take(limit)
            .collect()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let mut resolved = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => drop(resolved.pop()),
                part => resolved.push(part),
            }
            if let Some(Node::Link(target)) = self.0.get(&resolved) {
                resolved.clone_from(target);
            }
        }
        resolved
    }

    fn resolve_entry(&self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => self.resolve(parent).join(name),
            _ => self.resolve(path),
        }
    }
}
