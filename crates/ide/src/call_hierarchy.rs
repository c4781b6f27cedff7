//! Call hierarchy. A derivative counts as a caller of the function that it differentiates, and so does
//! whatever takes a function as a value.

use ladera_hir::{
    Db, Decl, Definition, Expr, File, Item, Name, Namespace, Stmt, TextRange, TextSize, lookup,
    method_name,
};
use ladera_typeck::{Callee, Site, find_function, infer, is_function};
use rustc_hash::FxHashMap;

use crate::outline::{Outline, describe};
use crate::references::{Importers, files_to_search, for_each_use, search_scope};
use crate::symbol::Symbol;
use crate::words::{Role, Words, class_of};

/// The function at the other end of some calls, and where the caller makes them.
pub type Calls = Vec<(Outline, Vec<TextRange>)>;

/// An item's name, with its class's before it if it is a method.
pub(crate) fn qualified_name(db: &dyn Db, item: Item) -> Name {
    match item.decl(db) {
        Decl::Function(function) if let Some(class) = &function.class => {
            method_name(class, &function.ident.name)
        }
        _ => item.name(db).into(),
    }
}

fn entry(db: &dyn Db, item: Item) -> Option<Outline> {
    let name = qualified_name(db, item);
    Some(Outline {
        name,
        ..describe(db, item)?
    })
}

fn find(db: &dyn Db, file: File, name: &str) -> Option<Item> {
    find_function(db, file, name).or_else(|| {
        match lookup(db, file, Namespace::Methods, name.into())? {
            Definition::Item(method) => Some(method),
            Definition::Unknown => None,
        }
    })
}

/// The function, method or derivative that is named at `offset`. Its name finds its calls.
pub fn function_at(db: &dyn Db, file: File, offset: TextSize) -> Option<Outline> {
    match Symbol::at(db, file, offset)? {
        (.., Symbol::Function(Callee::Function(item))) if is_function(db, item) => entry(db, item),
        _ => None,
    }
}

pub fn incoming_calls(db: &dyn Db, file: File, name: &str, importers: Importers) -> Calls {
    let Some(item) = find(db, file, name) else {
        return Vec::new();
    };
    let (symbol, mut calls) = (Symbol::of_item(db, item), Vec::new());
    let files = files_to_search(db, file, symbol, importers);
    for_each_use(db, &files, symbol, item.name(db), |words, index| {
        calls.extend(is_use(words, index).then(|| (words.item, words.list[index].range)));
    });
    if let Some(class) = class_of(db, item).filter(|_| item.name(db).starts_with("__")) {
        // Every text has the empty name, so these are all the items that the class's values reach.
        let reached =
            |&file| search_scope(db, file, Symbol::Field(Some(class), 0), &[Name::default()]);
        for user in files.iter().flat_map(reached) {
            let sites = operator_calls(db, user).into_iter();
            calls.extend(
                sites
                    .filter(|&(method, _)| method == item)
                    .map(|(_, at)| (user, at)),
            );
        }
    }
    grouped(db, calls)
}

pub fn outgoing_calls(db: &dyn Db, file: File, name: &str) -> Calls {
    let Some(words) = find(db, file, name).map(|item| Words::of(db, item)) else {
        return Vec::new();
    };
    let calls = (0..words.list.len()).filter(|&index| is_use(&words, index));
    let calls = calls.filter_map(|index| match words.symbol(index)? {
        Symbol::Function(Callee::Function(item)) if is_function(db, item) => {
            Some((item, words.list[index].range))
        }
        _ => None,
    });
    grouped(db, calls.chain(operator_calls(db, words.item)))
}

fn is_use(words: &Words, index: usize) -> bool {
    let word = &words.list[index];
    !word.is_declaration
        && match word.role {
            Role::Unknown | Role::Field | Role::Local(_) => words.is_full(),
            role => role == Role::Function,
        }
}

/// The methods that operators, indices and calls of structs stand for, each with its place in the file.
fn operator_calls(db: &dyn Db, item: Item) -> Vec<(Item, TextRange)> {
    let (body, types, start) = (item.body(db), infer(db, item), item.start(db));
    let between = |left, right| {
        let gap = TextRange::empty(body.expr_range(left).end())
            .cover_offset(body.expr_range(right).start());
        let (text, is_filler) = (item.text(db, gap), |c: char| {
            c.is_whitespace() || "()".contains(c)
        });
        let skipped = TextSize::of(text) - TextSize::of(text.trim_start_matches(is_filler));
        TextRange::at(
            gap.start() + skipped,
            TextSize::of(text.trim_matches(is_filler)),
        )
    };
    let exprs = body.exprs().filter_map(|(id, expr)| {
        let (method, whole) = (types.method(Site::Expr(id))?, body.expr_range(id));
        let range = match *expr {
            Expr::Field { .. } => return None,
            Expr::Binary { lhs, rhs, .. } => between(lhs, rhs),
            Expr::Unary { .. } => TextRange::at(whole.start(), 1.into()),
            _ => TextRange::empty(whole.end())
                .cover_offset(body.expr_range(expr.first_operand()?).end()),
        };
        Some((method.item, range + start))
    });
    let updates = body.stmts().filter_map(|(id, stmt)| match *stmt {
        Stmt::Update { target, value, .. } => Some((
            types.method(Site::Update(id))?.item,
            between(target, value) + start,
        )),
        _ => None,
    });
    exprs.chain(updates).collect()
}

/// The method behind the operator or the opening bracket at `offset`, and that word.
pub(crate) fn operator_at(words: &Words, offset: TextSize) -> Option<(Item, TextRange)> {
    let word = words.before(words.count_before(offset + TextSize::new(1)))?;
    let mut calls = operator_calls(words.db, words.item).into_iter();
    let (method, _) = calls.find(|(_, range)| range.start() == word.range.start())?;
    word.range.contains(offset).then_some((method, word.range))
}

fn grouped(db: &dyn Db, calls: impl IntoIterator<Item = (Item, TextRange)>) -> Calls {
    let (mut positions, mut groups) = (FxHashMap::default(), Vec::<(Item, Vec<TextRange>)>::new());
    for (item, range) in calls {
        let position = *positions.entry(item).or_insert(groups.len());
        if position == groups.len() {
            groups.push((item, Vec::new()));
        }
        groups[position].1.push(range);
    }
    (groups.into_iter())
        .filter_map(|(item, at)| Some((entry(db, item)?, at)))
        .collect()
}

#[test]
fn calls_are_grouped_by_the_function_at_their_other_end() {
    let f = crate::fixture::Fixture::at(
        "def f(s : In[Spring]):\n    stiffness$0(s, sin(stiffness(s, 1)))\n    stiffer(s,",
    );
    let counts = |calls: Calls| -> Vec<String> {
        let calls = calls.into_iter();
        calls
            .map(|(other, at)| format!("{} {}", other.name, at.len()))
            .collect()
    };
    let name = function_at(&f.db, f.file, f.cursor).unwrap().name;
    assert_eq!(
        counts(incoming_calls(&f.db, f.file, &name, &|_| Vec::new())),
        ["d_stiffness 1", "f 2"]
    );
    assert_eq!(
        counts(outgoing_calls(&f.db, f.file, "f")),
        ["stiffness 2", "stiffer 1"]
    );
}
