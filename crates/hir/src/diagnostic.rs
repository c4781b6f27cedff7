//! What is reported to the user.

use ladera_syntax::Chunk;

use crate::{File, Item, TextRange};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Hint,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "hint",
        }
    }
}

macro_rules! codes {
    ($($severity:ident { $($code:ident $name:literal)* })*) => {
        /// The kinds of diagnostic, which `docs/diagnostics.md` describes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($($code,)*)* }

        impl Code {
            pub const ALL: &[Code] = &[$($(Code::$code,)*)*];

            pub fn as_str(self) -> &'static str {
                match self { $($(Code::$code => $name,)*)* }
            }

            fn severity(self) -> Severity {
                match self { $($(Code::$code)|* => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    Error {
        SyntaxError "syntax-error"
        UnsupportedSyntax "unsupported-syntax"
        NotClassic "not-classic"
        LimitExceeded "limit-exceeded"
        DuplicateDefinition "duplicate-definition"
        DuplicateVariable "duplicate-variable"
        UndeclaredVariable "undeclared-variable"
        CallIdNotFound "call-id-not-found"
        UnknownType "unknown-type"
        InvalidType "invalid-type"
        FuncArgNotAnnotated "func-arg-not-annotated"
        RecursiveStruct "recursive-struct"
        RecursiveCall "recursive-call"
        DeclareUnboundedArray "declare-unbounded-array"
        DeclarationNotOutmostLevel "declaration-not-outmost-level"
        ReturnNotLastStmt "return-not-last-stmt"
        MissingReturn "missing-return"
        CallWithOutArgNotInCallStmt "call-with-out-arg-not-in-call-stmt"
        ArrayAccessTypeMismatch "array-access-type-mismatch"
        StructAccessTypeMismatch "struct-access-type-mismatch"
        StructMemberNotFound "struct-member-not-found"
        BinaryOpTypeMismatch "binary-op-type-mismatch"
        CallTypeMismatch "call-type-mismatch"
        ReturnTypeMismatch "return-type-mismatch"
        AssignTypeMismatch "assign-type-mismatch"
        DeclareTypeMismatch "declare-type-mismatch"
        IfElseCondTypeMismatch "if-else-cond-type-mismatch"
        IndexOutOfRange "index-out-of-range"
        NotAssignable "not-assignable"
        ArrayAssignment "array-assignment"
        ArrayResult "array-result"
        SimdMisuse "simd-misuse"
        ModuleNotFound "module-not-found"
        ImportNotFound "import-not-found"
        ImportCycle "import-cycle"
        ModuleHasErrors "module-has-errors"
        UnassignedVariable "unassigned-variable"
        ShapeMismatch "shape-mismatch"
        KindMismatch "kind-mismatch"
        SizeConstraint "size-constraint"
        UnknownSize "unknown-size"
        AmbiguousType "ambiguous-type"
        FunctionValue "function-value"
        NotIterable "not-iterable"
        MisplacedExit "misplaced-exit"
        NotDifferentiable "not-differentiable"
        InvalidRule "invalid-rule"
        NonlinearRule "nonlinear-rule"
    }
    Warning {
        IgnoredCode "ignored-code"
        ShadowedByIntrinsic "shadowed-by-intrinsic"
        LiteralOutOfRange "literal-out-of-range"
        IntDivision "int-division"
        ImplicitNarrowing "implicit-narrowing"
        WriteToInput "write-to-input"
        UnusedVariable "unused-variable"
        MaxIterTooSmall "max-iter-too-small"
        DataRace "data-race"
        ReadsOutput "reads-output"
        ZeroGradient "zero-gradient"
    }
    Hint {
        InfiniteDerivative "infinite-derivative"
    }
}

/// A problem. Its ranges count from the start of its item, until [`Item::locate`] makes them count
/// from the start of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub range: TextRange,
    pub message: String,
    pub related: Vec<Related>,
    pub help: Option<Help>,
    /// Less likely fixes, which only an editor offers.
    pub alternatives: Vec<Help>,
}

/// Another place that explains a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Related {
    /// The item that `range` counts from; `None` if it counts as the diagnostic's own does.
    pub item: Option<Item>,
    /// Once located, the file that `range` is in, if that is not the diagnostic's own.
    pub file: Option<File>,
    pub range: TextRange,
    pub message: String,
}

/// Advice, with the edits that carry it out where they are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Help {
    pub message: String,
    pub edits: Vec<Edit>,
    pub safety: Safety,
}

/// Whether a [`Help`]'s edits may be applied without asking. `ladera_ide::safe_fixes` has the last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    /// The user may have meant something else.
    Guess,
    /// The only likely reading, which is safe if its line then has no error. It adds no line.
    IfItChecks,
    /// They cannot change what the user meant.
    Safe,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: TextRange,
    pub text: String,
}

impl Help {
    pub fn new(message: impl Into<String>) -> Self {
        Help {
            message: message.into(),
            edits: Vec::new(),
            safety: Safety::Guess,
        }
    }

    pub fn with_safety(self, safety: Safety) -> Self {
        Help { safety, ..self }
    }

    pub fn replace(mut self, range: TextRange, text: impl Into<String>) -> Self {
        self.edits.push(Edit {
            range,
            text: text.into(),
        });
        self
    }

    pub fn wrap(self, range: TextRange, before: &str, after: &str) -> Self {
        self.replace(TextRange::empty(range.start()), before)
            .replace(TextRange::empty(range.end()), after)
    }

    pub fn did_you_mean(range: TextRange, name: &str) -> Self {
        Help::new(format!("did you mean `{name}`?")).replace(range, name)
    }

    pub fn is_spelling(&self) -> bool {
        self.message.starts_with("did you mean ")
    }

    /// Suggests the candidate that `wanted`, at `range`, is most likely a misspelling of.
    pub fn spelling<'a>(
        range: TextRange,
        wanted: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Option<Self> {
        let close = close_candidates(wanted, candidates);
        let &(slips, meant) = close.first()?;
        // `vel_y` beside `vel_x` is as likely a missing definition as a slip. Only case is certain.
        let has_rival = (close.iter()).any(|&(slips, other)| slips == 0 && other != meant);
        let safety = match slips == 0 && !has_rival {
            true => Safety::IfItChecks,
            false => Safety::Guess,
        };
        Some(Help::did_you_mean(range, meant).with_safety(safety))
    }
}

impl From<&str> for Help {
    fn from(message: &str) -> Self {
        Help::new(message)
    }
}

impl From<String> for Help {
    fn from(message: String) -> Self {
        Help::new(message)
    }
}

impl Diagnostic {
    pub fn new(code: Code, range: TextRange, message: impl Into<String>) -> Self {
        let (severity, message) = (code.severity(), message.into());
        Diagnostic {
            code,
            severity,
            range,
            message,
            related: Vec::new(),
            help: None,
            alternatives: Vec::new(),
        }
    }

    /// For what is a warning in classic loma only.
    pub fn into_error(self) -> Self {
        let severity = Severity::Error;
        Diagnostic { severity, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether this may be only the consequence of a syntax error in its `chunk`.
    pub fn may_follow_syntax_error(&self, chunk: &Chunk) -> bool {
        let is_about_type = matches!(self.code, Code::UnknownType | Code::InvalidType);
        chunk.is_damaged(self.range.start())
            && !(is_about_type && chunk.is_closed_before_error(self.range))
    }

    /// The message, and the help on a second line, for readers that show a single text.
    pub fn message_with_help(&self) -> String {
        match &self.help {
            Some(help) => format!("{}\nhelp: {}", self.message, help.message),
            None => self.message.clone(),
        }
    }

    /// Adds a related place in the same item.
    pub fn note(mut self, range: TextRange, message: impl Into<String>) -> Self {
        self.related.push(Related {
            item: None,
            file: None,
            range,
            message: message.into(),
        });
        self
    }

    /// Adds a related place in `item`.
    pub fn note_in(mut self, item: Item, range: TextRange, message: impl Into<String>) -> Self {
        self.related.push(Related {
            item: Some(item),
            file: None,
            range,
            message: message.into(),
        });
        self
    }

    pub fn help(self, help: impl Into<Help>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    pub fn maybe_help(self, help: Option<Help>) -> Self {
        Diagnostic { help, ..self }
    }
}

/// A use of something that only the full dialect has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extension {
    /// A singular noun phrase, such as "a `for` loop".
    pub what: String,
    pub range: TextRange,
    /// How classic loma says the same.
    pub help: Option<Help>,
}

/// The candidate that `wanted` is most likely a misspelling of.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    Some(close_candidates(wanted, candidates).first()?.1)
}

/// The candidates within a few slips of `wanted`, each with their number, the closest first.
fn close_candidates<'a>(
    wanted: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<(usize, &'a str)> {
    // These bounds keep a generated file with thousands of unknown names from taking quadratic time.
    const MAX_CANDIDATES: usize = 2000;
    const MAX_COMPARISONS: usize = 200;
    const MAX_LENGTH: usize = 80;
    if wanted.len() > MAX_LENGTH {
        return Vec::new();
    }
    let allowed = (wanted.chars().count() / 3).min(3);
    let lowercase = wanted.to_lowercase();
    let candidates = candidates.into_iter().take(MAX_CANDIDATES);
    let mut close: Vec<_> = candidates
        .filter(|candidate| {
            *candidate != wanted && candidate.len().abs_diff(wanted.len()) <= 2 * allowed
        })
        .take(MAX_COMPARISONS)
        .map(|candidate| {
            (
                strsim::osa_distance(&lowercase, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|&(distance, _)| distance <= allowed)
        .collect();
    close.sort_by_key(|&(distance, _)| distance);
    close
}
