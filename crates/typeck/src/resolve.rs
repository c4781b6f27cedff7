//! Written types and sizes to resolved ones.

use std::sync::Arc;

use ladera_hir::{
    Code, Db, Decl, Diagnostic, Dialect, Direction, ExprId, File, GenericDecl, Help, Ident, Item,
    Kind, Namespace, Target, TextRange, TypeRef, TypeRefKind, names_near, resolve_member,
    resolve_name,
};

use crate::footprint::{Footprint, check_nesting};
use crate::size::Function;
use crate::ty::{argument_for, rewrite_size};
use crate::unify::{describe_kind, has_kind};
use crate::{Atom, Generic, Param, Signature, Size, Struct, Ty, deeper};

/// The most `_d` prefixes that a type's name can have, as for nested `Diff[...]`.
const MAX_PREFIXES: u32 = 200;

pub(crate) const NAME_THE_LENGTH: &str =
    "name the length, as in `def f[N: Size](x: Array[float, N]) -> Array[float, N]`";

/// The type that an annotation in `item` means, with nothing for its holes.
pub fn resolve_type(db: &dyn Db, item: Item, written: &TypeRef) -> Ty {
    Header::new(db, item).ty(written)
}

/// The class that `item` is a method of.
pub fn owning_class(db: &dyn Db, item: Item) -> Option<Item> {
    let Decl::Function(function) = item.decl(db) else {
        return None;
    };
    match resolve_member(
        db,
        item.file(db),
        Namespace::Classes,
        function.class.as_ref()?,
    )? {
        Target::Item(class) if matches!(class.decl(db), Decl::Class(_)) => Some(class),
        _ => None,
    }
}

/// The type parameters in force in `item`: those of a method's class, and then its own.
pub fn generics(db: &dyn Db, item: Item) -> Vec<Arc<Generic>> {
    let generic = |(index, decl): (u32, &GenericDecl)| Generic {
        index,
        kind: decl.kind,
        name: decl.ident.name.clone(),
    };
    let decl = item.decl(db);
    let is_method = matches!(decl, Decl::Function(function) if function.class.is_some());
    let class = is_method.then(|| owning_class(db, item)).flatten();
    let inherited = class.map_or(&[][..], |class| class.decl(db).generics());
    (0..)
        .zip(inherited.iter().chain(decl.generics()))
        .map(generic)
        .map(Arc::new)
        .collect()
}

/// The surroundings of an annotation outside a body.
pub(crate) struct Header<'db> {
    db: &'db dyn Db,
    file: File,
    pub(crate) generics: Vec<Arc<Generic>>,
    /// Those that have been resolved so far.
    pub(crate) params: Vec<Param>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl<'db> Header<'db> {
    pub(crate) fn new(db: &'db dyn Db, item: Item) -> Self {
        Header {
            db,
            file: item.file(db),
            generics: generics(db, item),
            params: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    /// For each bound on one of `declared`, the last of the type parameters, a size that it makes natural.
    pub(crate) fn constraints(&mut self, declared: &[GenericDecl]) -> Vec<Size> {
        let own = self.generics[self.generics.len() - declared.len()..].to_vec();
        let mut constraints = Vec::new();
        for (generic, decl) in own.into_iter().zip(declared) {
            for bound in &decl.bounds {
                let (own, other) = (
                    Size::from(Atom::Param(generic.clone())),
                    self.size(&bound.size),
                );
                let slack = if bound.is_lower {
                    own.minus(&other)
                } else {
                    other.minus(&own)
                };
                constraints.push(slack.minus(&Size::Fixed(bound.is_strict.into())));
            }
        }
        constraints
    }
}

impl<'db> Resolve<'db> for Header<'db> {
    fn place(&self) -> (&'db dyn Db, File) {
        (self.db, self.file)
    }

    fn generics(&self) -> &[Arc<Generic>] {
        &self.generics
    }

    fn params(&self) -> &[Param] {
        &self.params
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn hole(&mut self, _: Kind, range: TextRange) -> Ty {
        let message =
            "`_` can stand only in the type of a local or of a result, where inference fills it";
        self.report(
            Diagnostic::new(Code::AmbiguousType, range, message)
                .help("write the type, or name a type parameter"),
        );
        Ty::Error
    }

    fn value(&mut self, expr: ExprId) -> Size {
        Atom::Runtime(expr).into()
    }
}

/// Resolution, given its surroundings.
pub(crate) trait Resolve<'db> {
    fn place(&self) -> (&'db dyn Db, File);
    fn generics(&self) -> &[Arc<Generic>];
    /// The parameters that a size may name.
    fn params(&self) -> &[Param];
    fn report(&mut self, diagnostic: Diagnostic);
    fn hole(&mut self, kind: Kind, range: TextRange) -> Ty;
    fn value(&mut self, expr: ExprId) -> Size;

    fn refuse(&mut self, code: Code, range: TextRange, message: impl Into<String>) -> Ty {
        self.report(Diagnostic::new(code, range, message));
        Ty::Error
    }

    fn generic(&self, written: &TypeRef) -> Option<Arc<Generic>> {
        let name = written.name()?;
        self.generics()
            .iter()
            .rfind(|generic| generic.name == name)
            .cloned()
    }

    /// What a name or `module.name` means.
    fn global(&self, written: &TypeRef, namespace: Namespace) -> Option<Target> {
        let (db, file) = self.place();
        match &written.kind {
            TypeRefKind::Name(name) => resolve_name(db, file, namespace, name),
            TypeRefKind::Member(module, member) => match self.global(module, namespace)? {
                Target::Module(module) => resolve_member(db, module, namespace, &member.name),
                Target::Unknown => Some(Target::Unknown),
                Target::Item(_) => None,
            },
            _ => None,
        }
    }

    fn ty(&mut self, written: &TypeRef) -> Ty {
        let ty = match &written.kind {
            TypeRefKind::Name(_) | TypeRefKind::Member(..) => return self.named(written, None),
            TypeRefKind::Apply(head, arguments) => {
                self.named(head, Some((arguments, written.range)))
            }
            TypeRefKind::Array(element, lengths) => {
                let element = self.data(element, "an array");
                let inner = lengths
                    .iter()
                    .rev()
                    .fold(element, |inner, length| self.axis(inner, length));
                if lengths.is_empty() {
                    Ty::array(inner, Size::Unknown)
                } else {
                    inner
                }
            }
            TypeRefKind::Diff(inner) => self.data(inner, "`Diff`").diff(1),
            TypeRefKind::Hole => return self.hole(Kind::Type, written.range),
            TypeRefKind::Error => return Ty::Error,
            _ => {
                return self.refuse(
                    Code::KindMismatch,
                    written.range,
                    "a type is needed here, and this is none",
                );
            }
        };
        match check_nesting(&ty, written.range) {
            Some(too_big) => {
                self.report(too_big);
                Ty::Error
            }
            None => ty,
        }
    }

    /// A type that `holder` can have as a part. The functions in a class are found by `classes`.
    fn data(&mut self, written: &TypeRef, holder: &str) -> Ty {
        match self.part(written, holder) {
            ty if ty.all(&mut |part| !matches!(part, Ty::Function(_))) => ty,
            _ => self.refuse(
                Code::FunctionValue,
                written.range,
                format!("{holder} cannot hold a function"),
            ),
        }
    }

    fn part(&mut self, written: &TypeRef, holder: &str) -> Ty {
        match self.ty(written) {
            Ty::List(_) => self.refuse(
                Code::InvalidType,
                written.range,
                format!("{holder} cannot hold a list"),
            ),
            ty => ty,
        }
    }

    /// `element` inside one more axis, or inside a whole shape.
    fn axis(&mut self, element: Ty, length: &TypeRef) -> Ty {
        let TypeRefKind::Star(shape) = &length.kind else {
            return self
                .length(length)
                .map_or(Ty::Error, |length| Ty::array(element, length));
        };
        match self.generic(shape) {
            Some(generic) if generic.kind == Kind::Shape => {
                Ty::shaped(element, &Ty::Param(generic))
            }
            _ => self.refuse(
                Code::KindMismatch,
                length.range,
                "only a shape parameter, declared as `*S`, can follow `*`",
            ),
        }
    }

    /// A name, perhaps with arguments in brackets.
    fn named(&mut self, head: &TypeRef, applied: Option<(&[TypeRef], TextRange)>) -> Ty {
        let (db, file) = self.place();
        let (arguments, range) = applied.unwrap_or((&[], head.range));
        let plain = match (self.generic(head), head.name()) {
            (Some(generic), _) if matches!(generic.kind, Kind::Size | Kind::Shape) => {
                let message = format!(
                    "`{}` is {}, and a type is needed here",
                    generic.name,
                    describe_kind(generic.kind)
                );
                return self.refuse(Code::KindMismatch, head.range, message);
            }
            (Some(generic), _) => Some(Ty::Param(generic)),
            (_, Some(name @ ("int" | "float"))) => named_type(db, file, name),
            _ => match self.global(head, Namespace::Classes) {
                Some(Target::Item(item)) => return self.instance(item, arguments, range),
                Some(Target::Unknown) => return Ty::Error,
                _ => head.name().and_then(|name| named_type(db, file, name)),
            },
        };
        match (plain, head.name(), arguments) {
            (Some(ty), _, []) => ty,
            (Some(_), ..) => self.refuse(
                Code::InvalidType,
                range,
                "this type takes nothing in brackets",
            ),
            (_, Some("tuple"), [_, ..]) => Ty::tuple(
                arguments
                    .iter()
                    .map(|part| self.part(part, "a tuple"))
                    .collect(),
            ),
            (_, Some("list"), [element]) => Ty::List(self.data(element, "a list").into()),
            (_, Some("Callable"), [params, result])
                if matches!(params.kind, TypeRefKind::List(_)) =>
            {
                self.callable(params, result)
            }
            _ => {
                let unknown = unknown_type(db, file, head, self.generics());
                self.report(unknown);
                Ty::Error
            }
        }
    }

    fn callable(&mut self, params: &TypeRef, result: &TypeRef) -> Ty {
        let TypeRefKind::List(params) = &params.kind else {
            return Ty::Error;
        };
        let param = |(position, written): (usize, &TypeRef)| {
            let (direction, inner) = match &written.kind {
                TypeRefKind::Apply(head, inner) if head.name() == Some("Out") => {
                    (Direction::Out, &inner[0])
                }
                TypeRefKind::Apply(head, inner) if head.name() == Some("InOut") => {
                    (Direction::InOut, &inner[0])
                }
                _ => (Direction::In, written),
            };
            Param::new(&format!("_{position}"), direction, self.ty(inner))
        };
        let params = params.iter().enumerate().map(param).collect();
        let result = match result.kind {
            TypeRefKind::Nothing => Ty::Void,
            _ => self.part(result, "a result"),
        };
        Ty::Function(Signature::plain(params, result).into())
    }

    /// A class or an alias, with its arguments.
    fn instance(&mut self, item: Item, arguments: &[TypeRef], range: TextRange) -> Ty {
        let db = self.place().0;
        let declared = generics(db, item);
        let args = match self.arguments(&declared, arguments, item.name(db), range) {
            Some(args) if args.len() == declared.len() => args,
            Some(given) => {
                let missing: Vec<&str> = declared[given.len()..]
                    .iter()
                    .map(|it| it.name.as_str())
                    .collect();
                let message = format!(
                    "`{}` needs `{}` in brackets",
                    item.name(db),
                    missing.join("`, `")
                );
                return self.refuse(Code::InvalidType, range, message);
            }
            None => return Ty::Error,
        };
        for bound in if args.is_empty() {
            &[]
        } else {
            bounds(db, item)
        } {
            if rewrite_size(bound, &mut |atom| argument_for(atom, &args))
                .fixed()
                .is_some_and(i32::is_negative)
            {
                let message = format!("`{}` needs `{}`", item.name(db), bound.as_constraint());
                return self.refuse(Code::SizeConstraint, range, message);
            }
        }
        match item.decl(db) {
            Decl::Alias(_) => alias(db, item).0.instantiate(&args),
            _ => Ty::Struct(Struct {
                class: Some(item),
                args: args.into(),
                order: 0,
            }),
        }
    }

    /// The arguments of the first of `declared`; `None` after an error.
    fn arguments(
        &mut self,
        declared: &[Arc<Generic>],
        mut written: &[TypeRef],
        owner: &str,
        range: TextRange,
    ) -> Option<Vec<Ty>> {
        let mut args = Vec::new();
        for (position, generic) in declared.iter().enumerate() {
            if generic.kind == Kind::Shape && (!written.is_empty() || position > 0) {
                let axes;
                (axes, written) =
                    written.split_at(written.len().saturating_sub(declared.len() - position - 1));
                args.push(
                    axes.iter()
                        .rev()
                        .fold(Ty::Void, |inner, length| self.axis(inner, length)),
                );
                continue;
            }
            let Some(argument) = written.split_off_first() else {
                break;
            };
            let ty = match (generic.kind, &argument.kind) {
                (kind, TypeRefKind::Hole) => self.hole(kind, argument.range),
                (Kind::Size, _) => self.length(argument).map_or(Ty::Error, Ty::Size),
                _ => self.data(argument, "a type parameter"),
            };
            if !has_kind(&ty, generic.kind) {
                let (kind, found) = (describe_kind(generic.kind), ty.display(self.place().0));
                let message = format!(
                    "`{}` of `{owner}` must be {kind}, but is given `{found}`",
                    generic.name
                );
                self.refuse(Code::KindMismatch, argument.range, message);
                return None;
            }
            args.push(ty);
        }
        if !written.is_empty() {
            let plural = if declared.len() == 1 { "" } else { "s" };
            let message = format!(
                "`{owner}` has {} type parameter{plural}, and is given more",
                declared.len()
            );
            self.refuse(Code::KindMismatch, range, message);
        }
        (written.is_empty() && !args.contains(&Ty::Error)).then_some(args)
    }

    /// `None` after an error.
    fn length(&mut self, written: &TypeRef) -> Option<Size> {
        match self.size(written) {
            Size::Unknown => None,
            Size::Fixed(length @ ..0) => {
                self.refuse(
                    Code::InvalidType,
                    written.range,
                    format!("a size cannot be negative, and this is {length}"),
                );
                None
            }
            size => Some(size),
        }
    }

    /// Unknown only after an error.
    fn size(&mut self, written: &TypeRef) -> Size {
        let param = |this: &Self, named: &TypeRef| {
            this.params()
                .iter()
                .find(|it| Some(&*it.name) == named.name())
                .cloned()
        };
        let size = match &written.kind {
            TypeRefKind::Int(value) => Some(Size::Fixed(*value)),
            TypeRefKind::Value(expr) => Some(self.value(*expr)),
            TypeRefKind::Binary(op, operands) => {
                let [left, right] = [0, 1].map(|side| self.size(&operands[side]));
                let size = left.binary(*op, &right);
                if size == Size::Unknown && left != size && right != size {
                    let message = "this size is no polynomial of at most 128 factors";
                    let help = "a divisor cannot be 0, and an exponent or a shift is a constant from 0 to 31";
                    self.report(
                        Diagnostic::new(Code::InvalidType, written.range, message).help(help),
                    );
                }
                Some(size)
            }
            TypeRefKind::Call(name, arguments) => match (name.as_str(), &arguments[..]) {
                ("len", [array]) => param(self, array).and_then(|param| match param.ty {
                    Ty::Array(array) if array.length != Size::Unknown => Some(array.length.clone()),
                    _ => None,
                }),
                ("min", [a, b]) => Some(Size::apply(Function::Min, self.size(a), self.size(b))),
                ("max", [a, b]) => Some(Size::apply(Function::Max, self.size(a), self.size(b))),
                _ => None,
            },
            TypeRefKind::Hole => match self.hole(Kind::Size, written.range) {
                Ty::Size(size) => Some(size),
                _ => Some(Size::Unknown),
            },
            TypeRefKind::Error => Some(Size::Unknown),
            _ => match (
                param(self, written),
                self.generic(written),
                self.global(written, Namespace::Functions),
            ) {
                (Some(param), ..) => param.as_size.map(Size::from),
                (_, Some(generic), _) => {
                    (generic.kind == Kind::Size).then(|| Atom::Param(generic).into())
                }
                (.., Some(Target::Item(item))) => {
                    int_constant(self.place().0, item).map(Size::Fixed)
                }
                (.., Some(Target::Unknown)) => Some(Size::Unknown),
                _ => None,
            },
        };
        size.unwrap_or_else(|| {
            let (db, file) = self.place();
            let is_type = |name| named_type(db, file, name).is_some() || self.generic(written).is_some();
            let is_named = param(self, written).is_some() || self.global(written, Namespace::Functions).is_some();
            let error = match written.name() {
                Some(name) if !is_type(name) && !is_named => {
                    let unknown = Diagnostic::new(Code::UndeclaredVariable, written.range, format!("there is no size `{name}`"));
                    unknown.help(format!("declare it after the name of the function or class: `[{name}: Size]`"))
                }
                _ if let TypeRefKind::Call(_, arguments) = &written.kind && let [array] = &arguments[..] && param(self, array).is_some() => {
                    Diagnostic::new(Code::UnknownSize, written.range, "this parameter's type gives it no length").help(NAME_THE_LENGTH)
                }
                _ => Diagnostic::new(Code::KindMismatch, written.range, "a size is needed here, and this is none")
                    .help("a size is made of ints, `Size` parameters, int constants and `In` int parameters"),
            };
            self.report(error);
            Size::Unknown
        })
    }
}

/// The constraints of a class or an alias.
#[salsa::tracked(returns(deref))]
fn bounds(db: &dyn Db, item: Item) -> Vec<Size> {
    Header::new(db, item).constraints(item.decl(db).generics())
}

/// The value of a module constant that is arithmetic on ints.
#[salsa::tracked(returns(copy), cycle_result = no_constant)]
pub(crate) fn int_constant(db: &dyn Db, item: Item) -> Option<i32> {
    let Decl::Constant(constant) = item.decl(db) else {
        return None;
    };
    let is_int = constant
        .ty
        .as_ref()
        .is_none_or(|ty| ty.name() == Some("int"));
    let written = constant.size.as_ref().filter(|_| is_int)?;
    deeper(|| Header::new(db, item).size(written).fixed())
}

fn no_constant(_: &dyn Db, _: salsa::Id, _: Item) -> Option<i32> {
    None
}

/// What an alias stands for, and its errors.
#[salsa::tracked(cycle_result = recursive_alias)]
pub(crate) fn alias(db: &dyn Db, item: Item) -> (Ty, Vec<Diagnostic>) {
    let (Decl::Alias(decl), mut header) = (item.decl(db), Header::new(db, item)) else {
        return (Ty::Error, Vec::new());
    };
    (deeper(|| header.ty(&decl.ty)), header.diagnostics)
}

fn recursive_alias(db: &dyn Db, _: salsa::Id, item: Item) -> (Ty, Vec<Diagnostic>) {
    let error = |Ident { name, range }: &Ident| {
        Diagnostic::new(
            Code::RecursiveStruct,
            *range,
            format!("the alias `{name}` contains itself"),
        )
    };
    (
        Ty::Error,
        item.decl(db).ident().map(error).into_iter().collect(),
    )
}

/// What is wrong with a written type that only the fields of its classes show.
pub(crate) fn check_contents(db: &dyn Db, ty: &Ty, range: TextRange) -> Option<Diagnostic> {
    let mut problem = None;
    ty.all(&mut |part| {
        let (held, needs_data): (&[Ty], _) = match part {
            Ty::Array(_) | Ty::Shaped(_) => (std::slice::from_ref(part.core()), true),
            Ty::List(element) => (std::slice::from_ref(&**element), true),
            Ty::Struct(inner) if inner.order > 0 => (std::slice::from_ref(part), false),
            Ty::Struct(inner) => (&inner.args, false),
            _ => return true,
        };
        problem = held.iter().find_map(|ty| match Footprint::of(db, ty) {
            footprint if footprint.holds_function => Some((
                Code::FunctionValue,
                part.display(db),
                ty.display(db),
                "holds a function",
            )),
            footprint if footprint.is_empty && needs_data => Some((
                Code::InvalidType,
                part.display(db),
                ty.display(db),
                "has no fields",
            )),
            _ => None,
        });
        problem.is_none()
    });
    problem.map(|(code, whole, part, reason)| {
        Diagnostic::new(
            code,
            range,
            format!("`{whole}` is no type, because `{part}` {reason}"),
        )
    })
}

/// A scalar, a class, or the course compiler's name for a `Diff` of one, such as `_dfloat`.
pub fn named_type(db: &dyn Db, file: File, mut name: &str) -> Option<Ty> {
    let is_full = file.dialect(db) == Dialect::Full;
    if name == "int" {
        return Some(Ty::Int);
    }
    for order in 0..=MAX_PREFIXES {
        if name == "float" {
            return Some(Ty::Float.diff(order));
        }
        let ty = match resolve_name(db, file, Namespace::Classes, name) {
            Some(Target::Item(item)) if !item.decl(db).generics().is_empty() => {
                (order == 0).then_some(Ty::Error)?
            }
            Some(Target::Item(item)) if matches!(item.decl(db), Decl::Alias(_)) => {
                alias(db, item).0.clone()
            }
            Some(Target::Item(class)) => Ty::class(class),
            Some(Target::Unknown) => Ty::Error,
            _ if is_full && name == "double" => Ty::Double,
            _ if is_full && name == "bool" => Ty::Bool,
            _ => {
                name = name.strip_prefix("_d")?;
                continue;
            }
        };
        return Some(ty.diff(order));
    }
    None
}

fn unknown_type(db: &dyn Db, file: File, head: &TypeRef, generics: &[Arc<Generic>]) -> Diagnostic {
    let (range, is_full) = (head.range, file.dialect(db) == Dialect::Full);
    let name = match &head.kind {
        TypeRefKind::Member(module, member) => {
            format!("{}.{}", module.name().unwrap_or_default(), member.name)
        }
        _ => head.name().unwrap_or_default().into(),
    };
    let help = match name.as_str() {
        "double" | "bool" => {
            let classic = if name == "bool" { "int" } else { "float" };
            Some(
                Help::new(format!("classic loma has no `{name}`: use `{classic}`"))
                    .replace(range, classic),
            )
        }
        "Array" | "Diff" | "In" | "Out" => {
            let help = Help::new(format!(
                "it needs a type in brackets, as in `{name}[float]`"
            ));
            Some(help.replace(range, format!("{name}[float]")))
        }
        "tuple" | "list" | "Callable" | "InOut" if is_full => {
            let message = format!("this is not how `{name}` is written");
            let forms = "the forms are `tuple[int, float]`, `list[float]`, `InOut[float]` and `Callable[[int, int], float]`";
            return Diagnostic::new(Code::InvalidType, range, message).help(forms);
        }
        "ndarray" | "np.ndarray" | "Tensor" if is_full => {
            Some("write `Array[float, N]`, `Vec[N]` or `Mat[R, C]`".into())
        }
        "Self" if is_full => Some("write the name of the class".into()),
        "str" if is_full => Some("a string can only be a literal in `print` or `assert`".into()),
        "Real" | "Number" | "Size" if is_full => {
            Some(format!("`{name}` bounds a type parameter, as in `def f[T: {name}](...)`").into())
        }
        _ => {
            let built_in = [
                "int", "float", "_dfloat", "double", "bool", "tuple", "list", "Callable", "Array",
                "Vec", "Mat",
            ];
            let built_in = built_in
                .into_iter()
                .take(if is_full { usize::MAX } else { 3 });
            let own = generics.iter().map(|generic| generic.name.as_str());
            Help::spelling(
                range,
                &name,
                built_in
                    .chain(own)
                    .chain(names_near(db, file, Namespace::Classes, &name)),
            )
        }
    };
    Diagnostic::new(
        Code::UnknownType,
        range,
        format!("there is no type `{name}`"),
    )
    .maybe_help(help)
}

/// Which axes of a written type are tables of pointers in the C ABI, as bits from the first axis up.
pub(crate) fn tables(written: &TypeRef) -> u32 {
    match &written.kind {
        TypeRefKind::Diff(inner) => tables(inner),
        TypeRefKind::Array(element, lengths) => {
            let is_nested = element
                .parts()
                .find(|part| !matches!(part.kind, TypeRefKind::Diff(_)));
            let is_nested =
                is_nested.is_some_and(|part| matches!(part.kind, TypeRefKind::Array(..)));
            let own = tables(element) << 1 | u32::from(is_nested);
            own.checked_shl(lengths.len().max(1) as u32 - 1)
                .unwrap_or(0)
        }
        _ => 0,
    }
}
