//! What an analyzer is given, and what it may answer.

use super::Summary;
use crate::transcript::Detail;

/// How much the meter's user wants to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    NetFlow,
    Enriched,
    /// For a subscriber, in place of records.
    Transactions,
}

/// Also the index of a direction's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Client,
    Server,
}

impl Role {
    pub fn peer(self) -> Self {
        if self == Self::Client { Self::Server } else { Self::Client }
    }
}

/// Why an analyzer has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// It has all that it came for.
    Done,
    Failed(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// Bytes were lost, or cut off by the snap length.
    Gap,
    /// The same bytes came twice, and differed.
    Overlap,
    Malformed,
    /// A cap was reached.
    Overflow,
}

pub(crate) const MALFORMED: Stop = Stop::Failed(Fault::Malformed);

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

pub(crate) struct Context<'a> {
    pub summary: &'a mut Summary,
    pub depth: Depth,
    /// Of the packet at hand, since 1970.
    pub time_us: u64,
    pub(super) inspector: &'a mut super::Inspector,
}

impl Context<'_> {
    /// Hands over a transaction that began at `time_us`.
    pub fn report(&mut self, time_us: u64, detail: Detail) {
        self.inspector.found.push((time_us, detail));
    }

    /// For a fault that the analyzer survives.
    pub fn count(&mut self, fault: Stop) {
        self.inspector.count(fault);
    }
}

/// Reads one protocol on one flow.
pub(crate) trait Analyzer: Send {
    /// A stream that no analyzer listens to is not put in order.
    fn listens_to(&self, _: Role) -> bool {
        true
    }

    /// Takes one datagram, or the next bytes of a stream.
    fn read(&mut self, from: Role, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Stop>;

    /// Learns that the next `length` bytes of a stream are lost.
    fn skip(&mut self, _: Role, _length: u64, _: &mut Context<'_>) -> Result<(), Stop> {
        Err(Fault::Gap.into())
    }

    /// Called once, however the analyzer ends.
    fn finish(&mut self, _: &mut Context<'_>) {}

    /// The bytes that it holds on the heap, which count towards the caps.
    fn buffered(&self) -> usize;
}
