use std::path::Path;

use ort::environment::Environment;
use ort::session::Session;
use ort::value::Tensor;
use parking_lot::Mutex;
use tokenizers::Encoding;

use super::{Failure, Network, Output, input};

struct Onnx {
    session: Mutex<Session>,
    input_names: Vec<String>,
}

pub(crate) fn load(environment: &Environment, path: &Path) -> Result<Box<dyn Network>, Failure> {
    let session = open(environment, path).map_err(|error| error.to_string())?;
    let input_names = session.inputs().iter().map(|input| input.name().to_owned()).collect();
    Ok(Box::new(Onnx { session: session.into(), input_names }))
}

fn open(environment: &Environment, path: &Path) -> ort::Result<Session> {
    // A second thread takes up to a fifth off a query, but doubles the worst case if it has to wait
    // for a core. More gain little, and spinning makes that wait far worse.
    let cores = std::thread::available_parallelism().map_or(1, std::num::NonZero::get);
    Session::builder(environment)?
        .with_intra_threads((cores / 2).clamp(1, 2))?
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
        let mut session = self.session.lock();
        let outputs = session.run(inputs)?;
        let first = outputs.values().next().ok_or("it has no output")?;
        let (shape, values) = first.try_extract_tensor::<f32>()?;
        let width = shape.last().map_or(1, |&width| width.max(1) as usize);
        Ok(Output { values: values.to_vec(), width })
    }
}
