//! The user's settings.

use std::time::Duration;

use ladera_ide::InlayKind;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Settings {
    /// By [`InlayKind`].
    hidden_hints: [bool; 5],
    /// How long a program may run.
    pub(crate) run_limit: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            hidden_hints: [false; _],
            run_limit: Duration::from_secs(60),
        }
    }
}

impl Settings {
    /// Takes what `given` sets, at its top or under `loma`, and keeps the rest.
    pub(crate) fn update(&mut self, given: &Value) {
        let given = given.get("loma").unwrap_or(given);
        let (hints, seconds) = (&given["inlayHints"], given["run"]["seconds"].as_f64());
        let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.min(1e9)).ok());
        self.run_limit = limit
            .filter(|limit| !limit.is_zero())
            .unwrap_or(self.run_limit);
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
