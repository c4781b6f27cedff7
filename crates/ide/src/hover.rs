//! Hover: the type of any expression or variable, a function's or derivative's full signature as it
//! is instantiated there, a struct's fields, and their documentation.

use std::fmt::Write;

use ladera_hir::{Db, Decl, Dialect, ExprId, File, Item, Kind, TextRange, TextSize};
use ladera_syntax::SyntaxKind::{LBracket, LParen, TypeParams};
use ladera_typeck::{
    Callee, Conversion, Intrinsic, Site, Ty, infer, is_function, resolve_type, signature,
};

use crate::builtins::intrinsic_form;
use crate::call_hierarchy::{operator_at, qualified_name};
use crate::docs::{Docs, docs};
use crate::label::{self, Label, colon};
use crate::symbol::Symbol;
use crate::words::{Role, Words};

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
    let is_operator = following.starts_with(|c| "+-*/<>=%@&|^".contains(c));
    let is_hidden = |&index: &usize| is_operator && words.list[index].role != Role::Keyword;
    if let Some(index) = words.name_at(offset).filter(|index| !is_hidden(index)) {
        return name(&words, index);
    }
    let body = item.body(db);
    let around = (body.exprs().map(|(id, _)| (id, body.expr_range(id))))
        .filter(|(_, range)| range.contains(offset - start));
    let (expr, range) = around.min_by_key(|(_, range)| range.len())?;
    let method = operator_at(&words, offset).map(|(method, _)| method);
    let mut docs = method.map_or_else(Docs::default, |it| docs(db, Symbol::of_item(db, it)));
    docs.notes
        .extend(method.map(|it| format!("Calls `{}`.", qualified_name(db, it))));
    docs.notes
        .extend(conversion(db, item, expr).map(String::from));
    Some(Hover {
        range: range + start,
        code: known(db, words.dialect, infer(db, item).ty(expr))?,
        docs,
    })
}

fn known(db: &dyn Db, dialect: Dialect, ty: &Ty) -> Option<String> {
    (*ty != Ty::Error).then(|| ty.display_in(db, dialect))
}

fn conversion(db: &dyn Db, item: Item, expr: ExprId) -> Option<&'static str> {
    Some(match infer(db, item).conversion(expr)? {
        Conversion::IntToFloat => "Converted to `float` here.",
        Conversion::FloatToInt => "Converted to `int` here, towards zero.",
    })
}

fn name(words: &Words, index: usize) -> Option<Hover> {
    let (db, item, dialect, word) = (words.db, words.item, words.dialect, &words.list[index]);
    let symbol = words.symbol(index)?;
    let (mut docs, mut ty) = (docs(db, symbol), words.type_of(index, symbol));
    let code = match symbol {
        Symbol::Function(Callee::Function(constant)) if !is_function(db, constant) => {
            let value = constant.syntax(db).node().and_then(|it| it.exprs().last());
            let value = label::short_text(db, constant, value?.range());
            if words.expr(index).is_none() {
                ty = label::constant_type(db, constant);
            }
            format!(
                "{}: {} = {value}",
                constant.name(db),
                known(db, dialect, &ty)?
            )
        }
        Symbol::Function(Callee::Intrinsic(intrinsic))
            if let Some(form) = intrinsic_form(intrinsic) =>
        {
            let call = (words.kind(index + 1) == LParen).then(|| words.closer(index + 1));
            match call.map(|closer| words.type_before(closer + 1)) {
                Some(Ty::Function(derived))
                    if intrinsic.form().is_some() && derived.is_complete =>
                {
                    let label = Label::new(db, "", derived, dialect).text;
                    format!("def {form} -> {label}")
                }
                Some(sum) if intrinsic == Intrinsic::Sum && label::is_known(sum) => {
                    format!("def {form} -> {}", sum.display(db))
                }
                _ => format!("def {form}"),
            }
        }
        Symbol::Function(callee) => {
            let args = type_args(words, index);
            docs.notes
                .extend(label::bindings(db, callee.signature(db, dialect), args));
            function(db, dialect, callee, args)?
        }
        Symbol::Local(..) | Symbol::Field(..) => {
            let note = words
                .expr(index)
                .and_then(|expr| conversion(db, item, expr));
            docs.notes.extend(note.map(String::from));
            variable(words, symbol, &ty)?
        }
        Symbol::Generic(owner, position) => {
            docs.notes
                .push(kind_note(owner.decl(db).generics()[position].kind).into());
            let list = owner.syntax(db).node()?.child(TypeParams)?;
            let (_, ident) = symbol.declaration(db)?;
            let written = list
                .children()
                .find(|it| it.range().contains_range(ident.range))?;
            label::short_text(db, owner, written.range()).into()
        }
        Symbol::Class(class) => {
            let constructor = Callee::Class(class).signature(db, dialect);
            docs.notes
                .extend(label::bindings(db, constructor, type_args(words, index)));
            let list = class.syntax(db).node()?.child(TypeParams);
            let generics = list.map_or("", |list| label::short_text(db, class, list.range()));
            match class.decl(db) {
                Decl::Alias(_) => {
                    format!(
                        "type {}{generics} = {}",
                        class.name(db),
                        known(db, dialect, &ty)?
                    )
                }
                _ => definition(db, dialect, &ty, generics)?,
            }
        }
        Symbol::Module(module) => {
            let path = std::path::Path::new(module.path(db));
            let stem = path.file_stem()?.to_string_lossy();
            format!("import {}", stem.replace(['\n', '\r'], " "))
        }
        Symbol::Builtin(builtin) if word.role == Role::Field => match known(db, dialect, &ty) {
            Some(ty) => format!("{}: {ty}", builtin.name),
            None => builtin.form.into(),
        },
        Symbol::Builtin(builtin) => {
            let written = item.decl(db).types().chain(item.body(db).types());
            let (mut parts, start) = (written.flat_map(|it| it.parts()), word.range.start());
            if let Some(part) = parts.find(|part| part.range.start() + words.start == start) {
                let resolved = resolve_type(db, item, part);
                let is_known = !resolved.has_size(|size| size.is_dynamic()) || !words.is_full();
                ty = if is_known { resolved } else { Ty::Error };
            }
            definition(db, dialect, &ty, "").unwrap_or_else(|| builtin.form.into())
        }
    };
    let range = word.range;
    Some(Hover { range, code, docs })
}

/// The type arguments that the function named at `index` gets there, if all are known.
fn type_args<'db>(words: &Words<'db>, index: usize) -> &'db [Ty] {
    let types = infer(words.db, words.item);
    let explicit = (words.kind(index + 1) == LBracket).then(|| words.closer(index + 1));
    let args = words
        .expr(explicit.unwrap_or(index))
        .map_or(&[][..], |expr| {
            let method = types.method(Site::Expr(expr));
            method.map_or(types.type_args(expr), |method| &method.type_args)
        });
    if args.iter().all(label::is_known) {
        args
    } else {
        &[]
    }
}

fn kind_note(kind: Kind) -> &'static str {
    match kind {
        Kind::Type => "A type parameter: any type of data.",
        Kind::Number => "A type parameter: `int`, `float` or `double`.",
        Kind::Real => "A type parameter: `float` or `double`.",
        Kind::Size => "A size parameter, which is an `int` in the body.",
        Kind::Shape => "A shape parameter: the lengths of any number of axes.",
    }
}

fn variable(words: &Words, symbol: Symbol, ty: &Ty) -> Option<String> {
    let (db, dialect) = (words.db, words.dialect);
    let shown = known(db, dialect, ty)?;
    let name = match (symbol, symbol.declaration(db)) {
        (Symbol::Field(None, number), _) => ["val", "dval"][number],
        (_, declaration) => &declaration?.1.name,
    };
    Some(match (symbol, ty) {
        (Symbol::Local(item, id), _)
            if let Some(param) = signature(db, item).params.get(id.index())
                && item.body(db)[id].kind == ladera_hir::LocalKind::Param =>
        {
            label::parameter(db, param, dialect)
        }
        (_, Ty::Function(signature)) if symbol.nested_def(db).is_some() => {
            format!("def {}", Label::new(db, name, signature, dialect).text)
        }
        _ => format!("{name}{} {shown}", colon(dialect)),
    })
}

/// A struct with its fields, or any other type.
fn definition(db: &dyn Db, dialect: Dialect, ty: &Ty, generics: &str) -> Option<String> {
    let Ty::Struct(owner) = ty else {
        return known(db, dialect, ty);
    };
    let mut code = format!("class {}{generics}:", ty.display_in(db, dialect));
    for field in owner.fields(db) {
        let ty = field.ty.display_in(db, dialect);
        _ = write!(code, "\n    {}{} {ty}", field.name, colon(dialect));
    }
    Some(code)
}

fn function(db: &dyn Db, dialect: Dialect, callee: Callee, args: &[Ty]) -> Option<String> {
    let declared = callee.signature(db, dialect);
    let name = match callee {
        // A derivative whose operand is in error has no signature.
        Callee::Function(item)
            if matches!(item.decl(db), Decl::Derivative(_)) && declared.derivative.is_none() =>
        {
            return None;
        }
        Callee::Function(item) => qualified_name(db, item),
        _ => callee.name(db).into(),
    };
    let mpi = if declared.is_open_mpi {
        "@openMpi\n"
    } else {
        ""
    };
    let simd = if declared.is_simd { "@simd\n" } else { "" };
    let label = match args {
        [] => Label::new(db, &name, declared, dialect),
        _ => Label::new(db, &name, &declared.instantiate(args), dialect),
    };
    Some(format!("{mpi}{simd}def {}", label.text))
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
