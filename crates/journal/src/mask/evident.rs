//! Finds what is surely a credential, for a backup that must leave it out. Masking may hide too much
//! at no cost, but a note that is taken for a secret loses its backup, so this asks for more evidence.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{ARE_VALID, SECRET_NAMES, tokens};

const FILE_NAME: &str = r"(?ix-u) ^\.env(\.|$) | \.(env|pem|key|p12|pfx|jks|kdbx|keystore)$
    | ^id_(rsa|dsa|ecdsa|ed25519)$ | ^\.(netrc|npmrc|pypirc|pgpass|git-credentials)$
    | (^|[\x20._-]) (secrets?|credentials?|passwords?|tokens?|keys?|apikeys?|recovery[\x20_-]?codes)
      \.(txt|csv|tsv|json|ya?ml|toml)$";

const CONTENT: &str = r#"(?x-u)
      (?i: authorization:\x20*(bearer|basic) | --password ) \x20+ (?<argument> [\w+/=.~-]{8,} )
    | (?<table> (?im: ^ ([\w"]+,)* "?username"?, "?password"? [,\w"]* \r?\n [^\n]* , ) )
    | ://[^\s/:@]*: (?<password> [^\s/@]+ ) @
    | (?i: NAME )
      ["'*]* [\x20\t]* (::?|=) [*\x20\t]* ["'`]? (?<value> [\w+/=!@\#%^&~-][\w+/=!@\#$%^&*~.-]{5,} )"#;

pub fn is_named_as_one(path: &Path) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(FILE_NAME).expect(ARE_VALID));
    path.file_name().is_some_and(|name| PATTERN.is_match(name.as_encoded_bytes()))
}

/// The credentials in a text. Prose talks about passwords and shows examples, so there a value
/// counts only if it has both letters and digits.
pub fn find(text: &str, is_prose: bool) -> impl Iterator<Item = &str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let names: Vec<_> = SECRET_NAMES.iter().filter_map(|(_, sure)| *sure).collect();
        Regex::new(&CONTENT.replace("NAME", &names.join("|"))).expect(ARE_VALID)
    });
    let is_random = |value: &&str| {
        value.len() >= 7
            && value.contains(|c: char| c.is_ascii_digit())
            && value.contains(|c: char| c.is_ascii_alphabetic())
    };
    let secret = move |found: Captures| {
        let group = |name| text.get(found.name(name)?.range());
        let given = ["password", "value", "argument"].into_iter().find_map(group);
        given.filter(|value| !is_prose || is_random(value)).or(group("table"))
    };
    let tokens = tokens::find(text).map(|range| &text[range]);
    // What stands before a placeholder may hold a digit, and the placeholder none.
    let tokens =
        tokens.filter(move |token| token[7..].rsplit('/').next().is_some_and(|it| is_random(&it)));
    // Without its last line, a key cannot be told from the rest of the note.
    let keys = tokens::private_keys(text).filter_map(|body| {
        if body.end < text.len() { text.get(body) } else { text[body].split_whitespace().next() }
    });
    tokens.chain(keys).chain(PATTERN.captures_iter(text.as_bytes()).filter_map(secret))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_found_in_prose_and_masked_too() {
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
            "-----BEGIN OPENSSH PRIVATE KEY-----\nb3Blbn",
        ] {
            let [secret] = find(text, true).collect::<Vec<_>>()[..] else { panic!("{text}") };
            assert!(!crate::mask::credentials(text).contains(secret), "{text}");
        }
        let export = "name,url,username,password\r\nshop,https://example.com,me,plain\r\n";
        assert_eq!(find(export, true).count(), 1);
    }

    #[test]
    fn talk_about_credentials_is_none() {
        for text in [
            "author: me2027x\nkeywords: rust2024\nKey Decisions: 2027-01-01",
            "The secret: patience. Password: in the manager",
            "export API_KEY=$API_KEY; token: <your-token-1>; max_tokens: 4096; token: 1000000",
            "postgres://user:password@localhost, https://example.com/sk-learn-pipelines-in-2027",
            "Authorization: Bearer YOUR_TOKEN_HERE; use --password instead; Token::Identifier",
            "It starts with `-----BEGIN RSA PRIVATE KEY-----`.",
            "https://hooks.slack.com/services/T0000/B0000/XXXXXXXXXXXXXXXXXXXXXXXX",
            "GITHUB_TOKEN=***, npm_config_ignore_scripts_v2, ghp_xxxxxxxxxxxxxxxxxxxxxxxx",
        ] {
            assert_eq!(find(text, true).next(), None, "{text}");
        }
    }
}
