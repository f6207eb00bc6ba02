//! Tensors that compute, and keep track of gradients.

use std::ops::Range;

use anyhow::Result;
use candle_core::{CpuStorage, CustomOp1, D, Layout, Shape, Tensor as Candle};

use super::{Array, Binary, NORM_EPSILON, Reduction, Tensor, Unary};

impl Tensor for Candle {
    fn constant(&self, array: &Array) -> Result<Self> {
        Ok(Self::from_slice(&array.values, array.shape.as_slice(), self.device())?)
    }

    fn unary(&self, operation: Unary) -> Result<Self> {
        Ok(match operation {
            Unary::Relu => Self::relu(self),
            Unary::Abs => self.abs(),
            Unary::Sqrt => self.sqrt(),
            Unary::Log => self.log(),
            Unary::Exp => self.exp(),
        }?)
    }

    fn binary(&self, operation: Binary, other: &Self) -> Result<Self> {
        Ok(match operation {
            Binary::Add => self.broadcast_add(other),
            Binary::Sub => self.broadcast_sub(other),
            Binary::Mul => self.broadcast_mul(other),
        }?)
    }

    fn reduce(&self, reduction: Reduction) -> Result<Self> {
        Ok(match reduction {
            Reduction::Sum => self.sum_keepdim(D::Minus1),
            Reduction::Max => self.max_keepdim(D::Minus1),
        }?)
    }

    fn matmul(&self, other: &Self) -> Result<Self> {
        let &[_, columns] = other.dims() else { return Ok(Self::matmul(self, other)?) };
        // One large product, rather than a copy of the matrix for each window.
        let mut shape = self.dims().to_vec();
        let inner = shape.pop().unwrap_or(1);
        shape.push(columns);
        let product = Self::matmul(&Self::reshape(self, ((), inner))?, other)?;
        Ok(Self::reshape(&product, shape)?)
    }

    fn softmax(&self) -> Result<Self> {
        Ok(self.contiguous()?.apply_op1(Softmax)?)
    }

    fn layer_norm(&self, gain: &Self, bias: &Self) -> Result<Self> {
        Ok(candle_nn::ops::layer_norm_slow(self, gain, bias, NORM_EPSILON)?)
    }

    fn concat(parts: &[Self]) -> Result<Self> {
        Ok(Self::cat(parts, D::Minus1)?.contiguous()?)
    }

    fn slice(&self, range: Range<usize>) -> Result<Self> {
        Ok(self.narrow(D::Minus1, range.start, range.len())?.contiguous()?)
    }

    fn reshape(&self, shape: &[usize]) -> Result<Self> {
        Ok(Self::reshape(self, [&[self.dim(0)?], shape].concat())?)
    }

    fn permute(&self, axes: &[usize]) -> Result<Self> {
        Ok(Self::permute(self, axes)?.contiguous()?)
    }
}

/// candle's fused softmax has no gradient, and its other one takes five passes each way.
struct Softmax;

impl CustomOp1 for Softmax {
    fn name(&self) -> &'static str {
        "softmax"
    }

    fn cpu_fwd(
        &self,
        storage: &CpuStorage,
        layout: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        let mut values = storage.as_slice::<f32>()?[layout.start_offset()..]
            [..layout.shape().elem_count()]
            .to_vec();
        for row in values.chunks_mut(layout.shape().dim(D::Minus1)?) {
            let largest = row.iter().copied().fold(f32::MIN, f32::max);
            // Below this, a weight is nothing, and would turn subnormal and slow in the gradient.
            row.iter_mut().for_each(|logit| *logit = (*logit - largest).max(-50.0).exp());
            let scale = row.iter().sum::<f32>().recip();
            row.iter_mut().for_each(|weight| *weight *= scale);
        }
        Ok((CpuStorage::F32(values), layout.shape().clone()))
    }

    fn bwd(
        &self,
        _: &Candle,
        weights: &Candle,
        gradient: &Candle,
    ) -> candle_core::Result<Option<Candle>> {
        let weights = weights.detach();
        let mean = (gradient * &weights)?.sum_keepdim(D::Minus1)?;
        (gradient.broadcast_sub(&mean)? * weights).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Var};

    use super::*;

    #[test]
    fn softmax_has_the_gradient_of_candles_own() -> Result<()> {
        let logits = Var::new(&[[0.5f32, -1.0, 2.0], [3.0, 3.0, -4.0]], &Device::Cpu)?;
        let gradient = |weights: Candle| -> Result<Candle> {
            Ok(weights.sqr()?.sum_all()?.backward()?.remove(&logits).unwrap())
        };
        let ours = gradient(Tensor::softmax(logits.as_tensor())?)?;
        let theirs = gradient(candle_nn::ops::softmax(&logits, D::Minus1)?)?;
        assert!(theirs.abs()?.max_all()?.to_scalar::<f32>()? > 0.1);
        assert!((ours - theirs)?.abs()?.max_all()?.to_scalar::<f32>()? < 1e-6);
        Ok(())
    }
}
