//! Editor features. In a fixture, `$0` is the cursor.

use expect_test::{Expect, expect};
use ladera_ide::{Database, File, TextRange, TextSize, diagnostics, hover, inlay_hints};

const PROGRAM: &str = "\
class Spring:
    k : float
    ends : Array[int, 2]

@simd
def energy(x : In[Array[float]], s : In[Spring], total : Out[float]):
    i : int = thread_id()
    d : Diff[float] = make__dfloat(x[s.ends[i]], i)
    atomic_add(total, (i + 1) * s.k * d.val)

d_energy = rev_diff(energy)
";

/// Hovers at each cursor, given with enough of [`PROGRAM`] around it to find it.
fn check_hovers(cursors: &[&str], expected: Expect) {
    let mut db = Database::new();
    let file = File::new(&mut db, "test.py", PROGRAM);
    let answers = cursors.iter().map(|cursor| {
        let offset = PROGRAM.find(&cursor.replace("$0", "")).unwrap() + cursor.find("$0").unwrap();
        match hover(&db, file, TextSize::new(offset as u32)) {
            Some(hover) => {
                let note = hover
                    .note
                    .map(|note| format!("  # {note}"))
                    .unwrap_or_default();
                format!("{} => {}{note}\n", &PROGRAM[hover.range], hover.code)
            }
            None => format!("{cursor} => nothing\n"),
        }
    });
    expected.assert_eq(&answers.collect::<String>());
}

#[test]
fn hover_gives_the_type_of_any_expression() {
    check_hovers(
        &[
            "$0x[s",
            "x$0[s",
            "s.en$0ds[",
            "[i]$0]",
            "i $0+ 1",
            "1) $0* s",
            "d.val$0)",
            "$0d : Diff",
            "$0total : Out",
            "\n$0\nd_",
        ],
        expect![[r#"
            x => x : In[Array[float]]
            x => x : In[Array[float]]
            ends => ends : Array[int, 2]
            x[s.ends[i]] => float
            i + 1 => int  # Converted to `float` here.
            (i + 1) * s.k => float
            val => val : float
            d => d : Diff[float]
            total => total : Out[float]

            $0
            d_ => nothing
        "#]],
    );
}

#[test]
fn hover_gives_signatures_and_fields() {
    check_hovers(
        &[
            "def en$0ergy",
            "$0d_energy",
            "rev_$0diff",
            "(ener$0gy)",
            "thr$0ead_id",
            "In[Sp$0ring]",
            "$0Diff[",
            "$0k : float",
        ],
        expect![[r#"
            energy => @simd
            def energy(x : In[Array[float]], s : In[Spring], total : Out[float])
            d_energy => @simd
            def d_energy(x : In[Array[float]], _dx : Out[Array[float]], s : In[Spring], _ds : Out[Spring], total : In[float])  # Reverse-mode derivative of `energy`.
            d_energy = rev_diff( => @simd
            def d_energy(x : In[Array[float]], _dx : Out[Array[float]], s : In[Spring], _ds : Out[Spring], total : In[float])  # Reverse-mode derivative of `energy`.
            energy => @simd
            def energy(x : In[Array[float]], s : In[Spring], total : Out[float])
            thread_id => def thread_id() -> int  # Built in.
            Spring => class Spring:
                k : float
                ends : Array[int, 2]
            Diff[float] => class Diff[float]:
                val : float
                dval : float
            k => k : float
        "#]],
    );
}

#[test]
fn hints_spell_out_implicit_conversions() {
    let mut text = String::from(
        "def f(n : In[int], x : In[float], a : In[Array[float]]) -> int:\n    x = n + 1 + x * 2\n    x = a[x > 0.0]\n    return n * x\n",
    );
    let mut db = Database::new();
    let file = File::new(&mut db, "test.py", &text);
    for hint in inlay_hints(&db, file, file.document(&db).range())
        .iter()
        .rev()
    {
        text.insert_str(hint.offset.into(), &format!("‹{}›", hint.label));
    }
    expect![[r#"
        def f(n : In[int], x : In[float], a : In[Array[float]]) -> int:
            x = ‹int2float(›n + 1‹)› + x * ‹int2float(›2‹)›
            x = a[x > 0.0]
            return ‹float2int(›‹int2float(›n‹)› * x‹)›
    "#]]
    .assert_eq(&text);
    assert_eq!(inlay_hints(&db, file, TextRange::up_to(20.into())), []);
}

#[test]
fn after_any_edits_the_answers_are_those_of_a_fresh_file() {
    let pieces = [
        "",
        "",
        "\n",
        "\n    ",
        " ",
        "(",
        ")",
        "[",
        "]",
        ":",
        ",",
        ".",
        "=",
        "-",
        "x",
        "1",
        "é",
        "\"",
        "#",
        "@",
        " if ",
        "not ",
        "energy",
        "Spring",
        "Diff[",
        "return ",
        "lambda ",
        "\ndef energy():\n",
        "\nclass Spring:\n",
        "\ng = fwd_diff(d_energy)\n",
    ];
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut db, mut text) = (Database::new(), PROGRAM.to_owned());
        let file = File::new(&mut db, "test.py", &text);
        for _ in 0..20 {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let longest = if random.u8(..10) == 0 { 80 } else { 3 };
            let end = text.floor_char_boundary(start + random.usize(..longest));
            let piece = pieces[random.usize(..pieces.len())];
            file.edit(
                &mut db,
                TextRange::new((start as u32).into(), (end as u32).into()),
                piece,
            );
            text.replace_range(start..end, piece);

            let mut fresh_db = Database::new();
            let fresh = File::new(&mut fresh_db, "test.py", &text);
            let cursor =
                TextSize::new(text.floor_char_boundary(random.usize(..=text.len())) as u32);
            let answers = |db, file: File| {
                (
                    diagnostics(db, file),
                    hover(db, file, cursor),
                    inlay_hints(db, file, file.document(db).range()),
                )
            };
            assert_eq!(
                answers(&db, file),
                answers(&fresh_db, fresh),
                "seed {seed}:\n{text}"
            );
        }
    }
}
