//! A flow's payload, once it is in order: recognised by its first bytes, then given to analyzers.

use super::reorder::Chunk;
use super::{Analyzer, Context, Depth, Fault, Inspector, Role, Stop, Summary, signatures};
use crate::decode::Key;
use crate::features::payload_entropy;
use crate::{AppProtocol, Flow, analyzers};

/// Signatures and entropy see this much of each direction.
const PREFIX_BYTES: usize = 128;
/// A UDP flow that is still unknown after this many datagrams stays so.
const MAX_UNKNOWN_DATAGRAMS: u8 = 8;

/// Sides are 0 for the flow's source and 1 for its destination.
#[derive(Default)]
pub(super) struct Content {
    pub summary: Summary,
    /// A second one waits for TLS inside protocols that may switch to it.
    analyzers: [Option<Box<dyn Analyzer>>; 2],
    /// The side that is the client, which in a flow seen from its middle may be either.
    client: usize,
    unknown_datagrams: u8,
    prefixes: [Prefix; 2],
}

#[derive(Clone, Default)]
struct Prefix {
    /// What followed these bytes was not kept.
    is_closed: bool,
    bytes: heapless::Vec<u8, PREFIX_BYTES, u8>,
}

impl Prefix {
    #[inline]
    fn extend(&mut self, bytes: &[u8]) {
        if !self.is_closed {
            let kept = bytes.len().min(PREFIX_BYTES - self.bytes.len());
            self.is_closed = kept < bytes.len();
            self.bytes.extend_from_slice(&bytes[..kept]).expect("it was cut to fit");
        }
    }
}

impl Content {
    /// Whether more payload from this side could change the record.
    #[inline]
    pub fn wants(&self, side: usize, depth: Depth) -> bool {
        let wants_prefix = depth == Depth::Enriched || !self.is_recognised();
        (wants_prefix && !self.prefixes[side].is_closed)
            || self.analyzers.iter().flatten().any(|analyzer| analyzer.listens_to(self.role(side)))
            || (1..MAX_UNKNOWN_DATAGRAMS).contains(&self.unknown_datagrams)
    }

    #[inline]
    pub fn buffered(&self) -> usize {
        self.analyzers.iter().flatten().map(|analyzer| analyzer.buffered()).sum()
    }

    #[inline]
    pub fn read_stream(&mut self, key: &Key, side: usize, chunk: Chunk<'_>, by: &mut Inspector) {
        let role = self.role(side);
        let bytes = match chunk {
            Chunk::Bytes(bytes) => bytes,
            Chunk::Gap(length) => {
                self.prefixes[side].is_closed = true;
                return self.call(Some(role), by, |analyzer, context| {
                    analyzer.skip(role, length, context)
                });
            }
        };
        let prefix = &mut self.prefixes[side];
        let (earlier, was_closed) = (prefix.bytes.len(), prefix.is_closed);
        prefix.extend(bytes);
        if !self.is_recognised() && !was_closed {
            self.recognise_stream(key, side, earlier, by);
        }
        self.read(side, bytes, by);
    }

    #[inline]
    pub fn read_datagram(
        &mut self,
        key: &Key,
        side: usize,
        datagram: Datagram<'_>,
        by: &mut Inspector,
    ) {
        self.prefixes[side].extend(datagram.bytes);
        self.prefixes[side].is_closed = true;
        if !self.is_recognised() && self.unknown_datagrams < MAX_UNKNOWN_DATAGRAMS {
            self.summary.app = signatures::of_datagram(key.ports, datagram.bytes);
            self.analyzers[0] = analyzers::for_datagrams(self.summary.app, by.depth);
            self.unknown_datagrams =
                if self.is_recognised() { 0 } else { self.unknown_datagrams + 1 };
        }
        let role = self.role(side);
        self.call(Some(role), by, |analyzer, context| {
            match analyzer.read(role, datagram.bytes, context) {
                Err(Stop::Failed(Fault::Malformed)) if datagram.is_fragment => Ok(()),
                Err(Stop::Failed(Fault::Malformed)) if datagram.is_cut => Err(Fault::Gap.into()),
                outcome => outcome,
            }
        });
    }

    /// Ends the analyzers, and takes no more payload.
    pub fn stop(&mut self, why: Stop, by: &mut Inspector) {
        self.call(None, by, |_, _| Err(Stop::Done));
        by.count(why);
        self.prefixes.iter_mut().for_each(|prefix| prefix.is_closed = true);
        self.unknown_datagrams = MAX_UNKNOWN_DATAGRAMS;
    }

    pub fn swap_sides(&mut self) {
        self.prefixes.swap(0, 1);
        self.client ^= usize::from(self.is_recognised());
    }

    /// What has been learnt so far, for a record that has ended.
    pub fn snapshot(&self) -> Self {
        Self { summary: self.summary.clone(), prefixes: self.prefixes.clone(), ..Self::default() }
    }

    #[inline]
    pub fn warm(&self) {
        let ends = self
            .prefixes
            .each_ref()
            .map(|prefix| (prefix.bytes.last().copied(), prefix.bytes.get(64).copied()));
        let name = self.summary.server_name.as_ref().map(|name| name.len());
        std::hint::black_box((ends, name, self.summary.app, self.analyzers[0].is_some()));
    }

    #[inline]
    pub fn fill(&self, flow: &mut Flow, depth: Depth) {
        self.summary.fill(flow);
        if depth == Depth::Enriched {
            [flow.in_entropy, flow.out_entropy] =
                self.prefixes.each_ref().map(|prefix| payload_entropy(&prefix.bytes));
        }
    }

    /// On success, the new analyzers catch up on all but the bytes that have just come.
    fn recognise_stream(&mut self, key: &Key, side: usize, earlier: usize, by: &mut Inspector) {
        let Some((app, role)) = signatures::of_stream(key.ports, &self.prefixes[side].bytes) else {
            return;
        };
        self.summary.app = app;
        self.client = role.map_or(0, |role| side ^ role as usize);
        self.analyzers = analyzers::for_stream(app, by.depth);
        for past in [self.client, self.client ^ 1] {
            let length = if past == side { earlier } else { self.prefixes[past].bytes.len() };
            // A direction whose beginning is gone is read from wherever it goes on.
            if length > 0 && (past == side || !self.prefixes[past].is_closed) {
                self.read(past, &self.prefixes[past].bytes.clone()[..length], by);
            }
        }
    }

    #[inline]
    fn read(&mut self, side: usize, bytes: &[u8], by: &mut Inspector) {
        let role = self.role(side);
        self.call(Some(role), by, |analyzer, context| analyzer.read(role, bytes, context));
    }

    /// Calls each analyzer, or each that listens to one role, and ends those that stop.
    #[inline]
    fn call(
        &mut self,
        from: Option<Role>,
        by: &mut Inspector,
        mut step: impl FnMut(&mut dyn Analyzer, &mut Context<'_>) -> Result<(), Stop>,
    ) {
        for slot in &mut self.analyzers {
            let listens = |analyzer: &&mut Box<dyn Analyzer>| {
                from.is_none_or(|from| analyzer.listens_to(from))
            };
            let Some(analyzer) = slot.as_mut().filter(listens) else { continue };
            let mut context = by.context(&mut self.summary);
            if let Err(why) = step(analyzer.as_mut(), &mut context) {
                analyzer.finish(&mut context);
                *slot = None;
                by.count(why);
            }
        }
    }

    #[inline]
    fn role(&self, side: usize) -> Role {
        if side == self.client { Role::Client } else { Role::Server }
    }

    #[inline]
    fn is_recognised(&self) -> bool {
        self.summary.app != AppProtocol::UNKNOWN
    }
}

#[derive(Clone, Copy)]
pub(super) struct Datagram<'a> {
    pub bytes: &'a [u8],
    /// By the snap length.
    pub is_cut: bool,
    /// Only the first fragment is read, so an analyzer that misses the rest is not at fault.
    pub is_fragment: bool,
}
