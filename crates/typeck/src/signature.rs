//! The signatures of functions and derivatives.

use std::sync::Arc;

use ladera_hir::{
    Code, Db, Decl, Definition, DerivativeDecl, Diagnostic, Direction, File, FunctionDecl, Help,
    Item, Mode, Name, Namespace, TextRange, lookup, names_near,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::resolve::resolve;
use crate::size::{MAX_SCALARS, Size};
use crate::{Intrinsic, Ty};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// Their names differ.
    pub params: Vec<Param>,
    /// `Void` if there is none. Never an array, nor a struct that holds an array without a length.
    pub result: Ty,
    pub is_simd: bool,
    pub is_open_mpi: bool,
    /// `None` for a function with a body.
    pub derivative: Option<Derivative>,
    /// False if an error leaves it unknown what a call must pass.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: Name,
    pub direction: Direction,
    pub ty: Ty,
    /// The written parameter that this one is, or derives from.
    pub origin: Option<(Item, TextRange)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Derivative {
    pub mode: Mode,
    /// A function or another derivative.
    pub operand: Item,
}

impl Param {
    /// `x : In[float]`
    pub fn display(&self, db: &dyn Db) -> String {
        format!(
            "{} : {:?}[{}]",
            self.name,
            self.direction,
            self.ty.display(db)
        )
    }

    /// Whether the callee gets its own copy of all but the unsized arrays in it.
    pub fn is_by_value(&self) -> bool {
        self.direction == Direction::In && !matches!(self.ty, Ty::Array(_))
    }
}

impl Signature {
    pub(crate) fn unknown() -> Self {
        Signature {
            params: Vec::new(),
            result: Ty::Error,
            is_simd: false,
            is_open_mpi: false,
            derivative: None,
            is_complete: false,
        }
    }

    /// `name(x : In[float]) -> float`
    pub fn display(&self, db: &dyn Db, name: &str) -> String {
        let params: Vec<String> = self.params.iter().map(|param| param.display(db)).collect();
        let result = if self.result == Ty::Void {
            String::new()
        } else {
            format!(" -> {}", self.result.display(db))
        };
        format!("{name}({}){result}", params.join(", "))
    }

    fn differentiate(&self, derivative: Derivative) -> Signature {
        let (params, result) = match derivative.mode {
            Mode::Forward => {
                let params = self.params.iter().map(|param| Param {
                    ty: param.ty.diff(1),
                    ..param.clone()
                });
                (params.collect(), self.result.diff(1))
            }
            Mode::Reverse => (self.reverse_params(), Ty::Void),
        };
        Signature {
            params,
            result,
            derivative: Some(derivative),
            ..*self
        }
    }

    fn reverse_params(&self) -> Vec<Param> {
        let mut taken: FxHashSet<Name> =
            self.params.iter().map(|param| param.name.clone()).collect();
        let (mut params, mut colliding) = (Vec::new(), Vec::new());
        let mut push_adjoint = |params: &mut Vec<Param>, adjoint: Param| {
            if !taken.insert(adjoint.name.clone()) {
                colliding.push(params.len());
            }
            params.push(adjoint);
        };
        for param in &self.params {
            params.push(Param {
                direction: Direction::In,
                ..param.clone()
            });
            if param.direction == Direction::In {
                let name = format!("_d{}", param.name).into();
                push_adjoint(
                    &mut params,
                    Param {
                        name,
                        direction: Direction::Out,
                        ..param.clone()
                    },
                );
            }
        }
        if self.result != Ty::Void {
            let seed = Param {
                name: "_dreturn".into(),
                direction: Direction::In,
                ty: self.result.clone(),
                origin: None,
            };
            push_adjoint(&mut params, seed);
        }
        for index in colliding {
            let mut numbered =
                (2u32..).map(|number| Name::from(format!("{}{number}", params[index].name)));
            params[index].name = numbered
                .find(|name| taken.insert(name.clone()))
                .unwrap_or_default();
        }
        params
    }
}

/// The file's functions and derivatives, in source order.
pub fn functions(db: &dyn Db, file: File) -> impl Iterator<Item = Item> {
    let items = file.items(db).iter().copied();
    items.filter(move |item| matches!(item.decl(db), Decl::Function(_) | Decl::Derivative(_)))
}

/// The function or derivative that `name` spells.
pub fn find_function(db: &dyn Db, file: File, name: &str) -> Option<Item> {
    match lookup(db, file, Namespace::Functions, ladera_hir::name(name))? {
        Definition::Item(item) => Some(item),
        Definition::Unknown => None,
    }
}

/// The signature of a function or a derivative.
pub fn signature(db: &dyn Db, item: Item) -> &Signature {
    &checked_signature(db, item).signature
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Checked {
    signature: Signature,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Checked {
    fn unknown(diagnostic: Option<Diagnostic>) -> Self {
        Checked {
            signature: Signature::unknown(),
            diagnostics: diagnostic.into_iter().collect(),
        }
    }
}

#[salsa::tracked(returns(deref))]
pub(crate) fn checked_signature(db: &dyn Db, item: Item) -> Arc<Checked> {
    let checked = match item.decl(db) {
        Decl::Function(decl) => Some(Arc::new(written_signature(db, item, decl))),
        Decl::Derivative(_) if has_short_chain(db, item) => {
            derivatives(db, item.file(db), &[item]).remove(&item)
        }
        Decl::Derivative(_) => all_derivatives(db, item.file(db)).get(&item).cloned(),
        _ => None,
    };
    checked.unwrap_or_else(|| Arc::new(Checked::unknown(None)))
}

fn written_signature(db: &dyn Db, item: Item, decl: &FunctionDecl) -> Checked {
    let (file, mut diagnostics) = (item.file(db), Vec::new());
    let mut params = Vec::with_capacity(decl.params.len());
    for written in &decl.params {
        let (name, ty) = (
            written.ident.name.clone(),
            resolve(db, file, &written.ty, &mut diagnostics),
        );
        let mut param = Param {
            name,
            direction: written.direction,
            ty,
            origin: Some((item, written.range)),
        };
        if let Some(too_big) = check_param_size(db, &param, written.ty.range) {
            diagnostics.push(too_big);
            param.ty = Ty::Error;
        }
        params.push(param);
    }
    let mut result = Ty::Void;
    if let Some(written) = &decl.result {
        result = resolve(db, file, written, &mut diagnostics);
        if let Some(refused) = check_result(db, &result, decl.is_simd, written.range) {
            diagnostics.push(refused);
            result = Ty::Error;
        }
    }
    let FunctionDecl {
        is_simd,
        is_open_mpi,
        is_complete,
        ..
    } = *decl;
    Checked {
        signature: Signature {
            params,
            result,
            is_simd,
            is_open_mpi,
            derivative: None,
            is_complete,
        },
        diagnostics,
    }
}

fn check_param_size(db: &dyn Db, param: &Param, range: TextRange) -> Option<Diagnostic> {
    Size::of(db, &param.ty).check(param.is_by_value(), range, || {
        format!("the parameter `{}`", param.name)
    })
}

fn check_result(db: &dyn Db, result: &Ty, is_simd: bool, range: TextRange) -> Option<Diagnostic> {
    let size = Size::of(db, result);
    let (code, message) = match result {
        Ty::Error | Ty::Void => return None,
        _ if is_simd => (
            Code::SimdMisuse,
            "an `@simd` function runs once for each work item, and has no result".into(),
        ),
        Ty::Array(_) => (
            Code::ArrayResult,
            "a function cannot return an array".into(),
        ),
        _ if size.holds_unsized_array => {
            let ty = result.display(db);
            (
                Code::ArrayResult,
                format!("a function cannot return `{ty}`, which holds an array without a length"),
            )
        }
        _ => return size.check(true, range, || "the result".into()),
    };
    Some(Diagnostic::new(code, range, message).help("write to an `Out` parameter instead"))
}

/// Whether a derivative is only a few steps from a function, so that it can be worked out alone.
fn has_short_chain(db: &dyn Db, item: Item) -> bool {
    const MAX_STEPS: usize = 5;
    let mut chain = std::iter::successors(Some(item), |item| match item.decl(db) {
        Decl::Derivative(decl) => find_function(db, item.file(db), &decl.operand.name),
        _ => None,
    });
    chain.nth(MAX_STEPS).is_none()
}

/// Long chains share their work here, or they would take quadratic time.
#[salsa::tracked]
fn all_derivatives(db: &dyn Db, file: File) -> FxHashMap<Item, Arc<Checked>> {
    derivatives(db, file, file.items(db))
}

/// Follows each chain of derivatives down to a function, and computes its signatures on the way back.
fn derivatives(db: &dyn Db, file: File, starts: &[Item]) -> FxHashMap<Item, Arc<Checked>> {
    let mut done = FxHashMap::<Item, Arc<Checked>>::default();
    let unknown = Arc::new(Checked::unknown(None));
    for &start in starts {
        let (mut chain, mut next) = (Vec::new(), Some(start));
        while let Some(item) = next.filter(|item| !done.contains_key(item))
            && let Decl::Derivative(decl) = item.decl(db)
        {
            // A cycle ends at this entry, and is reported with the other kinds of recursion.
            done.insert(item, unknown.clone());
            next = find_function(db, file, &decl.operand.name);
            chain.push((item, decl, next));
        }
        for (item, decl, operand) in chain.into_iter().rev() {
            let checked = match operand {
                Some(operand) => {
                    let inner = done
                        .get(&operand)
                        .map_or_else(|| signature(db, operand), |inner| &inner.signature);
                    derived_signature(db, decl, operand, inner)
                }
                None => Checked::unknown(unknown_operand(db, file, decl)),
            };
            done.insert(item, Arc::new(checked));
        }
    }
    done
}

fn derived_signature(
    db: &dyn Db,
    decl: &DerivativeDecl,
    operand: Item,
    inner: &Signature,
) -> Checked {
    if *inner == Signature::unknown() {
        return Checked::unknown(None);
    }
    let (signature, range) = (
        inner.differentiate(Derivative {
            mode: decl.mode,
            operand,
        }),
        decl.ident.range,
    );
    let too_many = (signature.params.len() as u64 > MAX_SCALARS).then(|| {
        Diagnostic::new(
            Code::LimitExceeded,
            range,
            "this derivative has more than 65,536 parameters",
        )
    });
    let too_big = too_many
        .or_else(|| {
            signature
                .params
                .iter()
                .find_map(|param| check_param_size(db, param, range))
        })
        .or_else(|| check_result(db, &signature.result, false, range));
    match too_big {
        None => Checked {
            signature,
            diagnostics: Vec::new(),
        },
        too_big => Checked::unknown(too_big),
    }
}

fn unknown_operand(db: &dyn Db, file: File, decl: &DerivativeDecl) -> Option<Diagnostic> {
    let ladera_hir::Ident { name, range } = &decl.operand;
    if lookup(db, file, Namespace::Functions, name.clone()).is_some() {
        return None;
    }
    let (message, help) = if Intrinsic::named(name).is_some() {
        let help = "call it from a function of your own, and differentiate that";
        (
            format!("`{name}` is built in, and cannot be differentiated by itself"),
            Some(help.into()),
        )
    } else {
        let others = names_near(db, file, Namespace::Functions, name)
            .filter(|other| *other != decl.ident.name);
        (
            format!("there is no function `{name}` to differentiate"),
            Help::spelling(*range, name, others),
        )
    };
    Some(Diagnostic::new(Code::CallIdNotFound, *range, message).maybe_help(help))
}
