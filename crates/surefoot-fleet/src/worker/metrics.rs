//! What a worker counts, in Prometheus's text format. These names are public.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use super::Worker;

const BUCKET_SECONDS: [f64; 12] = [0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0];

pub struct Metrics {
    pub(super) slots: usize,
    pub(super) programs: AtomicUsize,
    pub(super) has_server: AtomicBool,
    pub(super) has_host: AtomicBool,
    /// By program and status.
    pub(super) attempts: Family,
    /// By program and answer.
    pub(super) claims: Family,
}

/// A histogram for each pair of labels.
#[derive(Default)]
pub(super) struct Family(Mutex<BTreeMap<(String, &'static str), Histogram>>);

#[derive(Default)]
struct Histogram {
    at_most: [u64; BUCKET_SECONDS.len()],
    count: u64,
    seconds: f64,
}

impl Metrics {
    pub(super) fn new(slots: usize) -> Self {
        Self {
            slots,
            programs: 0.into(),
            has_server: true.into(),
            has_host: false.into(),
            attempts: Family::default(),
            claims: Family::default(),
        }
    }
}

impl Family {
    pub fn observe(&self, program: &str, label: &'static str, time: Duration) {
        let mut family = self.0.lock();
        let seconds = time.as_secs_f64();
        let histogram = family.entry((program.into(), label)).or_default();
        histogram.count += 1;
        histogram.seconds += seconds;
        for (count, limit) in histogram.at_most.iter_mut().zip(BUCKET_SECONDS) {
            *count += u64::from(seconds <= limit);
        }
    }

    fn write(&self, text: &mut String, name: &str, label: &str, help: &str) {
        _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} histogram");
        for ((program, value), Histogram { at_most, count, seconds }) in &*self.0.lock() {
            let labels = format!("program={},{label}=\"{value}\"", serde_json::json!(program));
            for (count, limit) in at_most.iter().zip(BUCKET_SECONDS) {
                _ = writeln!(text, "{name}_bucket{{{labels},le=\"{limit}\"}} {count}");
            }
            _ = writeln!(text, "{name}_bucket{{{labels},le=\"+Inf\"}} {count}");
            _ = writeln!(text, "{name}_sum{{{labels}}} {seconds}\n{name}_count{{{labels}}} {count}");
        }
    }
}

impl Worker {
    pub fn metrics_text(&self) -> String {
        let Metrics { slots, programs, has_server, has_host, attempts, claims } = &self.metrics;
        let gauges = [
            ("slots", *slots, "Rows that it may run at once."),
            ("slots_busy", slots - self.slots.available_permits(), "Rows that it is running."),
            ("programs", programs.load(Ordering::Relaxed), "Programs that it offers."),
            ("temporal_up", has_server.load(Ordering::Relaxed).into(), "1 while Temporal answers."),
            ("host_up", has_host.load(Ordering::Relaxed).into(), "1 while its host answers."),
            ("draining", self.drain.is_cancelled().into(), "1 once it has been told to stop."),
        ];
        let mut text = String::new();
        for (name, value, help) in gauges {
            let name = format!("surefoot_worker_{name}");
            _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} gauge\n{name} {value}");
        }
        attempts.write(&mut text, "surefoot_worker_attempt_seconds", "status", "Attempts at rows, by how they ended.");
        claims.write(&mut text, "surefoot_worker_claim_seconds", "answer", "Waits for a commit's grant.");
        text
    }
}
