//! Cuts every import that is part of a cycle, so that the errors do not depend on which file came first.

use std::collections::VecDeque;
use std::path::Path;

use ladera_hir::graph::components;
use ladera_hir::{Db, File, Link, Name};
use rustc_hash::FxHashMap;

use super::Module;

type Graph = FxHashMap<File, Module>;

/// Links the `changed` files, and all that they lead to.
pub(super) fn link(db: &mut dyn Db, graph: &Graph, changed: impl Iterator<Item = File>) {
    let (mut files, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut number = |file: File, files: &mut Vec<File>| {
        *numbers.entry(file).or_insert_with(|| {
            files.push(file);
            files.len() - 1
        })
    };
    for file in changed {
        number(file, &mut files);
    }
    let mut edges: Vec<Vec<usize>> = Vec::new();
    while let Some(file) = files.get(edges.len()) {
        let targets = graph[file].targets();
        edges.push(targets.map(|(_, to)| number(to, &mut files)).collect());
    }
    for component in components(&edges) {
        let is_member = |file: File| component.binary_search(&numbers[&file]).is_ok();
        for file in component.iter().map(|&member| files[member]) {
            let mut links = graph[&file].found.clone();
            for (name, to) in graph[&file].targets().filter(|&(_, to)| is_member(to)) {
                let chain = chain(db, graph, file, (name, to), is_member);
                links.insert(name.clone(), Link::Cycle(chain));
            }
            file.link(db, links);
        }
    }
}

/// The names along a shortest way from `file` through the import `first` and back.
fn chain(
    db: &dyn Db,
    graph: &Graph,
    file: File,
    first: (&Name, File),
    is_member: impl Fn(File) -> bool,
) -> Vec<Name> {
    /// Each import of a long cycle has a message, so a message cannot name the whole of it.
    const MAX_STEPS: usize = 40;
    let path = graph[&file].path.as_deref();
    let stem = path.unwrap_or(Path::new(file.path(db))).file_stem();
    let own = Name::new(stem.unwrap_or_default().to_string_lossy());
    let (mut ways, mut seen) = (VecDeque::from([(vec![first.0], first.1)]), vec![first.1]);
    while let Some((names, at)) = ways.pop_front() {
        if at == file {
            return [own]
                .into_iter()
                .chain(names.into_iter().cloned())
                .collect();
        }
        for (name, to) in graph[&at].targets().take(MAX_STEPS) {
            if (to == file || seen.len() < MAX_STEPS) && is_member(to) && !seen.contains(&to) {
                seen.push(to);
                ways.push_back(([&names[..], &[name]].concat(), to));
            }
        }
    }
    vec![own.clone(), first.0.clone(), "...".into(), own]
}
