use std::path::Path;

use tract_onnx::prelude::*;

use super::{Failure, Network, Output, Tokens};

struct Builtin {
    plan: Arc<TypedRunnableModel>,
    input_names: Vec<String>,
}

pub(crate) fn load(path: &Path) -> Result<Box<dyn Network>, Failure> {
    let mut model = tract_onnx::onnx().with_ignore_output_shapes(true).model_for_path(path)?;
    let inputs = model.input_outlets()?.iter();
    let input_names: Vec<String> = inputs.map(|it| model.node(it.node).name.clone()).collect();
    // Knowing that a batch is one sequence lets it plan far more ahead.
    let shape = [TDim::from(1), model.symbols.sym("tokens").into()];
    for index in 0..input_names.len() {
        model.set_input_fact(index, i64::fact(&shape).into())?;
    }
    Ok(Box::new(Builtin { plan: model.into_optimized()?.into_runnable()?, input_names }))
}

impl Network for Builtin {
    fn run(&self, tokens: &Tokens) -> Result<Output, Failure> {
        let tensor =
            |name: &String| Tensor::from_shape(&[1, tokens.ids.len()], &tokens.input(name));
        let inputs = self.input_names.iter().map(|name| tensor(name).map(TValue::from));
        let outputs = self.plan.run(inputs.collect::<TractResult<_>>()?)?;
        let first = outputs.first().ok_or("it has no output")?.to_plain_array_view::<f32>()?;
        let width = first.shape().last().map_or(1, |&width| width.max(1));
        Ok(Output { values: first.iter().copied().collect(), width })
    }
}
