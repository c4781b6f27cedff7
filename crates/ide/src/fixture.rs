//! What the features' tests share. In a fixture, `$0` is the cursor.

use expect_test::Expect;
use ladera_hir::{Database, File, TextRange, TextSize};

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

pub(crate) struct Fixture {
    pub(crate) db: Database,
    pub(crate) file: File,
    pub(crate) text: String,
    pub(crate) cursor: TextSize,
}

impl Fixture {
    pub(crate) fn new(marked: &str) -> Self {
        let (mut db, text) = (Database::new(), marked.replace("$0", ""));
        let cursor = TextSize::new(marked.find("$0").unwrap_or(0) as u32);
        let file = File::new(&mut db, "test.py", &text);
        Fixture {
            db,
            file,
            text,
            cursor,
        }
    }

    /// [`PROGRAM`] with a cursor. A `snippet` that it lacks is added at its end.
    pub(crate) fn at(snippet: &str) -> Self {
        let plain = snippet.replace("$0", "");
        Fixture::new(&match PROGRAM.contains(&plain) {
            true => PROGRAM.replacen(&plain, snippet, 1),
            false => format!("{PROGRAM}{snippet}"),
        })
    }

    pub(crate) fn whole(&self) -> TextRange {
        TextRange::up_to(TextSize::of(&self.text))
    }

    /// The first line of `range`, with the range in angle quotes.
    pub(crate) fn show(&self, range: TextRange) -> String {
        let before = self.text[..range.start().into()]
            .rsplit('\n')
            .next()
            .unwrap();
        let after = self.text[range.end().into()..].split('\n').next().unwrap();
        format!("{}‹{}›{after}", before.trim_start(), &self.text[range])
    }
}

/// Shows what `answer` says at each snippet of [`Fixture::at`].
pub(crate) fn check_each(snippets: &[&str], answer: impl Fn(&Fixture) -> String, expected: Expect) {
    let mut all = String::new();
    for snippet in snippets {
        all += &format!("{}\n", snippet.replace('\r', "␍").replace('\n', "⏎"));
        for line in answer(&Fixture::at(snippet)).lines() {
            all += format!("    {line}").trim_end();
            all += "\n";
        }
    }
    expected.assert_eq(&all);
}
