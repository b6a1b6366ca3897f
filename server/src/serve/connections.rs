//! Accepts connections, closes idle ones, and lets the rest finish at shutdown.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;

use super::stall::StallLimited;
use super::{App, routes};

/// After a restart, every device connects at once.
const BACKLOG: u32 = 4096;
const BUFFER_BYTES: usize = 32 << 10;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

pub(super) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Unix this allows a restart on the same port. On Windows it would let others take it over.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves until the server is asked to stop and the requests under way have been answered.
pub(super) async fn serve(listener: TcpListener, app: &Arc<App>) {
    let service = TowerToHyperService::new(routes::router(app));
    let mut http = http1::Builder::new();
    // hyper waits for a request's head from the end of the last answer, so this covers idleness.
    http.timer(TokioTimer::new()).header_read_timeout(app.idle_timeout());
    http.max_buf_size(BUFFER_BYTES);

    let graceful = GracefulShutdown::new();
    let mut open = JoinSet::new();
    loop {
        app.metrics.connections.store(open.len(), Relaxed);
        tokio::select! {
            stream = accept(&listener), if open.len() < app.limits.max_connections as usize => {
                let stream = TokioIo::new(StallLimited::new(stream, app.idle_timeout()));
                open.spawn(graceful.watch(http.serve_connection(stream, service.clone())));
            }
            // How a connection ended is the device's concern.
            Some(_) = open.join_next() => {}
            () = app.stopped() => break,
        }
    }
    drop(listener);
    if tokio::time::timeout(SHUTDOWN_GRACE, graceful.shutdown()).await.is_err() {
        tracing::warn!("stopping with requests unanswered");
    }
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // Only latency depends on this.
                let _ = stream.set_nodelay(true);
                return stream;
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection; check the limit on open files");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}
