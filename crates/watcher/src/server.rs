//! The watcher's process: it answers one request at a time, until it has a reason to end.

use std::fs::Metadata;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use unclobber_base::sys;

use crate::protocol::{self, Greeting, Request};
use crate::registry::Registry;
use crate::{SOCKET, folder_in};

/// How often it checks whether to end.
const TICK: Duration = Duration::from_secs(1);
/// A hook that is stopped halfway through a request holds up the others for no longer than this.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Limits {
    pub max_watches: usize,
    /// A tree is dropped, and the watcher ends, when nobody has asked for this long.
    pub max_idle: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        // Editors and build tools draw on the same allowance.
        Self { max_watches: sys::max_file_watches() / 4, max_idle: Duration::from_secs(20 * 60) }
    }
}

fn identity(metadata: io::Result<Metadata>) -> Option<(u64, u64)> {
    metadata.ok().map(|it| (it.dev(), it.ino()))
}

/// Runs in the process that [`crate::Client::start`] started. It returns when it is idle or not
/// wanted any more, when its state folder has gone, or when its program has been replaced.
pub fn serve(
    state_dir: &Path,
    limits: &Limits,
    mut is_wanted: impl FnMut() -> bool,
) -> io::Result<()> {
    sys::close_inherited_files();
    // Neither the end of the hook's process group nor that of its terminal concerns the watcher.
    rustix::process::setsid()?;
    let listener = UnixListener::from(io::stdout().as_fd().try_clone_to_owned()?);
    let (folder, program) = (folder_in(state_dir), std::env::current_exe()?);
    let socket = || identity(folder.join(SOCKET).metadata());
    let (own_socket, own_program) = (socket(), identity(sys::own_program()?.metadata()));
    if own_socket.is_none() || sys::reports_every_change(&folder) != Some(true) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mounts = sys::mount_table()?;
    let greeting = Greeting::of_this_process()?;
    let mut registry = Registry::new(folder.join("cookies"), limits.max_watches)?;
    let (mut asked_at, mut tidied_at) = (Instant::now(), Instant::now());
    loop {
        let mut ready =
            [PollFd::new(&listener, PollFlags::IN), PollFd::new(&mounts, PollFlags::PRI)];
        let tick = Timespec::try_from(TICK).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut ready, Some(&tick)))?;
        let [is_asked, has_new_mounts] = ready.map(|it| !it.revents().is_empty());
        // A mount hides a watched folder without any event.
        if has_new_mounts {
            registry.distrust_all();
        }
        if is_asked {
            let (stream, _) = listener.accept()?;
            if let Some(request) = request(&stream, &greeting) {
                if !matches!(request, Request::Summary) {
                    asked_at = Instant::now();
                }
                answer(request, stream, &mut registry)?;
            }
        }
        if tidied_at.elapsed() >= TICK {
            let is_current = socket() == own_socket && identity(program.metadata()) == own_program;
            if !is_current || asked_at.elapsed() > limits.max_idle || !is_wanted() {
                return Ok(());
            }
            registry.tidy(limits.max_idle);
            tidied_at = Instant::now();
        }
    }
}

/// `None` for one that is cut short, or is not meant for this watcher.
fn request(stream: &UnixStream, own: &Greeting) -> Option<Request<'static>> {
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    stream.set_write_timeout(Some(PATIENCE)).ok()?;
    let (greeting, request): (Greeting, _) = protocol::receive(stream).ok()?;
    (greeting == *own).then_some(request)
}

/// A reply that cannot be sent is one that the hook has stopped waiting for.
fn answer(request: Request, stream: UnixStream, registry: &mut Registry) -> io::Result<()> {
    match request {
        Request::Changes(trees) => {
            let reply = registry.changes(trees.iter().map(|(root, since)| (&**root, *since)))?;
            let _ = protocol::send(&stream, &reply);
        }
        Request::Watch(trees) => {
            // The hook need not wait, since no other request is read before this one is done.
            let _ = protocol::send(&stream, &());
            for (root, paths) in trees.into_owned() {
                registry.watch(&root, paths.into_iter().map(|path| path.0));
            }
        }
        Request::Summary => drop(protocol::send(&stream, &registry.summary())),
    }
    Ok(())
}
