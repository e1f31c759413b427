//! Takes credentials and file contents out of a command before it is stored.

mod known;

use std::sync::OnceLock;

use regex_lite::Regex;

pub use known::{KnownSecrets, set_project};

const MAX_BYTES: usize = 600;
/// Known values are sought this far, so that the cut does not leave the start of one.
const MAX_SEARCHED_BYTES: usize = 16 << 10;

/// One shell word. A quote may be open at the end, since the command has been cut.
const WORD: &str = r#"(?:'[^']*'?|"(?:\\.|[^"\\])*"?|\\.|[^\s'"\\;&|<>])+"#;
const SECRET_NAME: &str =
    r"[\w.-]*(?:pass|pwd|secret|token|key|credential|auth|cookie|signature)[\w.-]*";

/// In each pattern the first and the last group stay, and what is between them goes. A pattern is
/// only compiled for a command that holds one of its clues.
const PATTERNS: &[(&[&str], &str)] = &[
    (&["echo", "printf"], r"(\b(?:echo|printf)[ \t]+)(?:WORD[ \t]+)*WORD([ \t]*(?:>|\|[^|]|$))"),
    (&["<<<", "--text", "content="], r"(<<<\s*|--text[= ]\s*|\bcontent=)WORD()"),
    (&["private key"], r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)(?s:.*?)(-----END|$)"),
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
        SECRET_CLUES,
        r#"(?i)(\bNAME['"*]*\s*(?:=|::?\**\s)\s*|\bNAME":|\s--?NAME\s+|\b(?:set|add)\s+NAME\s+)WORD()"#,
    ),
    (&["curl"], r"((?:\s-u|--user|--proxy-user)[ =]?\s*)WORD()"),
    (&["mysql", "maria", "sshpass", "login", "mongo"], r"(\s-p\s*)WORD()"),
    (&["redis"], r"(\s-a\s*)WORD()"),
    (
        &[
            "gh", "sk", "xox", "akia", "aiza", "glpat", "npm_", "hf_", "eyj", "github_", "asia",
            "rk_", "whsec_", "pypi-", "ya29", "xapp-", "dop_", "shpat_", "sg.", "lin_",
        ],
        r"()\b(?:gh[pousr]_|github_pat_|sk[-_]|xox[a-z]-|AKIA|AIza|glpat-|npm_|hf_|eyJ|ASIA|rk_live_|whsec_|pypi-Ag|ya29\.|xapp-|dop_v1_|shpat_|SG\.|lin_api_|gsk_)[\w.-]{12,}()",
    ),
];
const SECRET_CLUES: &[&str] =
    &["pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie", "signature"];

/// The command's start, without here-documents, echoed text or anything like a credential.
pub fn command(command: &str) -> String {
    let command = &*known::replace(&command[..command.floor_char_boundary(MAX_SEARCHED_BYTES)]);
    let first_body =
        command.match_indices("<<").find_map(|(at, _)| Some(at + command[at..].find('\n')?));
    let kept = command.floor_char_boundary(first_body.unwrap_or(command.len()).min(MAX_BYTES));
    let mut masked = apply(&command[..kept], 0);
    if kept < command.len() {
        masked.push_str(" …");
    }
    masked
}

/// Free text without anything like a credential.
pub fn credentials(text: &str) -> String {
    apply(&known::replace(text), 2)
}

/// Our own words, which may quote a name or an error, without known values and tokens.
pub(crate) fn quotations(text: &str) -> String {
    apply(&known::replace(text), PATTERNS.len() - 1)
}

/// Applies the patterns from the `first` on. Each is compiled when a text first has one of its clues.
fn apply(text: &str, first: usize) -> String {
    static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; _];
    let lowered = text.to_lowercase();
    let patterns = PATTERNS.iter().zip(&COMPILED).skip(first);
    let relevant = patterns.filter(|((clues, _), _)| clues.iter().any(|it| lowered.contains(it)));
    relevant.fold(text.to_owned(), |text, ((_, pattern), compiled)| {
        let compile = || {
            let pattern = pattern.replace("WORD", WORD).replace("NAME", SECRET_NAME);
            Regex::new(&pattern).expect("the patterns are valid constants")
        };
        compiled.get_or_init(compile).replace_all(&text, "${1}***${2}").into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::command;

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
    fn an_ordinary_command_stays_readable() {
        for text in ["git reset --hard && rm -rf keys/ auth", "mkdir -p a && sort -u f > g"] {
            assert_eq!(command(text), text);
        }
        assert_eq!(command("echo a b > f; TOKEN=x y"), "echo *** > f; TOKEN=*** y");
    }
}
