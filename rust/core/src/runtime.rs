//! Thread pools that survive `fork`, and cancellation.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use crate::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Pools of several sizes are kept, since small steps of a job ask for one thread.
const MAX_IDLE: usize = 4;

thread_local! {
    static CANCELLED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

static IDLE: Mutex<Vec<Workers>> = Mutex::new(Vec::new());

/// Fails once the job that this thread works for is cancelled. Every long loop calls it.
pub fn checkpoint() -> Result<()> {
    let stop = CANCELLED.with(|flag| flag.get().is_some_and(|flag| flag.load(Ordering::Relaxed)));
    if stop { Err(Error::Interrupted) } else { Ok(()) }
}

/// A pool that runs one job at a time.
///
/// [`Workers::acquire`] and [`Workers::release`] take a lock: call them only where the process
/// cannot fork meanwhile (in Python, with the GIL held).
pub struct Workers {
    pool: rayon::ThreadPool,
    cancelled: Arc<AtomicBool>,
    process: u32,
}

impl Workers {
    /// Takes an idle pool of this size, or starts one.
    pub fn acquire(threads: usize) -> Result<Self> {
        let process = std::process::id();
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        // A parent's threads stayed behind, and dropping its pools would signal them.
        idle.extract_if(.., |workers| workers.process != process).for_each(std::mem::forget);
        if let Some(at) = idle.iter().rposition(|own| own.pool.current_num_threads() == threads) {
            return Ok(idle.remove(at));
        }
        if idle.len() >= MAX_IDLE {
            idle.remove(0);
        }
        let cancelled = Arc::new(AtomicBool::new(false));
        let shared = Arc::clone(&cancelled);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .start_handler(move |_| CANCELLED.with(|flag| drop(flag.set(Arc::clone(&shared)))))
            .build()?;
        Ok(Self { pool, cancelled, process })
    }

    /// Keeps the pool for the next job.
    pub fn release(self) {
        IDLE.lock().unwrap_or_else(PoisonError::into_inner).push(self);
    }

    /// Runs `job` on the pool. The calling thread asks `proceed` every 50 ms, and cancels the job
    /// when the answer is no.
    pub fn run<R: Send>(
        &self,
        job: impl FnOnce() -> Result<R> + Send,
        mut proceed: impl FnMut() -> bool,
    ) -> Result<R> {
        self.cancelled.store(false, Ordering::Relaxed);
        let (sender, receiver) = mpsc::channel();
        self.pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job())));
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(result) => return result,
                    // The job panicked, and the scope resumes that panic.
                    Err(mpsc::RecvTimeoutError::Disconnected) => return Err(Error::Interrupted),
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        if !self.cancelled.load(Ordering::Relaxed) && !proceed() {
                            self.cancelled.store(true, Ordering::Relaxed);
                        }
                    }
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alternating_sizes_reuse_their_threads() {
        let thread_of = |size| {
            let workers = Workers::acquire(size).unwrap();
            let id = workers.pool.broadcast(|_| std::thread::current().id())[0];
            workers.release();
            id
        };
        let ids = [1, 3, 1, 3].map(thread_of);
        assert_eq!(ids[..2], ids[2..]);
    }

    #[test]
    fn a_cancelled_job_stops_and_the_pool_runs_the_next() {
        let workers = Workers::acquire(2).unwrap();
        let endless = || -> Result<()> {
            loop {
                checkpoint()?;
            }
        };
        assert!(matches!(workers.run(endless, || false), Err(Error::Interrupted)));
        assert_eq!(workers.run(|| checkpoint().map(|()| 7), || true).unwrap(), 7);
    }
}
