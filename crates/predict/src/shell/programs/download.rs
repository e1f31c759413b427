//! `curl` and `wget`.

use std::path::Path;

use unclobber_base::path::is_device;

use super::{Exit, create};
use crate::Change;
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::options::{Options, Syntax};
use crate::shell::writes::Attempt;

pub const CURL: Syntax = "o|output= O|remote-name output-dir= create-dirs \
    saved|D|dump-header|c|cookie-jar= w|write-out= \
    s|silent|S|show-error|f|fail|fail-with-body|L|location|k|insecure|v|verbose|i|include|I|head \
    G|get|g|globoff|N|no-buffer|4|6|compressed|progress-bar|no-progress-meter|http1.1|http2 \
    tlsv1.2|retry-connrefused|retry-all-errors \
    X|request|H|header|d|data|data-raw|data-binary|data-urlencode|json|F|form|u|user|url= \
    A|user-agent|e|referer|b|cookie|m|max-time|connect-timeout|retry|retry-delay|proto|x|proxy= \
    cacert|cert|key|resolve|unix-socket|r|range|max-redirs=";
pub const WGET: Syntax = "O|output-document= P|directory-prefix= spider \
    q|quiet|c|continue|N|timestamping|n|v|S|show-progress|no-verbose|no-check-certificate \
    header|T|timeout|t|tries|U|user-agent|progress=";

pub fn curl(shell: &mut Shell, options: &Options) -> Exit {
    let remote_names = options.operands.iter().take(options.count("O")).map(|url| {
        let path = url.known().and_then(|url| url.split(['?', '#']).next()?.split("//").last());
        Arg::from(path.and_then(|path| Some(path.rsplit_once('/')?.1.to_owned())))
    });
    let bodies = options.values("o").cloned().chain(remote_names).filter(|name| !name.is("-"));
    let in_folder = |name: Arg| match options.value("output-dir") {
        Some(folder) => folder.joined(&name),
        None => name,
    };
    let saved = options.values("saved").filter(|name| !name.is("-")).cloned();
    let targets = bodies.map(in_folder).chain(saved);
    let is_saved = |target: &Arg| !target.known().is_some_and(|it| is_device(Path::new(it)));
    let targets: Vec<_> = targets.filter(is_saved).collect();
    for target in &targets {
        let attempt = save(shell, options, target);
        shell.settle(attempt);
    }
    // A transfer that fails writes nothing, and a format can name a file of its own.
    let is_plain = options
        .values("w")
        .all(|it| it.is_known && !it.text.contains("%output") && !it.text.starts_with('@'));
    shell.reader_if(is_plain && targets.is_empty())
}

fn save(shell: &mut Shell, options: &Options, target: &Arg) -> Attempt {
    if let Some((folder, _)) = target.text.rsplit_once('/').filter(|_| options.has("create-dirs")) {
        create::make_folder(shell, &Arg::new(folder), true)?;
    }
    shell.write_file(target, Content::Unknown, Change::Replace)
}

pub fn wget(shell: &mut Shell, options: &Options) -> Exit {
    let attempt = match options.value("O") {
        Some(target) if !target.is("-") => {
            shell.write_file(target, Content::Unknown, Change::Replace)
        }
        None if !options.has("spider") => create::make_and_fill(shell, options.value("P")),
        _ => Ok(()),
    };
    shell.settle(attempt);
    // It also keeps a list of hosts in the home folder.
    shell.unknown_program()
}
