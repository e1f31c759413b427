//! Takes credentials and file contents out of a command before it is stored.

use regex_lite::Regex;

const MAX_BYTES: usize = 600;

/// One shell word. A quote may be open at the end, since the command has been cut.
const WORD: &str = r#"(?:'[^']*'?|"(?:\\.|[^"\\])*"?|\\.|[^\s'"\\;&|<>])+"#;
const SECRET_NAME: &str =
    r"[\w.-]*(?:pass|pwd|secret|token|key|credential|auth|cookie|signature)[\w.-]*";

/// In each pattern the first and the last group stay, and what is between them goes. A pattern is
/// only compiled for a command that holds one of its clues.
const PATTERNS: &[(&[&str], &str)] = &[
    (&["echo", "printf"], r"(\b(?:echo|printf)[ \t]+)(?:WORD[ \t]+)*WORD([ \t]*(?:>|\|[^|]|$))"),
    (&["<<<", "--text", "content="], r"(<<<\s*|--text[= ]\s*|\bcontent=)WORD()"),
    (&["://"], r"(://[^\s/:@]*:|https?://)[^\s/@]+(@)"),
    (
        &["bearer", "authorization", "cookie"],
        r#"(?i)(\bbearer\s+|(?:authorization|cookie):\s*)[^'"\n]+()"#,
    ),
    (
        SECRET_CLUES,
        r#"(?i)(\bNAME['"]?\s*(?:=|:\s)\s*|\bNAME":|\s--?NAME\s+|\b(?:set|add)\s+NAME\s+)WORD()"#,
    ),
    (&["curl"], r"((?:\s-u|--user|--proxy-user)[ =]?\s*)WORD()"),
    (&["mysql", "maria", "sshpass", "login", "mongo"], r"(\s-p\s*)WORD()"),
    (&["redis"], r"(\s-a\s*)WORD()"),
    (
        &["gh", "sk", "xox", "akia", "aiza", "glpat", "npm_", "hf_", "eyj", "github_"],
        r"()\b(?:gh[pousr]_|github_pat_|sk[-_]|xox[a-z]-|AKIA|AIza|glpat-|npm_|hf_|eyJ)[\w.-]{12,}()",
    ),
];
const SECRET_CLUES: &[&str] =
    &["pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie", "signature"];

/// The command's start, without here-documents, echoed text or anything like a credential.
pub fn command(command: &str) -> String {
    let first_body =
        command.match_indices("<<").find_map(|(at, _)| Some(at + command[at..].find('\n')?));
    let kept = command.floor_char_boundary(first_body.unwrap_or(command.len()).min(MAX_BYTES));
    let mut masked = apply(&command[..kept], PATTERNS);
    if kept < command.len() {
        masked.push_str(" …");
    }
    masked
}

/// Free text without anything like a credential.
pub fn credentials(text: &str) -> String {
    apply(text, &PATTERNS[2..])
}

fn apply(text: &str, patterns: &[(&[&str], &str)]) -> String {
    let lowered = text.to_lowercase();
    let relevant =
        patterns.iter().filter(|(clues, _)| clues.iter().any(|clue| lowered.contains(clue)));
    relevant.fold(text.to_owned(), |text, (_, pattern)| {
        let pattern = pattern.replace("WORD", WORD).replace("NAME", SECRET_NAME);
        let pattern = Regex::new(&pattern).expect("the patterns are valid constants");
        pattern.replace_all(&text, "${1}***${2}").into_owned()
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
