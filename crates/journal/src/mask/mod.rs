//! Takes credentials and file contents out of a command before it is stored, and credentials out of
//! any text before it is printed.

pub(crate) mod env_files;
pub mod evident;
mod known;
mod tokens;

use std::borrow::Cow;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

pub use known::{KnownSecrets, set_project};

const MAX_BYTES: usize = 600;
/// Known values are sought this far, so that the cut does not leave the start of one.
const MAX_SEARCHED_BYTES: usize = 16 << 10;

/// One shell word. A quote may be open at the end, since the command has been cut.
const WORD: &str = r#"(?:'[^']*'?|"(?:\\.|[^"\\])*"?|\\.|[^\s'"\\;&|<>])+"#;

/// The words by which a name tells of a credential, each with the pattern of any names that leave no
/// doubt. Masking goes by the first, and [`evident`] by the second.
const SECRET_NAMES: [(&str, Option<&str>); 10] = [
    ("pass", Some("passw(or)?d|_pass")),
    ("비밀번호", Some("(?u:비밀번호)")),
    ("secret", Some("secret(_key)?")),
    ("token", Some("token")),
    ("key", Some(r"(api[\x20_-]?|access[_-]?|private[_-]?)key")),
    ("pwd", None),
    ("credential", None),
    ("auth", None),
    ("cookie", None),
    ("signature", None),
];

/// In each pattern the first and the last group stay, and what is between them goes. The first
/// two are for commands alone.
const PATTERNS: &[(&[&str], &str)] = &[
    (&["echo", "printf"], r"(\b(?:echo|printf)[ \t]+)(?:WORD[ \t]+)*WORD([ \t]*(?:>|\|[^|]|$))"),
    (&["<<<", "--text", "content="], r"(<<<\s*|--text[= ]\s*|\bcontent=)WORD()"),
    (&[".env"], r"(\b(?:echo|printf)[ \t]+)(?:WORD[ \t]+)*WORD([ \t]*>>?[ \t]*\S*\.env)"),
    (
        &["secret", "env:", "env set", "env add", "variable", "config:set", "kv put"],
        r"(\b(?:(?:secrets?|env|variables?|kv)[ :](?:set|put|add|create)|config:set)[ \t]+(?:[\w./-]+[ \t]+)?)(?:WORD[ \t]+)*WORD()",
    ),
    (
        &["--from-literal", "put-parameter", "secret"],
        r"(--from-literal[= ]\s*|--value[= ]\s*)WORD()",
    ),
    (&["://"], r"(://[^\s/:@]*:|https?://)[^\s/@]+(@)"),
    (
        &["bearer", "authorization", "cookie"],
        r#"(?i)(\bbearer\s+|(?:authorization|cookie):\s*)[^'"\n]+()"#,
    ),
    (
        &[SECRET_NAME],
        r#"(?i)(NAME['"*]*\s*(?:=|::?\**\s)\s*|\bNAME":|\s--?NAME\s+|\b(?:set|add)\s+NAME\s+)WORD()"#,
    ),
    (&["curl"], r"((?:\s-u|--user|--proxy-user)[ =]?\s*)WORD()"),
    (&["mysql", "maria", "sshpass", "login", "mongo"], r"(\s-p\s*)WORD()"),
    (&["redis"], r"(\s-a\s*)WORD()"),
];
const MASK: &str = "${1}***${2}";
const ARE_VALID: &str = "the patterns are valid constants";
/// Stands for any of [`SECRET_NAMES`], among the clues and in the patterns.
const SECRET_NAME: &str = "NAME";

/// The command's start, without here-documents, echoed text or anything like a credential.
pub fn command(command: &str) -> String {
    let command = &*known::replace(&command[..command.floor_char_boundary(MAX_SEARCHED_BYTES)]);
    let first_body =
        command.match_indices("<<").find_map(|(at, _)| Some(at + command[at..].find('\n')?));
    let kept = command.floor_char_boundary(first_body.unwrap_or(command.len()).min(MAX_BYTES));
    // A hook masks one short text, so this takes the engine that compiles faster.
    static COMPILED: [OnceLock<regex_lite::Regex>; PATTERNS.len()] = [const { OnceLock::new() }; _];
    let mut masked = apply(&without_tokens(command[..kept].into()), 0, |at, text| {
        let compile = || regex_lite::Regex::new(&pattern(at)).expect(ARE_VALID);
        COMPILED[at].get_or_init(compile).replace_all(text, MASK).into_owned()
    });
    if kept < command.len() {
        masked.push_str(" …");
    }
    masked
}

/// Free text without anything like a credential.
pub fn credentials(text: &str) -> String {
    // Whole transcripts come this way, so this takes the engine that searches faster.
    static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; _];
    apply(&values(text), 2, |at, text| {
        let compile = || RegexBuilder::new(&pattern(at)).unicode(false).build().expect(ARE_VALID);
        let masked =
            COMPILED[at].get_or_init(compile).replace_all(text.as_bytes(), MASK.as_bytes());
        String::from_utf8_lossy(&masked).into_owned()
    })
}

/// A file's text, or our own words, without known values, tokens and private keys. What only stands
/// beside a telling name stays, since code is full of that.
pub fn values(text: &str) -> Cow<'_, str> {
    without_tokens(known::replace(text))
}

fn without_tokens(text: Cow<'_, str>) -> Cow<'_, str> {
    let mut found: Vec<_> = tokens::find(&text).chain(tokens::private_keys(&text)).collect();
    if found.is_empty() {
        return text;
    }
    found.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::new(), 0);
    for range in found {
        masked.extend(text.get(done..range.start).into_iter().flat_map(|kept| [kept, "***"]));
        done = done.max(range.end);
    }
    (masked + &text[done..]).into()
}

/// Applies the patterns from the `first` on, but only those of which the text has a clue.
fn apply(text: &str, first: usize, replace: impl Fn(usize, &str) -> String) -> String {
    let lowered = text.to_ascii_lowercase();
    let has = |clue: &&str| match *clue {
        SECRET_NAME => SECRET_NAMES.iter().any(|(word, _)| lowered.contains(word)),
        clue => lowered.contains(clue),
    };
    let is_relevant = |at: &usize| PATTERNS[*at].0.iter().any(has);
    (first..PATTERNS.len()).filter(is_relevant).fold(text.to_owned(), |text, at| replace(at, &text))
}

fn pattern(at: usize) -> String {
    let name = format!(r"[\w.-]*(?:{})[\w.-]*", SECRET_NAMES.map(|(word, _)| word).join("|"));
    PATTERNS[at].1.replace("WORD", WORD).replace(SECRET_NAME, &name)
}

#[cfg(test)]
mod tests {
    use super::{command, credentials, values};

    #[test]
    fn no_secret_survives() {
        for text in [
            "API_KEY=hunter2 ./deploy",
            "export GITHUB_TOKEN='a hunter2'; x",
            "curl -H 'Authorization: Basic hunter2' x",
            "curl -H \"X-Api-Key: hunter2\" x",
            "curl -u me:hunter2 x",
            "curl -d '{\"password\":\"hunter2\"}' x",
            "curl 'https://x/?access_token=hunter2'",
            "git clone https://me:hunter2@example.com/r",
            "git clone https://hunter2@example.com/r",
            "psql postgres://me:hunter2@db/x",
            "mysqldump -phunter2 db",
            "redis-cli -a hunter2",
            "tool --password hunter2",
            "aws configure set aws_secret_access_key hunter2",
            "tool ghp_hunter2hunter2hunter2",
            "gh secret set API --body hunter2",
            "gh secret set API_KEY -b'hunter2' && make",
            "netlify env:set STRIPE hunter2",
            "heroku config:set A=b STRIPE=hunter2",
            "vault kv put app/db value=hunter2",
            "kubectl create secret generic db --from-literal=a=hunter2",
            "aws ssm put-parameter --name db --value hunter2",
            "tool '-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----'",
            "cat > .env <<EOF\nhunter2\nEOF",
            "echo hunter2 > .env",
            "printf '%s\\n' 'a\nhunter2' | tee .env",
            "tee .env <<< hunter2",
            &format!("echo 'hunter2 {}' > .env", "é".repeat(900)),
        ] {
            assert!(!command(text).contains("hunter2"), "{}", command(text));
        }
    }

    #[test]
    fn free_text_loses_its_credentials_and_keeps_its_letters() {
        assert_eq!(credentials("비밀 password: é\\ü 다음"), "비밀 password: *** 다음");
    }

    #[test]
    fn a_file_loses_only_what_is_surely_a_secret() {
        let code = "let token = hf_hub_download(npm_config_registry, sk_buff_head_init);\n\
            if line == \"-----BEGIN PRIVATE KEY-----\" { ASIA_PACIFIC }";
        assert_eq!(values(code), code);
        let (token, key) = ("a1B2".repeat(9), "-----BEGIN EC PRIVATE KEY-----");
        assert_eq!(
            values(&format!(
                "a ghp_{token}, \"b\\nsk-ant-api03-{token}\"\n{key}\neyJ{token}\n-----END"
            )),
            format!("a ***, \"b\\n***\"\n{key}***-----END")
        );
    }

    #[test]
    fn an_ordinary_command_stays_readable() {
        for text in ["git reset --hard && rm -rf keys/ auth", "mkdir -p a && sort -u f > g"] {
            assert_eq!(command(text), text);
        }
        assert_eq!(command("echo a b > f; TOKEN=x y"), "echo *** > f; TOKEN=*** y");
    }
}
