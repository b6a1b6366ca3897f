//! A port for a server that cannot choose its own, or that must come back on the same one.

use std::net::{TcpListener, TcpStream};

/// The system hands out no port in this range by itself, and tests claim one by holding the next.
pub(crate) struct Port {
    pub(crate) number: u16,
    _claim: TcpListener,
}

impl Port {
    pub(crate) fn claim() -> Self {
        let bind = |number| TcpListener::bind(("127.0.0.1", number)).ok();
        let claim = |number| {
            let _claim = bind(number + 1)?;
            // Binding it here would lend it to any child that another thread is starting.
            let is_free = TcpStream::connect(("127.0.0.1", number)).is_err();
            is_free.then_some(Self { number, _claim })
        };
        (20_000..30_000).step_by(2).find_map(claim).expect("no port is free")
    }

    pub(crate) fn address(&self) -> String {
        format!("127.0.0.1:{}", self.number)
    }
}
