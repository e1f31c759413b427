//! The expression of a `find` command.

use crate::FileKind;
use crate::shell::arg::Arg;
use crate::shell::is_among;

const MAX_WORDS: usize = 200;
/// Tests that are harmless but are not worked out, with and without a value.
const VALUED_TESTS: &str = "-mtime -mmin -atime -amin -ctime -cmin -anewer -cnewer -fstype -used -iwholename -ilname -Btime -Bmin -size -perm \
    -user -group -uid -gid -links -inum -samefile -regex -iregex -regextype -lname -xtype -printf";
const PLAIN_TESTS: &str = "-readable -writable -executable -nouser -nogroup -ls";

#[derive(Clone)]
pub enum Expression {
    True,
    Undecided,
    Name {
        pattern: Arg,
        ignores_case: bool,
        whole_path: bool,
    },
    Kind(FileKind),
    Empty,
    Prune,
    Print(char),
    Delete,
    /// With `batches`, one command gets all the paths.
    Exec {
        command: Vec<Arg>,
        batches: bool,
        in_folder: bool,
    },
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
}

#[derive(Clone)]
pub struct Search {
    pub roots: Vec<Arg>,
    pub expression: Expression,
    pub depths: std::ops::RangeInclusive<usize>,
    /// A folder is visited after what it holds.
    pub is_depth_first: bool,
    /// The walk, or what it prints, is not the plain one that is modelled.
    pub is_unusual: bool,
    pub deletes: bool,
    pub commands: Vec<Vec<Arg>>,
}

impl Search {
    pub fn deletes_everything(&self) -> bool {
        self.deletes
            && *self.depths.start() <= 1
            && *self.depths.end() == usize::MAX
            && self.expression.has_no_test()
    }
}

impl Expression {
    fn has_no_test(&self) -> bool {
        match self {
            Self::And(left, right) => left.has_no_test() && right.has_no_test(),
            other => matches!(other, Self::True | Self::Print(_) | Self::Delete),
        }
    }
}

struct Parser<'a> {
    rest: &'a [Arg],
    search: Search,
    has_action: bool,
}

/// The leading options, the roots and the expression.
fn split(args: &[Arg]) -> (&[Arg], &[Arg], &[Arg]) {
    let leading = args.iter().take_while(|arg| is_among(&arg.text, "-H -L -P -E -x -s")).count();
    let (options, args) = args.split_at(leading);
    let is_root = |arg: &&Arg| !arg.text.starts_with('-') && !arg.is("(") && !arg.is("!");
    let (roots, rest) = args.split_at(args.iter().take_while(is_root).count());
    (options, roots, rest)
}

pub fn roots(args: &[Arg]) -> Vec<Arg> {
    match split(args) {
        (_, [], _) => vec![Arg::new(".")],
        (_, roots, _) => roots.to_vec(),
    }
}

/// `None` for a command that is not understood, and so may write.
pub fn parse(args: &[Arg]) -> Option<Search> {
    let ((options, _, rest), roots) = (split(args), roots(args));
    if rest.len() > MAX_WORDS || roots.iter().any(Arg::may_be_any_option) {
        return None;
    }
    let search = Search {
        roots,
        expression: Expression::True,
        depths: 0..=usize::MAX,
        is_depth_first: false,
        is_unusual: options.iter().any(|option| option.is("-H") || option.is("-L")),
        deletes: false,
        commands: Vec::new(),
    };
    let mut parser = Parser { rest, search, has_action: false };
    let mut expression = if rest.is_empty() { Expression::True } else { parser.alternatives()? };
    if !parser.has_action {
        expression = Expression::And(expression.into(), Expression::Print('\n').into());
    }
    parser.rest.is_empty().then_some(Search { expression, ..parser.search })
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a Arg> {
        self.rest.split_off_first()
    }

    fn is_at(&self, words: &str) -> bool {
        self.rest.first().and_then(Arg::known).is_some_and(|word| is_among(word, words))
    }

    fn skip(&mut self, words: &str) -> bool {
        self.is_at(words) && self.next().is_some()
    }

    fn alternatives(&mut self) -> Option<Expression> {
        let mut left = self.primary()?;
        while !self.rest.is_empty() && !self.is_at("-o -or )") {
            self.skip("-a -and");
            left = Expression::And(left.into(), self.primary()?.into());
        }
        if self.skip("-o -or") {
            left = Expression::Or(left.into(), self.alternatives()?.into());
        }
        Some(left)
    }

    fn primary(&mut self) -> Option<Expression> {
        let word = self.next()?.known()?;
        self.has_action |= is_among(word, "-print -print0 -printf -ls -delete -exec -execdir");
        self.search.is_unusual |= is_among(word, "-printf -ls -follow -quit");
        self.search.is_depth_first |= is_among(word, "-depth -delete");
        Some(match word {
            "(" => self.alternatives().filter(|_| self.skip(")"))?,
            "!" | "-not" => Expression::Not(self.primary()?.into()),
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => Expression::Name {
                pattern: self.next()?.clone(),
                ignores_case: word.starts_with("-i"),
                whole_path: !matches!(word, "-name" | "-iname"),
            },
            "-type" => match self.next()?.known() {
                Some("f") => Expression::Kind(FileKind::File),
                Some("d") => Expression::Kind(FileKind::Folder),
                Some("l") => Expression::Kind(FileKind::Link),
                _ => Expression::Undecided,
            },
            "-maxdepth" | "-mindepth" => {
                let (depth, depths) = (self.next()?.known()?.parse().ok()?, &self.search.depths);
                self.search.depths = if word == "-maxdepth" {
                    *depths.start()..=depth
                } else {
                    depth..=*depths.end()
                };
                Expression::True
            }
            "-size" if self.skip("0 0c") => {
                Expression::And(Expression::Kind(FileKind::File).into(), Expression::Empty.into())
            }
            "-daystart" | "-depth" | "-xdev" | "-mount" | "-true" | "-follow" | "-quit" => {
                Expression::True
            }
            "-empty" => Expression::Empty,
            "-prune" => Expression::Prune,
            "-print" => Expression::Print('\n'),
            "-print0" => Expression::Print('\0'),
            "-delete" => {
                self.search.deletes = true;
                Expression::Delete
            }
            "-exec" | "-execdir" => self.exec(word == "-execdir")?,
            _ if is_among(word, VALUED_TESTS) || word.starts_with("-newer") => {
                self.next().map(|_| Expression::Undecided)?
            }
            _ if is_among(word, PLAIN_TESTS) => Expression::Undecided,
            _ => return None,
        })
    }

    fn exec(&mut self, in_folder: bool) -> Option<Expression> {
        let is_end = |pair: &[Arg]| pair[1].is(";") || (pair[1].is("+") && pair[0].is("{}"));
        let command = self.rest.split_off(..=self.rest.windows(2).position(is_end)?)?.to_vec();
        let batches = self.next()?.is("+");
        self.search.commands.push(command.clone());
        Some(Expression::Exec { command, batches, in_folder })
    }
}
