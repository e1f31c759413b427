//! A file that a call compressed or expanded is gone, and its content lives on under a like name.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use unclobber_base::{Hasher, file};
use unclobber_model::{Source, Standing, Survivor, Transition, Version};
use unclobber_rules::Facts;

use crate::Situation;

type Decoder = for<'a> fn(&'a [u8]) -> io::Result<Box<dyn Read + 'a>>;

/// The ending of a compressed file, what stands in its place in the plain one, and how it is read.
const FORMATS: [(&str, &str, Decoder); 5] = [
    (".gz", "", gzip),
    (".tgz", ".tar", gzip),
    (".bz2", "", |bytes| Ok(Box::new(bzip2::bufread::MultiBzDecoder::new(bytes)))),
    (".xz", "", |bytes| Ok(Box::new(lzma_rust2::XzReader::new(bytes, true)))),
    (".zst", "", |bytes| Ok(Box::new(zstd::Decoder::with_buffer(bytes)?))),
];

fn gzip(bytes: &[u8]) -> io::Result<Box<dyn Read + '_>> {
    Ok(Box::new(flate2::bufread::MultiGzDecoder::new(bytes)))
}

/// Marks each deleted file whose content is in a file that the call wrote, in the other form.
pub fn follow(transitions: &mut [Transition], situation: &Situation) {
    let compressed = transitions.iter().enumerate();
    let mut compressed =
        compressed.filter_map(|(at, it)| Some((at, plain_name(&it.path)?))).peekable();
    if compressed.peek().is_none() {
        return;
    }
    let by_path: HashMap<&Path, _> = transitions.iter().map(|it| &*it.path).zip(0..).collect();
    let pair = |(compressed, (plain, decoder)): (usize, (PathBuf, Decoder))| {
        let plain: usize = *by_path.get(&*plain)?;
        let is_expanded = transitions[compressed].after.is_none();
        let (from, to) = if is_expanded { (compressed, plain) } else { (plain, compressed) };
        let (gone, made) = (&transitions[from], &transitions[to]);
        let is_at_risk = gone.after.is_none()
            && gone.survivor.is_none()
            && gone.old_standing() != Some(Standing::Committed);
        let (old, new) = ((&*gone.path, gone.old_file()?), (&*made.path, made.new_file()?));
        let sides = if is_expanded { [old, new] } else { [new, old] };
        (is_at_risk && expands_to(sides, decoder, situation)).then_some((from, to))
    };
    for (from, to) in Vec::from_iter(compressed.filter_map(pair)) {
        transitions[from].survivor = Some(Survivor::MovedTo(transitions[to].path.clone()));
        transitions[to].source = Source::Recoded(transitions[from].path.clone());
    }
}

fn plain_name(path: &Path) -> Option<(PathBuf, Decoder)> {
    FORMATS.iter().find_map(|(ending, plain, decoder)| {
        let stem = path.as_os_str().as_bytes().strip_suffix(ending.as_bytes())?;
        Some((OsStr::from_bytes(&[stem, plain.as_bytes()].concat()).into(), *decoder))
    })
}

fn expands_to(
    [(path, compressed), (plain_path, plain)]: [(&Path, &Version); 2],
    decoder: Decoder,
    situation: &Situation,
) -> bool {
    let Some((size, plain_size)) = compressed.size.zip(plain.size) else { return false };
    // Expanding a large file could outlast the hook. What does not compress grows by a little.
    if size > file::MAX_TEXT_BYTES {
        return plain_size >= size - size / 100;
    }
    let Ok(Some(bytes)) = situation.read(path, compressed) else { return false };
    let mut expanded = Hasher::default();
    decoder(&bytes).and_then(|it| io::copy(&mut it.take(plain_size + 1), &mut expanded)).is_ok()
        && situation.identity(plain_path, plain) == Some(expanded.finish())
}
