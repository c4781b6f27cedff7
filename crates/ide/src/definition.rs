//! Go to definition, and to the definition of a name's type.

use ladera_hir::{Db, File, TextRange, TextSize};
use ladera_typeck::Ty;

use crate::call_hierarchy::operator_at;
use crate::symbol::Symbol;
use crate::words::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The name under the cursor.
    pub origin: TextRange,
    /// Where the two other ranges are.
    pub file: File,
    /// The whole definition.
    pub extent: TextRange,
    pub name: TextRange,
}

fn link(db: &dyn Db, origin: TextRange, symbol: Symbol) -> Option<Link> {
    if let Symbol::Module(file) = symbol {
        let (extent, name) = (file.document(db).range(), TextRange::default());
        return Some(Link {
            origin,
            file,
            extent,
            name,
        });
    }
    let (item, ident) = symbol.declaration(db)?;
    Some(Link {
        origin,
        file: item.file(db),
        extent: symbol.extent(db)? + item.start(db),
        name: ident.range + item.start(db),
    })
}

/// An imported name leads to its definition in the other file, and an operator to its method.
pub fn definition(db: &dyn Db, file: File, offset: TextSize) -> Option<Link> {
    let words = Words::at(db, file, offset)?;
    if let Some(index) = words.name_at(offset) {
        return link(db, words.list[index].range, words.symbol(index)?);
    }
    let (method, origin) = operator_at(&words, offset)?;
    link(db, origin, Symbol::of_item(db, method))
}

/// The first class or type parameter in the type of a variable, a field or a function's result.
pub fn type_definition(db: &dyn Db, file: File, offset: TextSize) -> Option<Link> {
    let (words, index, symbol) = Symbol::at(db, file, offset)?;
    let mut found = None;
    words.type_of(index, symbol).all(&mut |part| {
        found = match part {
            Ty::Struct(it) => it.class.map(Symbol::Class),
            Ty::Param(generic) => {
                let own = words
                    .generics()
                    .into_iter()
                    .rfind(|(.., name)| *name == generic.name);
                own.map(|(item, position, _)| Symbol::Generic(item, position))
            }
            _ => None,
        };
        found.is_none()
    });
    link(db, words.list[index].range, found?)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::fixture::{Fixture, check_each};

    fn check(
        find: fn(&dyn Db, File, TextSize) -> Option<Link>,
        snippets: &[&str],
        expected: Expect,
    ) {
        let answer = |f: &Fixture| match find(&f.db, f.file, f.cursor) {
            Some(link) => f.show(link.file, link.name),
            None => "nothing".into(),
        };
        check_each(snippets, answer, expected);
    }

    #[test]
    fn each_kind_of_name_leads_to_its_declaration() {
        check(
            definition,
            &[
                "(ener$0gy)",
                "_dSpr$0ing",
                "s.$0k.val =",
                "(i$0 + 1)",
                "thread$0_id",
                "def f(é : In[Spring]):\n    if if stiffer(é).k$0",
            ],
            expect![[r#"
                (ener$0gy)
                    def ‹energy›(x : In[Array[float]], s : In[Spring], total : Out[float]):
                _dSpr$0ing
                    class ‹Spring›:
                s.$0k.val =
                    ‹k› : float  # Newtons a metre.
                (i$0 + 1)
                    ‹i› : int = thread_id()
                thread$0_id
                    nothing
                def f(é : In[Spring]):⏎    if if stiffer(é).k$0
                    ‹k› : float  # Newtons a metre.
            "#]],
        );
    }

    #[test]
    fn a_type_is_found_inside_arrays_and_diffs() {
        check(
            type_definition,
            &[
                "def stif$0fer",
                "def f(a$0 : In[Array[Diff[Spring]]]):",
                "$0d.val",
            ],
            expect![[r#"
                def stif$0fer
                    class ‹Spring›:
                def f(a$0 : In[Array[Diff[Spring]]]):
                    class ‹Spring›:
                $0d.val
                    nothing
            "#]],
        );
    }
}
