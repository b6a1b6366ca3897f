use std::path::Path;

use rten::{Model, ModelOptions, NodeId, Value};
use rten_tensor::Layout;

use super::{Failure, Network, Output, Tokens};

struct Builtin(Model);

pub(crate) fn load(path: &Path) -> Result<Box<dyn Network>, Failure> {
    // Packed ahead, the weights take a third more room, and a query a third of the time.
    let model = ModelOptions::with_all_ops().prepack_weights(true).load_file(path);
    Ok(Box::new(Builtin(model.map_err(|error| error.to_string())?)))
}

impl Network for Builtin {
    fn run(&self, tokens: &Tokens) -> Result<Output, Failure> {
        let input = |&id: &NodeId| {
            let name = self.0.node_info(id).and_then(|node| node.name()).unwrap_or_default();
            let values = Vec::from_iter(tokens.input(name).into_iter().map(|it| it as i32));
            Ok::<_, Failure>((id, Value::from_shape([1, values.len()], values)?.into()))
        };
        let inputs = self.0.input_ids().iter().map(input).collect::<Result<_, _>>()?;
        let first = *self.0.output_ids().first().ok_or("it has no output")?;
        let [output] = self.0.run_n(inputs, [first], None).map_err(|error| error.to_string())?;
        let output = output.into_tensor::<f32>().ok_or("its output has no fractions")?;
        let width = output.shape().last().map_or(1, |&width| width.max(1));
        Ok(Output { values: output.into_data(), width })
    }
}
