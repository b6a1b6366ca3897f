//! Measures the server's peak memory while 1,000 devices wait, and while they all fetch a full page.
//!
//! ```sh
//! ulimit -n 4096
//! cargo build --release -p waybook-server --bins --examples
//! target/release/examples/waiting_devices target/release/waybook-server
//! ```
//!
//! It reads `/proc`, so it needs Linux.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use waybook_protocol::{
    Address, EntryId, Log, MAX_PAGE_BYTES, NewEntry, RecordId, connect, http_client,
};

const DEVICES: usize = 1000;
const TOKEN: &str = "a-token-for-this-benchmark-only";
const PATIENCE: Duration = Duration::from_secs(120);

fn main() -> Result<()> {
    let program = env::args_os().nth(1).context("give the path of waybook-server")?;
    let data = tempfile::tempdir()?;
    let mut server = Command::new(program)
        .args(["serve", "--listen", "127.0.0.1:0", "--data"])
        .arg(data.path())
        .envs([("WAYBOOK_SERVER_TOKEN", TOKEN), ("WAYBOOK_METRICS_TOKEN", TOKEN)])
        .stderr(Stdio::piped())
        .spawn()?;
    let outcome = measure(&mut server);
    server.kill()?;
    server.wait()?;
    outcome
}

fn measure(server: &mut Child) -> Result<()> {
    let stderr = BufReader::new(server.stderr.take().context("no stderr")?);
    let announced = |line: String| Some(line.split_once("listening on ")?.1.to_owned());
    let url = stderr.lines().map_while(Result::ok).find_map(announced).context("no address")?;
    // Each request that is under way has a connection of its own.
    let log = connect(&Address::parse(&url, false)?, TOKEN, PATIENCE)?;
    println!("at the start: {:.1} MiB", peak_mib(server)?);

    thread::scope(|scope| {
        let devices = Vec::from_iter((0..DEVICES).map(|_| scope.spawn(|| wait_and_fetch(&*log))));
        await_waiters(&url)?;
        println!("{DEVICES} devices waiting: {:.1} MiB", peak_mib(server)?);

        let body = vec![1; MAX_PAGE_BYTES];
        log.append(None, &[NewEntry { id: EntryId([1; 16]), record: RecordId([1; 16]), body }])?;
        for device in devices {
            device.join().map_err(|_| anyhow!("a device panicked"))??;
        }
        println!("all woken, and each sent a full page: {:.1} MiB", peak_mib(server)?);
        Ok(())
    })
}

fn wait_and_fetch(log: &dyn Log) -> Result<()> {
    ensure!(log.wait(None, PATIENCE)?, "a device was not woken");
    ensure!(log.read(0, None)?.entries.len() == 1, "a device missed the entry");
    Ok(())
}

fn await_waiters(url: &str) -> Result<()> {
    let (client, started) = (http_client().no_proxy().build()?, Instant::now());
    let metrics = || client.get(format!("{url}/metrics")).bearer_auth(TOKEN).send()?.text();
    while !metrics()?.contains(&format!("waybook_waiting_devices {DEVICES}\n")) {
        ensure!(started.elapsed() < PATIENCE, "not all devices connected; raise `ulimit -n`");
        thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

fn peak_mib(server: &Child) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", server.id()))?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(kib.context("no peak in /proc")?.trim().parse::<f64>()? / 1024.0)
}
