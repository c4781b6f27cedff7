//! Copies of code without the instructions that belong to only one of its two runs.

use ladera_ir::{Block, FuncId, Inst, Op, opt};

use crate::Differentiator;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Omitted {
    Prints,
    Seeds,
}

impl Differentiator {
    /// Takes them out of `block`, and makes it call functions without them.
    pub(crate) fn omit(&mut self, omitted: Omitted, block: &mut Block) {
        block.edit_blocks(&mut |block| {
            block
                .insts
                .retain_mut(|inst: &mut Inst| match (&mut inst.op, omitted) {
                    (Op::Print(_), Omitted::Prints) | (Op::Seed, Omitted::Seeds) => false,
                    (Op::Call(callee), _) => {
                        *callee = self.without(omitted, *callee);
                        true
                    }
                    _ => true,
                });
        });
    }

    fn without(&mut self, omitted: Omitted, id: FuncId) -> FuncId {
        let effects = self.module.effects(id);
        let rule = self.module[id]
            .rules
            .as_ref()
            .and_then(|rules| rules.forward);
        let has_them = match omitted {
            Omitted::Prints => effects.prints,
            Omitted::Seeds => effects.seeds,
        };
        if !has_them {
            return id;
        }
        if let Some(&known) = self.omitted.get(&(id, omitted)) {
            return known;
        }
        let mut function = self.module[id].clone();
        self.omit(omitted, &mut function.body);
        if let Some(rules) = &mut function.rules {
            rules.forward = rule.map(|rule| self.without(omitted, rule));
        }
        let copy = opt::add_optimized(&mut self.module, function);
        self.omitted.insert((id, omitted), copy);
        copy
    }
}
