//! Datagrams to records, for every exporter and version.

use std::net::SocketAddr;

use ahash::AHashMap;
use ipnet::IpNet;

use super::message::{FIRST_TEMPLATE_ID, Message, read_templates};
use super::session::{Session, SessionId};
use super::time::Clocks;
use super::waiting::{Set, Waiting};
use super::wire::{Malformed, Wire};
use super::{Counters, Record, netflow5, sflow};

/// sFlow's version takes four bytes, so its first two are zero.
const SFLOW: u16 = 0;
const NETFLOW_5: u16 = 5;
const NETFLOW_9: u16 = 9;
const IPFIX: u16 = 10;

const MAX_SESSIONS: usize = 1 << 12;
/// Over all sessions.
const MAX_TEMPLATES: usize = 1 << 14;
/// Twice the longest interval at which routers repeat their templates by default.
const LIFETIME_SECONDS: u64 = 3600;
const SWEEP_SECONDS: u64 = 60;
/// Ends every wait, yet a clock that leaps ahead does not cost the templates.
const LONGEST_STEP_US: u64 = 600_000_000;
/// The end of 9998, which keeps every time within what a column holds.
const LATEST_US: u64 = 253_370_764_800_000_000;

#[derive(Default)]
pub struct Decoder {
    exporters: Vec<IpNet>,
    sessions: Sessions,
    template_count: usize,
    waiting: Waiting,
    unix_us: Option<u64>,
    /// Stands still while the clock is set back.
    steady_us: u64,
    counters: Counters,
}

#[derive(Default)]
struct Sessions(AHashMap<SessionId, Session>);

enum Skipped {
    Unlisted,
    Foreign,
    Malformed,
    Refused,
}

impl From<Malformed> for Skipped {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

impl Decoder {
    /// An empty list allows every sender.
    pub fn new(exporters: Vec<IpNet>) -> Self {
        Self { exporters, ..Self::default() }
    }

    /// Visits this datagram's records, and the same exporter's that have waited for a template in it.
    pub fn handle_datagram(
        &mut self,
        exporter: SocketAddr,
        datagram: &[u8],
        time_us: u64,
        visit: &mut impl FnMut(&Record),
    ) {
        self.handle_silence(time_us);
        self.counters.datagrams += 1;
        match self.decode(exporter, Wire(datagram), time_us.min(LATEST_US) / 1000, visit) {
            Ok(()) => {}
            Err(Skipped::Unlisted) => self.counters.unlisted_datagrams += 1,
            Err(Skipped::Foreign) => self.counters.foreign_datagrams += 1,
            Err(Skipped::Malformed) => self.counters.malformed_datagrams += 1,
            Err(Skipped::Refused) => self.counters.refused_datagrams += 1,
        }
    }

    pub fn handle_silence(&mut self, time_us: u64) {
        let (before, last_us) = (self.steady_second(), self.unix_us.replace(time_us));
        let step_us = last_us.map_or(0, |last_us| time_us.saturating_sub(last_us));
        self.steady_us += step_us.min(LONGEST_STEP_US);
        let now = self.steady_second();
        self.waiting.expire(now);
        if now / SWEEP_SECONDS > before / SWEEP_SECONDS {
            self.template_count = self.sessions.forget_before(now.saturating_sub(LIFETIME_SECONDS));
        }
    }

    /// Counts the sets that still wait for their template.
    pub fn finish(&mut self) {
        self.waiting.expire(u64::MAX);
    }

    pub fn counters(&self) -> Counters {
        Counters { sets_without_template: self.waiting.dropped, ..self.counters }
    }

    pub(super) fn steady_second(&self) -> u64 {
        self.steady_us / 1_000_000
    }

    fn decode(
        &mut self,
        exporter: SocketAddr,
        mut wire: Wire<'_>,
        received_ms: u64,
        visit: &mut impl FnMut(&Record),
    ) -> Result<(), Skipped> {
        // A socket for both versions of IP shows IPv4 senders as IPv6 addresses.
        let is_listed = |network: &IpNet| network.contains(&exporter.ip().to_canonical());
        if !self.exporters.is_empty() && !self.exporters.iter().any(is_listed) {
            return Err(Skipped::Unlisted);
        }
        let (version, now) = (wire.u16().map_err(|_| Skipped::Foreign)?, self.steady_second());
        let id = |domain| SessionId { exporter, version, domain };
        match version {
            NETFLOW_5 => {
                let datagram = netflow5::Datagram::parse(wire, received_ms)?;
                let session = self.sessions.hear(id(datagram.engine.into()), now)?;
                let missed = session
                    .sequence
                    .advance(datagram.sequence, Some(datagram.records.len() as u32));
                self.counters.count_gap(version, missed);
                for bytes in datagram.records {
                    self.counters.pass_on(Some(datagram.record(bytes)), &datagram.clocks, visit);
                }
                Ok(())
            }
            NETFLOW_9 | IPFIX => {
                let message = Message::parse(wire, version == IPFIX, received_ms)?;
                self.read_message(id(message.domain.into()), message, visit)
            }
            SFLOW if wire.u16() == Ok(5) => {
                let datagram = sflow::Datagram::parse(wire)?;
                let domain = datagram.agent ^ u128::from(datagram.sub_agent) << 64;
                let missed = self
                    .sessions
                    .hear(id(domain), now)?
                    .sequence
                    .advance(datagram.sequence, Some(1));
                self.counters.count_gap(version, missed);
                // A sample has no time of its own, and is sent within a second or so.
                let clocks = Clocks { received_ms, exported_ms: received_ms, uptime_ms: None };
                let timed =
                    |packet| Record { start_ms: received_ms, end_ms: received_ms, ..packet };
                Ok(datagram
                    .read(|packet| self.counters.pass_on(packet.map(timed), &clocks, visit))?)
            }
            _ => Err(Skipped::Foreign),
        }
    }

    fn read_message(
        &mut self,
        id: SessionId,
        message: Message<'_>,
        visit: &mut impl FnMut(&Record),
    ) -> Result<(), Skipped> {
        let (now, Message { sequence, clocks, mut sets, .. }) = (self.steady_second(), message);
        let Self { sessions, template_count, waiting, counters, .. } = self;
        let session = sessions.hear(id, now)?;
        let (mut records, mut has_learned) = (Some(0), false);
        let mut read_sets = || {
            while let Some((set_id, set)) = sets.next()? {
                if set_id >= FIRST_TEMPLATE_ID {
                    let count = session.read_set(set_id, set, &clocks, counters, visit)?;
                    records = records.zip(count).map(|(before, count)| before + count);
                    if count.is_none() {
                        waiting.push(Set {
                            session: id,
                            template: set_id,
                            clocks,
                            since: now,
                            body: set.0.into(),
                        });
                    }
                    continue;
                }
                read_templates(set_id, set, |template_id, template| {
                    let is_new = !session.knows(template_id);
                    if is_new && (session.is_full() || *template_count >= MAX_TEMPLATES) {
                        return counters.refused_definitions += 1;
                    }
                    session.learn(template_id, template);
                    *template_count += usize::from(is_new);
                    has_learned |= is_new;
                })?;
            }
            Ok::<_, Malformed>(())
        };
        let outcome = read_sets();
        let step = if id.version == IPFIX { records.filter(|_| outcome.is_ok()) } else { Some(1) };
        counters.count_gap(id.version, session.sequence.advance(sequence, step));
        // Only now, so that they get the sampling rate that came with their template.
        if has_learned {
            let on_time = counters.records;
            for set in waiting.take(|set| set.session == id && session.knows(set.template)) {
                let read =
                    session.read_set(set.template, Wire(&set.body), &set.clocks, counters, visit);
                counters.malformed_datagrams += u64::from(read.is_err());
            }
            counters.delayed_records += counters.records - on_time;
        }
        Ok(outcome?)
    }
}

impl Sessions {
    /// A full table refuses newcomers, so that forged senders cannot push out the real ones.
    fn hear(&mut self, id: SessionId, second: u64) -> Result<&mut Session, Skipped> {
        if self.0.len() >= MAX_SESSIONS && !self.0.contains_key(&id) {
            return Err(Skipped::Refused);
        }
        let session = self.0.entry(id).or_default();
        session.last_heard = second;
        Ok(session)
    }

    /// Gives the number of templates that are left.
    fn forget_before(&mut self, second: u64) -> usize {
        self.0.retain(|_, session| session.last_heard >= second);
        self.0.values_mut().for_each(|session| session.forget_templates_before(second));
        self.0.values().map(Session::template_count).sum()
    }
}

impl Counters {
    fn count_gap(&mut self, version: u16, missed: u32) {
        self.sequence_gaps += u64::from(missed > 0);
        match version {
            NETFLOW_5 | IPFIX => self.missed_records += u64::from(missed),
            _ => self.missed_datagrams += u64::from(missed),
        }
    }

    /// Counts a record, and visits it on our clock. `None` is one without addresses.
    #[inline]
    pub(super) fn pass_on(
        &mut self,
        record: Option<Record>,
        clocks: &Clocks,
        visit: &mut impl FnMut(&Record),
    ) {
        let Some(mut record) = record else { return self.records_without_addresses += 1 };
        self.records += 1;
        self.wrong_timestamps += u64::from(clocks.correct(&mut record));
        visit(&record);
    }
}
