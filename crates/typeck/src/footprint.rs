//! How big a type is, and the limits on that.

use ladera_hir::{Code, Db, Diagnostic, Item, TextRange};

use crate::classes::class;
use crate::{Size, Ty};

pub(crate) const MAX_SCALARS: u64 = 65_536;
const MAX_VALUE_BYTES: u64 = 2 << 30;
/// What a 64-bit process can address.
const MAX_BYTES: u64 = 1 << 47;

/// Floats are counted apart from the rest, because `Diff` doubles only them. Every sum saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Count {
    floats: u64,
    others: u64,
}

impl Count {
    fn total(self) -> u64 {
        self.floats.saturating_add(self.others)
    }

    fn plus(self, other: Count) -> Count {
        Count {
            floats: self.floats.saturating_add(other.floats),
            others: self.others.saturating_add(other.others),
        }
    }

    fn times(self, floats: u64, others: u64) -> Count {
        Count {
            floats: self.floats.saturating_mul(floats),
            others: self.others.saturating_mul(others),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// Scalar fields once structs are flattened, an array's element counting once.
    scalars: Count,
    bytes: Count,
    /// One element of each array without a length.
    pointee_bytes: Count,
    pub(crate) holds_unsized_array: bool,
    pub(crate) holds_function: bool,
    /// Whether it is a class without fields, or is made of such.
    pub(crate) is_empty: bool,
}

impl Footprint {
    pub(crate) fn of(db: &dyn Db, ty: &Ty) -> Footprint {
        Footprint::given(ty, &|item| class(db, item).measures())
    }

    /// `class_size` is [`Class::measures`](crate::classes::Class::measures).
    pub(crate) fn given(ty: &Ty, class_size: &dyn Fn(Item) -> (Footprint, Vec<u64>)) -> Footprint {
        let scalar = |scalars: Count| Footprint {
            scalars,
            bytes: scalars.times(4, 4),
            ..Footprint::default()
        };
        let float = scalar(Count {
            floats: 1,
            others: 0,
        });
        match ty {
            Ty::Bool | Ty::Int => scalar(Count {
                floats: 0,
                others: 1,
            }),
            Ty::Double => Footprint {
                bytes: float.bytes.times(2, 2),
                ..float
            },
            Ty::Float | Ty::Param(_) | Ty::Var(_) | Ty::Pending(_) | Ty::Error => float,
            Ty::Shaped(parts) => Footprint::given(&parts[0], class_size),
            Ty::List(element) => Footprint::given(element, class_size),
            Ty::Tuple(parts) => {
                Footprint::sum(parts.iter().map(|part| Footprint::given(part, class_size)))
            }
            Ty::Function(_) => Footprint {
                holds_function: true,
                ..Footprint::default()
            },
            Ty::Array(array) => {
                let element = Footprint::given(&array.element, class_size);
                match array.length {
                    Size::Fixed(length) => Footprint {
                        bytes: element
                            .bytes
                            .times(length.max(0) as u64, length.max(0) as u64),
                        ..element
                    },
                    Size::Sum(_) => element,
                    Size::Unknown => Footprint {
                        bytes: Count {
                            floats: 0,
                            others: 8,
                        },
                        pointee_bytes: element.pointee_bytes.plus(element.bytes),
                        holds_unsized_array: true,
                        ..element
                    },
                }
            }
            Ty::Struct(inner) => {
                let base = match inner.class.map(class_size) {
                    Some((own, copies)) => {
                        inner
                            .args
                            .iter()
                            .zip(copies)
                            .fold(own, |sum, (arg, copies)| {
                                let arg = Footprint::given(arg, class_size);
                                sum.plus(Footprint {
                                    scalars: arg.scalars.times(copies, copies),
                                    ..arg
                                })
                            })
                    }
                    None => Footprint::given(inner.number(), class_size),
                };
                let [scalars, bytes, pointee_bytes] =
                    [base.scalars, base.bytes, base.pointee_bytes]
                        .map(|count| count.times(2u64.saturating_pow(inner.order), 1));
                Footprint {
                    scalars,
                    bytes,
                    pointee_bytes,
                    ..base
                }
            }
            Ty::Void | Ty::Size(_) => Footprint::default(),
        }
    }

    pub(crate) fn scalars(self) -> u64 {
        self.scalars.total()
    }

    pub(crate) fn holds_floats(self) -> bool {
        self.scalars.floats > 0
    }

    pub(crate) fn sum(parts: impl Iterator<Item = Footprint>) -> Footprint {
        let sum = parts.fold(Footprint::default(), Footprint::plus);
        let is_empty = sum.scalars.total() == 0 && !sum.holds_function;
        Footprint { is_empty, ..sum }
    }

    fn plus(self, other: Footprint) -> Footprint {
        Footprint {
            scalars: self.scalars.plus(other.scalars),
            bytes: self.bytes.plus(other.bytes),
            pointee_bytes: self.pointee_bytes.plus(other.pointee_bytes),
            holds_unsized_array: self.holds_unsized_array || other.holds_unsized_array,
            holds_function: self.holds_function || other.holds_function,
            is_empty: self.is_empty,
        }
    }

    /// The error if `subject` is past a limit. `is_value` says that loma itself has to store it.
    pub(crate) fn check(
        self,
        is_value: bool,
        range: TextRange,
        subject: impl FnOnce() -> String,
    ) -> Option<Diagnostic> {
        let problem = if self.scalars.total() > MAX_SCALARS {
            "has more than 65,536 scalar fields once its structs are flattened"
        } else if is_value && self.bytes.total() > MAX_VALUE_BYTES {
            "takes more than 2 GiB"
        } else if self.bytes.plus(self.pointee_bytes).total() > MAX_BYTES {
            "takes more memory than a process can address"
        } else {
            return None;
        };
        Some(Diagnostic::new(
            Code::LimitExceeded,
            range,
            format!("{} {problem}", subject()),
        ))
    }
}

/// How often the type parameter `index` is among the fields of `ty`, given the same for each class.
pub(crate) fn copies(ty: &Ty, index: usize, of_class: &dyn Fn(Item) -> Vec<u64>) -> u64 {
    let inside = |part: &Ty| copies(part, index, of_class);
    match ty.core() {
        Ty::Param(generic) => u64::from(generic.index as usize == index),
        Ty::List(element) => inside(element),
        Ty::Tuple(parts) => parts.iter().map(inside).fold(0, u64::saturating_add),
        Ty::Struct(inner) => {
            let args = inner.args.iter().zip(inner.class.map_or(vec![1], of_class));
            let plain = args
                .map(|(arg, times)| inside(arg).saturating_mul(times))
                .fold(0, u64::saturating_add);
            plain.saturating_mul(2u64.saturating_pow(inner.order))
        }
        _ => 0,
    }
}

/// Whether `ty` is or holds an array without a length, which keeps it from being a classic local's type.
pub fn holds_unsized_array(db: &dyn Db, ty: &Ty) -> bool {
    Footprint::of(db, ty).holds_unsized_array
}

pub fn holds_function(db: &dyn Db, ty: &Ty) -> bool {
    Footprint::of(db, ty).holds_function
}

/// The error if `ty` has too many parts to work with, as repeated pairing soon gives it.
pub(crate) fn check_nesting(ty: &Ty, range: TextRange) -> Option<Diagnostic> {
    const MAX_PARTS: usize = 1000;
    let mut parts = 0;
    let is_small = ty.all(&mut |_| {
        parts += 1;
        parts <= MAX_PARTS
    });
    (!is_small).then(|| {
        Diagnostic::new(
            Code::LimitExceeded,
            range,
            "the type of this has more than 1,000 parts",
        )
    })
}
