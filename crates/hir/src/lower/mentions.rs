//! The names in an item that may mean other items.

use crate::links::Mention;
use crate::{Body, Db, Decl, Dialect, Expr, ExprId, Item, LocalKind, Name, TypeRef, TypeRefKind};

/// The names that the body calls or takes as values, and those of the variables that it calls: a
/// variable that is no function does not hide one.
fn used_names(body: &Body) -> impl Iterator<Item = &Name> {
    let called_variable = |callee: ExprId| {
        let Expr::Local(local) = body[callee] else {
            return None;
        };
        let may_hide = matches!(body[local].kind, LocalKind::Param | LocalKind::Declared(_));
        may_hide.then_some(&body[local].ident.name)
    };
    body.exprs.iter().filter_map(move |expr| match expr {
        Expr::Name(ident) => Some(&ident.name),
        Expr::Call { callee, .. } => called_variable(*callee),
        _ => None,
    })
}

/// An item's edges in the call graph. What calls a method only types can tell, so it has none.
pub(super) fn called_names(decl: &Decl, body: &Body) -> Vec<Name> {
    let is_function_parameter = |name: &Name| {
        let Decl::Function(function) = decl else {
            return false;
        };
        function.params.iter().any(|param| {
            matches!(&param.ty.kind, TypeRefKind::Apply(head, _) if head.name() == Some("Callable"))
                && param.ident.name == *name
        })
    };
    let mut names: Vec<Name> = match decl {
        Decl::Derivative(derivative) => vec![derivative.operand.name.clone()],
        Decl::Function(function) if function.class.is_some() => Vec::new(),
        _ => used_names(body).cloned().collect(),
    };
    names.sort_unstable();
    names.dedup();
    names.retain(|name| !is_function_parameter(name));
    names
}

/// Sorted, without repeats.
pub(crate) fn mentions(db: &dyn Db, item: Item) -> Vec<Mention> {
    let (decl, body) = (item.decl(db), item.body(db));
    let mut found = Vec::with_capacity(body.exprs.len() / 2);
    let mut add_type = |ty: &TypeRef, is_private| {
        let names = ty.parts().filter_map(|part| match &part.kind {
            TypeRefKind::Member(_, member) => Some(member.name.as_str()),
            _ => part.name().filter(|name| !matches!(*name, "int" | "float")),
        });
        found.extend(names.map(|name| Mention::new(name, is_private)));
    };
    let hides_body = !decl.is_inferred();
    decl.types().for_each(|ty| add_type(ty, false));
    body.types().for_each(|ty| add_type(ty, hides_body));
    found.extend(used_names(body).map(|name| Mention::new(name, hides_body)));
    found.extend(
        decl.defined_names()
            .iter()
            .map(|name| Mention::new(name, true)),
    );
    match decl {
        Decl::Derivative(derivative) => found.push(Mention::new(&derivative.operand.name, false)),
        Decl::Function(function) => {
            found.extend(
                function
                    .class
                    .iter()
                    .map(|class| Mention::new(class, false)),
            );
            found.extend(
                function
                    .rule
                    .iter()
                    .map(|(_, of)| Mention::new(&of.name, true)),
            );
        }
        Decl::Import(imports) => {
            let members = imports.iter().filter_map(|import| import.member.as_ref());
            found.extend(members.map(|member| Mention::new(&member.name, true)));
        }
        _ => {}
    }
    if item.file(db).dialect(db) == Dialect::Full {
        // Members of modules, and methods.
        found.extend(body.exprs.iter().filter_map(|expr| match expr {
            Expr::Field { field, .. } => Some(Mention::new(&field.name, true)),
            _ => None,
        }));
    }
    let spelled = item.syntax(db).spelled.iter();
    found.extend(spelled.map(|name| Mention::new(name, true)));
    found.sort_unstable();
    found.dedup_by(|later, first| later.key == first.key);
    found
}
