//! What loops, comprehensions and reductions run over.

use ladera_hir::{Clause, Code, Expr, ExprId};

use super::exprs::Usage;
use super::sizes::lasting;
use super::{Callee, Context, Meaning};
use crate::size::Function;
use crate::{Intrinsic, Size, Ty};

pub(super) struct Iteration {
    pub(super) element: Ty,
    pub(super) trips: Size,
}

impl Iteration {
    const UNKNOWN: Iteration = Iteration {
        element: Ty::Error,
        trips: Size::Unknown,
    };
}

impl Context<'_> {
    /// Infers `for target in iterable`, and gives its number of trips.
    pub(super) fn loop_header(&mut self, target: ExprId, iterable: ExprId) -> Size {
        let Iteration { element, trips } = self.iterable(iterable, false);
        self.bind(target, &element, iterable, false);
        let variables = self
            .body
            .targets(target)
            .into_iter()
            .filter_map(|part| self.body.place_root(part));
        self.borrowed.extend(variables);
        trips
    }

    /// Like [`Context::iterable`], where a generator may stand too.
    pub(super) fn reduced(&mut self, expr: ExprId) -> Ty {
        match &self.body[expr] {
            Expr::Comprehension { value, clauses, .. } => self.generate(*value, clauses).element,
            _ => self.iterable(expr, true).element,
        }
    }

    pub(super) fn comprehension(&mut self, id: ExprId) -> Ty {
        let Expr::Comprehension {
            value,
            ref clauses,
            is_list,
        } = self.body[id]
        else {
            return Ty::Error;
        };
        let Iteration { element, trips } = self.generate(value, clauses);
        let error = match clauses.iter().find_map(|clause| {
            if let Clause::If(test) = *clause {
                Some(test)
            } else {
                None
            }
        }) {
            _ if !is_list => {
                let error = self.error_at(
                    Code::NotIterable,
                    id,
                    "a generator can only be given to `sum`, `min`, `max`, `any` or `all`",
                );
                error.help("for an array, put it in square brackets")
            }
            Some(test) => {
                let error = self.error_at(
                    Code::UnknownSize,
                    test,
                    "a comprehension has its iterable's size, so it cannot leave elements out",
                );
                error.help("use `a if c else b` as the element, or `append` to a list in a loop")
            }
            None if clauses.len() > 1 && trips == Size::Unknown && !element.is_unknown() => {
                let message =
                    "with several `for` clauses, each must have a size that does not change";
                self.error_at(Code::UnknownSize, id, message)
                    .help("`append` to a list in a loop")
            }
            None => {
                self.check_room(value, &element);
                return Ty::array(element, trips);
            }
        };
        self.fail(error)
    }

    fn generate(&mut self, value: ExprId, clauses: &[Clause]) -> Iteration {
        let mut trips = Size::Fixed(1);
        for clause in clauses {
            match *clause {
                Clause::For { target, iterable } => {
                    let own = self.loop_header(target, iterable);
                    trips = trips.times(&own);
                }
                Clause::If(condition) => self.condition(condition),
            }
        }
        let element = self.common_type(&[value], "an array");
        Iteration { element, trips }
    }

    /// A reduction also `takes_shape`: it runs over all the elements of an `Array[T, *S]`.
    fn iterable(&mut self, expr: ExprId, takes_shape: bool) -> Iteration {
        if let Expr::Call {
            callee,
            args,
            keywords,
        } = &self.body[expr]
            && let Expr::Name(name) = &self.body[*callee]
            && let Some(meaning @ Meaning::Callee(Callee::Intrinsic(intrinsic))) =
                self.find(&name.name)
            && intrinsic.is_iterable()
        {
            self.global_value(*callee, meaning, Usage::Called);
            self.mean(expr, meaning);
            return self.built_in_iterable(
                expr,
                intrinsic,
                if keywords.is_empty() { args } else { &[] },
            );
        }
        match self.expr(expr) {
            Ty::Array(array) => Iteration {
                element: array.element.clone(),
                trips: lasting(array.length.clone()),
            },
            Ty::List(element) => Iteration {
                element: (*element).clone(),
                trips: Size::Unknown,
            },
            Ty::Shaped(parts) if takes_shape => Iteration {
                element: parts[0].clone(),
                trips: Size::Unknown,
            },
            ty if ty.is_unknown() => Iteration::UNKNOWN,
            ty => {
                let message = format!(
                    "a loop runs over a `range`, an array or a list, but this is {}",
                    self.describe(&ty)
                );
                let help = (ty == Ty::Int).then(|| {
                    ladera_hir::Help::new("count up to it").wrap(
                        self.body.expr_range(expr),
                        "range(",
                        ")",
                    )
                });
                self.report(
                    self.error_at(Code::NotIterable, expr, message)
                        .maybe_help(help),
                );
                Iteration::UNKNOWN
            }
        }
    }

    fn built_in_iterable(
        &mut self,
        call: ExprId,
        intrinsic: Intrinsic,
        args: &[ExprId],
    ) -> Iteration {
        let form = match (intrinsic, args) {
            (Intrinsic::Parallel, &[inner])
                if let Expr::Call { callee, .. } = self.body[inner]
                    && matches!(&self.body[callee], Expr::Name(name) if name.name == "range") =>
            {
                let (iteration, named) =
                    (self.iterable(inner, false), self.body.expr_range(callee));
                let error = self.error_at(
                    Code::CallTypeMismatch,
                    inner,
                    "`parallel` takes the bounds themselves, as `range` does",
                );
                let (whole, written) = (
                    self.body.expr_range(inner),
                    ladera_hir::TextRange::new(named.end(), self.body.expr_range(inner).end()),
                );
                let bounds = self.item.text(self.db, written).trim_start();
                self.report(
                    error.help(
                        ladera_hir::Help::new("leave out `range`")
                            .replace(whole, bounds.strip_circumfix('(', ')').unwrap_or(bounds)),
                    ),
                );
                return iteration;
            }
            (Intrinsic::Range | Intrinsic::Parallel, _) if (1..=3).contains(&args.len()) => {
                return self.range(args);
            }
            (Intrinsic::Checkpoint | Intrinsic::Reversed, &[inner]) => {
                return self.serial(inner, intrinsic);
            }
            (Intrinsic::Enumerate, &[inner]) => {
                let Iteration { element, trips } = self.serial(inner, intrinsic);
                let element = Ty::Tuple([Ty::Int, element].into());
                return Iteration { element, trips };
            }
            (Intrinsic::Zip, [_, ..]) => {
                let (elements, trips): (Vec<_>, Vec<_>) = args
                    .iter()
                    .map(|&it| self.serial(it, intrinsic))
                    .map(|it| (it.element, it.trips))
                    .unzip();
                return Iteration {
                    element: Ty::Tuple(elements.into()),
                    trips: trips
                        .into_iter()
                        .reduce(|a, b| Size::apply(Function::Min, a, b))
                        .unwrap_or(Size::Unknown),
                };
            }
            (Intrinsic::Range | Intrinsic::Parallel, _) => {
                "an end; a start and an end; or those and a step"
            }
            (Intrinsic::Zip, _) => "some things to loop over",
            _ => "one thing to loop over",
        };
        self.report(self.error_at(
            Code::CallTypeMismatch,
            call,
            format!("`{}` takes {form}, without names", intrinsic.name()),
        ));
        Iteration::UNKNOWN
    }

    /// An iterable inside `outer`.
    fn serial(&mut self, inner: ExprId, outer: Intrinsic) -> Iteration {
        let iteration = self.iterable(inner, false);
        if let (
            Expr::Call { .. },
            Some(Callee::Intrinsic(it @ (Intrinsic::Parallel | Intrinsic::Checkpoint))),
        ) = (&self.body[inner], self.result.callee(inner))
        {
            let message = format!(
                "`{}` says how a whole loop runs, so it cannot be inside `{}`",
                it.name(),
                outer.name()
            );
            self.report(self.error_at(Code::NotIterable, inner, message));
        }
        iteration
    }

    fn range(&mut self, args: &[ExprId]) -> Iteration {
        let bounds: Vec<Size> = args
            .iter()
            .map(|&arg| self.position(arg, "a bound of a loop"))
            .collect();
        let trips = match &bounds[..] {
            [end] => end.clone(),
            [start, end] | [start, end, Size::Fixed(1)] => end.minus(start),
            [.., Size::Fixed(0)] => {
                self.report(self.error_at(
                    Code::CallTypeMismatch,
                    args[2],
                    "the step of a loop cannot be 0",
                ));
                Size::Unknown
            }
            &[ref start, ref end, Size::Fixed(step)] => {
                let (distance, stride) = (
                    if step > 0 {
                        end.minus(start)
                    } else {
                        start.minus(end)
                    },
                    Size::Fixed(step.saturating_abs()),
                );
                Size::apply(
                    Function::FloorDiv,
                    distance.plus(&stride).minus(&Size::Fixed(1)),
                    stride,
                )
            }
            _ => Size::Unknown,
        };
        Iteration {
            element: Ty::Int,
            trips: trips
                .fixed()
                .map_or_else(|| lasting(trips.clone()), |trips| Size::Fixed(trips.max(0))),
        }
    }
}
