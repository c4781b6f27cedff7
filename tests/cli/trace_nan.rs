//! `lsp-cli run --trace-nan`

use crate::support::{Outcome, Project};

const ROOT: &str = "\
def root(x: float) -> float:
    return 2 * sqrt(x - 1)

slope = grad(root)
ahead = fwd_diff(root)
";

fn trace(program: &str, words: &str) -> Outcome {
    let file = words.split(' ').next().unwrap();
    let args = Vec::from_iter(["run", "--trace-nan"].into_iter().chain(words.split(' ')));
    Project::new(&[(file, program)]).run(&args)
}

#[track_caller]
fn expect(program: &str, words: &str, status: i32, parts: &[&str]) {
    let outcome = trace(program, words);
    assert_eq!(outcome.status, status, "{outcome:?}");
    for part in parts {
        assert!(outcome.stderr.contains(part), "no `{part}` in {outcome:?}");
    }
}

#[test]
fn the_manual_shows_what_an_infinite_adjoint_prints() {
    let Outcome {
        status,
        stdout,
        stderr,
    } = trace(ROOT, "root.loma slope x=1");
    let shown = format!("root.loma slope x=1 --trace-nan\n{stderr}{stdout}```");
    assert!(
        include_str!("../../docs/cli.md").contains(&shown),
        "{shown}"
    );
    assert_eq!(status, 1);
}

#[test]
fn the_sweep_is_named() {
    let primal = "f.loma:2:16: `sqrt(-1.0)` gives nan, in the primal";
    expect(ROOT, "f.loma root x=0", 1, &[primal]);
    expect(ROOT, "f.loma slope x=0", 1, &[primal]);
    expect(
        ROOT,
        r#"f.loma ahead x={"val":1,"dval":1}"#,
        1,
        &["tangent of `sqrt`", "reaches `return.dval`"],
    );
    let ruled = format!(
        "{ROOT}
@custom_fwd(root)
def rule(x: Diff[float]) -> Diff[float]:
    return Diff(root(x.val), 2 / root(x.val) * x.dval)
"
    );
    expect(
        &ruled,
        "f.loma slope x=1",
        1,
        &["f.loma:9:", "`2.0 / 0.0` gives inf, in a custom rule"],
    );
}

#[test]
fn an_origin_survives_memory_and_the_tape() {
    let program = "\
def f(v : In[Array[float]], out : Out[Array[float]]):
    i : int = 0
    t : float = 1.0
    while (i < 3, max_iter := 3):
        t = t * log(v[i])
        out[i] = t - t
        i = i + 1

d_f = rev_diff(f)
";
    let origin = "f.py:5:17: `log(0.0)` gives -inf, in the primal";
    expect(
        program,
        "f.py f v=[2,0,3] out=[0,0,0]",
        1,
        &[origin, "then at f.py:6:", "reaches `out[1]`"],
    );
    let squared = program.replace("t - t", "t * t");
    expect(
        &squared,
        "f.py d_f v=[2,0,3] out=[1,1,1]",
        1,
        &[origin, "reaches `_dv["],
    );
}

#[test]
fn constants_and_library_code_are_traced_to_the_users_line() {
    let program = "def main():\n    print(inf)\n    print(log(0.0))\n";
    expect(
        program,
        "f.loma main",
        1,
        &["inf\n-inf\n", "f.loma:3:11: `log(0.0)`", "it is printed"],
    );
    let program = "def f[N: Size](v: Vec[N]) -> float:\n    return norm(v)\n";
    expect(
        program,
        "f.loma f v=[1e30]",
        1,
        &["f.loma:2:12: `1e+30 * 1e+30` gives inf"],
    );
}

#[test]
fn what_is_harmless_is_passed_over() {
    let program = "\
def guarded(x: float) -> float:
    return 1 / x if x != 0 else 0.0

def least(x: float) -> float:
    return min(inf, x) + norm(normalize([x, x]))

def soft(x: float) -> float:
    return 1 / (1 + exp(-x))

def later(x: float) -> float:
    return soft(x) + log(x)

def endless(x: float) -> float:
    return x + inf

d_guarded = grad(guarded)
d_least = grad(least)
";
    for words in ["guarded x=0", "d_guarded x=0", "least x=0", "d_least x=0"] {
        let outcome = trace(program, &format!("f.loma {words}"));
        let quiet = "note: no NaN or infinity reaches an output\n";
        assert_eq!((outcome.status, &*outcome.stderr), (0, quiet), "{words}");
    }
    expect(ROOT, r#"f.loma ahead x={"val":1,"dval":0}"#, 0, &["no NaN"]);
    expect(
        program,
        "f.loma soft x=-1000",
        0,
        &["warning: f.loma:8:21: `exp(1000.0)` gives inf"],
    );
    expect(
        program,
        "f.loma later x=-1000",
        1,
        &["error: f.loma:11:22: `log(-1000.0)`"],
    );
    expect(
        program,
        "f.loma soft x=NaN",
        0,
        &["the argument `x` is nan already"],
    );
    expect(
        program,
        "f.loma endless x=1",
        0,
        &["`return` is inf, which comes from a constant"],
    );
    expect(program, "f.loma endless x=-Infinity", 1, &["gives nan"]);
}

#[test]
fn a_sum_of_adjoints_over_trips_is_placed_at_its_term() {
    let program = "\
def f(x: float, n: int) -> float:
    y = 0.0
    for i in range(n):
        y += 1e38 * sin(x + i * 1e-3)
    return y
slope = grad(f)
";
    let parts = ["error: f.loma:4:", "gives inf, in a sum of adjoints"];
    expect(program, "f.loma slope x=0 n=9", 1, &parts);
}
