//! Users' code runs in a process of its own, which is bounded in time, memory and output.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

const MOST_OUTPUT: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(5);

/// Counts the calls of [`stop_all`].
static STOPS: AtomicU64 = AtomicU64::new(0);

pub(crate) fn stop_all() {
    STOPS.fetch_add(1, Ordering::Relaxed);
}

/// Its process ends when this is dropped.
pub(super) struct Job(Stopper);

#[derive(Clone)]
pub(super) struct Stopper {
    is_dropped: Arc<AtomicBool>,
    stops: u64,
}

pub(super) enum Ending {
    Exited(i32),
    Killed,
    TimedOut,
    Cancelled,
}

pub(super) struct Outcome {
    pub(super) ending: Ending,
    /// Both of its streams, in order.
    pub(super) output: String,
}

impl Job {
    pub(super) fn new() -> Job {
        Job(Stopper {
            is_dropped: Arc::default(),
            stops: STOPS.load(Ordering::Relaxed),
        })
    }

    pub(super) fn stopper(&self) -> Stopper {
        self.0.clone()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.0.is_dropped.store(true, Ordering::Relaxed);
    }
}

impl Stopper {
    pub(super) fn run(
        &self,
        mut command: Command,
        input: String,
        limit: Duration,
    ) -> io::Result<Outcome> {
        let (mut printed, writer) = io::pipe()?;
        command
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        confine(&mut command, limit);
        let (mut child, start) = (command.spawn()?, Instant::now());
        // The command holds the pipe's writing end, which would keep the reader waiting.
        drop(command);
        let mut stdin = child.stdin.take().expect("the input is a pipe");
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        let reader = std::thread::spawn(move || {
            let mut kept = Vec::new();
            printed.by_ref().take(MOST_OUTPUT).read_to_end(&mut kept)?;
            let rest = io::copy(&mut printed, &mut io::sink())?;
            let remark = if rest > 0 {
                format!("\n({rest} more bytes are left out.)\n")
            } else {
                String::new()
            };
            io::Result::Ok(String::from_utf8_lossy(&kept).into_owned() + &remark)
        });
        let ending = loop {
            if let Some(status) = child.try_wait()? {
                break status.code().map_or(Ending::Killed, Ending::Exited);
            }
            let is_cancelled = self.is_dropped.load(Ordering::Relaxed)
                || STOPS.load(Ordering::Relaxed) != self.stops;
            if is_cancelled || start.elapsed() > limit {
                kill(&mut child)?;
                child.wait()?;
                break if is_cancelled {
                    Ending::Cancelled
                } else {
                    Ending::TimedOut
                };
            }
            std::thread::sleep(POLL);
        };
        let output = reader.join().expect("reading does not panic")?;
        Ok(Outcome { ending, output })
    }
}

/// The limit on processor time ends it even if the server is killed.
#[cfg(unix)]
fn confine(command: &mut Command, limit: Duration) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    const MOST_MEMORY: u64 = 4 << 30;
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let limits = [
        (Resource::Data, MOST_MEMORY),
        (Resource::Cpu, (limit.as_secs() + 2).saturating_mul(cores)),
    ];
    let lower = move || {
        limits.into_iter().try_for_each(|(resource, most)| {
            let most = Some(
                getrlimit(resource)
                    .current
                    .map_or(most, |current| current.min(most)),
            );
            setrlimit(
                resource,
                Rlimit {
                    current: most,
                    maximum: most,
                },
            )
            .map_err(io::Error::from)
        })
    };
    // SAFETY: it only makes system calls, which are safe between `fork` and `exec`.
    unsafe { command.process_group(0).pre_exec(lower) };
}

/// With the C compiler, if that is running.
#[cfg(unix)]
fn kill(child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};
    Ok(kill_process_group(Pid::from_child(child), Signal::KILL)?)
}

#[cfg(not(unix))]
fn confine(_: &mut Command, _: Duration) {}

#[cfg(not(unix))]
fn kill(child: &mut Child) -> io::Result<()> {
    child.kill()
}
