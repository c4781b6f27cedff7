//! A proof that a file's calls form no cycle, which most edits can repair where they stand.

use rustc_hash::FxHashMap;

use crate::{Db, File, Item, Name};

/// How many callers a repair visits before starting afresh is the better bet.
const MAX_REPAIR: usize = 2000;

/// Each function's name has a level above that of every name that it calls. A missing name has level 0.
#[derive(Debug, Default)]
pub(crate) struct Levels {
    levels: FxHashMap<Name, u32>,
    has_cycle: bool,
}

#[derive(Default)]
struct Node<'a> {
    level: u32,
    callees_left: usize,
    callers: Vec<&'a str>,
}

impl Levels {
    pub(crate) fn has_cycle(&self) -> bool {
        self.has_cycle
    }

    /// Drops a name that no function has any more.
    pub(crate) fn forget(&mut self, name: &str) {
        self.levels.remove(name);
    }

    fn level(&self, name: &str) -> u32 {
        self.levels.get(name).copied().unwrap_or(0)
    }

    /// Takes in the new names and calls of `changed`. `users` gives at least the callers of a name.
    pub(crate) fn update(
        &mut self,
        db: &dyn Db,
        file: File,
        mut changed: Vec<Item>,
        users: impl Fn(&str) -> Vec<Item>,
    ) {
        let mut visited = changed.len();
        while let Some(item) = changed.pop() {
            if self.has_cycle || visited > MAX_REPAIR.min(8 * file.items(db).len()) {
                let calls = file
                    .items(db)
                    .iter()
                    .map(|it| (it.name(db), it.called_names(db)));
                *self = Levels::of(calls);
                return;
            }
            let callees = item.called_names(db).iter();
            let (name, needed) = (item.name(db), callees.map(|c| self.level(c) + 1).max());
            if let Some(needed) = needed.filter(|&needed| needed > self.level(name)) {
                self.levels.insert(name.into(), needed);
                let callers = users(name);
                visited += callers.len();
                changed.extend(callers);
            }
        }
    }

    /// From each item's name, and the names that it calls.
    pub(crate) fn of<'a>(calls: impl Iterator<Item = (&'a str, &'a [Name])>) -> Self {
        let mut nodes = FxHashMap::<&str, Node>::default();
        for (name, callees) in calls {
            nodes.entry(name).or_default().callees_left += callees.len();
            for callee in callees {
                nodes.entry(callee).or_default().callers.push(name);
            }
        }
        let leaves = nodes.iter().filter(|(_, node)| node.callees_left == 0);
        let mut ready: Vec<&str> = leaves.map(|(&name, _)| name).collect();
        let mut levels = FxHashMap::default();
        while let Some((name, node)) = ready.pop().and_then(|name| nodes.remove_entry(name)) {
            if node.level > 0 {
                levels.insert(name.into(), node.level);
            }
            for name in node.callers {
                let caller = nodes.entry(name).or_default();
                caller.level = caller.level.max(node.level + 1);
                caller.callees_left -= 1;
                if caller.callees_left == 0 {
                    ready.push(name);
                }
            }
        }
        let has_cycle = !nodes.is_empty();
        Levels { levels, has_cycle }
    }
}
