//! What an edit makes the database compute again.

use std::sync::{Arc, Mutex};

use ladera_hir::{File, LineColumn, TextRange, TextSize};
use ladera_typeck::{diagnostics, find_function, functions};
use salsa::plumbing::AsId;
use salsa::{Database, DatabaseKeyIndex, Event, EventKind, Storage};

#[salsa::db]
#[derive(Clone)]
struct Recorder {
    storage: Storage<Self>,
    executed: Arc<Mutex<Vec<DatabaseKeyIndex>>>,
}

#[salsa::db]
impl Database for Recorder {}

const PROGRAM: &str = "\
class P:
    x : float

def square(p : In[P]) -> float:
    return p.x * p.x

def twice(p : In[P]) -> float:
    return 2.0 * square(p)

def alone(n : In[int]) -> int:
    return n + 1

d_twice = rev_diff(twice)
";

fn checked() -> (Recorder, File) {
    let executed = Arc::new(Mutex::new(Vec::new()));
    let log = executed.clone();
    let record = move |event: Event| {
        if let EventKind::WillExecute { database_key } = event.kind {
            log.lock().unwrap().push(database_key);
        }
    };
    let mut db = Recorder {
        storage: Storage::new(Some(Box::new(record))),
        executed,
    };
    let file = File::new(&mut db, "test.py", PROGRAM);
    assert_eq!(diagnostics(&db, file), []);
    (db, file)
}

fn replace(db: &mut Recorder, file: File, old: &str, new: &str) {
    let start = file.document(db).to_string().find(old).unwrap();
    file.edit(
        db,
        TextRange::at(TextSize::new(start as u32), TextSize::of(old)),
        new,
    );
}

/// The functions that are inferred again after an edit.
fn inferred_after(old: &str, new: &str) -> Vec<String> {
    let (mut db, file) = checked();
    db.executed.lock().unwrap().clear();
    replace(&mut db, file, old, new);
    diagnostics(&db, file);
    let mut executed = db.executed.lock().unwrap().clone();
    executed.retain(|key| db.ingredient_debug_name(key.ingredient_index()) == "infer");
    let inferred = functions(&db, file)
        .filter(|item| executed.iter().any(|key| key.key_index() == item.as_id()));
    inferred.map(|item| item.name(&db).into()).collect()
}

#[test]
fn editing_one_body_infers_that_function_alone() {
    assert_eq!(
        inferred_after(
            "    return p.x * p.x",
            "    y : float = p.x\n    return y * y"
        ),
        ["square"]
    );
    assert_eq!(inferred_after("p.x * p.x", "sin(p.x * "), ["square"]);
}

#[test]
fn editing_a_signature_infers_its_callers_too() {
    assert_eq!(
        inferred_after("square(p : In[P]) -> float", "square(p : In[P]) -> int"),
        ["square", "twice"]
    );
}

#[test]
fn editing_a_class_infers_only_its_users() {
    assert_eq!(inferred_after("x : float", "x : int"), ["square"]);
}

#[test]
fn a_new_function_or_comment_disturbs_no_other() {
    assert_eq!(
        inferred_after("def twice", "def new(y : Out[int]):\n    y = 1\ndef twice"),
        ["new"]
    );
    assert_eq!(
        inferred_after("def twice", "# A comment.\ndef twice"),
        [""; 0]
    );
}

#[test]
fn positions_follow_an_edit_above() {
    let (mut db, file) = checked();
    let position = |db: &Recorder| {
        let item = find_function(db, file, "alone").unwrap();
        item.line_column(db, item.body(db).stmt_range(item.body(db).top()[0]))
    };
    assert_eq!(
        position(&db),
        LineColumn {
            line: 11,
            column: 5
        }
    );
    replace(&mut db, file, "x : float", "x : float\n    y : float\n");
    assert_eq!(
        position(&db),
        LineColumn {
            line: 13,
            column: 5
        }
    );
}

#[test]
fn an_edit_in_a_callee_reaches_the_lints_of_kernels_and_derivatives() {
    let (mut db, file) = checked();
    let functions = "\
def inner(x : In[float], y : Out[float]):
    atomic_add(y, x)
def middle(x : In[float], y : Out[float]):
    inner(x, y)
@simd
def kernel(x : In[float], y : Out[float]):
    middle(x, y)
d_middle = rev_diff(middle)
def alone";
    let mut codes_after = |old, new| {
        replace(&mut db, file, old, new);
        Vec::from_iter(
            diagnostics(&db, file)
                .iter()
                .map(|found| found.code.as_str()),
        )
    };
    assert_eq!(codes_after("def alone", functions), [""; 0]);
    assert_eq!(
        codes_after("atomic_add(y, x)", "y = y * x"),
        ["reads-output", "data-race"]
    );
    assert_eq!(codes_after("y = y * x", "atomic_add(y, x)"), [""; 0]);
}

#[test]
fn an_edit_in_a_callee_that_is_given_a_starting_value_reaches_its_lint() {
    let (mut db, file) = checked();
    let functions = "\
def mix(a : In[float], b : In[float]) -> float:
    return a + b
def update(x : In[float], y : Out[float]):
    y = mix(y, x)
d_update = rev_diff(update)
def alone";
    for (old, new, count) in [
        ("def alone", functions, 0),
        ("a + b", "a * b", 1),
        ("a * b", "b", 0),
    ] {
        replace(&mut db, file, old, new);
        assert_eq!(diagnostics(&db, file).len(), count, "{new}");
    }
}
