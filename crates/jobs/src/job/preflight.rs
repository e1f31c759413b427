//! Proves that a job can work in its folder, by doing so.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use unclobber_base::{quote, sys};

use crate::files::{Doing, FileError};

/// Says what is wrong and how to mend it.
pub(super) fn check(dir: &Path) -> Result<(), String> {
    probe(dir).map_err(|error| explain(&error, sys::HAS_PRIVACY_CONTROLS))
}

fn probe(dir: &Path) -> Result<(), FileError> {
    fs::read_dir(dir).and_then(|mut entries| entries.next().transpose()).doing("read", dir)?;
    let write = || {
        let mut file = tempfile::Builder::new().prefix(".unclobber-").tempfile_in(dir)?;
        file.write_all(b"\n")?;
        fs::read(file.path())?;
        file.close()
    };
    write().doing("write in", dir)
}

fn explain(error: &FileError, is_macos: bool) -> String {
    if !is_macos || error.cause.kind() != io::ErrorKind::PermissionDenied {
        return error.to_string();
    }
    let program = env::current_exe().map_or("unclobber".to_owned(), |path| quote::shown(&path));
    format!(
        "{error}. macOS keeps scheduled programs out of Documents, Desktop, Downloads and iCloud \
         Drive: add {program} under System Settings > Privacy & Security > Full Disk Access"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_on_macos_names_full_disk_access() {
        let names_it = |code, is_macos| {
            let failed: io::Result<()> = Err(io::Error::from_raw_os_error(code));
            explain(&failed.doing("read", Path::new("/v")).unwrap_err(), is_macos)
                .contains("Full Disk Access")
        };
        assert!(names_it(libc::EPERM, true));
        assert!(!names_it(libc::EPERM, false) && !names_it(libc::ENOENT, true));
    }
}
