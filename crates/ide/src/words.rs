//! An item's tokens in a row, each name with the part that it plays.
//!
//! Roles follow from neighbouring tokens rather than from the tree's shape, so they hold in the rest
//! of a line that the parser gave up on. They depend on no other item.

use std::cell::OnceCell;

use ladera_hir::{Db, Decl, Dialect, File, Item, LocalId, Name, TextRange, TextSize, name};
use ladera_syntax::SyntaxKind::{self, *};
use ladera_syntax::{Element, Node, Token};
use ladera_typeck::{Callee, Ty, find_callee, infer};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Not a name, or one that only its spelling can explain.
    Unknown,
    Local(LocalId),
    /// Defined, called or differentiated.
    Function,
    Type,
    Field,
    Decorator,
    MaxIter,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'db> {
    pub(crate) kind: SyntaxKind,
    pub(crate) text: &'db str,
    /// Counts from the start of the file.
    pub(crate) range: TextRange,
    pub(crate) role: Role,
    pub(crate) is_declaration: bool,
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
    types: OnceCell<Vec<Ty>>,
}

impl<'db> Words<'db> {
    pub(crate) fn of(db: &'db dyn Db, item: Item) -> Self {
        let mut words = Words {
            db,
            item,
            start: item.start(db),
            list: Vec::new(),
            dialect: item.file(db).dialect(db),
            types: OnceCell::new(),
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
        let (_, (item, _)) = reached.last()?;
        Some(Words::of(db, item))
    }

    fn collect(&mut self, node: Node<'db>, is_type: bool, open: &mut Vec<usize>) {
        for element in node.elements() {
            match element {
                Element::Node(inner) => {
                    self.collect(inner, is_type || inner.kind() == Annotation, open);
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
            role: if is_type && kind == Ident {
                Role::Type
            } else {
                Role::Unknown
            },
            is_declaration: false,
            opener,
        });
    }

    fn assign_roles(&mut self) {
        let (decl, body) = (self.item.decl(self.db), self.item.body(self.db));
        // A name means its latest declaration or, above them all, its first.
        let mut visible = FxHashMap::<&str, LocalId>::default();
        for (id, local) in body.locals() {
            visible.entry(&local.ident.name).or_insert(id);
        }
        let locals = (body.locals()).map(|(id, local)| (local.ident.range, Role::Local(id)));
        let mut declared: Vec<_> = locals.collect();
        match decl {
            Decl::Class(class) => {
                declared.push((class.ident.range, Role::Type));
                declared
                    .extend((class.fields.iter()).map(|field| (field.ident.range, Role::Field)));
            }
            _ => declared.extend(decl.ident().map(|ident| (ident.range, Role::Function))),
        }
        declared.sort_unstable_by_key(|(range, _)| range.start());
        let mut declared = declared.into_iter().peekable();

        for index in 0..self.list.len() {
            let word = self.list[index];
            let own_range = word.range - self.start;
            if let Some((_, role)) = declared.next_if(|(range, _)| *range == own_range) {
                (self.list[index].role, self.list[index].is_declaration) = (role, true);
                if let Role::Local(id) = role {
                    visible.insert(&body[id].ident.name, id);
                }
            } else if word.kind == Ident && word.role == Role::Unknown {
                let local = || match word.text.is_ascii() {
                    true => visible.get(word.text),
                    false => visible.get(word.name().as_str()),
                };
                self.list[index].role = match (self.kind_before(index), self.kind(index + 1)) {
                    (Dot, _) => Role::Field,
                    (At, _) if self.starts_statement(index - 1) => Role::Decorator,
                    (_, Walrus) if word.text == "max_iter" => Role::MaxIter,
                    (_, LParen) => Role::Function,
                    _ if self.is_transform_operand(index) => Role::Function,
                    _ if self.is_type_position(index) => Role::Type,
                    _ => local().map_or(Role::Unknown, |&id| Role::Local(id)),
                };
            }
        }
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

    pub(crate) fn is_parameter_list(&self, opener: usize) -> bool {
        self.kind(opener) == LParen && self.kind(opener.wrapping_sub(2)) == DefKw
    }

    /// Whether a word at `index` would be the `f` of `rev_diff(f)`.
    pub(crate) fn is_transform_operand(&self, index: usize) -> bool {
        let transform = self.list.get(index.wrapping_sub(2));
        self.kind_before(index) == LParen
            && transform.is_some_and(|word| matches!(word.text, "fwd_diff" | "rev_diff"))
    }

    /// Whether a word at `index` would start a type.
    pub(crate) fn is_type_position(&self, index: usize) -> bool {
        match self.kind_before(index) {
            Arrow => true,
            LBracket => (self.before(index - 1)).is_some_and(|head| head.role == Role::Type),
            Colon => match self.enclosing(index) {
                Some(opener) => self.is_parameter_list(opener),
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

    /// What the bracket at `opener` passes arguments to.
    pub(crate) fn callee(&self, opener: usize) -> Option<Callee> {
        let word = self.before(opener)?;
        let is_call = self.kind(opener) == LParen && word.role == Role::Function;
        (is_call && !word.is_declaration)
            .then(|| find_callee(self.db, self.item.file(self.db), &word.name()))?
    }

    /// The type of the variable, field, element or call that ends just before `index`.
    pub(crate) fn type_before(&self, index: usize) -> &Ty {
        let types = self.types.get_or_init(|| {
            let mut types = Vec::with_capacity(self.list.len());
            for index in 0..self.list.len() {
                types.push(self.next_type(index, &types).unwrap_or(Ty::Error));
            }
            types
        });
        types.get(index.wrapping_sub(1)).unwrap_or(&Ty::Error)
    }

    fn next_type(&self, index: usize, earlier: &[Ty]) -> Option<Ty> {
        let (db, word) = (self.db, &self.list[index]);
        match (word.kind, word.role) {
            (Int, _) => Some(Ty::Int),
            (Float, _) => Some(Ty::Float),
            (_, Role::Local(local)) => Some(infer(db, self.item).local_ty(local).clone()),
            (_, Role::Field) => match earlier.get(index.checked_sub(2)?)? {
                Ty::Struct(owner) => Some(owner.field(db, &word.name())?.1),
                _ => None,
            },
            (RBracket, _) => match &earlier[word.opener?.checked_sub(1)?] {
                Ty::Array(array) => Some(array.element.clone()),
                _ => None,
            },
            (RParen, _) if self.kind_before(word.opener?) == Ident => Some(
                self.callee(word.opener?)?
                    .signature(db, self.dialect)
                    .result
                    .clone(),
            ),
            (RParen, _) => earlier.last().cloned(),
            _ => None,
        }
    }
}
