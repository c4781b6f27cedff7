//! The kinds of tokens and nodes.

macro_rules! kinds {
    (
        tokens { $($token:ident)* }
        punctuation { $($mark:ident $mark_text:literal)* }
        keywords { $($keyword:ident $keyword_text:literal)* }
        nodes { $($node:ident)* }
    ) => {
        /// What a token or a node is. The `grammar` module shows the children of each node.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum SyntaxKind { $($token,)* $($mark,)* $($keyword,)* $($node,)* }

        impl SyntaxKind {
            pub(crate) const ALL: &[SyntaxKind] =
                &[$(Self::$token,)* $(Self::$mark,)* $(Self::$keyword,)* $(Self::$node,)*];

            /// The spelling of a keyword or a punctuation mark.
            pub fn text(self) -> Option<&'static str> {
                match self {
                    $(Self::$mark => Some($mark_text),)*
                    $(Self::$keyword => Some($keyword_text),)*
                    _ => None,
                }
            }

            pub(crate) fn keyword(text: &str) -> Option<Self> {
                match text {
                    $($keyword_text => Some(Self::$keyword),)*
                    _ => None,
                }
            }

            pub fn is_keyword(self) -> bool {
                matches!(self, $(Self::$keyword)|*)
            }
        }
    };
}

kinds! {
    tokens {
        Whitespace Comment LineBreak Continuation
        Newline Eof Ident Int Float Imaginary Str BadNumber BadStr Unknown
        AugmentedEq
    }
    punctuation {
        LParen "(" RParen ")" LBracket "[" RBracket "]" LBrace "{" RBrace "}"
        Comma "," Colon ":" Semicolon ";" Dot "." Ellipsis "..." Arrow "->" Eq "=" Walrus ":="
        Plus "+" Minus "-" Star "*" Slash "/" SlashSlash "//" Percent "%" At "@" StarStar "**"
        Amp "&" Pipe "|" Caret "^" Tilde "~" Shl "<<" Shr ">>"
        Lt "<" LtEq "<=" Gt ">" GtEq ">=" EqEq "==" NotEq "!="
    }
    keywords {
        FalseKw "False" NoneKw "None" TrueKw "True" AndKw "and" AsKw "as" AssertKw "assert"
        AsyncKw "async" AwaitKw "await" BreakKw "break" ClassKw "class" ContinueKw "continue"
        DefKw "def" DelKw "del" ElifKw "elif" ElseKw "else" ExceptKw "except" FinallyKw "finally"
        ForKw "for" FromKw "from" GlobalKw "global" IfKw "if" ImportKw "import" InKw "in" IsKw "is"
        LambdaKw "lambda" NonlocalKw "nonlocal" NotKw "not" OrKw "or" PassKw "pass"
        RaiseKw "raise" ReturnKw "return" TryKw "try" WhileKw "while" WithKw "with" YieldKw "yield"
    }
    nodes {
        Root Error Block Clause Decorator ParamList Param Annotation DefaultValue TypeParams Pattern
        FunctionDef ClassDef IfStmt WhileStmt ForStmt TryStmt WithStmt MatchStmt CaseStmt
        ExprStmt AssignStmt AugAssignStmt DeclareStmt ReturnStmt PassStmt BreakStmt ContinueStmt
        AssertStmt DelStmt RaiseStmt ScopeStmt ImportStmt TypeAliasStmt
        ArgList KeywordArg Subscript Field ForClause IfClause
        NameExpr Literal ParenExpr TupleExpr ListExpr BraceExpr Comprehension PrefixExpr BinaryExpr
        PostfixExpr ConditionalExpr LambdaExpr NamedExpr StarExpr SliceExpr YieldExpr
    }
}

impl SyntaxKind {
    /// `Ident` or a keyword, if `text` is exactly one word.
    pub fn of_word(text: &str) -> Option<Self> {
        let rest = text.strip_prefix(|first| first == '_' || unicode_ident::is_xid_start(first))?;
        (rest.chars().all(unicode_ident::is_xid_continue))
            .then(|| Self::keyword(text).unwrap_or(Self::Ident))
    }

    /// Whether the grammar skips this token. `LineBreak` is a line end that ends no statement.
    pub fn is_trivia(self) -> bool {
        self <= Self::Continuation
    }

    /// Whether a node of this kind is an expression.
    pub fn is_expr(self) -> bool {
        self >= Self::NameExpr
    }

    pub fn opens_bracket(self) -> bool {
        matches!(self, Self::LParen | Self::LBracket | Self::LBrace)
    }

    pub fn closes_bracket(self) -> bool {
        matches!(self, Self::RParen | Self::RBracket | Self::RBrace)
    }

    /// Whether this keyword carries on the compound statement above it.
    pub(crate) fn continues_statement(self) -> bool {
        matches!(
            self,
            Self::ElifKw | Self::ElseKw | Self::ExceptKw | Self::FinallyKw
        )
    }
}

impl From<SyntaxKind> for rowan::SyntaxKind {
    fn from(kind: SyntaxKind) -> Self {
        rowan::SyntaxKind(kind as u16)
    }
}

impl From<rowan::SyntaxKind> for SyntaxKind {
    fn from(raw: rowan::SyntaxKind) -> Self {
        Self::ALL[usize::from(raw.0)]
    }
}
