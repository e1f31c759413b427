//! A mail as plain text.

use std::sync::LazyLock;

use encoding_rs::Encoding;
use mail_parser::decoders::html::html_to_text;
use mail_parser::{MessageParser, MimeHeaders, PartType};
use regex::Regex;

use super::message::{Message, decode};
use crate::Draft;
use crate::document::with_line_feeds;

/// The parser recurses for each mail inside a mail, without a limit of its own.
const MAX_FORWARDED: usize = 200;

pub(super) fn read(bytes: &[u8]) -> Result<Message, String> {
    // An editor may have saved it with a byte-order mark, which no mail starts with.
    let resaved = Encoding::for_bom(bytes).map(|_| decode(bytes));
    let bytes = resaved.as_deref().map_or(bytes, str::as_bytes).trim_ascii_start();
    if count_forwarded(bytes) > MAX_FORWARDED {
        return Err(format!("it forwards more than {MAX_FORWARDED} mails"));
    }
    let mail = MessageParser::default().parse(bytes);
    let mail = mail.filter(|mail| mail.from().is_some() || mail.subject().is_some());
    let mail = mail.ok_or("it is not a mail")?;
    let recipients = mail.all_to().chain(mail.all_cc()).flat_map(|list| list.iter());
    let tags =
        recipients.filter_map(|to| Some(to.address()?.split_once('@')?.0.split_once('+')?.1));
    let sender = mail.from().and_then(|from| from.first());
    let from = sender.and_then(|sender| sender.address().or(sender.name())).map(String::from);
    let text = with_line_feeds(text_of(&mail).trim());
    let identity = format!(
        "{:?} {:?} {from:?} {text}",
        mail.message_id(),
        mail.header_raw("Date").map(str::trim)
    );
    let draft = Draft { text, from, ..Draft::default() };
    Ok(Message { draft, identity: Some(identity), tags: tags.map(String::from).collect() })
}

/// Counts the content types that announce a mail inside this one.
fn count_forwarded(bytes: &[u8]) -> usize {
    static TYPES: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        regex::bytes::Regex::new(r"(?i-u)message\s*/\s*(rfc822|global)|multipart\s*/\s*digest")
            .expect("the pattern is a valid constant")
    });
    TYPES.find_iter(bytes).count()
}

/// The subject, the bodies, any forwarded mail, and the names of the other attachments.
fn text_of(mail: &mail_parser::Message) -> String {
    let mut parts = vec![mail.subject().unwrap_or_default().to_owned()];
    parts.extend((0..mail.text_body_count()).filter_map(|at| body(mail, at)));
    for attachment in mail.attachments() {
        parts.push(match attachment.message() {
            Some(forwarded) => format!("Forwarded: {}", text_of(forwarded)),
            None => format!("Attachment: {}", attachment.attachment_name().unwrap_or("unnamed")),
        });
    }
    let parts = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n\n")
}

fn body(mail: &mail_parser::Message, at: usize) -> Option<String> {
    let part = mail.text_part(at.try_into().ok()?)?;
    let mut text = part.text_contents()?.to_owned();
    // The parser takes a body without a charset for UTF-8, which an old mailer's is not.
    if text.contains('\u{FFFD}') && part.encoding == mail_parser::Encoding::None {
        text = decode(mail.raw_message.get(part.offset_body as usize..part.offset_end as usize)?);
    }
    Some(if matches!(part.body, PartType::Html(_)) { from_html(&text) } else { text })
}

/// The parser's own conversion drops a link's address, and runs the lines of `div`s together.
fn from_html(html: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r#"(?is)<a\s[^>]*?href\s*=\s*["'](https?:[^"']*)["'][^>]*>(.*?)</a>"#,
            r"(?i)(</?(div|[ou]l|li|table|tr|h[1-6]|blockquote|pre)\b[^>]*>\s*)+",
            r"(?i)</t[dh]>",
        ]
        .map(|pattern| Regex::new(pattern).expect("the patterns are valid constants"))
    });
    let [link, block, cell] = &*PATTERNS;
    let html = link.replace_all(html, |found: &regex::Captures| match (&found[1], &found[2]) {
        (address, label) if address == label => address.to_owned(),
        (address, label) => format!("{label} ({address})"),
    });
    html_to_text(&cell.replace_all(&block.replace_all(&html, "<br>"), " "))
}
