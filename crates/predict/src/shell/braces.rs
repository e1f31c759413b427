//! Brace expansion: `{a,b}` and `{1..5}`.

use super::content::Reader;
use super::expand::Piece;

const MAX_WORDS: usize = 2000;
const MAX_PIECES: usize = 1000;

/// The words that one word stands for. A word that stands for too many is unknown.
pub fn expand(pieces: Vec<Piece>, reader: &Reader) -> Vec<Vec<Piece>> {
    if !pieces.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains('{'))) {
        return vec![pieces];
    }
    expand_all(cut_at_syntax(pieces), reader).unwrap_or_else(|| vec![vec![Piece::Unknown]])
}

fn expand_all(pieces: Vec<Piece>, reader: &Reader) -> Option<Vec<Vec<Piece>>> {
    if pieces.len() > MAX_PIECES {
        return None;
    }
    let cost = pieces.iter().map(|piece| match piece {
        Piece::Bare(text) | Piece::Quoted(text) | Piece::Value(text) => text.len() + 256,
        Piece::Unknown | Piece::Gap => 256,
    });
    let cost = cost.sum();
    let (mut pending, mut words) = (vec![pieces], Vec::new());
    while let Some(word) = pending.pop() {
        let Some((open, close, choices)) = (0..word.len()).find_map(|open| group(&word, open))
        else {
            words.push(rejoin(word));
            continue;
        };
        for choice in choices.iter().rev() {
            if words.len() + pending.len() >= MAX_WORDS || !reader.spend(cost) {
                return None;
            }
            pending.push([&word[..open], choice, &word[close + 1..]].concat());
        }
    }
    Some(words)
}

/// Gives each unquoted brace and comma a piece of its own.
fn cut_at_syntax(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut cut = Vec::new();
    for piece in pieces {
        let Piece::Bare(text) = piece else {
            cut.push(piece);
            continue;
        };
        for part in text.split_inclusive(['{', ',', '}']) {
            let (plain, mark) = part.split_at(part.trim_end_matches(['{', ',', '}']).len());
            let parts = [plain, mark].into_iter().filter(|part| !part.is_empty());
            cut.extend(parts.map(|part| Piece::Bare(part.to_owned())));
        }
    }
    cut
}

fn rejoin(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.dedup_by(|next, last| match (last, next) {
        (Piece::Bare(last), Piece::Bare(next)) => {
            last.push_str(next);
            true
        }
        _ => false,
    });
    pieces
}

/// The group that opens at this piece: where it opens and closes, and its choices.
fn group(word: &[Piece], open: usize) -> Option<(usize, usize, Vec<Vec<Piece>>)> {
    let bare = |index: usize| if let Piece::Bare(text) = &word[index] { text.as_str() } else { "" };
    if bare(open) != "{" {
        return None;
    }
    let (mut depth, mut bounds) = (0, vec![open]);
    for index in open + 1..word.len() {
        match bare(index) {
            "{" => depth += 1,
            "}" if depth > 0 => depth -= 1,
            "," if depth == 0 => bounds.push(index),
            "}" if bounds.len() > 1 => {
                bounds.push(index);
                let choices = bounds.windows(2).map(|pair| word[pair[0] + 1..pair[1]].to_vec());
                return Some((open, index, choices.collect()));
            }
            "}" if index == open + 2 => {
                let values = sequence(bare(open + 1))?.into_iter();
                return Some((open, index, values.map(|value| vec![Piece::Bare(value)]).collect()));
            }
            "}" => return None,
            _ => {}
        }
    }
    None
}

fn sequence(text: &str) -> Option<Vec<String>> {
    let (first, last, step) = match text.split("..").collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse::<i32>().ok()?.unsigned_abs().max(1)),
        _ => return None,
    };
    let range = |from: i64, to: i64| {
        let offsets = (0..=(to - from).abs()).step_by(step as usize).take(MAX_WORDS + 1);
        offsets.map(move |offset| from + offset * (to - from).signum())
    };
    if let (Ok(from), Ok(to)) = (first.parse::<i32>(), last.parse::<i32>()) {
        let is_padded = |end: &str| end.len() > 1 && end.trim_start_matches('-').starts_with('0');
        let width =
            if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
        let width = width.min(usize::from(u8::MAX));
        return Some(range(from.into(), to.into()).map(|n| format!("{n:0width$}")).collect());
    }
    match (first.as_bytes(), last.as_bytes()) {
        (&[from], &[to]) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => {
            Some(range(from.into(), to.into()).map(|code| char::from(code as u8).into()).collect())
        }
        _ => None,
    }
}
