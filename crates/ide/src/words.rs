//! An item's tokens in a row, each name with the part that it plays.
//!
//! Where the code parsed, roles and types are those that lowering and inference found. In the rest of
//! a line that the parser gave up on, they follow from neighbouring tokens.

mod roles;
mod scopes;
mod types;

use std::cell::OnceCell;

use ladera_hir::{Db, Decl, Dialect, File, Item, LocalId, Name, TextRange, TextSize, name};
use ladera_syntax::SyntaxKind::{self, *};
use ladera_syntax::{Element, Encoding, Node, Token};
use ladera_typeck::{Intrinsic, Ty};

use self::types::Ending;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Not a name, or one that only its spelling can explain.
    Unknown,
    Local(LocalId),
    /// A type parameter, of a method's class or of the item itself.
    Generic(Item, usize),
    /// Defined at the top level, called or differentiated.
    Function,
    Type,
    /// After a dot, or declared in a class.
    Field,
    Decorator,
    MaxIter,
    /// The name of an argument.
    Keyword,
    /// A parameter after `wrt=`.
    Wrt,
    /// A part of the module's name in the item's import with this index.
    Module(usize),
    /// The member, or the name after `as`, in the item's import with this index.
    Imported(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'db> {
    pub(crate) kind: SyntaxKind,
    pub(crate) text: &'db str,
    /// Counts from the start of the file.
    pub(crate) range: TextRange,
    pub(crate) role: Role,
    pub(crate) is_declaration: bool,
    /// Whether it is part of an annotation or of an alias's value.
    pub(crate) is_in_type: bool,
    /// The opening bracket that this word is inside, or that it closes.
    pub(crate) opener: Option<usize>,
}

impl Word<'_> {
    pub(crate) fn name(&self) -> Name {
        name(self.text)
    }
}

pub(crate) struct Words<'db> {
    pub(crate) db: &'db dyn Db,
    pub(crate) item: Item,
    /// The offset that the item's own ranges count from.
    pub(crate) start: TextSize,
    pub(crate) list: Vec<Word<'db>>,
    pub(crate) dialect: Dialect,
    endings: OnceCell<Vec<Ending>>,
    types: OnceCell<Vec<Ty>>,
    scopes: OnceCell<Vec<Option<TextRange>>>,
}

impl<'db> Words<'db> {
    pub(crate) fn of(db: &'db dyn Db, item: Item) -> Self {
        let mut words = Words {
            db,
            item,
            start: item.start(db),
            list: Vec::new(),
            dialect: item.file(db).dialect(db),
            endings: OnceCell::new(),
            types: OnceCell::new(),
            scopes: OnceCell::new(),
        };
        if let Some(node) = item.syntax(db).node() {
            words.collect(node, false, &mut Vec::new());
            words.assign_roles();
        }
        words
    }

    /// The words of the item that a cursor at `offset` is in, or comes after.
    pub(crate) fn at(db: &'db dyn Db, file: File, offset: TextSize) -> Option<Self> {
        let items = file.items_in(db, TextRange::empty(offset)).enumerate();
        let reached = items.take_while(|(index, (item, start))| {
            *index == 0 || *start + item.syntax(db).range().start() <= offset
        });
        let (_, (item, start)) = reached.last()?;
        let class = class_of(db, item).filter(|&class| has_left(db, class, item, offset - start));
        Some(Words::of(db, class.unwrap_or(item)))
    }

    pub(crate) fn is_full(&self) -> bool {
        self.dialect == Dialect::Full
    }

    pub(crate) fn file(&self) -> File {
        self.item.file(self.db)
    }

    fn collect(&mut self, node: Node<'db>, is_type: bool, open: &mut Vec<usize>) {
        let has_methods = self.is_full() && matches!(self.item.decl(self.db), Decl::Class(_));
        for element in node.elements() {
            match element {
                // A method is an item of its own.
                Element::Node(inner)
                    if has_methods
                        && inner.kind() == FunctionDef
                        && inner.token(Ident).is_some() => {}
                Element::Node(inner) => {
                    let is_aliased = node.kind() == TypeAliasStmt && inner.kind().is_expr();
                    self.collect(
                        inner,
                        is_type || is_aliased || inner.kind() == Annotation,
                        open,
                    );
                }
                Element::Token(token) => self.push(token, is_type, open),
            }
        }
    }

    fn push(
        &mut self,
        Token { kind, text, range }: Token<'db>,
        is_type: bool,
        open: &mut Vec<usize>,
    ) {
        let opener = match kind {
            RParen | RBracket | RBrace => open.pop(),
            Newline => {
                open.clear();
                None
            }
            _ => open.last().copied(),
        };
        if kind.opens_bracket() {
            open.push(self.list.len());
        }
        self.list.push(Word {
            kind,
            text,
            range: range + self.start,
            role: Role::Unknown,
            is_declaration: false,
            is_in_type: is_type,
            opener,
        });
    }

    /// `Newline` past the end.
    pub(crate) fn kind(&self, index: usize) -> SyntaxKind {
        self.list.get(index).map_or(Newline, |word| word.kind)
    }

    /// `Newline` at the start.
    pub(crate) fn kind_before(&self, index: usize) -> SyntaxKind {
        self.kind(index.wrapping_sub(1))
    }

    pub(crate) fn before(&self, index: usize) -> Option<&Word<'db>> {
        self.list.get(index.wrapping_sub(1))
    }

    pub(crate) fn starts_statement(&self, index: usize) -> bool {
        matches!(self.kind_before(index), Newline | Semicolon)
    }

    /// The first word of the statement that a word at `index` would be part of.
    pub(crate) fn statement_start(&self, index: usize) -> usize {
        (0..=index)
            .rfind(|&at| self.starts_statement(at))
            .unwrap_or(0)
    }

    /// The opening bracket that a word at `index` would be inside.
    pub(crate) fn enclosing(&self, index: usize) -> Option<usize> {
        let previous = self.before(index)?;
        match previous.kind {
            kind if kind.opens_bracket() => Some(index - 1),
            kind if kind.closes_bracket() => self.list[previous.opener?].opener,
            _ => previous.opener,
        }
    }

    /// How many commas stand directly inside the bracket at `opener`, before `index`.
    pub(crate) fn commas(&self, opener: usize, index: usize) -> usize {
        let inside = self.list[opener..index].iter();
        inside
            .filter(|word| word.kind == Comma && word.opener == Some(opener))
            .count()
    }

    /// The bracket that closes the one at `opener`, or else the end of its line.
    pub(crate) fn closer(&self, opener: usize) -> usize {
        let ends = |&at: &usize| match self.kind(at) {
            Newline => true,
            kind => kind.closes_bracket() && self.list[at].opener == Some(opener),
        };
        (opener + 1..).find(ends).unwrap_or(opener)
    }

    /// The first word of each argument in the bracket at `opener`.
    pub(crate) fn arguments(&self, opener: usize) -> impl Iterator<Item = usize> {
        (opener + 1..self.closer(opener)).filter(move |&at| self.starts_argument(opener, at))
    }

    pub(crate) fn starts_argument(&self, opener: usize, index: usize) -> bool {
        let is_comma = |word: &Word| word.kind == Comma && word.opener == Some(opener);
        index == opener + 1 || self.before(index).is_some_and(is_comma)
    }

    /// The name of the argument that a word at `index` would be part of, in the bracket at `opener`.
    pub(crate) fn keyword_of(&self, opener: usize, index: usize) -> Option<&Word<'db>> {
        let first = (opener + 1..=index).rfind(|&at| self.starts_argument(opener, at))?;
        self.list
            .get(first)
            .filter(|word| word.role == Role::Keyword)
    }

    /// Whether the bracket at `opener` declares type parameters.
    pub(crate) fn is_generic_list(&self, opener: usize) -> bool {
        let keyword = self.list.get(opener.wrapping_sub(2));
        self.kind(opener) == LBracket
            && keyword.is_some_and(|word| match word.kind {
                DefKw | ClassKw => true,
                _ => word.text == "type" && opener == 2 && self.kind(1) == Ident,
            })
    }

    pub(crate) fn is_parameter_list(&self, opener: usize) -> bool {
        let name_end = match self.before(opener) {
            Some(word) if word.kind == RBracket => word.opener.unwrap_or(opener),
            _ => opener,
        };
        self.kind(opener) == LParen && self.kind(name_end.wrapping_sub(2)) == DefKw
    }

    /// Whether the bracket at `opener` is that of `rev_diff(f)`, `grad(f)` or their kin.
    pub(crate) fn is_transform(&self, opener: usize) -> bool {
        let is_form = |word: &Word| match word.text {
            "fwd_diff" | "rev_diff" => true,
            "custom_fwd" | "custom_rev" => word.role == Role::Decorator,
            text => Intrinsic::named(text, self.dialect).is_some_and(|it| it.form().is_some()),
        };
        self.kind(opener) == LParen && self.before(opener).is_some_and(is_form)
    }

    /// Whether a word at `index` would be the `f` of `rev_diff(f)`.
    pub(crate) fn is_transform_operand(&self, index: usize) -> bool {
        self.is_transform(index.wrapping_sub(1))
    }

    /// The word `wrt`, if a word at `index` would be one of the names after it.
    pub(crate) fn wrt_before(&self, index: usize) -> Option<usize> {
        let value = match self.kind_before(index) {
            LParen | LBracket | Comma => self.enclosing(index)?,
            _ => index,
        };
        let keyword = self.list.get(value.checked_sub(2)?)?;
        let is_wrt = keyword.role == Role::Keyword && keyword.text == "wrt";
        (is_wrt && self.is_transform(keyword.opener?)).then_some(value - 2)
    }

    /// Whether a word at `index` would be part of a type.
    pub(crate) fn is_type_position(&self, index: usize) -> bool {
        let opener = self.enclosing(index);
        match self.kind_before(index) {
            _ if opener.is_some_and(|opener| self.list[opener].is_in_type) => true,
            Arrow => true,
            Dot => self.list[index - 1].is_in_type,
            Eq => opener.is_none() && self.list[0].text == "type" && self.kind(1) == Ident,
            Colon => match opener {
                Some(opener) => self.is_parameter_list(opener) || self.is_generic_list(opener),
                None => self.kind_before(index - 1) == Ident && self.starts_statement(index - 2),
            },
            _ => false,
        }
    }

    /// How many words start before `offset`.
    pub(crate) fn count_before(&self, offset: TextSize) -> usize {
        (self.list).partition_point(|word| word.range.start() < offset)
    }

    /// The name that a cursor at `offset` is in, or touches.
    pub(crate) fn name_at(&self, offset: TextSize) -> Option<usize> {
        let next = self.count_before(offset);
        [next, next.wrapping_sub(1)].into_iter().find(|&index| {
            self.kind(index) == Ident && self.list[index].range.contains_inclusive(offset)
        })
    }

    /// The word that starts at one of the item's own offsets.
    fn starting_at(&self, offset: TextSize) -> Option<usize> {
        let index = self.count_before(offset + self.start);
        (self.list.get(index)?.range.start() == offset + self.start).then_some(index)
    }
}

/// The class that a method is written in.
pub(crate) fn class_of(db: &dyn Db, method: Item) -> Option<Item> {
    let Decl::Function(function) = method.decl(db) else {
        return None;
    };
    function.class.as_ref()?;
    let earlier = method.file(db).items(db)[..method.position(db)].iter();
    earlier
        .copied()
        .rfind(|item| matches!(item.decl(db), Decl::Class(_)))
}

/// Whether a cursor at the chunk's `offset`, after the start of `method`, is back in its class's block.
fn has_left(db: &dyn Db, class: Item, method: Item, offset: TextSize) -> bool {
    let (chunk, range) = (&method.syntax(db).chunk, method.syntax(db).range());
    let [first, last, cursor] =
        [range.start(), range.end(), offset].map(|at| chunk.position(at, Encoding::Utf8));
    let block = class.syntax(db).node().and_then(|node| node.child(Block));
    let mut starts = block
        .into_iter()
        .flat_map(Node::children)
        .map(|it| it.range().start());
    starts.any(|start| range.end() < start && start <= offset)
        || cursor.line > last.line && cursor.column <= first.column
}
