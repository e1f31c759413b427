//! The manual's examples are run or parsed, so that it cannot drift from the product.

mod opening;

use std::fs;
use std::path::PathBuf;

use unclobber_config::Config;
use unclobber_testkit::{Sandbox, lines, repository_root};

fn page(name: &str) -> String {
    fs::read_to_string(repository_root().join(name)).expect(name)
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository_root().join("docs"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let paths = docs
        .chain([repository_root().join("README.md")])
        .filter(|path| path.extension().is_some_and(|kind| kind == "md"));
    paths.filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?))).collect()
}

fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// The `unclobber` commands on a line of shell, each as its words.
fn invocations(line: &str) -> Vec<Vec<String>> {
    let words = shlex::split(line).unwrap_or_default();
    let commands = words.split(|word| {
        ["|", "&&", "||", ";", ">", ">>", "<"].contains(&word.as_str()) || word.starts_with("<<")
    });
    commands
        .filter(|words| words.first().is_some_and(|program| program == "unclobber"))
        .map(<[String]>::to_vec)
        .collect()
}

fn help_examples(command: &clap::Command) -> String {
    let own = [command.get_after_help(), command.get_after_long_help()]
        .into_iter()
        .flatten()
        .map(|help| format!("{help}\n"));
    own.chain(command.get_subcommands().map(help_examples)).collect()
}

#[test]
fn every_command_in_the_manual_and_the_help_is_accepted() {
    let mut scripts = help_examples(&unclobber_cli::command());
    pages().iter().for_each(|(_, text)| scripts.extend(blocks(text, "sh")));
    let all: Vec<_> = scripts.replace("\\\n", " ").lines().flat_map(invocations).collect();
    assert!(all.len() > 60);
    for words in all {
        if let Err(error) = unclobber_cli::command().try_get_matches_from(&words) {
            assert!(!error.use_stderr(), "{words:?}: {error}");
        }
    }
}

#[test]
fn every_command_and_rule_is_listed() {
    let (commands, rules) = (page("docs/commands.md"), page("docs/rules.md"));
    for command in unclobber_cli::command().get_subcommands().filter(|it| !it.is_hide_set()) {
        assert!(commands.contains(&format!("`{}`", command.get_name())), "{}", command.get_name());
    }
    for rule in unclobber_config::Rule::ALL {
        assert!(rules.contains(&format!("`{}`", rule.name())), "{}", rule.name());
    }
}

#[test]
fn every_configuration_example_loads() {
    let pages = pages();
    let examples: Vec<_> = pages.iter().flat_map(|(_, text)| blocks(text, "toml")).collect();
    assert!(examples.len() > 6);
    for example in examples {
        assert_eq!(Config::parse(example.as_bytes(), false).err(), None, "{example}");
    }
}

#[test]
fn every_link_leads_somewhere() {
    for (path, text) in pages() {
        let prose: String = text.split("```").step_by(2).collect();
        for target in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|target| !target.contains("://"))
        {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(file.exists(), "{}: {target}", path.display());
            let linked = fs::read_to_string(file).unwrap_or_default();
            let slug = |heading: &str| {
                heading
                    .trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let mut anchors = linked.lines().filter(|line| line.starts_with('#')).map(slug);
            assert!(
                anchor.is_empty() || anchors.any(|known| known == anchor),
                "{}: {target}",
                path.display()
            );
        }
    }
}

fn example_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.repo("lib");
    sandbox.commit("src/main.rs", lines(3));
    sandbox.commit("notes.md", "# Notes\n");
    sandbox.sh("echo '- call me' >> notes.md; echo idea > draft.md; mkdir -p node_modules/x; echo x > node_modules/x/a.js");
    sandbox
}

#[test]
fn the_readmes_block_is_what_the_guard_says() {
    let sandbox = example_project();
    let reason = sandbox.session("s").bash("git reset --hard").reason();
    let id = sandbox.log()[0]["id"].as_str().unwrap().to_owned();
    let reason = reason
        .replace(&id, "3fa9c01b7e")
        .replace(sandbox.project.to_str().unwrap(), "/home/user/project");
    assert_eq!(blocks(&page("README.md"), "text").next().unwrap().trim_end(), reason);
}

#[test]
fn the_table_of_verdicts_holds() {
    let (sandbox, rules) = (example_project(), page("docs/rules.md"));
    let mut session = sandbox.session("s");
    session.permission_mode = Some("default");
    let table = rules.split("| Command | Verdict |").nth(1).unwrap().lines().skip(2);
    let rows: Vec<_> = table.map_while(|row| row.strip_prefix("| `")?.split_once("` | ")).collect();
    assert!(rows.len() > 10);
    for (command, verdict) in rows {
        let outcome = session.bash(command);
        match verdict.split('`').collect::<Vec<_>>()[..] {
            ["deny ", rule, _] => _ = outcome.assert_denied(rule),
            ["ask ", rule, _] => _ = outcome.assert_asked(rule),
            _ => assert!(verdict == "pass |" && outcome.is_silent(), "{command}: {outcome:#?}"),
        }
    }
}
