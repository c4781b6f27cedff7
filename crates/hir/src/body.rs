//! A function's statements, expressions and variables, in arenas.

use std::ops::Index;

use crate::{Ident, Name, TextRange, TextSize, TypeRef};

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

/// The body of a function; empty for any other item.
///
/// The first locals are the parameters, in order. An expression comes after its operands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub(crate) exprs: Vec<Expr>,
    pub(crate) stmts: Vec<Stmt>,
    pub(crate) locals: Vec<Local>,
    pub(crate) expr_ranges: Vec<TextRange>,
    pub(crate) stmt_ranges: Vec<TextRange>,
    pub(crate) top: Block,
    pub(crate) has_syntax_errors: bool,
}

impl Body {
    /// The function's own block.
    pub fn top(&self) -> &[StmtId] {
        &self.top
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

    /// The types in the declarations of locals.
    pub fn types(&self) -> impl Iterator<Item = &TypeRef> {
        self.locals.iter().filter_map(|local| match &local.kind {
            LocalKind::Declared(ty) => Some(ty),
            _ => None,
        })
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
}

#[derive(Clone, Debug, PartialEq)]
pub enum LocalKind {
    Param,
    Declared(TypeRef),
    /// Assigned without a declaration, which is an error.
    Assigned,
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
    /// Sets the variable to `value`, or to zero. In a nested block it does so each time it runs, and
    /// the variable is used only in the rest of that block.
    Declare {
        local: LocalId,
        value: Option<ExprId>,
    },
    Assign {
        target: ExprId,
        value: ExprId,
    },
    If {
        arms: Box<[Arm]>,
        otherwise: Block,
    },
    While {
        condition: ExprId,
        max_iter: u32,
        body: Block,
    },
    /// In a function without a result, the value is absent or a call that gives none.
    Return(Option<ExprId>),
    /// An [`Expr::Call`], whose result is dropped.
    Call(ExprId),
    /// A statement that is not classic loma. Only in a file with errors.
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
            Stmt::While { body, .. } => (&[], std::slice::from_ref(body)),
            Stmt::Other { blocks, .. } => (&[], blocks),
            _ => (&[], &[]),
        };
        arms.iter()
            .map(|arm| &arm.body)
            .chain(rest)
            .map(|block| &**block)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// Wrapped to 32 bits. Literals have no sign, so `-2147483648` negates `i32::MIN`.
    Int(i32),
    Float(f64),
    Local(LocalId),
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Binary {
        op: BinaryOp,
        lhs: ExprId,
        rhs: ExprId,
    },
    Field {
        base: ExprId,
        field: Ident,
    },
    Index {
        base: ExprId,
        index: ExprId,
    },
    Call {
        callee: Ident,
        args: Box<[ExprId]>,
    },
    /// A name that is no variable at this point. Only in a file with errors.
    Undeclared(Name),
    /// An expression that is missing or not classic loma, with its parts. Only in a file with errors.
    Other(Box<[ExprId]>),
}

impl Expr {
    /// The operand that is evaluated first, for the kinds that form chains. See [`Body::spine`].
    pub fn first_operand(&self) -> Option<ExprId> {
        match *self {
            Expr::Unary { operand: first, .. }
            | Expr::Binary { lhs: first, .. }
            | Expr::Field { base: first, .. }
            | Expr::Index { base: first, .. } => Some(first),
            _ => None,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl BinaryOp {
    /// Whether the result is 0 or 1.
    pub fn is_test(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual | And | Or
        )
    }
}
