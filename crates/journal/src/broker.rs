//! Runs an `unclobber` command on behalf of one in a host's sandbox, which cannot write our state.
//!
//! Before a call, a hook writes down each such command that it finds in the call, and starts a
//! broker for it outside the sandbox. The command inside wakes the broker by locking the request,
//! which needs no write access, and passes on the reply. So nothing in the sandbox chooses what
//! runs: it can only start, once, a command that the guards have judged.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use unclobber_base::StoredPath;
use unclobber_base::file::{is_folder_read_only, is_refusal};

use crate::{AtPath, Result, Store, disk, new_id};

/// The hidden subcommand that calls [`Store::serve_as_broker`].
pub const SUBCOMMAND: &str = "broker";

/// A call may wait long for the user's permission, and a host that is killed never ends its call.
const MAX_WAIT: Duration = Duration::from_secs(4 * 60 * 60);

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub host: String,
    pub session: String,
    pub agent: Option<String>,
    pub call: String,
    /// Resolved.
    pub cwd: StoredPath,
    pub arguments: Vec<String>,
    pub input: Vec<u8>,
    /// What enclosing `unclobber lock` commands hold.
    pub locks: Vec<StoredPath>,
    /// The one file that the command writes. Where the sandbox permits that, no broker is needed.
    pub target: Option<StoredPath>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub code: u8,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

fn reply_path(request: &Path) -> PathBuf {
    request.with_extension("reply")
}

impl Store {
    /// For the hook. Returns the broker's argument, and its stdout: the reply's file, which stays
    /// locked for as long as the broker has it open.
    pub fn offer_broker(&self, request: &Request) -> Result<(PathBuf, File)> {
        let path = self.dir.join("brokers").join(new_id()).with_extension("request");
        let reply = disk::open_locked(&reply_path(&path))?;
        disk::pack(&path, request)?;
        Ok((path, reply))
    }

    /// For the broker. Waits to be woken while the call is open, and then gives the reply of `run`.
    pub fn serve_as_broker(&self, path: &Path, run: impl FnOnce(&Request) -> Reply) -> Result<()> {
        let woken = self.wait_for_command(path);
        disk::remove(path)?;
        disk::remove(&reply_path(path))?;
        let Some(request) = woken? else { return Ok(()) };
        let reply = postcard::to_stdvec(&run(&request)).map_err(io::Error::other).at(path)?;
        io::stdout().write_all(&reply).and_then(|()| io::stdout().flush()).at(path)
    }

    fn wait_for_command(&self, path: &Path) -> Result<Option<Request>> {
        let Some(request) = disk::unpack::<Request>(path)? else { return Ok(None) };
        let (file, started) = (File::open(path).at(path)?, Instant::now());
        let session = self.session(&request.session);
        while path.exists() && session.has_call(&request.call) && started.elapsed() < MAX_WAIT {
            match file.try_lock_shared() {
                Ok(()) => file.unlock().at(path)?,
                Err(TryLockError::WouldBlock) => return Ok(Some(request)),
                Err(TryLockError::Error(error)) => return Err(error).at(path),
            }
            let pause = started.elapsed() / 16;
            std::thread::sleep(pause.clamp(Duration::from_millis(2), Duration::from_millis(200)));
        }
        Ok(None)
    }

    /// For the command. `None` if it has no broker, or needs none.
    pub fn ask_broker(&self, is_ours: impl Fn(&Request) -> bool) -> Result<Option<Reply>> {
        for (path, request) in self.broker_requests() {
            let needs_broker =
                || self.is_read_only() && request.target.as_deref().is_none_or(is_read_only);
            if is_ours(&request)
                && needs_broker()
                && let Some(reply) = wake(&path).at(&path)?
            {
                return Ok(Some(reply));
            }
        }
        Ok(None)
    }

    /// Ends the brokers of an agent whose calls are all over. Not every host tells of a denied one.
    pub fn dismiss_brokers(&self, session: &str, agent: Option<&str>) {
        let is_its =
            |request: &Request| request.session == session && request.agent.as_deref() == agent;
        for (path, _) in self.broker_requests().filter(|(_, request)| is_its(request)) {
            let _ = disk::remove(&path);
        }
    }

    /// Whether this process is kept from writing the state.
    pub fn is_read_only(&self) -> bool {
        is_folder_read_only(&self.dir)
    }

    fn broker_requests(&self) -> impl Iterator<Item = (PathBuf, Request)> {
        let paths = disk::list(&self.dir.join("brokers"));
        let requests = paths.filter(|path| path.extension().is_some_and(|it| it == "request"));
        requests.filter_map(|path| Some((path.clone(), disk::unpack(&path).ok()??)))
    }
}

/// Whether a file, or the folder that it would be created in, cannot be written.
fn is_read_only(path: &Path) -> bool {
    match path.parent() {
        Some(folder) if !path.exists() => is_folder_read_only(folder),
        _ => File::options().append(true).open(path).is_err_and(|error| is_refusal(&error)),
    }
}

/// `None` if the broker has ended, or another command has used it.
fn wake(path: &Path) -> io::Result<Option<Reply>> {
    let (Ok(request), Ok(mut reply)) = (File::open(path), File::open(reply_path(path))) else {
        return Ok(None);
    };
    if reply.try_lock_shared().is_ok() {
        return Ok(None);
    }
    // Commands take turns, so that of two equal ones each gets a broker of its own.
    let turn = File::open(path.parent().unwrap_or(path))?;
    turn.lock()?;
    if !path.exists() {
        return Ok(None);
    }
    request.lock()?;
    // The broker removes the request when it wakes, and lets go of the reply when it ends.
    while path.exists() && reply.try_lock_shared().is_err() {
        std::thread::sleep(Duration::from_millis(1));
    }
    drop(turn);
    reply.lock_shared()?;
    let mut bytes = Vec::new();
    reply.read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map(Some).map_err(|_| {
        io::Error::other(
            "the broker outside the sandbox ended without a reply, so the command may not have run",
        )
    })
}
