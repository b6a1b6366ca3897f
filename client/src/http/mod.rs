//! The HTTP server: the web page, REST and MCP, behind one set of checks.

mod access;
mod dispatch;
mod key;
mod openapi;
mod page;
mod progress;
mod refusal;
mod route;
mod routes;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use access::Access;
use anyhow::{Context, Result};
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::routing::{any, get};
use axum::serve::ListenerExt;
use axum::{Json, Router};
pub(crate) use key::ApiKey;
use refusal::Refusal;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use waybook_core::{Replica, limits};

use crate::mcp::{self, Session};

/// Each call that runs holds a thread and a connection to the replica. Further ones wait.
const CALLS_AT_ONCE: usize = 64;
/// How long the calls that are running may hold up an exit.
const STOP_PATIENCE: Duration = Duration::from_secs(3);

/// What all REST calls share.
#[derive(Clone)]
struct App {
    replica: Replica,
    started: Instant,
    /// Tells this process's change stamps from those of the one before.
    instance: u32,
}

/// Serves until SIGINT or SIGTERM. `announce` is given the address once it takes connections.
pub(crate) fn serve(
    session: &Arc<Session>,
    address: SocketAddr,
    access: Access,
    announce: impl FnOnce(&str) -> Result<()>,
) -> Result<()> {
    let router = router(session, access)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(CALLS_AT_ONCE)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        // Caught before the address is announced, so that any signal that follows is handled.
        let (stop, stop_for_good) = (stop_signal()?, stop_signal()?);
        let listener = TcpListener::bind(address).await.with_context(|| {
            format!("cannot listen on {address}; choose another address with --listen")
        })?;
        announce(&url_of(listener.local_addr()?))?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::select! {
            outcome = axum::serve(listener, router).with_graceful_shutdown(stop) => Ok(outcome?),
            () = async { stop_for_good.await; tokio::time::sleep(STOP_PATIENCE).await } => Ok(()),
        }
    });
    runtime.shutdown_background();
    outcome
}

fn router(session: &Arc<Session>, access: Access) -> Result<Router> {
    let replica = session.replica()?;
    let mut author = replica.author().clone();
    author.origin.client = Some("web".into());
    let app =
        App { replica: replica.used_by(author), started: Instant::now(), instance: rand::random() };
    let rest = routes::ALL
        .iter()
        .fold(Router::new(), |router, route| router.route(route.path, dispatch::handler(route)));
    let document = Json(openapi::document(routes::ALL));
    Ok(rest
        .with_state(app)
        .merge(mcp_router(session))
        .merge(page::router())
        .route("/openapi.json", get(document))
        .fallback(async || {
            Refusal::new(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them")
        })
        .layer(from_fn_with_state(Arc::new(access), access::check)))
}

/// Keeps no sessions, so a call needs no handshake, and clients outlive a restart.
fn mcp_router(session: &Arc<Session>) -> Router {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::REQUEST_BYTES)
        // `access` has judged the host and the origin already.
        .disable_allowed_hosts();
    let server = mcp::Server(Arc::clone(session));
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
    let handle = async move |request: Request| {
        let (mut parts, body) = request.into_parts();
        let body = Body::from(dispatch::receive_text(&parts, body).await?);
        // Hooks and scripts leave these out. Only a call that asks for progress gets a stream.
        let headers = &mut parts.headers;
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok::<_, Refusal>(service.handle(Request::from_parts(parts, body)).await)
    };
    Router::new().route("/mcp", any(handle.clone())).route("/mcp/", any(handle))
}

/// An address that a browser on this machine can open.
fn url_of(mut address: SocketAddr) -> String {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    format!("http://{address}")
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut term, mut int) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = term.recv() => {}, _ = int.recv() => {} }
    })
}

#[cfg(windows)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut ctrl_c = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        ctrl_c.recv().await;
    })
}
