//! `lsp-cli show --as loma`, beyond the conformance cases.

use crate::support::Project;

/// The text of the function that `call` names checks clean, and as `shown` it gives what that call does.
#[track_caller]
fn round_trip_as(program: &str, call: &str, shown: &str) {
    let (name, words) = call.split_once(' ').unwrap();
    let run = |project: &Project, name| {
        let args = ["run", "f.loma", name, "--target", "interp"];
        let outcome = project.run(&Vec::from_iter(args.into_iter().chain(words.split(' '))));
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        outcome.stdout
    };
    let original = Project::new(&[("f.loma", program)]);
    let text = original
        .run(&["show", "f.loma", name, "--as", "loma"])
        .stdout;
    let printed = Project::new(&[("f.loma", &text)]);
    let checked = printed.run(&["check", "--deny-warnings"]);
    assert_eq!(checked.status, 0, "{text}\n{}", checked.stdout);
    assert_eq!(run(&printed, shown), run(&original, name), "{text}");
}

#[track_caller]
fn round_trip(program: &str, call: &str) {
    round_trip_as(program, call, call.split(' ').next().unwrap());
}

#[test]
fn a_parameter_may_hide_a_built_in_that_the_text_needs() {
    let program = "\
def light[N: Size](len: Vec[N], range: float, cos: float = 0.5) -> float:
    return sum(sin(cos * x / range) for x in len)
slope = grad(light, wrt=(len, range))

@simd
def wave(x: Array[float], cos: float, y: Out[Array[float]]):
    y[thread_id()] = sin(cos * x[thread_id()])
back = rev_diff(wave)

def limit(inf: float) -> float:
    return inf + 1e999
";
    round_trip(program, "slope len=[1,2] range=3 cos=2");
    round_trip(program, "light len=[1,2] range=3");
    round_trip(program, "back x=[1,2] cos=3 y=[1,2] --work 2");
    round_trip(program, "limit inf=1");
}

#[test]
fn a_function_keeps_its_name_unless_that_hides_a_needed_built_in() {
    let program = "\
def exp(x: float) -> float:
    return sigmoid(x)
def tanh(x: float) -> float:
    return x * x
";
    round_trip_as(program, "exp x=1", "exp_2");
    round_trip(program, "tanh x=3");
}

#[test]
fn constants_keep_their_precision_and_range() {
    let program = "\
def f(k: int):
    return double(float(0.1 if k > 0 else 0.7)), k + (-2147483647 - 1)
";
    round_trip(program, "f k=3");
}

#[test]
fn defaults_of_structs_and_tuples_stay() {
    let program = "\
class Pair[T]:
    a: T
    b: T
def f(x: float, p: Pair[double] = Pair(double(0.1), double(2)), q: tuple[int, float] = (3, 0.5)):
    return p.a * x, q
";
    round_trip(program, "f x=2");
}
