//! Fields, methods, indices and slices.

use ladera_hir::{
    Code, Decl, Diagnostic, Expr, ExprId, Help, Ident, Item, Namespace, TextRange,
    is_defined_twice, names_from,
};

use super::exprs::Usage;
use super::names::MAX_SUGGESTED_LOCALS;
use super::sizes::lasting;
use super::{Callee, Context, Meaning, Method, Site};
use crate::{Signature, Size, Struct, Ty, find_method, signature};

const MAX_LISTED_FIELDS: usize = 12;

impl Context<'_> {
    pub(super) fn field(&mut self, id: ExprId, base: ExprId, field: &Ident, usage: Usage) -> Ty {
        if let Meaning::Module(module) = self.result.meaning(base) {
            return self.member(id, module, field, usage);
        }
        let (owner, name) = (self.type_of(base), field.name.as_str());
        let component = ["x", "y", "z", "w"]
            .iter()
            .position(|known| *known == name)
            .filter(|_| self.is_full);
        let help = match (&owner, name) {
            (Ty::Array(_) | Ty::List(_), "append" | "pop")
                if self.is_full && usage == Usage::Called =>
            {
                return Ty::Error;
            }
            _ if owner.is_unknown() => return Ty::Error,
            (Ty::Struct(inner), _) if inner.class.is_none() && inner.number().is_unknown() => {
                return Ty::Error;
            }
            (Ty::Struct(inner), _) => {
                if let Some((number, ty)) = inner.field(self.db, name) {
                    self.mean(id, Meaning::Field(number as u32));
                    return ty;
                } else if let Some(method) = find_method(self.db, inner, name) {
                    return self.bound_method(id, base, method, usage);
                }
                let error = self.no_such_field(inner, field);
                self.result.diagnostics.extend(error);
                return Ty::Error;
            }
            (Ty::Array(array), _)
                if let (Some(number), true) = (
                    component,
                    array.element.is_number() || array.element.is_dual(),
                ) =>
            {
                let slack = array.length.minus(&Size::Fixed(number as i32 + 1));
                let is_short = array.length.fixed().is_none_or(|length| length <= 4);
                if is_short
                    && (array.length.is_dynamic()
                        || slack.is_provably_natural(&self.signature.constraints))
                {
                    self.mean(id, Meaning::Component(number as u32));
                    return array.element.clone();
                }
                let message = format!(
                    "`.{name}` needs a vector of {} elements, but this is {}",
                    ["1 to 4", "2 to 4", "3 or 4", "4"][number],
                    self.describe(&owner)
                );
                let error = self.with_declaration(
                    Diagnostic::new(Code::StructMemberNotFound, field.range, message),
                    base,
                );
                return self.fail(error);
            }
            (Ty::Function(constructor), _)
                if let Some(Callee::Class(_)) = self.result.callee(base)
                    && let Ty::Struct(made) = &constructor.result =>
            {
                if find_method(self.db, made, name)
                    .is_some_and(|method| !signature(self.db, method).is_complete)
                {
                    return Ty::Error;
                }
                let message = format!(
                    "`.{name}` is taken of the class {}, and not of an object",
                    self.function_name(base)
                );
                let error = Diagnostic::new(Code::StructAccessTypeMismatch, field.range, message);
                return self.fail(error.help(format!(
                    "write `value.{name}`; what needs no object goes outside the class"
                )));
            }
            (Ty::Array(array), _) if matches!(array.element, Ty::Struct(_)) => {
                let end = TextRange::empty(self.body.expr_range(base).end());
                Some(Help::new("pick one element first").replace(end, "[0]"))
            }
            (Ty::Array(_), "length" | "len" | "size" | "shape") if self.is_full => {
                Some("write `len(a)`, or use the size parameter".into())
            }
            (Ty::Array(_), "length" | "len" | "size" | "shape") => {
                Some("pass the length as an `In[int]` parameter".into())
            }
            (Ty::Array(_), _) if component.is_some() => {
                Some("only a vector has components: index the other axes first".into())
            }
            (Ty::List(_), _) => Some("a list has `append` and `pop`".into()),
            (Ty::Array(_), "T") if self.is_full => Some("write `transpose(a)`".into()),
            (Ty::Array(_), "copy") if self.is_full => Some("an assignment copies already".into()),
            (Ty::Array(_), "sum" | "min" | "max" | "dot") if self.is_full => {
                Some(format!("call the function: `{name}(...)`").into())
            }
            (Ty::Float, "val" | "dval") => {
                Some("only a `Diff[float]` has `.val` and `.dval`".into())
            }
            (Ty::Int, "val" | "dval") => {
                Some("an int has no tangent: `Diff[int]` is just `int`".into())
            }
            _ => None,
        };
        let message = format!(
            "only a struct has fields, but `.{name}` is taken of {}",
            self.describe(&owner)
        );
        let error = self.with_declaration(
            Diagnostic::new(Code::StructAccessTypeMismatch, field.range, message),
            base,
        );
        self.fail(error.maybe_help(help))
    }

    /// The signature of the method `item` of the struct at `receiver`, without `self`.
    pub(super) fn method(
        &mut self,
        site: Site,
        receiver: ExprId,
        item: Item,
        is_reflected: bool,
    ) -> Signature {
        let Ty::Struct(owner) = self.type_of(receiver) else {
            return Signature::unknown();
        };
        let (declared, name, range) = (
            signature(self.db, item),
            format!("`{}`", item.name(self.db)),
            self.range_of(site),
        );
        if declared.generics.len() < owner.args.len() {
            return Signature::unknown();
        }
        let (mut instance, type_args) =
            self.instantiate(declared, owner.args.to_vec(), name.clone(), range);
        self.result.methods.insert(
            site,
            Method {
                item,
                type_args,
                is_reflected,
            },
        );
        if instance.params.is_empty() {
            return Signature::unknown();
        }
        let own = instance.params.remove(0);
        if let Err(clash) = self.equal(receiver, &own.ty) {
            let error = self.mismatch(
                Code::CallTypeMismatch,
                receiver,
                &own.ty,
                &format!("`{}` of {name}", own.name),
                clash,
            );
            self.report(error);
        } else if own.direction != ladera_hir::Direction::In {
            match site {
                Site::Expr(call) if self.is_place(receiver) => self.note_written(receiver, call),
                _ => self.report(self.error_at(
                    Code::CallTypeMismatch,
                    receiver,
                    format!("{name} changes its object, so that must be a variable"),
                )),
            }
        }
        instance
    }

    fn bound_method(&mut self, id: ExprId, base: ExprId, item: Item, usage: Usage) -> Ty {
        if !signature(self.db, item).is_complete {
            return Ty::Error;
        }
        let is_pure = signature(self.db, item)
            .params
            .first()
            .is_none_or(|own| own.direction == ladera_hir::Direction::In);
        if usage != Usage::Called && !is_pure {
            let message = format!(
                "`{}` changes its object, so it can only be called",
                item.name(self.db)
            );
            return self.fail(self.error_at(Code::FunctionValue, id, message));
        }
        Ty::Function(self.method(Site::Expr(id), base, item, false).into())
    }

    pub(super) fn range_of(&self, site: Site) -> TextRange {
        site.range(self.body)
    }

    fn no_such_field(&mut self, owner: &Struct, field: &Ident) -> Option<Diagnostic> {
        let message = format!(
            "{} has no field `{}`",
            self.describe(&Ty::Struct(owner.clone())),
            field.name
        );
        let mut error = Diagnostic::new(Code::StructMemberNotFound, field.range, message);
        let mut names = if owner.number().is_real() {
            vec!["val", "dval"]
        } else {
            Vec::new()
        };
        if let Some(class) = owner.class
            && let Decl::Class(decl) = class.decl(self.db)
        {
            let (name, file) = (decl.ident.name.clone(), class.file(self.db));
            let prefix = ladera_hir::method_name(&name, "");
            if !decl.is_complete || is_defined_twice(self.db, file, Namespace::Classes, name) {
                return None;
            }
            error = error.note_in(
                class,
                decl.ident.range,
                format!("`{}` is defined here", decl.ident.name),
            );
            let methods = names_from(self.db, file, Namespace::Methods, &prefix)
                .map_while(|(name, _)| name.strip_prefix(&*prefix));
            let fields = decl.fields.iter().map(|field| field.ident.name.as_str());
            let methods = methods.filter(|name| owner.order == 0 && !name.starts_with("__"));
            names = fields.chain(methods).take(MAX_SUGGESTED_LOCALS).collect();
        }
        let listed = || {
            (1..=MAX_LISTED_FIELDS)
                .contains(&names.len())
                .then(|| format!("it has `{}`", names.join("`, `")).into())
        };
        Some(error.maybe_help(
            Help::spelling(field.range, &field.name, names.iter().copied()).or_else(listed),
        ))
    }

    pub(super) fn index(&mut self, id: ExprId, base: ExprId, index: ExprId) -> Ty {
        let ty = match self.type_of(base) {
            Ty::Function(signature) if self.is_full => {
                return self.explicit_instance(id, base, &signature, index);
            }
            Ty::Struct(owner) if let Some(item) = find_method(self.db, &owner, "__getitem__") => {
                let method = self.method(Site::Expr(id), base, item, false);
                return self.apply(id, "`__getitem__`", &method, &[index], &[], &[]);
            }
            Ty::Tuple(parts) => return self.tuple_part(id, &parts, index),
            Ty::List(element) => Ty::array((*element).clone(), Size::Unknown),
            // The brackets may hold types, which are no undeclared variables.
            Ty::Error if self.is_full && self.body.place_root(base).is_none() => return Ty::Error,
            ty => ty,
        };
        self.subscript(&ty, self.body.subscripts(&index), base)
    }

    fn tuple_part(&mut self, id: ExprId, parts: &[Ty], index: ExprId) -> Ty {
        let (count, is_slice) = (
            parts.len() as i32,
            matches!(self.body[index], Expr::Slice { .. }),
        );
        let position = if is_slice {
            Size::Unknown
        } else {
            self.position(index, "an index")
        };
        match position.fixed() {
            Some(value) if (-count..count).contains(&value) => {
                self.mean(id, Meaning::Field(value.rem_euclid(count) as u32));
                parts[value.rem_euclid(count) as usize].clone()
            }
            Some(value) => self.fail(self.error_at(
                Code::IndexOutOfRange,
                index,
                format!("the index {value} is outside a tuple of {count}"),
            )),
            None => {
                let error = self.error_at(
                    Code::ArrayAccessTypeMismatch,
                    index,
                    "a tuple's parts differ in type, so its index must be a constant",
                );
                self.fail(error.help("for values of one type, use an array: `[a, b]`"))
            }
        }
    }

    fn subscript(&mut self, ty: &Ty, subscripts: &[ExprId], base: ExprId) -> Ty {
        let [first, rest @ ..] = subscripts else {
            return ty.clone();
        };
        let (element, length) = match ty {
            Ty::Array(array) => (array.element.clone(), array.length.clone()),
            _ => (Ty::Error, Size::Unknown),
        };
        let kept = match self.body[*first] {
            Expr::Slice { start, end } => {
                let start = start.map_or(Size::Fixed(0), |start| {
                    self.bound(start, &length, base, true)
                });
                let end = end.map_or(length.clone(), |end| self.bound(end, &length, base, true));
                let size = lasting(end.minus(&start));
                Some(size.fixed().map_or(size, |size| Size::Fixed(size.max(0))))
            }
            // It may be a slice that was refused.
            Expr::Other(_) => {
                self.expr(*first);
                self.subscript(&Ty::Error, rest, base);
                return Ty::Error;
            }
            _ => {
                self.bound(*first, &length, base, false);
                None
            }
        };
        if !matches!(ty, Ty::Array(_)) && !ty.is_unknown() {
            let (whole, shown) = (self.type_of(base), self.describe(ty));
            let error = match ty {
                Ty::Shaped(_) => self.error_at(
                    Code::ArrayAccessTypeMismatch,
                    *first,
                    format!("{shown} may have no axis to index"),
                ),
                _ if whole == *ty => self.error_at(
                    Code::ArrayAccessTypeMismatch,
                    base,
                    format!("only an array can be indexed, but this is {shown}"),
                ),
                _ => {
                    let message = format!(
                        "this is one index more than {} has axes",
                        self.describe(&whole)
                    );
                    self.error_at(Code::ArrayAccessTypeMismatch, *first, message)
                }
            };
            let error = self.with_declaration(error, base);
            self.report(error);
        }
        let inner = self.subscript(&element, rest, base);
        kept.map_or(inner.clone(), |length| Ty::array(inner, length))
    }

    /// Infers an index, or one end of a slice, on an axis of `length`. Gives where it lies.
    fn bound(&mut self, index: ExprId, length: &Size, base: ExprId, may_be_end: bool) -> Size {
        let position = self.position(index, "an index");
        let Some(value) = position.fixed() else {
            let excess = position.minus(length).fixed();
            if excess.is_some_and(|excess| excess >= i32::from(may_be_end)) && !length.is_dynamic()
            {
                let message =
                    format!("the index `{position}` is outside an array of length `{length}`");
                let error = self
                    .with_declaration(self.error_at(Code::IndexOutOfRange, index, message), base);
                self.report(error.help(format!(
                    "its last index is `{}`",
                    length.minus(&Size::Fixed(1))
                )));
            }
            return position;
        };
        let is_from_end = value < 0 && self.is_full;
        if let Some(length) = length.fixed() {
            let first = if self.is_full { -length } else { 0 };
            if value < first || value > length - i32::from(!may_be_end) {
                let message = format!("the index {value} is outside an array of length {length}");
                let error = self
                    .with_declaration(self.error_at(Code::IndexOutOfRange, index, message), base);
                self.report(error.help(match may_be_end {
                    true => {
                        "a slice is not cut to fit: to reach the end, leave that bound out".into()
                    }
                    false => format!("its indices run from 0 to {}", length - 1),
                }));
            }
        }
        if !is_from_end {
            return position;
        }
        self.mean(index, Meaning::Constant(value));
        length.plus(&position)
    }

    /// Infers `what`, which must be an int.
    pub(super) fn position(&mut self, index: ExprId, what: &str) -> Size {
        let ty = self.expr(index);
        if let Ty::Pending(local) = ty {
            self.table.learnt.push((local, Ty::Int));
        }
        if !self.result.is_whole(index) && !ty.is_whole() && !ty.is_unknown() {
            let convert = if self.is_full { "int(" } else { "float2int(" };
            let convert =
                Help::new("drop its fraction").wrap(self.body.expr_range(index), convert, ")");
            let error = self.mismatch_with_number(
                Code::ArrayAccessTypeMismatch,
                index,
                &format!("{what} must be an `int`"),
            );
            self.report(error.maybe_help(ty.is_number().then_some(convert)));
        }
        match self.is_full {
            true => self.size_of(index),
            false => self
                .result
                .constant(index)
                .map_or(Size::Unknown, Size::Fixed),
        }
    }
}
