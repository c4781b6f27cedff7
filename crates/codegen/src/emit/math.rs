//! Constants and operators as C expressions.

use ladera_ir::{Operator, Scalar, ScalarType, Value, Var};

use super::body::Body;
use super::lanes::Lanes;

pub(super) fn literal(constant: Scalar) -> String {
    let number = constant.to_f64();
    let text = match constant {
        Scalar::Bool(truth) => u8::from(truth).to_string(),
        Scalar::I32(i32::MIN) => "INT32_MIN".into(),
        Scalar::I32(n) => n.to_string(),
        _ if number.is_nan() => "NAN".into(),
        _ if number.is_infinite() => if number < 0.0 {
            "-INFINITY"
        } else {
            "INFINITY"
        }
        .into(),
        Scalar::F32(x) => format!("{x:?}f"),
        Scalar::F64(x) => format!("{x:?}"),
    };
    if text.starts_with('-') {
        format!("({text})")
    } else {
        text
    }
}

impl Body<'_, '_> {
    pub(super) fn math(&mut self, operator: Operator, args: &[Value], result: Var) {
        let mut operands: Vec<_> = args
            .iter()
            .map(|&arg| self.held_like(arg, result))
            .collect();
        let ty = self.element(args[args.len() - 1]);
        let mut is_vector = self.lanes.of(result) == Lanes::Varying;
        if operator == Operator::Select && self.lanes.is_uniform(args[0]) {
            (operands[0], is_vector) = (self.held(args[0]), false);
        }
        let value = match (operator, args[args.len() - 1].int()) {
            // C's own are defined here, and its compiler makes products of them.
            (Operator::Div, Some(divisor @ 1..)) => format!("{} / {divisor}", operands[0]),
            (Operator::Rem, Some(divisor @ 1..)) => format!("{} % {divisor}", operands[0]),
            _ => expression(operator, ty, is_vector, &operands),
        };
        self.define(result, value);
    }
}

/// `ty` is that of the last operand.
pub(super) fn expression(
    operator: Operator,
    ty: ScalarType,
    is_vector: bool,
    x: &[String],
) -> String {
    use Operator::*;
    let (name, all) = (operator.name(), x.join(", "));
    let v = if is_vector { "v" } else { "" };
    let infix = |symbol: &str| format!("{} {symbol} {}", x[0], x[1]);
    match operator {
        Neg if ty.is_float() => format!("-{all}"),
        Add if ty.is_float() => infix("+"),
        Sub if ty.is_float() => infix("-"),
        Mul if ty.is_float() => infix("*"),
        Div if ty.is_float() => infix("/"),
        Lt if !is_vector => infix("<"),
        Le if !is_vector => infix("<="),
        Eq if !is_vector => infix("=="),
        Ne if !is_vector => infix("!="),
        Sin | Cos | Sqrt | Exp | Log | Pow | Floor | Tan | Asin | Acos | Atan | Atan2 | Sinh
        | Cosh | Tanh | Log1p | Expm1 | Erf | Rem
            if !is_vector && ty.is_float() =>
        {
            let name = if operator == Rem { "fmod" } else { name };
            format!(
                "{name}{}({all})",
                if ty == ScalarType::F32 { "f" } else { "" }
            )
        }
        Not => format!("{}{all}", if is_vector { "~" } else { "!" }),
        StopGradient => all,
        And | BitAnd => infix("&"),
        Or | BitOr => infix("|"),
        BitXor => infix("^"),
        Select if is_vector => format!("lm_select_{ty}({all})"),
        Select => format!("{} ? {} : {}", x[0], x[1], x[2]),
        Convert(to) if is_vector || to == ScalarType::I32 && ty.is_float() => {
            format!("lm_{v}convert_{ty}_{to}({all})")
        }
        Convert(to) => format!("(lm_{to}){all}"),
        _ => format!("lm_{v}{name}_{ty}({all})"),
    }
}
