//! Every program that is known, by its names. `options` explains how a syntax is written.

use unclobber_model::Dialect::{Bash, Zsh};

use super::Program::{Custom, Filter, Model, Reader, ReaderFor, ReaderUnless, Wrapper};
use super::{
    Table, apply_patch, archive, builtins, copy, create, download, edit, filters, find, git,
    installers, listings, print, remove, rsync, sed, sourcing, unclobber, wrappers,
};

pub const READERS: &str = "wc stat du df diff cmp comm which type whoami id uname ps pgrep \
    printenv readlink realpath od hexdump strings md5 md5sum shasum sha1sum sha256sum sha512sum \
    cksum b2sum uuidgen nproc uptime groups tty locale getconf column fold fmt join expr cal \
    free lsof sw_vers arch zcat whereis dig nslookup yes";

const GH_READS: &str = "api, search, status, version, --version, auth status, pr view, pr diff, \
    pr list, pr checks, pr status, issue view, issue list, issue status, repo view, repo list, \
    run view, run list, run watch, release view, release list, workflow view, workflow list, \
    label list, gist view, gist list";

pub const PROGRAMS: Table = &[
    ("git", Custom(git::git)),
    ("cd", Custom(builtins::cd)),
    ("echo", Custom(print::echo)),
    ("ls", Custom(listings::ls)),
    (READERS, Reader),
    // Filters, whose output is worked out where that is simple.
    ("cat", Filter("", filters::cat)),
    ("head ghead", Filter("# n|lines= c|bytes=", filters::head)),
    ("tail gtail", Filter("# n|lines= c|bytes=", filters::tail)),
    ("grep egrep fgrep ggrep", Filter(filters::GREP, filters::grep)),
    ("jq", Filter("r|raw-output c|compact-output S|sort-keys M tab indent=", filters::jq)),
    ("cut", Filter("d|delimiter= f|fields= c|characters= b= s", filters::unknown_lines)),
    ("tac rev nl paste expand unexpand", Filter("", filters::unknown_lines)),
    ("tr", Filter("d s c", filters::tr)),
    ("sort gsort", Model(filters::SORT, filters::sort)),
    ("uniq", Model("c|count d|repeated u|unique i|ignore-case f= s= w=", filters::uniq)),
    ("awk gawk mawk nawk", Model("+F= v= i=", filters::awk)),
    ("printf", Custom(print::printf)),
    ("seq", Filter("", print::seq)),
    ("basename", Filter("", print::basename)),
    ("dirname", Filter("", print::dirname)),
    // Readers that have a way to write, or to run something else.
    ("gh", ReaderFor(GH_READS)),
    ("rg", Custom(listings::rg)),
    ("fd fdfind", Custom(listings::fd)),
    ("tree", ReaderUnless("o R")),
    ("file", ReaderUnless("C compile")),
    ("date", ReaderUnless("set")),
    ("base64", ReaderUnless("o output")),
    ("xxd", Model("r p i b u e a l= s= c= g=", filters::xxd)),
    ("docker podman", ReaderFor("ps, images, logs, inspect, version, --version")),
    ("node python python3", ReaderFor("--version")),
    // Writers.
    ("rm grm", Model(remove::RM, remove::rm)),
    ("rmdir", Model("p|parents v|verbose ignore-fail-on-non-empty", remove::rmdir)),
    ("unlink", Model("", remove::rm)),
    ("shred gshred", Model("u|remove? f|force z|zero v|verbose x n|iterations=", remove::shred)),
    ("cp gcp", Model(copy::CP, copy::cp)),
    ("mv gmv", Model(copy::MV, copy::mv)),
    ("install ginstall", Model(copy::INSTALL, copy::install)),
    ("ln gln", Model(copy::LN, copy::ln)),
    ("rsync", Model(rsync::SYNTAX, rsync::rsync)),
    ("mkdir", Model("p|parents v|verbose m|mode=", create::mkdir)),
    ("touch", Model("c|no-create a m h|no-dereference f d|date= t= r|reference=", create::touch)),
    ("mktemp", Model("d|directory u|dry-run q|quiet t p= tmpdir? suffix=", create::mktemp)),
    ("chmod chown chgrp", Custom(create::chmod)),
    ("tee", Model("a|append i p", edit::tee)),
    ("sponge", Model("a", edit::sponge)),
    ("truncate gtruncate", Model("s|size= c|no-create", edit::truncate)),
    ("dd", Custom(edit::dd)),
    ("sed gsed", Custom(sed::sed)),
    ("perl ruby", Custom(edit::perl)),
    ("patch", Model(edit::PATCH, edit::patch)),
    ("apply_patch applypatch", Custom(apply_patch::apply_patch)),
    ("find gfind", Custom(find::find)),
    ("tar gtar bsdtar", Custom(archive::tar)),
    ("unzip", Model("l t v p Z o n q j a u d= x P=", archive::unzip)),
    ("gzip", Model(archive::COMPRESSOR, |shell, it| archive::compress(shell, it, ".gz", false))),
    ("gunzip", Model(archive::COMPRESSOR, |shell, it| archive::compress(shell, it, ".gz", true))),
    ("bzip2", Model(archive::COMPRESSOR, |shell, it| archive::compress(shell, it, ".bz2", false))),
    ("bunzip2", Model(archive::COMPRESSOR, |shell, it| archive::compress(shell, it, ".bz2", true))),
    ("xz", Model(archive::COMPRESSOR, |shell, it| archive::compress(shell, it, ".xz", false))),
    ("unxz", Model(archive::COMPRESSOR, |shell, it| archive::compress(shell, it, ".xz", true))),
    ("curl", Model(download::CURL, download::curl)),
    ("wget", Model(download::WGET, download::wget)),
    ("unclobber", Custom(unclobber::unclobber)),
    ("cargo", Custom(installers::cargo)),
    ("claude", Custom(installers::claude)),
    ("obsidian", Custom(unclobber::obsidian)),
    // Programs that run another.
    ("sudo doas", Model(wrappers::SUDO, wrappers::sudo)),
    ("nice", Wrapper("+# n|adjustment=", 0)),
    ("ionice", Wrapper("+c= n= t", 0)),
    ("stdbuf", Wrapper("+i= o= e=", 0)),
    ("caffeinate", Wrapper("+d i m s u t=", 0)),
    ("time", Wrapper("+p l v", 0)),
    ("builtin nohup noglob nocorrect", Wrapper("+", 0)),
    ("timeout gtimeout", Model(wrappers::TIMEOUT, wrappers::timeout)),
    ("setsid", Model("+f|fork w|wait", wrappers::setsid)),
    ("command", Model("+p v V", wrappers::command)),
    ("exec", Model("+", wrappers::exec)),
    ("env", Model("+i|ignore-environment u|unset= C|chdir=", wrappers::env)),
    ("bash sh dash ksh", Model(wrappers::SHELL, |shell, it| wrappers::shell(shell, it, Bash))),
    ("zsh", Model(wrappers::SHELL, |shell, it| wrappers::shell(shell, it, Zsh))),
    ("xargs gxargs", Model(wrappers::XARGS, wrappers::xargs)),
    ("eval", Custom(sourcing::eval)),
    // The shell's own commands.
    ("true :", Custom(builtins::succeed)),
    ("false", Custom(builtins::fail)),
    ("test", Custom(builtins::test)),
    ("[", Custom(builtins::bracket)),
    ("pwd", Filter("L P", builtins::pwd)),
    ("chdir", Custom(builtins::chdir)),
    ("pushd", Custom(builtins::pushd)),
    ("popd", Custom(builtins::popd)),
    ("sleep wait", Custom(builtins::wait)),
    ("set", Custom(builtins::set)),
    ("shopt", Custom(builtins::shopt)),
    ("setopt", Custom(|shell, args| builtins::setopt(shell, args, true))),
    ("unsetopt", Custom(|shell, args| builtins::setopt(shell, args, false))),
    ("shift", Custom(builtins::shift)),
    ("unset", Custom(builtins::unset)),
    ("read", Custom(builtins::read)),
    ("source .", Custom(sourcing::source)),
    ("mapfile readarray", Custom(builtins::mapfile)),
    ("getopts let", Custom(builtins::assign_named)),
    ("alias emulate enable", Custom(builtins::change_settings)),
];
