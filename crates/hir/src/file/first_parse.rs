//! Parsing a file when it is first looked into. Most of the modules that a file leads to never are.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use ladera_syntax::{Chunk, Document, MAX_FILE_SIZE};
use rustc_hash::FxHashMap;
use salsa::{Durability, Setter};

use super::{Layout, Parsed};
use crate::levels::Levels;
use crate::links::Links;
use crate::lower::{Lowered, lower_chunk, lower_imports};
use crate::scope::{Definitions, Scope};
use crate::summaries::Summaries;
use crate::threads::in_parallel;
use crate::{Db, Dialect, File, Item, Name};

/// A thread takes this many bytes at a time, and pays off for two such parts.
const PART: usize = 16 << 10;

#[derive(Debug, Default)]
pub struct Source {
    /// Empty once it is parsed.
    text: Mutex<String>,
    parsed: OnceLock<Parsed>,
    /// Whether the text may hold a custom rule.
    spells_rule: OnceLock<bool>,
    /// See [`File::skim_imports`].
    imports: OnceLock<Option<Vec<Name>>>,
    is_frozen: bool,
    /// Only if it is frozen.
    definitions: OnceLock<FxHashMap<Name, Definitions>>,
    /// They are here since no edit sets this field, so that a query can write them.
    summaries: Summaries,
}

impl Source {
    pub(super) fn new(text: &str) -> Self {
        Source {
            text: Mutex::new(text.into()),
            ..Source::default()
        }
    }

    fn text(&self) -> MutexGuard<'_, String> {
        self.text.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl File {
    pub(crate) fn parsed(self, db: &dyn Db) -> Parsed {
        let source = self.source(db);
        source.parsed.get().copied().unwrap_or_else(|| {
            let mut text = source.text();
            let parsed = *source
                .parsed
                .get_or_init(|| parse(db, self, &text, source.is_frozen));
            *text = String::new();
            parsed
        })
    }

    /// What each name means, if that can never change.
    pub(crate) fn frozen_definitions(self, db: &dyn Db) -> Option<&FxHashMap<Name, Definitions>> {
        let source = self.source(db);
        let all = || self.scope(db).all_definitions(db);
        (source.is_frozen).then(|| source.definitions.get_or_init(all))
    }

    pub(crate) fn summaries(self, db: &dyn Db) -> &Summaries {
        &self.source(db).summaries
    }

    pub(crate) fn is_parsed(self, db: &dyn Db) -> bool {
        self.source(db).parsed.get().is_some()
    }

    pub(super) fn with_unparsed<T>(self, db: &dyn Db, read: impl FnOnce(&str) -> T) -> Option<T> {
        let text = self.source(db).text();
        (!self.is_parsed(db)).then(|| read(&text))
    }

    /// The whole text, without parsing it.
    pub fn text(self, db: &dyn Db) -> String {
        let unparsed = self.with_unparsed(db, str::to_owned);
        unparsed.unwrap_or_else(|| self.document(db).to_string())
    }

    /// False if the file is not parsed yet, and no identifier in it can hold `name`.
    pub fn may_spell(self, db: &dyn Db, name: &str) -> bool {
        let is_spelled = self.with_unparsed(db, |text| spells(text, name));
        is_spelled.unwrap_or(true)
    }

    /// False if it has no custom rule. This parses nothing.
    pub fn may_hold_rules(self, db: &dyn Db) -> bool {
        let known = &self.source(db).spells_rule;
        let unparsed =
            self.with_unparsed(db, |text| *known.get_or_init(|| spells(text, "custom_")));
        unparsed.unwrap_or_else(|| !self.parsed(db).rules(db).is_empty())
    }

    pub(crate) fn freeze(self, db: &mut dyn Db) {
        const NEVER: Durability = Durability::NEVER_CHANGE;
        let (dialect, modules) = (self.dialect(db), self.modules(db).clone());
        let source = Source {
            is_frozen: true,
            ..self.set_source(db).to(Source::default())
        };
        self.set_source(db).with_durability(NEVER).to(source);
        self.set_dialect(db).with_durability(NEVER).to(dialect);
        self.set_modules(db).with_durability(NEVER).to(modules);
    }

    /// The imported modules, if they can be told from the start of a text that is not parsed yet.
    pub(crate) fn skim_imports(self, db: &dyn Db) -> Option<Vec<Name>> {
        let skim = |text: &str| {
            if !text.contains("import") {
                return Some(Vec::new());
            }
            // The first search is much the faster.
            let mut end = next_definition(text, 0);
            if text[end..].contains("import") {
                end = next_definition(text, text.rfind("import")?);
            }
            let head = Some(Document::parse(&text[..end])).filter(is_sound)?;
            let chunks = head
                .chunks()
                .iter()
                .filter(|chunk| chunk.text().contains("import"));
            let imports = chunks.flat_map(lower_imports);
            Some(imports.map(|import| import.module.name).collect())
        };
        let known = &self.source(db).imports;
        self.with_unparsed(db, |text| known.get_or_init(|| skim(text)).clone())?
    }
}

fn spells(text: &str, name: &str) -> bool {
    let normalises_to_it = |line: &str| !line.is_ascii() && crate::name(line).contains(name);
    text.contains(name) || !text.is_ascii() && text.lines().any(normalises_to_it)
}

/// The start of the first line after `from` that opens a definition, or the end. If what comes before
/// [`is_sound`], the two sides parse apart as they do together.
fn next_definition(text: &str, from: usize) -> usize {
    let mut start = text[..text.floor_char_boundary(from)]
        .rfind('\n')
        .map_or(0, |at| at + 1);
    let mut may_follow = false;
    for line in text[start..].split_inclusive('\n') {
        if may_follow
            && ["def ", "class ", "@"]
                .iter()
                .any(|it| line.starts_with(it))
        {
            break;
        }
        may_follow = !line.starts_with('@') && !line.trim_end().ends_with('\\');
        start += line.len();
    }
    start
}

fn is_sound(document: &Document) -> bool {
    document
        .chunks()
        .iter()
        .all(|chunk| chunk.errors().is_empty())
}

/// A document, and each chunk's items.
type Part = (Document, Vec<Vec<Lowered>>);

fn lower(text: &str, dialect: Dialect, keeps_trees: bool) -> Part {
    let mut document = Document::parse(text);
    let taken = (!keeps_trees).then(|| document.take_trees());
    let lower = |(index, chunk): (usize, &Arc<Chunk>)| {
        let root = (taken.as_ref()).map_or_else(|| chunk.root(), |trees| trees[index].root());
        lower_chunk(chunk, root, dialect)
    };
    let items = document.chunks().iter().enumerate().map(lower).collect();
    (document, items)
}

fn lower_in_parts(text: &str, count: usize, lower: impl Fn(&str) -> Part + Sync) -> Part {
    let mut starts = vec![0];
    for part in 1..=count {
        let (last, from) = (starts[starts.len() - 1], text.len() / count * part);
        starts.extend(
            (last < from)
                .then(|| next_definition(text, from))
                .filter(|&at| last < at && at < text.len()),
        );
    }
    starts.push(text.len());
    let work = |part: usize| {
        (
            starts[part + 1],
            lower(&text[starts[part]..starts[part + 1]]),
        )
    };
    let parts = in_parallel(count.div_ceil(2), starts.len() - 1, || work);
    let (mut document, mut items) = (Document::default(), Vec::new());
    let mut append = |(part, lowered)| {
        document.append(part);
        items.extend(lowered);
    };
    let mut start = 0;
    for part in parts {
        match part {
            Some((end, part)) if end == text.len() || is_sound(&part.0) => {
                append(part);
                start = end;
            }
            _ => break,
        }
    }
    append(lower(&text[start..]));
    (document, items)
}

/// It reads no item back, since the query that happens to run it would then depend on them all.
fn parse(db: &dyn Db, file: File, text: &str, is_frozen: bool) -> Parsed {
    let durability = if is_frozen {
        Durability::NEVER_CHANGE
    } else {
        Durability::LOW
    };
    // A check reads no tree after this, and their memory serves the next file.
    let dialect = file.dialect(db);
    let lower = |text: &str| lower(text, dialect, !is_frozen);
    let (document, lowered) = match text.len() / PART {
        count @ 4.. if text.len() <= MAX_FILE_SIZE => lower_in_parts(text, count, lower),
        _ => lower(text),
    };
    let calls = (lowered.iter().flatten()).map(|item| (item.decl.name(), &item.called_names[..]));
    let levels = Levels::of(calls);
    let (mut layout, mut scope) = (Layout::default(), Scope::default());
    let mut rules = Vec::new();
    for (chunk, lowered) in (0..).zip(lowered) {
        for new in lowered {
            let slot = layout.items.len() as u32;
            let (namespace, names) = (new.decl.namespace(), new.decl.defined_names());
            let is_rule = new.decl.rule().is_some();
            let item = Item::of(db, file, slot, new, durability);
            scope.insert(item, namespace, names);
            rules.extend(is_rule.then_some(item));
            layout.items.push(item);
            layout.chunks.push(chunk);
            layout.slots.push(slot);
            layout.positions.push(slot);
        }
    }
    let links = Links::new(levels, &layout.items);
    Parsed::builder(document, layout, scope, links, rules)
        .durability(durability)
        .new(db)
}

#[test]
fn shortcuts_find_what_a_whole_parse_does() {
    const LINES: [&str; 16] = [
        "import a\n",
        "from b import (c,\n",
        "from d import e; import f\r\n",
        "def g():\n    return 1\n",
        "def h():\n",
        "class C:\n    x: int\n",
        "    import i\n",
        "@simd\n",
        "# import é\n",
        "\"\"\"\n",
        "\n",
        "\n",
        ")\n",
        "x = 1 \\\n",
        "return x\n",
        "if x:\n    pass\n",
    ];
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..3000 {
        let text: String = (0..random.usize(..8))
            .filter_map(|_| random.choice(LINES))
            .collect();
        let mut db = crate::Database::new();
        let file = File::new(&mut db, "a.loma", &text);
        let skimmed = file.imported_modules(&db);
        let (in_parts, _) = lower_in_parts(&text, 3, |text| lower(text, Dialect::Full, false));
        in_parts.chunks().iter().for_each(|chunk| _ = chunk.root());
        assert_eq!(&in_parts, file.document(&db), "{text}");
        assert_eq!(skimmed, file.imported_modules(&db), "{text}");
    }
}
