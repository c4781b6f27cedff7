//! Statements and blocks.

use super::expressions::{
    arguments, expression, expression_list, named_expression, parameters, starts_expression,
    target_list,
};
use crate::MAX_DEPTH;
use crate::SyntaxKind::{self, *};
use crate::lexer::Indent;
use crate::parser::Parser;

pub(crate) fn top_level(p: &mut Parser) {
    while p.kind != Eof {
        if p.indent().width == 0 || p.kind == Unknown {
            statement(p, Indent::default());
        } else {
            p.report_layout(p.range(), "this line is indented, but is in no block");
            p.node(Error, |p| statements(p, Indent::default()));
        }
    }
}

/// The lines that are deeper than `parent`.
fn statements(p: &mut Parser, parent: Indent) {
    if p.block_depth == MAX_DEPTH {
        p.too_deep("blocks");
        p.recover();
        return p.node(Error, |p| {
            while p.kind != Eof && (p.kind != Newline || p.block_follows(parent)) {
                p.bump();
            }
            p.eat(Newline);
        });
    }
    p.block_depth += 1;
    let expected = p.indent();
    // Lines that share one wrong indentation are one mistake.
    let mut tolerated = expected;
    while p.kind != Eof {
        let indent = p.indent();
        if indent.width <= parent.width {
            break;
        }
        let mixes_tabs = (indent.width == expected.width && indent != expected)
            || indent.characters <= parent.characters;
        if p.kind == Unknown {
            // The character is the error, and may be meant as indentation.
        } else if p.is_at_margin() {
            p.report_layout(
                p.range(),
                "this line is not indented, but belongs to the block above it",
            );
        } else if indent == expected && tolerated != expected && !mixes_tabs {
            p.trust_layout();
            tolerated = expected;
        } else if mixes_tabs && indent != tolerated {
            p.report_layout(
                p.range(),
                "this line mixes tabs and spaces unlike the lines above",
            );
            tolerated = indent;
        } else if indent != expected && indent != tolerated {
            p.report_layout(
                p.range(),
                "this line's indentation matches no block around it",
            );
            tolerated = indent;
        }
        statement(p, indent);
    }
    p.block_depth -= 1;
}

/// `: Block{...}`, after the header of a compound statement at `indent`.
fn suite(p: &mut Parser, indent: Indent) {
    p.expect(Colon);
    let broken = p.recover();
    if !p.at_line_end() {
        return p.node(Block, |p| _ = simple_line(p, indent));
    }
    let has_block = p.block_follows(indent);
    if !has_block && !broken {
        p.report_layout(p.line_end(), "expected an indented block after this `:`");
    }
    p.eat(Newline);
    if has_block {
        p.node(Block, |p| statements(p, indent));
    }
}

/// `Clause{keyword header : Block}`, if the next line starts with `keyword` at `indent`.
fn clause(
    p: &mut Parser,
    keyword: SyntaxKind,
    indent: Indent,
    header: impl FnOnce(&mut Parser),
) -> bool {
    let found = p.kind == keyword && p.indent().width == indent.width;
    if found {
        p.node(Clause, |p| {
            let start = p.range();
            p.bump();
            if keyword == ElseKw && p.kind == IfKw {
                let both = start.cover(p.range());
                p.fail(
                    both,
                    "`else if` is spelled `elif`".into(),
                    Some((both, "elif")),
                );
            }
            header(p);
            suite(p, indent);
        });
    }
    found
}

fn statement(p: &mut Parser, indent: Indent) {
    let mark = p.mark();
    let decorated = p.kind == At;
    while p.kind == At {
        p.node(Decorator, |p| {
            p.bump();
            named_expression(p);
        });
        end_line(p);
    }
    if p.kind == AsyncKw && matches!(p.lookahead().next(), Some(DefKw | ForKw | WithKw)) {
        p.bump();
    }
    if decorated && !matches!(p.kind, DefKw | ClassKw) {
        p.report(
            p.line_end(),
            "expected `def` or `class` after this decorator".into(),
            None,
        );
        return p.finish(mark, Error);
    }
    let kind = match p.kind {
        DefKw | ClassKw => definition(p, indent),
        // IfStmt{Clause{if ...} Clause{elif ...}* Clause{else ...}?}
        IfKw => {
            p.node(Clause, |p| {
                p.bump();
                named_expression(p);
                suite(p, indent);
            });
            let at_else_if = |p: &Parser| p.kind == ElseKw && p.lookahead().next() == Some(IfKw);
            while clause(
                p,
                if at_else_if(p) { ElseKw } else { ElifKw },
                indent,
                named_expression,
            ) {}
            clause(p, ElseKw, indent, |_| {});
            IfStmt
        }
        WhileKw | ForKw => loop_statement(p, indent),
        TryKw => try_statement(p, indent),
        WithKw => {
            p.bump();
            p.in_with_header = true;
            comma_separated(p, |p| {
                expression(p);
                if p.eat(AsKw) {
                    expression(p);
                }
            });
            p.in_with_header = false;
            suite(p, indent);
            WithStmt
        }
        Ident if p.token_text() == "match" && p.lookahead().last() == Some(Colon) => {
            match_statement(p, indent)
        }
        kind if kind.continues_statement() => {
            p.stray_clause();
            suite(p, indent);
            Error
        }
        _ => {
            // At the top level, the pieces of a broken line stay together as one item.
            if !simple_line(p, indent) || p.block_depth > 0 {
                return;
            }
            Error
        }
    };
    p.finish(mark, kind);
}

/// `FunctionDef{Decorator* def name TypeParams? ParamList Annotation{-> type}? : Block}` or
/// `ClassDef{Decorator* class name TypeParams? ArgList? : Block}`
fn definition(p: &mut Parser, indent: Indent) -> SyntaxKind {
    let kind = if p.kind == DefKw {
        FunctionDef
    } else {
        ClassDef
    };
    p.bump();
    p.expect(Ident);
    type_parameters(p);
    match (kind, p.kind) {
        (FunctionDef, LParen) => {
            p.node(ParamList, |p| p.bracketed(RParen, |p| parameters(p, true)))
        }
        (FunctionDef, _) => p.expect(LParen),
        (_, LParen) => arguments(p),
        _ => {}
    }
    if kind == FunctionDef && p.kind == Arrow {
        p.node(Annotation, |p| {
            p.bump();
            expression(p);
        });
    }
    suite(p, indent);
    kind
}

fn type_parameters(p: &mut Parser) {
    if p.kind == LBracket {
        p.node(TypeParams, |p| {
            p.bracketed(RBracket, |p| parameters(p, true))
        });
    }
}

/// `WhileStmt{while test : Block Clause?}` or `ForStmt{for target in iterable : Block Clause?}`
fn loop_statement(p: &mut Parser, indent: Indent) -> SyntaxKind {
    let kind = if p.kind == WhileKw {
        WhileStmt
    } else {
        ForStmt
    };
    p.bump();
    if kind == WhileStmt {
        named_expression(p);
        if p.kind == Comma {
            let message = "a condition and its `max_iter` go in parentheses: `while (condition, max_iter := N):`";
            p.fail(p.range(), message.into(), None);
        }
    } else {
        target_list(p);
        p.expect(InKw);
        expression_list(p);
    }
    suite(p, indent);
    clause(p, ElseKw, indent, |_| {});
    kind
}

fn try_statement(p: &mut Parser, indent: Indent) -> SyntaxKind {
    let handler = |p: &mut Parser| {
        p.eat(Star);
        if starts_expression(p.kind) {
            expression(p);
            alias(p);
        }
    };
    p.bump();
    suite(p, indent);
    while clause(p, ExceptKw, indent, handler) {}
    clause(p, ElseKw, indent, |_| {});
    clause(p, FinallyKw, indent, |_| {});
    TryStmt
}

/// `MatchStmt{match subject : CaseStmt{case Pattern : Block}*}`. A pattern is a flat run of tokens.
fn match_statement(p: &mut Parser, indent: Indent) -> SyntaxKind {
    p.bump();
    expression_list(p);
    p.expect(Colon);
    end_line(p);
    while p.kind == Ident && p.token_text() == "case" && p.indent().width > indent.width {
        let case_indent = p.indent();
        p.node(CaseStmt, |p| {
            p.bump();
            p.node(Pattern, |p| {
                let mut depth = 0;
                while !p.at_line_end() && (depth > 0 || p.kind != Colon) {
                    depth += i32::from(p.kind.opens_bracket()) - i32::from(p.kind.closes_bracket());
                    p.bump();
                }
            });
            suite(p, case_indent);
        });
    }
    MatchStmt
}

/// Requires the line to end here. Returns whether it held an error.
fn end_line(p: &mut Parser) -> bool {
    if !p.at_line_end() {
        p.unexpected("the end of the line", None);
    }
    let broken = p.recover();
    p.eat(Newline);
    broken
}

/// Simple statements, with semicolons between them. Returns whether the line held an error.
fn simple_line(p: &mut Parser, indent: Indent) -> bool {
    loop {
        let mark = p.mark();
        let kind = simple_statement(p);
        p.finish(mark, kind);
        if !p.eat(Semicolon) || p.at_line_end() {
            break;
        }
    }
    // A broken line with a block under it is a misspelt header, which is still one mistake.
    let is_broken = end_line(p);
    if is_broken && p.kind != Eof && p.indent().width > indent.width {
        p.node(Error, |p| p.node(Block, |p| statements(p, indent)));
    }
    is_broken
}

fn simple_statement(p: &mut Parser) -> SyntaxKind {
    let kind = match p.kind {
        ReturnKw => ReturnStmt,
        PassKw => PassStmt,
        BreakKw => BreakStmt,
        ContinueKw => ContinueStmt,
        AssertKw => AssertStmt,
        DelKw => DelStmt,
        RaiseKw => RaiseStmt,
        GlobalKw | NonlocalKw => ScopeStmt,
        ImportKw | FromKw => return import(p),
        Ident if p.token_text() == "type" && p.lookahead().next() == Some(Ident) => TypeAliasStmt,
        _ => return assignment_or_expression(p),
    };
    p.bump();
    match kind {
        ReturnStmt | RaiseStmt if starts_expression(p.kind) => {
            expression_list(p);
            if kind == RaiseStmt && p.eat(FromKw) {
                expression(p);
            }
        }
        AssertStmt => comma_separated(p, expression),
        DelStmt => expression_list(p),
        ScopeStmt => comma_separated(p, |p| p.expect(Ident)),
        TypeAliasStmt => {
            p.expect(Ident);
            type_parameters(p);
            p.expect(Eq);
            expression(p);
        }
        _ => {}
    }
    kind
}

/// `DeclareStmt{target Annotation{: type} (= value)?}`, `AssignStmt{(target =)+ value}`,
/// `AugAssignStmt{target += value}` or `ExprStmt{value}`
fn assignment_or_expression(p: &mut Parser) -> SyntaxKind {
    expression_list(p);
    match p.kind {
        Colon => {
            p.node(Annotation, |p| {
                p.bump();
                expression(p);
            });
            if p.eat(Eq) {
                expression_list(p);
            }
            DeclareStmt
        }
        Eq => {
            while p.eat(Eq) {
                expression_list(p);
            }
            AssignStmt
        }
        AugmentedEq => {
            p.bump();
            expression_list(p);
            AugAssignStmt
        }
        _ => ExprStmt,
    }
}

fn import(p: &mut Parser) -> SyntaxKind {
    let names = |p: &mut Parser| {
        comma_separated(p, |p| {
            if p.kind != RParen {
                dotted_name(p);
                alias(p);
            }
        });
    };
    if p.eat(FromKw) {
        while p.eat(Dot) || p.eat(Ellipsis) {}
        if p.kind != ImportKw {
            dotted_name(p);
        }
    }
    p.expect(ImportKw);
    match p.kind {
        Star => p.bump(),
        LParen => p.bracketed(RParen, names),
        _ => names(p),
    }
    ImportStmt
}

fn dotted_name(p: &mut Parser) {
    p.expect(Ident);
    while p.eat(Dot) {
        p.expect(Ident);
    }
}

fn alias(p: &mut Parser) {
    if p.eat(AsKw) {
        p.expect(Ident);
    }
}

fn comma_separated(p: &mut Parser, element: impl Fn(&mut Parser)) {
    element(p);
    while p.eat(Comma) {
        element(p);
    }
}
