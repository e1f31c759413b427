//! What only a live session's transcript says.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Duration;

use memchr::memmem::Finder;
use serde_json::Value;
use unclobber_base::file;

/// Each list of the folders that `--add-dir` and `/add-dir` have opened.
pub fn added_folders(transcript: &Path) -> impl Iterator<Item = Value> {
    lines_with(transcript, &["\"additionalWorkingDirectories\""])
        .filter(|line| line["attachment"]["type"] == "environment")
        .map(|line| line["attachment"]["snapshot"]["additionalWorkingDirectories"].clone())
}

/// The files that were put before the model since the last compaction, as for an `@file` mention.
pub fn attached_texts(transcript: &Path) -> Vec<String> {
    let mut shown = Vec::new();
    for line in lines_with(transcript, &["\"type\":\"file\"", "\"compact_boundary\""]) {
        if line["subtype"] == "compact_boundary" {
            shown.clear();
        }
        shown.extend(line["attachment"]["content"]["file"]["content"].as_str().map(str::to_owned));
    }
    shown
}

/// The host writes its transcript in batches, so it may lag a fast model by a moment. Waits until
/// it holds this call.
pub fn catch_up(transcript: &Path, call_id: &str) {
    let holds_call =
        || memchr::memmem::find(&file::read_tail(transcript, 1 << 20).ok()?, call_id.as_bytes());
    for _ in (0..50).take_while(|_| holds_call().is_none()) {
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The text of a prompt that is being worked on, and so is near the end.
pub fn prompt_text(transcript: &Path, prompt_id: &str) -> Option<String> {
    let (tail, finder) = (file::read_tail(transcript, 8 << 20).ok()?, Finder::new(prompt_id));
    let lines = tail.split(|byte| *byte == b'\n').filter(|line| finder.find(line).is_some());
    lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()).find_map(|line| {
        let is_typed =
            line["type"] == "user" && line["isMeta"] != true && line["isCompactSummary"] != true;
        let content = &line["message"]["content"];
        let in_blocks = || content.as_array()?.iter().find_map(|block| block["text"].as_str());
        let text = content
            .as_str()
            .or_else(in_blocks)
            .filter(|_| is_typed && line["promptId"] == prompt_id);
        text.map(str::to_owned)
    })
}

pub fn has_results(transcript: &Path) -> bool {
    lines_with(transcript, &["\"toolUseResult\""]).next().is_some()
}

/// A transcript can be hundreds of megabytes, so only lines that hold a clue are parsed.
fn lines_with(transcript: &Path, clues: &[&'static str]) -> impl Iterator<Item = Value> + use<> {
    let finders: Vec<_> = clues.iter().map(|clue| Finder::new(*clue)).collect();
    let opened = file::open_regular(transcript).ok();
    let mut reader = opened.map(|(file, _)| BufReader::with_capacity(1 << 16, file));
    let mut line = Vec::new();
    std::iter::from_fn(move || {
        loop {
            line.clear();
            reader.as_mut()?.read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
            if finders.iter().any(|finder| finder.find(&line).is_some())
                && let Ok(value) = serde_json::from_slice(&line)
            {
                return Some(value);
            }
        }
    })
}
