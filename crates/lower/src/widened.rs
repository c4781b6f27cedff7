//! A function and both its derivatives with every float a double, to hold against each other.

use std::rc::Rc;

use ladera_hir::{Code, Db, Diagnostic, File, Item, Mode};
use ladera_ir::{FuncId, Position, ScalarType};
use ladera_typeck::{Derivation, Form};

use crate::closures::Closure;
use crate::emitter::Emitter;
use crate::form::Scope;
use crate::frame::Frame;
use crate::subjects::{Operand, Subject};
use crate::{Program, limits};

/// What to lower as if it were not written.
#[derive(Clone, Default)]
pub struct Ignored {
    /// The functions whose custom rules do not count.
    pub rules: Vec<Item>,
    pub stop_gradient: bool,
}

/// A function whose custom rules a derivative passes through.
#[derive(Clone)]
pub struct Ruled {
    pub function: Item,
    pub forward: Option<Item>,
    pub reverse: Option<Item>,
    pub instances: Vec<FuncId>,
}

/// What makes a derivative differ from the function's slope, by the program's own wish.
#[derive(Default)]
pub struct Guides {
    pub ruled: Vec<Ruled>,
    /// The calls of `stop_gradient` outside the standard library.
    pub stops: Vec<Position>,
}

/// The program has the function, its `rev_diff` and, unless a rule is missing, its `fwd_diff`. It prints nothing.
pub fn lower_widened(
    db: &dyn Db,
    file: File,
    subject: &Subject,
    ignored: &Ignored,
) -> Result<(Program, Guides), Box<Diagnostic>> {
    let mut emitter = Emitter::new(db, file);
    (emitter.float, emitter.prints) = (ScalarType::F64, false);
    emitter.stops_gradients = !ignored.stop_gradient;
    emitter.rules.forget(&ignored.rules);

    let (function, mut entries) = (&subject.function, Vec::new());
    let derived = |mode| {
        let derivation = Derivation {
            wrt: subject.wrt.clone(),
            ..Derivation::new(db, Form::Plain(mode), &function.signature(db))
        };
        Operand::Derived(function.clone().into(), derivation)
    };
    for operand in [function.clone(), derived(Mode::Reverse)] {
        entries.push(limits::attempt(|| emitter.entry_of(&operand))?);
    }
    match limits::attempt(|| emitter.entry_of(&derived(Mode::Forward))) {
        Err(error) if error.code == Code::NotDifferentiable => {}
        forward => entries.push(forward?),
    }
    let (signatures, functions) = entries.into_iter().unzip();
    let program = Program {
        files: emitter.files,
        module: emitter.module,
        signatures,
        functions,
    };
    Ok((program, emitter.guides))
}

impl Emitter<'_> {
    pub(crate) fn operand_value(&mut self, operand: &Operand) -> Rc<Closure> {
        match operand {
            &Operand::Item(item) => self.function_value(item),
            &Operand::Lambda(item, expr, id) => {
                let mut frame = Frame::new(self, item, Scope::default());
                frame.nested_function(expr, id).closure().clone()
            }
            Operand::Derived(of, derivation) => {
                let (function, of) = (self.operand_value(of), of.signature(self.db));
                self.derived(&function, &of, derivation.clone(), Scope::default())
            }
        }
    }

    /// Notes an instance of a function that has rules.
    pub(crate) fn note_ruled(&mut self, function: Item, instance: FuncId) {
        let (rules, known) = (
            self.rules.get(function).unwrap_or_default(),
            &mut self.guides.ruled,
        );
        match known.iter_mut().find(|ruled| ruled.function == function) {
            Some(ruled) => ruled.instances.push(instance),
            None => known.push(Ruled {
                function,
                forward: rules.forward,
                reverse: rules.reverse,
                instances: vec![instance],
            }),
        }
    }
}
