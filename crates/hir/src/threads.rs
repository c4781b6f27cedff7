//! Sharing one long job among the cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::STACK_SIZE;

/// Does the `pieces` of a job on `most_threads` threads, or as many as cores. Each thread calls `start`,
/// and then what that returns for each piece that it takes. A piece gives `None` if its thread panics or
/// is cancelled, or none can start.
pub fn in_parallel<T: Send, Work: FnMut(usize) -> T>(
    most_threads: usize,
    pieces: usize,
    start: impl Fn() -> Work + Sync,
) -> Vec<Option<T>> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let taken = AtomicUsize::new(0);
    let run = || {
        let mut work = start();
        let numbers = std::iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
        let own = numbers.take_while(|&piece| piece < pieces);
        Vec::from_iter(own.map(|piece| (piece, work(piece))))
    };
    let mut results = Vec::from_iter((0..pieces).map(|_| None));
    thread::scope(|scope| {
        let spawn = |_| {
            let builder = thread::Builder::new().stack_size(STACK_SIZE);
            builder.spawn_scoped(scope, run).ok()
        };
        let threads = Vec::from_iter((0..cores.min(most_threads)).filter_map(spawn));
        for (piece, result) in threads.into_iter().flat_map(|it| it.join()).flatten() {
            results[piece] = Some(result);
        }
    });
    results
}
