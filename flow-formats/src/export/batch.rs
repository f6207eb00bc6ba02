//! Hands records on several at a time. Each is built in its place and not read until later, which
//! spares the processor from waiting for its own stores.

use super::time::Clocks;
use super::{Counters, Record};

/// A full datagram of NetFlow v5 has 30.
pub(super) const BATCH_RECORDS: usize = 32;

pub(super) struct Batch<'a, V> {
    records: &'a mut [Record; BATCH_RECORDS],
    length: usize,
    visit: V,
}

impl<'a, V: FnMut(&mut [Record])> Batch<'a, V> {
    pub fn new(records: &'a mut [Record; BATCH_RECORDS], visit: V) -> Self {
        Self { records, length: 0, visit }
    }

    /// `fill` overwrites a whole record, or says that it has no addresses.
    #[inline(always)]
    pub fn add(
        &mut self,
        clocks: &Clocks,
        counters: &mut Counters,
        fill: impl FnOnce(&mut Record) -> Option<()>,
    ) {
        let record = &mut self.records[self.length];
        if fill(record).is_none() {
            return counters.records_without_addresses += 1;
        }
        counters.records += 1;
        counters.wrong_timestamps += u64::from(clocks.correct(record));
        self.length += 1;
        if self.length == BATCH_RECORDS {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        (self.visit)(&mut self.records[..std::mem::take(&mut self.length)]);
    }
}
