//! Finds the gaps in an exporter's sequence numbers.

/// A longer leap, either way, is a restart of the exporter.
const LONGEST_GAP: u32 = 1 << 20;

#[derive(Default)]
pub(super) struct Sequence {
    /// What should follow the furthest datagram.
    next: Option<u32>,
    /// What should follow the last one, which differs if that was overtaken or began a restart.
    after_last: Option<u32>,
}

impl Sequence {
    /// Takes a datagram's number and by how much it raises the next one's, if that is known.
    /// Gives how many numbers were left out before it.
    pub fn advance(&mut self, number: u32, step: Option<u32>) -> u32 {
        let follows_last = self.after_last == Some(number);
        self.after_last = step.map(|step| number.wrapping_add(step));
        let leap = self.next.filter(|_| !follows_last).map_or(0, |next| number.wrapping_sub(next));
        let is_late = (1..=LONGEST_GAP).contains(&leap.wrapping_neg());
        if !is_late {
            self.next = self.after_last;
        }
        if leap <= LONGEST_GAP { leap } else { 0 }
    }
}
