//! Pairs DNS queries with their responses, for a subscriber.

use std::collections::VecDeque;

use super::answer;
use super::message::Message;
use crate::inspect::{Analyzer, Context, MALFORMED, Role, Stop};
use crate::transcript::{Detail, Dns, DnsAnswer};

/// With more queries unanswered, the oldest is reported as it is.
const MAX_PENDING: usize = 64;
/// Name compression lets a small message have very long answers.
const MAX_ANSWERS: usize = 256;
const LONGEST_NAME: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Unicast,
    /// Responses are announcements to all, which answer no one query.
    Multicast,
    Netbios,
}

pub(crate) struct Exchanges {
    dialect: Dialect,
    /// With their times.
    queries: VecDeque<(u64, Dns)>,
}

impl Exchanges {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, queries: VecDeque::new() }
    }

    fn note(&mut self, bytes: &[u8], context: &mut Context<'_>) -> Option<()> {
        let mut message = Message::new(bytes)?;
        let is_netbios = self.dialect == Dialect::Netbios;
        let mut dns = Dns { id: message.id, is_netbios, ..Dns::default() };
        let mut question = message.first_question()?;
        if let Some(question) = &mut question {
            dns.name = Some(self.spell(&message.name(&mut question.name)?));
        }
        if message.is_response() {
            return self.note_response(message, dns, context);
        }
        dns.question = question.map(|question| (question.class, question.kind));
        dns.query_flags = Some(message.flags);
        if self.queries.len() == MAX_PENDING {
            report(self.queries.drain(..1), context);
        }
        self.queries.push_back((context.time_us, dns));
        Some(())
    }

    fn note_response(
        &mut self,
        mut message: Message<'_>,
        mut dns: Dns,
        context: &mut Context<'_>,
    ) -> Option<()> {
        let mut answers = Vec::new();
        for _ in 0..usize::from(message.answers).min(MAX_ANSWERS) {
            let record = message.record()?;
            if dns.name.is_none() {
                dns.name = Some(self.spell(&message.name(&mut { record.about.name })?));
            }
            let text = answer::text(&message, &record).filter(|_| !dns.is_netbios);
            answers.extend(text.map(|text| DnsAnswer { text, ttl: record.ttl }));
        }
        let asked = self.queries.iter().position(|(_, query)| query.id == message.id);
        let query = asked
            .filter(|_| self.dialect != Dialect::Multicast)
            .and_then(|at| self.queries.remove(at));
        self.queries.shrink_to(2 * self.queries.len());
        let (time_us, mut dns) = query.unwrap_or((context.time_us, dns));
        dns.response_flags = Some(message.flags);
        dns.round_trip_us = context.time_us.checked_sub(time_us).filter(|&time| time > 0);
        dns.answers = (message.answers > 0).then_some(answers);
        dns.is_rejected =
            message.flags & 15 != 0 && message.answers == 0 && message.other_records == 0;
        context.report(time_us, Detail::Dns(dns));
        Some(())
    }

    /// NetBIOS writes each byte as two letters, pads with spaces, and ends with a service code.
    fn spell(&self, name: &[u8]) -> Vec<u8> {
        let Some(letters) = name.get(..30).filter(|_| self.dialect == Dialect::Netbios) else {
            return name.to_ascii_lowercase();
        };
        let half = |letter: u8| letter.wrapping_sub(b'A') & 15;
        let mut name =
            Vec::from_iter(letters.chunks(2).map(|pair| half(pair[0]) << 4 | half(pair[1])));
        while name.pop_if(|last| matches!(last, b' ' | 0)).is_some() {}
        name
    }
}

fn report(queries: impl Iterator<Item = (u64, Dns)>, context: &mut Context<'_>) {
    queries.for_each(|(time_us, query)| context.report(time_us, Detail::Dns(query)));
}

impl Analyzer for Exchanges {
    fn read(&mut self, _: Role, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Stop> {
        // One bad datagram says nothing of the next, and a log should have them all.
        if self.note(bytes, context).is_none() {
            context.count(MALFORMED);
        }
        Ok(())
    }

    fn finish(&mut self, context: &mut Context<'_>) {
        report(self.queries.drain(..), context);
    }

    fn buffered(&self) -> usize {
        self.queries.len() * (size_of::<Dns>() + LONGEST_NAME)
    }
}
