//! `test`, `[ ]` and `[[ ]]`, decided where the words and the disk tell.

use shuck_ast::{ConditionalBinaryOp, ConditionalExpr, ConditionalUnaryOp};

use super::arg::Arg;
use super::state::Status;
use super::writes::Stop;
use super::{Shell, glob, slice};
use crate::FileKind;

impl Shell<'_> {
    pub fn test(&self, args: &[Arg]) -> Status {
        // An unknown word may be none or several, which changes how the rest is read.
        if args.iter().any(|arg| !arg.is_known) {
            return Status::Unknown;
        }
        match args {
            [] => Status::Failure,
            [word] => self.test_unary("-n", word),
            [not, rest @ ..] if not.is("!") && rest.len() <= 3 => self.test(rest).not(),
            [operator, operand] => self.test_unary(&operator.text, operand),
            [left, operator, right] => compare(left, &operator.text, right),
            _ => Status::Unknown,
        }
    }

    fn test_unary(&self, operator: &str, operand: &Arg) -> Status {
        let place = match operator {
            "-n" => return operand.known().map(|text| !text.is_empty()).into(),
            "-z" => return operand.known().map(str::is_empty).into(),
            "-v" => {
                let values = operand.known().and_then(|name| self.state.scope.values(name));
                return values.filter(|values| values.is_empty()).map(|_| false).into();
            }
            "-L" | "-h" => self.entry(operand),
            "-e" | "-f" | "-d" | "-s" | "-r" | "-w" | "-x" => self.follow(operand),
            _ => return Status::Unknown,
        };
        let kind = match place.map(|place| place.kind) {
            Ok(Some(FileKind::Special)) | Err(Stop::Unknown) => return Status::Unknown,
            Ok(Some(kind)) => kind,
            _ if self.may_overlook_files() && !operand.is("") => return Status::Unknown,
            _ => return Status::Failure,
        };
        let holds = match operator {
            "-e" => Some(true),
            "-f" => Some(kind == FileKind::File),
            "-d" => Some(kind == FileKind::Folder),
            "-L" | "-h" => Some(kind == FileKind::Link),
            "-s" if kind == FileKind::File => {
                self.read_file(operand).0.bytes(&self.reader).map(|bytes| !bytes.is_empty())
            }
            _ => None,
        };
        holds.into()
    }

    pub fn conditional(&mut self, expression: &ConditionalExpr) -> Status {
        let status = self.nested(|shell| shell.evaluate(expression));
        status.unwrap_or_else(|| self.unknown_program().status)
    }

    fn evaluate(&mut self, expression: &ConditionalExpr) -> Status {
        use ConditionalBinaryOp::{And, Or, PatternEq, PatternEqShort, PatternNe};
        let source = self.source.clone();
        match expression {
            ConditionalExpr::Parenthesized(inner) => self.conditional(&inner.expr),
            ConditionalExpr::Unary(unary) if unary.op == ConditionalUnaryOp::Not => {
                self.conditional(&unary.expr).not()
            }
            ConditionalExpr::Unary(unary) => {
                let operand = self.operand(&unary.expr);
                self.test_unary(slice(&source, unary.op_span), &operand)
            }
            ConditionalExpr::Binary(binary) => match (binary.op, &*binary.right) {
                (And | Or, right) => match (binary.op, self.conditional(&binary.left)) {
                    (And, left @ Status::Failure) | (Or, left @ Status::Success) => {
                        self.skip(|shell| shell.conditional(right));
                        left
                    }
                    (And, left) => left.and(self.conditional(right)),
                    (_, left) => left.or(self.conditional(right)),
                },
                (PatternEq | PatternEqShort | PatternNe, ConditionalExpr::Pattern(pattern)) => {
                    let subject = self.operand(&binary.left);
                    let matched = glob::word_matches(self.pattern(pattern).as_deref(), &subject);
                    if binary.op == PatternNe { matched.not() } else { matched }
                }
                (_, right) => {
                    let (left, right) = (self.operand(&binary.left), self.operand(right));
                    compare(&left, slice(&source, binary.op_span), &right)
                }
            },
            word => {
                let operand = self.operand(word);
                self.test_unary("-n", &operand)
            }
        }
    }

    fn operand(&mut self, expression: &ConditionalExpr) -> Arg {
        match expression {
            ConditionalExpr::Word(word) => self.expand_one(word),
            ConditionalExpr::VarRef(it) if it.subscript.is_none() => Arg::new(it.name.as_str()),
            other => self.unknown_expansion(other.span()),
        }
    }
}

fn compare(left: &Arg, operator: &str, right: &Arg) -> Status {
    let holds = || {
        let (left, right) = (left.known()?, right.known()?);
        let order = || Some(left.parse::<i64>().ok()?.cmp(&right.parse().ok()?));
        Some(match operator {
            "=" | "==" => left == right,
            "!=" => left != right,
            "-eq" => order()?.is_eq(),
            "-ne" => order()?.is_ne(),
            "-lt" => order()?.is_lt(),
            "-le" => order()?.is_le(),
            "-gt" => order()?.is_gt(),
            "-ge" => order()?.is_ge(),
            _ => return None,
        })
    };
    holds().into()
}
