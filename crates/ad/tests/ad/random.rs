//! Random programs, in which the optimiser must keep the value, and the two modes must agree.

use fastrand::Rng;

use crate::support::*;

const ARRAYS: [&str; 3] = ["a", "b", "c"];
const CELLS: [&str; 2] = ["s", "t"];

struct Generator {
    rng: Rng,
    /// The callees so far.
    text: String,
    callees: usize,
}

impl Generator {
    fn pick(&mut self, names: &[&'static str]) -> &'static str {
        names[self.rng.usize(..names.len())]
    }

    /// Defines `v`. Indices are `i`, its mirror `j`, or 0.
    fn value(&mut self, arrays: &[&'static str], cells: &[&'static str]) -> String {
        let mut operand = |name| match self.rng.u8(..5) {
            0 => format!("{name}: f64 = neg k"),
            1 if !cells.is_empty() => format!("{name}: f64 = load {}", self.pick(cells)),
            _ => format!(
                "{name}: f64 = call get {}, {}",
                self.pick(arrays),
                self.pick(&["i", "j", "0"])
            ),
        };
        let (left, right) = (operand("l"), operand("r"));
        let (binary, unary) = (
            self.pick(&["add", "mul"]),
            self.pick(&["cos", "neg", "sin"]),
        );
        format!(
            "up: i32 = add i, 1; j: i32 = sub n, up; {left}; {right}; m: f64 = {binary} l, r; o: f64 = {unary} m; v: f64 = mul o, 0.7d\n"
        )
    }

    /// One work item, which writes its own cell of one array or adds to any, and reads the others.
    fn item(&mut self) -> String {
        let written = self.pick(&ARRAYS);
        let read: Vec<_> = ARRAYS
            .into_iter()
            .filter(|&name| name != written)
            .chain(["x"])
            .collect();
        let value = self.value(&read, &["t"]);
        let update = format!(
            "{value} own: f64 = call get {written}, i; w: f64 = mul own, v; z: f64 = sin w; call set {written}, i, z"
        );
        match self.rng.u8(..6) {
            3 => format!("parallel n (inner: i32) {{ {value} call add_to {written}, inner, v }}"),
            0 => format!("{value} call add_to {written}, 0, v; accumulate s, v"),
            1 => format!("{value} call set {written}, j, v"),
            2 => format!("for n (again: i32) {{ checkpoint {{ {update} }} }}"),
            _ => update,
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.rng.u8(1..4))
            .map(|_| self.statement(depth) + "\n")
            .collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (array, cell, value) = (
            self.pick(&ARRAYS),
            self.pick(&CELLS),
            self.value(&["a", "b", "c", "x"], &CELLS),
        );
        match self.rng.u8(..if depth == 0 { 5 } else { 12 }) {
            0 => format!("for n (i: i32) {{ {value} call set {array}, i, v }}"),
            1 => format!("for n (i: i32) {{ {value} call add_to {array}, j, v }}"),
            2 => format!("for n (i: i32) {{ {value} store {cell}, v }}"),
            3 | 4 => format!("parallel n (i: i32) {{ {} }}", self.item()),
            5 | 6 => format!("for two (trip: i32) {{ {} }}", self.block(depth - 1)),
            7 | 8 => format!("checkpoint {{ {} }}", self.block(depth - 1)),
            9 => {
                let (then, otherwise) = (self.block(depth - 1), self.block(depth - 1));
                format!(
                    "m: f64 = load {cell}; holds: bool = lt m, 0.1d; if holds {{ {then} }} {{ {otherwise} }}"
                )
            }
            kind => {
                let (body, large) = (self.block(depth - 1), self.pick(&["LARGE", ""]));
                self.callees += 1;
                let name = format!("g{}", self.callees);
                self.text += &format!(
                    "fn {name}(x: f64[?], n: i32, two: i32, k: f64, a: f64[?], b: f64[?], given: f64[?], s: f64[], t: f64[]) {{
                        {large}; c: f64[?] = alloc n; call assign c, given, n\n{body} call assign given, c, n
                     }}\n"
                );
                format!(
                    "call {name} x, n, two, k, {}, s, t",
                    if kind == 10 { "b, c, a" } else { "a, b, a" }
                )
            }
        }
    }
}

fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        text: String::new(),
        callees: 0,
    };
    let body = generator.block(3);
    format!(
        "{} fn f SUBJECT {{
            a: f64[?] = alloc n; b: f64[?] = alloc n; c: f64[?] = alloc n; s: f64[] = alloc; t: f64[] = alloc
            call assign a, x, n; call assign b, x, n; store t, k; two: i32 = sub n, 1\n{body}
            ea: f64 = call energy a, n; eb: f64 = call energy b, n; ec: f64 = call energy c, n; es: f64 = load s; et: f64 = load t
            ab: f64 = mul ea, eb; abc: f64 = add ab, ec; st: f64 = mul es, et; y: f64 = add abc, st; yield y
         }}",
        generator.text
    )
}

#[test]
fn the_modes_agree() {
    for seed in 0..8 {
        let text = program(seed);
        let at = |modes| evaluate(&resolve(&slope(&text, modes)), 3, 0.0).0;
        assert!(
            is_close(at(""), evaluate(&parse(&text), 3, 0.0).0),
            "{text}"
        );
        for (found, expected) in [("r", "f"), ("rr", "ff")] {
            assert!(
                is_close(at(found), at(expected)),
                "`{found}` of seed {seed}:\n{text}"
            );
        }
    }
}
