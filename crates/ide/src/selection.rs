//! Selection ranges: what "expand selection" steps through.

use ladera_hir::{Db, File, TextRange, TextSize};
use ladera_syntax::SyntaxKind::{BinaryExpr, Ident, Newline, PostfixExpr};
use ladera_syntax::{Element, Node};

/// How many steps a chain such as `a + b + c` gets. Each is a level of nesting in the protocol.
const MAX_CHAIN_STEPS: usize = 8;

/// Ranges around `offset`, each inside the next; the last is the whole file.
pub fn selection_ranges(db: &dyn Db, file: File, offset: TextSize) -> Vec<TextRange> {
    let document = file.document(db);
    let mut ranges = vec![document.range()];
    if let Some(index) = document.chunk_at(offset) {
        let (chunk, start) = (&document.chunks()[index], document.chunk_start(index));
        let mut inward = Vec::new();
        descend(chunk.root(), offset - start, &mut inward);
        ranges.extend(inward.into_iter().map(|range| chunk.trimmed(range) + start));
    }
    ranges.retain(|range| range.contains_inclusive(offset));
    ranges.dedup();
    ranges.reverse();
    ranges
}

fn descend(node: Node, offset: TextSize, ranges: &mut Vec<TextRange>) {
    let range_of = |element: &Element| match element {
        Element::Node(node) => node.range(),
        Element::Token(token) => token.range,
    };
    // Between two elements, the cursor means a name or an operand rather than punctuation.
    let touched = node.elements().filter(|element| {
        let ends_line = matches!(element, Element::Token(token) if token.kind == Newline);
        !ends_line && range_of(element).contains_inclusive(offset)
    });
    let Some(inner) = touched.max_by_key(|element| match element {
        Element::Node(node) => node.kind().is_expr() || node.range().contains(offset),
        Element::Token(token) => token.kind == Ident,
    }) else {
        return;
    };
    if matches!(node.kind(), BinaryExpr | PostfixExpr) {
        let ends = node.children().map(|child| child.range().end());
        let ends = ends.filter(|&end| end >= range_of(&inner).end());
        let first = ranges.len();
        let prefixes = ends.map(|end| TextRange::new(node.range().start(), end));
        ranges.extend(prefixes.take(MAX_CHAIN_STEPS));
        ranges[first..].reverse();
    }
    ranges.push(range_of(&inner));
    if let Element::Node(inner) = inner {
        descend(inner, offset, ranges);
    }
}

#[test]
fn the_selection_grows_by_one_construct_at_a_time() {
    crate::fixture::check_each(
        &["s.en$0ds[i]", "* scale$0"],
        |f| {
            let ranges = selection_ranges(&f.db, f.file, f.cursor);
            assert!(ranges.is_sorted_by(|inner, outer| outer.contains_range(*inner)));
            let texts = ranges.into_iter().map(|range| &f.text[range]);
            texts
                .map(|text| format!("{}\n", text.lines().next().unwrap()))
                .collect()
        },
        expect_test::expect![[r#"
            s.en$0ds[i]
                ends
                .ends
                s.ends
                s.ends[i]
                [s.ends[i]]
                x[s.ends[i]]
                (x[s.ends[i]], i)
                make__dfloat(x[s.ends[i]], i)
                d : Diff[float] = make__dfloat(x[s.ends[i]], i)
                i : int = thread_id()
                @simd
                # A spring between two particles.
            * scale$0
                scale
                s.k * scale
                return s.k * scale
                def stiffness(s : In[Spring], scale : In[float]) -> float:
                # A spring between two particles.
        "#]],
    );
}
