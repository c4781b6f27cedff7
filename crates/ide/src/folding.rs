//! Folding: blocks, brackets and strings of several lines, and runs of comments.

use ladera_hir::{Db, File, TextRange};
use ladera_syntax::SyntaxKind::*;
use ladera_syntax::{Chunk, Encoding, Node};

/// Lines count from 0, and the first stays in view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub first_line: u32,
    pub last_line: u32,
    pub is_comment: bool,
}

/// In source order, with at most one fold for each first line.
pub fn folds(db: &dyn Db, file: File) -> Vec<Fold> {
    let (document, mut folds) = (file.document(db), Vec::new());
    for (index, chunk) in document.chunks().iter().enumerate() {
        let first = folds.len();
        code(chunk, chunk.root(), &mut folds);
        comments(chunk, &mut folds);
        for fold in &mut folds[first..] {
            fold.first_line += document.chunk_line(index);
            fold.last_line += document.chunk_line(index);
        }
    }
    folds.retain(|fold| fold.first_line < fold.last_line);
    folds.sort_by_key(|fold| fold.first_line);
    folds.dedup_by_key(|fold| fold.first_line);
    folds
}

fn fold(chunk: &Chunk, range: TextRange, is_comment: bool) -> Fold {
    let range = chunk.trimmed(range);
    Fold {
        first_line: chunk.position(range.start(), Encoding::Utf8).line,
        last_line: chunk.position(range.end(), Encoding::Utf8).line,
        is_comment,
    }
}

fn code(chunk: &Chunk, node: Node, folds: &mut Vec<Fold>) {
    // A definition folds from its keyword, which leaves its decorators in view.
    let keyword = node.tokens().find(|token| token.kind != Newline);
    if let Some((keyword, block)) = keyword.zip(node.child(Block)) {
        folds.push(fold(chunk, keyword.range.cover(block.range()), false));
    } else if matches!(
        node.kind(),
        ArgList | ImportStmt | Comprehension | ParenExpr | TupleExpr | ListExpr | Literal
    ) {
        folds.push(fold(chunk, node.range(), false));
    }
    for child in node.children() {
        if chunk.text()[child.range()].contains(['\n', '\r']) {
            code(chunk, child, folds);
        }
    }
}

fn comments(chunk: &Chunk, folds: &mut Vec<Fold>) {
    let is_alone = |comment: &&TextRange| {
        comment.start() == 0.into() || chunk.new_line_at(comment.start()).is_some()
    };
    let lines = chunk.comments().iter().filter(is_alone);
    let lines: Vec<Fold> = lines.map(|&comment| fold(chunk, comment, true)).collect();
    for run in lines.chunk_by(|above, below| above.last_line + 1 == below.first_line) {
        let last_line = run[run.len() - 1].last_line;
        folds.push(Fold {
            last_line,
            ..run[0]
        });
    }
}

#[test]
fn blocks_brackets_and_comments_fold() {
    let f = crate::fixture::Fixture::new(
        "# One.\n# Two.\n@simd\ndef f(x : In[int]):\n    if x >:\n        g(1,\n          2)\n    else:\n        x = 1  # No.\n        # No.\n\nclass C:\n    x : int",
    );
    let folds = folds(&f.db, f.file).into_iter();
    let folds: Vec<_> = folds
        .map(|it| (it.first_line, it.last_line, it.is_comment))
        .collect();
    assert_eq!(
        folds,
        [
            (0, 1, true),
            (3, 8, false),
            (4, 6, false),
            (5, 6, false),
            (7, 8, false),
            (11, 12, false)
        ]
    );
}
