//! Every feature at once, on text that is being edited.

use std::fmt::Write;

use ladera_ide::*;

const PENDULUM: &str = include_str!("../../../examples/loma_code/pendulum.py");
const RAY_TRACER: &str = include_str!("../../../examples/loma_code/raytrace.py");
const CONSTRUCTS: &str = include_str!("constructs.loma");

/// The answers to all requests that take a position.
fn answers_at(db: &Database, file: File, cursor: TextSize) -> String {
    let (diagnostics, here) = (diagnostics(db, file), TextRange::empty(cursor));
    let function = function_at(db, file, cursor).map(|it| it.name);
    let name = function.as_deref().unwrap_or_default();
    let chunk = file.document(db).chunk_at(cursor);
    let answers: [&dyn std::fmt::Debug; 15] = [
        &diagnostics,
        &hover(db, file, cursor),
        &completions(db, file, cursor, &()),
        &signature_help(db, file, cursor),
        &definition(db, file, cursor),
        &type_definition(db, file, cursor),
        &references(db, file, cursor, &|_| Vec::new()),
        &prepare_rename(db, file, cursor),
        &rename(db, file, cursor, "angle", &|_| Vec::new()),
        &incoming_calls(db, file, name, &|_| Vec::new()),
        &outgoing_calls(db, file, name),
        &selection_ranges(db, file, cursor),
        &code_actions(db, file, here, &diagnostics, &()),
        &inlay_hints(db, file, here),
        &chunk.map(|chunk| semantic_tokens(db, file, chunk, &Default::default())),
    ];
    answers.map(|answer| format!("{answer:?}\n")).concat()
}

fn all_answers(db: &Database, file: File, cursors: &[TextSize]) -> String {
    let (document, mut all) = (file.document(db), String::new());
    all.extend(cursors.iter().map(|&cursor| answers_at(db, file, cursor)));
    let tokens = (0..document.chunks().len())
        .map(|chunk| semantic_tokens(db, file, chunk, &Default::default()));
    let (tokens, hints) = (
        Vec::from_iter(tokens),
        inlay_hints(db, file, document.range()),
    );
    let whole_file = (
        outline(db, file),
        folds(db, file),
        format(document, file.dialect(db)),
    );
    _ = write!(all, "{tokens:?}\n{hints:?}\n{whole_file:?}");
    all
}

fn size(offset: usize) -> TextSize {
    TextSize::new(offset as u32)
}

#[test]
fn after_any_edits_the_answers_are_those_of_a_fresh_file() {
    const PIECES: &str = "||\n|\n    | |(|)|[|]|:|,|.|=|-|x|1|é|\"|#|@| if |not |step|State|_d|Diff[|return |lambda |\
        \ndef step():\n|\nclass State:\n    p : Pendulum\n|\nclass Pendulum:\n    s : State\n|\
        \ng = fwd_diff(d_miss)\n|\n    miss(1)\n|\n    d_miss(\n|\ndef miss():\n    fit_length()\n|\nswing State\n";
    edit_at_random("test.py", PENDULUM, PIECES, 30);
}

#[test]
fn so_they_are_in_the_full_dialect() {
    const PIECES: &str = "||\n|\n    | |(|)|[|]|:|,|.|=|*|x|N|1|é|\"|#|@| for | in |self|_|Layer|soft|wrt=|lambda |grad(|\
        \nimport m\n|\nfrom m import |\ntype AXES = Step\n|\nSCALE = layered\n|\n    def damp(self):\n|\nclass Step[T]:\n";
    edit_at_random("test.loma", CONSTRUCTS, PIECES, 8);
}

fn edit_at_random(path: &str, program: &str, pieces: &str, seeds: u64) {
    let pieces: Vec<&str> = pieces.split('|').collect();
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut db, mut text) = (Database::new(), program.to_owned());
        let file = File::new(&mut db, path, &text);
        let mut undo = Vec::new();
        for _ in 0..16 {
            // Undoing matters most: it is what makes a clean item wrong, and a wrong one clean.
            let (start, end, piece) = match undo.pop_if(|_| random.u8(..3) == 0) {
                Some(inverse) => inverse,
                None => {
                    let anywhere = text.floor_char_boundary(random.usize(..=text.len()));
                    let header = ["\ndef ", "\nclass "][random.usize(..2)];
                    let start = match text[anywhere..].find(header).filter(|_| random.bool()) {
                        Some(found) => {
                            text.floor_char_boundary(anywhere + found + random.usize(..30))
                        }
                        None => anywhere,
                    };
                    let longest = if random.u8(..8) == 0 { 400 } else { 3 };
                    let end = text.floor_char_boundary(start + random.usize(..longest));
                    let piece = pieces[random.usize(..pieces.len())];
                    undo.push((start, start + piece.len(), text[start..end].to_owned()));
                    (start, end, piece.to_owned())
                }
            };
            text.replace_range(start..end, &piece);
            match random.u8(..5) {
                0 => _ = file.set_text(&mut db, &text),
                _ => file.edit(&mut db, TextRange::new(size(start), size(end)), &piece),
            }
            if random.u8(..4) == 0 {
                continue;
            }
            let mut fresh_db = Database::new();
            let fresh = File::new(&mut fresh_db, path, &text);
            let elsewhere = text.floor_char_boundary(random.usize(..=text.len()));
            let cursors = [size(start + piece.len()), size(elsewhere)];
            assert_eq!(
                all_answers(&db, file, &cursors),
                all_answers(&fresh_db, fresh, &cursors),
                "seed {seed}:\n{text}"
            );
        }
    }
}

/// Types `text` into an empty file, with every request after each character.
fn type_out(path: &str, text: &str) {
    let mut db = Database::new();
    let file = File::new(&mut db, path, "");
    assert!(answers_at(&db, file, 0.into()).contains("class"));
    for (at, character) in text.char_indices() {
        let typed = &text[at..at + character.len_utf8()];
        file.edit(&mut db, TextRange::empty(size(at)), typed);
        answers_at(&db, file, size(at + typed.len()));
    }
    assert_eq!(diagnostics(&db, file), []);
}

#[test]
fn the_pendulum_can_be_typed_out() {
    type_out("test.py", PENDULUM);
}

#[test]
fn the_ray_tracer_can_be_typed_out() {
    type_out("test.py", RAY_TRACER);
}

#[test]
fn the_full_dialect_can_be_typed_out() {
    type_out("test.loma", CONSTRUCTS);
}
