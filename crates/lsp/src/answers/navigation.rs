//! From one place to another.

use ladera_ide::{Link, Name, Outline, OutlineKind, TextRange};
use tower_lsp::lsp_types::*;

use crate::view::View;

pub(crate) fn definition(view: &View, at: Position) -> Option<GotoDefinitionResponse> {
    let link = ladera_ide::definition(&view.db, view.file, view.offset(at))?;
    target(view, link, view.client.definition_links)
}

pub(crate) fn type_definition(view: &View, at: Position) -> Option<GotoDefinitionResponse> {
    let link = ladera_ide::type_definition(&view.db, view.file, view.offset(at))?;
    target(view, link, view.client.type_definition_links)
}

fn target(view: &View, link: Link, as_link: bool) -> Option<GotoDefinitionResponse> {
    let home = view.of(link.file)?;
    if !as_link {
        return Some(vec![home.location(link.name)].into());
    }
    Some(GotoDefinitionResponse::Link(vec![LocationLink {
        origin_selection_range: Some(view.range(link.origin)),
        target_uri: home.uri.clone(),
        target_range: home.range(link.extent),
        target_selection_range: home.range(link.name),
    }]))
}

pub(crate) fn references(view: &View, at: Position, with_declaration: bool) -> Vec<Location> {
    let importers = |module| view.importers(module);
    let mut found = ladera_ide::references(&view.db, view.file, view.offset(at), &importers);
    found.retain(|it| with_declaration || !it.is_declaration);
    let mut locations = Vec::new();
    for references in found.chunk_by(|a, b| a.file == b.file) {
        if let Some(user) = view.of(references[0].file) {
            locations.extend(references.iter().map(|it| user.location(it.range)));
        }
    }
    locations
}

pub(crate) fn highlights(view: &View, at: Position) -> Option<Vec<DocumentHighlight>> {
    let found = ladera_ide::highlights(&view.db, view.file, view.offset(at)).into_iter();
    let highlights = found.map(|it| DocumentHighlight {
        range: view.range(it.range),
        kind: Some(match (it.is_write, it.is_declaration) {
            (true, _) => DocumentHighlightKind::WRITE,
            (_, true) => DocumentHighlightKind::TEXT,
            _ => DocumentHighlightKind::READ,
        }),
    });
    Some(highlights.collect())
}

fn kind(entry: &Outline) -> SymbolKind {
    match entry.kind {
        OutlineKind::Function => SymbolKind::FUNCTION,
        OutlineKind::Method => SymbolKind::METHOD,
        OutlineKind::Constant => SymbolKind::CONSTANT,
        OutlineKind::Alias => SymbolKind::TYPE_PARAMETER,
        OutlineKind::Class => SymbolKind::STRUCT,
        OutlineKind::Field => SymbolKind::FIELD,
    }
}

pub(crate) fn document_symbols(view: &View) -> DocumentSymbolResponse {
    if !view.client.hierarchical_symbols {
        let symbols = flat_symbols(view).into_iter();
        return Vec::from_iter(symbols.map(|symbol| symbol.in_file(&view.uri))).into();
    }
    let outline = ladera_ide::outline(&view.db, view.file);
    Vec::from_iter(outline.iter().map(|entry| nested_symbol(view, entry))).into()
}

#[expect(deprecated, reason = "the struct cannot be built without that field")]
fn nested_symbol(view: &View, entry: &Outline) -> DocumentSymbol {
    let children = entry.children.iter().map(|it| nested_symbol(view, it));
    DocumentSymbol {
        name: entry.name.to_string(),
        detail: Some(entry.detail.clone()).filter(|detail| !detail.is_empty()),
        kind: kind(entry),
        tags: None,
        deprecated: None,
        range: view.range(entry.extent),
        selection_range: view.range(entry.name_range),
        children: (children.len() > 0).then(|| children.collect()),
    }
}

/// A symbol without its file, which is all that is kept of a file that is not open.
#[derive(Clone)]
pub(crate) struct FlatSymbol {
    pub(crate) name: Name,
    kind: SymbolKind,
    range: Range,
    container: Option<Name>,
}

impl FlatSymbol {
    #[expect(deprecated, reason = "the struct cannot be built without that field")]
    pub(crate) fn in_file(&self, uri: &Url) -> SymbolInformation {
        SymbolInformation {
            name: self.name.to_string(),
            kind: self.kind,
            tags: None,
            deprecated: None,
            location: Location::new(uri.clone(), self.range),
            container_name: self.container.as_deref().map(String::from),
        }
    }
}

pub(crate) fn flat_symbols(view: &View) -> Vec<FlatSymbol> {
    let flatten = |entry: &Outline, container: Option<&Outline>| FlatSymbol {
        name: entry.name.clone(),
        kind: kind(entry),
        range: view.range(entry.extent),
        container: container.map(|container| container.name.clone()),
    };
    let mut symbols = Vec::new();
    for entry in ladera_ide::outline(&view.db, view.file) {
        symbols.push(flatten(&entry, None));
        symbols.extend(
            entry
                .children
                .iter()
                .map(|child| flatten(child, Some(&entry))),
        );
    }
    symbols
}

fn hierarchy_item(view: &View, entry: Outline) -> CallHierarchyItem {
    CallHierarchyItem {
        name: entry.name.to_string(),
        kind: kind(&entry),
        tags: None,
        detail: Some(entry.detail),
        uri: view.uri.clone(),
        range: view.range(entry.extent),
        selection_range: view.range(entry.name_range),
        data: None,
    }
}

pub(crate) fn prepare_call_hierarchy(view: &View, at: Position) -> Option<Vec<CallHierarchyItem>> {
    let function = ladera_ide::function_at(&view.db, view.file, view.offset(at))?;
    Some(vec![hierarchy_item(&view.of(function.file)?, function)])
}

fn ranges(view: &View, ranges: Vec<TextRange>) -> Vec<Range> {
    ranges.into_iter().map(|range| view.range(range)).collect()
}

pub(crate) fn incoming_calls(view: &View, name: &str) -> Vec<CallHierarchyIncomingCall> {
    let importers = |module| view.importers(module);
    let found = ladera_ide::incoming_calls(&view.db, view.file, name, &importers).into_iter();
    let calls = found.filter_map(|(caller, at)| {
        let home = view.of(caller.file)?;
        Some(CallHierarchyIncomingCall {
            from: hierarchy_item(&home, caller),
            from_ranges: ranges(&home, at),
        })
    });
    calls.collect()
}

pub(crate) fn outgoing_calls(view: &View, name: &str) -> Vec<CallHierarchyOutgoingCall> {
    let found = ladera_ide::outgoing_calls(&view.db, view.file, name).into_iter();
    let calls = found.filter_map(|(callee, at)| {
        Some(CallHierarchyOutgoingCall {
            to: hierarchy_item(&view.of(callee.file)?, callee),
            from_ranges: ranges(view, at),
        })
    });
    calls.collect()
}
