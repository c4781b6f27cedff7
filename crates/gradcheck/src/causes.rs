//! Why a derivative differs from the differences.

use ladera_compile::{Ignored, Ruled, Subject, flat_functions};
use ladera_hir::{Db, File, Item};

use crate::Problem;
use crate::differences::Finding;
use crate::point::{Measure, Point, Probe};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Ok,
    /// The program asks for a derivative that is not its slope.
    Intended,
    Kink,
    Jump,
    Edge,
    Unsure,
    Mismatch,
}

pub(crate) struct Row {
    pub(crate) probe: Probe,
    /// Whether it was measured beside the point, where that lies on a kink.
    pub(crate) is_nearby: bool,
    pub(crate) measure: Measure,
    pub(crate) verdict: Verdict,
    pub(crate) causes: Vec<String>,
}

impl Row {
    fn new(probe: Probe, measure: Measure, is_nearby: bool) -> Row {
        let verdict = match measure.finding {
            _ if measure.differs() => Verdict::Mismatch,
            Finding::Agrees(_) => Verdict::Ok,
            Finding::Kink { .. } => Verdict::Kink,
            Finding::Jump => Verdict::Jump,
            Finding::Edge => Verdict::Edge,
            Finding::Differs(_) | Finding::Unsettled => Verdict::Unsure,
        };
        Row {
            probe,
            is_nearby,
            measure,
            verdict,
            causes: Vec::new(),
        }
    }

    fn is_unexplained(&self) -> bool {
        self.verdict == Verdict::Mismatch && self.causes.is_empty()
    }
}

/// How many kinks of one point get their place looked for.
const MOST_LOCATED: usize = 16;

pub(crate) struct Inquiry<'a> {
    pub(crate) db: &'a dyn Db,
    pub(crate) file: File,
    pub(crate) subject: &'a Subject,
}

impl Inquiry<'_> {
    pub(crate) fn rows(&self, point: &Point) -> Result<Vec<Row>, Problem> {
        let measure = |probe| {
            Ok(Row::new(
                probe,
                point.measure(probe).map_err(Problem::Run)?,
                false,
            ))
        };
        let mut rows = point
            .probes()
            .into_iter()
            .map(measure)
            .collect::<Result<Vec<_>, Problem>>()?;
        self.explain(point, &mut rows)?;
        let is_rough = |row: &Row| (Verdict::Kink..=Verdict::Unsure).contains(&row.verdict);
        let is_open = |row: &Row| is_rough(row) || row.is_unexplained();
        let nearby = rows.iter().any(is_open).then(|| point.nearby()).flatten();

        let has_rules = !point.engine.guides.ruled.is_empty();
        let (mut beside, module) = (Vec::new(), &point.engine.program.module);
        for (number, row) in rows.iter_mut().filter(|row| is_open(row)).enumerate() {
            let near = nearby
                .as_ref()
                .and_then(|nearby| nearby.measure(row.probe).ok());
            let is_located = row.is_unexplained() || number < MOST_LOCATED;
            let tie = is_located
                .then(|| point.tie(row.probe, row.measure.steps[0]))
                .flatten();
            let place = tie.map(|tie| module.describe(tie.at));
            if is_rough(row) {
                row.causes.push(roughness(row.verdict, place));
                beside.extend(
                    near.filter(Measure::differs)
                        .map(|near| Row::new(row.probe, near, true)),
                );
            } else if !row.measure.modes_agree() {
                continue;
            } else if near.is_some_and(|near| near.agrees()) {
                row.verdict = Verdict::Kink;
                let place = place.map_or(String::new(), |place| format!(" at {place}"));
                row.causes.push(format!(
                    "The point is a special case{place}: the derivative is that of the branch taken, and it is right nearby."
                ));
            } else if row.measure.finding != Finding::Differs(0.0)
                && let Some(tie) = tie.or_else(|| point.tie(row.probe, row.measure.steps[1]))
            {
                let (place, kind) = (
                    module.describe(tie.at),
                    if tie.is_rounding {
                        "an int"
                    } else {
                        "a comparison"
                    },
                );
                row.causes.push(format!(
                    "The slope passes through {kind} at {place}, which carries no derivative."
                ));
                row.causes
                    .extend(has_rules.then(|| self.suspicion(point, &row.measure)));
            } else if !row.measure.is_firm && !has_rules {
                row.verdict = Verdict::Unsure;
                row.causes.push(roughness(row.verdict, None));
            }
        }
        if let Some(nearby) = &nearby {
            self.explain(nearby, &mut beside)?;
        }
        let is_error = |row: &Row| {
            let is_sure =
                row.measure.is_firm || !row.measure.modes_agree() || !row.causes.is_empty();
            row.verdict == Verdict::Mismatch && is_sure
        };
        rows.extend(beside.into_iter().filter(is_error));
        for row in rows.iter_mut().filter(|row| row.is_unexplained()) {
            row.causes.push(self.suspicion(point, &row.measure));
        }
        rows.sort_by_key(|row| row.probe.input);
        Ok(rows)
    }

    /// The measures of the unexplained rows, in a program that lacks what is ignored.
    fn without(
        &self,
        point: &Point,
        rows: &[Row],
        rules: Vec<Item>,
    ) -> Result<Vec<Option<Measure>>, Problem> {
        if !rows.iter().any(Row::is_unexplained) {
            return Ok(vec![None; rows.len()]);
        }
        let ignored = Ignored {
            rules,
            stop_gradient: true,
        };
        let engine = point
            .engine
            .without(self.db, self.file, self.subject, &ignored)?;
        let point = point.on(&engine);
        let measure = |row: &Row| {
            point
                .as_ref()
                .filter(|_| row.is_unexplained())?
                .measure(row.probe)
                .ok()
        };
        Ok(rows.iter().map(measure).collect())
    }

    /// Takes away `stop_gradient`, and then custom rules, until the derivatives are right.
    fn explain(&self, point: &Point, rows: &mut [Row]) -> Result<(), Problem> {
        let (guides, module) = (&point.engine.guides, &point.engine.program.module);
        let mut with_rules = Vec::from_iter(rows.iter().map(|row| row.measure));
        if !guides.stops.is_empty() {
            let mut places = Vec::from_iter(guides.stops.iter().map(|&at| module.describe(at)));
            places.sort();
            places.dedup();
            let measures = self.without(point, rows, Vec::new())?;
            for ((row, measure), kept) in rows.iter_mut().zip(measures).zip(&mut with_rules) {
                *kept = measure.unwrap_or(*kept);
                if measure.is_some_and(|measure| !measure.differs()) && row.measure.modes_agree() {
                    row.verdict = Verdict::Intended;
                    row.causes.push(format!(
                        "`stop_gradient` ({}) makes the difference: without it the derivatives are right.",
                        places.join(", ")
                    ));
                }
            }
        }
        if guides.ruled.is_empty() || !rows.iter().any(Row::is_unexplained) {
            return Ok(());
        }

        let all = || guides.ruled.iter().map(|ruled| ruled.function);
        let mut culprits: Vec<Vec<(&Ruled, Measure)>> = vec![Vec::new(); rows.len()];
        for ruled in &guides.ruled {
            for (k, measure) in self
                .without(point, rows, vec![ruled.function])?
                .into_iter()
                .enumerate()
            {
                culprits[k].extend(
                    measure
                        .filter(Measure::agrees)
                        .map(|_| (ruled, with_rules[k])),
                );
            }
        }
        // Where several rules are wrong, each is tried alone.
        let is_left = Vec::from_iter(
            rows.iter()
                .zip(&culprits)
                .map(|(row, found)| row.is_unexplained() && found.is_empty()),
        );
        if guides.ruled.len() > 1 && is_left.contains(&true) {
            let plain = self.without(point, rows, all().collect())?;
            for ruled in &guides.ruled {
                let others = all().filter(|&other| other != ruled.function).collect();
                for (k, measure) in self.without(point, rows, others)?.into_iter().enumerate() {
                    let is_blamed = is_left[k] && plain[k].is_some_and(|plain| plain.agrees());
                    culprits[k].extend(
                        measure
                            .filter(|it| is_blamed && it.differs())
                            .map(|it| (ruled, it)),
                    );
                }
            }
        }

        let gentle = point.with_tiny_adjoints();
        let flat = flat_functions(self.db, self.file, self.subject).map_err(Problem::Compile)?;
        for (row, culprits) in rows
            .iter_mut()
            .zip(culprits)
            .filter(|(_, culprits)| !culprits.is_empty())
        {
            row.verdict = Verdict::Intended;
            let is_clipped = gentle
                .as_ref()
                .and_then(|it| it.measure(row.probe).ok())
                .is_some_and(|it| it.agrees());
            for (ruled, measure) in culprits {
                let (function, rules) = (
                    ruled.function.name(self.db),
                    self.rules_at_fault(ruled, &measure),
                );
                row.causes.push(if measure.has_wrong_value {
        row.verdict = Verdict::Mismatch;
        format!("The `val` of the {rules} is not the value of `{function}`.")
    } else if is_clipped {
        format!("The {rules} changes large adjoints, as clipping does. For small ones it gives the slope of `{function}`.")
    } else if flat.contains(&ruled.function) && measure.modes_agree() {
        format!("`{function}` is flat between steps, since it goes through ints or comparisons, so differences cannot judge the {rules}.")
    } else {
        row.verdict = Verdict::Mismatch;
        match measure.is_finite() {
            true => format!("Wrong for `{function}`: the {rules}."),
            false => format!("Not finite for `{function}`, though the slope is: the {rules}."),
        }
    });
            }
        }
        Ok(())
    }

    fn rules_at_fault(&self, ruled: &Ruled, measure: &Measure) -> String {
        let mut wrong = Vec::new();
        // A forward rule serves reverse mode too, unless that has its own.
        let is_forward_used = measure.is_forward_wrong || ruled.reverse.is_none();
        wrong.extend(
            ruled
                .forward
                .filter(|_| is_forward_used)
                .map(|rule| format!("forward rule {}", self.describe(rule))),
        );
        let is_reverse_used = measure.is_reverse_wrong || wrong.is_empty();
        wrong.extend(
            ruled
                .reverse
                .filter(|_| is_reverse_used)
                .map(|rule| format!("reverse rule {}", self.describe(rule))),
        );
        wrong.join(" and the ")
    }

    fn describe(&self, rule: Item) -> String {
        let range = rule
            .decl(self.db)
            .ident()
            .map(|ident| ident.range)
            .unwrap_or_default();
        let (path, line) = (
            rule.file(self.db).path(self.db),
            rule.line_column(self.db, range).line,
        );
        format!("`{}` ({path}:{line})", rule.name(self.db))
    }

    fn suspicion(&self, point: &Point, measure: &Measure) -> String {
        let ruled = point.engine.guides.ruled.iter();
        let rules = Vec::from_iter(
            ruled
                .flat_map(|it| [it.forward, it.reverse])
                .flatten()
                .map(|rule| self.describe(rule)),
        );
        if !measure.is_finite() {
            "The derivative is not finite, though the function is smooth here. `run --trace-nan` on the derivative finds the line.".into()
        } else if rules.is_empty() {
            "No custom rule or `stop_gradient` accounts for the mismatch.".into()
        } else {
            format!(
                "The derivative passes through these custom rules: {}.",
                rules.join(", ")
            )
        }
    }
}

fn roughness(verdict: Verdict, place: Option<String>) -> String {
    let place = place.map_or(String::new(), |place| {
        format!(", from the decision at {place}")
    });
    match verdict {
        Verdict::Kink => format!("The slopes to the left and right differ{place}. That is no error."),
        Verdict::Jump => format!("The function jumps here{place}, and a derivative does not see jumps."),
        Verdict::Edge => "Just to one side, the function fails or is not finite.".into(),
        _ => "The differences do not settle: the function is too rough, steep or noisy here to judge.".into(),
    }
}
