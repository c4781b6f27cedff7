//! Tests of each feature on the full dialect.

mod editing;
mod navigation;
mod reading;

use expect_test::Expect;

use crate::fixture::{Fixture, check_each_in};

fn check(snippets: &[&str], answer: impl Fn(&Fixture) -> String, expected: Expect) {
    check_each_in(Fixture::full_at, snippets, answer, expected);
}

fn errors(f: &Fixture) -> Vec<String> {
    let all = crate::diagnostics(&f.db, f.file).into_iter();
    all.filter(|it| it.is_error())
        .map(|it| it.message)
        .collect()
}

#[test]
fn the_program_checks() {
    assert_eq!(errors(&Fixture::full_at("")), [""; 0]);
}
