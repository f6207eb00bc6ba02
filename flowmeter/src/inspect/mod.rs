//! Reads payload. A flow gets an [`Inspection`] with its first byte of it, which puts TCP segments
//! in order, recognises the protocol and runs its analyzer. Nothing here changes a flow's counters.

mod analyzer;
mod backlog;
mod content;
mod reorder;
mod signatures;
mod stream;
mod summary;

pub(crate) use self::analyzer::{Analyzer, Context, Depth, Fault, MALFORMED, Role, Stop};
pub(crate) use self::backlog::{Backlog, first_line};
use self::content::{Content, Datagram};
pub(crate) use self::reorder::Assembly;
use self::reorder::Chunk;
use self::stream::Stream;
pub(crate) use self::summary::{Latest, MAX_NAME_BYTES, Summary};
use crate::decode::{Key, Packet, Part, Transport};
use crate::tcp_flags::{ACK, RST};
use crate::transcript::Detail;
use crate::{AppProtocol, Flow};

/// Bytes buffered for one flow, with room for the longest DNS message.
const FLOW_CAP: usize = 256 << 10;
/// Bytes buffered for all flows: so many for each that the table can hold, within these bounds.
const TOTAL_CAP_PER_FLOW: usize = 128;
const TOTAL_CAP: (usize, usize) = (8 << 20, 64 << 20);
/// A subscriber reads whole downloads, in which a lost segment holds up all of a TCP window.
const SUBSCRIBER_CAPS: (usize, usize) = (8 << 20, 512 << 20);

/// What all of a meter's inspections share.
pub(crate) struct Inspector {
    pub depth: Depth,
    buffered: usize,
    /// For one flow, and for all.
    caps: (usize, usize),
    /// By [`Fault`].
    pub faults: [u64; 4],
    pub time_us: u64,
    /// Transactions and their times, which the owner takes after each packet.
    pub found: Vec<(u64, Detail)>,
}

impl Inspector {
    pub fn new(depth: Depth, max_flows: usize) -> Self {
        let total = (TOTAL_CAP_PER_FLOW * max_flows).clamp(TOTAL_CAP.0, TOTAL_CAP.1);
        let caps = if depth == Depth::Transactions { SUBSCRIBER_CAPS } else { (FLOW_CAP, total) };
        Self { depth, buffered: 0, caps, faults: [0; 4], time_us: 0, found: Vec::new() }
    }

    #[inline]
    fn context<'a>(&'a mut self, summary: &'a mut Summary) -> Context<'a> {
        Context { summary, depth: self.depth, time_us: self.time_us, inspector: self }
    }

    #[inline]
    fn count(&mut self, stop: Stop) {
        if let Stop::Failed(fault) = stop {
            self.faults[fault as usize] += 1;
        }
    }
}

#[derive(Default)]
pub(crate) struct Inspection {
    content: Content,
    streams: [Stream; 2],
    /// Its part of [`Inspector::buffered`].
    buffered: usize,
}

impl Inspection {
    /// Takes each side's first sequence number of payload, where a SYN has shown it.
    #[inline]
    pub fn new(origins: [Option<u32>; 2]) -> Box<Self> {
        Box::new(Self { streams: origins.map(Stream::starting_at), ..Self::default() })
    }

    /// Says whether later packets are of any interest.
    pub fn handle(&mut self, packet: &Packet<'_>, side: usize, by: &mut Inspector) -> bool {
        let (content, key, bytes) = (&mut self.content, &packet.key, packet.payload());
        match &packet.facts.transport {
            Transport::Tcp(segment) => {
                // A tap may deliver an ACK before its data, so a record waits for that to the end.
                if by.depth == Depth::Transactions && segment.flags & (ACK | RST) == ACK {
                    let deliver = |chunk: Chunk<'_>| content.read_stream(key, side ^ 1, chunk, by);
                    self.streams[side ^ 1].acknowledge(segment.acknowledged, deliver);
                }
                if content.wants(side, by.depth) {
                    let deliver = |chunk: Chunk<'_>| content.read_stream(key, side, chunk, by);
                    if let Err(fault) = self.streams[side].handle(segment, bytes, deliver) {
                        content.stop(fault.into(), by);
                    }
                }
            }
            Transport::Udp { payload_length: length @ 1.. } => {
                let (is_cut, is_fragment) =
                    (bytes.len() < *length as usize, packet.part != Part::Whole);
                content.read_datagram(key, side, Datagram { bytes, is_cut, is_fragment }, by);
            }
            _ => {}
        }
        self.settle(by)
    }

    /// The flow is over, so whatever is still missing is lost.
    #[inline]
    pub fn finish(&mut self, key: &Key, by: &mut Inspector) {
        for (side, stream) in self.streams.iter_mut().enumerate() {
            stream.finish(|chunk| self.content.read_stream(key, side, chunk, by));
        }
        self.content.stop(Stop::Done, by);
        self.settle(by);
    }

    pub fn swap_sides(&mut self) {
        self.streams.swap(0, 1);
        self.content.swap_sides();
    }

    /// Goes on in the next record of a long connection, and leaves behind what it has learnt.
    pub fn carry_over(self: &mut Box<Self>) -> Box<Self> {
        let snapshot = Box::new(Self { content: self.content.snapshot(), ..Self::default() });
        self.content.summary.latest = Latest::default();
        std::mem::replace(self, snapshot)
    }

    pub fn app(&self) -> AppProtocol {
        self.content.summary.app
    }

    /// Brings it into the cache.
    #[inline]
    pub fn warm(&self) {
        self.content.warm();
        std::hint::black_box(self.streams.each_ref().map(Stream::buffered));
    }

    #[inline]
    pub fn fill(&self, flow: &mut Flow, depth: Depth) {
        self.content.fill(flow, depth);
    }

    /// Frees what is no longer needed, enforces the caps, and says whether more is wanted.
    #[inline]
    fn settle(&mut self, by: &mut Inspector) -> bool {
        let (flow_cap, total_cap) = by.caps;
        let wanted = [0, 1].map(|side| self.content.wants(side, by.depth));
        for (stream, _) in self.streams.iter_mut().zip(wanted).filter(|&(_, is_wanted)| !is_wanted)
        {
            stream.forget();
        }
        by.buffered -= self.buffered;
        self.buffered =
            self.content.buffered() + self.streams.iter().map(Stream::buffered).sum::<usize>();
        let is_over_cap = self.buffered > flow_cap.min(total_cap - by.buffered);
        by.buffered += self.buffered;
        if is_over_cap {
            self.content.stop(Fault::Overflow.into(), by);
            return self.settle(by);
        }
        wanted != [false; 2]
    }
}
