//! Programs in double precision, for checking derivatives.

use ladera_hir::{Db, Diagnostic, File, Item};
use ladera_lower::{Guides, Ignored, Program, Ruled, Subject, lower_widened};

/// See [`lower_widened`].
pub fn compile_widened(
    db: &dyn Db,
    file: File,
    subject: &Subject,
    ignored: &Ignored,
) -> Result<(Program, Guides), Box<Diagnostic>> {
    let (program, guides) = lower_widened(db, file, subject, ignored)?;
    Ok((crate::resolved(program), guides))
}

/// Those of the functions with custom rules that are constant between steps, so that no difference shows a slope.
pub fn flat_functions(
    db: &dyn Db,
    file: File,
    subject: &Subject,
) -> Result<Vec<Item>, Box<Diagnostic>> {
    let ignored = Ignored {
        stop_gradient: true,
        ..Ignored::default()
    };
    let (program, guides) = lower_widened(db, file, subject, &ignored)?;
    let is_flat = |ruled: &&Ruled| {
        let (module, instances) = ladera_ad::resolve(&program.module, &ruled.instances);
        instances
            .iter()
            .all(|&id| ladera_ad::is_flat(&module, &module[id]))
    };
    Ok(guides
        .ruled
        .iter()
        .filter(is_flat)
        .map(|ruled| ruled.function)
        .collect())
}
