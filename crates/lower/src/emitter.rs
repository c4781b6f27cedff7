//! The state of lowering a program, and of the IR function that is being written.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::Arc;

use ladera_hir::{Db, Dialect, File, Item, TextRange};
use ladera_ir::host::StructType;
use ladera_ir::{
    Builder, Function, Module, Op, Order, Position, ScalarType, Text, Type, Value, Var,
};
use ladera_typeck::Struct;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::custom_rules::CustomRules;
use crate::form::Form;
use crate::instances::{Instance, Key};
use crate::limits::Usage;
use crate::rebinding::Rebinding;
use crate::regions::Region;
use crate::rules::ForwardRule;
use crate::survey::Survey;
use crate::tables::Tables;
use crate::widened::Guides;

pub(crate) struct Emitter<'db> {
    pub(crate) db: &'db dyn Db,
    /// The file that is compiled, and then those that it has code from.
    pub(crate) files: Vec<File>,
    pub(crate) is_classic: bool,
    /// What `float` means.
    pub(crate) float: ScalarType,
    pub(crate) prints: bool,
    pub(crate) stops_gradients: bool,
    pub(crate) guides: Guides,
    /// Whether values get labels.
    pub(crate) keeps_names: bool,
    pub(crate) module: Module,
    routine: Routine,
    pub(crate) instances: FxHashMap<Key, Instance>,
    pub(crate) plain_structs: FxHashMap<Struct, Form>,
    pub(crate) host_classes: FxHashMap<Struct, Arc<StructType>>,
    surveys: FxHashMap<Item, Rc<Survey>>,
    pub(crate) rules: CustomRules,
    pub(crate) forward_rules: Vec<ForwardRule>,
    /// How many derivatives will be taken of the code in hand. Counted only if there are rules.
    pub(crate) order: u32,
    pub(crate) usage: Usage,
    /// The last place in the compiled file that led here.
    pub(crate) blamed: Option<(Item, TextRange)>,
}

#[derive(Default)]
pub(crate) struct Routine {
    pub(crate) builder: Builder,
    /// Roots that overlap no other while either is written.
    pub(crate) private: FxHashSet<Value>,
    /// Temporaries that no variable refers to, so one may take them over.
    pub(crate) fresh: FxHashSet<Value>,
    /// Ints that are not negative.
    pub(crate) naturals: FxHashSet<Value>,
    /// Whether no parameter that is written overlaps one that is read.
    pub(crate) are_params_apart: bool,
    /// Whether a caller in the program may have passed one array twice, to be written.
    pub(crate) has_aliases: bool,
    pub(crate) tables: Tables,
    pub(crate) unique: Vec<Var>,
    pub(crate) dense: Vec<Var>,
    pub(crate) rebinding: Rebinding,
    /// The open parallel regions.
    pub(crate) regions: Vec<Region>,
    /// The number of a kernel's work item.
    pub(crate) work_item: Option<Value>,
    pub(crate) traits: Traits,
}

/// What callers need to know about a function and all that it calls.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// A function among them that has only a reverse rule.
    pub(crate) lacks_forward: Option<Item>,
    /// See [`Emitter::note_update`].
    pub(crate) updates_params: bool,
}

impl Deref for Emitter<'_> {
    type Target = Routine;

    fn deref(&self) -> &Routine {
        &self.routine
    }
}

impl DerefMut for Emitter<'_> {
    fn deref_mut(&mut self) -> &mut Routine {
        &mut self.routine
    }
}

impl<'db> Emitter<'db> {
    pub(crate) fn new(db: &'db dyn Db, file: File) -> Self {
        Emitter {
            db,
            files: vec![file],
            is_classic: file.dialect(db) == Dialect::Classic,
            float: ScalarType::F32,
            prints: true,
            stops_gradients: true,
            guides: Guides::default(),
            keeps_names: false,
            module: Module::new(vec![file.path(db).to_string()]),
            routine: Routine::default(),
            instances: FxHashMap::default(),
            plain_structs: FxHashMap::default(),
            host_classes: FxHashMap::default(),
            surveys: FxHashMap::default(),
            rules: CustomRules::of(db, file),
            forward_rules: Vec::new(),
            order: 0,
            usage: Usage::default(),
            blamed: None,
        }
    }

    pub(crate) fn survey(&mut self, item: Item) -> Rc<Survey> {
        let survey = || Survey::of(self.db, item, self.is_classic).into();
        self.surveys.entry(item).or_insert_with(survey).clone()
    }

    /// Writes a function apart from the one in hand. `body` gives its parameters and its results.
    pub(crate) fn function(
        &mut self,
        name: String,
        routine: Routine,
        body: impl FnOnce(&mut Self) -> (Vec<Var>, Vec<Value>),
    ) -> (Function, Traits) {
        let (outer, blamed) = (std::mem::replace(&mut self.routine, routine), self.blamed);
        let (params, yields) = ladera_typeck::deeper(|| body(self));
        let own = std::mem::replace(&mut self.routine, outer);
        self.blamed = blamed;
        let mut function = Function {
            unique: own.unique,
            dense: own.dense,
            ..own.builder.finish(name, params, yields)
        };
        if self.keeps_names {
            crate::labels::label_loads(&mut function);
        }
        if !self.prints {
            let is_quiet = |inst: &ladera_ir::Inst| !matches!(inst.op, Op::Print(_));
            function
                .body
                .edit_blocks(&mut |block| block.insts.retain(is_quiet));
        }
        (function, own.traits)
    }

    /// Makes the instructions that follow belong to `range`. Library code leaves them to its caller.
    pub(crate) fn point_at(&mut self, item: Item, range: TextRange) {
        if item.file(self.db) == self.files[0] {
            self.blamed = Some((item, range));
        }
        self.builder.at = self.position(item, range).unwrap_or(self.builder.at);
    }

    /// `None` in the library.
    pub(crate) fn position(&mut self, item: Item, range: TextRange) -> Option<Position> {
        let file = item.file(self.db);
        if file != self.files[0] && file.is_library(self.db) {
            return None;
        }
        let number = self.files.iter().position(|&known| known == file);
        let number = number.unwrap_or_else(|| {
            self.files.push(file);
            self.module.files.push(file.path(self.db).to_string());
            self.files.len() - 1
        });
        let place = item.line_column(self.db, range);
        Some(Position {
            file: number as u32,
            line: place.line,
            column: place.column,
            ..Position::default()
        })
    }

    /// Fails at run time unless `condition` holds. `values` fill the `{}` in `text`.
    pub(crate) fn require(&mut self, condition: Value, text: &str, values: &[Value]) {
        if condition != true.into() {
            let text = Text(text.split("{}").map(String::from).collect());
            let args = [&[condition], values].concat();
            self.builder.effect(Op::Assert(text), &args);
        }
    }
}

/// The IR's regions, for whatever owns an emitter.
pub(crate) trait Regions: Sized {
    fn builder(&mut self) -> &mut Builder;

    /// An `if` whose arms give scalars.
    fn branch(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        let at = self.builder().at;
        let [then, otherwise] = [true, false].map(|holds| {
            self.builder().open();
            let yields = arm(self, holds);
            self.builder().close(Vec::new(), yields)
        });
        self.builder().at = at;
        self.builder().branch(condition, then, otherwise)
    }

    /// Runs `body` if `condition` is `wanted`.
    fn when<T>(&mut self, condition: Value, wanted: bool, body: impl FnOnce(&mut Self) -> T) -> T {
        let (mut body, mut result) = (Some(body), None);
        self.branch(condition, |this, holds| {
            if holds == wanted {
                result = body.take().map(|body| body(this));
            }
            Vec::new()
        });
        result.expect("one arm is the wanted one")
    }

    fn for_each(&mut self, order: Order, trips: Value, body: impl FnOnce(&mut Self, Value)) {
        let (at, trip) = (self.builder().at, self.builder().var(Type::I32));
        self.builder().open();
        body(self, trip.into());
        let body = self.builder().close(vec![trip], Vec::new());
        self.builder().at = at;
        self.builder().repeat(Op::For(order), &[trips], body);
    }

    /// Loops over every index of an array with these lengths.
    fn for_each_index(&mut self, lengths: &[Value], body: &mut dyn FnMut(&mut Self, &[Value])) {
        let [outer @ .., last] = lengths else {
            return body(self, &[]);
        };
        self.for_each_index(outer, &mut |this, indices| {
            this.for_each(Order::Up, *last, |this, index| {
                body(this, &[indices, &[index]].concat())
            })
        });
    }
}

impl Regions for Emitter<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.routine.builder
    }
}
