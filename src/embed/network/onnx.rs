use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ort::environment::Environment;
use ort::session::Session;
use ort::session::builder::{GraphOptimizationLevel, SessionBuilder};
use ort::value::Tensor;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::prepared::{self, stamp_of};
use super::{Failure, Network, Output, Tokens};
use crate::heap::trimming;

/// Unless the network is prepared, each session holds a copy of the weights.
const MAX_SESSIONS: usize = 4;

/// A session runs one text at a time, so more are opened while threads and cores are left waiting.
struct Onnx {
    environment: Environment,
    path: PathBuf,
    is_prepared: bool,
    stamp: Option<(u64, SystemTime)>,
    input_names: Vec<String>,
    pool: Mutex<Pool>,
    returned: Condvar,
}

struct Pool {
    idle: Vec<Session>,
    unopened: usize,
}

/// Goes back to the pool when it is dropped, also by a panic.
struct Loan<'a>(&'a Onnx, Option<Session>);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.pool.lock().idle.extend(self.1.take());
        self.0.returned.notify_one();
    }
}

/// A prepared copy is kept in `cache`, if that is given and can be written.
pub(crate) fn load(
    environment: &Environment,
    path: &Path,
    cache: Option<&Path>,
) -> Result<Box<dyn Network>, Failure> {
    let prepared = cache.and_then(|cache| {
        let copy = prepared::copy_of(path, cache, builder(environment).ok()?);
        let copy =
            copy.inspect_err(|error| tracing::debug!("the model is not prepared: {error}")).ok()?;
        Onnx::open(environment, copy, true).inspect_err(|_| prepared::discard_copies(cache)).ok()
    });
    let onnx = prepared.map_or_else(|| Onnx::open(environment, path.into(), false), Ok);
    Ok(Box::new(onnx.map_err(|error| error.to_string())?))
}

impl Onnx {
    fn open(environment: &Environment, path: PathBuf, is_prepared: bool) -> ort::Result<Self> {
        let (stamp, session) = (stamp_of(&path), session(environment, &path, is_prepared)?);
        let input_names = session.inputs().iter().map(|input| input.name().to_owned()).collect();
        let pool =
            Mutex::new(Pool { idle: vec![session], unopened: cores().min(MAX_SESSIONS) - 1 });
        let (environment, returned) = (environment.clone(), Condvar::new());
        Ok(Self { environment, path, is_prepared, stamp, input_names, pool, returned })
    }

    fn take_session(&self) -> Session {
        let mut pool = self.pool.lock();
        loop {
            if let Some(session) = pool.idle.pop() {
                return session;
            }
            if pool.unopened == 0 {
                self.returned.wait(&mut pool);
                continue;
            }
            pool.unopened -= 1;
            if let Some(session) = MutexGuard::unlocked(&mut pool, || self.open_again()) {
                return session;
            }
        }
    }

    /// The file may have been removed or replaced since the first session read it.
    fn open_again(&self) -> Option<Session> {
        let is_same = stamp_of(&self.path) == self.stamp;
        is_same
            .then(|| trimming(|| session(&self.environment, &self.path, self.is_prepared)).ok())?
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
}

fn session(environment: &Environment, path: &Path, is_prepared: bool) -> ort::Result<Session> {
    let level =
        if is_prepared { GraphOptimizationLevel::Disable } else { GraphOptimizationLevel::All };
    builder(environment)?.with_optimization_level(level)?.commit_from_file(path)
}

fn builder(environment: &Environment) -> ort::Result<SessionBuilder> {
    // A second thread takes up to a fifth off a query, but doubles the worst case if it has to wait
    // for a core. More gain little, and spinning makes that wait far worse.
    Ok(Session::builder(environment)?
        .with_intra_threads((cores() / 2).clamp(1, 2))?
        .with_intra_op_spinning(false)?
        .with_memory_pattern(false)?)
}

impl Network for Onnx {
    fn run(&self, tokens: &Tokens) -> Result<Output, Failure> {
        let mut inputs = Vec::new();
        for name in &self.input_names {
            let tensor = Tensor::from_array(([1, tokens.ids.len()], tokens.input(name)))?;
            inputs.push((name.as_str(), tensor));
        }
        let mut loan = Loan(self, None);
        let session = loan.1.insert(self.take_session());
        let outputs = session.run(inputs)?;
        let first = outputs.values().next().ok_or("it has no output")?;
        let (shape, values) = first.try_extract_tensor::<f32>()?;
        let width = shape.last().map_or(1, |&width| width.max(1) as usize);
        Ok(Output { values: values.to_vec(), width })
    }
}
