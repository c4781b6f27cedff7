//! Completion: variables, functions, fields, types, keywords and snippets, with those of the
//! expected type first.

mod context;

use ladera_hir::{Database, Db, File, Item, Namespace, TextRange, TextSize, names_from};
use ladera_syntax::SyntaxKind::{LBracket, LParen, Newline};
use ladera_typeck::{Callee, Intrinsic, Ty, find_callee, infer, signature};
use rustc_hash::FxHashSet;

use self::context::{Context, Place};
use crate::builtins::BUILTINS;
use crate::docs::{Docs, docs};
use crate::outline::Match;
use crate::symbol::Symbol;
use crate::words::{Role, Words};

/// The most functions or classes in one list. The editor asks again as the user types.
const MAX_DEFINITIONS: usize = 100;
/// How many names are searched for scattered letters. Prefixes are found among any number.
const MAX_SEARCHED: usize = 2000;

/// A label, and the text for editors that have snippets.
type Template = (&'static str, &'static str);

const TOP_LEVEL: &[Template] = &[
    (
        "def",
        "def ${1:name}(${2:x} : In[${3:float}]) -> ${4:float}:\n\t$0",
    ),
    ("class", "class ${1:Name}:\n\t${2:field} : ${3:float}"),
    (
        "@simd",
        "@simd\ndef ${1:name}(${2:x} : In[Array[float]], ${3:y} : Out[Array[float]]):\n\ti : int = thread_id()\n\t$0",
    ),
];
const DERIVATIVES: &[Template] = &[
    ("fwd_diff", "d_${1:f} = fwd_diff(${1:f})"),
    ("rev_diff", "d_${1:f} = rev_diff(${1:f})"),
];
const STATEMENTS: &[Template] = &[
    ("return", "return $0"),
    ("if", "if ${1:condition}:\n\t$0"),
    ("elif", "elif ${1:condition}:\n\t$0"),
    ("else", "else:\n\t$0"),
    (
        "while",
        "while (${1:condition}, max_iter := ${2:100}):\n\t$0",
    ),
];
const OPERATORS: &[Template] = &[("and", "and $0"), ("or", "or $0")];

/// Among equally good completions, earlier kinds come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CompletionKind {
    Field,
    Variable,
    Keyword,
    Type,
    Class,
    Function,
    Intrinsic,
    /// Of use only with its snippet.
    Snippet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    /// A type or a signature.
    pub detail: Option<String>,
    pub docs: Docs,
    /// What to insert instead of the label, with `$1`, `${2:text}` and `$0` as the cursor's stops.
    pub snippet: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completions {
    /// The word that a completion replaces.
    pub range: TextRange,
    /// The best first.
    pub items: Vec<Completion>,
    /// Whether typing more may bring names that were left out.
    pub is_incomplete: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Near,
    Other,
}

struct Completer<'a> {
    words: &'a Words<'a>,
    context: &'a Context,
    typed: &'a str,
    found: Vec<((bool, Fit, CompletionKind), Completion)>,
    is_incomplete: bool,
}

pub fn completions(db: &dyn Db, file: File, offset: TextSize) -> Option<Completions> {
    let Some(words) = Words::at(db, file, offset) else {
        // An empty file has no item to look at, and takes what a blank line does.
        let mut blank = Database::new();
        let file = File::new(&mut blank, "", "\n");
        return completions(&blank, file, offset);
    };
    let context = Context::at(&words, offset)?;
    let typed = TextRange::new(context.word.start(), offset) - words.start;
    let typed = ladera_hir::name(words.item.text(db, typed));
    let mut completer = Completer {
        words: &words,
        context: &context,
        typed: &typed,
        found: Vec::new(),
        is_incomplete: false,
    };
    completer.fill();
    completer.found.sort_by_key(|&(rank, _)| rank);
    Some(Completions {
        range: context.word,
        items: completer.found.into_iter().map(|(_, it)| it).collect(),
        is_incomplete: completer.is_incomplete,
    })
}

impl Completer<'_> {
    fn fill(&mut self) {
        match self.context.place {
            Place::TopLevel => {
                self.templates(TOP_LEVEL, CompletionKind::Keyword);
                self.templates(DERIVATIVES, CompletionKind::Snippet);
            }
            Place::Decorator => self.builtins(Role::Decorator, CompletionKind::Keyword),
            Place::Transform => self.builtins(Role::Function, CompletionKind::Intrinsic),
            Place::MaxIter => self.builtins(Role::MaxIter, CompletionKind::Keyword),
            Place::TransformOperand => self.functions(),
            Place::Direction => self.builtins(Role::Type, CompletionKind::Type),
            Place::Type => {
                self.builtins(Role::Type, CompletionKind::Type);
                for (name, class) in self.definitions(Namespace::Classes) {
                    self.add(
                        &name,
                        CompletionKind::Class,
                        Symbol::Class(class),
                        &Ty::Error,
                    );
                }
            }
            Place::Field => self.fields(),
            Place::Operator => self.templates(OPERATORS, CompletionKind::Keyword),
            place @ (Place::Statement | Place::Operand) => {
                self.variables();
                self.functions();
                if place == Place::Statement {
                    self.templates(STATEMENTS, CompletionKind::Keyword);
                }
            }
        }
    }

    fn push(&mut self, label: &str, kind: CompletionKind, ty: &Ty) -> Option<&mut Completion> {
        let is_scattered =
            Match::of(self.typed, label.trim_start_matches('@'))? == Match::Scattered;
        let fit = match &self.context.expected {
            expected if expected == ty && *ty != Ty::Error => Fit::Exact,
            expected if expected.is_number() && ty.is_number() => Fit::Near,
            // A field or an element of it may fit.
            _ if kind <= CompletionKind::Variable
                && matches!(ty, Ty::Struct(_) | Ty::Array(_))
                && self.context.expected != Ty::Error =>
            {
                Fit::Near
            }
            _ => Fit::Other,
        };
        let completion = Completion {
            label: label.into(),
            kind,
            detail: (*ty != Ty::Error).then(|| ty.display_in(self.words.db, self.words.dialect)),
            docs: Docs::default(),
            snippet: None,
        };
        self.found.push(((is_scattered, fit, kind), completion));
        self.found.last_mut().map(|(_, completion)| completion)
    }

    fn add(
        &mut self,
        label: &str,
        kind: CompletionKind,
        symbol: Symbol,
        ty: &Ty,
    ) -> Option<&mut Completion> {
        let db = self.words.db;
        let completion = self.push(label, kind, ty)?;
        completion.docs = docs(db, symbol);
        Some(completion)
    }

    fn has_brackets_already(&self) -> bool {
        let next = self.context.index + usize::from(!self.context.word.is_empty());
        let next = self.words.list.get(next);
        next.is_some_and(|next| matches!(next.kind, LParen | LBracket))
    }

    fn templates(&mut self, templates: &[Template], kind: CompletionKind) {
        let next = self.context.index + usize::from(!self.context.word.is_empty());
        // With more on its line, a keyword is being mended rather than begun.
        let ends_line = self.words.kind(next) == Newline || self.context.word.is_empty();
        for &(label, snippet) in templates {
            if let Some(completion) = self.push(label, kind, &Ty::Error) {
                completion.snippet =
                    (ends_line || kind == CompletionKind::Snippet).then(|| snippet.into());
            }
        }
    }

    fn builtins(&mut self, role: Role, kind: CompletionKind) {
        let (place, has_brackets) = (self.context.place, self.has_brackets_already());
        for builtin in BUILTINS.iter().filter(|builtin| builtin.role == role) {
            let name = builtin.name;
            if matches!(name, "In" | "Out") == (place == Place::Direction)
                && let Some(completion) = self.add(name, kind, Symbol::Builtin(builtin), &Ty::Error)
            {
                completion.snippet = match role {
                    _ if has_brackets => None,
                    Role::Type if builtin.form != name => Some(format!("{name}[$1]")),
                    Role::Function => Some(format!("{name}($1)")),
                    Role::MaxIter => Some(format!("{name} := ${{1:100}}")),
                    _ => None,
                };
            }
        }
    }

    fn fields(&mut self) {
        let Some(owner) = self.words.owner(self.context.index) else {
            return;
        };
        for (number, field) in owner.fields(self.words.db).into_iter().enumerate() {
            let symbol = Symbol::Field(owner.class, number);
            self.add(&field.name, CompletionKind::Field, symbol, &field.ty);
        }
    }

    /// The variables that earlier statements declare, the latest first.
    fn variables(&mut self) {
        let Words {
            db, item, start, ..
        } = *self.words;
        let first = self.words.statement_start(self.context.index);
        let first = self.words.list.get(first).map(|word| word.range.start());
        let cursor = self.context.word.start();
        let limit = first.map_or(cursor, |first| first.min(cursor));
        let mut seen = FxHashSet::default();
        for (id, local) in item.body(db).locals().rev() {
            if local.ident.range.end() + start <= limit && seen.insert(&local.ident.name) {
                let (symbol, ty) = (Symbol::Local(item, id), infer(db, item).local_ty(id));
                self.add(&local.ident.name, CompletionKind::Variable, symbol, ty);
            }
        }
    }

    fn functions(&mut self) {
        let Words {
            db, item, dialect, ..
        } = *self.words;
        let (place, file) = (self.context.place, item.file(db));
        let is_call = place != Place::TransformOperand;
        let defined = self.definitions(Namespace::Functions).into_iter();
        let defined = defined.filter(|&(_, other)| other != item);
        let intrinsics = Intrinsic::all(dialect)
            .iter()
            .copied()
            .filter(|&intrinsic| {
                is_call && (intrinsic != Intrinsic::ThreadId || signature(db, item).is_simd)
            });
        let callees = defined.map(|(_, other)| Callee::Function(other));
        for callee in callees.chain(intrinsics.map(Callee::Intrinsic)) {
            let (name, signature) = (callee.name(db), callee.signature(db, dialect));
            let is_hidden = signature.is_simd || find_callee(db, file, name) != Some(callee);
            if (is_call && is_hidden) || (place == Place::Operand && signature.result == Ty::Void) {
                continue;
            }
            let kind = match callee {
                Callee::Function(_) => CompletionKind::Function,
                Callee::Class(_) => CompletionKind::Class,
                Callee::Intrinsic(_) => CompletionKind::Intrinsic,
            };
            let needs_brackets = is_call && !self.has_brackets_already();
            if let Some(completion) =
                self.add(name, kind, Symbol::Function(callee), &signature.result)
            {
                let inside = if signature.params.is_empty() {
                    ""
                } else {
                    "$1"
                };
                completion.detail = Some(signature.display(db, "", dialect));
                completion.snippet = needs_brackets.then(|| format!("{name}({inside})"));
            }
        }
    }

    /// The definitions that match what is typed, those that start with it first.
    fn definitions(&mut self, namespace: Namespace) -> Vec<(String, Item)> {
        let (db, typed) = (self.words.db, self.typed);
        let from = |start| names_from(db, self.words.item.file(db), namespace, start);
        let prefixed = from(typed).take_while(|(name, _)| name.starts_with(typed));
        let scattered = (from("").take(if typed.is_empty() { 0 } else { MAX_SEARCHED }))
            .filter(|(name, _)| Match::of(typed, name) == Some(Match::Scattered));
        let mut matches = prefixed.chain(scattered);
        let found = matches.by_ref().take(MAX_DEFINITIONS);
        let found = found.map(|(name, item)| (name.into(), item)).collect();
        self.is_incomplete |= matches.next().is_some() || from("").nth(MAX_SEARCHED).is_some();
        found
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::completions;
    use crate::fixture::{Fixture, check_each};

    /// Shows the first few completions, as their snippets where they have one.
    fn check(snippets: &[&str], expected: Expect) {
        let answer = |f: &Fixture| {
            let items = completions(&f.db, f.file, f.cursor).map_or_else(Vec::new, |it| it.items);
            let texts = items.into_iter().map(|it| it.snippet.unwrap_or(it.label));
            let texts = texts.map(|text| text.lines().next().unwrap().to_owned());
            texts.take(6).collect::<Vec<_>>().join(" | ")
        };
        check_each(snippets, answer, expected);
    }

    #[test]
    fn fields_follow_any_chain() {
        check(
            &[
                "def f(a : In[Array[_dSpring]]):\n    a[0].$0",
                "def f(a : In[Array[_dSpring]]):\n    if sin((stiffer(a[0])).k.$0\n        a[0].k.val = 1.0",
                "def f(s : In[Spring]):\n    y = = s.e$0 + 1",
                "def f(s : In[Spring], a : Out[Array[int, 2]]):\n    a = s.$0",
                "def f(x : In[float]):\n    x = x.$0",
            ],
            expect![[r#"
                def f(a : In[Array[_dSpring]]):⏎    a[0].$0
                    k | ends
                def f(a : In[Array[_dSpring]]):⏎    if sin((stiffer(a[0])).k.$0⏎        a[0].k.val = 1.0
                    val | dval
                def f(s : In[Spring]):⏎    y = = s.e$0 + 1
                    ends
                def f(s : In[Spring], a : Out[Array[int, 2]]):⏎    a = s.$0
                    ends | k
                def f(x : In[float]):⏎    x = x.$0
            "#]],
        );
    }

    #[test]
    fn the_expected_type_comes_first() {
        let header =
            "def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:\n    ";
        let lines = [
            "stiffness($0",
            "stiffness(s, $0)",
            "a[$0]",
            "return $0",
            "y : Diff[float] = $0",
            "x = x * s$0",
            "x = s$0in(x)",
        ];
        let snippets = lines.map(|line| format!("{header}{line}"));
        check(
            &snippets.each_ref().map(String::as_str),
            expect![[r#"
                def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    stiffness($0
                    s | a | x | n | stiffer($1) | stiffness($1)
                def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    stiffness(s, $0)
                    x | stiffness($1) | sin($1) | cos($1) | sqrt($1) | exp($1)
                def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    a[$0]
                    n | float2int($1) | a | x | s | stiffness($1)
                def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    return $0
                    n | float2int($1) | a | x | s | stiffness($1)
                def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    y : Diff[float] = $0
                    make__dfloat($1) | a | s | x | n | stiffer($1)
                def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    x = x * s$0
                    stiffness($1) | sin($1) | sqrt($1) | s | stiffer($1) | cos($1)
                def f(s : In[Spring], n : In[int], x : In[float], a : In[Array[float]]) -> int:⏎    x = s$0in(x)
                    stiffness | sin | sqrt | s | stiffer | cos
            "#]],
        );
    }

    #[test]
    fn each_place_has_its_own_words() {
        check(
            &[
                "\nde$0 ",
                "\n@$0",
                "g = $0",
                "g = rev_diff(e$0",
                "def f(x : $0",
                "def f(x : In[$0]",
                "def f() -> Sp$0",
                "class C:\n    x : Array[$0",
                "def f():\n    w$0",
                "def f(n : In[int]):\n    $0",
                "def f():\n    while (1, $0",
                "def f(x : In[int]):\n    if x a$0",
                "def f($0",
                "def f():\n    # s$0",
                "def f():\n    x = 1.$0",
                "def f():\n    if 1:$0",
            ],
            expect![[r#"
                ⏎de$0 
                    def ${1:name}(${2:x} : In[${3:float}]) -> ${4:float}:
                ⏎@$0
                    simd | openMpi
                g = $0
                    fwd_diff($1) | rev_diff($1)
                g = rev_diff(e$0
                    energy | d_energy | d_stiffness | stiffer | stiffness
                def f(x : $0
                    In[$1] | Out[$1]
                def f(x : In[$0]
                    float | int | Array[$1] | Diff[$1] | Spring
                def f() -> Sp$0
                    Spring
                class C:⏎    x : Array[$0
                    float | int | Array[$1] | Diff[$1] | C | Spring
                def f():⏎    w$0
                    while (${1:condition}, max_iter := ${2:100}): | pow($1)
                def f(n : In[int]):⏎    $0
                    n | return $0 | if ${1:condition}: | elif ${1:condition}: | else: | while (${1:condition}, max_iter := ${2:100}):
                def f():⏎    while (1, $0
                    max_iter := ${1:100}
                def f(x : In[int]):⏎    if x a$0
                    and $0
                def f($0
                def f():⏎    # s$0
                def f():⏎    x = 1.$0
                def f():⏎    if 1:$0
            "#]],
        );
    }

    #[test]
    fn a_long_list_is_cut_short_and_says_so() {
        let functions: String = (0..300)
            .map(|n| format!("def f{n}():\n    sin(1.0)\n"))
            .collect();
        for (typed, count, is_incomplete) in [("f", 103, true), ("f299", 1, false)] {
            let f = Fixture::new(&format!("{functions}def g():\n    {typed}$0"));
            let found = completions(&f.db, f.file, f.cursor).unwrap();
            assert_eq!(
                (found.items.len().min(103), found.is_incomplete),
                (count, is_incomplete)
            );
        }
    }
}
