//! tract, which is built in and so always at hand.

use std::sync::Arc;

use tract_onnx::prelude::*;

use super::{Backend, Shape};
use crate::contract::{FEATURES, MASK, SCORES};

struct Tract(Arc<TypedRunnableModel>);

pub(super) fn start(mut bytes: &[u8], shape: Shape) -> TractResult<Box<dyn Backend>> {
    let Shape { windows, window, width } = shape;
    let plan = tract_onnx::onnx()
        .with_ignore_output_shapes(true)
        .model_for_read(&mut bytes)?
        .with_input_names([FEATURES, MASK])?
        .with_outputs_by_name([SCORES])?
        .with_input_fact(0, f32::fact([windows, window, width]).into())?
        .with_input_fact(1, f32::fact([windows, window]).into())?
        .into_optimized()?
        .into_runnable()?;
    Ok(Box::new(Tract(plan)))
}

impl Backend for Tract {
    fn run(&mut self, shape: Shape, features: &[f32], mask: &[f32]) -> TractResult<Vec<f32>> {
        let features = Tensor::from_shape(&[shape.windows, shape.window, shape.width], features)?;
        let mask = Tensor::from_shape(&[shape.windows, shape.window], mask)?;
        let outputs = self.0.run(tvec![features.into(), mask.into()])?;
        Ok(outputs[0].try_as_plain_ram()?.as_slice()?.to_vec())
    }
}
