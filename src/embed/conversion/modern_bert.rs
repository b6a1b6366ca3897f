//! ModernBERT with SiLU and no biases, for one text at a time, with weights of one byte.

use safetensors::SafeTensors;
use serde::Deserialize;

use super::graph::{Attribute, FLOAT, Graph, Name};
use crate::embed::network::Failure;

/// Seven bits: with eight, sums of products overflow on processors that lack VNNI.
const WEIGHT_STEPS: f32 = 63.0;
const TABLE_STEPS: f32 = 127.0;
/// Added to a score of attention, it leaves nothing of it.
const UNSEEN: f32 = -1e9;

#[derive(Deserialize)]
pub(super) struct Config {
    pub(super) cls_token_id: u32,
    pub(super) sep_token_id: u32,
    hidden_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    global_attn_every_n_layers: usize,
    /// The width of the window in which the other layers attend.
    local_attention: usize,
    global_rope_theta: f32,
    local_rope_theta: f32,
    norm_eps: f32,
}

/// What attention takes from the tokens' positions.
struct Reach {
    cosines: Name,
    /// Negated in their first half.
    sines: Name,
    mask: Option<Name>,
}

/// A matrix in whole numbers, by rows, with the factor for each row.
struct Rounded {
    bytes: Vec<u8>,
    scales: Vec<f32>,
}

struct Builder<'a> {
    config: &'a Config,
    weights: SafeTensors<'a>,
    graph: Graph,
}

/// Returns the network, and the table that it looks for in `table_file`.
pub(super) fn build(
    config: &Config,
    weights: &[u8],
    table_file: &str,
) -> Result<(Vec<u8>, Vec<u8>), Failure> {
    let weights = SafeTensors::deserialize(weights)?;
    let mut builder = Builder { config, weights, graph: Graph::default() };
    let (embedded, table) = builder.embed(table_file)?;
    let mut state = builder.normalize(&embedded, "embeddings.norm")?;
    let [global, local] = builder.reaches();
    for layer in 0..config.num_hidden_layers {
        let reach = if layer % config.global_attn_every_n_layers == 0 { &global } else { &local };
        let name = |part| format!("layers.{layer}.{part}");
        let input = if layer == 0 {
            state.clone()
        } else {
            builder.normalize(&state, &name("attn_norm"))?
        };
        let attended = builder.attend(&input, &name("attn"), reach)?;
        state = builder.graph.apply("Add", &[&state, &attended]);
        let input = builder.normalize(&state, &name("mlp_norm"))?;
        let fed = builder.feed_forward(&input, &name("mlp"))?;
        state = builder.graph.apply("Add", &[&state, &fed]);
    }
    let output = builder.normalize(&state, "final_norm")?;
    Ok((builder.graph.finish(&output), table))
}

impl Builder<'_> {
    fn embed(&mut self, file: &str) -> Result<(Name, Vec<u8>), Failure> {
        let Rounded { bytes, scales } = self.rounded("embeddings.tok_embeddings", TABLE_STEPS)?;
        let ids = self.graph.integer_input("input_ids");
        let ids = self.reshape(&ids, &[-1]);
        let table = self.graph.signed_bytes_in_file(&[scales.len(), self.config.hidden_size], file);
        let scales = self.graph.floats(&[scales.len(), 1], &scales);
        let [rows, scales] = [table, scales].map(|it| self.graph.apply("Gather", &[&it, &ids]));
        let rows = self.as_floats(&rows);
        Ok((self.graph.apply("Mul", &[&rows, &scales]), bytes))
    }

    /// Of the layers that see all tokens, and of those that see a window.
    fn reaches(&mut self) -> [Reach; 2] {
        let row = self.graph.integer_input("position_ids");
        let row = self.as_floats(&row);
        let column = self.reshape(&row, &[-1, 1]);
        let offsets = self.graph.apply("Sub", &[&column, &row]);
        let distances = self.graph.apply("Abs", &[&offsets]);
        let furthest = self.graph.floats(&[], &[(self.config.local_attention / 2) as f32]);
        let excess = self.graph.apply("Sub", &[&distances, &furthest]);
        let excess = self.graph.apply("Relu", &[&excess]);
        let mask = self.times(&excess, UNSEEN);

        let half = self.head_size() / 2;
        let exponents = Vec::from_iter((0..2 * half).map(|at| -((at % half) as f32) / half as f32));
        let exponents = self.graph.floats(&[2 * half], &exponents);
        let signs = self.graph.floats(&[2 * half], &[vec![-1.0; half], vec![1.0; half]].concat());
        let Config { global_rope_theta, local_rope_theta, .. } = *self.config;
        [(global_rope_theta, None), (local_rope_theta, Some(mask))].map(|(theta, mask)| {
            // Left to the engine, since the last digit of a power varies between platforms.
            let theta = self.graph.floats(&[], &[theta]);
            let frequencies = self.graph.apply("Pow", &[&theta, &exponents]);
            let angles = self.graph.apply("Mul", &[&column, &frequencies]);
            let [cosines, sines] = ["Cos", "Sin"].map(|it| self.graph.apply(it, &[&angles]));
            Reach { cosines, sines: self.graph.apply("Mul", &[&sines, &signs]), mask }
        })
    }

    fn attend(&mut self, input: &Name, name: &str, reach: &Reach) -> Result<Name, Failure> {
        let (heads, head_size) = (self.config.num_attention_heads as i64, self.head_size());
        let all = self.linear(input, &format!("{name}.Wqkv"))?;
        let all = self.reshape(&all, &[-1, 3 * heads, head_size as i64]);
        let by_head = self.transpose(&all, [1, 0, 2]);
        let [queries, keys, values] = self.split(&by_head, 0);
        let [queries, keys] = [queries, keys].map(|it| self.rotate(&it, reach));
        let keys = self.transpose(&keys, [0, 2, 1]);
        let scores = self.graph.apply("MatMul", &[&queries, &keys]);
        let mut scores = self.times(&scores, (head_size as f32).sqrt().recip());
        if let Some(mask) = &reach.mask {
            scores = self.graph.apply("Add", &[&scores, mask]);
        }
        let shares = self.graph.apply("Softmax", &[&scores]);
        let mixed = self.graph.apply("MatMul", &[&shares, &values]);
        let by_token = self.transpose(&mixed, [1, 0, 2]);
        let joined = self.reshape(&by_token, &[-1, self.config.hidden_size as i64]);
        self.linear(&joined, &format!("{name}.Wo"))
    }

    fn rotate(&mut self, heads: &Name, reach: &Reach) -> Name {
        let [first, second] = self.split(heads, 2);
        let swapped =
            self.graph.apply_with("Concat", &[&second, &first], Attribute::integer("axis", 2));
        let along = self.graph.apply("Mul", &[heads, &reach.cosines]);
        let across = self.graph.apply("Mul", &[&swapped, &reach.sines]);
        self.graph.apply("Add", &[&along, &across])
    }

    fn feed_forward(&mut self, input: &Name, name: &str) -> Result<Name, Failure> {
        let both = self.linear(input, &format!("{name}.Wi"))?;
        let [signal, gate] = self.split(&both, 1);
        let sigmoid = self.graph.apply("Sigmoid", &[&signal]);
        let activated = self.graph.apply("Mul", &[&signal, &sigmoid]);
        let gated = self.graph.apply("Mul", &[&activated, &gate]);
        self.linear(&gated, &format!("{name}.Wo"))
    }

    /// Each token is brought to one size before the input is rounded. A few are far larger than
    /// the rest, and one scale for all would leave a cosine of 0.96 with the exact model, not 0.998.
    fn linear(&mut self, input: &Name, name: &str) -> Result<Name, Failure> {
        let Rounded { bytes, scales } = self.rounded(name, WEIGHT_STEPS)?;
        let (outputs, inputs) = (scales.len(), bytes.len() / scales.len());
        let transposed = (0..inputs).flat_map(|at| bytes[at..].iter().step_by(inputs).copied());
        let weights = self.graph.signed_bytes(&[inputs, outputs], transposed.collect());
        let scales = self.graph.floats(&[outputs], &scales);

        let sizes = self.graph.apply("Abs", &[input]);
        let sizes =
            self.graph.apply_with("ReduceMax", &[&sizes], Attribute::integers("axes", &[1]));
        let level = self.graph.apply("Div", &[input, &sizes]);
        // ONNX Runtime fuses these five.
        let [rounded, step, zero] = self.graph.node("DynamicQuantizeLinear", &[&level], &[]);
        let product = self.graph.apply("MatMulInteger", &[&rounded, &weights, &zero]);
        let product = self.as_floats(&product);
        let scales = self.graph.apply("Mul", &[&step, &scales]);
        let output = self.graph.apply("Mul", &[&product, &scales]);
        Ok(self.graph.apply("Mul", &[&output, &sizes]))
    }

    fn normalize(&mut self, input: &Name, name: &str) -> Result<Name, Failure> {
        let gains: Vec<f32> = self.rows(name)?.flatten().collect();
        let gains = self.graph.floats(&[gains.len()], &gains);
        let epsilon = Attribute::float("epsilon", self.config.norm_eps);
        Ok(self.graph.apply_with("LayerNormalization", &[input, &gains], epsilon))
    }

    fn rounded(&self, name: &str, steps: f32) -> Result<Rounded, Failure> {
        let mut matrix = Rounded { bytes: Vec::new(), scales: Vec::new() };
        for row in self.rows(name)? {
            let scale = row.iter().fold(f32::MIN_POSITIVE, |most, it| it.abs().max(most)) / steps;
            matrix.bytes.extend(row.iter().map(|it| ((it / scale).round() as i8).cast_unsigned()));
            matrix.scales.push(scale);
        }
        Ok(matrix)
    }

    /// The weights are bfloat16, which is the upper half of a float.
    fn rows(&self, name: &str) -> Result<impl Iterator<Item = Vec<f32>>, Failure> {
        let tensor = self.weights.tensor(&format!("{name}.weight"))?;
        let width = *tensor.shape().last().ok_or("a weight has no shape")?;
        let widen = |&[low, high]: &[u8; 2]| f32::from_le_bytes([0, 0, low, high]);
        Ok(tensor
            .data()
            .as_chunks()
            .0
            .chunks(width)
            .map(move |row| row.iter().map(widen).collect()))
    }

    fn head_size(&self) -> usize {
        self.config.hidden_size / self.config.num_attention_heads
    }

    fn times(&mut self, input: &Name, factor: f32) -> Name {
        let factor = self.graph.floats(&[], &[factor]);
        self.graph.apply("Mul", &[input, &factor])
    }

    fn as_floats(&mut self, input: &Name) -> Name {
        self.graph.apply_with("Cast", &[input], Attribute::integer("to", FLOAT.into()))
    }

    fn reshape(&mut self, input: &Name, shape: &[i64]) -> Name {
        let shape = self.graph.integers(shape);
        self.graph.apply("Reshape", &[input, &shape])
    }

    fn transpose(&mut self, input: &Name, axes: [i64; 3]) -> Name {
        self.graph.apply_with("Transpose", &[input], Attribute::integers("perm", &axes))
    }

    fn split<const PARTS: usize>(&mut self, input: &Name, axis: i64) -> [Name; PARTS] {
        self.graph.node("Split", &[input], &[Attribute::integer("axis", axis)])
    }
}
