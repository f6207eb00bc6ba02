//! Shannon entropy, in bits a symbol, rounded to three decimals.
//!
//! For N symbols it is (w(N) − Σ w(count)) / N, where w(n) = n × log₂ n. The sum grows a symbol at
//! a time and in whole numbers, which is quick and gives the same on every machine.

use std::sync::LazyLock;

/// No more symbols than this are ever counted.
const MAX_SYMBOLS: usize = 255;
const ONE: f64 = (1_u64 << 32) as f64;

/// w(n + 1) − w(n), in units of 1 / [`ONE`].
static STEPS: LazyLock<[u64; MAX_SYMBOLS + 1]> =
    LazyLock::new(|| std::array::from_fn(|n| weight(n + 1) - weight(n)));
static WEIGHTS: LazyLock<[u64; MAX_SYMBOLS + 1]> = LazyLock::new(|| std::array::from_fn(weight));

fn weight(n: usize) -> u64 {
    (n as f64 * (n.max(1) as f64).log2() * ONE) as u64
}

pub(crate) fn of_bytes(bytes: &[u8]) -> f64 {
    let mut counts = [0_u8; 256];
    of_repeats(bytes[..bytes.len().min(MAX_SYMBOLS)].iter().map(|&byte| {
        let count = &mut counts[usize::from(byte)];
        std::mem::replace(count, *count + 1)
    }))
}

/// Of each two neighbouring characters, whatever their case.
pub(super) fn of_letter_pairs(text: &[u8]) -> f64 {
    let pair = |pair: &[u8; 2]| u16::from_be_bytes(pair.map(|byte| byte.to_ascii_lowercase()));
    // Open addressing, in a table that is never more than half full. A count of 0 is a free slot.
    let (mut pairs, mut counts) = ([0_u16; 512], [0_u8; 512]);
    of_repeats(text.array_windows().take(MAX_SYMBOLS).map(pair).map(|pair| {
        let mut slot = usize::from(pair.wrapping_mul(40503) >> 7);
        while counts[slot] != 0 && pairs[slot] != pair {
            slot = (slot + 1) % pairs.len();
        }
        (pairs[slot], counts[slot]) = (pair, counts[slot] + 1);
        counts[slot] - 1
    }))
}

/// Takes, for each symbol, how often it has come before.
#[inline]
fn of_repeats(repeats: impl ExactSizeIterator<Item = u8>) -> f64 {
    let (total, steps) = (repeats.len(), &*STEPS);
    let sum: u64 = repeats.map(|count| steps[usize::from(count)]).sum();
    let bits = WEIGHTS[total].saturating_sub(sum) as f64 / ONE / total.max(1) as f64;
    f64::from((bits * 1000.0 + 0.5) as u32) / 1000.0
}
