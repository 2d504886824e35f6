//! The private memory of a backend.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

/// Samples a process every 20 ms until [`Self::finish_in_megabytes`] returns the peak.
pub struct PeakMemorySampler(Sender<()>, JoinHandle<u64>);

impl PeakMemorySampler {
    pub fn start(pid: &str) -> Self {
        let (status, (stop, stopped)) = (format!("/proc/{pid}/status"), mpsc::channel());
        let read_kilobytes = move || {
            std::fs::read_to_string(&status)
                .ok()?
                .split("RssAnon:")
                .nth(1)?
                .split_whitespace()
                .next()?
                .parse::<u64>()
                .ok()
        };
        let sample = move || {
            let mut peak = read_kilobytes().expect("a process");
            while stopped.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout) {
                peak = peak.max(read_kilobytes().unwrap_or(0));
            }
            peak
        };
        Self(stop, std::thread::spawn(sample))
    }

    pub fn finish_in_megabytes(self) -> u64 {
        drop(self.0);
        self.1.join().expect("a sampler") / 1024
    }
}
