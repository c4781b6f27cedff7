//! Random classic programs, full of the loops, declarations and conversions that converting rewrites.

use fastrand::Rng;

pub(super) const CALL: [&str; 5] = ["f", "a=3", "b=-2", "x=1.7", "v=[2,-3]"];

/// Loops count with these and up to these, so they are given only small values.
const SMALL: [&str; 4] = ["i", "j", "k", "a"];
const FREE: [&str; 9] = ["m", "q", "s", "t", "x", "p.u", "p.w", "out[0]", "y"];

struct Writer {
    random: Rng,
    text: String,
    /// The variables that the open loops depend on to end.
    frozen: Vec<&'static str>,
}

pub(super) fn program(seed: u64) -> String {
    let text = "class P:\n    u : float\n    w : int\n\
        def bump(z : Out[int]):\n    z = z + 1\n\
        def f(a : In[int], b : In[int], x : In[float], v : In[Array[int]], out : Out[Array[int, 2]], y : Out[float]) -> float:\n";
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        text: text.into(),
        frozen: Vec::new(),
    };
    for declared in [
        "i : int",
        "j : int",
        "k : int",
        "m : int",
        "q : int",
        "s : float",
        "t : float",
    ] {
        let value = writer.pick(&["", "", " = 0", " = 1", " = b", " = 0.1 * 3.0", " = 0.7"]);
        writer.line(1, format!("{declared}{value}"));
    }
    writer.line(1, "p : P".into());
    writer.block(1, 6);
    let result = writer.expr(2);
    writer.line(1, format!("return {result} + s"));
    writer.text
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn line(&mut self, depth: usize, line: String) {
        self.text += &format!("{}{line}\n", "    ".repeat(depth));
    }

    fn expr(&mut self, depth: usize) -> String {
        if depth == 0 {
            let literals = ["0", "1", "3", "0.1", "2.5", "b", "v[1]"];
            return self.pick(&[&SMALL[..], &FREE, &literals].concat()).into();
        }
        let [left, right] = [(); 2].map(|()| {
            let depth = self.random.usize(..depth);
            self.expr(depth)
        });
        match self.random.u8(..9) {
            0 => format!("(-{left} / {})", self.pick(&["2", "b", "-3", "0.3"])),
            1 => format!("({} / 2)", self.pick(&SMALL)),
            2 => format!(
                "({left} {} {right})",
                self.pick(&["<", ">=", "==", "and", "or"])
            ),
            3 => format!("float2int(0.5 * {left})"),
            _ => format!("({left} {} {right})", self.pick(&["+", "-", "*"])),
        }
    }

    fn block(&mut self, depth: usize, most: usize) {
        for _ in 0..self.random.usize(1..=most) {
            let (small, free, value) = (self.pick(&SMALL), self.pick(&FREE), self.expr(2));
            let is_writable = !self.frozen.contains(&small);
            match self.random.u8(..12) {
                0..4 if is_writable && depth < 4 => self.counting_loop(depth, small),
                4 if is_writable => self.start(depth, small),
                5 if depth < 4 => {
                    self.line(depth, format!("if {value}:"));
                    self.block(depth + 1, 2);
                    if self.random.bool() {
                        self.line(depth, "else:".into());
                        self.block(depth + 1, 2);
                    }
                }
                6 => {
                    let bumped = self.pick(&["m", "out[1]", "p.w"]);
                    self.line(depth, format!("bump({bumped})"));
                }
                7 | 8 => self.line(depth, format!("{free} = {value}")),
                _ => {
                    let operator = self.pick(&["+", "-", "*"]);
                    self.line(depth, format!("{free} = {free} {operator} {value}"));
                }
            }
        }
    }

    fn start(&mut self, depth: usize, counter: &str) {
        let value = self.pick(&["0", "0", "0", "1", "4", "a - 1", "b", "j", "1.5"]);
        self.line(depth, format!("{counter} = {value}"));
    }

    fn counting_loop(&mut self, depth: usize, counter: &'static str) {
        if self.random.bool() {
            self.start(depth, counter);
        }
        let bound = self.pick(&["3", "0", "a", "a - 1", "k + 1", "v[0]", "b", "2.5"]);
        let bound = if bound.starts_with(counter) {
            "2"
        } else {
            bound
        };
        let (test, step) = match self.random.u8(..3) {
            0 => (self.pick(&[">", ">="]), self.pick(&["- 1", "- 2"])),
            _ => (self.pick(&["<", "<="]), self.pick(&["+ 1", "+ 1", "+ 2"])),
        };
        self.line(
            depth,
            format!("while ({counter} {test} {bound}, max_iter := 9):"),
        );
        self.frozen.extend([counter, &bound[..1]]);
        self.block(depth + 1, 3);
        self.frozen.truncate(self.frozen.len() - 2);
        self.line(depth + 1, format!("{counter} = {counter} {step}"));
    }
}
