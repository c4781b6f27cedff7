//! The database's inputs, and the edits that change them.
//!
//! Each item is an input of its own, and an edit sets only the fields that it changed. Everything
//! starts at high durability, and a body drops to low once it is edited, so after a keystroke salsa
//! confirms each other item's results without looking at their dependencies.

use std::path::Path;
use std::sync::Arc;

use ladera_syntax::{Chunk, Document, Encoding};
use rustc_hash::FxHashMap;
use salsa::{Durability, Setter};

use crate::lower::{Lowered, lower_chunk};
use crate::{Body, Db, Decl, Diagnostic, Extension, Name, TextRange, TextSize};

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

/// A source file.
#[salsa::input(constructor = from_parts)]
#[derive(Debug)]
pub struct File {
    /// The name that messages give the file.
    #[returns(deref)]
    pub path: String,
    #[returns(copy)]
    pub dialect: Dialect,
    /// The top-level statements, in source order.
    #[returns(deref)]
    pub items: Vec<Item>,
    /// For each item, the index of its chunk in the document. Every chunk has an item.
    #[returns(deref)]
    item_chunks: Vec<usize>,
    /// The text. It changes with every edit, so a query that reads it runs again each time.
    pub document: Document,
    /// Removed items. Salsa never frees an input, so they are used again.
    spare_items: Vec<Item>,
}

/// A top-level statement: a function, a derivative, a class or something else.
#[salsa::input]
#[derive(Debug)]
pub struct Item {
    #[returns(copy)]
    pub file: File,
    pub decl: Decl,
    pub body: Body,
    /// The names that the body calls, or a derivative's operand; sorted, without repeats.
    #[returns(deref)]
    pub called_names: Vec<Name>,
    pub syntax: ItemSyntax,
}

/// An item's text, and what was found in it without looking at any other item.
#[derive(Debug, PartialEq, Eq)]
pub struct ItemSyntax {
    pub chunk: Arc<Chunk>,
    pub diagnostics: Vec<Diagnostic>,
    pub extensions: Vec<Extension>,
}

/// A place as messages name it: both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

impl File {
    /// Parses `text`. The dialect follows from the extension of `path`.
    pub fn new(db: &mut dyn Db, path: &str, text: &str) -> File {
        let dialect = Dialect::of(Path::new(path));
        let file = File::builder(
            path.into(),
            dialect,
            Vec::new(),
            Vec::new(),
            Document::default(),
            Vec::new(),
        )
        .durability(Durability::HIGH)
        .document_durability(Durability::LOW)
        .new(db);
        file.edit(db, TextRange::default(), text);
        file
    }

    /// Replaces the whole text. Items at either end whose text is the same keep their results.
    pub fn set_text(self, db: &mut dyn Db, text: &str) {
        let whole = self.document(db).range();
        self.edit(db, whole, text);
    }

    /// Replaces `range`, which counts from the start of the file and lies on character boundaries.
    pub fn edit(self, db: &mut dyn Db, range: TextRange, replacement: &str) {
        let mut document = self.set_document(db).to(Document::default());
        let splice = document.edit(range, replacement);
        let chunks = document.chunks()[splice.removed.start..][..splice.inserted].to_vec();
        self.set_document(db).to(document);

        let item_chunks = self.item_chunks(db);
        let first_item = |chunk| item_chunks.partition_point(|&other| other < chunk);
        let replaced = first_item(splice.removed.start)..first_item(splice.removed.end);
        let old_items = self.items(db)[replaced.clone()].to_vec();
        let (mut new_items, mut new_chunks) = (Vec::new(), Vec::new());
        for (index, chunk) in (splice.removed.start..).zip(&chunks) {
            for lowered in lower_chunk(chunk, self.dialect(db)) {
                let item = match old_items
                    .get(new_items.len())
                    .copied()
                    .or_else(|| self.take_spare(db))
                {
                    Some(item) => item.update(db, lowered),
                    None => Item::builder(
                        self,
                        lowered.decl,
                        lowered.body,
                        lowered.called_names,
                        lowered.syntax,
                    )
                    .durability(Durability::HIGH)
                    .new(db),
                };
                new_items.push(item);
                new_chunks.push(index);
            }
        }
        if new_chunks == self.item_chunks(db)[replaced.clone()] {
            return;
        }

        let mut spare = self.set_spare_items(db).to(Vec::new());
        for &item in old_items.iter().skip(new_items.len()) {
            spare.push(item.update(db, Lowered::nothing(Arc::new(Chunk::empty()))));
        }
        self.set_spare_items(db).to(spare);
        let (items, item_chunks) = (self.items(db), self.item_chunks(db));
        let items = [&items[..replaced.start], &new_items, &items[replaced.end..]].concat();
        let later = item_chunks[replaced.end..]
            .iter()
            .map(|chunk| chunk - splice.removed.len() + splice.inserted);
        let item_chunks = item_chunks[..replaced.start]
            .iter()
            .copied()
            .chain(new_chunks)
            .chain(later)
            .collect();
        self.set_items(db).to(items);
        self.set_item_chunks(db).to(item_chunks);
    }

    fn take_spare(self, db: &mut dyn Db) -> Option<Item> {
        self.spare_items(db).last()?;
        let mut spare = self.set_spare_items(db).to(Vec::new());
        let item = spare.pop();
        self.set_spare_items(db).to(spare);
        item
    }

    /// The items whose chunks touch `range` of the file, each with the offset that its ranges count from.
    pub fn items_in(self, db: &dyn Db, range: TextRange) -> impl Iterator<Item = (Item, TextSize)> {
        let (document, item_chunks) = (self.document(db), self.item_chunks(db));
        let start =
            item_chunks.partition_point(|&chunk| Some(chunk) < document.chunk_at(range.start()));
        let end =
            item_chunks.partition_point(|&chunk| Some(chunk) <= document.chunk_at(range.end()));
        let starts = item_chunks[start..end]
            .iter()
            .map(|&chunk| document.chunk_start(chunk));
        self.items(db)[start..end].iter().copied().zip(starts)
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

#[salsa::tracked]
fn chunk_indices(db: &dyn Db, file: File) -> FxHashMap<Item, usize> {
    file.items(db)
        .iter()
        .copied()
        .zip(file.item_chunks(db).iter().copied())
        .collect()
}

/// A query of its own, so that its readers run again only if the item moves to another line.
#[salsa::tracked(returns(copy))]
fn first_line(db: &dyn Db, item: Item) -> u32 {
    let file = item.file(db);
    // Salsa may ask about a removed item while it checks an old result.
    chunk_indices(db, file)
        .get(&item)
        .map_or(0, |&chunk| file.document(db).chunk_line(chunk))
}

impl Item {
    fn update(self, db: &mut dyn Db, new: Lowered) -> Item {
        if *self.decl(db) != new.decl {
            self.set_decl(db).to(new.decl);
        }
        if *self.body(db) != new.body {
            self.set_body(db)
                .with_durability(Durability::LOW)
                .to(new.body);
        }
        if *self.called_names(db) != new.called_names {
            self.set_called_names(db)
                .with_durability(Durability::LOW)
                .to(new.called_names);
        }
        self.set_syntax(db)
            .with_durability(Durability::LOW)
            .to(new.syntax);
        self
    }

    /// The name of a function, derivative or class; empty for any other item.
    pub fn name(self, db: &dyn Db) -> &str {
        self.decl(db).ident().map_or("", |ident| &ident.name)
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

    /// The offset in the file that this item's ranges count from.
    fn start(self, db: &dyn Db) -> TextSize {
        let file = self.file(db);
        file.document(db)
            .chunk_start(chunk_indices(db, file)[&self])
    }

    /// One of this item's diagnostics, with all its ranges counted from the start of the file.
    pub fn locate(self, db: &dyn Db, diagnostic: &Diagnostic) -> Diagnostic {
        let (mut located, start) = (diagnostic.clone(), self.start(db));
        located.range += start;
        for related in &mut located.related {
            related.range += related.item.take().map_or(start, |item| item.start(db));
        }
        for edit in located.help.iter_mut().flat_map(|help| &mut help.edits) {
            edit.range += start;
        }
        located
    }
}
