//! The `serve` command: start-up, upkeep and shutdown.

mod access;
mod body;
mod bucket;
mod connections;
mod logging;
mod metrics;
mod news;
mod operation;
mod refusal;
mod routes;
mod stall;
mod transfers;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::sync::watch;
use waybook_protocol::{LogError, SqlLog, Store, TokenHash};

use self::access::Gate;
use self::metrics::Metrics;
use self::news::News;
use self::transfers::Transfers;
use crate::cli::{Limits, Serve};
use crate::secret;

/// Calls to Turso mostly wait for the network, so many may run at once.
const TURSO_THREADS: usize = 32;
/// Calls to a file take turns anyway, and the allocator keeps a few pages' worth for each thread.
const FILE_THREADS: usize = 6;
const SHORT_TOKEN_BYTES: usize = 20;
/// A scrub writes every body anew, so scrubs are spaced out to take a hundredth of the time.
const REST_PER_SCRUB: u32 = 100;
const LEAST_REST: Duration = Duration::from_secs(5);

/// What all requests share.
struct App {
    store: Store,
    limits: Limits,
    gate: Gate,
    transfers: Transfers,
    news: News,
    metrics: Metrics,
    metrics_token: Option<TokenHash>,
    stopping: watch::Sender<bool>,
}

impl App {
    fn log(&self, space: &str) -> SqlLog {
        self.store.log(space, u64::from(self.limits.quota) << 20)
    }

    fn idle_timeout(&self) -> Duration {
        Duration::from_secs(self.limits.idle_timeout.into())
    }

    /// Resolves once the server has been asked to stop.
    async fn stopped(&self) {
        // The sender is a field of `self`, so the channel cannot close.
        let _ = self.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }
}

pub(crate) fn run(options: &Serve) -> Result<()> {
    logging::start(options.log_format);
    let default_token = configured_token(secret::SERVER_TOKEN)?;
    let store = options.storage.create()?;
    ensure!(
        default_token.is_some() || !store.tokens()?.is_empty(),
        "there is no token, and the server does not run without one; \
         set {}, or run `waybook-server token create`",
        secret::SERVER_TOKEN
    );
    let app = Arc::new(App {
        gate: Gate::new(store.clone(), default_token, options.limits.rate),
        store,
        limits: options.limits,
        transfers: Transfers::new(),
        news: News::default(),
        metrics: Metrics::default(),
        metrics_token: configured_token(secret::METRICS_TOKEN)?,
        stopping: watch::Sender::new(false),
    });

    let threads = if options.storage.data.is_some() { FILE_THREADS } else { TURSO_THREADS };
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.max_blocking_threads(threads).enable_all().build()?;
    runtime.block_on(serve(&app, options))?;
    runtime.shutdown_timeout(Duration::from_secs(1));
    tracing::info!("stopped");
    Ok(())
}

async fn serve(app: &Arc<App>, options: &Serve) -> Result<()> {
    // Signals are caught before the address is announced, so any that follows is handled.
    let signal = stop_signal()?;
    let listener = connections::listen(options.listen).with_context(|| {
        format!("cannot listen on {}; choose another address with --listen", options.listen)
    })?;
    tracing::info!(target: logging::ALWAYS, "listening on http://{}", listener.local_addr()?);

    tokio::spawn(keep_scrubbing(app.store.clone()));
    tokio::join!(connections::serve(listener, app), async {
        signal.await;
        app.stopping.send_replace(true);
    });
    Ok(())
}

fn configured_token(variable: &str) -> Result<Option<TokenHash>> {
    let token = secret::from_env(variable)?;
    if token.as_ref().is_some_and(|token| token.len() < SHORT_TOKEN_BYTES) {
        tracing::warn!("{variable} is short enough to guess; try `openssl rand -hex 32`");
    }
    Ok(token.map(|token| secret::hash(token.as_bytes())))
}

async fn keep_scrubbing(store: Store) {
    let mut rest = LEAST_REST;
    loop {
        tokio::time::sleep(rest).await;
        let (store, started) = (store.clone(), Instant::now());
        if let Err(error) = blocking(move || store.scrub()).await {
            tracing::warn!(%error, "cannot scrub the database");
        }
        rest = LEAST_REST.max(started.elapsed() * REST_PER_SCRUB);
    }
}

/// Calls the store on a thread that may block. The call runs to its end even if the device leaves.
async fn blocking<T: Send + 'static>(
    call: impl FnOnce() -> Result<T, LogError> + Send + 'static,
) -> Result<T, LogError> {
    tokio::task::spawn_blocking(call).await.map_err(|error| LogError::Failed(error.to_string()))?
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
