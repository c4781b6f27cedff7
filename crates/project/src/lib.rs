//! `loma.toml`, which files a folder means, and which an import does. Knows no protocol.
//!
//! | to get | use |
//! | --- | --- |
//! | a folder's loma files | [`Projects::files_in`] |
//! | whether one path is among them | [`Projects::selects`], or [`Projects::any_selects`] for an open file |
//! | a file's dialect and lint levels | [`Projects::config_for`], then [`Config::dialect`] and [`Config::apply_levels`] |
//! | a file's text | [`read_text`] |
//! | what a file imports, loaded and linked | [`Modules::insert`], then [`Modules::link`] |
//!
//! [`Projects`] remembers what it has read. Make a new one when a file that [`is_settings_file`] changes.

mod config;
mod modules;
mod select;
mod text;

pub use config::{CONFIG_NAME, Config, ConfigError};
pub use modules::{
    Buffers, Faults, Modules, module_folders, module_name, module_paths, modules_in, with_imports,
};
pub use select::{Error, Listing, Projects, is_settings_file, resolved};
pub use text::{read_source, read_text, split_byte_order_mark};
