//! Source files and notes.

use std::fmt::Write;

use fastrand::Rng;

const WORDS: [&str; 16] = [
    "budget", "café", "deadline", "draft", "index", "launch", "meeting", "metric", "parser",
    "queue", "release", "review", "schema", "ticket", "vendor", "회의",
];

fn word(random: &mut Rng) -> &'static str {
    WORDS[random.usize(..WORDS.len())]
}

/// About this many bytes of code, in lines that all differ.
pub fn source(seed: usize, bytes: usize) -> String {
    let (mut random, mut text) = (Rng::with_seed(seed as u64), String::with_capacity(bytes + 80));
    while text.len() < bytes {
        let (name, function, number) = (word(&mut random), word(&mut random), random.u64(..));
        writeln!(text, "    let {name} = {function}({number});").unwrap();
    }
    text
}

/// A note of about this many bytes with front matter, lists and code. It has one `Key Decisions`,
/// and no heading twice.
pub fn note(seed: usize, bytes: usize) -> String {
    let mut random = Rng::with_seed(seed as u64);
    let mut text =
        format!("---\ntags: [{}]\n---\n\n# Note {seed}\n\n## Key Decisions\n\n", word(&mut random));
    while text.len() < bytes {
        let words: Vec<_> = (0..random.usize(8..60)).map(|_| word(&mut random)).collect();
        let (sentence, place) = (words.join(" "), text.len());
        match random.u8(..8) {
            0 => writeln!(text, "## {} {place}\n\n{sentence}.\n", words[0]),
            1 => writeln!(text, "### {} {place}\n\n{sentence}.\n", words[0]),
            2 => writeln!(text, "```sh\n# {}\nmake {place}\n```\n", words[0]),
            3 | 4 => writeln!(text, "- [ ] [[{}]] {place}\n- {sentence}\n", words[0]),
            _ => writeln!(text, "**{place}** {sentence}.\n"),
        }
        .unwrap();
    }
    text
}
