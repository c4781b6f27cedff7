//! The user's settings.

use ladera_ide::InlayKind;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    /// By [`InlayKind`].
    hidden_hints: [bool; 5],
}

impl Settings {
    /// Takes what `given` sets, at its top or under `loma`, and keeps the rest.
    pub(crate) fn update(&mut self, given: &Value) {
        let hints = &given.get("loma").unwrap_or(given)["inlayHints"];
        for (kind, key) in [
            (InlayKind::Conversion, "conversions"),
            (InlayKind::ParameterName, "parameterNames"),
            (InlayKind::DerivativeSignature, "derivativeSignatures"),
            (InlayKind::Type, "types"),
            (InlayKind::TypeArguments, "typeArguments"),
        ] {
            if let Some(is_shown) = hints[key].as_bool() {
                self.hidden_hints[kind as usize] = !is_shown;
            }
        }
    }

    pub(crate) fn shows(self, kind: InlayKind) -> bool {
        !self.hidden_hints[kind as usize]
    }
}
