//! What a derivative does with one variable.

use std::collections::BTreeSet;
use std::sync::Arc;

use ladera_hir::LineColumn;
use ladera_ir::{Function, Label, Op, Roots, Value, labels_by_value};

use super::Study;

/// How the backward sweep gets a value. Of several values of one variable, the dearest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeping {
    NotNeeded,
    /// It is still there: an input, or a value from outside all loops.
    AtHand,
    Recomputed,
    Stored,
}

#[derive(Debug)]
pub struct VariableReport {
    /// The parameters that it varies with.
    pub inputs: BTreeSet<Arc<str>>,
    /// Whether a derivative flows from it to an output. `None` if it is a constant.
    pub reaches_output: Option<bool>,
    /// `None` in forward mode.
    pub keeping: Option<Keeping>,
}

impl Study {
    /// The variables of the studied file that vary with an input and affect an output, each with the line that first names it.
    pub fn into_carriers(self) -> BTreeSet<(u32, Arc<str>)> {
        let found =
            ladera_ad::resolve_with_dependences(&self.program.module, &self.program.functions)
                .dependences;
        let carriers = found
            .iter()
            .filter(|it| !it.inputs.is_empty() && it.reaches_output == Some(true));
        let own = carriers
            .map(|it| &it.label)
            .filter(|label| label.declared.file == 0 && label.declared.line > 0);
        own.map(|label| (label.declared.line, label.variable().into()))
            .collect()
    }

    /// About the variable that is first named there, in the studied file. `None` if no derivative is
    /// taken of its function, whose other variables start on the lines `function`.
    pub fn into_variable(
        self,
        declared: LineColumn,
        function: std::ops::RangeInclusive<u32>,
    ) -> Option<VariableReport> {
        let found =
            ladera_ad::resolve_with_dependences(&self.program.module, &self.program.functions);
        let is_own =
            |label: &Label| label.declared.file == 0 && function.contains(&label.declared.line);
        found.dependences.iter().find(|it| is_own(&it.label))?;
        let is_it = |label: &Label| {
            label.order == 0
                && is_own(label)
                && (label.declared.line, label.declared.column) == (declared.line, declared.column)
        };
        let values = || found.dependences.iter().filter(|it| is_it(&it.label));
        let functions = found.module.reachable(&found.entries).into_iter();
        Some(VariableReport {
            inputs: values().flat_map(|it| it.inputs.iter().cloned()).collect(),
            reaches_output: values()
                .map(|it| it.reaches_output)
                .max()
                .unwrap_or(Some(false)),
            keeping: functions
                .map(|id| keeping(&found.module[id], &is_it))
                .max()
                .filter(|_| found.has_reverse),
        })
    }
}

fn keeping(function: &Function, is_it: &dyn Fn(&Label) -> bool) -> Keeping {
    let (labels, definitions, roots) = (
        labels_by_value(&function.labels),
        function.definitions(),
        Roots::of(function),
    );
    let has = |value: Value, is_again: bool| {
        labels
            .get(&value)
            .is_some_and(|all| all.iter().any(|it| is_it(it) && it.is_again == is_again))
    };
    let mut keeping = Keeping::NotNeeded;
    for (value, _) in function
        .labels
        .iter()
        .filter(|(_, label)| is_it(label) && label.is_again)
    {
        let Some(var) = value.var() else { continue };
        keeping = keeping.max(match definitions[var.index()] {
            Some(inst) if inst.op == Op::Pop => Keeping::Stored,
            Some(inst) if !has(*value, false) && inst.op != Op::Alloc => Keeping::Recomputed,
            _ => Keeping::AtHand,
        });
    }
    function.body.walk(&mut |inst| {
        let pushed = inst.args.iter().skip(1).filter(|_| inst.op == Op::Push);
        if pushed
            .flat_map(|&value| sources(&definitions, &roots, value))
            .any(|value| has(value, false))
        {
            keeping = Keeping::Stored;
        }
    });
    keeping
}

/// A value, and the array that it was read from if it was.
pub(super) fn sources(
    definitions: &[Option<&ladera_ir::Inst>],
    roots: &Roots,
    value: Value,
) -> impl Iterator<Item = Value> + use<> {
    let load = value
        .var()
        .and_then(|var| definitions[var.index()])
        .filter(|inst| inst.op == Op::Load);
    let array = load
        .and_then(|load| load.args[0].var())
        .map(|cell| roots.root(cell).into());
    [value].into_iter().chain(array)
}
