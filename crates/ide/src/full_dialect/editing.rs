use expect_test::expect;

use super::{check, errors};
use crate::fixture::Fixture;
use crate::*;

fn completed(f: &Fixture) -> String {
    let items = completions(&f.db, f.file, f.cursor, f).map_or_else(Vec::new, |it| it.items);
    let texts = items.into_iter().take(6).map(|it| {
        let import = it
            .import
            .map(|edit| format!(" +{:?}", edit.text))
            .unwrap_or_default();
        it.snippet
            .unwrap_or(it.label)
            .lines()
            .next()
            .unwrap()
            .to_owned()
            + &import
    });
    Vec::from_iter(texts).join(" | ")
}

#[test]
fn completion_knows_each_place() {
    check(
        &[
            "def f(p: Pair[float]):\n    p.$0",
            "def f(v: Vec[2]):\n    return v.$0",
            "def f():\n    a: list[int] = []\n    a.$0",
            "def f():\n    geometry.$0",
            "def f(s: geometry.$0",
            "def f[T: $0",
            "def f[T: Real](x: $0",
            "def f[N: Size](x: Array[float, $0",
            "def f(x: Po$0",
            "def f(x: float = GR$0",
            "def f(y: Points[2]):\n    energy(y, $0",
            "def f(y: Points[2]):\n    energy(y, damping=1, s$0)",
            "g = grad(ene$0",
            "g = grad(energy, w$0",
            "g = grad(energy, wrt=(x, $0",
            "def f(a: Array[Spring, 2]):\n    return sum(item.$0 for item in a)",
            "def f(a: Array[Spring, 2]):\n    return sum(it$0 for item in a)",
            "def f(a: Array[Spring, 2]):\n    b = [item.k for item in a]\n    item$0",
            "def f(s: Spring):\n    return [b.$0 for _, b in enumerate([s, s])]",
            "def f(n: int, a: Vec[2]):\n    for x in $0",
            "def f(a: Vec[2]):\n    for x $0",
            "def f(a: Vec[2]):\n    for $0",
            "def f(a: Vec[2]):\n    for x in enu$0",
            "def f(a: Vec[2]):\n    g = lambda value: val$0",
            "def f(norm2: float):\n    norm$0",
            "class C:\n    x: int\n    def f(self):\n        return self.$0",
            "class C:\n    x: int\n    d$0",
            "\n@cu$0",
            "\nim$0 ",
        ],
        completed,
        expect![[r#"
            def f(p: Pair[float]):⏎    p.$0
                first | second | scaled($1)
            def f(v: Vec[2]):⏎    return v.$0
                x | y
            def f():⏎    a: list[int] = []⏎    a.$0
                append($1) | pop()
            def f():⏎    geometry.$0
                SIDES | Spring($1) | length($1)
            def f(s: geometry.$0
                Spring
            def f[T: $0
                Real | Number | Size
            def f[T: Real](x: $0
                T | float | int | Array[$1] | Diff[$1] | In[$1]
            def f[N: Size](x: Array[float, $0
                N | float | int | Array[$1] | Diff[$1] | double
            def f(x: Po$0
                Points[$1]
            def f(x: float = GR$0
                GRAVITY | geometry | stop_gradient($1) | grad($1) | value_and_grad($1)
            def f(y: Points[2]):⏎    energy(y, $0
                s= | damping= | y | Spring($1) | True | False
            def f(y: Points[2]):⏎    energy(y, damping=1, s$0)
                s= | settle($1) | size($1) | sigmoid($1) | sign($1) | sin($1)
            g = grad(ene$0
                energy
            g = grad(energy, w$0
                wrt= | pow($1) | fwd_diff($1)
            g = grad(energy, wrt=(x, $0
                x | s | damping
            def f(a: Array[Spring, 2]):⏎    return sum(item.$0 for item in a)
                k | rest
            def f(a: Array[Spring, 2]):⏎    return sum(it$0 for item in a)
                item | GRAVITY | int2float($1) | float2int($1) | int($1) | stop_gradient($1)
            def f(a: Array[Spring, 2]):⏎    b = [item.k for item in a]⏎    item$0
            def f(s: Spring):⏎    return [b.$0 for _, b in enumerate([s, s])]
                k | rest
            def f(n: int, a: Vec[2]):⏎    for x in $0
                a | range($1) | parallel($1) | checkpoint($1) | enumerate($1) | zip($1)
            def f(a: Vec[2]):⏎    for x $0
                in $0
            def f(a: Vec[2]):⏎    for $0
            def f(a: Vec[2]):⏎    for x in enu$0
                enumerate($1)
            def f(a: Vec[2]):⏎    g = lambda value: val$0
                value | value_and_grad($1)
            def f(norm2: float):⏎    norm$0
                norm2 | norm($1) | normalize($1)
            class C:⏎    x: int⏎    def f(self):⏎        return self.$0
                x | f()
            class C:⏎    x: int⏎    d$0
                def ${1:name}(self$2):
            ⏎@cu$0
                custom_fwd($1) | custom_rev($1)
            ⏎im$0 
                import $0 | @simd
        "#]],
    );
}

#[test]
fn completion_knows_modules_and_what_they_define() {
    check(
        &[
            "\nimport $0 ",
            "from $0 ",
            "from util.$0",
            "from util.noise $0",
            "from util.noise import $0",
            "from geometry import Spring, $0\n",
            "from geometry import (length,\n    S$0)",
            "import geometry as $0",
            "def f():\n    y = jit$0",
            "def f():\n    y = SID$0",
            "def f(x: See$0",
            "def f():\n    _hid$0",
        ],
        completed,
        expect![[r#"
            ⏎import $0 
                geometry | util.noise as ${1:noise}
            from $0 
                geometry | util.noise
            from util.$0
                noise
            from util.noise $0
                import $0
            from util.noise import $0
                Seed | jitter
            from geometry import Spring, $0⏎
                SIDES | length
            from geometry import (length,⏎    S$0)
                SIDES | Spring
            import geometry as $0
            def f():⏎    y = jit$0
                jitter($1) +"\nfrom util.noise import jitter"
            def f():⏎    y = SID$0
                SIDES +", SIDES" | sigmoid($1)
            def f(x: See$0
                Seed +"\nfrom util.noise import Seed"
            def f():⏎    _hid$0
        "#]],
    );
}

#[test]
fn an_import_goes_below_the_heading_and_keeps_the_line_endings() {
    let use_it = "def f() -> float:\n    return $0jitter(1.0)\n";
    for (heading, expected) in [
        ("", "@\n\n"),
        ("\u{feff}# Of `f`.\n", "\u{feff}@\n\n# Of `f`.\n"),
        ("# Banner.\n\n# Of `f`.\n", "# Banner.\n\n@\n\n# Of `f`.\n"),
        ("\"\"\"Text.\"\"\"\n\n", "\"\"\"Text.\"\"\"\n\n@\n\n"),
        (
            "import geometry  # Why.\r\n",
            "import geometry  # Why.\r\n@\r\n",
        ),
        (
            "from util.noise import (\n    Seed as S,  # Why.\n)\n",
            "from util.noise import (\n    Seed as S, jitter,  # Why.\n)\n",
        ),
    ] {
        let f = Fixture::full(&format!("{heading}{use_it}"));
        let actions = code_actions(
            &f.db,
            f.file,
            TextRange::empty(f.cursor),
            &diagnostics(&f.db, f.file),
            &f,
        );
        let fixed = apply_edits(&f.text, &actions[0].edits);
        assert_eq!(
            fixed,
            expected.replace('@', "from util.noise import jitter") + &use_it.replace("$0", "")
        );
        assert_eq!(errors(&f.with_text(&fixed)), [""; 0]);
    }
}

#[test]
fn actions_suit_the_dialect() {
    check(
        &[
            "def f() -> float:\n    return noi$0se.jitter(1.0)",
            "def f(s: Se$0ed):\n    pass",
            "def sett$0le",
            "def sca$0led",
            "GRAV$0ITY =",
            "def f(v: Vec[3]) -> Vec[3]:\n    return d_si$0ze(v)",
            "d_size = rev_diff(size)\ndef f(v: Vec[3]):\n    d_si$0ze(v)",
        ],
        |f| {
            let actions = code_actions(
                &f.db,
                f.file,
                TextRange::empty(f.cursor),
                &diagnostics(&f.db, f.file),
                f,
            );
            let mut shown = String::new();
            for action in actions.iter().filter(|it| !it.title.starts_with("Change")) {
                let fixed = f.with_text(&apply_edits(&f.text, &action.edits));
                assert_eq!(errors(&fixed), [""; 0], "{}", fixed.text);
                shown += &format!("{}\n", action.title);
            }
            shown
        },
        expect![[r#"
            def f() -> float:⏎    return noi$0se.jitter(1.0)
                Add `import util.noise as noise`
            def f(s: Se$0ed):⏎    pass
                Add `from util.noise import Seed`
            def sett$0le
                Declare `d_settle = grad(settle)`
                Declare `d_settle = rev_diff(settle)`
                Declare `d_settle = fwd_diff(settle)`
            def sca$0led
            GRAV$0ITY =
            def f(v: Vec[3]) -> Vec[3]:⏎    return d_si$0ze(v)
                Declare `d_size = grad(size)`
            d_size = rev_diff(size)⏎def f(v: Vec[3]):⏎    d_si$0ze(v)
                Call `d_size` with its adjoint variables
        "#]],
    );
}

#[test]
fn rename_changes_every_file_or_says_why_not() {
    let attempts = [
        ("def ener$0gy", "work"),
        ("damp$0ing: T", "drag"),
        ("as si$0ze", "span"),
        ("len$0gth as", "span"),
        ("s.k$0 *", "stiffness"),
        ("wrt=x$0", "at"),
        ("def sca$0led", "times"),
        ("(p$0.y for", "q"),
        ("no$0rm(x", "size2"),
        ("def ener$0gy", "size"),
        ("def ener$0gy", "norm"),
        ("def ener$0gy", "rate"),
        ("import Spr$0ing", "both"),
        ("def sca$0led", "first"),
        ("def __a$0dd__", "plus"),
        ("(v$0: float", "rate"),
        ("tot$0al = 0.0", "GRAVITY"),
        ("import geo$0metry", "shapes"),
        ("Real, N$0: Size", "T"),
    ];
    let mut shown = String::new();
    for (snippet, name) in attempts {
        let mut f = Fixture::full_at(snippet);
        shown += &format!("{snippet} to {name}: ");
        match rename(&f.db, f.file, f.cursor, name, &|_| f.files()) {
            Err(reason) => shown += &reason,
            Ok(files) => {
                for (file, edits) in files {
                    shown += &format!("{} in {}; ", edits.len(), file.path(&f.db));
                    let text = apply_edits(&file.document(&f.db).to_string(), &edits);
                    file.set_text(&mut f.db, &text);
                }
                f.files()
                    .into_iter()
                    .for_each(|file| assert_eq!(diagnostics(&f.db, file), [], "{shown}"));
            }
        }
        shown = shown.trim_end_matches("; ").to_owned() + "\n";
    }
    expect![[r#"
        def ener$0gy to work: 3 in test.loma; 2 in user.loma
        damp$0ing: T to drag: 3 in test.loma; 1 in user.loma
        as si$0ze to span: 2 in test.loma
        len$0gth as to span: 1 in geometry.loma; 1 in test.loma
        s.k$0 * to stiffness: 1 in geometry.loma; 2 in test.loma; 1 in user.loma
        wrt=x$0 to at: 5 in test.loma
        def sca$0led to times: 2 in test.loma
        (p$0.y for to q: 2 in test.loma
        no$0rm(x to size2: `norm` belongs to the standard library, and cannot be renamed
        def ener$0gy to size: line 3 already has an import `size`
        def ener$0gy to norm: line 24 already has the name `norm`
        def ener$0gy to rate: line 29 already has a variable `rate`
        import Spr$0ing to both: line 5 of user.loma already has the name `both`
        def sca$0led to first: line 10 already has a field `first`
        def __a$0dd__ to plus: `__add__` has its meaning from its name, and cannot be renamed
        (v$0: float to rate: line 32 already has a variable `rate`
        tot$0al = 0.0 to GRAVITY: line 25 already has the name `GRAVITY`
        import geo$0metry to shapes: `geometry` is a module, and has its file's name
        Real, N$0: Size to T: line 20 already has a type parameter `T`
    "#]]
    .assert_eq(&shown);
}
