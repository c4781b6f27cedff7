//! The C ABI of run-time sizes, tuples and generic classes.

use ladera_codegen::{CInterface, Product, library_source};
use ladera_ir::host::{HostType, Mode, Signature, Size};

use crate::signatures::*;
use crate::{FLAVOURS, build, compiler, run_c};

const N: Size = Size::Param(0);
const M: Size = Size::Param(1);

const IR: &str = r#"
fn transpose(a: f64[?, ?], turned: f64[?, ?], n: i32, m: i32) {
    parallel n (i: i32) {
        row: f64[?] = index a, i
        for m (j: i32) {
            from: f64[] = index row, j; v: f64 = load from
            column: f64[?] = index turned, j; to: f64[] = index column, i; store to, v
        }
    }
}
fn first_row(on: bool, cells: f32[?, ?], calls: i32[], row: f32[?], pair: i32[2], n: i32, m: i32) {
    accumulate calls, 1
    check 0, n @ 9:5
    first: f32[?] = index cells, 0
    for m (j: i32) { from: f32[] = index first, j; v: f32 = load from; to: f32[] = index row, j; store to, v }
    second: i32[] = index pair, 1; store second, m
    print ["row of ", "\n"] m
    yield on
}
fn corners(on: bool[2], cells: f32[2, ?, ?], n: i32, m: i32) {
    last: f32[?, ?] = index cells, 1; row: f32[?] = index last, 1; cell: f32[] = index row, 1; store cell, 8.0
}
"#;

fn grid(rows: Size, columns: Size) -> HostType {
    class(
        "Grid",
        &[("on", BOOL), ("cells", tensor(FLOAT, &[rows, columns]))],
    )
}

fn signatures() -> [Signature; 3] {
    let sized = |name, params: &[_], result| Signature {
        sizes: vec!["N".to_owned(), "M".to_owned()],
        result: Some(result),
        ..function(name, params)
    };
    let row = tuple(&[BOOL, tensor(FLOAT, &[M]), array(INT, Some(2))]);
    [
        sized(
            "transpose",
            &[("a", Mode::In, tensor(DOUBLE, &[N, M]))],
            tensor(DOUBLE, &[M, N]),
        ),
        sized(
            "first_row",
            &[("grid", Mode::In, grid(N, M)), ("calls", Mode::InOut, INT)],
            row,
        ),
        sized("corners", &[], tuple(&[array(grid(M, N), Some(2))])),
    ]
}

const HOST: &str = r#"
#include <stdio.h>
int main(void) {
    double a[2][3] = {{1, 2, 3}, {4, 5, 6}}, turned[3][2];
    transpose(a[0], turned[0], 2, 3);
    printf("%g %g\n", turned[0][1], turned[2][0]);

    float cells[6] = {7, 8, 9}, row[3], other[6] = {0};
    Grid grid = {true, cells, {2, 3}};
    int calls = 10;
    tuple_bool_floats_int2 found = first_row(grid, &calls, row, 2, 3);
    printf("%d %d %g %d %d %d\n", found._0, found._1 == row, row[2], found._1_extents[0], found._2[1], calls);
    first_row(grid, &calls, row, 3, 2);
    puts(loma_last_error());

    Grid grids[2] = {{false, cells, {0, 0}}, {false, other, {0, 0}}};
    printf("%d ", corners(grids, 2, 3)._0[1].cells_extents[0]);
    printf("%g\n", other[3]);
    fails();
    puts(loma_last_error());
}
"#;

#[test]
fn a_c_host_links_two_static_libraries() {
    let library = |ir, signatures: &[Signature], flavour| {
        let module = ladera_ir::parse(ir).unwrap();
        let source = library_source(&module, signatures, &Vec::from_iter(module.ids()), flavour);
        (
            build(&source, Product::StaticLibrary, flavour),
            CInterface::new(signatures).header(),
        )
    };
    let fails = Signature {
        result: None,
        ..function("fails", &[])
    };
    for flavour in FLAVOURS {
        let (first, header) = library(IR, &signatures(), flavour);
        let (second, other) = library(
            "fn fails() { check 1, 1 @ 2:3 }",
            std::slice::from_ref(&fails),
            flavour,
        );
        let folder = tempfile::tempdir().unwrap();
        std::fs::copy(first, folder.path().join("first.a")).unwrap();
        std::fs::copy(second, folder.path().join("second.a")).unwrap();
        let has_openmp = compiler(folder.path())
            .args(["-fopenmp", "-E", "-include", "omp.h", "-xc", "/dev/null"])
            .output();
        let threads = has_openmp.unwrap().status.success().then_some("-fopenmp");
        let flags: Vec<_> = ["first.a", "second.a"].into_iter().chain(threads).collect();
        assert_eq!(
            run_c(folder.path(), &[&header, &other, HOST].concat(), &flags),
            "4 3\nrow of 3\n1 1 9 3 3 11\n`grid.cells` has the extent 2, but `N` is 3\n3 8\n\
             text:2:3: index 1 is out of range for length 1\n"
        );
    }
}

#[test]
fn the_header_gives_the_lengths() {
    let header = CInterface::new(&signatures()).header();
    for expected in [
        "/* a[N][M], result[M][N] */\nvoid transpose(double *a, double *result, int N, int M);\n",
        "/* grid.cells[N][M], result_1[M] */\ntuple_bool_floats_int2 first_row(Grid grid, int *calls, float *result_1, int N, int M);\n",
        "typedef struct Grid {\n    bool on;\n    float *cells;\n    int cells_extents[2];\n} Grid;\n",
    ] {
        assert!(header.contains(expected), "{header}");
    }
}

#[test]
fn namesakes_are_told_apart_in_any_order() {
    let pair = |name, ty: HostType| class(name, &[("first", ty.clone()), ("second", ty)]);
    let mut types = vec![
        (pair("Spring", FLOAT), "Spring"),
        (pair("Spring", DOUBLE), "Spring_double"),
        (pair("Pair", INT), "Pair_int"),
        (pair("Pair", pair("Spring", DOUBLE)), "Pair_Spring_double"),
        (
            pair("Pair", array(array(FLOAT, Some(3)), Some(2))),
            "Pair_float2x3",
        ),
        (class("Cell", &[("a", INT)]), "Cell_int_"),
        (class("Cell", &[("b", INT)]), "Cell_int_"),
        (class("Empty", &[]), "Empty"),
    ];
    let mut prototypes = || {
        types.reverse();
        let signature = |(ty, _): &(HostType, _)| function("f", &[("x", Mode::In, ty.clone())]);
        let header = CInterface::new(&types.iter().map(signature).collect::<Vec<_>>()).header();
        run_c(
            tempfile::tempdir().unwrap().path(),
            &format!("{header}int main(void) {{}}"),
            &[],
        );
        let names = header
            .lines()
            .filter_map(|line| Some(line.strip_suffix(" x);")?.split_once('(')?.1.to_owned()));
        names.collect::<Vec<_>>()
    };
    let (mut backward, forward) = (prototypes(), prototypes());
    backward.reverse();
    assert_eq!(backward, forward);
    for (found, (_, expected)) in forward.iter().zip(&types) {
        assert!(
            found == expected || expected.ends_with('_') && found.starts_with(expected),
            "{found}"
        );
    }
}
