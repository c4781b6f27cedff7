//! What an edit makes the database compute again.

use std::sync::{Arc, Mutex};

use ladera_hir::{File, LineColumn, Namespace, TextRange, TextSize};
use ladera_typeck::{diagnostics, find_function};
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

const FULL_PROGRAM: &str = "\
SCALE = 2.0

class P:
    x: float

    def size(self):
        return abs(self.x)

def leaf(x: float):
    return x * SCALE

def middle(x: float):
    return leaf(x) + P(x).size()

def top(x: float) -> float:
    return middle(x)

def alone[T: Real](x: T) -> T:
    return x

def put(i: int, y: Out[Vec[3]]):
    y[i] = 1.0

def region(y: Out[Vec[3]]):
    for i in parallel(3):
        put(i, y)

slope = grad(top)
";

fn checked() -> (Recorder, File) {
    checked_as("test.py", PROGRAM)
}

fn checked_as(path: &str, text: &str) -> (Recorder, File) {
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
    let file = File::new(&mut db, path, text);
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
    inferred_in(checked(), old, new)
}

fn inferred_in((mut db, file): (Recorder, File), old: &str, new: &str) -> Vec<String> {
    db.executed.lock().unwrap().clear();
    replace(&mut db, file, old, new);
    diagnostics(&db, file);
    let mut executed = db.executed.lock().unwrap().clone();
    executed.retain(|key| db.ingredient_debug_name(key.ingredient_index()) == "infer");
    let inferred = file
        .items(&db)
        .iter()
        .filter(|item| item.decl(&db).namespace() != Some(Namespace::Classes))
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

#[test]
fn an_edit_reaches_callers_only_through_an_inferred_result_that_changes() {
    for (old, new, inferred) in [
        ("x * SCALE", "sin(x) * SCALE", &["leaf"][..]),
        ("abs(self.x)", "self.x + 1", &["size"]),
        ("2.0", "3.5", &["SCALE"]),
        ("return middle(x)", "return -middle(x)", &["top"]),
        ("y[i] = 1.0", "y[i] = 2.0", &["put"]),
        ("x * SCALE", "int(x * SCALE)", &["leaf", "middle"]),
        ("x * SCALE", "double(x)", &["leaf", "middle", "top"]),
    ] {
        assert_eq!(
            inferred_in(checked_as("test.loma", FULL_PROGRAM), old, new),
            inferred,
            "{new}"
        );
    }
}

#[test]
fn an_edit_far_down_reaches_the_checks_that_follow_calls() {
    let (mut db, file) = checked_as("test.loma", FULL_PROGRAM);
    let rule = "@custom_fwd(leaf)\ndef rule(x: Diff[float]):\n    return x\nslope";
    for (old, new, codes) in [
        (" + P(x).size()", "", &[][..]),
        ("x * SCALE", "floor(x) * SCALE", &["zero-gradient"]),
        ("slope", rule, &[]),
        ("@custom_fwd(leaf)\n", "", &["zero-gradient"]),
        ("floor(x)", "top(x)", &["recursive-call"]),
        ("top(x) * SCALE", "ceil(x) * SCALE", &["zero-gradient"]),
        ("ceil(x)", "x", &[]),
        ("y[i]", "y[0]", &["data-race"]),
        ("y[0]", "y[i]", &[]),
    ] {
        replace(&mut db, file, old, new);
        let found = diagnostics(&db, file);
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| it.code.as_str())),
            codes,
            "{new}"
        );
    }
}

#[test]
fn a_cycle_through_methods_is_reported_until_it_is_opened() {
    // Cycles are sought in another way among many methods.
    let methods = (0..40).map(|n| format!("    def get{n}(self) -> int:\n        return 1\n"));
    let many = format!("class Many:\n    n: int\n{}", String::from_iter(methods));
    close_and_open_cycles(FULL_PROGRAM);
    close_and_open_cycles(&format!("{FULL_PROGRAM}{many}"));
}

fn close_and_open_cycles(program: &str) {
    let (mut db, file) = checked_as("test.loma", program);
    for (old, new, codes) in [
        ("abs(self.x)", "top(self.x)", &["recursive-call"][..]),
        ("y[i] = 1.0", "y[i] = 2.0", &["recursive-call"]),
        ("P(x).size()", "P(x).x", &[]),
        ("P(x).x", "P(x).size()", &["recursive-call"]),
        ("top(self.x)", "self.size()", &["recursive-call"]),
        ("self.size()", "self.x", &[]),
    ] {
        replace(&mut db, file, old, new);
        let found = diagnostics(&db, file);
        let found = Vec::from_iter(found.iter().map(|it| it.code.as_str()));
        assert_eq!(found, codes, "{new}");
    }
}
