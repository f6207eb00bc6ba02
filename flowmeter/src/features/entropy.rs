//! Shannon entropy, in bits a symbol, rounded to three decimals.

use std::sync::LazyLock;

/// No more symbols than this are ever counted.
const MAX_SYMBOLS: usize = 255;

/// n × log₂ n.
static WEIGHTS: LazyLock<[f64; MAX_SYMBOLS + 1]> =
    LazyLock::new(|| std::array::from_fn(|n| n as f64 * (n.max(1) as f64).log2()));

/// Of no more than the first 255.
pub(crate) fn of_bytes(bytes: &[u8]) -> f64 {
    let (bytes, mut counts) = (&bytes[..bytes.len().min(MAX_SYMBOLS)], [0_u8; 256]);
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    of_counts(counts.into_iter().map(usize::from), bytes.len())
}

/// Of each two neighbouring characters, whatever their case.
pub(super) fn of_letter_pairs(text: &[u8]) -> f64 {
    let pair = |pair: &[u8; 2]| u16::from_be_bytes(pair.map(|byte| byte.to_ascii_lowercase()));
    let mut pairs: heapless::Vec<u16, MAX_SYMBOLS> =
        text.array_windows().take(MAX_SYMBOLS).map(pair).collect();
    pairs.sort_unstable();
    of_counts(pairs.chunk_by(u16::eq).map(<[u16]>::len), pairs.len())
}

fn of_counts(counts: impl Iterator<Item = usize>, total: usize) -> f64 {
    let weights = &*WEIGHTS;
    let bits = weights[total] - counts.map(|count| weights[count]).sum::<f64>();
    (bits / total.max(1) as f64 * 1000.0).round() / 1000.0
}
