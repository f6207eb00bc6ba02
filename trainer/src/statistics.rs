//! Quantiles and fair samples.

use fastrand::Rng;

/// The value that `share` of them are at or under, rounding the rank to the nearest.
pub fn quantile<T: Copy + PartialOrd + Default>(values: &mut [T], share: f64) -> T {
    let Some(last) = values.len().checked_sub(1) else { return T::default() };
    let order = |one: &T, other: &T| one.partial_cmp(other).unwrap_or(std::cmp::Ordering::Equal);
    *values.select_nth_unstable_by((share * last as f64).round() as usize, order).1
}

/// How far the values above `level` are above it, on average.
pub fn mean_excess(values: &[f32], level: f32) -> f32 {
    let above = Vec::from_iter(
        values.iter().filter(|&&value| value > level).map(|&value| f64::from(value - level)),
    );
    (above.iter().sum::<f64>() / above.len().max(1) as f64) as f32
}

/// A uniform sample of a stream, in bounded memory.
pub struct Reservoir<T> {
    pub items: Vec<T>,
    capacity: usize,
    seen: usize,
    rng: Rng,
}

impl<T> Reservoir<T> {
    pub fn new(capacity: usize, rng: &mut Rng) -> Self {
        Self { items: Vec::new(), capacity, seen: 0, rng: rng.fork() }
    }

    /// Gives the item's place if it was kept.
    pub fn offer(&mut self, item: T) -> Option<usize> {
        self.seen += 1;
        if self.items.len() < self.capacity {
            self.items.push(item);
            return Some(self.items.len() - 1);
        }
        let place = self.rng.usize(..self.seen);
        *self.items.get_mut(place)? = item;
        Some(place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reservoir_is_bounded_and_favours_no_part_of_the_stream() {
        let mut reservoir = Reservoir::new(2000, &mut Rng::with_seed(1));
        for number in 0..100_000_i32 {
            reservoir.offer(number);
        }
        assert_eq!(reservoir.items.len(), 2000);
        for share in [0.1, 0.5, 0.9] {
            assert!((f64::from(quantile(&mut reservoir.items, share)) / 1e5 - share).abs() < 0.03);
        }
    }
}
