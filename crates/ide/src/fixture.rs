//! What the features' tests share. In a fixture, `$0` is the cursor.

use expect_test::Expect;
use ladera_hir::{Database, File, Link, Name, TextRange, TextSize};

use crate::{Catalog, Export};

pub(crate) const PROGRAM: &str = "\
# A spring between two particles.
class Spring:
    k : float  # Newtons a metre.
    ends : Array[int, 2]

# The energy of one spring.
@simd
def energy(x : In[Array[float]], s : In[Spring], total : Out[float]):
    i : int = thread_id()
    # How far it is stretched.
    d : Diff[float] = make__dfloat(x[s.ends[i]], i)
    atomic_add(total, (i + 1) * s.k * d.val)

d_energy = rev_diff(energy)

def stiffness(s : In[Spring], scale : In[float]) -> float:
    return s.k * scale

def stiffer(s : In[_dSpring]) -> Diff[Spring]:
    s.k.val = 2.0 * s.k.val
    return s

d_stiffness = rev_diff(stiffness)
";

/// A program of the full dialect. It imports the first of [`MODULES`].
pub(crate) const FULL_PROGRAM: &str = r#""""A chain of springs."""
import geometry
from geometry import Spring, length as size

GRAVITY = 9.81  # Metres a second squared.
type Points[N: Size] = Array[float, N, 3]

class Pair[T: Real]:
    """Two numbers."""
    first: T
    second: T = 0.0

    def scaled(self, by: T) -> Pair[T]:
        """Both, times `by`."""
        return Pair(self.first * by, second=self.second * by)

    def __add__(self, other: Pair[T]) -> Pair[T]:
        return Pair(self.first + other.first, self.second + other.second)

def energy[T: Real, N: Size](x: Array[T, N, 3], s: Spring, damping: T = 0.5) -> T:
    """Of the whole chain."""
    total = 0.0
    for i in range(N - 1):
        total += s.k * (norm(x[i + 1] - x[i]) - s.rest) ** 2
    return total * damping + GRAVITY * sum(p.y for p in x)

forces = grad(energy, wrt=x)

def settle(points: Points[4], rate: float):
    spring = geometry.Spring(k=2.0, rest=size(points[0]))
    def shrink(v: float):
        return v * rate
    twice = lambda u: shrink(shrink(u))
    pair = Pair(1.0).scaled(by=rate) + Pair(rate)
    heights = [twice(p.y) for p in points]
    return energy(points, spring, damping=heights[0] + pair.first)
"#;

/// The modules beside it. The last imports it.
const MODULES: [(&str, &str); 3] = [
    (
        "geometry",
        "\"\"\"Shapes.\"\"\"\nclass Spring:\n    k: float  # Newtons a metre.\n    rest: float\n\ndef length(v: Vec[3]) -> float:\n    return norm(v)\n\ndef _hidden():\n    pass\n\nSIDES = 4\n",
    ),
    (
        "util.noise",
        "def jitter(x: float) -> float:\n    return x\n\nclass Seed:\n    value: int\n",
    ),
    (
        "user",
        "import test\nfrom test import energy as cost\nfrom geometry import Spring\n\ndef both(x: Mat[2, 3], s: Spring) -> float:\n    return cost(x, s=s, damping=1.0) + test.energy(x, s) * s.k\n",
    ),
];

pub(crate) struct Fixture {
    pub(crate) db: Database,
    pub(crate) file: File,
    pub(crate) text: String,
    pub(crate) cursor: TextSize,
    modules: Vec<(Name, File)>,
}

impl Fixture {
    pub(crate) fn new(marked: &str) -> Self {
        Fixture::named("test.py", marked)
    }

    pub(crate) fn full(marked: &str) -> Self {
        let mut f = Fixture::named("test.loma", marked);
        f.modules = MODULES
            .map(|(name, text)| {
                (
                    name.into(),
                    File::new(&mut f.db, &format!("{name}.loma"), text),
                )
            })
            .into();
        f.modules.push(("test".into(), f.file));
        for &(_, file) in &f.modules {
            let imported = file.imported_modules(&f.db);
            let found = f.modules.iter().filter(|(name, _)| imported.contains(name));
            file.link(
                &mut f.db,
                found
                    .map(|(name, it)| (name.clone(), Link::File(*it)))
                    .collect(),
            );
        }
        f
    }

    fn named(path: &str, marked: &str) -> Self {
        let (mut db, text) = (Database::new(), marked.replace("$0", ""));
        let cursor = TextSize::new(marked.find("$0").unwrap_or(0) as u32);
        let file = File::new(&mut db, path, &text);
        Fixture {
            db,
            file,
            text,
            cursor,
            modules: Vec::new(),
        }
    }

    /// A fixture of the same dialect.
    pub(crate) fn with_text(&self, text: &str) -> Self {
        if self.modules.is_empty() {
            Fixture::new(text)
        } else {
            Fixture::full(text)
        }
    }

    /// [`PROGRAM`] with a cursor. A `snippet` that it lacks is added at its end.
    pub(crate) fn at(snippet: &str) -> Self {
        Fixture::new(&marked(PROGRAM, snippet))
    }

    /// The same for [`FULL_PROGRAM`].
    pub(crate) fn full_at(snippet: &str) -> Self {
        Fixture::full(&marked(FULL_PROGRAM, snippet))
    }

    pub(crate) fn files(&self) -> Vec<File> {
        self.modules.iter().map(|&(_, file)| file).collect()
    }

    pub(crate) fn whole(&self) -> TextRange {
        TextRange::up_to(TextSize::of(&self.text))
    }

    /// The first line of `range`, with the range in angle quotes.
    pub(crate) fn show(&self, file: File, range: TextRange) -> String {
        let text = file.document(&self.db).to_string();
        let before = text[..range.start().into()].rsplit('\n').next().unwrap();
        let after = text[range.end().into()..].split('\n').next().unwrap();
        let path = (file != self.file).then(|| format!("{}: ", file.path(&self.db)));
        format!(
            "{}{}‹{}›{after}",
            path.unwrap_or_default(),
            before.trim_start(),
            &text[range]
        )
    }
}

impl Catalog for Fixture {
    fn modules(&self) -> Vec<Name> {
        self.modules
            .iter()
            .take(2)
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn members(&self, module: &str) -> Vec<Export> {
        let file = self.modules.iter().find(|(name, _)| name == module);
        let entries = file
            .into_iter()
            .flat_map(|&(_, file)| crate::outline(&self.db, file));
        entries
            .map(|it| Export {
                module: module.into(),
                name: it.name,
                kind: it.kind,
            })
            .collect()
    }

    fn search(&self, prefix: &str, limit: usize) -> Vec<Export> {
        let all = self
            .modules()
            .into_iter()
            .flat_map(|module| self.members(&module));
        all.filter(|it| it.name.starts_with(prefix))
            .take(limit)
            .collect()
    }
}

fn marked(program: &str, snippet: &str) -> String {
    let plain = snippet.replace("$0", "");
    match program.contains(&plain) {
        true => program.replacen(&plain, snippet, 1),
        false => format!("{program}{snippet}"),
    }
}

/// Shows what `answer` says at each snippet of [`Fixture::at`].
pub(crate) fn check_each(snippets: &[&str], answer: impl Fn(&Fixture) -> String, expected: Expect) {
    check_each_in(Fixture::at, snippets, answer, expected);
}

pub(crate) fn check_each_in(
    fixture: fn(&str) -> Fixture,
    snippets: &[&str],
    answer: impl Fn(&Fixture) -> String,
    expected: Expect,
) {
    let mut all = String::new();
    for snippet in snippets {
        all += &format!("{}\n", snippet.replace('\r', "␍").replace('\n', "⏎"));
        for line in answer(&fixture(snippet)).lines() {
            all += format!("    {line}").trim_end();
            all += "\n";
        }
    }
    expected.assert_eq(&all);
}
