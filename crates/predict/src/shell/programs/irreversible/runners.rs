//! Programs that run another in a project's environment, in a container or on another machine.

use std::path::Path;

use super::exempt;
use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::options::{Options, Syntax};
use crate::shell::{Shell, is_among};

/// Its names, its options, and the words before the command, with commas between the choices. `*`
/// is any word, such as a container's name. `table` explains `target` and `other`.
type Runner = (&'static str, Syntax, &'static str);

const CONTAINERS: Syntax = "+target|f|file|p|project-name|publish|env-file|profile|e|env|name= \
    other|context|H|host|u|user|w|workdir|v|volume|mount|network|entrypoint|index|project-directory=";
const PACKAGES: Syntax = "+other|p|package|F|filter|w|workspace= folder|C|dir|prefix|cwd=";
const PYTHON: Syntax = "+target|env-file= other|with|python|group|extra|from|package|n|name= \
    folder|directory|project|C=";

const RUNNERS: &[Runner] = &[
    ("npx bunx pnpx", PACKAGES, ""),
    ("npm", PACKAGES, "exec, x, run, run-script"),
    ("pnpm yarn bun", PACKAGES, "exec, dlx, x, run, workspace *,"),
    ("dotenv env-cmd cross-env", "+target|e|f|c|v=", "run,"),
    ("dotenvx doppler op infisical railway heroku", "+target|f|env-file|config|env|a|app=", "run"),
    ("mise", "+", "exec, x"),
    ("bundle", "+", "exec"),
    ("uv poetry pipenv pdm hatch rye pixi conda", PYTHON, "run"),
    ("uvx", PYTHON, ""),
    ("python php sail", "+other|W|X|d=", ""),
    (
        "docker podman nerdctl",
        CONTAINERS,
        "exec *, run *, container exec *, compose exec *, compose run *",
    ),
    ("docker-compose podman-compose", CONTAINERS, "exec *, run *"),
    ("kubectl oc", "+target|n|namespace|context= other|c|container=", "exec *"),
    ("adb", "+target|s= other|t|H|P|L= harmless|e", "shell, exec-out"),
    ("gosu su-exec run-as", "+", "*"),
    ("su", "script|c|command= other|s|shell=", ""),
    ("ssh", "+other|p|i|o|l|F|J|L|R=", "*"),
];

pub fn follow(shell: &mut Shell, name: &str, args: &[Arg]) {
    let Some((_, syntax, choices)) = RUNNERS.iter().find(|(names, ..)| is_among(name, names))
    else {
        return;
    };
    let mut choices = choices.split(',');
    let Some((read, command)) = choices.find_map(|words| after(shell, syntax, words, args)) else {
        return;
    };
    shell.elsewhere(|shell| {
        let folders = read.iter().flat_map(|options| options.values("folder"));
        folders.for_each(|folder| shell.change_folder(folder));
        if name == "adb" {
            shell.is_on_device = true;
            shell.state.scope.enter(Some(Path::new("/").into()));
        }
        let script = match name {
            "ssh" | "adb" if !command.is_empty() => {
                Some(Vec::from_iter(command.iter().map(Arg::outline)).join(" "))
            }
            "npm" | "pnpm" | "yarn" | "bun" => package_script(shell, &command),
            _ => read[0].value("script").map(Arg::outline),
        };
        let command = match script {
            Some(script) => ["sh", "-c", &script].map(Arg::new).to_vec(),
            // Some runners take assignments before the command, as `env` does.
            None => [&[Arg::new("env")], &command[..]].concat(),
        };
        shell.spawn(&command, |_| {});
    });
}

/// The options around these leading words, and the command that follows. `None` too if they choose
/// something that is for tests.
fn after(
    shell: &Shell,
    syntax: Syntax,
    words: &str,
    args: &[Arg],
) -> Option<(Vec<Options>, Vec<Arg>)> {
    let mut read = vec![Options::parse(syntax, args)];
    for word in words.split_ascii_whitespace() {
        let (first, rest) = read.last()?.operands.split_first()?;
        let is_match = first.is(word) || (word == "*" && !exempt::names_tests(&first.text));
        read.push(is_match.then(|| Options::parse(syntax, rest))?);
    }
    let command = read.last()?.operands.clone();
    (!read.iter().any(|options| exempt::is_spared(shell, options))).then_some((read, command))
}

/// What `npm run NAME` runs, unless that is for tests.
fn package_script(shell: &Shell, command: &[Arg]) -> Option<String> {
    let (name, args) =
        command.split_first().filter(|(name, _)| !exempt::names_tests(&name.text))?;
    let manifest = shell.follow(&Arg::new("package.json")).ok()?.path;
    let manifest = Content::on_disk(manifest).bytes(&shell.reader)?;
    let manifest: serde_json::Value =
        serde_json::from_str(&unclobber_base::text::decode(&manifest)).ok()?;
    let script = manifest["scripts"][name.known()?].as_str()?.to_owned();
    let args = args.iter().filter(|arg| !arg.is("--"));
    Some(args.fold(script, |script, arg| script + " " + &unclobber_base::quote::word(&arg.text)))
}
