//! Commands that destroy data of which no copy can be kept. `table` lists them.

mod exempt;
mod runners;
mod statements;
mod table;

use unclobber_base::quote;

use self::table::{CLIENTS, Client, ON_A_DEVICE, TOOLS, Tool};
use crate::shell::arg::Arg;
use crate::shell::content::{Content, Origin};
use crate::shell::options::Options;
use crate::shell::{Shell, is_among};
use crate::{Irreversible, Loss};

pub const FORCE_PUSH: &str = "force-push";
const MAX_SHOWN_BYTES: usize = 200;

/// What `unclobber allow --kind` can name.
pub fn kinds() -> Vec<&'static str> {
    let (tools, clients) = (TOOLS.iter().map(|it| it.kind), CLIENTS.iter().map(|it| it.kind));
    let mut kinds: Vec<_> = tools.chain(clients).chain([FORCE_PUSH]).collect();
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}

/// Whether a program has any such command.
pub fn destroys_data(name: &str) -> bool {
    let (tools, clients) = (TOOLS.iter().map(|it| it.names), CLIENTS.iter().map(|it| it.names));
    tools.chain(clients).any(|names| is_among(name, names))
}

pub fn note(shell: &mut Shell, name: &str, args: &[Arg]) {
    // A version may follow the name: `prisma@latest`, `python3.12`.
    let name = name.split('@').next().unwrap_or(name);
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    runners::follow(shell, name, args);
    let tools = if shell.is_on_device { ON_A_DEVICE } else { TOOLS };
    let mut tools = tools.iter().filter(|tool| is_among(name, tool.names));
    let mut clients = CLIENTS.iter().filter(|client| is_among(name, client.names));
    let found = (tools.find_map(|tool| Some((tool.kind, tool.loss(shell, args)?))))
        .or_else(|| clients.find_map(|client| Some((client.kind, client.loss(shell, args)?))));
    let is_dry_run =
        ["--help", "--version", "--dry-run", "--pretend", "--plan"].iter().any(|it| has(args, it))
            || args.last().is_some_and(|last| last.is("-h"));
    if let Some((kind, loss)) = found.filter(|_| !is_dry_run) {
        shell.note_irreversible(Irreversible { kind, command: shown(name, args), loss });
    }
}

/// A command as a question shows it.
pub fn shown(name: &str, args: &[Arg]) -> String {
    let words = args.iter().map(|arg| match arg.known() {
        Some(text) => quote::word(text).into_owned(),
        None => format!("{}…", arg.text),
    });
    shortened(&Vec::from_iter([name.to_owned()].into_iter().chain(words)).join(" "))
}

fn shortened(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)];
    let line = Vec::from_iter(start.split_whitespace()).join(" ");
    if start.len() < text.len() { line + "…" } else { line }
}

/// Whether an option is given, and not with a value that switches it off. A short one also counts
/// in a cluster such as `-fv`, but not as the value in `-Fc`.
fn has(args: &[Arg], option: &str) -> bool {
    let is_in_cluster = |text: &str| {
        let before = text.strip_prefix('-').and_then(|letters| letters.split_once(&option[1..]));
        text.len() <= 4 && before.is_some_and(|(it, _)| it.bytes().all(|b| b.is_ascii_lowercase()))
    };
    args.iter().any(|Arg { text, .. }| {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        (name == option && !is_among(value, "false none"))
            || (option.len() == 2 && is_in_cluster(text))
    })
}

impl Tool {
    fn loss(&self, shell: &mut Shell, args: &[Arg]) -> Option<Loss> {
        let options = Options::parse(self.syntax, args);
        let mut forms = self.forms.split(',');
        let subjects = forms.find_map(|form| subjects(form, &options.operands, args))?;
        let is_exempt = exempt::is_spared(shell, &options)
            || (!subjects.is_empty() && subjects.iter().all(|it| exempt::is_throwaway(shell, it)))
            || exempt::is_local_file(shell, self.settings, &options);
        (!is_exempt).then(|| self.loss.clone())
    }
}

/// If a command has this form, the operands after it, which name what it destroys.
fn subjects<'a>(form: &str, operands: &'a [Arg], args: &[Arg]) -> Option<&'a [Arg]> {
    let mut rest = operands;
    for word in form.split_ascii_whitespace() {
        let mut spellings = word.split('|');
        let holds = match word {
            "*" => rest.split_off_first().is_some(),
            _ if word.starts_with('-') => spellings.any(|option| has(args, option)),
            _ => match word.strip_prefix('+') {
                Some(tasks) => {
                    let is_task = |it: &Arg| {
                        // Rails adds the name of one database, or `all`, to a task.
                        let start = it.text.rsplit_once(':').map(|(start, _)| start);
                        tasks.split('|').any(|task| it.is(task) || start == Some(task))
                    };
                    std::mem::take(&mut rest).iter().any(is_task)
                }
                None => {
                    rest.split_off_first().is_some_and(|first| spellings.any(|it| first.is(it)))
                }
            },
        };
        holds.then_some(())?;
    }
    Some(rest)
}

impl Client {
    fn loss(&self, shell: &mut Shell, args: &[Arg]) -> Option<Loss> {
        let options = Options::parse(self.syntax, args);
        if exempt::is_spared(shell, &options)
            || (!self.takes_words
                && options.operands.iter().any(|it| exempt::names_tests(&it.text)))
        {
            return None;
        }
        let mut scripts: Vec<_> = options.values("script").map(Arg::outline).collect();
        if self.takes_words && !options.operands.is_empty() {
            scripts.push(Vec::from_iter(options.operands.iter().map(Arg::outline)).join(" "));
        }
        let named = options.operands.iter().filter(|operand| operand.text.ends_with(".js"));
        let files = options.values("file").chain(named).filter(|file| !file.is("-"));
        scripts.extend(files.filter_map(|file| text_of(shell, &shell.read_file(file).0)));
        if scripts.is_empty() {
            scripts.extend(text_of(shell, &shell.state.stdin));
        }
        let statement = (self.find)(&scripts.join("\n;\n"))?;
        let is_kept = exempt::is_local_file(shell, self.settings, &options);
        (!is_kept).then(|| Loss::Statement(shortened(&statement)))
    }
}

/// A script's text, or as much of it as is known.
fn text_of(shell: &Shell, content: &Content) -> Option<String> {
    let bytes = content.bytes(&shell.reader).or_else(|| match content.origin()? {
        Origin::Template(text) => Some(text.as_bytes().to_vec()),
        // Whatever ran before is unlikely to have changed a script.
        Origin::File(path) => Content::on_disk(path.to_path_buf()).bytes(&shell.reader),
        Origin::Listing(_) => None,
    })?;
    Some(unclobber_base::text::decode(&bytes).into_owned())
}
