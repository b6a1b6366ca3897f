//! Writes a graph in ONNX's format. The messages have only the fields that are needed.

use prost::Message;

const IR_VERSION: i64 = 8;
const OPERATOR_SET: i64 = 17;

/// ONNX's numbers for the types of tensors.
pub(super) const FLOAT: i32 = 1;
const INT8: i32 = 3;
const INT64: i32 = 7;

/// The name of a tensor in the graph.
pub(super) type Name = String;

#[derive(Message)]
struct Model {
    #[prost(int64, tag = 1)]
    ir_version: i64,
    #[prost(message, required, tag = 7)]
    graph: Graph,
    #[prost(message, required, tag = 8)]
    operators: OperatorSet,
}

#[derive(Clone, Message)]
struct OperatorSet {
    #[prost(int64, tag = 2)]
    version: i64,
}

#[derive(Clone, Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = 1)]
    nodes: Vec<Node>,
    #[prost(message, repeated, tag = 5)]
    constants: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    inputs: Vec<Port>,
    #[prost(message, repeated, tag = 12)]
    outputs: Vec<Port>,
}

#[derive(Clone, Message)]
struct Node {
    #[prost(string, repeated, tag = 1)]
    inputs: Vec<Name>,
    #[prost(string, repeated, tag = 2)]
    outputs: Vec<Name>,
    #[prost(string, tag = 4)]
    operator: String,
    #[prost(message, repeated, tag = 5)]
    attributes: Vec<Attribute>,
}

#[derive(Clone, Message)]
pub(super) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(float, optional, tag = 2)]
    as_float: Option<f32>,
    #[prost(int64, optional, tag = 3)]
    as_integer: Option<i64>,
    #[prost(int64, repeated, packed = "false", tag = 8)]
    as_integers: Vec<i64>,
    #[prost(int32, tag = 20)]
    kind: i32,
}

#[derive(Clone, Message)]
struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = 1)]
    shape: Vec<i64>,
    #[prost(int32, tag = 2)]
    element: i32,
    #[prost(string, tag = 8)]
    name: Name,
    #[prost(bytes, tag = 9)]
    bytes: Vec<u8>,
    #[prost(btree_map = "string, string", tag = 13)]
    external: std::collections::BTreeMap<String, String>,
    #[prost(bool, tag = 14)]
    is_external: bool,
}

#[derive(Clone, Message)]
struct Port {
    #[prost(string, tag = 1)]
    name: Name,
    #[prost(message, required, tag = 2)]
    kind: PortKind,
}

#[derive(Clone, Message)]
struct PortKind {
    #[prost(message, required, tag = 1)]
    tensor: TensorKind,
}

#[derive(Clone, Message)]
struct TensorKind {
    #[prost(int32, tag = 1)]
    element: i32,
}

impl Attribute {
    pub(super) fn float(name: &str, value: f32) -> Self {
        Self { name: name.into(), as_float: Some(value), kind: 1, ..Self::default() }
    }

    pub(super) fn integer(name: &str, value: i64) -> Self {
        Self { name: name.into(), as_integer: Some(value), kind: 2, ..Self::default() }
    }

    pub(super) fn integers(name: &str, values: &[i64]) -> Self {
        Self { name: name.into(), as_integers: values.into(), kind: 7, ..Self::default() }
    }
}

impl Port {
    fn new(name: &str, element: i32) -> Self {
        Self { name: name.into(), kind: PortKind { tensor: TensorKind { element } } }
    }
}

impl Graph {
    pub(super) fn integer_input(&mut self, name: &str) -> Name {
        self.inputs.push(Port::new(name, INT64));
        name.into()
    }

    pub(super) fn floats(&mut self, shape: &[usize], values: &[f32]) -> Name {
        self.constant(FLOAT, shape, values.iter().flat_map(|it| it.to_le_bytes()).collect())
    }

    pub(super) fn integers(&mut self, values: &[i64]) -> Name {
        self.constant(
            INT64,
            &[values.len()],
            values.iter().flat_map(|it| it.to_le_bytes()).collect(),
        )
    }

    pub(super) fn signed_bytes(&mut self, shape: &[usize], bytes: Vec<u8>) -> Name {
        self.constant(INT8, shape, bytes)
    }

    /// ONNX Runtime maps such a file, so that processes share it and load only what they use.
    pub(super) fn signed_bytes_in_file(&mut self, shape: &[usize], file: &str) -> Name {
        let name = self.signed_bytes(shape, Vec::new());
        if let Some(tensor) = self.constants.last_mut() {
            let length = shape.iter().product::<usize>().to_string();
            let place = [("location", file), ("offset", "0"), ("length", &length)];
            tensor.external.extend(place.map(|(key, value)| (key.into(), value.into())));
            tensor.is_external = true;
        }
        name
    }

    fn constant(&mut self, element: i32, shape: &[usize], bytes: Vec<u8>) -> Name {
        let name = format!("c{}", self.constants.len());
        let shape = shape.iter().map(|&length| length as i64).collect();
        self.constants.push(Tensor { shape, element, name: name.clone(), bytes, ..<_>::default() });
        name
    }

    pub(super) fn apply(&mut self, operator: &str, inputs: &[&Name]) -> Name {
        let [output] = self.node(operator, inputs, &[]);
        output
    }

    pub(super) fn apply_with(&mut self, operator: &str, inputs: &[&Name], it: Attribute) -> Name {
        let [output] = self.node(operator, inputs, &[it]);
        output
    }

    pub(super) fn node<const OUTPUTS: usize>(
        &mut self,
        operator: &str,
        inputs: &[&Name],
        attributes: &[Attribute],
    ) -> [Name; OUTPUTS] {
        let outputs = std::array::from_fn(|output| format!("n{}.{output}", self.nodes.len()));
        self.nodes.push(Node {
            inputs: inputs.iter().map(|&name| name.clone()).collect(),
            outputs: outputs.to_vec(),
            operator: operator.into(),
            attributes: attributes.into(),
        });
        outputs
    }

    /// The file of the model that gives `output`.
    pub(super) fn finish(mut self, output: &Name) -> Vec<u8> {
        self.outputs.push(Port::new(output, FLOAT));
        let operators = OperatorSet { version: OPERATOR_SET };
        Model { ir_version: IR_VERSION, graph: self, operators }.encode_to_vec()
    }
}
