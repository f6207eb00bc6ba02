//! Zeek's history of a connection: a letter for each kind of event, in upper case for the source.

use crate::ShortText;

#[derive(Clone, Default)]
pub(super) struct History {
    /// Later events are left out.
    pub letters: ShortText<47>,
    /// A bit for each letter, by side.
    seen: [u32; 2],
}

impl History {
    #[inline]
    pub fn add(&mut self, side: usize, letter: char) {
        self.seen[side] |= bit(letter);
        let _ = self.letters.push(if side == 0 { letter } else { letter.to_ascii_lowercase() });
    }

    #[inline]
    pub fn add_once(&mut self, side: usize, letter: char) {
        if !self.has(side, letter) {
            self.add(side, letter);
        }
    }

    /// Counts an event, and adds its letter the 1st, 10th, 100th time and so on.
    pub fn add_scaled(&mut self, side: usize, letter: char, count: &mut u32) {
        *count = count.saturating_add(1);
        if 10_u32.pow(count.ilog10()) == *count {
            self.add(side, letter);
        }
    }

    #[inline]
    pub fn has(&self, side: usize, letter: char) -> bool {
        self.seen[side] & bit(letter) != 0
    }

    pub fn swap_sides(&mut self) {
        let swapped = self.letters.bytes().map(|letter| char::from(letter ^ 0x20));
        self.letters = std::iter::once('^').chain(swapped).take(self.letters.capacity()).collect();
        self.seen.reverse();
    }
}

#[inline]
fn bit(letter: char) -> u32 {
    1 << (letter as u32 % 32)
}
