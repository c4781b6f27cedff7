//! What a check found, as a table for each parameter.

use std::fmt;

use crate::causes::{Row, Verdict};
use crate::differences::Finding;
use crate::point::{Direction, Point};

/// A name, a value, the three derivatives and a verdict.
type Line = [String; 6];

pub struct Report {
    /// The parameters that have floats to differentiate by.
    pub inputs: Vec<String>,
    preface: Vec<String>,
    tables: Vec<Vec<Line>>,
    /// Each with the verdict that it explains.
    causes: Vec<(Verdict, String)>,
    worst: Verdict,
    /// How many rows agree on a slope that is clearly not zero.
    confirmed: usize,
    other_points: usize,
}

impl Verdict {
    fn word(self) -> &'static str {
        match self {
            Verdict::Ok => "ok",
            Verdict::Intended => "intended",
            Verdict::Kink => "kink",
            Verdict::Jump => "jump",
            Verdict::Edge => "edge",
            Verdict::Unsure => "unsure",
            Verdict::Mismatch => "MISMATCH",
        }
    }
}

/// With seven digits, as C's `%g` writes it.
fn number(x: f64) -> String {
    let rounded: f64 = format!("{x:.6e}")
        .parse()
        .expect("Rust reads its own floats");
    match rounded.abs() {
        0.0 => "0".into(),
        1e-4..1e7 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

fn line(point: &Point, row: &Row) -> Line {
    let position = point.engine.wrt[row.probe.input];
    let (param, value) = (
        &point.engine.signature().params[position],
        &point.arguments.values[position],
    );
    let (name, at) = match row.probe.direction {
        Direction::Element(k) => (
            value.describe_float(&param.ty, &param.name, k),
            number(point.inputs[row.probe.input][k]),
        ),
        Direction::Random(k) => (format!("direction {}", k + 1), String::new()),
    };
    let differences = match row.measure.finding {
        Finding::Agrees(slope) | Finding::Differs(slope) => number(slope),
        Finding::Kink { left, right } => {
            // What is left of a slope of zero is the extrapolation's error.
            let [left, right] = [left, right].map(|slope| {
                if slope.abs() < 1e-6 * (left - right).abs() {
                    0.0
                } else {
                    slope
                }
            });
            format!("{} | {}", number(left), number(right))
        }
        _ => "-".into(),
    };
    [
        name,
        if row.is_nearby { "nearby".into() } else { at },
        row.measure.forward.map_or("-".into(), number),
        number(row.measure.reverse),
        differences,
        row.verdict.word().into(),
    ]
}

impl Report {
    pub(crate) fn new(point: &Point, rows: Vec<Row>, invented: &[String], seed: u64) -> Report {
        let (engine, outputs, mut preface) = (point.engine, point.outputs.len(), Vec::new());
        if !invented.is_empty() {
            preface.push(format!(
                "Invented with seed {seed}: {}.",
                invented.join(", ")
            ));
        }
        match outputs {
            0 => preface.push("No output holds a float.".into()),
            1 => {}
            _ => preface.push(format!(
                "The {outputs} outputs are summed with random weights."
            )),
        }
        let left_out = |floats: &[f64]| floats.iter().filter(|float| !float.is_finite()).count();
        for (count, kind) in [
            (left_out(&point.inputs.concat()), "inputs"),
            (left_out(&point.outputs), "outputs"),
        ] {
            preface.extend(
                (count > 0).then(|| format!("Left out, as not finite: {count} of the {kind}.")),
            );
        }
        if !engine.has_forward() {
            preface
                .push("There is no forward mode, since a function has only a reverse rule.".into());
        }

        let (mut inputs, mut tables, mut causes) = (Vec::new(), Vec::new(), Vec::new());
        let is_zero = |row: &Row| row.verdict == Verdict::Ok && row.measure.reverse == 0.0;
        for rows in rows.chunk_by(|a, b| a.probe.input == b.probe.input) {
            let input = rows[0].probe.input;
            let name = &engine.signature().params[engine.wrt[input]].name;
            let title = match point.inputs[input].len() {
                1 => format!("by {name}"),
                count => format!("by {name} ({count} floats)"),
            };
            let header =
                [&title, "value", "forward", "reverse", "differences", ""].map(String::from);
            tables.push(
                [header]
                    .into_iter()
                    .chain(rows.iter().map(|row| line(point, row)))
                    .collect(),
            );
            inputs.push(name.clone());
            if outputs > 0 && rows.iter().all(is_zero) {
                let cause = format!(
                    "The derivative by `{name}` is zero here. If that is so everywhere, it reaches no output, or only through ints and comparisons."
                );
                causes.push((Verdict::Ok, cause));
            }
        }
        for row in &rows {
            for cause in row.causes.iter().map(|cause| (row.verdict, cause.clone())) {
                causes.extend((!causes.contains(&cause)).then_some(cause));
            }
        }
        causes.sort_by_key(|(verdict, _)| *verdict);
        Report {
            inputs,
            preface,
            tables,
            causes,
            worst: rows
                .iter()
                .map(|row| row.verdict)
                .max()
                .unwrap_or(Verdict::Ok),
            confirmed: rows
                .iter()
                .filter(|row| row.verdict == Verdict::Ok && row.measure.reverse.abs() > 1e-6)
                .count(),
            other_points: 0,
        }
    }

    pub fn has_mismatch(&self) -> bool {
        self.worst == Verdict::Mismatch
    }

    /// The one to show of two reports without a mismatch.
    pub(crate) fn or(self, later: Report) -> Report {
        let other_points = self.other_points + 1;
        let is_better = later.confirmed > self.confirmed && self.worst != Verdict::Intended;
        Report {
            other_points,
            ..if is_better { later } else { self }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for sentence in &self.preface {
            writeln!(f, "  {sentence}")?;
        }
        if self.tables.is_empty() {
            return writeln!(f, "  No parameter holds a float to differentiate by.");
        } else if self.other_points > 0 {
            let (count, plural) = (
                self.other_points,
                if self.other_points == 1 { "" } else { "s" },
            );
            writeln!(f, "  No mismatch at {count} other point{plural}.")?;
        }
        let width = |column: usize| {
            self.tables
                .iter()
                .flatten()
                .map(|line| line[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        let widths = [0, 1, 2, 3, 4].map(width);
        for table in &self.tables {
            writeln!(f)?;
            for [name, numbers @ .., verdict] in table {
                let mut text = format!("  {name:0$}", widths[0]);
                for (number, width) in numbers.iter().zip(&widths[1..]) {
                    text += &format!("  {number:>width$}");
                }
                writeln!(f, "{}", format!("{text}  {verdict}").trim_end())?;
            }
        }
        if !self.causes.is_empty() {
            writeln!(f)?;
        }
        for (verdict, cause) in &self.causes {
            let word = if *verdict == Verdict::Ok {
                "note"
            } else {
                verdict.word()
            };
            writeln!(f, "  {word}: {cause}")?;
        }
        Ok(())
    }
}
