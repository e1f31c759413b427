//! Finds the statement in a database's script that drops or empties something.

use std::collections::HashSet;

use super::exempt::names_tests;
use crate::shell::is_among;

/// The words of a statement that name nothing.
const FILLERS: &str =
    "if not exists only cascade restrict restart identity with force temp temporary";
const MAX_WORDS: usize = 100;

/// `DROP` of a database, schema or table, `TRUNCATE`, and `DELETE` without a condition.
pub fn in_sql(script: &str) -> Option<String> {
    let code = without_text(script);
    let (mut created, mut is_in_transaction, mut pending) = (HashSet::new(), false, None);
    for statement in code.split(';') {
        let lowered = statement.to_lowercase().replace(['"', '`'], "");
        let all = || lowered.split(|c: char| c.is_whitespace() || ",()".contains(c));
        let words = all().filter(|word| !word.is_empty() && !is_among(word, FILLERS));
        let words: Vec<_> = words.take(MAX_WORDS).collect();
        let names = match words[..] {
            ["drop", "database" | "schema" | "table" | "owned", ref names @ ..]
            | ["truncate", "table", ref names @ ..]
            | ["truncate", ref names @ ..] => names,
            ["delete", "from", _, ..] if !all().any(|word| is_among(word, "where limit")) => {
                &words[2..3]
            }
            ["create", "database" | "schema" | "table", name, ..]
                if !lowered.contains("if not") =>
            {
                created.insert(name.to_owned());
                continue;
            }
            ["begin" | "start", ..] => {
                is_in_transaction = true;
                continue;
            }
            ["commit", ..] if pending.is_some() => break,
            ["commit", ..] | ["rollback"] | ["rollback", "transaction" | "tran" | "work"] => {
                (is_in_transaction, pending) = (false, None);
                continue;
            }
            ["use", name] if names_tests(name) => return pending,
            _ => continue,
        };
        let is_throwaway = |name: &&str| match words[1] {
            _ if created.contains(*name) => true,
            "database" | "schema" => names_tests(name),
            _ => name.split(['_', '.']).any(|part| is_among(part, "tmp temp")),
        };
        if !names.iter().all(is_throwaway) {
            pending = pending.or(Some(statement.to_owned()));
            // In a transaction, a rollback may yet follow.
            if !is_in_transaction {
                break;
            }
        }
    }
    pending
}

/// SQL without its comments, its strings and the lines that only the client reads.
fn without_text(script: &str) -> String {
    let (mut code, mut rest) = (String::new(), script);
    while let Some(start) = rest.find(['\'', '-', '/', '\\', '$', '#']) {
        code += &rest[..start];
        rest = &rest[start..];
        let tag = rest.strip_prefix('$').and_then(|it| it.split_once('$')).map(|(tag, _)| tag);
        let tag = tag.filter(|tag| tag.bytes().all(|byte| byte.is_ascii_alphabetic()));
        let (open, close) = match tag {
            // The body of a function, which is only defined here.
            Some(tag) => (&rest[..tag.len() + 2], &rest[..tag.len() + 2]),
            // psql's way to choose the database is turned into MySQL's.
            None if rest.starts_with("\\c ") => {
                code += &format!(";use {};", rest.split_whitespace().nth(1).unwrap_or_default());
                ("", "\n")
            }
            None if rest.starts_with('\'') => ("'", "'"),
            None if rest.starts_with("/*") => ("/*", "*/"),
            None if rest.starts_with("--") || rest.starts_with("# ") || rest.starts_with('\\') => {
                ("", "\n")
            }
            None => {
                code += &rest[..1];
                rest = &rest[1..];
                continue;
            }
        };
        rest = rest[open.len()..].split_once(close).map_or("", |(_, after)| after);
        code.push(' ');
    }
    code + rest
}

pub fn in_redis(script: &str) -> Option<String> {
    let flushes = |line: &&str| {
        let name = line.split_whitespace().next().unwrap_or_default().to_lowercase();
        is_among(&name, "flushall flushdb")
    };
    script.lines().find(flushes).map(str::to_owned)
}

pub fn in_mongo(script: &str) -> Option<String> {
    const CALLS: &[&str] =
        &[".dropDatabase(", ".drop(", ".deleteMany({})", ".deleteMany()", ".remove({})"];
    let statements = script.lines().filter(|line| !line.trim_start().starts_with("//"));
    let mut statements = statements.flat_map(|line| line.split(';')).take_while(|statement| {
        let chosen = statement
            .trim()
            .strip_prefix("use ")
            .or_else(|| statement.split_once("getSiblingDB(")?.1.split(')').next());
        !chosen.is_some_and(names_tests)
    });
    let destroys = |statement: &&str| {
        let code = statement.replace(' ', "");
        CALLS.iter().any(|call| code.contains(call))
    };
    statements.find(destroys).map(str::to_owned)
}
