//! What only the host's settings and transcript say.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use memchr::memmem::Finder;
use serde_json::Value;
use unclobber_base::path::resolve;
use unclobber_base::{file, text};
use unclobber_rules::lines;

use super::Situation;

/// The folders that the user opened to the host. No payload or variable names them.
#[derive(Default)]
pub struct OpenedFolders {
    pub writable: Vec<PathBuf>,
    pub scratch: Vec<PathBuf>,
}

impl OpenedFolders {
    pub fn read(situation: &Situation) -> Self {
        let folder =
            |value: &Value| {
                Some(resolve(&situation.launch_dir.join(
                    situation.env.expand_tilde(value.as_str().filter(|text| !text.is_empty())?),
                )))
            };
        let folders = |list: &Value| {
            list.as_array().into_iter().flatten().filter_map(folder).collect::<Vec<_>>()
        };
        let mut opened = Self::default();
        let project = situation.launch_dir.join(".claude");
        for path in [
            situation.env.host_dir.join("settings.json"),
            project.join("settings.json"),
            project.join("settings.local.json"),
        ] {
            let settings: Value = file::read(&path)
                .ok()
                .and_then(|bytes| serde_json::from_str(&text::decode(&bytes)).ok())
                .unwrap_or_default();
            opened.writable.extend(folders(&settings["permissions"]["additionalDirectories"]));
            opened.writable.extend(folder(&settings["autoMemoryDirectory"]));
            opened.scratch.extend(folder(&settings["plansDirectory"]));
        }
        if let Some(transcript) = &situation.transcript {
            for_each_line_with(transcript, &["\"additionalWorkingDirectories\""], |line| {
                if line["attachment"]["type"] == "environment" {
                    opened.writable.extend(folders(
                        &line["attachment"]["snapshot"]["additionalWorkingDirectories"],
                    ));
                }
            });
        }
        opened
    }
}

/// The lines of files that the host itself put before the model since the last compaction, as for
/// an `@file` mention. No hook hears of these.
pub fn attached_lines(transcript: &Path) -> HashSet<u64> {
    let mut shown = HashSet::new();
    for_each_line_with(transcript, &["\"type\":\"file\"", "\"compact_boundary\""], |line| {
        if line["subtype"] == "compact_boundary" {
            shown.clear();
        } else if let Some(content) = line["attachment"]["content"]["file"]["content"].as_str() {
            shown.extend(lines::hashes(content));
        }
    });
    shown
}

/// The host writes its transcript in batches, so it may lag a fast model by a moment. Waits until
/// it holds this call, and returns whether there was anything to wait for.
pub fn catch_up(transcript: &Path, call_id: &str) -> bool {
    const TAIL_BYTES: u64 = 1 << 20;
    let holds_call = || {
        let (mut file, metadata) = file::open_regular(transcript).ok()?;
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(TAIL_BYTES))).ok()?;
        file.read_to_end(&mut tail).ok()?;
        memchr::memmem::find(&tail, call_id.as_bytes())
    };
    let waits = (0..50).take_while(|_| holds_call().is_none());
    waits.map(|_| std::thread::sleep(Duration::from_millis(10))).count() > 0
}

pub fn has_results(transcript: &Path) -> bool {
    let mut found = false;
    for_each_line_with(transcript, &["\"toolUseResult\""], |_| found = true);
    found
}

/// A transcript can be hundreds of megabytes, so only lines that hold a clue are parsed.
fn for_each_line_with(transcript: &Path, clues: &[&str], mut visit: impl FnMut(Value)) {
    let Ok((file, _)) = file::open_regular(transcript) else { return };
    let finders: Vec<_> = clues.iter().map(Finder::new).collect();
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    while reader.read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        if finders.iter().any(|finder| finder.find(&line).is_some())
            && let Ok(value) = serde_json::from_slice(&line)
        {
            visit(value);
        }
        line.clear();
    }
}
