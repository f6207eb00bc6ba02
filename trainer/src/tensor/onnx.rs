//! Tensors that compute nothing, and write each operation into an ONNX graph.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use model_onnx::contract::BATCH;
use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::tensor_shape_proto::{Dimension, dimension};
use tract_onnx::pb::{
    AttributeProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto,
    TensorShapeProto, TypeProto, ValueInfoProto, type_proto,
};

use super::{Array, Binary, NORM_EPSILON, Reduction, Tensor, Unary};

/// Every engine loads these versions.
const IR_VERSION: i64 = 8;
const OPERATOR_SET: i64 = 17;

#[derive(Clone, Default)]
pub struct Graph(Rc<RefCell<GraphProto>>);

#[derive(Clone)]
pub struct Symbol {
    graph: Graph,
    name: String,
}

impl Graph {
    /// `shape` leaves out the batch axis.
    pub fn input(&self, name: &str, shape: &[usize]) -> Symbol {
        self.0.borrow_mut().input.push(describe(name, shape));
        Symbol { graph: self.clone(), name: name.into() }
    }

    pub fn finish(self, output: &Symbol, name: &str, shape: &[usize]) -> ModelProto {
        let mut graph = self.0.take();
        let (input, renamed) = (vec![output.name.clone()], vec![name.into()]);
        graph.node.push(NodeProto {
            op_type: "Identity".into(),
            input,
            output: renamed,
            ..Default::default()
        });
        graph.output.push(describe(name, shape));
        graph.name = "tapwatch".into();
        ModelProto {
            ir_version: IR_VERSION,
            opset_import: vec![OperatorSetIdProto { domain: String::new(), version: OPERATOR_SET }],
            producer_name: env!("CARGO_PKG_NAME").into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph: Some(graph),
            ..Default::default()
        }
    }

    fn node(
        &self,
        operator: &str,
        inputs: &[&Symbol],
        attribute: Vec<AttributeProto>,
    ) -> Result<Symbol> {
        let nodes = &mut self.0.borrow_mut().node;
        let name = format!("{operator}_{}", nodes.len());
        nodes.push(NodeProto {
            name: name.clone(),
            op_type: operator.into(),
            input: inputs.iter().map(|input| input.name.clone()).collect(),
            output: vec![name.clone()],
            attribute,
            ..Default::default()
        });
        Ok(Symbol { graph: self.clone(), name })
    }

    fn initializer(&self, data_type: DataType, shape: &[usize], raw_data: Vec<u8>) -> Symbol {
        let initializers = &mut self.0.borrow_mut().initializer;
        let (name, dims) = (format!("constant_{}", initializers.len()), signed(shape));
        initializers.push(TensorProto {
            name: name.clone(),
            dims,
            data_type: data_type.into(),
            raw_data,
            ..Default::default()
        });
        Symbol { graph: self.clone(), name }
    }

    fn integers(&self, values: &[i64]) -> Symbol {
        self.initializer(
            DataType::Int64,
            &[values.len()],
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        )
    }
}

impl Tensor for Symbol {
    fn constant(&self, array: &Array) -> Result<Self> {
        let bytes = array.values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Ok(self.graph.initializer(DataType::Float, &array.shape, bytes))
    }

    fn unary(&self, operation: Unary) -> Result<Self> {
        let operator = match operation {
            Unary::Relu => "Relu",
            Unary::Abs => "Abs",
            Unary::Sqrt => "Sqrt",
            Unary::Log => "Log",
            Unary::Exp => "Exp",
        };
        self.graph.node(operator, &[self], vec![])
    }

    fn binary(&self, operation: Binary, other: &Self) -> Result<Self> {
        let operator = match operation {
            Binary::Add => "Add",
            Binary::Sub => "Sub",
            Binary::Mul => "Mul",
        };
        self.graph.node(operator, &[self, other], vec![])
    }

    fn reduce(&self, reduction: Reduction) -> Result<Self> {
        match reduction {
            Reduction::Sum => {
                self.graph.node("ReduceSum", &[self, &self.graph.integers(&[-1])], vec![])
            }
            Reduction::Max => self.graph.node("ReduceMax", &[self], vec![list("axes", vec![-1])]),
        }
    }

    fn matmul(&self, other: &Self) -> Result<Self> {
        self.graph.node("MatMul", &[self, other], vec![])
    }

    fn softmax(&self) -> Result<Self> {
        self.graph.node("Softmax", &[self], vec![last_axis()])
    }

    fn layer_norm(&self, gain: &Self, bias: &Self) -> Result<Self> {
        let epsilon =
            AttributeProto { f: NORM_EPSILON, ..attribute("epsilon", AttributeType::Float) };
        self.graph.node("LayerNormalization", &[self, gain, bias], vec![last_axis(), epsilon])
    }

    fn concat(parts: &[Self]) -> Result<Self> {
        parts[0].graph.node("Concat", &Vec::from_iter(parts), vec![last_axis()])
    }

    fn slice(&self, range: Range<usize>) -> Result<Self> {
        let [start, end, axis] =
            [range.start as i64, range.end as i64, -1].map(|value| self.graph.integers(&[value]));
        self.graph.node("Slice", &[self, &start, &end, &axis], vec![])
    }

    fn reshape(&self, shape: &[usize]) -> Result<Self> {
        // A 0 keeps the axis as it is.
        let shape = self.graph.integers(&[vec![0], signed(shape)].concat());
        self.graph.node("Reshape", &[self, &shape], vec![])
    }

    fn permute(&self, axes: &[usize]) -> Result<Self> {
        self.graph.node("Transpose", &[self], vec![list("perm", signed(axes))])
    }
}

fn signed(values: &[usize]) -> Vec<i64> {
    values.iter().map(|&value| value as i64).collect()
}

fn attribute(name: &str, kind: AttributeType) -> AttributeProto {
    AttributeProto { name: name.into(), r#type: kind.into(), ..Default::default() }
}

fn list(name: &str, ints: Vec<i64>) -> AttributeProto {
    AttributeProto { ints, ..attribute(name, AttributeType::Ints) }
}

fn last_axis() -> AttributeProto {
    AttributeProto { i: -1, ..attribute("axis", AttributeType::Int) }
}

fn describe(name: &str, shape: &[usize]) -> ValueInfoProto {
    let lengths = signed(shape).into_iter().map(dimension::Value::DimValue);
    let axes = std::iter::once(dimension::Value::DimParam(BATCH.into())).chain(lengths);
    let dim = axes.map(|value| Dimension { value: Some(value), ..Default::default() }).collect();
    let tensor = type_proto::Tensor {
        elem_type: DataType::Float.into(),
        shape: Some(TensorShapeProto { dim }),
    };
    let described =
        TypeProto { value: Some(type_proto::Value::TensorType(tensor)), ..Default::default() };
    ValueInfoProto { name: name.into(), r#type: Some(described), ..Default::default() }
}
