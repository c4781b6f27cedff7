//! Users' names as valid, distinct C identifiers.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

type Words = LazyLock<FxHashSet<&'static str>>;

static C_KEYWORDS: Words = LazyLock::new(|| {
    words(
        "alignas alignof asm auto bool break case char const constexpr continue default do double \
         else enum extern false float for goto if inline int long nullptr register restrict return \
         short signed sizeof static static_assert struct switch thread_local true typedef typeof \
         typeof_unqual union unsigned void volatile while",
    )
});

static CPP_KEYWORDS: Words = LazyLock::new(|| {
    words(
        "and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield \
         compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export \
         friend mutable namespace new noexcept not not_eq operator or or_eq private protected \
         public reinterpret_cast requires static_cast template this throw try typeid typename \
         using virtual wchar_t xor xor_eq",
    )
});

/// What C++'s versions of the C headers add to the global scope.
const CPP_GLOBALS: [&str; 3] = ["std", "lerp", "nullptr_t"];

/// The macros without arguments of the common C headers.
static MACROS: Words = LazyLock::new(|| words(include_str!("names/macros.txt")));

/// What the ISO C headers and the core POSIX ones declare, GNU extensions included.
static LIBRARY: Words = LazyLock::new(|| words(include_str!("names/library.txt")));

/// Ours, and those of the threading libraries that built code loads.
const RESERVED_PREFIXES: [&str; 6] = ["lm_", "LM_", "omp_", "GOMP_", "kmp_", "pthread_"];

pub(crate) const LAST_ERROR: &str = "loma_last_error";

fn words(text: &'static str) -> FxHashSet<&'static str> {
    text.split_whitespace().collect()
}

/// A list's `sinf` also stands for `sinf32`, `sinf64x` and so on.
fn is_listed(list: &Words, name: &str) -> bool {
    list.contains(name)
        || ["32", "64", "128", "32x", "64x"]
            .iter()
            .filter_map(|width| name.strip_suffix(width))
            .any(|stem| stem.ends_with('f') && list.contains(stem))
}

fn is_reserved_in_any_c_scope(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        [] | [b'0'..=b'9', ..] | [b'_', b'_' | b'A'..=b'Z', ..]
    ) || name.starts_with("LM_")
        || C_KEYWORDS.contains(name)
        || is_listed(&MACROS, name)
}

/// For a field or a parameter.
pub(crate) fn is_reserved_member(name: &str) -> bool {
    is_reserved_in_any_c_scope(name) || CPP_KEYWORDS.contains(name)
}

/// For an export, which would otherwise take the place of the C library's own function.
pub(crate) fn is_reserved_symbol(name: &str) -> bool {
    is_reserved_in_any_c_scope(name)
        || name == LAST_ERROR
        || is_listed(&LIBRARY, name)
        || RESERVED_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

/// For anything that a header declares to both C and C++.
pub(crate) fn is_reserved_global(name: &str) -> bool {
    is_reserved_symbol(name) || CPP_KEYWORDS.contains(name) || CPP_GLOBALS.contains(&name)
}

/// The identifiers that are taken in one C scope.
#[derive(Default)]
pub(crate) struct Scope {
    taken: FxHashSet<String>,
}

impl Scope {
    pub(crate) fn contains(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// Every name that is free is kept. The others then get `loma_` in front until they are.
    pub(crate) fn declare<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a str>,
        is_reserved: fn(&str) -> bool,
    ) -> Vec<String> {
        let mut claim = |name: &String| !is_reserved(name) && self.taken.insert(name.clone());
        let mut names: Vec<String> = names.into_iter().map(identifier).collect();
        let kept: Vec<bool> = names.iter().map(&mut claim).collect();
        for (name, mut is_claimed) in names.iter_mut().zip(kept) {
            while !is_claimed {
                name.insert_str(0, "loma_");
                is_claimed = claim(name);
            }
        }
        names
    }
}

/// C takes the letters outside ASCII that Python does.
fn identifier(name: &str) -> String {
    name.replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), "_")
}
