//! Moving a declaration out of a block, and keeping its meaning: it sets its variable each time it runs.

use ladera_hir::{
    Code, Diagnostic, Edit, Expr, ExprId, Help, LocalId, Name, Stmt, StmtId, TextRange, TextSize,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Function, comments_in};
use crate::Ty;

/// The most statements that are written to set one variable to zero.
const MAX_LINES: usize = 64;

/// A declaration in a nested block.
struct Nested {
    local: LocalId,
    value: Option<ExprId>,
    range: TextRange,
    block_end: TextSize,
    is_alone: bool,
    is_in_loop: bool,
}

struct Hoister<'a> {
    function: &'a Function<'a>,
    /// By name, in source order.
    nested: FxHashMap<&'a Name, Vec<Nested>>,
    /// How many variables have each name.
    variables: FxHashMap<Name, usize>,
    unresolved: FxHashSet<&'a Name>,
    last_uses: Vec<TextSize>,
}

pub(super) fn attach(function: &Function, diagnostics: &mut [Diagnostic]) {
    let body = function.body;
    let mut hoister = Hoister {
        function,
        nested: FxHashMap::default(),
        variables: FxHashMap::default(),
        unresolved: FxHashSet::default(),
        last_uses: crate::rules::last_uses(body),
    };
    for (_, local) in body.locals() {
        *hoister
            .variables
            .entry(local.ident.name.clone())
            .or_default() += 1;
    }
    for (_, expr) in body.exprs() {
        if let Expr::Name(ladera_hir::Ident { name, .. }) = expr {
            hoister.unresolved.insert(name);
        }
    }
    for &stmt in body.top() {
        hoister.collect(stmt, false);
    }
    for diagnostic in diagnostics {
        if diagnostic.code == Code::DeclarationNotOutmostLevel
            && let name = ladera_hir::name(&function.text[diagnostic.range])
            && let Some(declarations) = hoister.nested.remove(&name)
            && let Some(help) = hoister.hoist(&name, &declarations)
        {
            diagnostic.help = Some(help);
        }
    }
}

impl Hoister<'_> {
    fn collect(&mut self, parent: StmtId, mut is_in_loop: bool) {
        let body = self.function.body;
        is_in_loop |= !matches!(body[parent], Stmt::If { .. });
        for block in body[parent].blocks() {
            for &stmt in block {
                if let Stmt::Declare { local, value } = body[stmt] {
                    let same_name = self.nested.entry(&body[local].ident.name).or_default();
                    same_name.push(Nested {
                        local,
                        value,
                        range: body.stmt_range(stmt),
                        block_end: body.stmt_range(block[block.len() - 1]).end(),
                        is_alone: block.len() == 1,
                        is_in_loop,
                    });
                }
                self.collect(stmt, is_in_loop);
            }
        }
    }

    /// One declaration in place of all those of `name`, if they agree on the type.
    fn hoist(&mut self, name: &Name, declarations: &[Nested]) -> Option<Help> {
        let Function {
            db,
            item,
            body,
            types,
            ..
        } = *self.function;
        let ty = types.local_ty(declarations[0].local);
        let agree = (declarations.iter()).all(|other| types.local_ty(other.local) == ty);
        if !agree || *ty == Ty::Error || self.variables[name] != declarations.len() {
            return None;
        }
        let mut above = vec![format!("{name} : {}", ty.display(self.function.db))];
        let mut help = Help::new(
            "declare it before the outermost `if` or `while`, and only assign to it here",
        );
        let chunk = &item.syntax(db).chunk;
        let comments = |range| {
            comments_in(chunk, range)
                .iter()
                .map(|&it| chunk.text()[it].to_owned())
        };
        // Comments in or beside a declaration go where it goes.
        let mut inner_comments = Vec::new();
        for (position, nested) in declarations.iter().enumerate() {
            let new_line = chunk.new_line_at(nested.range.start());
            let rest = &chunk.text()[usize::from(nested.range.end())..];
            let new_line = new_line.filter(|_| !rest.trim_start().starts_with(';'));
            let mut whole = nested.range;
            if nested.value.is_none() {
                inner_comments.extend(comments(whole));
                if position == 0 && rest.trim_start_matches([' ', '\t']).starts_with('#') {
                    let beside = rest.split(['\n', '\r']).next()?;
                    above[0] += beside;
                    whole = whole.cover_offset(whole.end() + TextSize::of(beside));
                }
            }
            help = match (nested.value, new_line) {
                (Some(value), _) => {
                    let name_end = body[nested.local].ident.range.end();
                    let between = TextRange::new(name_end, body.expr_range(value).start());
                    let signs = chunk.text()[between].match_indices('=');
                    let mut annotations =
                        signs.map(|(at, _)| TextRange::at(name_end, TextSize::new(at as u32)));
                    let annotation = annotations.find(|&range| {
                        comments_in(chunk, range)
                            .last()
                            .is_none_or(|last| last.end() < range.end())
                    })?;
                    inner_comments.extend(comments(annotation));
                    help.replace(annotation, " ")
                }
                // It runs at most once, and the hoisted variable is still zero by then.
                (None, Some(new_line))
                    if position == 0 && !nested.is_in_loop && !nested.is_alone =>
                {
                    help.replace(
                        whole.cover_offset(whole.start() - TextSize::of(new_line)),
                        "",
                    )
                }
                (None, _) => {
                    let mut lines = Vec::new();
                    self.zero(name, ty, "", &mut lines, &mut above)?;
                    let separator = if lines.len() == 1 { "" } else { new_line? };
                    help.replace(whole, lines.join(separator))
                }
            };
        }
        above.splice(..0, inner_comments);
        let first = declarations[0].range.start();
        let Edit { range, text } = item.insert_above(db, first, &above)?;
        let are_apart = declarations.windows(2).all(|pair| {
            let last_use = self.last_uses[pair[0].local.index()];
            pair[0].block_end.max(last_use) <= pair[1].range.start()
        });
        let safety = (self.function).safe_if(are_apart && !self.unresolved.contains(name));
        help = help.replace(range, text).with_safety(safety);
        help.edits.rotate_right(1);
        Some(help)
    }

    /// Adds the `lines` that set `place` to zero, and to `above` the counters that they need.
    fn zero(
        &mut self,
        place: &str,
        ty: &Ty,
        indent: &str,
        lines: &mut Vec<String>,
        above: &mut Vec<String>,
    ) -> Option<()> {
        if lines.len() >= MAX_LINES || place.len() > 8 * MAX_LINES {
            return None;
        }
        match ty {
            Ty::Int => lines.push(format!("{indent}{place} = 0")),
            Ty::Float => lines.push(format!("{indent}{place} = 0.0")),
            Ty::Struct(owner) => {
                for field in owner.fields(self.function.db) {
                    let field_place = format!("{place}.{}", field.name);
                    self.zero(&field_place, &field.ty, indent, lines, above)?;
                }
            }
            Ty::Array(array) => {
                let length = array.length.fixed()? as u32;
                let counter = self.new_counter(place)?;
                above.push(format!("{counter} : int"));
                lines.push(format!("{indent}{counter} = 0"));
                lines.push(format!(
                    "{indent}while ({counter} < {length}, max_iter := {length}):"
                ));
                let (element, inner) = (format!("{place}[{counter}]"), format!("{indent}    "));
                self.zero(&element, &array.element, &inner, lines, above)?;
                lines.push(format!("{inner}{counter} = {counter} + 1"));
            }
            _ => return None,
        }
        Some(())
    }

    fn new_counter(&mut self, place: &str) -> Option<Name> {
        let variable = place.split(['.', '[']).next()?;
        let counter = (1..)
            .map(|number| match number {
                1 => Name::from(format!("{variable}_index")),
                _ => Name::from(format!("{variable}_index{number}")),
            })
            .find(|name| !self.variables.contains_key(name) && !self.unresolved.contains(name))?;
        self.variables.insert(counter.clone(), 1);
        Some(counter)
    }
}
