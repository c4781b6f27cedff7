//! Whether two neighbours on one line have a space between them.

use ladera_hir::Dialect;
use ladera_syntax::SyntaxKind::*;

use super::words::Word;

pub(super) fn has_space(left: &Word, right: &Word, had_space: bool, dialect: Dialect) -> bool {
    match ((left.kind, left.parent), (right.kind, right.parent)) {
        _ if left.opens() || right.closes() => false,
        (_, (Comma | Semicolon, _)) => false,
        ((Comma, _), _) => true,

        // Joined, these would be other tokens.
        ((Int, _), (Dot, Field)) | ((Star, Param), (StarStar, _)) => true,
        ((Dot | Ellipsis, ImportStmt), (Dot | Ellipsis, _)) => had_space,
        // A pattern is not parsed any further.
        ((_, Pattern), (_, Pattern)) => had_space,

        ((Colon, SliceExpr), (Colon, SliceExpr)) => false,
        ((Colon, SliceExpr) | (Eq, DefaultValue | KeywordArg), _) => left.is_roomy,
        (_, (Colon, SliceExpr) | (Eq, DefaultValue | KeywordArg)) => right.is_roomy,
        (_, (Colon, Annotation)) => dialect == Dialect::Classic,
        (_, (Colon, _)) => false,

        (_, (LParen | LBracket, ArgList | Subscript | ParamList | TypeParams)) => false,
        ((FromKw, _), _) | (_, (ImportKw, _)) => true,
        ((Dot, _) | (Ellipsis, ImportStmt), _) | (_, (Dot, _)) => false,
        ((Plus | Minus | Tilde, PrefixExpr), _) => false,
        ((Star | StarStar, StarExpr | Param) | (At, Decorator), _) => false,
        ((ExceptKw, _), (Star, _)) => false,
        _ => true,
    }
}
