//! Keywords and snippets.

use ladera_hir::Dialect::{self, Classic, Full};

use super::context::Place;

/// A label, and the text for editors that have snippets.
pub(super) type Template = (&'static str, &'static str);

pub(super) const SIZE_FUNCTIONS: &[Template] =
    &[("min", "min($1)"), ("max", "max($1)"), ("len", "len($1)")];

/// Whole constructs, whose labels are not their first words.
#[rustfmt::skip]
pub(super) fn snippets(place: Place, dialect: Dialect) -> &'static [Template] {
    const FORWARD: Template = ("fwd_diff", "d_${1:f} = fwd_diff(${1:f})");
    const REVERSE: Template = ("rev_diff", "d_${1:f} = rev_diff(${1:f})");
    match (place, dialect) {
        (Place::TopLevel, Classic) => &[
            FORWARD, REVERSE,
            ("kernel", "@simd\ndef ${1:name}(${2:x} : In[Array[float]], ${3:y} : Out[Array[float]]):\n\ti : int = thread_id()\n\t$3[i] = ${0:$2[i]}"),
            ("reduction", "@simd\ndef ${1:name}(${2:x} : In[Array[float]], ${3:total} : Out[float]):\n\tatomic_add($3, ${0:$2[thread_id()]})"),
        ],
        (Place::TopLevel, Full) => &[
            FORWARD, REVERSE,
            ("grad", "d_${1:f} = grad(${1:f})"),
            ("kernel", "def ${1:name}[N: Size](${2:x}: Vec[N], ${3:y}: Out[Vec[N]]):\n\tfor i in parallel(N):\n\t\t$3[i] = ${0:$2[i]}"),
            ("reduction", "def ${1:name}[N: Size](${2:x}: Vec[N]) -> float:\n\ttotal = 0.0\n\tfor i in parallel(N):\n\t\ttotal += ${0:$2[i]}\n\treturn total"),
        ],
        (Place::Statement, Classic) => &[
            ("loop", "${1:i} = 0\nwhile ($1 < ${2:n}, max_iter := ${3:100}):\n\t$0\n\t$1 = $1 + 1"),
        ],
        (Place::Statement, Full) => &[("loop", "for ${1:i} in range(${2:n}):\n\t$0")],
        _ => &[],
    }
}

#[rustfmt::skip]
pub(super) fn keywords(place: Place, dialect: Dialect) -> &'static [Template] {
    const DEF: Template = ("def", "def ${1:name}(${2:x}: ${3:float}) -> ${4:float}:\n\t$0");
    const RETURN: Template = ("return", "return $0");
    const IF: Template = ("if", "if ${1:condition}:\n\t$0");
    const ELIF: Template = ("elif", "elif ${1:condition}:\n\t$0");
    const ELSE: Template = ("else", "else:\n\t$0");
    const AND: Template = ("and", "and $0");
    const OR: Template = ("or", "or $0");
    match (place, dialect) {
        (Place::TopLevel, Classic) => &[
            ("def", "def ${1:name}(${2:x} : In[${3:float}]) -> ${4:float}:\n\t$0"),
            ("class", "class ${1:Name}:\n\t${2:field} : ${3:float}"),
            ("@simd", "@simd\ndef ${1:name}(${2:x} : In[Array[float]], ${3:y} : Out[Array[float]]):\n\ti : int = thread_id()\n\t$0"),
        ],
        (Place::TopLevel, Full) => &[
            DEF,
            ("class", "class ${1:Name}:\n\t${2:field}: ${3:float}"),
            ("from", "from ${1} import $0"),
            ("import", "import $0"),
            ("type", "type ${1:Name} = $0"),
            ("@simd", "@simd\ndef ${1:name}(${2:x}: Array[float], ${3:y}: Out[Array[float]]):\n\ti = thread_id()\n\t$0"),
        ],
        (Place::Statement, Classic) => &[
            RETURN, IF, ELIF, ELSE,
            ("while", "while (${1:condition}, max_iter := ${2:100}):\n\t$0"),
        ],
        (Place::Statement, Full) => &[
            RETURN, IF, ELIF, ELSE,
            ("for", "for ${1:i} in ${2:range(${3:n})}:\n\t$0"),
            ("while", "while ${1:condition}:\n\t$0"),
            ("break", "break"), ("continue", "continue"), ("pass", "pass"), ("assert", "assert $0"),
            DEF,
        ],
        (Place::Operator, Classic) => &[AND, OR],
        (Place::Operator, Full) => &[
            AND, OR,
            ("if", "if ${1:condition} else $0"), ("else", "else $0"), ("for", "for ${1:x} in $0"),
        ],
        (Place::Operand, Full) => &[
            ("True", "True"), ("False", "False"), ("not", "not $0"), ("lambda", "lambda ${1:x}: $0"),
        ],
        (Place::ClassBody, _) => &[("def", "def ${1:name}(self$2):\n\t$0")],
        (Place::LoopIn, _) => &[("in", "in $0")],
        (Place::ImportKeyword, _) => &[("import", "import $0")],
        _ => &[],
    }
}
