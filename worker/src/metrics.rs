//! What this isolate has counted since it started, and the whole host's totals, for Prometheus.

use prometheus::{
    Gauge, GaugeVec, Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts,
    Registry, TextEncoder, core::Collector,
};
use quorate_core::{
    api::Op,
    error::{ApiError, Result},
    index::Totals,
};

use crate::platform;

/// Timing a call costs it a callback, so only one in this many of each operation is timed.
const TIMED_CALLS: u64 = 16;
const CALL_SECONDS: [f64; 12] =
    [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];
const LATE_SECONDS: [f64; 8] = [0.01, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 600.0];
const STATUSES: [&str; 6] = ["active", "suspended", "moving", "damaged", "moved", "deleted"];

struct Counts {
    registry: Registry,
    requests: IntCounter,
    /// By `Op as usize`, which spares each call a look-up.
    calls: Vec<IntCounter>,
    durations: HistogramVec,
    refusals: IntCounterVec,
    seals: IntCounter,
    lateness: Histogram,
    loads: IntCounter,
    reloads: IntCounter,
}

thread_local! {
    static COUNTS: prometheus::Result<Counts> = Counts::new();
}

fn registered<C: Collector + Clone + 'static>(
    registry: &Registry,
    metric: prometheus::Result<C>,
) -> prometheus::Result<C> {
    metric.and_then(|it| registry.register(Box::new(it.clone())).map(|()| it))
}

impl Counts {
    fn new() -> prometheus::Result<Self> {
        let registry = Registry::new_custom(Some("quorate".into()), None)?;
        let counter = |name, help| registered(&registry, IntCounter::new(name, help));
        let counters = |name, help, label| {
            registered(&registry, IntCounterVec::new(Opts::new(name, help), &[label]))
        };
        let calls = counters("room_calls_total", "Calls to rooms, by any transport.", "operation")?;
        let calls = Op::ALL.iter().map(|op| calls.get_metric_with_label_values(&[op.spec().name]));
        let durations = HistogramOpts::new(
            "room_call_duration_seconds",
            "From sending a call to its room until the reply begins, for one call in 16.",
        );
        let durations = HistogramVec::new(durations.buckets(CALL_SECONDS.into()), &["operation"]);
        let lateness =
            HistogramOpts::new("seal_lateness_seconds", "From a decision's end to its signing.");
        let lateness = Histogram::with_opts(lateness.buckets(LATE_SECONDS.into()));
        let started = Gauge::new("isolate_start_time_seconds", "When these counts began.");
        registered(&registry, started)?.set(platform::now().0 as f64 / 1000.0);
        Ok(Self {
            requests: counter("requests_total", "HTTP requests.")?,
            calls: calls.collect::<Result<_, _>>()?,
            durations: registered(&registry, durations)?,
            refusals: counters("refusals_total", "Refusals and failures.", "code")?,
            seals: counter("seals_total", "Decisions sealed.")?,
            lateness: registered(&registry, lateness)?,
            loads: counter("room_loads_total", "Times that a room was read into memory.")?,
            reloads: counter(
                "room_reloads_total",
                "Loads of a busy room that memory could not keep.",
            )?,
            registry,
        })
    }
}

fn with_counts<T>(work: impl FnOnce(&Counts) -> T) -> Option<T> {
    COUNTS.with(|counts| counts.as_ref().ok().map(work))
}

pub fn count_request() {
    with_counts(|it| it.requests.inc());
}

/// Returns whether to time this call.
pub fn count_call(op: Op) -> bool {
    let count = |it: &Counts| it.calls.get(op as usize).inspect(|it| it.inc()).map(IntCounter::get);
    with_counts(count).flatten().is_some_and(|count| count % TIMED_CALLS == 1)
}

pub fn time_call(operation: &str, milliseconds: i64) {
    with_counts(|it| {
        let durations = it.durations.get_metric_with_label_values(&[operation]);
        durations.map(|it| it.observe(milliseconds.max(0) as f64 / 1000.0))
    });
}

pub fn count_refusal(code: &str) {
    with_counts(|it| it.refusals.get_metric_with_label_values(&[code]).map(|it| it.inc()));
}

pub fn count_seal(late_ms: i64) {
    with_counts(|it| {
        it.seals.inc();
        it.lateness.observe(late_ms as f64 / 1000.0);
    });
}

pub fn count_load() {
    with_counts(|it| it.loads.inc());
}

pub fn count_reload() {
    with_counts(|it| it.reloads.inc());
}

/// Without `totals`, which the index may have failed to give, only this isolate's counts.
pub fn text(totals: Option<&Totals>) -> Result<String> {
    let mut families = with_counts(|it| it.registry.gather()).unwrap_or_default();
    families.extend(of_host(totals).map_err(ApiError::fault)?.gather());
    TextEncoder::new().encode_to_string(&families).map_err(ApiError::fault)
}

fn of_host(totals: Option<&Totals>) -> prometheus::Result<Registry> {
    let registry = Registry::new_custom(Some("quorate".into()), None)?;
    let gauge = |name, help, value: u64| {
        registered(&registry, Gauge::new(name, help)).map(|gauge| gauge.set(value as f64))
    };
    gauge("index_up", "Whether the index answered.", totals.is_some().into())?;
    let Some(it) = totals else { return Ok(registry) };
    let rooms = GaugeVec::new(Opts::new("rooms", "Rooms in the index."), &["status"]);
    let rooms = registered(&registry, rooms)?;
    for status in STATUSES {
        let count = it.rooms.get(status).copied().unwrap_or_default();
        rooms.get_metric_with_label_values(&[status])?.set(count as f64);
    }
    gauge("members", "Members of all rooms.", it.members)?;
    gauge("storage_bytes", "The size of all rooms' databases.", it.bytes)?;
    gauge("open_decisions", "Decisions that are open.", it.open_decisions)?;
    gauge("sealed_decisions", "Sealed decisions that rooms hold.", it.sealed_decisions)?;
    gauge("webhook_backlog_events", "Events that webhooks are behind.", it.webhook_backlog)?;
    gauge("audit_backlog_receipts", "Receipts that the audit log lacks.", it.audit_backlog)?;
    let backed_up_at = it.backed_up_at.map_or(0, |at| at.unix_seconds() as u64);
    gauge("last_backup_timestamp_seconds", "When the last good backup began.", backed_up_at)?;
    Ok(registry)
}
