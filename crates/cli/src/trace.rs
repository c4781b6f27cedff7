//! What `run --trace-nan` says.

use ladera_compile::Program;
use ladera_exec::{Fault, Trace};
use ladera_hir::File;
use ladera_ir::{Operator, Position, Scalar, Sweep};
use ladera_project::with_imports;
use ladera_syntax::Encoding;

use crate::source::Source;

/// The most characters quoted of a line.
const MOST_QUOTED: usize = 200;

fn symbol(operator: Operator) -> Option<&'static str> {
    Some(match operator {
        Operator::Add => "+",
        Operator::Sub => "-",
        Operator::Mul | Operator::Scale => "*",
        Operator::Div => "/",
        Operator::Rem => "%",
        _ => return None,
    })
}

fn name(operator: Operator) -> &'static str {
    match operator {
        Operator::Convert(to) => to.loma_name(),
        _ => symbol(operator).unwrap_or(operator.name()),
    }
}

/// "`sqrt(-1.0)` gives nan, in the primal"
fn describe(fault: &Fault) -> String {
    let operands = Vec::from_iter(fault.operands.iter().map(|operand| operand.printed()));
    let operation = match symbol(fault.operator) {
        Some(symbol) => operands.join(&format!(" {symbol} ")),
        None => format!("{}({})", name(fault.operator), operands.join(", ")),
    };
    let sweep = match fault.at.sweep {
        Sweep::Primal | Sweep::Save => "the primal".into(),
        Sweep::Tangent(of) => format!("the tangent of `{}` (forward mode)", name(of)),
        Sweep::Adjoint(Some(of)) => format!("the adjoint of `{}` (reverse mode)", name(of)),
        Sweep::Adjoint(None) => "a sum of adjoints (reverse mode)".into(),
        Sweep::Rule => "a custom rule".into(),
    };
    format!("`{operation}` gives {}, in {sweep}", fault.result.printed())
}

/// The line at that position, indented.
fn quote(Source { db, file }: &Source, program: &Program, at: Position) -> Option<String> {
    let is_there = |file: &File| file.path(db) == program.module.files[at.file as usize];
    let document = with_imports(db, &[*file])
        .into_iter()
        .find(is_there)?
        .document(db);
    let start = ladera_syntax::Position {
        line: at.line.checked_sub(1)?,
        column: 0,
    };
    let offset = document.offset(start, Encoding::Characters);
    let chunk = document.chunk_at(offset)?;
    let rest =
        &document.chunks()[chunk].text()[usize::from(offset - document.chunk_start(chunk))..];
    let line = rest.lines().next()?.trim().chars().take(MOST_QUOTED);
    Some(format!(
        "    {}\n",
        String::from_iter(line.map(|it| if it.is_control() { ' ' } else { it }))
    ))
}

pub(crate) fn report(source: &Source, program: &Program, trace: &Trace) -> String {
    let (place, float) = (
        |at| program.module.describe(at),
        |x| Scalar::F64(x).printed(),
    );
    let located = |level: &str, fault: &Fault| {
        let line = quote(source, program, fault.at).unwrap_or_default();
        format!("{level}: {}: {}\n{line}", place(fault.at), describe(fault))
    };
    let mut text = String::new();
    for (name, value) in &trace.given {
        text += &format!(
            "note: the argument `{name}` is {} already, which is not traced\n",
            float(*value)
        );
    }
    if let Some((fault, reached)) = &trace.harmful {
        text += &located("error", fault);
        if let Some(later) = &trace.worsened {
            text += &format!("  then at {}, {}\n", place(later.at), describe(later));
        }
        return text
            + &reached.as_ref().map_or("  it is printed\n".into(), |name| {
                format!("  it reaches `{name}`\n")
            });
    }
    if let Some((fault, at)) = &trace.absorbed {
        text += &located("warning", fault);
        text += &format!("  it reaches no output, but is used at {}\n", place(*at));
    }
    match &trace.not_finite {
        Some((name, value)) => {
            let origin = if trace.given.is_empty() {
                "a constant"
            } else {
                "an argument or a constant"
            };
            text + &format!(
                "note: `{name}` is {}, which comes from {origin}\n",
                float(*value)
            )
        }
        None if trace.outputs.is_ok() => text + "note: no NaN or infinity reaches an output\n",
        None => text,
    }
}
