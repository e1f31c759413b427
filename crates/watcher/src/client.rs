//! Starts the watcher and asks it. Every wait has a limit, since it may be stuck or stopped.

use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};
use serde::de::DeserializeOwned;
use unclobber_base::{StoredPath, file, sys};

use crate::protocol::{self, Cursor, Greeting, Report, Request, Summary};
use crate::{SOCKET, folder_in};

pub struct Client {
    folder: PathBuf,
    patience: Duration,
}

/// Whether a request failed because no watcher runs.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused)
}

impl Client {
    pub fn new(state_dir: &Path, patience: Duration) -> Self {
        Self { folder: folder_in(state_dir), patience }
    }

    /// The reports cover all that happened before this call, and later ones from the cursor cover
    /// all that happens after it.
    pub fn changes(
        &self,
        trees: Vec<(StoredPath, Option<Cursor>)>,
    ) -> io::Result<(Cursor, Vec<Report>)> {
        self.ask(&Request::Changes(trees))
    }

    pub fn watch(&self, trees: &[(StoredPath, Vec<StoredPath>)]) -> io::Result<()> {
        self.ask(&Request::Watch(trees.into()))
    }

    pub fn summary(&self) -> io::Result<Summary> {
        self.ask(&Request::Summary)
    }

    /// Starts a program that calls [`crate::serve`], unless one runs. It is handed its lock and its
    /// socket as standard input and output, so there is never a second, and it can be asked at once.
    pub fn start(&self, mut program: Command) -> io::Result<()> {
        file::create_private_dir(&self.folder)?;
        let lock = File::create(self.folder.join("lock"))?;
        if lock.try_lock().is_err() {
            return Ok(());
        }
        file::if_present(fs::remove_file(self.folder.join(SOCKET)))?;
        let folder = File::open(&self.folder)?;
        let listener = UnixListener::bind(sys::short_path(&folder, SOCKET))?;
        program.stdin(lock).stdout(OwnedFd::from(listener)).stderr(Stdio::null());
        program.current_dir("/").spawn().map(drop)
    }

    fn ask<T: DeserializeOwned>(&self, request: &Request) -> io::Result<T> {
        let folder = File::open(&self.folder)?;
        let socket = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
        rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC)?;
        let stream = UnixStream::from(socket);
        stream.set_read_timeout(Some(self.patience))?;
        // This also limits `connect`, which waits once a stopped watcher's queue is full.
        stream.set_write_timeout(Some(self.patience))?;
        rustix::net::connect(&stream, &SocketAddrUnix::new(sys::short_path(&folder, SOCKET))?)?;
        protocol::send(&stream, &(Greeting::of_this_process()?, request))?;
        protocol::receive(&stream)
    }
}
