//! What the watcher needs of the system. It does not run on macOS.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Whether the arrival of one file event proves that all earlier ones have arrived. inotify has one
/// queue for all its watches. FSEvents promises no such order, so on macOS the hooks scan.
pub const CAN_WATCH: bool = !super::MACOS;

/// Whether all changes to a file system pass through this kernel, which a network or FUSE one's do
/// not. `None` where the path cannot be reached.
pub fn reports_every_change(path: &Path) -> Option<bool> {
    const EXT: u32 = 0xEF53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683E;
    const ZFS: u32 = 0x2FC1_2FC1;
    const F2FS: u32 = 0xF2F5_2010;
    const BCACHEFS: u32 = 0xCA45_1A4E;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794C_7630;
    #[allow(clippy::unnecessary_cast, reason = "the type of this field differs between systems")]
    let kind = rustix::fs::statfs(path).ok()?.f_type as u32;
    Some([EXT, XFS, BTRFS, ZFS, F2FS, BCACHEFS, TMPFS, OVERLAY].contains(&kind))
}

/// How many watches all of the user's programs may have together.
pub fn max_file_watches() -> usize {
    let limits = ["/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches"];
    let read = |path| fs::read_to_string(path).ok()?.trim().parse().ok();
    limits.into_iter().filter_map(read).min().unwrap_or(8192)
}

/// A file that `poll` finds urgent once after each mount or unmount.
pub fn mount_table() -> io::Result<File> {
    File::open("/proc/self/mountinfo")
}

pub fn mount_namespace() -> io::Result<u64> {
    Ok(fs::metadata("/proc/self/ns/mnt")?.ino())
}

/// A path to an entry of an open folder that is short enough for a socket's address.
pub fn short_path(folder: &File, name: &str) -> PathBuf {
    format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()).into()
}

/// Closes all but the standard streams, such as a pipe or a lock that a host left open in its
/// hook. It must be called while this process has opened nothing itself.
#[allow(unsafe_code, reason = "no value owns these descriptors")]
pub fn close_inherited_files() {
    let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: nothing in this process uses it. That of the listing is closed already, and fails.
        unsafe { libc::close(descriptor) };
    }
}
