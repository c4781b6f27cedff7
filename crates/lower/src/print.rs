//! `print`, which writes values as Python would.

use ladera_hir::{Expr, ExprId, Ident};
use ladera_ir::{Op, Operator, Order, Text, Value};
use ladera_typeck::Ty;

use crate::emitter::{Emitter, Regions};
use crate::frame::Frame;
use crate::survey::Time;
use crate::value::Val;

/// What the next instruction prints: the text before each value, and the text so far after the last.
#[derive(Default)]
struct Line {
    pieces: Vec<String>,
    values: Vec<Value>,
    rest: String,
}

impl Frame<'_, '_> {
    pub(crate) fn print(&mut self, call: ExprId, args: &[ExprId], keywords: &[Ident]) {
        let (body, range) = (self.body, self.body.expr_range(call));
        let (args, options) = args.split_at(args.len() - keywords.len());
        let text = |expr: ExprId| match &body[expr] {
            Expr::Text(text) => Some(&**text),
            _ => None,
        };
        let option = |name: &str| text(options[keywords.iter().position(|it| it.name == name)?]);
        let evaluate =
            |&arg: &ExprId| text(arg).ok_or_else(|| self.kept(arg, Time::before_end(range)));
        let shown: Vec<Result<&str, Val>> = args.iter().map(evaluate).collect();
        self.point_at(range);
        let mut line = Line::default();
        for (position, (&arg, shown)) in args.iter().zip(shown).enumerate() {
            line.rest += if position == 0 {
                ""
            } else {
                option("sep").unwrap_or(" ")
            };
            match shown {
                Ok(text) => line.rest += text,
                Err(val) => self
                    .out
                    .show(&mut line, &val, &self.scope.closed(self.types.ty(arg))),
            }
        }
        line.rest += option("end").unwrap_or("\n");
        self.out.flush(&mut line);
    }
}

impl Emitter<'_> {
    fn flush(&mut self, line: &mut Line) {
        let Line {
            mut pieces,
            values,
            rest,
        } = std::mem::take(line);
        pieces.push(rest);
        self.builder.effect(Op::Print(Text(pieces.into())), &values);
    }

    fn show(&mut self, line: &mut Line, val: &Val, ty: &Ty) {
        match ty {
            Ty::Array(array) => self.show_array(line, val, &array.element),
            Ty::List(element) => self.show_array(line, val, element),
            Ty::Tuple(parts) => {
                let labelled = parts.iter().map(|part| (String::new(), part.clone()));
                self.show_record(line, val, "(", labelled);
                line.rest += if parts.len() == 1 { ",)" } else { ")" };
            }
            Ty::Struct(inner) => {
                let name = inner.class.map_or("Diff", |class| class.name(self.db));
                let fields = inner.fields(self.db).into_iter();
                let labelled = fields.map(|field| (format!("{}=", field.name), field.ty));
                self.show_record(line, val, &format!("{name}("), labelled);
                line.rest += ")";
            }
            _ => {
                line.pieces.push(std::mem::take(&mut line.rest));
                line.values.push(self.read(val.leaf()));
            }
        }
    }

    fn show_record(
        &mut self,
        line: &mut Line,
        val: &Val,
        opening: &str,
        labelled: impl Iterator<Item = (String, Ty)>,
    ) {
        line.rest += opening;
        for (position, (part, (label, ty))) in val.parts().iter().zip(labelled).enumerate() {
            line.rest += if position == 0 { "" } else { ", " };
            line.rest += &label;
            self.show(line, part, &ty);
        }
    }

    fn show_array(&mut self, line: &mut Line, val: &Val, element: &Ty) {
        let array = self.as_array(val);
        let length = self.count(&array);
        line.rest += "[";
        self.flush(line);
        self.for_each(Order::Up, length, |this, index| {
            let is_later = this.math(Operator::Lt, &[0.into(), index]);
            this.when(is_later, true, |this| {
                this.builder.effect(Op::Print(Text::plain(", ")), &[])
            });
            let val = this.element(&array, &[index]);
            this.show(line, &val, element);
            this.flush(line);
        });
        line.rest += "]";
    }
}
