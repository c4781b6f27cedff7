//! Finite differences along one line. No step suits every function, so they are taken on a ladder of steps.

/// Each rung's step is this much shorter than the last.
const RATIO: f64 = 4.0;
const RUNGS: usize = 16;
/// The rung that suits most functions, with a step of 2⁻¹⁸.
const USUAL: usize = 6;
/// Loose enough for a rule whose constants have the digits of a `float`.
const TOLERANCE: f64 = 1e-5;

/// What the differences say about a derivative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Finding {
    Agrees(f64),
    Differs(f64),
    Kink {
        left: f64,
        right: f64,
    },
    Jump,
    /// The function fails, or is not finite, just to one side.
    Edge,
    Unsettled,
}

/// Slopes from two neighbouring rungs, extrapolated.
#[derive(Clone, Copy)]
struct Estimate {
    left: f64,
    right: f64,
    slope: f64,
    uncertainty: f64,
}

pub(crate) struct Ladder<'a> {
    /// How far the function moves for a step; NaN if it fails.
    change: &'a dyn Fn(f64) -> f64,
    widest: f64,
    /// The rounding error of one value of the function.
    noise: f64,
    /// Whether the steps are so wide that no change at all means a slope of zero.
    trusts_zero: bool,
    changes: [Option<[f64; 2]>; RUNGS],
}

impl<'a> Ladder<'a> {
    /// `scale` is the size of the input. Steps are powers of two, so that adding them is mostly exact.
    pub(crate) fn new(change: &'a dyn Fn(f64) -> f64, scale: f64, noise: f64) -> Self {
        Ladder {
            change,
            widest: (scale.log2().floor() - 6.0).exp2(),
            noise,
            trusts_zero: scale >= 1.0,
            changes: [None; RUNGS],
        }
    }

    fn step(&self, rung: usize) -> f64 {
        self.widest / RATIO.powi(rung as i32)
    }

    /// The finest step, and the usual one.
    pub(crate) fn telling_steps(&self) -> [f64; 2] {
        [RUNGS - 1, USUAL].map(|rung| self.step(rung))
    }

    /// Whether all finer steps too are far nearer to `slope` than `derivative` is. Rounding inside the function, or a fine ripple, can fake a slope.
    pub(crate) fn is_firm(&mut self, slope: f64, derivative: f64) -> bool {
        slope != 0.0
            && (USUAL..RUNGS).all(|rung| {
                let allowed =
                    0.1 * (derivative - slope).abs() + 20.0 * self.noise / self.step(rung);
                (self.estimate(rung).slope - slope).abs() <= allowed
            })
    }

    /// To the left and to the right.
    fn changes(&mut self, rung: usize) -> [f64; 2] {
        let (step, change) = (self.step(rung), self.change);
        *self.changes[rung].get_or_insert_with(|| [change(-step), change(step)])
    }

    fn estimate(&mut self, rung: usize) -> Estimate {
        let [wide, narrow] = [rung - 1, rung].map(|rung| {
            let [left, right] = self.changes(rung);
            [-left / self.step(rung), right / self.step(rung)]
        });
        let [left, right] = [0, 1].map(|side| (RATIO * narrow[side] - wide[side]) / (RATIO - 1.0));
        let [wide, narrow] = [wide, narrow].map(|[left, right]| left.midpoint(right));
        let correction = (narrow - wide) / (RATIO * RATIO - 1.0);
        Estimate {
            left,
            right,
            slope: narrow + correction,
            uncertainty: (right - left).abs() + correction.abs() + self.noise / self.step(rung),
        }
    }

    /// A rung's estimate, if the function looks smooth there and rounding does not hide its slope.
    fn sharp(&mut self, rung: usize) -> Option<Estimate> {
        let estimate = self.estimate(rung);
        let Estimate {
            slope, uncertainty, ..
        } = estimate;
        if self.changes(rung) == [0.0; 2] && slope == 0.0 {
            return (self.trusts_zero && rung <= USUAL).then_some(estimate);
        }
        let spread: f64 = self.changes(USUAL).map(f64::abs).iter().sum();
        // At a slope of zero, only the curvature says what is small.
        let small = (self.noise * 4.0 + 1e-3 * spread.max(0.0)) / self.step(USUAL);
        let is_sharp = uncertainty <= TOLERANCE * slope.abs() + small.min(1e-7)
            || uncertainty <= (1e-3 * slope.abs()).min(4.0 * self.noise / self.step(USUAL));
        is_sharp.then_some(estimate)
    }

    pub(crate) fn judge(&mut self, derivative: f64) -> Finding {
        let is_near = |estimate: &Estimate, slope: f64, margin: f64| {
            let allowed = TOLERANCE * estimate.slope.abs() + margin * estimate.uncertainty;
            (slope - estimate.slope).abs() <= allowed
        };
        let mut rungs = Vec::from_iter(1..RUNGS);
        rungs.sort_by_key(|rung| rung.abs_diff(USUAL));
        for &rung in &rungs {
            if let Some(estimate) = self.sharp(rung).filter(|it| is_near(it, derivative, 2.0))
                && (estimate.slope != 0.0 || derivative.abs() < 1e-6)
            {
                return Finding::Agrees(estimate.slope);
            }
        }
        // Terms that cancel leave rounding errors of their own size, in each mode.
        let is_still = self.changes(0).iter().all(|change| change.abs() < 1e-12);
        let is_rounding = |ladder: &mut Self| {
            (1..=USUAL).all(|rung| ladder.sharp(rung).is_none_or(|it| it.slope == 0.0))
        };
        if self.trusts_zero && is_still && derivative.abs() < 1e-10 && is_rounding(self) {
            return Finding::Agrees(0.0);
        }
        for &rung in rungs.iter().filter(|&&rung| rung > 1) {
            if let (Some(wide), Some(narrow)) = (self.sharp(rung - 1), self.sharp(rung))
                && is_near(&narrow, wide.slope, 2.0)
                && !is_near(&narrow, derivative, 20.0)
            {
                return Finding::Differs(narrow.slope);
            }
        }
        // Where every step crosses some of very many kinks, only the central slopes settle.
        let settled = |ladder: &mut Self, rung: usize| {
            let slopes = [rung, rung + 1].map(|rung| ladder.estimate(rung).slope);
            let is_close = |slope: &f64| (slope - derivative).abs() < 1e-3 * slope.abs();
            slopes.iter().all(is_close).then_some(slopes[0])
        };
        match self.roughness() {
            Finding::Unsettled => (1..RUNGS - 1)
                .find_map(|rung| settled(self, rung))
                .map_or(Finding::Unsettled, Finding::Agrees),
            rough => rough,
        }
    }

    /// Why no rung is sharp.
    fn roughness(&mut self) -> Finding {
        let (finest, wider) = (self.changes(RUNGS - 1), self.changes(RUNGS - 6));
        if finest.iter().any(|change| !change.is_finite()) {
            return Finding::Edge;
        }
        let stays = |side: usize| {
            (finest[side] - wider[side]).abs() + 10.0 * self.noise < 0.01 * finest[side].abs()
        };
        if stays(0) || stays(1) {
            return Finding::Jump;
        }
        for rung in USUAL - 2..RUNGS {
            let (wide, Estimate { left, right, .. }) =
                (self.estimate(rung - 1), self.estimate(rung));
            let drift = (left - wide.left).abs()
                + (right - wide.right).abs()
                + self.noise / self.step(rung);
            if drift < 1e-3 * (right - left).abs() {
                return Finding::Kink { left, right };
            }
        }
        Finding::Unsettled
    }
}
