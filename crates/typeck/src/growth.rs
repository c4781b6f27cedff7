//! Generic functions that pass ever larger, or ever more, types to each other.
//!
//! Each instance is compiled on its own, so a short chain of calls could otherwise ask for billions.

use ladera_hir::{Code, Db, Diagnostic, Item};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::class;
use crate::footprint::{Footprint, MAX_SCALARS, copies};
use crate::recursion::is_recursive;
use crate::summaries::{GROWTH, publish};
use crate::{Site, Ty, deeper, generics, infer};

const MAX_INSTANCES: u64 = 10_000;

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Growth {
    /// For each type parameter, the most copies of it that a type argument further down holds.
    copies: Vec<u64>,
    /// The most instances of one function that an instance of this one needs.
    instances: u64,
}

/// Nothing if it has an error, so that its callers have none.
#[salsa::tracked]
pub(crate) fn growth(db: &dyn Db, item: Item) -> Growth {
    let measured = (!is_recursive(db, item)).then(|| deeper(|| measure(db, item)).ok());
    publish(db, item, GROWTH, measured.flatten().unwrap_or_default())
}

pub(crate) fn check_growth(db: &dyn Db, item: Item) -> Option<Diagnostic> {
    let may_grow = infer(db, item).has_type_args() && !is_recursive(db, item);
    may_grow.then(|| measure(db, item).err().map(|error| *error))?
}

fn measure(db: &dyn Db, item: Item) -> Result<Growth, Box<Diagnostic>> {
    let (body, types) = (item.body(db), infer(db, item));
    let mut own = Growth {
        copies: vec![1; generics(db, item).len()],
        instances: 1,
    };
    let (mut seen, mut instances) = (FxHashSet::default(), FxHashMap::<Item, u64>::default());
    let mut uses = types.uses(body);
    uses.sort_by_key(|&(_, site)| site.range(body).start());
    for (callee, site) in uses {
        let args = match site {
            _ if let Some(method) = types.method(site) => &method.type_args,
            Site::Expr(expr) => types.type_args(expr),
            Site::Update(_) => &[],
        };
        if args.is_empty() || !seen.insert((callee, args)) {
            continue;
        }
        let (theirs, name) = (growth(db, callee), callee.name(db));
        let refuse = |problem: &str| {
            let error = Diagnostic::new(
                Code::LimitExceeded,
                site.range(body),
                format!("instantiating `{name}` here {problem}"),
            );
            Box::new(
                error.help("pass a type parameter on as it is, without wrapping it at each call"),
            )
        };
        for (arg, &times) in args.iter().zip(&theirs.copies) {
            if times > 1 && Footprint::of(db, arg).scalars().saturating_mul(times) > MAX_SCALARS {
                return Err(refuse(
                    "leads to a type with more than 65,536 scalar fields",
                ));
            }
            for (index, most) in own.copies.iter_mut().enumerate() {
                let held = copies(arg, index, &|held| class(db, held).copies.clone());
                *most = held.saturating_mul(times).max(*most);
            }
        }
        let is_wrapped = |arg: &Ty| {
            !matches!(arg, Ty::Param(_) | Ty::Size(_))
                && !arg.all(&mut |part| !matches!(part, Ty::Param(_)))
        };
        let count = match args.iter().any(is_wrapped) {
            true => *instances
                .entry(callee)
                .and_modify(|count| *count += theirs.instances)
                .or_insert(theirs.instances),
            false => theirs.instances,
        };
        own.instances = own.instances.max(count);
        if own.instances > MAX_INSTANCES {
            return Err(refuse(
                "leads to more than 10,000 instances of one function",
            ));
        }
    }
    Ok(own)
}
