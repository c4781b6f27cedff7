//! One function of the IR on every target.

use ladera_codegen::{BuildOptions, Flavour, Product, Toolchain, entry_source};
use ladera_exec::{NativeLibrary, Runner, call};
use ladera_ir::{FuncId, Module};

use crate::*;

pub(crate) struct Targets {
    module: Module,
    function: FuncId,
    signature: Signature,
    portable: NativeLibrary,
    vectorised: NativeLibrary,
}

impl Targets {
    /// The function is `f`.
    pub(crate) fn new(ir: &str, signature: Signature) -> Targets {
        let module = ladera_ir::parse(ir).unwrap();
        let function = module.find("f").unwrap();
        let toolchain = Toolchain {
            cache_root: env!("CARGO_TARGET_TMPDIR").into(),
            ..Toolchain::from_env()
        };
        let [portable, vectorised] = [Flavour::Portable, Flavour::Vectorised].map(|flavour| {
            let source = entry_source(&module, &signature, function, flavour);
            let options = BuildOptions {
                product: Product::SharedLibrary,
                flavour,
                cpu: None,
            };
            let built = toolchain
                .build(&source.text, &options)
                .unwrap_or_else(|error| panic!("{error}"));
            // SAFETY: it was generated for this signature.
            unsafe { NativeLibrary::load(&built.path) }.unwrap()
        });
        Targets {
            module,
            function,
            signature,
            portable,
            vectorised,
        }
    }

    fn on(&self, runner: Runner, words: &[&str]) -> String {
        match parse_arguments(&self.signature, words) {
            Ok(arguments) => shown(call(&self.signature, arguments, 0, runner)),
            Err(error) => error.to_string(),
        }
    }

    pub(crate) fn on_threads(&self, threads: i32, words: &[&str]) -> String {
        self.on(
            Runner::Native {
                library: &self.vectorised,
                threads,
            },
            words,
        )
    }

    /// What `c` gives, and `simd` on one thread and on three.
    pub(crate) fn native(&self, words: &[&str]) -> [String; 3] {
        let portable = self.on(
            Runner::Native {
                library: &self.portable,
                threads: 0,
            },
            words,
        );
        [
            portable,
            self.on_threads(1, words),
            self.on_threads(3, words),
        ]
    }

    pub(crate) fn interpreted(&self, words: &[&str]) -> String {
        self.on(
            Runner::Interpreter {
                module: &self.module,
                function: self.function,
            },
            words,
        )
    }

    /// What every target gives.
    #[track_caller]
    pub(crate) fn run(&self, words: &[&str]) -> String {
        let interpreted = self.interpreted(words);
        assert_eq!(self.native(words), [interpreted.as_str(); 3]);
        interpreted
    }
}
