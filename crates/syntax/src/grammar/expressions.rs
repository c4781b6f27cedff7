//! Expressions. A run of operators of one precedence is one flat node, however long it is.

use crate::SyntaxKind::{self, *};
use crate::parser::Parser;

const OR: u8 = 1;
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const BIT_OR: u8 = 5;
const SIGN: u8 = 11;
const POWER: u8 = 12;

/// How tightly a binary operator binds; 0 for any other token.
fn precedence(kind: SyntaxKind) -> u8 {
    match kind {
        OrKw => OR,
        AndKw => 2,
        Lt | LtEq | Gt | GtEq | EqEq | NotEq | InKw | IsKw | NotKw => COMPARISON,
        Pipe => BIT_OR,
        Caret => 6,
        Amp => 7,
        Shl | Shr => 8,
        Plus | Minus => 9,
        Star | Slash | SlashSlash | Percent | At => 10,
        StarStar => POWER,
        _ => 0,
    }
}

pub(super) fn starts_expression(kind: SyntaxKind) -> bool {
    matches!(
        kind,
        Ident
            | Int
            | Float
            | Imaginary
            | Str
            | BadNumber
            | BadStr
            | Unknown
            | LParen
            | LBracket
            | LBrace
            | Ellipsis
            | Plus
            | Minus
            | Tilde
            | Star
            | StarStar
            | TrueKw
            | FalseKw
            | NoneKw
            | NotKw
            | AwaitKw
            | LambdaKw
            | YieldKw
    )
}

/// One `element`, or a `TupleExpr` of several without parentheses.
fn bare_tuple(p: &mut Parser, element: impl Fn(&mut Parser)) {
    let mark = p.mark();
    element(p);
    if p.kind == Comma {
        while p.eat(Comma) && starts_expression(p.kind) {
            element(p);
        }
        p.finish(mark, TupleExpr);
    }
}

pub(super) fn expression_list(p: &mut Parser) {
    if p.kind != YieldKw {
        return bare_tuple(p, |p| starred(p, expression));
    }
    p.node(YieldExpr, |p| {
        p.bump();
        if p.eat(FromKw) || starts_expression(p.kind) {
            bare_tuple(p, |p| starred(p, expression));
        }
    });
}

/// What stands between `for` and `in`.
pub(super) fn target_list(p: &mut Parser) {
    bare_tuple(p, |p| starred(p, |p| operators(p, BIT_OR)));
}

/// `StarExpr{* operand}`, or just the operand.
fn starred(p: &mut Parser, operand: fn(&mut Parser)) {
    if !matches!(p.kind, Star | StarStar) {
        return operand(p);
    }
    p.node(StarExpr, |p| {
        p.bump();
        operand(p);
    });
}

/// `NamedExpr{name := value}`, or any expression.
pub(super) fn named_expression(p: &mut Parser) {
    let mark = p.mark();
    expression(p);
    if p.eat(Walrus) {
        expression(p);
        p.finish(mark, NamedExpr);
    }
}

/// `ConditionalExpr{(value if test else)+ value}`, or anything that binds tighter.
pub(super) fn expression(p: &mut Parser) {
    let mark = p.mark();
    lambda_or_operators(p);
    if p.kind == IfKw {
        while p.eat(IfKw) {
            operators(p, OR);
            p.expect(ElseKw);
            lambda_or_operators(p);
        }
        p.finish(mark, ConditionalExpr);
    }
}

/// `LambdaExpr{lambda ParamList : value}`
fn lambda_or_operators(p: &mut Parser) {
    if p.kind != LambdaKw {
        return operators(p, OR);
    }
    p.node(LambdaExpr, |p| {
        p.nested(|p| {
            p.bump();
            p.node(ParamList, |p| parameters(p, false));
            p.expect(Colon);
            expression(p);
        });
    });
}

/// `Param{*? name Annotation{: type}? DefaultValue{= value}?}`, with commas between them.
pub(super) fn parameters(p: &mut Parser, annotated: bool) {
    while !p.at_line_end() && !matches!(p.kind, RParen | RBracket | Colon) {
        p.node(Param, |p| {
            if p.eat(Slash) || (p.eat(Star) && p.kind == Comma) {
                return;
            }
            p.eat(StarStar);
            p.expect(Ident);
            for (introducer, kind) in [(Colon, Annotation), (Eq, DefaultValue)] {
                if p.kind == introducer && (annotated || kind == DefaultValue) {
                    p.node(kind, |p| {
                        p.bump();
                        if kind == Annotation
                            && p.kind == InKw
                            && p.lookahead().next() == Some(LBracket)
                        {
                            p.read_as_name("In");
                        }
                        starred(p, expression);
                    });
                }
            }
        });
        if !separator(p) {
            break;
        }
    }
}

/// Eats the comma after an element in brackets, and fails if another element comes without one.
fn separator(p: &mut Parser) -> bool {
    if starts_expression(p.kind) {
        p.unexpected("`,` or an operator", None);
    }
    p.eat(Comma)
}

/// `PrefixExpr{operator+ operand}` and `BinaryExpr{operand (operator operand)+}`, for the
/// operators that bind at least as tightly as `weakest`.
fn operators(p: &mut Parser, weakest: u8) {
    let mark = p.mark();
    let is_sign = |kind| matches!(kind, Plus | Minus | Tilde | AwaitKw);
    if p.kind == NotKw && weakest <= NOT {
        while p.eat(NotKw) {}
        operators(p, COMPARISON);
        p.finish(mark, PrefixExpr);
    } else if is_sign(p.kind) {
        while is_sign(p.kind) {
            p.bump();
        }
        if weakest > SIGN {
            // In `a ** -b ** -c`, each sign takes in all that follows.
            p.nested(|p| operators(p, POWER));
        } else {
            operators(p, POWER);
        }
        p.finish(mark, PrefixExpr);
    } else {
        postfix(p);
    }
    while precedence(p.kind) >= weakest {
        let level = precedence(p.kind);
        while precedence(p.kind) == level {
            let operator = p.kind;
            p.bump();
            match operator {
                NotKw => p.expect(InKw),
                IsKw => _ = p.eat(NotKw),
                _ => {}
            }
            operators(p, level + 1);
        }
        p.finish(mark, BinaryExpr);
    }
}

/// `PostfixExpr{atom (ArgList | Subscript{[ index,* ]} | Field{. name})+}`
fn postfix(p: &mut Parser) {
    let mark = p.mark();
    atom(p);
    if !matches!(p.kind, LParen | LBracket | Dot) {
        return;
    }
    loop {
        match p.kind {
            LParen => arguments(p),
            LBracket => p.node(Subscript, |p| p.bracketed(RBracket, indices)),
            Dot => p.node(Field, |p| {
                p.bump();
                p.expect_field();
            }),
            _ => return p.finish(mark, PostfixExpr),
        }
    }
}

/// Expressions and `SliceExpr{start? : end? (: step?)?}`, with commas between them.
fn indices(p: &mut Parser) {
    loop {
        let mark = p.mark();
        if p.kind != Colon {
            starred(p, named_expression);
        }
        if p.kind == Colon {
            for _ in 0..2 {
                if p.eat(Colon) && starts_expression(p.kind) {
                    expression(p);
                }
            }
            p.finish(mark, SliceExpr);
        }
        if !separator(p) || p.kind == RBracket {
            return;
        }
    }
}

/// `ArgList{( (value | KeywordArg{name = value} | Comprehension),* )}`
pub(super) fn arguments(p: &mut Parser) {
    let contents = |p: &mut Parser| {
        while p.kind != RParen && !p.at_line_end() {
            let mark = p.mark();
            if p.kind == Ident && p.lookahead().next() == Some(Eq) {
                p.bump();
                p.bump();
                expression(p);
                p.finish(mark, KeywordArg);
            } else {
                starred(p, named_expression);
                if comprehension_clauses(p) {
                    p.finish(mark, Comprehension);
                }
            }
            if !separator(p) {
                break;
            }
        }
    };
    p.node(ArgList, |p| p.bracketed(RParen, contents));
}

/// `ForClause{for target in iterable}` and `IfClause{if test}`. Returns whether there were any.
fn comprehension_clauses(p: &mut Parser) -> bool {
    let found = matches!(p.kind, ForKw | AsyncKw);
    while found && matches!(p.kind, ForKw | AsyncKw | IfKw) {
        p.node(if p.kind == IfKw { IfClause } else { ForClause }, |p| {
            if !p.eat(IfKw) {
                p.eat(AsyncKw);
                p.expect(ForKw);
                target_list(p);
                p.expect(InKw);
            }
            operators(p, OR);
        });
    }
    found
}

fn atom(p: &mut Parser) {
    match p.kind {
        Ident => p.leaf(NameExpr),
        Int | Float | Imaginary | TrueKw | FalseKw | NoneKw | Ellipsis => p.leaf(Literal),
        Str => p.node(Literal, |p| while p.eat(Str) {}),
        LParen => display(p, RParen, TupleExpr),
        LBracket => display(p, RBracket, ListExpr),
        LBrace => display(p, RBrace, BraceExpr),
        _ => p.unexpected("an expression", None),
    }
}

/// Elements in brackets: a node of `kind`, a `ParenExpr` or a `Comprehension`.
fn display(p: &mut Parser, close: SyntaxKind, kind: SyntaxKind) {
    let mark = p.mark();
    let special = p.bracketed(close, |p| {
        let mut first = true;
        while p.kind != close && !p.at_line_end() {
            if p.kind == YieldKw {
                expression_list(p);
            } else {
                starred(p, named_expression);
            }
            if (close == RBrace && p.eat(Colon)) || (p.in_with_header && p.eat(AsKw)) {
                expression(p);
            }
            if p.kind == Eq && !first {
                p.unexpected("`:=`", Some((p.range(), ":=")));
            }
            if first && comprehension_clauses(p) {
                return (close != RBrace).then_some(Comprehension);
            }
            if !separator(p) {
                return (first && close == RParen).then_some(ParenExpr);
            }
            first = false;
        }
        None
    });
    p.finish(mark, special.unwrap_or(kind));
}
