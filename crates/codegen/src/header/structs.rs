//! The C structs of a library, and their names.

use ladera_ir::ScalarType;
use ladera_ir::host::{HostType, Length, StructType};
use rustc_hash::FxHashMap;

use crate::abi::{axes, extents};

/// Past this a hash stands for the rest of a name.
const LONGEST_NAME: usize = 60;

/// Types that C cannot tell apart, such as `Grid[N]` and `Grid[M]`, are one struct.
#[derive(Default)]
pub(super) struct Structs<'a> {
    /// Each comes after those that it uses.
    pub(super) all: Vec<&'a StructType>,
    /// For each, a hash of all that C sees of it.
    digests: Vec<blake3::Hash>,
    by_digest: FxHashMap<blake3::Hash, usize>,
    by_type: FxHashMap<&'a StructType, usize>,
}

impl<'a> Structs<'a> {
    pub(super) fn index(&self, class: &StructType) -> usize {
        self.by_type[class]
    }

    pub(super) fn collect(&mut self, ty: &'a HostType) {
        let HostType::Struct(class) = axes(ty, false).1 else {
            return;
        };
        if self.by_type.contains_key(&**class) {
            return;
        }
        let mut seen = class.name.clone();
        for (name, field) in &class.fields {
            self.collect(field);
            let word = self.word(field, |index| self.digests[index].to_string());
            seen += &format!(" {name}:{word}");
        }
        let digest = blake3::hash(seen.as_bytes());
        let index = *self.by_digest.entry(digest).or_insert_with(|| {
            self.all.push(class);
            self.digests.push(digest);
            self.all.len() - 1
        });
        self.by_type.insert(class, index);
    }

    /// A field's type: `float`, `float2x3` inline, and with an `s` for each pointer.
    fn word(&self, field: &HostType, struct_name: impl Fn(usize) -> String) -> String {
        let (axes, innermost) = axes(field, true);
        let mut word = match innermost {
            HostType::Scalar(scalar) => scalar.loma_name().to_owned(),
            HostType::Struct(class) => struct_name(self.index(class)),
            HostType::Array { .. } => unreachable!("the axes are peeled off"),
        };
        word.extend(axes.iter().filter(|axis| axis.is_pointer).map(|_| 's'));
        let inline = axes.iter().take_while(|axis| !axis.is_pointer);
        let lengths = inline.filter_map(|axis| Some(axis.length.fixed()?.to_string()));
        word += &lengths.collect::<Vec<_>>().join("x");
        match extents(field).len() {
            0 if axes.iter().any(|axis| *axis.length == Length::Unknown) => word + "_unsized",
            0 | 1 => word,
            count => format!("{word}_{count}d"),
        }
    }

    /// Tuples, and classes that share a name, are named after their fields' types. So a name does
    /// not depend on the order of the exports, and an instance for doubles renames no other.
    pub(super) fn names(&self) -> Vec<String> {
        let has_doubles = |class: &StructType| {
            let mut leaves = class.fields.iter().flat_map(|(_, field)| field.leaves());
            leaves.any(|leaf| leaf.element == ScalarType::F64)
        };
        let mut namesakes: FxHashMap<&str, [usize; 2]> = FxHashMap::default();
        for class in &self.all {
            namesakes.entry(&class.name).or_default()[usize::from(has_doubles(class))] += 1;
        }
        let mut names: Vec<String> = Vec::new();
        for (index, class) in self.all.iter().enumerate() {
            let word = |(_, field): &(_, _)| self.word(field, |inner| names[inner].clone());
            let mut words: Vec<String> = class.fields.iter().map(word).collect();
            let [singles, doubles] = namesakes[class.name.as_str()];
            if class.is_tuple {
                words.insert(0, "tuple".to_owned());
            } else if singles + doubles == 1 || singles == 1 && !has_doubles(class) {
                names.push(class.name.clone());
                continue;
            } else {
                words.dedup();
                words.insert(0, class.name.clone());
            }
            let name = words.join("_");
            let is_short = name.len() <= LONGEST_NAME;
            names.push(if is_short {
                name
            } else {
                self.hashed(&name, index)
            });
        }
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        names
            .iter()
            .for_each(|name| *uses.entry(name).or_default() += 1);
        let distinct = |(index, name): (usize, &String)| match uses[name.as_str()] {
            1 => name.clone(),
            _ => self.hashed(name, index),
        };
        names.iter().enumerate().map(distinct).collect()
    }

    fn hashed(&self, name: &str, index: usize) -> String {
        let start = &name[..name.floor_char_boundary(LONGEST_NAME)];
        format!("{start}_{}", &self.digests[index].to_hex()[..6])
    }
}
