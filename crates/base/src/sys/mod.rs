//! Everything that differs between Linux and macOS. No other module asks which one it runs on.

mod spelling;
mod watching;

use std::io;
use std::path::PathBuf;

use rustix::fs::OFlags;

pub use spelling::{ignores_case, stored_spelling};
pub use watching::*;

const MACOS: bool = cfg!(target_os = "macos");

/// Whether disks ignore case unless they were formatted otherwise.
pub const DISKS_IGNORE_CASE: bool = MACOS;

/// Whether git composes the accented names that the disk hands out decomposed.
pub const GIT_COMPOSES_NAMES: bool = MACOS;

/// Whether `cp`, `sed` and the like are BSD's rather than GNU's.
pub const HAS_BSD_TOOLS: bool = MACOS;

/// Whether scheduled jobs are started by launchd rather than systemd.
pub const HAS_LAUNCHD: bool = MACOS;

/// Whether a scheduled program needs Full Disk Access to read folders such as Documents.
pub const HAS_PRIVACY_CONTROLS: bool = MACOS;

/// The cheapest way to open a folder that is only used to look up names.
#[cfg(target_os = "linux")]
pub const LOOKUP_ACCESS: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
pub const LOOKUP_ACCESS: OFlags = OFlags::RDONLY;

/// Whether a path exists, if one call can tell that it is absolute and passes through no link and
/// no `..`. Resolving it takes a call for each of its parts.
#[cfg(target_os = "linux")]
pub fn find_without_links(path: &std::path::Path) -> Option<bool> {
    use rustix::fs::{CWD, Mode, ResolveFlags, openat2};
    if !path.is_absolute() || path.components().any(|it| it == std::path::Component::ParentDir) {
        return None;
    }
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    match openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Ok(_) => Some(true),
        Err(error) => (error == rustix::io::Errno::NOENT).then_some(false),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn find_without_links(_: &std::path::Path) -> Option<bool> {
    None
}

/// Where an administrator puts a program's settings, given the folder's name on each system.
pub fn managed_settings_dir(on_linux: &str, on_macos: &str) -> PathBuf {
    let parts = if MACOS { ["/Library/Application Support", on_macos] } else { ["/etc", on_linux] };
    parts.iter().collect()
}

/// A path that starts this program again. On Linux it still works after an upgrade has replaced
/// the program's file.
pub fn own_program() -> io::Result<PathBuf> {
    if MACOS { std::env::current_exe() } else { Ok("/proc/self/exe".into()) }
}

/// Command prefixes that each keep the machine awake while the command after them runs.
pub fn sleep_inhibitors(why: &str) -> Vec<Vec<String>> {
    let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect();
    if MACOS {
        return vec![owned(&["caffeinate", "-i", "-s"])];
    }
    let why = format!("--why={why}");
    // Asked for apart, since `sleep` is refused to a user who is not logged in locally.
    let inhibit = |what| owned(&["systemd-inhibit", what, "--who=unclobber", &why]);
    vec![inhibit("--what=sleep"), inhibit("--what=idle")]
}

/// The files below a resolved folder that a process has open for writing. macOS does not list them.
pub fn open_for_writing(folder: &std::path::Path) -> Vec<PathBuf> {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let descriptors = inside("/proc".into()).flat_map(|process| inside(process.path().join("fd")));
    let written = |descriptor: fs::DirEntry| {
        let target = fs::read_link(descriptor.path()).ok().filter(|it| it.starts_with(folder))?;
        (descriptor.metadata().ok()?.permissions().mode() & 0o200 != 0).then_some(target)
    };
    descriptors.filter_map(written).collect()
}

/// Whether a file's content is only in the cloud, so that reading it would download it.
#[cfg(target_os = "macos")]
pub fn is_evicted(_: &std::path::Path, metadata: &std::fs::Metadata) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    std::os::macos::fs::MetadataExt::st_flags(metadata) & SF_DATALESS != 0
}

/// Whether a file's content is only in the cloud, so that reading it would download it. Sync
/// clients show such a file through FUSE, with a size and no blocks.
#[cfg(not(target_os = "macos"))]
pub fn is_evicted(path: &std::path::Path, metadata: &std::fs::Metadata) -> bool {
    const FUSE: u32 = 0x6573_5546;
    metadata.is_file()
        && metadata.len() > 0
        && std::os::unix::fs::MetadataExt::blocks(metadata) == 0
        && rustix::fs::statfs(path).is_ok_and(|disk| disk.f_type as u32 == FUSE)
}

/// Makes reading an evicted file fail, in this process and in those it starts, where that can be had.
#[allow(unsafe_code, reason = "no library wraps this call")]
pub fn forbid_downloads() {
    #[cfg(target_os = "macos")]
    {
        use std::ffi::c_int;
        unsafe extern "C" {
            safe fn setiopolicy_np(kind: c_int, scope: c_int, policy: c_int) -> c_int;
        }
        let (materialize_dataless_files, whole_process, off) = (3, 0, 1);
        setiopolicy_np(materialize_dataless_files, whole_process, off);
    }
}

/// Takes a shared lock on a range of bytes, as SQLite's readers do, and returns whether it was
/// free. The lock ends when this process closes any descriptor of the file.
pub fn try_lock_range(file: &std::fs::File, range: (u32, u32)) -> bool {
    range_lock(file, libc::F_SETLK, libc::F_RDLCK as _, range).is_some()
}

/// Whether another process holds any lock on a range of bytes.
pub fn is_range_locked(file: &std::fs::File, range: (u32, u32)) -> bool {
    range_lock(file, libc::F_GETLK, libc::F_WRLCK as _, range)
        .is_some_and(|kind| kind != libc::F_UNLCK as libc::c_short)
}

/// The kind of lock that the command leaves in its argument, unless it fails.
#[allow(unsafe_code, reason = "rustix locks only whole files")]
fn range_lock(
    file: &std::fs::File,
    command: libc::c_int,
    kind: libc::c_short,
    (start, length): (u32, u32),
) -> Option<libc::c_short> {
    // SAFETY: `flock` is plain data, for which zeroes are valid.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    (lock.l_type, lock.l_whence) = (kind, libc::SEEK_SET as _);
    (lock.l_start, lock.l_len) = (start.into(), length.into());
    // SAFETY: the descriptor is open, and both commands take a pointer to a `flock`.
    let code =
        unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), command, &raw mut lock) };
    (code == 0).then_some(lock.l_type)
}
