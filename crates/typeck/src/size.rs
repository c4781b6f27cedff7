//! How big a type is, and the limits on that.

use ladera_hir::{Code, Db, Diagnostic, Item, TextRange};

use crate::Ty;
use crate::classes::class;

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
pub(crate) struct Size {
    /// Scalar fields once structs are flattened, an array's element counting once.
    scalars: Count,
    bytes: Count,
    /// One element of each array without a length.
    pointee_bytes: Count,
    pub(crate) holds_unsized_array: bool,
}

impl Size {
    pub(crate) fn of(db: &dyn Db, ty: &Ty) -> Size {
        Size::given(ty, &|item| class(db, item).size)
    }

    pub(crate) fn given(ty: &Ty, class_size: &dyn Fn(Item) -> Size) -> Size {
        let scalar = |scalars: Count| Size {
            scalars,
            bytes: scalars.times(4, 4),
            ..Size::default()
        };
        let float = scalar(Count {
            floats: 1,
            others: 0,
        });
        match ty {
            Ty::Int => scalar(Count {
                floats: 0,
                others: 1,
            }),
            Ty::Float => float,
            Ty::Array(array) => {
                let element = Size::given(&array.element, class_size);
                match array.length.map(u64::from) {
                    Some(length) => Size {
                        bytes: element.bytes.times(length, length),
                        ..element
                    },
                    None => Size {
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
                let base = inner.class.map_or(float, class_size);
                let [scalars, bytes, pointee_bytes] =
                    [base.scalars, base.bytes, base.pointee_bytes]
                        .map(|count| count.times(2u64.saturating_pow(inner.order), 1));
                Size {
                    scalars,
                    bytes,
                    pointee_bytes,
                    ..base
                }
            }
            Ty::Void | Ty::Error => Size::default(),
        }
    }

    pub(crate) fn plus(self, other: Size) -> Size {
        Size {
            scalars: self.scalars.plus(other.scalars),
            bytes: self.bytes.plus(other.bytes),
            pointee_bytes: self.pointee_bytes.plus(other.pointee_bytes),
            holds_unsized_array: self.holds_unsized_array || other.holds_unsized_array,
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

/// Whether `ty` is or holds an array without a length, which keeps it from being a local's type.
pub fn holds_unsized_array(db: &dyn Db, ty: &Ty) -> bool {
    Size::of(db, ty).holds_unsized_array
}
