//! `lsp-cli gradcheck`

use crate::support::{Outcome, Project};

const CUBE: &str = "\
def cube(x: float) -> float:
    return x * x * x

@custom_fwd(cube)
def rule(x: Diff[float]) -> Diff[float]:
    return Diff(cube(x.val), 2 * x.val * x.val * x.dval)
";

fn gradcheck(program: &str, words: &str) -> Outcome {
    let file = words.split(' ').next().unwrap();
    let args = Vec::from_iter(["gradcheck"].into_iter().chain(words.split(' ')));
    Project::new(&[(file, program)]).run(&args)
}

/// The output, with each run of white space as one space, holds each of `parts`.
#[track_caller]
fn expect(program: &str, words: &str, status: i32, parts: &[&str]) -> String {
    let outcome = gradcheck(program, words);
    let all = format!("{}{}", outcome.stdout, outcome.stderr);
    let text = Vec::from_iter(all.split_whitespace()).join(" ");
    assert_eq!(outcome.status, status, "{all}");
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{all}");
    }
    text
}

/// A function `f` of one float.
fn formula(body: &str) -> String {
    format!("def f(x: float) -> float:\n    return {body}\n")
}

#[test]
fn the_manual_shows_what_a_wrong_rule_prints() {
    let outcome = gradcheck(CUBE, "cube.loma cube x=2");
    let shown = format!(
        "$ lsp-cli gradcheck cube.loma cube x=2\n{}```",
        outcome.stdout
    );
    assert!(
        include_str!("../../docs/cli.md").contains(&shown),
        "{shown}"
    );
    assert_eq!(outcome.status, 1);
}

#[test]
fn floats_and_literals_are_doubles() {
    // In `float`, these two literals would not differ by 1e-7.
    expect(
        &formula("x * ((0.1 - 0.0999999) * 1e7)"),
        "f.loma f x=3",
        0,
        &["x 3 1 1 1 ok"],
    );
}

#[test]
fn roughness_is_told_from_an_error() {
    for (body, x, parts) in [
        ("abs(x)", "0", &["x 0 0 0 -1 | 1 kink", "f.loma:2:12"][..]),
        ("max(x, 0)", "1e-9", &["1 1 1 ok"]),
        (
            "1.0 if x == 1 else x * x",
            "1",
            &["0 0 2 kink", "special case"],
        ),
        ("x + floor(x)", "2", &["- jump", "f.loma:2:16"]),
        ("sqrt(x)", "0", &["inf inf - edge"]),
        ("log(x)", "1e-30", &["1e30 1e30 1e30 ok"]),
        ("sin(x) ** 2 + cos(x) ** 2 - 1", "0.3", &[" ok"]),
        ("(x + 1e14) - 1e14", "0.3", &["unsure"]),
        ("1e12 + sin(x)", "0.3", &["unsure"]),
        ("x + 1e-9 * sin(1e9 * x)", "0.3", &["unsure"]),
        ("float(int(x))", "0.3", &["0 0 0 ok", "by `x` is zero here"]),
        (
            "x * stop_gradient(x)",
            "3",
            &["3 3 6 intended", "`stop_gradient` (f.loma:2:16)"],
        ),
    ] {
        expect(&formula(body), &format!("f.loma f x={x}"), 0, parts);
    }
}

#[test]
fn a_slope_that_ints_or_comparisons_lose_is_blamed_on_them() {
    expect(
        &formula("int(x * 1e9) / 1e9"),
        "f.loma f x=0.3",
        1,
        &["through an int at f.loma:2:12"],
    );
    let bisection = "\
def root(a: float) -> float:
    low, high = 0.0, 10.0
    for i in range(60):
        middle = (low + high) / 2
        if middle * middle < a:
            low = middle
        else:
            high = middle
    return low

@custom_fwd(root)
def rule(a: Diff[float]) -> Diff[float]:
    return Diff(root(a.val), 0.5 * a.dval / root(a.val))
";
    let bare = bisection.split("@").next().unwrap();
    expect(
        bare,
        "f.loma root a=2",
        1,
        &["through a comparison at f.loma:5:"],
    );
    expect(bisection, "f.loma root a=2", 0, &["0.3535534 ok"]);
    expect(
        &bisection.replace("0.5 *", "0.6 *"),
        "f.loma root a=2",
        1,
        &["`rule` (f.loma:12)"],
    );
}

#[test]
fn the_wrong_rule_is_named() {
    let program = |forward: &str, reverse: &str| {
        format!(
            "\
def square(x: float) -> float:
    return x * x

@custom_fwd(square)
def ahead(x: Diff[float]) -> Diff[float]:
    return Diff(square(x.val), {forward})

@custom_rev(square)
def back(x: float, _dx: Out[float], _dreturn: float):
    _dx += {reverse}

{CUBE}
def f(x: float) -> float:
    return square(x) + abs(x - 1) + 0 * stop_gradient(x)

def both(x: float) -> float:
    return square(x) + cube(x)
"
        )
    };
    let (forward, reverse) = ("2 * x.val * x.dval", "2 * x * _dreturn");
    expect(&program(forward, reverse), "f.loma f", 0, &["ok"]);
    for (forward, reverse, words, blamed) in [
        (
            "2.001 * x.val * x.dval",
            reverse,
            "f x=3",
            "the forward rule `ahead` (f.loma:5).",
        ),
        (
            forward,
            "2 * x",
            "square x=3",
            ": the reverse rule `back` (f.loma:9).",
        ),
        (
            forward,
            "2 * abs(x) * _dreturn",
            "f",
            ": the reverse rule `back`",
        ),
        (forward, "x * _dreturn", "f x=1", "x nearby"),
        (forward, reverse, "both x=3", "Wrong for `cube`"),
        (
            forward,
            "2 * x * x / x * _dreturn",
            "f x=0",
            "Not finite for `square`",
        ),
    ] {
        expect(
            &program(forward, reverse),
            &format!("f.loma {words}"),
            1,
            &[blamed],
        );
    }
    let two = ["Wrong for `cube`", "Wrong for `square`"];
    expect(
        &program(forward, "x * _dreturn"),
        "f.loma both x=3",
        1,
        &two,
    );
    let clipping = program(forward, "clamp(2 * x * _dreturn, -1, 1)");
    expect(
        &clipping,
        "f.loma f x=3",
        0,
        &["intended", "as clipping does"],
    );
}

#[test]
fn a_reverse_rule_alone_and_a_surrogate_rule_are_no_errors() {
    let program = "\
def rounded(x: float) -> float:
    return round(x)

@custom_rev(rounded)
def straight(x: float, _dx: Out[float], _dreturn: float):
    _dx += _dreturn
";
    expect(
        program,
        "f.loma rounded x=2.25",
        0,
        &[
            "no forward mode",
            "x 2.25 - 1 0 intended",
            "flat between steps",
        ],
    );
}

#[test]
fn every_kind_of_parameter_is_checked() {
    let program = "\
class Ball:
    id: int
    at: Vec[2]

def step[N: Size](balls: InOut[Array[Ball, N]], pair: tuple[float, bool], kept: InOut[float], out: Out[Vec[N]]):
    print(pair)
    for i in range(N):
        balls[i].at *= pair[0] * kept
        out[i] = norm(balls[i].at)
    kept *= 2

d_step = rev_diff(step, wrt=(balls, pair))
dd_step = fwd_diff(d_step)

def ramp(x: float, n: int, scale: Array[float, n]) -> Array[float, n]:
    return [log(x - i) * scale[i] for i in range(n)]
";
    let balls = r#"balls=[{"id":1,"at":[1,2]},{"id":2,"at":[3,4]}]"#;
    let text = expect(
        program,
        &format!("f.loma d_step {balls}"),
        0,
        &[
            "of `step`",
            "balls[1].at[0] 3 ",
            "pair[0]",
            "seed 0: pair, kept.",
        ],
    );
    assert!(
        !text.contains("by kept") && !text.contains("True") && !text.contains("False"),
        "{text}"
    );
    expect(program, &format!("f.loma step {balls}"), 0, &["by kept"]);
    let words = format!("f.loma dd_step {balls} _d{balls}");
    expect(program, &words, 0, &["of `d_step`", "by _dballs", "by out"]);
    expect(
        program,
        "f.loma ramp x=1.5",
        0,
        &["n=3", "not finite: 1 of the outputs"],
    );
    expect(
        program,
        "f.loma ramp x=-1 scale=[1]",
        1,
        &["gives NaN", "--trace-nan"],
    );
    expect(
        program,
        "f.loma ramp x=5 scale=[1,NaN]",
        0,
        &["not finite: 1 of the inputs"],
    );
}

const CLASSIC: &str = "\
def wave(x : In[float]) -> float:
    return sin(x) * x

def pick(v : In[Array[float]], k : In[int]) -> float:
    return v[k] * v[k]

@simd
def squares(v : In[Array[float]], out : Out[Array[float]]):
    out[thread_id()] = v[thread_id()] * v[thread_id()]

d_wave = fwd_diff(wave)
r_wave = rev_diff(wave)
d_pick = rev_diff(pick)
d_squares = rev_diff(squares)
";

#[test]
fn a_whole_file_is_checked_as_far_as_can_be() {
    expect(
        CLASSIC,
        "f.py",
        0,
        &[
            "d_wave (line 11), r_wave (line 12): the derivative of `wave`",
            "d_pick (line 13): not checked: `pick` needs `v` (an array of unknown length), `k` (an int",
            "`--work N`",
            "2 derivatives checked, 0 with a mismatch, 2 not checked",
        ],
    );
    let program = format!(
        "{CUBE}
def main(k: float):
    print(grad(cube)(k), hessian(lambda v: v.x * v.y)([k, k]), grad(lambda x: k * x)(k))
"
    );
    expect(
        &program,
        "f.loma",
        1,
        &[
            "cube (line 1), grad(cube) (line 9)",
            "of `grad(lambda)`",
            "3 derivatives checked, 2 with a mismatch, 1 not",
        ],
    );
}

#[test]
fn kernels_are_checked_on_each_target() {
    for target in ["interp", "c", "simd"] {
        let words = format!("f.py d_squares v=[3] out=[7] --work 1 --target {target}");
        expect(CLASSIC, &words, 0, &["v[0] 3 6 6 6 ok"]);
    }
}

#[test]
fn one_wrong_element_of_many_is_found_in_a_few_rows() {
    let program = "\
def total[N: Size](x: Vec[N]) -> float:
    return sum(x * x)

@custom_rev(total)
def rule[N: Size](x: Vec[N], _dx: Out[Vec[N]], _dreturn: float):
    for i in range(N):
        _dx[i] += (1 if i == 123 else 2) * x[i] * _dreturn
";
    let text = expect(
        program,
        "f.loma total N=500",
        1,
        &["by x (500 floats)", "direction 2", "`rule`"],
    );
    assert_eq!(text.matches("x[").count(), 4);
}

#[test]
fn the_seed_decides_the_inputs() {
    let [first, again, other] =
        [1, 1, 2].map(|seed| gradcheck(CLASSIC, &format!("f.py wave --seed {seed}")).stdout);
    assert_eq!(first, again);
    assert_ne!(first.replace("seed 1", "seed 2"), other);
}

#[test]
fn bad_input_names_its_cause_and_sets_the_status() {
    for (words, status, message) in [
        ("f.py wav", 2, "did you mean `wave`?"),
        ("f.py x=1", 2, "name the function"),
        ("f.py pick v=[1]", 2, "`pick` needs `k`"),
        (
            "f.py r_wave _dreturn=1",
            2,
            "`wave` has no parameter `_dreturn`",
        ),
        ("f.py wave --work 2", 2, "takes no `--work`"),
        ("f.py pick v=[1] k=1", 1, "index 1 is out of range"),
    ] {
        expect(CLASSIC, words, status, &[message]);
    }
    expect(&formula("x"), "f.loma", 2, &["has no derivative"]);
    expect(
        &formula("log(-x * x)"),
        "f.loma f",
        2,
        &["other values than were invented for x"],
    );
    expect(&formula("y"), "f.loma f", 1, &["has 1 error"]);
}

#[test]
fn a_tiny_function_of_a_tiny_input_is_judged() {
    let program = |factor: &str| {
        let rule = format!("return Diff(f(x.val), {factor} * f(x.val) / x.val * x.dval)");
        let rule =
            format!("@custom_fwd(f)\ndef rule(x: Diff[float]) -> Diff[float]:\n    {rule}\n");
        formula("1e-21 * (3e-10 / x) ** 6") + &rule
    };
    expect(
        &program("-6"),
        "f.loma f x=3e-10",
        0,
        &["-2e-11 -2e-11 -2e-11 ok"],
    );
    expect(&program("-5"), "f.loma f x=3e-10", 1, &["-2e-11 MISMATCH"]);
}

#[test]
fn a_forward_rule_must_give_the_value_too() {
    let program = CUBE.replace("cube(x.val), 2", "x.val, 3");
    let cause = "The `val` of the forward rule `rule` (cube.loma:5) is not the value of `cube`.";
    expect(&program, "cube.loma cube x=2", 1, &[cause]);
}
