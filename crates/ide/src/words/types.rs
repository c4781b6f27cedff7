//! The type of what ends at each word, and what each bracket calls.

use std::sync::Arc;

use ladera_hir::{Expr, ExprId, Name};
use ladera_syntax::SyntaxKind::*;
use ladera_typeck::{
    Callee, Param, Signature, Ty, find_callee, find_method, infer, is_function, signature,
};
use rustc_hash::FxHashMap;

use super::{Role, Words};
use crate::symbol::Symbol;

/// The expressions whose last word this is.
#[derive(Clone, Copy, Default)]
pub(super) struct Ending {
    /// The one that a following `.`, `[` or `(` would apply to.
    operand: Option<ExprId>,
    outermost: Option<ExprId>,
}

/// What a bracket passes arguments to.
pub(crate) struct Called {
    /// The word that names it, if one does.
    pub(crate) name: Option<usize>,
    /// A method's lacks `self`.
    pub(crate) signature: Arc<Signature>,
}

impl Words<'_> {
    fn ending(&self, index: usize) -> Ending {
        let endings = self.endings.get_or_init(|| {
            let body = self.item.body(self.db);
            let mut endings = vec![Ending::default(); self.list.len()];
            for (id, expr) in body.exprs().filter(|(_, it)| !matches!(it, Expr::Other(_))) {
                let end = body.expr_range(id).end() + self.start;
                let last = self.count_before(end).wrapping_sub(1);
                if self
                    .list
                    .get(last)
                    .is_some_and(|word| word.range.end() == end)
                {
                    let ending = &mut endings[last];
                    let is_operand = match self.kind(last) {
                        RParen => matches!(expr, Expr::Call { .. }),
                        RBracket if matches!(expr, Expr::Index { .. }) => true,
                        _ => ending.operand.is_none(),
                    };
                    ending.operand = is_operand.then_some(id).or(ending.operand);
                    ending.outermost = Some(id);
                }
            }
            endings
        });
        endings.get(index).copied().unwrap_or_default()
    }

    /// The name, field, element or call that ends with the word at `index`.
    pub(crate) fn expr(&self, index: usize) -> Option<ExprId> {
        self.ending(index).operand
    }

    fn inferred(&self, expr: Option<ExprId>) -> Option<Ty> {
        Some(infer(self.db, self.item).ty(expr?).clone()).filter(|ty| *ty != Ty::Error)
    }

    /// The function that the bracket at `opener` calls by its bare name.
    pub(crate) fn callee(&self, opener: usize) -> Option<Callee> {
        let word = self.before(opener)?;
        let is_call = self.kind(opener) == LParen && word.role == Role::Function;
        (is_call && !word.is_declaration)
            .then(|| find_callee(self.db, self.file(), &word.name()))?
    }

    pub(crate) fn called(&self, opener: usize) -> Option<Called> {
        if self.kind(opener) != LParen || self.is_parameter_list(opener) {
            return None;
        }
        let name = match self.before(opener)? {
            word if word.is_declaration => return None,
            word if word.kind == RBracket => word.opener?.checked_sub(1),
            _ => Some(opener - 1),
        };
        Some(Called {
            name: name.filter(|&name| self.kind(name) == Ident),
            signature: self.signature_of(self.type_before(opener))?,
        })
    }

    /// The parameter that a word at `index` would be passed to, in the bracket at `opener`.
    pub(crate) fn parameter(&self, opener: usize, index: usize) -> Option<Param> {
        let params = &self.called(opener)?.signature.params;
        let found = match self.keyword_of(opener, index) {
            Some(keyword) => params.iter().find(|param| param.name == keyword.name()),
            None => params.get(self.commas(opener, index)),
        };
        found.cloned()
    }

    /// The function whose parameters the word `wrt` at `index` chooses among.
    pub(crate) fn differentiated(&self, wrt: usize) -> Option<Arc<Signature>> {
        let comma = wrt.checked_sub(1).filter(|&at| self.kind(at) == Comma)?;
        let whole = self.inferred(self.ending(comma.wrapping_sub(1)).outermost);
        self.signature_of(whole.as_ref().unwrap_or_else(|| self.type_before(comma)))
    }

    fn signature_of(&self, ty: &Ty) -> Option<Arc<Signature>> {
        match ty {
            Ty::Function(signature) => Some(signature.clone()),
            Ty::Struct(owner) => self.bound(owner, "__call__"),
            _ => None,
        }
    }

    /// A method of `owner`, without `self`.
    pub(crate) fn bound(
        &self,
        owner: &ladera_typeck::Struct,
        name: &str,
    ) -> Option<Arc<Signature>> {
        let declared = signature(self.db, find_method(self.db, owner, name)?);
        let is_closed = owner.args.iter().all(|arg| {
            arg.all(&mut |part| !matches!(part, Ty::Param(_)))
                && !arg.has_size(|it| it.fixed().is_none())
        });
        let mut bound = match declared.generics.len().checked_sub(owner.args.len())? {
            1.. if !is_closed => declared.clone(),
            _ => declared.instantiate(&owner.args),
        };
        bound.params.drain(..bound.params.len().min(1));
        Some(bound.into())
    }

    /// The type of the variable, field, element or call that ends just before `index`.
    pub(crate) fn type_before(&self, index: usize) -> &Ty {
        let types = self.types.get_or_init(|| {
            let types = self.all_types(&FxHashMap::default());
            let elements = self.loose_variables().into_iter();
            let elements =
                elements.filter_map(|at| Some((self.list[at].name(), self.element(at, &types)?)));
            match FxHashMap::from_iter(elements) {
                loose if loose.is_empty() => types,
                loose => self.all_types(&loose),
            }
        });
        types.get(index.wrapping_sub(1)).unwrap_or(&Ty::Error)
    }

    fn all_types(&self, loose: &FxHashMap<Name, Ty>) -> Vec<Ty> {
        let mut types = Vec::with_capacity(self.list.len());
        for (index, word) in self.list.iter().enumerate() {
            let guessed = || match word.role {
                Role::Unknown | Role::Local(_) if let Some(ty) = loose.get(word.text) => {
                    Some(ty.clone())
                }
                _ => self.guess(index, &types),
            };
            types.push(
                self.inferred(self.expr(index))
                    .or_else(guessed)
                    .unwrap_or(Ty::Error),
            );
        }
        types
    }

    /// The type of the `v` at `index` in `for v in a.b`.
    fn element(&self, index: usize, types: &[Ty]) -> Option<Ty> {
        if (self.kind_before(index), self.kind(index + 1)) != (ForKw, InKw) {
            return None;
        }
        let mut last = index + 2;
        loop {
            match self.kind(last + 1) {
                Dot => last += 2,
                LParen | LBracket => last = self.closer(last + 1),
                _ => break,
            }
        }
        match (self.list.get(index + 2)?.text, types.get(last)?) {
            ("range" | "parallel", _) => Some(Ty::Int),
            (_, iterable) => element_of(iterable),
        }
    }

    fn guess(&self, index: usize, earlier: &[Ty]) -> Option<Ty> {
        let (db, word) = (self.db, &self.list[index]);
        let of_global = |symbol| match symbol? {
            Symbol::Function(Callee::Function(item)) if !is_function(db, item) => {
                Some(signature(db, item).result.clone())
            }
            Symbol::Function(callee) => {
                Some(Ty::Function(callee.signature(db, self.dialect).clone()))
            }
            Symbol::Class(class) if self.is_full() => Some(Ty::Function(
                Callee::Class(class).signature(db, self.dialect).clone(),
            )),
            _ => None,
        };
        match (word.kind, word.role) {
            (Int, _) => Some(Ty::Int),
            (Float, _) => Some(Ty::Float),
            (_, Role::Local(local)) => Some(infer(db, self.item).local_ty(local).clone()),
            _ if word.is_in_type || word.is_declaration => None,
            (_, Role::Field) if let Some(module) = self.module_before(index) => {
                of_global(Symbol::member(db, module, &word.name()))
            }
            (_, Role::Field) => match earlier.get(index.checked_sub(2)?)? {
                Ty::Struct(owner) => (owner.field(db, &word.name()).map(|(_, ty)| ty))
                    .or_else(|| self.bound(owner, &word.name()).map(Ty::Function)),
                vector => element_of(vector).filter(|_| matches!(word.text, "x" | "y" | "z" | "w")),
            },
            (Ident, Role::Function | Role::Unknown) => of_global(self.global(index)),
            (RBracket, _) => {
                self.indexed(&earlier[word.opener?.checked_sub(1)?], word.opener?, index)
            }
            (RParen, _) if matches!(self.kind_before(word.opener?), Ident | RParen | RBracket) => {
                Some(
                    self.signature_of(&earlier[word.opener? - 1])?
                        .result
                        .clone(),
                )
            }
            (RParen, _) => (self.inferred(self.ending(index.checked_sub(1)?).outermost))
                .or_else(|| earlier.last().cloned()),
            _ => None,
        }
    }

    /// The type of `base[...]`, whose brackets are at `opener` and `closer`.
    fn indexed(&self, base: &Ty, opener: usize, closer: usize) -> Option<Ty> {
        match base {
            Ty::Function(_) => Some(base.clone()),
            Ty::Tuple(parts) => parts
                .get(self.list[opener + 1].text.parse::<usize>().ok()?)
                .cloned(),
            Ty::Struct(owner) => Some(self.bound(owner, "__getitem__")?.result.clone()),
            _ => {
                let inside = self.list[opener..closer].iter();
                let colons = inside.filter(|it| it.kind == Colon && it.opener == Some(opener));
                let axes = (self.commas(opener, closer) + 1).saturating_sub(colons.count());
                (0..axes).try_fold(base.clone(), |ty, _| element_of(&ty))
            }
        }
    }
}

fn element_of(ty: &Ty) -> Option<Ty> {
    match ty {
        Ty::Array(array) => Some(array.element.clone()),
        Ty::List(element) => Some((**element).clone()),
        _ => None,
    }
}
