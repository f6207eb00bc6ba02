//! Gathers each source's events of one second into one message, since a broker's client spends
//! more on a message than a model does on a flow.

use std::collections::BTreeMap;
use std::net::IpAddr;

use flowmeter::{Columns, Event, Tick};
use hostgraph::Outlook;

use crate::Header;
use crate::message::{Record, append};

/// All that is gathered is sent once it is this much, which is far under a broker's limit.
const MAX_GATHERED_BYTES: usize = 256 << 10;

pub struct Packed<'a> {
    /// `None` for a message that every partition must get.
    pub source: Option<IpAddr>,
    pub bytes: &'a [u8],
    pub flows: usize,
}

/// Call [`Self::handle`] for each event, [`Self::flush`] when idle, and [`Self::finish`] last.
pub struct Packer {
    header: Header,
    outlook: Outlook,
    /// Each source's message, and the flows in it.
    gathered: BTreeMap<IpAddr, (Vec<u8>, usize)>,
    gathered_bytes: usize,
    packed_flow: Vec<u8>,
}

impl Packer {
    /// The header's tick does not matter.
    pub fn new(header: Header, max_edges: usize) -> Self {
        let outlook = Outlook::new(header.window, Columns::from_bits(header.columns), max_edges);
        Self { header, outlook, gathered: BTreeMap::new(), gathered_bytes: 0, packed_flow: Vec::new() }
    }

    pub fn handle(&mut self, event: &Event, emit: &mut impl FnMut(Packed<'_>)) {
        let (source, record) = match event {
            Event::Tick(tick) => return self.tick(*tick, emit),
            Event::Opened(opening) => (opening.src, Record::Opened(*opening, self.outlook.open(opening))),
            Event::Closed(flow) => {
                self.packed_flow.clear();
                flow.pack(&mut self.packed_flow);
                (flow.src, Record::Closed(&self.packed_flow, self.outlook.close(flow)))
            }
        };
        let (bytes, flows) = self.gathered.entry(source).or_insert_with(|| (self.header.begin(), 0));
        let before = bytes.len();
        append(&record, bytes);
        *flows += usize::from(matches!(event, Event::Closed(_)));
        self.gathered_bytes += bytes.len() - before;
        if self.gathered_bytes >= MAX_GATHERED_BYTES {
            self.flush(emit);
        }
    }

    pub fn flush(&mut self, emit: &mut impl FnMut(Packed<'_>)) {
        self.gathered_bytes = 0;
        for (source, (bytes, flows)) in std::mem::take(&mut self.gathered) {
            emit(Packed { source: Some(source), bytes: &bytes, flows });
        }
    }

    pub fn finish(&mut self, emit: &mut impl FnMut(Packed<'_>)) {
        self.flush(emit);
        let mut bytes = self.header.begin();
        append(&Record::End, &mut bytes);
        emit(Packed { source: None, bytes: &bytes, flows: 0 });
    }

    /// A quiet partition must hear the time too, or its incidents would never open or close.
    fn tick(&mut self, tick: Tick, emit: &mut impl FnMut(Packed<'_>)) {
        self.flush(emit);
        self.header.tick = tick;
        self.outlook.tick(tick);
        emit(Packed { source: None, bytes: &self.header.begin(), flows: 0 });
    }
}
