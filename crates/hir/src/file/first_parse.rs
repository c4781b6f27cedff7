//! Parsing a file when it is first looked into. Most of the modules that a file leads to never are.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use ladera_syntax::{Document, MAX_FILE_SIZE};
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

/// A thread pays off for this many bytes.
const LEAST_PART: usize = 32 << 10;

#[derive(Debug, Default)]
pub struct Source {
    /// Empty once it is parsed.
    text: Mutex<String>,
    parsed: OnceLock<Parsed>,
    /// Whether the text may hold a custom rule.
    spells_rule: OnceLock<bool>,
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
        self.with_unparsed(db, skim)?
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

/// The document, and each chunk's items.
fn lower(text: &str, dialect: Dialect) -> (Document, Vec<Vec<Lowered>>) {
    let document = Document::parse(text);
    let items = document
        .chunks()
        .iter()
        .map(|it| lower_chunk(it, dialect))
        .collect();
    (document, items)
}

fn lower_in_parts(
    text: &str,
    dialect: Dialect,
    most_parts: usize,
) -> (Document, Vec<Vec<Lowered>>) {
    let starts = |part: usize, parts: usize| match part {
        0 => 0,
        _ => next_definition(text, text.len() * part / parts),
    };
    let parts = in_parallel(most_parts, |part, parts| {
        let range = starts(part, parts)..starts(part + 1, parts);
        (
            range.end,
            lower(text.get(range).unwrap_or_default(), dialect),
        )
    });
    let (mut document, mut items) = (Document::default(), Vec::new());
    let mut append = |(part, lowered)| {
        document.append(part);
        items.extend(lowered);
    };
    let mut start = 0;
    for part in parts {
        match part {
            Some((end, part)) if end >= start && (end == text.len() || is_sound(&part.0)) => {
                append(part);
                start = end;
            }
            _ => break,
        }
    }
    append(lower(&text[start..], dialect));
    (document, items)
}

/// It reads no item back, since the query that happens to run it would then depend on them all.
fn parse(db: &dyn Db, file: File, text: &str, is_frozen: bool) -> Parsed {
    let durability = if is_frozen {
        Durability::NEVER_CHANGE
    } else {
        Durability::LOW
    };
    let (document, lowered) = match text.len() / LEAST_PART {
        parts @ 2.. if text.len() <= MAX_FILE_SIZE => lower_in_parts(text, file.dialect(db), parts),
        _ => lower(text, file.dialect(db)),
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
        assert_eq!(
            &lower_in_parts(&text, Dialect::Full, 3).0,
            file.document(&db),
            "{text}"
        );
        assert_eq!(skimmed, file.imported_modules(&db), "{text}");
    }
}
