//! A function and its derivatives, compiled and ready to call.

use ladera_codegen::{BuildError, BuildOptions, Flavour, Product, Toolchain, entry_source};
use ladera_compile::{Guides, Ignored, Program, Subject, compile_widened};
use ladera_exec::{Arguments, NativeLibrary, Output, Runner, call_watched};
use ladera_hir::{Db, File};
use ladera_ir::host::Signature;
use ladera_ir::interp::Watcher;
use ladera_ir::{Operator, Position, Scalar, ScalarType};
use rayon::prelude::*;

use crate::{Problem, Target};

/// In the order of a program's functions.
#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Primal,
    Reverse,
    Forward,
}

/// The steps that a run may still take.
struct Fuel(u64);

impl Watcher for Fuel {
    fn allows(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps as u64);
        self.0 > 0
    }
}

/// A place where a float becomes one of a few values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Decision {
    pub(crate) at: Position,
    pub(crate) is_rounding: bool,
    outcome: u64,
}

struct Decisions(Vec<Decision>, Fuel);

impl Watcher for Decisions {
    fn evaluate(
        &mut self,
        operator: Operator,
        operands: &[Scalar],
        ty: ScalarType,
        at: Position,
    ) -> Scalar {
        let result = operator.evaluate(operands, ty);
        let outcome = match operator {
            _ if !operands[0].ty().is_float() => return result,
            Operator::Rem => (operands[0].to_f64() / operands[1].to_f64()) as i64 as u64,
            _ if operator == Operator::Floor || !ty.is_float() => result.bits(),
            _ => return result,
        };
        let is_rounding = ty != ScalarType::Bool;
        self.0.push(Decision {
            at,
            is_rounding,
            outcome,
        });
        result
    }

    fn allows(&mut self, steps: usize) -> bool {
        self.1.allows(steps)
    }
}

pub(crate) struct Engine {
    pub(crate) program: Program,
    pub(crate) guides: Guides,
    pub(crate) wrt: Vec<usize>,
    work: Option<i32>,
    /// The flavour of native code in use.
    flavour: Option<Flavour>,
    libraries: Vec<NativeLibrary>,
    /// For each interpreted run.
    fuel: u64,
}

impl Engine {
    pub(crate) fn new(
        db: &dyn Db,
        file: File,
        subject: &Subject,
        ignored: &Ignored,
        work: Option<i32>,
    ) -> Result<Engine, Problem> {
        let (program, guides) =
            compile_widened(db, file, subject, ignored).map_err(Problem::Compile)?;
        Ok(Engine {
            program,
            guides,
            wrt: subject.wrt.clone(),
            work,
            flavour: None,
            libraries: Vec::new(),
            fuel: u64::MAX,
        })
    }

    /// The same function without some of its guides, run in the same way.
    pub(crate) fn without(
        &self,
        db: &dyn Db,
        file: File,
        subject: &Subject,
        ignored: &Ignored,
    ) -> Result<Engine, Problem> {
        let mut other = Engine::new(db, file, subject, ignored, self.work)?;
        other.fuel = self.fuel;
        self.flavour
            .map(|flavour| other.build(flavour))
            .transpose()?;
        Ok(other)
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.program.signatures[Entry::Primal as usize]
    }

    pub(crate) fn has_forward(&self) -> bool {
        self.program.functions.len() > Entry::Forward as usize
    }

    pub(crate) fn is_native(&self) -> bool {
        self.flavour.is_some()
    }

    /// The steps until the interpreted function ends or fails, if they are within the limit.
    pub(crate) fn steps(&self, arguments: &Arguments, limit: u64) -> Option<u64> {
        let mut fuel = Fuel(limit);
        _ = self.watch(Entry::Primal, arguments.clone(), None, &mut fuel);
        (fuel.0 > 0).then_some(limit - fuel.0)
    }

    /// Chooses how to run. `short` has the steps of the function, if they are few.
    pub(crate) fn prepare(&mut self, target: Target, short: Option<u64>) -> Result<(), Problem> {
        // A small change of an input may make a loop endless.
        self.fuel = short.map_or(u64::MAX, |steps| 1000 * steps + 1_000_000);
        self.flavour = None;
        match (target, short) {
            (Target::Native(flavour), _) => self.build(flavour),
            (Target::Quickest, None) => match self.build(Flavour::Vectorised) {
                Err(Problem::Build(BuildError::NoCompiler { .. })) => Ok(()),
                built => built,
            },
            _ => Ok(()),
        }
    }

    fn build(&mut self, flavour: Flavour) -> Result<(), Problem> {
        let Program {
            module,
            signatures,
            functions,
            ..
        } = &self.program;
        let options = BuildOptions {
            product: Product::SharedLibrary,
            flavour,
            cpu: None,
        };
        if self.libraries.is_empty() {
            let source =
                |(signature, &function)| entry_source(module, signature, function, flavour).text;
            let sources = Vec::from_iter(signatures.iter().zip(functions).map(source));
            let built: Result<Vec<_>, _> = sources
                .par_iter()
                .map(|text| Toolchain::from_env().build(text, &options))
                .collect();
            for library in built.map_err(Problem::Build)? {
                // SAFETY: the library was generated for its signature just now.
                let loaded = unsafe { NativeLibrary::load(&library.path) };
                self.libraries
                    .push(loaded.map_err(|error| Problem::Usage(error.to_string()))?);
            }
        }
        self.flavour = Some(flavour);
        Ok(())
    }

    pub(crate) fn call(&self, entry: Entry, arguments: Arguments) -> Result<Vec<Output>, String> {
        let library = self.is_native().then(|| &self.libraries[entry as usize]);
        self.watch(entry, arguments, library, &mut Fuel(self.fuel))
    }

    /// Those at the start of a run, if it is long.
    pub(crate) fn decisions(&self, arguments: Arguments) -> Vec<Decision> {
        let mut decisions = Decisions(Vec::new(), Fuel(2_000_000));
        _ = self.watch(Entry::Primal, arguments, None, &mut decisions);
        decisions.0
    }

    fn watch(
        &self,
        entry: Entry,
        arguments: Arguments,
        library: Option<&NativeLibrary>,
        watcher: &mut impl Watcher,
    ) -> Result<Vec<Output>, String> {
        let (module, function) = (&self.program.module, self.program.functions[entry as usize]);
        let runner = match library {
            Some(library) => Runner::Native {
                library,
                threads: 0,
            },
            None => Runner::Interpreter { module, function },
        };
        let (signature, work) = (
            &self.program.signatures[entry as usize],
            self.work.unwrap_or(0),
        );
        call_watched(signature, arguments, work, runner, watcher).map_err(|error| error.0)
    }
}
