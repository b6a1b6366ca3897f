//! The HTTP server: the web page, REST and MCP, behind one set of checks.

mod access;
mod dispatch;
mod key;
mod oauth;
mod openapi;
mod page;
mod progress;
mod public_url;
mod refusal;
mod route;
mod routes;
mod turns;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use access::Access;
use anyhow::{Context, Result};
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::middleware::from_fn_with_state;
use axum::routing::{any, get, on};
use axum::serve::ListenerExt;
use axum::{Json, Router};
pub(crate) use key::ApiKey;
pub(crate) use public_url::PublicUrl;
use refusal::Refusal;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use turns::Turns;
use waybook_core::limits;

use crate::mcp::Server;
use crate::ops::{Call, Caller, Files, Scope, Shelf};

/// Each call that runs holds a thread and a connection to the replica. Further ones wait.
const CALLS_AT_ONCE: usize = 64;
/// How long the calls that are running may hold up an exit.
const STOP_PATIENCE: Duration = Duration::from_secs(3);

/// Serves until SIGINT or SIGTERM. `announce` is given the address once it takes connections.
pub(crate) fn serve(
    shelf: &Arc<Shelf>,
    mcp: Server,
    address: SocketAddr,
    access: Access,
    announce: impl FnOnce(&str) -> Result<()>,
) -> Result<()> {
    let router = router(shelf, mcp, access)?;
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

fn router(shelf: &Arc<Shelf>, mcp: Server, access: Access) -> Result<Router> {
    let mut caller = Caller::new(&shelf.settings, Scope::Admin, Files::None);
    caller.origin.client = Some("web".into());
    let (routes, mut router) = (routes::all(), mcp_router(mcp));
    let document = Json(openapi::document(&routes));
    for route in routes {
        let (path, method) = (route.path, route.method.clone().try_into()?);
        let (route, call) = (Arc::new(route), Call::new(shelf, caller.clone()));
        router = router.route(path, on(method, |request| dispatch::answer(route, call, request)));
    }
    router = router.route_layer(from_fn_with_state(Turns::new(), turns::take));
    let access = Arc::new(access);
    if let Some(url) = &access.public_url {
        router = router.merge(oauth::router(&access, url));
    }
    Ok(router
        .route("/openapi.json", get(document))
        .fallback(async |method: Method, uri: Uri| {
            let detail = "there is no such route; /openapi.json lists them";
            let file =
                page::file(uri.path()).filter(|_| matches!(method, Method::GET | Method::HEAD));
            let (media_type, bytes) = file.ok_or(Refusal::new(StatusCode::NOT_FOUND, detail))?;
            Ok::<_, Refusal>(([(CONTENT_TYPE, media_type)], bytes))
        })
        .layer(from_fn_with_state(access, access::check)))
}

/// Keeps no sessions, so a call needs no handshake, and clients outlive a restart.
fn mcp_router(server: Server) -> Router {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::REQUEST_BYTES)
        // `access` has judged the host and the origin already.
        .disable_allowed_hosts();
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
