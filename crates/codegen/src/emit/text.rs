//! Printing and assertions, whose text reaches C only inside string literals.

use ladera_ir::{Inst, ScalarType, Text, Value};

use super::body::{Body, place};
use super::string_literal;

/// An array of `lm_piece`s: the texts, with a C expression between each two.
pub(super) fn pieces(texts: &[impl AsRef<str>], values: &[(ScalarType, String)]) -> String {
    let piece = |(position, text): (usize, &str)| {
        let value = match values.get(position) {
            Some((ty, value)) => format!("LM_VALUE_{ty}, {value}"),
            None => "LM_NO_VALUE, 0".to_owned(),
        };
        format!("{{{}, {}, {value}}}", string_literal(text), text.len())
    };
    let pieces: Vec<_> = texts
        .iter()
        .map(AsRef::as_ref)
        .enumerate()
        .map(piece)
        .collect();
    format!("(const lm_piece[]){{{}}}", pieces.join(", "))
}

impl Body<'_, '_> {
    /// In vector code, with the values of the lane whose number is in `lane`.
    fn filled(&self, text: &Text, values: &[Value]) -> String {
        let of_lane = |&value: &Value| match self.lanes.is_uniform(value) {
            true => (self.element(value), self.held(value)),
            false => (self.element(value), self.vector(value) + "[lane]"),
        };
        pieces(&text.0, &values.iter().map(of_lane).collect::<Vec<_>>())
    }

    pub(super) fn print(&mut self, inst: &Inst, text: &Text) {
        let (cx, pieces, at) = (
            self.context(),
            self.filled(text, &inst.args),
            place(inst.at),
        );
        self.line(match &self.mask {
            Some(mask) => {
                format!("LM_FOR_ACTIVE(lane, {mask}) lm_print({cx}, lane, {pieces}, {at});")
            }
            None => format!("lm_print({cx}, 0, {pieces}, {at});"),
        });
    }

    pub(super) fn assert(&mut self, inst: &Inst, text: &Text) {
        let (holds, values) = (inst.args[0], &inst.args[1..]);
        let (cx, pieces, at) = (self.context(), self.filled(text, values), place(inst.at));
        let head = if inst.args.iter().all(|&arg| self.lanes.is_uniform(arg)) {
            format!("if (!{})", self.held(holds))
        } else {
            format!(
                "LM_FOR_ACTIVE(lane, {} & ~{})",
                self.active(),
                self.vector(holds)
            )
        };
        self.line(format!("{head} lm_fail_assertion({cx}, {pieces}, {at});"));
    }
}
