//! A function's statements, expressions and variables, in arenas.

use std::ops::Index;

use crate::{Ident, ParamDecl, TextRange, TextSize, TypeRef, TypeRefKind};

macro_rules! arena {
    ($id:ident, $value:ty, $field:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub(crate) u32);

        impl $id {
            /// A dense number from 0, for side tables.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Body {
            type Output = $value;

            fn index(&self, id: $id) -> &$value {
                &self.$field[id.index()]
            }
        }

        impl Body {
            pub fn $field(
                &self,
            ) -> impl ExactSizeIterator<Item = ($id, &$value)> + DoubleEndedIterator {
                self.$field
                    .iter()
                    .enumerate()
                    .map(|(index, value)| ($id(index as u32), value))
            }
        }
    };
}

arena!(ExprId, Expr, exprs);
arena!(StmtId, Stmt, stmts);
arena!(LocalId, Local, locals);
arena!(NestedId, Nested, nested);

impl LocalId {
    /// The variable of an item's parameter.
    pub fn param(position: usize) -> LocalId {
        LocalId(position as u32)
    }
}

/// The body of a function. That of a module constant returns its value. Any other is empty.
///
/// The first locals are the parameters, in order. An expression comes after its operands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub(crate) exprs: Vec<Expr>,
    pub(crate) stmts: Vec<Stmt>,
    pub(crate) locals: Vec<Local>,
    pub(crate) nested: Vec<Nested>,
    pub(crate) defaults: Vec<Option<ExprId>>,
    pub(crate) expr_ranges: Vec<TextRange>,
    pub(crate) stmt_ranges: Vec<TextRange>,
    pub(crate) top: Block,
    pub(crate) has_syntax_errors: bool,
}

impl Body {
    /// Makes room for what a function with this many bytes of text usually holds.
    pub(crate) fn reserve_for(&mut self, length: TextSize) {
        let length = usize::from(length).min(4096);
        self.exprs.reserve(length / 6);
        self.expr_ranges.reserve(length / 6);
        self.stmts.reserve(length / 40);
        self.stmt_ranges.reserve(length / 40);
        self.locals.reserve(length / 40);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.exprs.shrink_to_fit();
        self.stmts.shrink_to_fit();
        self.locals.shrink_to_fit();
    }

    /// The function's own block.
    pub fn top(&self) -> &[StmtId] {
        &self.top
    }

    /// The default of each parameter.
    pub fn defaults(&self) -> &[Option<ExprId>] {
        &self.defaults
    }

    /// Where an expression is, without the parentheses around it.
    pub fn expr_range(&self, expr: ExprId) -> TextRange {
        self.expr_ranges[expr.index()]
    }

    pub fn stmt_range(&self, stmt: StmtId) -> TextRange {
        self.stmt_ranges[stmt.index()]
    }

    /// Whether some statements may be missing or misread.
    pub fn has_syntax_errors(&self) -> bool {
        self.has_syntax_errors
    }

    /// `expr`, its first operand, that one's first operand, and so on down to an expression with none.
    ///
    /// Only this path can be deep: `a + b + c + ...`, `----x` and `a.b[i].c...` have no length limit.
    /// Collect it, handle it in reverse with a loop, and recurse only into the other operands.
    pub fn spine(&self, expr: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(Some(expr), |&expr| self[expr].first_operand())
    }

    /// Where the statement of the function's own block that holds `offset` starts.
    pub fn outermost_start(&self, offset: TextSize) -> Option<TextSize> {
        let start = |&stmt: &StmtId| self.stmt_range(stmt).start();
        let before = self.top.partition_point(|stmt| start(stmt) <= offset);
        self.top[..before].last().map(start)
    }

    /// The types in the declarations of locals and of nested functions.
    pub fn types(&self) -> impl Iterator<Item = &TypeRef> {
        let declared = self.locals.iter().filter_map(|local| match &local.kind {
            LocalKind::Declared(ty) => Some(ty),
            _ => None,
        });
        declared.chain(self.nested.iter().flat_map(|nested| {
            let params = nested.params.iter().map(|param| &param.ty);
            params.chain(&nested.result)
        }))
    }

    /// The elements of a tuple, or else `expr` alone: what stands between two square brackets.
    pub fn subscripts<'a>(&'a self, expr: &'a ExprId) -> &'a [ExprId] {
        match &self[*expr] {
            Expr::Tuple(parts) => parts,
            _ => std::slice::from_ref(expr),
        }
    }

    /// The variables, fields and elements that an assignment to `target` sets.
    pub fn targets(&self, target: ExprId) -> Vec<ExprId> {
        match &self[target] {
            Expr::Tuple(parts) | Expr::List(parts) | Expr::Each(parts) => {
                parts.iter().flat_map(|&part| self.targets(part)).collect()
            }
            _ => vec![target],
        }
    }

    /// An expression read as a type or a size, as in `f[double, N + 1]`.
    pub fn as_type(&self, expr: ExprId) -> TypeRef {
        let all = |parts: &[ExprId]| parts.iter().map(|&part| self.as_type(part)).collect();
        let is_short = self.spine(expr).nth(4).is_none();
        let kind = match &self[expr] {
            Expr::Name(ident) if ident.name == "_" => TypeRefKind::Hole,
            Expr::Name(ident) => TypeRefKind::Name(ident.name.clone()),
            Expr::List(parts) => TypeRefKind::List(all(parts)),
            Expr::Field { base, field } if matches!(self[*base], Expr::Name(_)) => {
                TypeRefKind::Member(Box::new(self.as_type(*base)), field.clone())
            }
            Expr::Index { base, index } if is_short && self.place_root(*base).is_none() => {
                TypeRefKind::apply(self.as_type(*base), all(self.subscripts(index)))
            }
            _ => TypeRefKind::Value(expr),
        };
        let range = self.expr_range(expr);
        TypeRef { kind, range }
    }

    /// The variable that `expr` is, or is a field or element of.
    pub fn place_root(&self, mut expr: ExprId) -> Option<LocalId> {
        loop {
            match self[expr] {
                Expr::Local(local) => return Some(local),
                Expr::Field { base, .. } | Expr::Index { base, .. } => expr = base,
                _ => return None,
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    pub ident: Ident,
    pub kind: LocalKind,
    /// The nested function that it belongs to.
    pub owner: Option<NestedId>,
}

/// A `lambda`, whose block returns its value, or a `def` inside a function.
#[derive(Clone, Debug, PartialEq)]
pub struct Nested {
    /// A `lambda`'s types are holes.
    pub params: Vec<ParamDecl>,
    /// The variable of each parameter.
    pub locals: Vec<LocalId>,
    pub defaults: Vec<Option<ExprId>>,
    pub result: Option<TypeRef>,
    pub body: Block,
    /// Its name, or the word `lambda`.
    pub ident: Ident,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LocalKind {
    Param,
    Declared(TypeRef),
    /// Assigned without a declaration, which is an error in classic loma.
    Assigned,
    /// A loop's variable, a part of an unpacked value, a nested function or one of its parameters.
    Bound,
    /// Bound by a construct that has an error.
    Unknown,
}

pub type Block = Box<[StmtId]>;

/// One `if` or `elif`.
#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub condition: ExprId,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// Sets the variable to `value`, or to zero, each time it runs.
    Declare {
        local: LocalId,
        value: Option<ExprId>,
    },
    Assign {
        target: ExprId,
        value: ExprId,
    },
    /// `target += value` and its kin.
    Update {
        target: ExprId,
        op: BinaryOp,
        value: ExprId,
    },
    If {
        arms: Box<[Arm]>,
        otherwise: Block,
    },
    While {
        condition: ExprId,
        max_iter: Option<u32>,
        body: Block,
    },
    For {
        target: ExprId,
        iterable: ExprId,
        body: Block,
    },
    Break,
    Continue,
    /// Also a docstring.
    Pass,
    Assert {
        condition: ExprId,
        message: Option<ExprId>,
    },
    /// In a function without a result, the value is absent or a call that gives none.
    Return(Option<ExprId>),
    /// An [`Expr::Call`], whose result is dropped.
    Call(ExprId),
    /// A statement that is not loma. Only in a file with errors.
    Other {
        exprs: Box<[ExprId]>,
        blocks: Box<[Block]>,
    },
}

impl Stmt {
    /// The blocks directly inside this statement, in order.
    pub fn blocks(&self) -> impl Iterator<Item = &[StmtId]> {
        let (arms, rest): (&[Arm], &[Block]) = match self {
            Stmt::If { arms, otherwise } => (arms, std::slice::from_ref(otherwise)),
            Stmt::While { body, .. } | Stmt::For { body, .. } => (&[], std::slice::from_ref(body)),
            Stmt::Other { blocks, .. } => (&[], blocks),
            _ => (&[], &[]),
        };
        arms.iter()
            .map(|arm| &arm.body)
            .chain(rest)
            .map(|block| &**block)
    }
}

impl Stmt {
    /// The expressions directly inside this statement, each target after its value.
    pub fn exprs(&self) -> Vec<ExprId> {
        match *self {
            Stmt::Declare { value, .. } | Stmt::Return(value) => value.into_iter().collect(),
            Stmt::Assign { target, value } | Stmt::Update { target, value, .. } => {
                vec![value, target]
            }
            Stmt::If { ref arms, .. } => arms.iter().map(|arm| arm.condition).collect(),
            Stmt::While {
                condition: expr, ..
            }
            | Stmt::Call(expr) => vec![expr],
            Stmt::For {
                target, iterable, ..
            } => vec![iterable, target],
            Stmt::Assert { condition, message } => [condition].into_iter().chain(message).collect(),
            Stmt::Other { ref exprs, .. } => exprs.to_vec(),
            Stmt::Break | Stmt::Continue | Stmt::Pass => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// Wrapped to 32 bits. Literals have no sign, so `-2147483648` negates `i32::MIN`.
    Int(i32),
    Float(f64),
    Bool(bool),
    Text(Box<str>),
    Local(LocalId),
    /// A name that is no variable at this point.
    Name(Ident),
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Binary {
        op: BinaryOp,
        lhs: ExprId,
        rhs: ExprId,
    },
    /// Two or more comparisons in a chain, with one operand more.
    Compare {
        operands: Box<[ExprId]>,
        ops: Box<[BinaryOp]>,
    },
    /// `a if c else b`, with one value more than conditions.
    Conditional {
        conditions: Box<[ExprId]>,
        values: Box<[ExprId]>,
    },
    Field {
        base: ExprId,
        field: Ident,
    },
    /// See [`Body::subscripts`] for several axes.
    Index {
        base: ExprId,
        index: ExprId,
    },
    Slice {
        start: Option<ExprId>,
        end: Option<ExprId>,
    },
    Call {
        callee: ExprId,
        args: Box<[ExprId]>,
        /// The names of the last arguments.
        keywords: Box<[Ident]>,
    },
    Tuple(Box<[ExprId]>),
    List(Box<[ExprId]>),
    /// The targets of `a = b = value`.
    Each(Box<[ExprId]>),
    Comprehension {
        value: ExprId,
        clauses: Box<[Clause]>,
        /// False for a generator.
        is_list: bool,
    },
    Function(NestedId),
    /// An expression that is missing or not of the file's dialect, with its parts. Only in a file with errors.
    Other(Box<[ExprId]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clause {
    For { target: ExprId, iterable: ExprId },
    If(ExprId),
}

impl Expr {
    /// The operand that is evaluated first, for the kinds that form chains. See [`Body::spine`].
    pub fn first_operand(&self) -> Option<ExprId> {
        match *self {
            Expr::Unary { operand: first, .. }
            | Expr::Binary { lhs: first, .. }
            | Expr::Field { base: first, .. }
            | Expr::Index { base: first, .. }
            | Expr::Call { callee: first, .. } => Some(first),
            _ => None,
        }
    }

    /// Visits each operand, in the order of the text. A nested function has none.
    pub fn each_operand(&self, mut visit: impl FnMut(ExprId)) {
        self.first_operand().into_iter().for_each(&mut visit);
        match self {
            Expr::Binary { rhs: other, .. } | Expr::Index { index: other, .. } => visit(*other),
            Expr::Slice { start, end } => start.iter().chain(end).copied().for_each(visit),
            Expr::Compare {
                operands: parts, ..
            }
            | Expr::Call { args: parts, .. }
            | Expr::Tuple(parts)
            | Expr::List(parts)
            | Expr::Each(parts)
            | Expr::Other(parts) => parts.iter().copied().for_each(visit),
            Expr::Conditional { conditions, values } => {
                for (position, &value) in values.iter().enumerate() {
                    visit(value);
                    conditions
                        .get(position)
                        .into_iter()
                        .for_each(|&test| visit(test));
                }
            }
            Expr::Comprehension { value, clauses, .. } => {
                visit(*value);
                for clause in clauses {
                    match *clause {
                        Clause::For { target, iterable } => {
                            [target, iterable].into_iter().for_each(&mut visit)
                        }
                        Clause::If(condition) => visit(condition),
                    }
                }
            }
            _ => {}
        }
    }
}

/// Classic loma has only `Neg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    Plus,
    Not,
    Invert,
}

/// Classic loma has those from `Add` to `Or`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    And,
    Or,
    NotEqual,
    FloorDiv,
    Rem,
    Pow,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    MatMul,
}

impl BinaryOp {
    /// How it is written, and the method that gives it a meaning for a class.
    pub fn spellings(self) -> (&'static str, &'static str) {
        match self {
            BinaryOp::Add => ("+", "add"),
            BinaryOp::Sub => ("-", "sub"),
            BinaryOp::Mul => ("*", "mul"),
            BinaryOp::Div => ("/", "truediv"),
            BinaryOp::Less => ("<", "lt"),
            BinaryOp::LessEqual => ("<=", "le"),
            BinaryOp::Greater => (">", "gt"),
            BinaryOp::GreaterEqual => (">=", "ge"),
            BinaryOp::Equal => ("==", "eq"),
            BinaryOp::NotEqual => ("!=", "ne"),
            BinaryOp::And => ("and", ""),
            BinaryOp::Or => ("or", ""),
            BinaryOp::FloorDiv => ("//", "floordiv"),
            BinaryOp::Rem => ("%", "mod"),
            BinaryOp::Pow => ("**", "pow"),
            BinaryOp::BitAnd => ("&", "and"),
            BinaryOp::BitOr => ("|", "or"),
            BinaryOp::BitXor => ("^", "xor"),
            BinaryOp::Shl => ("<<", "lshift"),
            BinaryOp::Shr => (">>", "rshift"),
            BinaryOp::MatMul => ("@", "matmul"),
        }
    }

    pub(crate) fn written(text: &str) -> Option<BinaryOp> {
        use BinaryOp::*;
        #[rustfmt::skip]
        const ALL: [BinaryOp; 21] = [
            Add, Sub, Mul, Div, Less, LessEqual, Greater, GreaterEqual, Equal, And, Or, NotEqual,
            FloorDiv, Rem, Pow, BitAnd, BitOr, BitXor, Shl, Shr, MatMul,
        ];
        ALL.into_iter().find(|op| op.spellings().0 == text)
    }

    /// Whether the result is 0 or 1.
    pub fn is_test(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual | And | Or
        )
    }
}
