//! The database's inputs, and the edits that change them.
//!
//! Each item is an input of its own, and an edit sets only the fields that it changed.

mod first_parse;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ladera_syntax::{Chunk, Document, Encoding, Node, Splice, SyntaxKind};
use salsa::{Durability, Setter};

use self::first_parse::Source;
use crate::links::{Changes, Links};
use crate::lower::{Lowered, lower_chunk};
use crate::scope::Scope;
use crate::{Body, Db, Decl, Diagnostic, Edit, Extension, Link, Name, TextRange, TextSize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Classic,
    Full,
}

impl Dialect {
    pub fn of(path: &Path) -> Self {
        if path
            .extension()
            .is_some_and(|extension| extension == "loma")
        {
            Dialect::Full
        } else {
            Dialect::Classic
        }
    }
}

/// A source file. It is parsed when it is first looked into.
#[salsa::input(constructor = from_parts)]
#[derive(Debug, PartialOrd, Ord)]
pub struct File {
    /// The name that messages give the file.
    #[returns(deref)]
    pub path: String,
    #[returns(copy)]
    pub dialect: Dialect,
    source: Source,
    /// What each imported module is. See [`File::link`].
    pub(crate) modules: BTreeMap<Name, Link>,
    /// Whether it belongs to the standard library.
    #[returns(copy)]
    pub is_library: bool,
    /// Its own part of [`crate::modules::World::edits`].
    #[returns(copy)]
    pub(crate) edits: u64,
}

/// A file's text, and what it holds.
#[salsa::input]
#[derive(Debug)]
pub(crate) struct Parsed {
    document: Document,
    layout: Layout,
    pub(crate) scope: Scope,
    pub(crate) links: Links,
    /// The custom rules, in no order.
    pub(crate) rules: Vec<Item>,
}

/// Which items a file has, and where.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    items: Vec<Item>,
    /// For each item, the index of its chunk in the document. Every chunk has an item.
    chunks: Vec<u32>,
    /// For each item, its `slot`.
    slots: Vec<u32>,
    /// For each slot, the index of its item.
    positions: Vec<u32>,
    /// Removed items. Salsa never frees an input, so they are used again.
    spare: Vec<Item>,
}

impl Layout {
    fn items_of(&self, chunks: Range<usize>) -> Range<usize> {
        let first = |chunk| self.chunks.partition_point(|&at| (at as usize) < chunk);
        first(chunks.start)..first(chunks.end)
    }
}

/// A top-level statement, or a method.
#[salsa::input]
#[derive(Debug, PartialOrd, Ord)]
pub struct Item {
    #[returns(copy)]
    pub file: File,
    /// A dense number that no other item of the file has.
    #[returns(copy)]
    slot: u32,
    pub decl: Decl,
    pub body: Body,
    /// The names that the body calls or takes as values, or a derivative's operand; sorted, without repeats.
    #[returns(deref)]
    pub called_names: Vec<Name>,
    pub syntax: ItemSyntax,
}

/// An item's text, and what was found in it without looking at any other item.
#[derive(Debug, PartialEq, Eq)]
pub struct ItemSyntax {
    pub chunk: Arc<Chunk>,
    /// Which of the chunk's statements this is.
    pub(crate) index: usize,
    /// For a method, which of its class's statements.
    pub(crate) member: Option<usize>,
    pub diagnostics: Vec<Diagnostic>,
    pub extensions: Vec<Extension>,
    /// If it is not understood, all the names that it spells.
    pub(crate) spelled: Box<[Name]>,
}

impl ItemSyntax {
    /// `None` in a chunk of nothing but comments and blank lines.
    pub fn node(&self) -> Option<Node<'_>> {
        let node = self.chunk.root().children().nth(self.index)?;
        match self.member {
            Some(member) => node.child(SyntaxKind::Block)?.children().nth(member),
            None => Some(node),
        }
    }

    /// Whether a part of it is not understood.
    pub fn has_errors(&self) -> bool {
        !self.chunk.errors().is_empty() || self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// From the item's first token to its last.
    pub fn range(&self) -> TextRange {
        let range = self.node().map(Node::range);
        self.chunk.trimmed(range.unwrap_or_default())
    }
}

/// A place as messages name it: both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

impl File {
    /// The dialect follows from the extension of `path`.
    pub fn new(db: &mut dyn Db, path: &str, text: &str) -> File {
        File::with_dialect(db, path, text, Dialect::of(Path::new(path)))
    }

    pub fn with_dialect(db: &mut dyn Db, path: &str, text: &str, dialect: Dialect) -> File {
        File::create(db, path, text, dialect, false)
    }

    pub(crate) fn create(
        db: &mut dyn Db,
        path: &str,
        text: &str,
        dialect: Dialect,
        is_library: bool,
    ) -> File {
        let file = File::builder(
            path.into(),
            dialect,
            Source::new(text),
            BTreeMap::new(),
            is_library,
            0,
        )
        .is_library_durability(Durability::NEVER_CHANGE)
        .new(db);
        file.count_edit(db);
        file
    }

    /// The text. It changes with every edit, so a query that reads it runs again each time.
    pub fn document(self, db: &dyn Db) -> &Document {
        self.parsed(db).document(db)
    }

    fn layout(self, db: &dyn Db) -> &Layout {
        self.parsed(db).layout(db)
    }

    pub(crate) fn scope(self, db: &dyn Db) -> &Scope {
        self.parsed(db).scope(db)
    }

    pub(crate) fn links(self, db: &dyn Db) -> &Links {
        self.parsed(db).links(db)
    }

    pub fn rename(self, db: &mut dyn Db, path: &str) {
        if self.path(db) != path {
            self.set_path(db).to(path.into());
        }
    }

    /// Reads the same text in another dialect.
    pub fn change_dialect(self, db: &mut dyn Db, dialect: Dialect) {
        if self.dialect(db) != dialect {
            self.set_dialect(db).to(dialect);
            if !self.is_parsed(db) {
                return self.count_edit(db);
            }
            let inserted = self.document(db).chunks().len();
            let removed = 0..inserted;
            self.lower(db, Splice { removed, inserted });
        }
    }

    /// Replaces the whole text, as the one edit that spans all that differs. Returns whether anything does.
    pub fn set_text(self, db: &mut dyn Db, text: &str) -> bool {
        if let Some(differs) = self.with_unparsed(db, |old| old != text) {
            if differs {
                self.set_source(db).to(Source::new(text));
                self.count_edit(db);
            }
            return differs;
        }
        let difference = self.document(db).difference(text);
        if let Some((range, replacement)) = difference {
            self.edit(db, range, replacement);
        }
        difference.is_some()
    }

    /// Replaces `range`, which counts from the start of the file and lies on character boundaries.
    pub fn edit(self, db: &mut dyn Db, range: TextRange, replacement: &str) {
        let parsed = self.parsed(db);
        let mut document = parsed.set_document(db).to(Document::default());
        let splice = document.edit(range, replacement);
        parsed.set_document(db).to(document);
        self.lower(db, splice);
    }

    /// Brings the items up to date with the chunks.
    fn lower(self, db: &mut dyn Db, splice: Splice) {
        let chunks = self.document(db).chunks()[splice.removed.start..][..splice.inserted].to_vec();
        let layout = self.layout(db);
        let replaced = layout.items_of(splice.removed.clone());
        let old_items = layout.items[replaced.clone()].to_vec();
        let (slot_count, spare_count) = (layout.positions.len(), layout.spare.len());
        let (mut items, mut item_chunks) = (Vec::new(), Vec::new());
        let mut changes = Changes::default();
        for (index, chunk) in (splice.removed.start as u32..).zip(&chunks) {
            for lowered in lower_chunk(chunk, chunk.root(), self.dialect(db)) {
                items.push(match items.len().checked_sub(old_items.len()) {
                    None => old_items[items.len()].update(db, lowered, &mut changes),
                    Some(extra) if extra < spare_count => self.layout(db).spare
                        [spare_count - 1 - extra]
                        .update(db, lowered, &mut changes),
                    Some(extra) => {
                        let slot = slot_count + extra - spare_count;
                        Item::create(db, self, slot as u32, lowered, &mut changes)
                    }
                });
                item_chunks.push(index);
            }
        }
        let removed = old_items.get(items.len()..).unwrap_or_default();
        for item in removed {
            item.update(db, Lowered::nothing(Arc::new(Chunk::empty())), &mut changes);
        }
        if item_chunks != self.layout(db).chunks[replaced.clone()] {
            let parsed = self.parsed(db);
            let mut layout = parsed.set_layout(db).to(Layout::default());
            let extra = items.len().saturating_sub(old_items.len());
            layout.spare.truncate(spare_count.saturating_sub(extra));
            layout.spare.extend(removed);
            let shift = (splice.inserted as u32).wrapping_sub(splice.removed.len() as u32);
            for chunk in &mut layout.chunks[replaced.end..] {
                *chunk = chunk.wrapping_add(shift);
            }
            layout.chunks.splice(replaced.clone(), item_chunks);
            let slots = items.iter().map(|item| item.slot(db));
            layout.slots.splice(replaced.clone(), slots);
            layout.items.splice(replaced.clone(), items);
            let slot_count = layout.items.len() + layout.spare.len();
            layout.positions.resize(slot_count, 0);
            for (position, &slot) in layout.slots.iter().enumerate().skip(replaced.start) {
                layout.positions[slot as usize] = position as u32;
            }
            parsed.set_layout(db).to(layout);
        }
        changes.apply(db, self);
        self.count_edit(db);
    }

    /// In source order, each class before its methods.
    pub fn items(self, db: &dyn Db) -> &[Item] {
        &self.layout(db).items
    }

    pub(crate) fn in_source_order(
        self,
        db: &dyn Db,
        items: impl IntoIterator<Item = Item>,
    ) -> Vec<Item> {
        let (mut items, positions) = (Vec::from_iter(items), &self.layout(db).positions);
        items.sort_by_cached_key(|item| positions[item.slot(db) as usize]);
        items
    }

    /// The items of the chunks with these indices, each with the offset that its ranges count from.
    pub fn items_of_chunks(
        self,
        db: &dyn Db,
        chunks: Range<usize>,
    ) -> impl Iterator<Item = (Item, TextSize)> {
        let (document, layout) = (self.document(db), self.layout(db));
        layout.items_of(chunks).map(|position| {
            let start = document.chunk_start(layout.chunks[position] as usize);
            (layout.items[position], start)
        })
    }

    /// The items whose chunks touch `range` of the file, each with the offset that its ranges count from.
    pub fn items_in(self, db: &dyn Db, range: TextRange) -> impl Iterator<Item = (Item, TextSize)> {
        self.items_of_chunks(db, self.document(db).chunks_in(range))
    }

    /// The line and column of an offset in the file.
    pub fn line_column(self, db: &dyn Db, offset: TextSize) -> LineColumn {
        let position = self.document(db).position(offset, Encoding::Characters);
        LineColumn {
            line: position.line + 1,
            column: position.column + 1,
        }
    }
}

/// A query of its own, so that its readers run again only if the item moves to another line.
#[salsa::tracked(returns(copy))]
fn first_line(db: &dyn Db, item: Item) -> u32 {
    item.file(db).document(db).chunk_line(item.chunk_index(db))
}

impl Item {
    fn of(db: &dyn Db, file: File, slot: u32, new: Lowered, durability: Durability) -> Item {
        let Lowered {
            decl,
            body,
            called_names,
            syntax,
        } = new;
        Item::builder(file, slot, decl, body, called_names, syntax)
            .durability(durability)
            .file_durability(Durability::NEVER_CHANGE)
            .slot_durability(Durability::NEVER_CHANGE)
            .new(db)
    }

    fn create(db: &dyn Db, file: File, slot: u32, new: Lowered, changes: &mut Changes) -> Item {
        let item = Item::of(db, file, slot, new, Durability::LOW);
        changes.old_decls.push((item, Decl::Other(Vec::new())));
        changes.new_calls.push(item);
        changes.edited.push(item);
        item
    }

    fn update(self, db: &mut dyn Db, new: Lowered, changes: &mut Changes) -> Item {
        let is_redeclared = *self.decl(db) != new.decl;
        if is_redeclared || *self.called_names(db) != new.called_names {
            changes.new_calls.push(self);
        }
        if is_redeclared {
            let old = self.set_decl(db).to(new.decl);
            changes.old_decls.push((self, old));
        }
        if *self.body(db) != new.body {
            self.set_body(db).to(new.body);
        }
        if *self.called_names(db) != new.called_names {
            self.set_called_names(db).to(new.called_names);
        }
        self.set_syntax(db).to(new.syntax);
        changes.edited.push(self);
        self
    }

    /// The name that it defines; empty for an import or a statement that defines none.
    pub fn name(self, db: &dyn Db) -> &str {
        self.decl(db).name()
    }

    /// The text at one of this item's ranges.
    pub fn text(self, db: &dyn Db, range: TextRange) -> &str {
        &self.syntax(db).chunk.text()[range]
    }

    /// Where one of this item's ranges starts in its file, in logarithmic time.
    pub fn line_column(self, db: &dyn Db, range: TextRange) -> LineColumn {
        let position = self
            .syntax(db)
            .chunk
            .position(range.start(), Encoding::Characters);
        LineColumn {
            line: first_line(db, self) + position.line + 1,
            column: position.column + 1,
        }
    }

    /// The edit that puts `lines` above the statement of the function's own block that holds `offset`.
    pub fn insert_above(self, db: &dyn Db, offset: TextSize, lines: &[String]) -> Option<Edit> {
        let start = self.body(db).outermost_start(offset)?;
        let new_line = self.syntax(db).chunk.new_line_at(start)?;
        Some(Edit {
            range: TextRange::empty(start),
            text: lines.join(new_line) + new_line,
        })
    }

    /// How many items come before this one in its file.
    pub fn position(self, db: &dyn Db) -> usize {
        self.file(db).layout(db).positions[self.slot(db) as usize] as usize
    }

    fn chunk_index(self, db: &dyn Db) -> usize {
        // Salsa may ask about a removed item while it checks an old result.
        let chunks = &self.file(db).layout(db).chunks;
        chunks.get(self.position(db)).map_or(0, |&at| at as usize)
    }

    /// The offset in the file that this item's ranges count from.
    pub fn start(self, db: &dyn Db) -> TextSize {
        self.file(db).document(db).chunk_start(self.chunk_index(db))
    }

    /// One of this item's diagnostics, with all its ranges counted from the start of the file.
    pub fn locate(self, db: &dyn Db, diagnostic: &Diagnostic) -> Diagnostic {
        let (mut located, start) = (diagnostic.clone(), self.start(db));
        located.range += start;
        for related in &mut located.related {
            let item = related.item.take().unwrap_or(self);
            related.range += item.start(db);
            related.file = Some(item.file(db)).filter(|&file| file != self.file(db));
        }
        let helps = located.help.iter_mut().chain(&mut located.alternatives);
        for edit in helps.flat_map(|help| &mut help.edits) {
            edit.range += start;
        }
        located
    }
}
