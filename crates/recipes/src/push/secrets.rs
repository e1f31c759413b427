//! Recognises credentials. The log's masking may hide too much at no cost, but a note that is
//! taken for a secret loses its backup, so this asks for more evidence.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use unclobber_journal::mask::tokens;

const NAME: &str = r"(?ix-u) ^\.env(\.|$) | \.(env|pem|key|p12|pfx|jks|kdbx|keystore)$
    | ^id_(rsa|dsa|ecdsa|ed25519)$ | ^\.(netrc|npmrc|pypirc|pgpass|git-credentials)$
    | (^|[\x20._-]) (secrets?|credentials?|passwords?|tokens?|keys?|apikeys?|recovery[\x20_-]?codes)
      \.(txt|csv|tsv|json|ya?ml|toml)$";

const CONTENT: &str = r#"(?x-u)
      (?i: authorization:\x20*(bearer|basic) | --password ) \x20+ (?<argument> [\w+/=.~-]{8,} )
    | hooks\.slack\.com/services/\w+/\w+/ (?<webhook> \w{20,} )
    | (?<table> (?im: ^ ([\w"]+,)* "?username"?, "?password"? [,\w"]* \r?\n [^\n]* , ) )
    | (?<key> -----BEGIN[A-Z\x20]*PRIVATE\x20KEY[A-Z\x20]*----- \s* \S+ )
    | ://[^\s/:@]*: (?<password> [^\s/@]+ ) @
    | (?i: api[\x20_-]?key | access[_-]?key | private[_-]?key | secret(_key)? | token | passw(or)?d
         | _pass | (?u:비밀번호) )
      ["'*]* [\x20\t]* (::?|=) [*\x20\t]* ["'`]? (?<value> [\w+/=!@\#%^&~-][\w+/=!@\#$%^&*~.-]{5,} )"#;

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are valid constants")
}

pub(super) fn is_named_as_one(path: &Path) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(NAME));
    path.file_name().is_some_and(|name| PATTERN.is_match(name.as_encoded_bytes()))
}

/// The credentials in a text. Prose talks about passwords and shows examples, so there a value
/// counts only if it has both letters and digits.
pub(super) fn find(text: &str, is_prose: bool) -> impl Iterator<Item = &str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(CONTENT));
    let is_random = |value: &&str| {
        value.len() >= 7
            && value.contains(|c: char| c.is_ascii_digit())
            && value.contains(|c: char| c.is_ascii_alphabetic())
    };
    let secret = move |found: Captures| {
        let group = |name| text.get(found.name(name)?.range());
        let given = ["password", "value", "argument", "webhook"].into_iter().find_map(group);
        let given = given.filter(|value| !is_prose || is_random(value)).or(group("table"));
        group("key").or(given)
    };
    let tokens = tokens::find(text).map(|range| &text[range]);
    // The prefix may hold a digit, and a placeholder after it none.
    let tokens = tokens.filter(move |token| is_random(&&token[token.len().min(7)..]));
    tokens.chain(PATTERN.captures_iter(text.as_bytes()).filter_map(secret))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_found_in_prose() {
        let token = |prefix: &str| format!("paste {prefix}{} here", "a1B2".repeat(9));
        for text in [
            &token("ghp_"),
            &token("sk-ant-api03-"),
            "OPENAI_API_KEY=abc123def456",
            "**Password:** hunter22x",
            "\"apiKey\": \"0123abcd4567\"",
            "postgres://me:hunter22@db/x",
            &format!(r#"{{"text":"my key\nghp_{}"}}"#, "a1B2".repeat(9)),
            "curl -H 'Authorization: Bearer 8f3kq9Zx7Lm2Pw5R'",
            "DB_PASS=Zx9kq2Lm88",
            "mysql --password Zx9kq2Lm88",
            "password:: Zx9kq2Lm88",
            "비밀번호: Zx9!kq2Lm",
            &format!("https://hooks.slack.com/services/T1/B2/{}", "a1B2".repeat(6)),
            "name,url,username,password\r\nshop,https://example.com,me,plain\r\n",
            "-----BEGIN OPENSSH PRIVATE KEY-----\nb3Blbn",
        ] {
            assert_eq!(find(text, true).count(), 1, "{text}");
        }
    }

    #[test]
    fn talk_about_credentials_is_none() {
        for text in [
            "author: me2027x\nkeywords: rust2024\nKey Decisions: 2027-01-01",
            "The secret: patience. Password: in the manager",
            "export API_KEY=$API_KEY; token: <your-token-1>; max_tokens: 4096; token: 1000000",
            "postgres://user:password@localhost, https://example.com/sk-learn-pipelines-in-2027",
            "Authorization: Bearer YOUR_TOKEN_HERE; use --password instead; Token::Identifier",
            "GITHUB_TOKEN=***, npm_config_ignore_scripts_v2, ghp_xxxxxxxxxxxxxxxxxxxxxxxx",
        ] {
            assert_eq!(find(text, true).next(), None, "{text}");
        }
    }
}
