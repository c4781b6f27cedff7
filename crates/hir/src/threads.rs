//! Sharing one long job among the cores.

use std::thread;

use crate::STACK_SIZE;

/// Runs `work(part, parts)` on a thread for each part, of which there are `most` or as many as cores.
/// A part gives `None` if it panics or is cancelled, or its thread cannot start.
pub fn in_parallel<T: Send>(
    most: usize,
    work: impl Fn(usize, usize) -> T + Sync,
) -> Vec<Option<T>> {
    let parts = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(most);
    thread::scope(|scope| {
        let work = &work;
        let start = |part| {
            let builder = thread::Builder::new().stack_size(STACK_SIZE);
            builder.spawn_scoped(scope, move || work(part, parts)).ok()
        };
        let threads = Vec::from_iter((0..parts).map(start));
        threads
            .into_iter()
            .map(|thread| thread?.join().ok())
            .collect()
    })
}
