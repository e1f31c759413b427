//! Output that is easy on the eye, and in which no text from outside can act on the terminal.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Serialize;
use textwrap::{Options, WordSplitter, wrap};
use unclobber_base::{Env, env, quote};
use unclobber_config::Level;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const REMOVED: Style = AnsiColor::Red.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

const BAR_CELLS: usize = 20;

pub struct Screen {
    out: BufWriter<Box<dyn Write>>,
    pager: Option<Child>,
    /// `None` in a pipe, where lines stay whole.
    width: Option<usize>,
    has_colour: bool,
    /// The user's home folder, with a final slash.
    home: String,
    zone: TimeZone,
}

/// Text in a style, which pads like the text alone.
pub struct Painted<'a>(Style, Cow<'a, str>);

impl Display for Painted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.0)?;
        out.pad(&self.1)?;
        write!(out, "{:#}", self.0)
    }
}

impl Screen {
    pub fn new(env: &Env) -> Self {
        let stdout = io::stdout();
        Self {
            width: stdout.is_terminal().then(textwrap::termwidth),
            has_colour: AutoStream::choice(&stdout) != ColorChoice::Never,
            out: BufWriter::with_capacity(64 << 10, Box::new(stdout.lock())),
            pager: None,
            home: format!("{}/", env.user_home.display()),
            zone: TimeZone::system(),
        }
    }

    /// On a terminal, the output goes through `$PAGER` or `less`, as git's does.
    pub fn paged(env: &Env) -> Self {
        let mut screen = Self::new(env);
        let mut pager = Command::new("less");
        if let Some(command) = env::var("PAGER") {
            pager = Command::new("sh");
            pager.args(["-c", &command]);
        }
        pager.env("LESS", env::var("LESS").unwrap_or_else(|| "FRX".into())).stdin(Stdio::piped());
        screen.pager = screen.is_terminal().then(|| pager.spawn().ok()).flatten();
        if let Some(input) = screen.pager.as_mut().and_then(|pager| pager.stdin.take()) {
            screen.out = BufWriter::new(Box::new(input));
        }
        screen
    }

    pub fn is_terminal(&self) -> bool {
        self.width.is_some()
    }

    /// Any text, made safe to show.
    pub fn paint<'a>(&self, style: Style, text: &'a str) -> Painted<'a> {
        Painted(if self.has_colour { style } else { PLAIN }, quote::printable(text))
    }

    pub fn local(&self, time: Timestamp) -> DateTime {
        self.zone.to_datetime(time)
    }

    pub fn time(&self, time: Timestamp) -> String {
        self.local(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
    }

    /// The text with `~` for the home folder at the start of each word.
    pub fn short(&self, text: &str) -> String {
        let text = text.replace(&format!(" {}", self.home), " ~/");
        text.strip_prefix(&self.home).map(|rest| format!("~/{rest}")).unwrap_or(text)
    }

    pub fn path(&self, path: &Path) -> String {
        self.short(&path.to_string_lossy())
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        let text = self.paint(BOLD, text);
        writeln!(self, "{text}")
    }

    /// Any text, indented, and on a terminal wrapped so that no part of it starts a line.
    pub fn paragraph(&mut self, indent: usize, style: Style, text: &str) -> io::Result<()> {
        self.labelled(format!("{:indent$}", ""), indent, style, text)
    }

    /// A label, and beside it a value's lines. An empty value prints nothing.
    pub fn field(&mut self, label: &str, value: &str) -> io::Result<()> {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        let mut lines = labels.zip(value.lines());
        lines.try_for_each(|(label, line)| {
            self.labelled(format!("  {:10}", self.paint(DIM, label)), 12, PLAIN, line)
        })
    }

    /// A paragraph with `label`, which is painted and `indent` wide, before its first line.
    pub fn labelled(
        &mut self,
        label: String,
        indent: usize,
        style: Style,
        text: &str,
    ) -> io::Result<()> {
        let text = quote::printable(text);
        let room = self.width.map(|width| width.saturating_sub(indent).max(20));
        let lines = match room {
            // A path that is broken at a hyphen could not be copied.
            Some(room) => {
                wrap(&text, Options::new(room).word_splitter(WordSplitter::NoHyphenation))
            }
            None => vec![Cow::Borrowed(&*text)],
        };
        for (at, line) in lines.iter().enumerate() {
            let label = if at == 0 { &label } else { "" };
            let line = self.paint(style, line);
            writeln!(self, "{label:indent$}{line}")?;
        }
        Ok(())
    }

    /// One line of JSON. Beyond what JSON demands, whatever a terminal would act on is escaped.
    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(value)?;
        if let Cow::Borrowed(line) = quote::printable(&line) {
            return writeln!(self, "{line}");
        }
        for c in line.chars() {
            match quote::printable(c.encode_utf8(&mut [0; 4])) {
                Cow::Borrowed(harmless) => write!(self, "{harmless}")?,
                Cow::Owned(_) => {
                    let units = c.encode_utf16(&mut [0; 2]).to_vec();
                    units.iter().try_for_each(|unit| write!(self, "\\u{unit:04x}"))?;
                }
            }
        }
        writeln!(self)
    }

    /// A remark on stderr, after what has been printed so far.
    pub fn remark(&mut self, text: &str) -> io::Result<()> {
        self.flush()?;
        writeln!(io::stderr(), "unclobber: {}", quote::printable(text))
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if let Some(mut pager) = self.pager.take() {
            // The pager learns from its closed input that there is no more.
            self.out = BufWriter::new(Box::new(io::sink()));
            let _ = pager.wait();
        }
    }
}

/// A bar whose full length stands for `most`. Anything above zero shows.
pub fn bar(value: usize, most: usize) -> String {
    let eighths = (value * BAR_CELLS * 8).div_ceil(most.max(1));
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// "1 call", "2 calls".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// A level's name in the configuration, and its colour.
pub fn level(level: Level) -> (&'static str, Style) {
    match level {
        Level::Deny => ("deny", RED),
        Level::Ask => ("ask", YELLOW),
        Level::Warn => ("warn", YELLOW),
        Level::Off => ("off", DIM),
    }
}
