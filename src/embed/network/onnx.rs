use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use ort::environment::Environment;
use ort::session::Session;
use ort::value::Tensor;
use parking_lot::Mutex;
use tokenizers::Encoding;

use super::{Failure, Network, Output, input};
use crate::heap::trimming;

/// Each session holds a copy of the weights.
const MAX_SESSIONS: usize = 4;

/// A session runs one text at a time, so more are opened while threads and cores are left waiting.
struct Onnx {
    environment: Environment,
    path: PathBuf,
    stamp: Option<(u64, SystemTime)>,
    input_names: Vec<String>,
    sessions: Vec<Mutex<Option<Session>>>,
    next_to_await: AtomicUsize,
}

pub(crate) fn load(environment: &Environment, path: &Path) -> Result<Box<dyn Network>, Failure> {
    let stamp = stamp_of(path);
    let session = open(environment, path).map_err(|error| error.to_string())?;
    let input_names = session.inputs().iter().map(|input| input.name().to_owned()).collect();
    let unopened = (1..cores().min(MAX_SESSIONS)).map(|_| None);
    let sessions = [Some(session)].into_iter().chain(unopened).map(Mutex::new).collect();
    let (environment, path, next_to_await) = (environment.clone(), path.into(), 0.into());
    Ok(Box::new(Onnx { environment, path, stamp, input_names, sessions, next_to_await }))
}

fn stamp_of(path: &Path) -> Option<(u64, SystemTime)> {
    let file = path.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
}

fn open(environment: &Environment, path: &Path) -> ort::Result<Session> {
    // A second thread takes up to a fifth off a query, but doubles the worst case if it has to wait
    // for a core. More gain little, and spinning makes that wait far worse.
    Session::builder(environment)?
        .with_intra_threads((cores() / 2).clamp(1, 2))?
        .with_intra_op_spinning(false)?
        .with_memory_pattern(false)?
        .commit_from_file(path)
}

impl Network for Onnx {
    fn run(&self, tokens: &Encoding) -> Result<Output, Failure> {
        let mut inputs = Vec::new();
        for name in &self.input_names {
            let tensor = Tensor::from_array(([1, tokens.len()], input(name, tokens)))?;
            inputs.push((name.as_str(), tensor));
        }
        let mut slot = self.sessions.iter().find_map(Mutex::try_lock).unwrap_or_else(|| {
            self.sessions[self.next_to_await.fetch_add(1, Relaxed) % self.sessions.len()].lock()
        });
        // The file may have been removed or replaced since the first session read it.
        if slot.is_none() && stamp_of(&self.path) == self.stamp {
            *slot = trimming(|| open(&self.environment, &self.path)).ok();
        }
        if slot.is_none() {
            drop(slot);
            slot = self.sessions[0].lock();
        }
        let session = slot.as_mut().ok_or("it has no session")?;
        let outputs = session.run(inputs)?;
        let first = outputs.values().next().ok_or("it has no output")?;
        let (shape, values) = first.try_extract_tensor::<f32>()?;
        let width = shape.last().map_or(1, |&width| width.max(1) as usize);
        Ok(Output { values: values.to_vec(), width })
    }
}
