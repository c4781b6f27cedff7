//! The operators of the IR that loma lacks, as functions.

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Helper {
    Scale,
    Quotient,
    Remainder,
    Floor,
}

impl Helper {
    pub(super) const ALL: [Helper; 4] = [
        Helper::Scale,
        Helper::Quotient,
        Helper::Remainder,
        Helper::Floor,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Helper::Scale => "times",
            Helper::Quotient => "quotient",
            Helper::Remainder => "remainder",
            Helper::Floor => "rounded_down",
        }
    }

    pub(super) fn definition(self, name: &str) -> String {
        let (header, purpose, value) = match self {
            Helper::Scale => (
                "[T: Real](a: T, b: T) -> T",
                "A product in which zero times anything is zero, so that an unused value cannot poison a derivative.",
                "0 if a == 0 or b == 0 else a * b",
            ),
            Helper::Quotient => (
                "(a: int, b: int) -> int",
                "`a / b`, rounded towards zero.",
                "0 if b == 0 else a // b + (a % b != 0 and (a < 0) != (b < 0))",
            ),
            Helper::Remainder => (
                "[K: Number](a: K, b: K) -> K",
                "What is left of `a` after a division that rounds towards zero.",
                "0 * a if b == 0 else a % (b if (a < 0) == (b < 0) else -b)",
            ),
            Helper::Floor => (
                "[T: Real](x: T) -> T",
                "The floor of `x`, as a float.",
                "x // 1 if abs(x) < inf else x",
            ),
        };
        format!("def {name}{header}:\n    \"\"\"{purpose}\"\"\"\n    return {value}\n")
    }
}
