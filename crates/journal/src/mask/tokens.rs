//! Finds the tokens that services issue, by their prefixes, and private keys. A hook has no time to
//! compile a pattern for this, and a transcript is too long for a slow one.

use std::ops::Range;

const PREFIXES: [&str; 33] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "gsk_",
    "sk-",
    "sk_",
    "shpat_",
    "rk_live_",
    "xoxa-",
    "xoxb-",
    "xoxc-",
    "xoxe-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "SG.",
    "npm_",
    "hf_",
    "eyJ",
    "whsec_",
    "pypi-Ag",
    "ya29.",
    "dop_v1_",
    "lin_api_",
    "hooks.slack.com/services/",
];
/// Names such as `npm_config_registry` are made of shorter words.
const MIN_UNBROKEN_CHARS: usize = 12;

/// Which bytes a prefix starts with.
const INITIALS: [bool; 256] = {
    let (mut initials, mut at) = ([false; 256], 0);
    while at < PREFIXES.len() {
        initials[PREFIXES[at].as_bytes()[0] as usize] = true;
        at += 1;
    }
    initials
};

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut next) = (text.as_bytes(), 0);
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    // In JSON a token may follow an escaped line break.
    let starts_word = move |at: usize| {
        at == 0 || !is_word(bytes[at - 1]) || matches!(bytes[..at], [.., b'\\', b'n' | b'r' | b't'])
    };
    let starts =
        (0..bytes.len()).filter(move |&at| INITIALS[bytes[at] as usize] && starts_word(at));
    starts.filter_map(move |at| {
        let rest = text.get(at..).filter(|_| at >= next)?;
        let prefix = PREFIXES.iter().find(|prefix| rest.starts_with(**prefix))?;
        let (body, joints) =
            (&rest[prefix.len()..], if prefix.ends_with('/') { "/" } else { ".-" });
        let length =
            body.bytes().take_while(|&it| is_word(it) || joints.as_bytes().contains(&it)).count();
        let is_random =
            body[..length].split(['_', '.', '-', '/']).any(|it| it.len() >= MIN_UNBROKEN_CHARS);
        next = text.len() - body.len() + length;
        is_random.then_some(at..next)
    })
}

/// What stands between the first and the last line of each private key. The text may have been cut.
pub fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    const OPENING: &str = "-----BEGIN ";
    let mut next = 0;
    text.match_indices(OPENING).filter_map(move |(at, _)| {
        let (label, body) =
            text[at + OPENING.len()..].split_once("-----").filter(|_| at >= next)?;
        let start = label.contains("PRIVATE KEY").then_some(text.len() - body.len())?;
        // Code that looks for the first line is followed by a quote, and not by a key.
        body.starts_with(|c: char| {
            c.is_ascii_whitespace() || c.is_ascii_alphanumeric() || c == '\\'
        })
        .then_some(())?;
        next = start + body.find("-----END").unwrap_or(body.len());
        Some(start..next)
    })
}
