//! Hover: the type of any expression or variable, a function's or derivative's full signature, a
//! struct's fields, and their documentation.

use std::fmt::Write;

use ladera_hir::{Db, Decl, Dialect, ExprId, File, Item, TextRange, TextSize};
use ladera_typeck::{Callee, Conversion, Ty, infer, resolve_type, signature};

use crate::docs::{Docs, docs};
use crate::symbol::Symbol;
use crate::words::Words;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    /// Loma source.
    pub code: String,
    pub docs: Docs,
}

/// Describes the innermost thing at `offset`. A cursor just after a name still means that name.
pub fn hover(db: &dyn Db, file: File, offset: TextSize) -> Option<Hover> {
    let words = Words::at(db, file, offset)?;
    let (item, start) = (words.item, words.start);
    let following = item
        .syntax(db)
        .chunk
        .text()
        .get((offset - start).into()..)?;
    let is_operator = following.starts_with(|c| "+-*/<>=".contains(c));
    if let Some(index) = words.name_at(offset).filter(|_| !is_operator) {
        return name(&words, index);
    }
    let body = item.body(db);
    let around = (body.exprs().map(|(id, _)| (id, body.expr_range(id))))
        .filter(|(_, range)| range.contains(offset - start));
    let (expr, range) = around.min_by_key(|(_, range)| range.len())?;
    Some(Hover {
        range: range + start,
        code: known(db, words.dialect, infer(db, item).ty(expr))?,
        docs: conversion(db, item, expr)
            .map(Docs::note)
            .unwrap_or_default(),
    })
}

fn known(db: &dyn Db, dialect: Dialect, ty: &Ty) -> Option<String> {
    (*ty != Ty::Error).then(|| ty.display_in(db, dialect))
}

fn conversion(db: &dyn Db, item: Item, expr: ExprId) -> Option<&'static str> {
    match infer(db, item).conversion(expr)? {
        Conversion::IntToFloat => Some("Converted to `float` here."),
        Conversion::FloatToInt => Some("Converted to `int` here, towards zero."),
    }
}

fn name(words: &Words, index: usize) -> Option<Hover> {
    let (db, item, word) = (words.db, words.item, &words.list[index]);
    let (symbol, own_range) = (words.symbol(index)?, word.range - words.start);
    let (mut docs, mut ty) = (docs(db, symbol), words.type_of(index, symbol));
    let code = match symbol {
        Symbol::Function(callee) => function(db, words.dialect, callee)?,
        Symbol::Local(..) | Symbol::Field(..) => {
            let body = item.body(db);
            let mut exprs = body.exprs().map(|(id, _)| id);
            let expr = exprs.find(|&id| body.expr_range(id).end() == own_range.end());
            let note = expr.and_then(|expr| conversion(db, item, expr));
            docs.notes.extend(note.map(String::from));
            let (shown, params) = (known(db, words.dialect, &ty)?, &signature(db, item).params);
            match symbol {
                Symbol::Local(_, id) if id.index() < params.len() => {
                    params[id.index()].display(db, words.dialect)
                }
                _ => format!("{} : {shown}", word.name()),
            }
        }
        Symbol::Class(_) => definition(db, words.dialect, &ty)?,
        Symbol::Builtin(builtin) => {
            let written = item.decl(db).types().chain(item.body(db).types());
            let mut layers = written.flat_map(|written| written.parts());
            if let Some(layer) = layers.find(|layer| layer.range.start() == own_range.start()) {
                ty = resolve_type(db, item, layer);
            }
            definition(db, words.dialect, &ty).unwrap_or_else(|| builtin.form.into())
        }
    };
    let range = word.range;
    Some(Hover { range, code, docs })
}

/// A struct with its fields, or any other type.
fn definition(db: &dyn Db, dialect: Dialect, ty: &Ty) -> Option<String> {
    let Ty::Struct(owner) = ty else {
        return known(db, dialect, ty);
    };
    let mut code = format!("class {}:", ty.display_in(db, dialect));
    for field in owner.fields(db) {
        _ = write!(
            code,
            "\n    {} : {}",
            field.name,
            field.ty.display_in(db, dialect)
        );
    }
    Some(code)
}

fn function(db: &dyn Db, dialect: Dialect, callee: Callee) -> Option<String> {
    let signature = callee.signature(db, dialect);
    // A derivative whose operand is in error has no signature.
    if let (Callee::Function(item), None) = (callee, signature.derivative)
        && !matches!(item.decl(db), Decl::Function(_))
    {
        return None;
    }
    let mpi = if signature.is_open_mpi {
        "@openMpi\n"
    } else {
        ""
    };
    let simd = if signature.is_simd { "@simd\n" } else { "" };
    Some(format!(
        "{mpi}{simd}def {}",
        signature.display(db, callee.name(db), dialect)
    ))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::fixture::check_each;

    fn check(snippets: &[&str], expected: Expect) {
        let answer = |f: &crate::fixture::Fixture| match super::hover(&f.db, f.file, f.cursor) {
            Some(it) => format!(
                "{} => {}\n{}",
                &f.text[it.range],
                it.code,
                it.docs.plain_text()
            ),
            None => "nothing".into(),
        };
        check_each(snippets, answer, expected);
    }

    #[test]
    fn any_expression_has_its_type() {
        check(
            &[
                "x$0[s",
                "s.en$0ds[",
                "[i]$0]",
                "i $0+ 1",
                "]], i$0)",
                "* $0d.val",
                "s.$0k.val =",
                "\n$0\nd_",
            ],
            expect![[r#"
                x$0[s
                    x => x : In[Array[float]]
                s.en$0ds[
                    ends => ends : Array[int, 2]
                [i]$0]
                    x[s.ends[i]] => float
                i $0+ 1
                    i + 1 => int
                    Converted to `float` here.
                ]], i$0)
                    i => i : int
                    Converted to `float` here.
                * $0d.val
                    d => d : Diff[float]
                    How far it is stretched.
                s.$0k.val =
                    k => k : Diff[float]
                    Newtons a metre.
                ⏎$0⏎d_
                    nothing
            "#]],
        );
    }

    #[test]
    fn definitions_and_built_ins_have_their_documentation() {
        check(
            &[
                "(ener$0gy)",
                "$0d_energy",
                "g = fwd_d$0iff(",
                "thr$0ead_id",
                "In[Sp$0ring]",
                "$0Diff[",
                "_dSp$0ring",
                "@s$0imd",
            ],
            expect![[r#"
                (ener$0gy)
                    energy => @simd
                    def energy(x : In[Array[float]], s : In[Spring], total : Out[float])
                    The energy of one spring.
                $0d_energy
                    d_energy => @simd
                    def d_energy(x : In[Array[float]], _dx : Out[Array[float]], s : In[Spring], _ds : Out[Spring], total : In[float])
                    Reverse-mode derivative of `energy`.
                g = fwd_d$0iff(
                    fwd_diff => d_f = fwd_diff(f)
                    The forward-mode derivative of `f`. Each parameter and the result has type `Diff[T]` in place of `T`.
                thr$0ead_id
                    thread_id => def thread_id() -> int
                    The number of this work item of an `@simd` function, from 0.
                In[Sp$0ring]
                    Spring => class Spring:
                        k : float
                        ends : Array[int, 2]
                    A spring between two particles.
                $0Diff[
                    Diff => class Diff[float]:
                        val : float
                        dval : float
                    `T` with each float replaced by a pair: its value `val` and its tangent `dval`.
                _dSp$0ring
                    _dSpring => class Diff[Spring]:
                        k : Diff[float]
                        ends : Array[int, 2]
                    A spring between two particles.
                @s$0imd
                    simd => @simd
                    Runs the function once for each work item, in no order. `thread_id()` tells the items apart.
            "#]],
        );
    }

    #[test]
    fn the_rest_of_a_broken_line_is_understood() {
        check(
            &[
                "def f(s : In[Spring]):\n    y = = 1 + s.k$0",
                "def f(a b, s : In[Spr$0ing]",
            ],
            expect![[r#"
                def f(s : In[Spring]):⏎    y = = 1 + s.k$0
                    k => k : float
                    Newtons a metre.
                def f(a b, s : In[Spr$0ing]
                    Spring => class Spring:
                        k : float
                        ends : Array[int, 2]
                    A spring between two particles.
            "#]],
        );
    }
}
