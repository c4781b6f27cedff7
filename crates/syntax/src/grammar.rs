//! Python 3.12's grammar. Each rule's comment shows the nodes that it builds.

mod expressions;
mod statements;

pub(crate) use statements::top_level;
