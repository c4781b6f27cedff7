//! Numbers and operators as expressions.

use std::fmt;

use super::helpers::Helper;
use super::names::mentions;
use super::writer::Body;
use crate::{Operator, Position, Scalar, ScalarType, Value};

/// Python's, from the loosest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Precedence {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
    Atom,
}

#[derive(Clone)]
pub(super) struct Expr {
    pub(super) text: String,
    precedence: Precedence,
    /// The two terms of a sum, so that an assignment can be `+=`.
    terms: Option<[String; 2]>,
    /// Where its last operation came from, if it is no variable.
    pub(super) at: Position,
}

impl Expr {
    pub(super) fn atom(text: impl Into<String>) -> Expr {
        Expr::new(text.into(), Precedence::Atom)
    }

    fn new(text: String, precedence: Precedence) -> Expr {
        Expr {
            text,
            precedence,
            terms: None,
            at: Position::CALLER,
        }
    }

    /// In parentheses, if it binds less tightly than `least`.
    pub(super) fn at_least(&self, least: Precedence) -> String {
        if self.precedence < least {
            format!("({self})")
        } else {
            self.text.clone()
        }
    }

    fn above(&self, level: Precedence) -> String {
        if self.precedence <= level {
            format!("({self})")
        } else {
            self.text.clone()
        }
    }

    pub(super) fn negated(&self) -> Expr {
        match self
            .text
            .strip_prefix("not ")
            .filter(|_| self.precedence == Precedence::Not)
        {
            Some(inner) => Expr::new(inner.into(), Precedence::Not),
            None => Expr::new(
                format!("not {}", self.at_least(Precedence::Not)),
                Precedence::Not,
            ),
        }
    }

    /// The statement that assigns this to `target`.
    pub(super) fn assigned_to(&self, target: &str) -> String {
        match &self.terms {
            Some([own, other] | [other, own]) if own == target => format!("{target} += {other}"),
            _ => format!("{target} = {self}"),
        }
    }

    /// The statement that adds this to `target`.
    pub(super) fn added_to(&self, target: &str) -> String {
        match self
            .text
            .strip_prefix('-')
            .filter(|_| self.precedence == Precedence::Sign)
        {
            Some(opposite) => format!("{target} -= {opposite}"),
            None => format!("{target} += {self}"),
        }
    }

    pub(super) fn constant(scalar: Scalar) -> Expr {
        let text = match scalar.to_f64() {
            nan if nan.is_nan() => "(inf - inf)".into(),
            _ if scalar == Scalar::I32(i32::MIN) => format!("({} - 1)", i32::MIN + 1),
            _ => scalar.printed(),
        };
        let precedence = if text.starts_with('-') {
            Precedence::Sign
        } else {
            Precedence::Atom
        };
        Expr::new(text, precedence)
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn call(name: &str, args: &[Expr]) -> Expr {
    let args = Vec::from_iter(args.iter().map(|arg| arg.text.as_str()));
    Expr::atom(format!("{name}({})", args.join(", ")))
}

fn infix(symbol: &str, level: Precedence, args: &[Expr]) -> Expr {
    // Comparisons would chain.
    let left = if level == Precedence::Comparison {
        args[0].above(level)
    } else {
        args[0].at_least(level)
    };
    Expr::new(format!("{left} {symbol} {}", args[1].above(level)), level)
}

impl Body<'_, '_, '_> {
    /// A literal has the precision of its use, so a double that stands alone must say that it is one.
    pub(super) fn typed(&self, value: Value) -> Expr {
        match value {
            Value::Const(scalar @ Scalar::F64(_)) => call("double", &[Expr::constant(scalar)]),
            _ => self.expr(value),
        }
    }

    pub(super) fn math(&mut self, operator: Operator, values: &[Value]) -> Expr {
        use Precedence::*;
        let args = Vec::from_iter(values.iter().map(|&value| self.expr(value)));
        let is_int = self.function.ty(values[0]).element() == Some(ScalarType::I32);
        let mut helper = |helper| {
            self.out.printer.helpers.insert(helper);
            call(&self.out.printer.helper_names[&helper], &args)
        };
        match operator {
            Operator::Add
                if let (Value::Const(_), Some(size)) =
                    (values[1], args[1].text.strip_prefix('-')) =>
            {
                infix("-", Sum, &[args[0].clone(), Expr::atom(size)])
            }
            Operator::Add => Expr {
                terms: Some([args[0].text.clone(), args[1].text.clone()]),
                ..infix("+", Sum, &args)
            },
            Operator::Sub => infix("-", Sum, &args),
            Operator::Mul => infix("*", Product, &args),
            Operator::Div if is_int => helper(Helper::Quotient),
            Operator::Div => infix("/", Product, &args),
            Operator::Scale => helper(Helper::Scale),
            Operator::Rem => helper(Helper::Remainder),
            Operator::Floor => helper(Helper::Floor),
            Operator::Neg => Expr::new(format!("-{}", args[0].above(Sign)), Sign),
            Operator::BitAnd => infix("&", BitAnd, &args),
            Operator::BitOr => infix("|", BitOr, &args),
            Operator::BitXor => infix("^", BitXor, &args),
            Operator::Shl => infix("<<", Shift, &args),
            Operator::Shr => infix(">>", Shift, &args),
            Operator::Lt | Operator::Le if values[0].var().is_none() => infix(
                if operator == Operator::Lt { ">" } else { ">=" },
                Comparison,
                &[args[1].clone(), args[0].clone()],
            ),
            Operator::Lt => infix("<", Comparison, &args),
            Operator::Le => infix("<=", Comparison, &args),
            Operator::Eq => infix("==", Comparison, &args),
            Operator::Ne => infix("!=", Comparison, &args),
            Operator::And => infix("and", And, &args),
            Operator::Or => infix("or", Or, &args),
            Operator::Not => args[0].negated(),
            Operator::StopGradient => call("stop_gradient", &args),
            // A choice between literals would take the wider precision.
            Operator::Convert(ScalarType::F64)
                if self.function.ty(values[0]).scalar() == Some(ScalarType::F32)
                    && mentions(&args[0].text, "if") =>
            {
                call("double", &[call("float", &args)])
            }
            Operator::Convert(to) => call(to.loma_name(), &args),
            Operator::Select => {
                let then = if values[2].var().is_none() {
                    &self.typed(values[1])
                } else {
                    &args[1]
                };
                Expr::new(
                    format!(
                        "{} if {} else {}",
                        then.at_least(Or),
                        args[0].at_least(Or),
                        args[2]
                    ),
                    Conditional,
                )
            }
            _ => call(operator.name(), &args),
        }
    }
}

/// As a string literal.
pub(super) fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        _ if c.is_control() => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
