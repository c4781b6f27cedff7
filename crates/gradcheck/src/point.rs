//! The three derivatives of a function at one point, along chosen directions.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use fastrand::Rng;
use ladera_exec::{Arguments, Output, Value};
use ladera_ir::host::Mode;

use crate::differences::{Finding, Ladder};
use crate::engine::{Decision, Engine, Entry};

/// A parameter with up to this many floats has each checked.
const ALL_ELEMENTS: usize = 16;
const SAMPLED_ELEMENTS: usize = 4;
const DIRECTIONS: u64 = 2;
/// Multiplies the outputs' adjoints. With 1, a reverse rule that forgets its adjoint would pass.
const USUAL_ADJOINT: f64 = -0.5;
const TINY_ADJOINT: f64 = 1.0 / (1u64 << 40) as f64;

/// A direction in which one parameter moves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Probe {
    /// The position among the parameters that are differentiated by.
    pub(crate) input: usize,
    pub(crate) direction: Direction,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Element(usize),
    Random(u64),
}

#[derive(Clone, Copy)]
pub(crate) struct Measure {
    pub(crate) forward: Option<f64>,
    pub(crate) reverse: f64,
    pub(crate) finding: Finding,
    pub(crate) is_forward_wrong: bool,
    pub(crate) is_reverse_wrong: bool,
    /// Whether the slope is right, but forward mode's values are not the function's.
    pub(crate) has_wrong_value: bool,
    /// Whether a slope that differs holds down to the finest step.
    pub(crate) is_firm: bool,
    /// The finest step, and the usual one.
    pub(crate) steps: [f64; 2],
}

impl Measure {
    pub(crate) fn differs(&self) -> bool {
        self.is_forward_wrong || self.is_reverse_wrong
    }

    pub(crate) fn agrees(&self) -> bool {
        matches!(self.finding, Finding::Agrees(_)) && !self.has_wrong_value
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.reverse.is_finite() && self.forward.is_none_or(f64::is_finite)
    }

    pub(crate) fn modes_agree(&self) -> bool {
        let is_near = |forward: f64| (forward - self.reverse).abs() <= 1e-5 * forward.abs() + 1e-12;
        self.reverse.is_finite() && self.forward.is_none_or(is_near)
    }
}

pub(crate) struct Point<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) arguments: Arguments,
    pub(crate) seed: u64,
    /// The floats of each parameter that is differentiated by.
    pub(crate) inputs: Vec<Vec<f64>>,
    pub(crate) outputs: Vec<f64>,
    /// Zero for an output that is not finite.
    weights: Vec<f64>,
    gradient: Vec<Vec<f64>>,
}

/// About how many runs it takes to check a point.
pub(crate) fn runs(engine: &Engine, arguments: &Arguments) -> u64 {
    let probes = |&position: &usize| match arguments.values[position].floats().len() {
        count @ ..=ALL_ELEMENTS => count as u64,
        _ => SAMPLED_ELEMENTS as u64 + DIRECTIONS,
    };
    6 * (1 + engine.wrt.iter().map(probes).sum::<u64>())
}

/// From a half to one, of either sign.
fn weight(random: &mut Rng) -> f64 {
    (0.5 + 0.5 * random.f64()) * if random.bool() { 1.0 } else { -1.0 }
}

/// Terms with a weight of zero count as zero, whatever they are.
fn weighted_sum(weights: &[f64], terms: impl IntoIterator<Item = f64>) -> f64 {
    let pairs = weights
        .iter()
        .zip(terms)
        .filter(|(weight, _)| **weight != 0.0);
    pairs.fold(0.0, |sum, (weight, term)| sum + weight * term)
}

/// The outputs that have derivatives: an `InOut` parameter has none unless it is differentiated by.
fn active_outputs(engine: &Engine, mut outputs: Vec<Output>) -> Vec<Value> {
    for (position, param) in engine.signature().params.iter().enumerate() {
        if param.mode == Mode::InOut && !engine.wrt.contains(&position) {
            outputs.retain(|output| output.name != param.name);
        }
    }
    outputs.into_iter().map(|output| output.value).collect()
}

fn floats(values: &[Value]) -> Vec<f64> {
    values.iter().flat_map(Value::floats).collect()
}

impl<'a> Point<'a> {
    /// The error says why the function has no derivative to check here.
    pub(crate) fn new(engine: &'a Engine, arguments: Arguments, seed: u64) -> Result<Self, String> {
        Point::with_adjoint(engine, arguments, seed, USUAL_ADJOINT)
    }

    fn with_adjoint(
        engine: &'a Engine,
        mut arguments: Arguments,
        seed: u64,
        adjoint: f64,
    ) -> Result<Self, String> {
        for (value, param) in arguments.values.iter_mut().zip(&engine.signature().params) {
            if param.mode == Mode::Out {
                value.edit_floats(|_| 0.0);
            }
        }
        let values = active_outputs(engine, engine.call(Entry::Primal, arguments.clone())?);
        let (outputs, mut random) = (floats(&values), Rng::with_seed(!seed));
        if let [first, ..] = outputs[..]
            && !outputs.iter().any(|output| output.is_finite())
        {
            let name = &engine.signature().name;
            return Err(format!(
                "`{name}` gives {first}; `run --trace-nan` finds the line"
            ));
        }
        let weights = outputs.iter().map(|output| match output.is_finite() {
            true if outputs.len() == 1 => 1.0,
            true => weight(&mut random),
            false => 0.0,
        });
        let mut point = Point {
            inputs: engine
                .wrt
                .iter()
                .map(|&position| arguments.values[position].floats())
                .collect(),
            weights: weights.collect(),
            gradient: Vec::new(),
            engine,
            arguments,
            seed,
            outputs,
        };
        point.gradient = point.reverse(values, adjoint)?;
        Ok(point)
    }

    /// The same point of another engine.
    pub(crate) fn on<'b>(&self, engine: &'b Engine) -> Option<Point<'b>> {
        Point::new(engine, self.arguments.clone(), self.seed).ok()
    }

    /// The same point, with adjoints too small for a rule to clip.
    pub(crate) fn with_tiny_adjoints(&self) -> Option<Point<'a>> {
        Point::with_adjoint(self.engine, self.arguments.clone(), self.seed, TINY_ADJOINT).ok()
    }

    /// A point close by, which is unlikely to lie on a kink.
    pub(crate) fn nearby(&self) -> Option<Point<'a>> {
        let (mut arguments, mut random) = (
            self.arguments.clone(),
            Rng::with_seed(self.seed.rotate_left(32)),
        );
        for &position in &self.engine.wrt {
            arguments.values[position].edit_floats(|x| {
                let shift = 1e-3 * (0.2 + random.f64());
                if x == 0.0 { shift } else { x - x * shift }
            });
        }
        Point::new(self.engine, arguments, self.seed).ok()
    }

    fn reverse(&self, mut seeds: Vec<Value>, adjoint: f64) -> Result<Vec<Vec<f64>>, String> {
        let (signature, mut weights) = (self.engine.signature(), self.weights.iter());
        for seed in &mut seeds {
            seed.edit_floats(|_| adjoint * weights.next().expect("each output has a weight"));
        }
        let (mut seeds, mut values) = (seeds.into_iter(), Vec::new());
        let of_result = signature.result.as_ref().and_then(|_| seeds.next());
        for (position, (param, value)) in signature
            .params
            .iter()
            .zip(&self.arguments.values)
            .enumerate()
        {
            values.extend((param.mode != Mode::Out).then(|| value.clone()));
            values.extend(match (param.mode, self.engine.wrt.contains(&position)) {
                (Mode::In, true) => Some(value.zeroed()),
                (Mode::Out, _) | (Mode::InOut, true) => seeds.next(),
                _ => None,
            });
        }
        values.extend(of_result);
        let adjoints = self.engine.call(Entry::Reverse, self.with(values))?;
        let unscaled =
            |output: &Output| Vec::from_iter(output.value.floats().iter().map(|x| x / adjoint));
        Ok(adjoints.iter().map(unscaled).collect())
    }

    /// The slope, and whether the values beside it are the function's.
    fn forward(&self, input: usize, direction: &[f64]) -> Result<(f64, bool), String> {
        let (engine, mut direction) = (self.engine, direction.iter().copied());
        let params = engine.signature().params.iter().zip(&self.arguments.values);
        let values = params.enumerate().map(|(position, (param, value))| {
            if position == engine.wrt[input] {
                value.with_tangents(&mut || direction.next().expect("each float has a tangent"))
            } else if param.mode == Mode::Out || engine.wrt.contains(&position) {
                value.with_tangents(&mut || 0.0)
            } else {
                value.clone()
            }
        });
        let pairs = floats(&active_outputs(
            engine,
            engine.call(Entry::Forward, self.with(values.collect()))?,
        ));
        let is_wrong =
            |(value, output): (&f64, &f64)| (value - output).abs() > 1e-3 * output.abs() + 1e-9;
        let has_values = !pairs.iter().step_by(2).zip(&self.outputs).any(is_wrong);
        let tangents = pairs.into_iter().skip(1).step_by(2);
        Ok((weighted_sum(&self.weights, tangents), has_values))
    }

    fn with(&self, values: Vec<Value>) -> Arguments {
        let sizes = self.arguments.sizes.clone();
        Arguments { values, sizes }
    }

    fn moved(&self, input: usize, direction: &[f64], step: f64) -> Arguments {
        let (mut arguments, mut direction) = (self.arguments.clone(), direction.iter());
        arguments.values[self.engine.wrt[input]].edit_floats(|x| match direction.next() {
            Some(&part) if part != 0.0 => x + step * part,
            _ => x,
        });
        arguments
    }

    /// Each element of a small parameter. Of a large one a sample, and directions that move all of it.
    pub(crate) fn probes(&self) -> Vec<Probe> {
        let (mut probes, mut random) = (Vec::new(), Rng::with_seed(self.seed));
        for (input, (floats, gradient)) in self.inputs.iter().zip(&self.gradient).enumerate() {
            let finite = Vec::from_iter((0..floats.len()).filter(|&k| floats[k].is_finite()));
            let (mut elements, mut directions) = (BTreeSet::new(), 0..0);
            if finite.len() <= ALL_ELEMENTS {
                elements.extend(&finite);
            } else {
                // A NaN counts as the steepest.
                let steeper = |a: &&usize, b: &&usize| -> Ordering {
                    gradient[**a].abs().total_cmp(&gradient[**b].abs())
                };
                elements.extend(
                    [finite.first(), finite.last(), finite.iter().max_by(steeper)]
                        .into_iter()
                        .flatten(),
                );
                while elements.len() < SAMPLED_ELEMENTS {
                    elements.extend(random.choice(&finite));
                }
                directions = 0..DIRECTIONS;
            }
            let all = elements
                .into_iter()
                .map(Direction::Element)
                .chain(directions.map(Direction::Random));
            probes.extend(all.map(|direction| Probe { input, direction }));
        }
        probes
    }

    /// The direction, and how far along it the input is from zero.
    fn line(&self, Probe { input, direction }: Probe) -> (Vec<f64>, f64) {
        let floats = &self.inputs[input];
        match direction {
            Direction::Element(element) => {
                let unit = (0..floats.len()).map(|k| f64::from(k == element));
                (unit.collect(), floats[element].abs())
            }
            Direction::Random(number) => {
                let mut random =
                    Rng::with_seed(self.seed ^ (input as u64 + 1) << 32 ^ (number + 1) << 16);
                let part = |x: &f64| {
                    if x.is_finite() {
                        weight(&mut random) * x.abs().max(1.0)
                    } else {
                        0.0
                    }
                };
                let sizes = floats.iter().map(|x| x.abs()).filter(|&x| x > 0.0);
                (floats.iter().map(part).collect(), sizes.fold(1.0, f64::min))
            }
        }
    }

    pub(crate) fn measure(&self, probe: Probe) -> Result<Measure, String> {
        let (engine, (direction, size)) = (self.engine, self.line(probe));
        let (forward, has_values) = engine
            .has_forward()
            .then(|| self.forward(probe.input, &direction))
            .transpose()?
            .unzip();
        let reverse = weighted_sum(&direction, self.gradient[probe.input].iter().copied());

        let change = |step: f64| {
            let outputs = engine.call(Entry::Primal, self.moved(probe.input, &direction, step));
            outputs.map_or(f64::NAN, |outputs| {
                let moved = floats(&active_outputs(engine, outputs)).into_iter();
                weighted_sum(
                    &self.weights,
                    moved.zip(&self.outputs).map(|(new, old)| new - old),
                )
            })
        };
        let finite = self.outputs.iter().filter(|output| output.is_finite());
        let noise = 4.0 * f64::EPSILON * finite.fold(0.0, |norm: f64, &output| norm.hypot(output));
        let mut wide = Ladder::new(&change, size.max(1.0), noise);
        // Near zero, a function may change as fast as its input is small.
        let mut narrow = (size > 0.0 && size < 0.01).then(|| Ladder::new(&change, size, noise));
        let mut judge = |derivative: f64| match (wide.judge(derivative), &mut narrow) {
            (found, None) => found,
            // Steps far wider than the input can miss all of a tiny function's slope.
            (found @ Finding::Agrees(slope), _) if slope != 0.0 || derivative == 0.0 => found,
            (found, Some(narrow)) => match narrow.judge(derivative) {
                closer @ (Finding::Agrees(_) | Finding::Differs(_)) => closer,
                _ => found,
            },
        };
        let (of_forward, of_reverse) = (forward.map(&mut judge), judge(reverse));
        let is_wrong = |finding: &Finding| matches!(finding, Finding::Differs(_));
        let has_wrong_value = has_values == Some(false)
            && matches!(of_forward, Some(Finding::Agrees(_)))
            && engine.guides.ruled.iter().any(|it| it.forward.is_some());
        let mut measure = Measure {
            has_wrong_value,
            forward,
            reverse,
            finding: of_forward.filter(is_wrong).unwrap_or(of_reverse),
            is_forward_wrong: has_wrong_value || of_forward.as_ref().is_some_and(is_wrong),
            is_reverse_wrong: is_wrong(&of_reverse),
            is_firm: matches!(of_reverse, Finding::Differs(slope) if wide.is_firm(slope, reverse)),
            steps: wide.telling_steps(),
        };
        // Native code rounds differently in each mode, which a chaotic function magnifies.
        let are_apart = forward.is_some_and(|forward| {
            (forward - reverse).abs() > 1e-3 * forward.abs().max(reverse.abs()) + 1e-9
        });
        if measure.finding == Finding::Unsettled && are_apart && !engine.is_native() {
            (measure.is_forward_wrong, measure.is_reverse_wrong) = (true, true);
        }
        Ok(measure)
    }

    /// The first decision on floats that a step to either side changes.
    pub(crate) fn tie(&self, probe: Probe, step: f64) -> Option<Decision> {
        let direction = self.line(probe).0;
        let after = |step| {
            self.engine
                .decisions(self.moved(probe.input, &direction, step))
        };
        let here = after(0.0);
        [step, -step].into_iter().find_map(|step| {
            let mut pairs = here.iter().zip(after(step));
            pairs
                .find(|(here, there)| *here != there)
                .map(|(here, _)| *here)
        })
    }
}
