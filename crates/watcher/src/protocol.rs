//! What hooks and the watcher say to each other: one request and one reply on each connection.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use unclobber_base::{StoredPath, sys};

/// Changes whenever a message does.
const VERSION: u32 = 1;
const MAX_MESSAGE_BYTES: u32 = 256 << 20;

/// A moment in the life of one watcher.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub(crate) instance: u64,
    pub(crate) tick: u64,
}

/// What may have changed in one tree since a cursor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Report {
    /// Nothing has but these paths, and the entries of those that are folders.
    Changed(Vec<StoredPath>),
    /// Anything may have. The watcher needs all the tree's paths before it can say more.
    Unknown,
    /// Anything may have, and the tree is not watched.
    Refused,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    TooFewWatches,
    NotLocal,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::TooFewWatches => "there are too few inotify watches to spare",
            Self::NotLocal => "its file system does not report every change",
        })
    }
}

/// What a running watcher is doing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Summary {
    pub process: u32,
    pub watches: usize,
    /// How often it has spared a hook the scan of a tree.
    pub scans_saved: u64,
    pub refused: Vec<(StoredPath, Refusal)>,
}

/// Trees are named by their roots, and all paths are absolute.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request<'a> {
    /// Answered with the present cursor, and a report for each tree.
    Changes(Vec<(StoredPath, Option<Cursor>)>),
    /// Adds paths to trees.
    Watch(Cow<'a, [(StoredPath, Vec<StoredPath>)]>),
    Summary,
}

/// Starts every request. In another mount namespace, the same path may name another folder.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Greeting {
    version: u32,
    mount_namespace: u64,
}

impl Greeting {
    pub fn of_this_process() -> io::Result<Self> {
        Ok(Self { version: VERSION, mount_namespace: sys::mount_namespace()? })
    }
}

pub fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(bytes.len() - 4).map_err(io::Error::other)?;
    bytes[..4].copy_from_slice(&length.to_le_bytes());
    stream.write_all(&bytes)
}

pub fn receive<T: DeserializeOwned>(mut stream: &UnixStream) -> io::Result<T> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    if length > MAX_MESSAGE_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length as usize];
    stream.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
