//! What one exporter has said in one domain, and the meaning that it gives to its records.

use std::net::SocketAddr;

use ahash::AHashMap;

use super::elements::Slot;
use super::sequence::Sequence;
use super::template::{Template, Values};
use super::time::{Clocks, Scale};
use super::wire::{Malformed, Wire};
use super::{Counters, Extent, Record};

const MAX_TEMPLATES: usize = 512;
const MAX_SAMPLING_RATES: usize = 256;

/// Two programs on one host may use the same domain and template ids, so the port counts too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SessionId {
    pub exporter: SocketAddr,
    pub version: u16,
    pub domain: u128,
}

#[derive(Default)]
pub(super) struct Session {
    pub sequence: Sequence,
    /// This and the templates' are steady seconds.
    pub last_heard: u64,
    /// Each with the time at which it was last sent or used.
    templates: AHashMap<u16, (Template, u64)>,
    options: Options,
}

#[derive(Default)]
struct Options {
    sampling_rates: AHashMap<Scope, u32>,
    domain_sampling_rate: Option<u32>,
    /// 0 if unknown.
    boot_ms: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Sampler(u64),
    Interface(u64),
}

impl Session {
    pub fn template_count(&self) -> usize {
        self.templates.len()
    }

    pub fn knows(&self, id: u16) -> bool {
        self.templates.contains_key(&id)
    }

    pub fn is_full(&self) -> bool {
        self.templates.len() >= MAX_TEMPLATES
    }

    pub fn learn(&mut self, id: u16, template: Template) {
        self.templates.insert(id, (template, self.last_heard));
    }

    pub fn forget_templates_before(&mut self, second: u64) {
        self.templates.retain(|_, (_, last_used)| *last_used >= second);
        self.templates.shrink_to_fit();
    }

    /// Gives the number of records of any kind in a set, or `None` if its template is unknown.
    #[inline]
    pub fn read_set(
        &mut self,
        id: u16,
        mut set: Wire<'_>,
        clocks: &Clocks,
        counters: &mut Counters,
        visit: &mut impl FnMut(&Record),
    ) -> Result<Option<u32>, Malformed> {
        let Some((template, last_used)) = self.templates.get_mut(&id) else { return Ok(None) };
        *last_used = self.last_heard;
        let (mut values, mut count) = (Values::default(), 0);
        while set.0.len() >= template.shortest_record {
            template.read(&mut set, &mut values)?;
            count += 1;
            match template.is_options {
                true => self.options.learn(template, &values, counters),
                false => {
                    counters.pass_on(self.options.record(template, &values, clocks), clocks, visit)
                }
            }
        }
        Ok(Some(count))
    }
}

impl Options {
    fn learn(&mut self, template: &Template, values: &Values<'_>, counters: &mut Counters) {
        if template.has(Slot::BootTime) {
            self.boot_ms = values[Slot::BootTime];
        }
        let Some(rate) = stated_sampling_rate(values) else { return };
        let Some(scope) = scopes(template, values).next() else {
            return self.domain_sampling_rate = Some(rate);
        };
        if self.sampling_rates.len() < MAX_SAMPLING_RATES
            || self.sampling_rates.contains_key(&scope)
        {
            self.sampling_rates.insert(scope, rate);
        } else {
            counters.refused_definitions += 1;
        }
    }

    /// `None` if it has no addresses.
    #[inline]
    fn record(&self, template: &Template, values: &Values<'_>, clocks: &Clocks) -> Option<Record> {
        let frame_length = values[Slot::FrameLength] as u32;
        let mut record = flow_record(template, values).or_else(|| {
            values.frame.and_then(|(link, frame)| Record::of_frame(link, frame, frame_length))
        })?;
        record.sampling_rate = self.sampling_rate(template, values).unwrap_or(1);
        [record.start_ms, record.end_ms] = self.times(template, values, clocks);
        Some(record)
    }

    #[inline]
    fn sampling_rate(&self, template: &Template, values: &Values<'_>) -> Option<u32> {
        let rates = &self.sampling_rates;
        // An exporter with one sampler may not trouble to name it in its records.
        let only = || match rates.iter().next() {
            Some((Scope::Sampler(_), &rate))
                if rates.len() == 1 && !template.has(Slot::Sampler) =>
            {
                Some(rate)
            }
            _ => None,
        };
        stated_sampling_rate(values)
            .or_else(|| scopes(template, values).find_map(|scope| rates.get(&scope).copied()))
            .or(self.domain_sampling_rate)
            .or_else(only)
    }

    #[inline]
    fn times(&self, template: &Template, values: &Values<'_>, clocks: &Clocks) -> [u64; 2] {
        let boot_ms =
            if template.has(Slot::BootTime) { values[Slot::BootTime] } else { self.boot_ms };
        let ([start_scale, end_scale], start, end) =
            (template.scales, values[Slot::Start], values[Slot::End]);
        // Two uptimes give a duration even while the time of the boot is unknown.
        let duration = match template.scales {
            [Scale::Uptime, Scale::Uptime] => (end.wrapping_sub(start) as i32).max(0) as u64,
            _ => values[Slot::Duration],
        };
        match (clocks.unix_ms(start_scale, start, boot_ms), clocks.unix_ms(end_scale, end, boot_ms))
        {
            (Some(start), end) => [start, end.unwrap_or(start.saturating_add(duration))],
            (None, end) => {
                let end = end.unwrap_or(clocks.exported_ms);
                [end.saturating_sub(duration), end]
            }
        }
    }
}

/// Without times or a sampling rate.
#[inline]
fn flow_record(template: &Template, values: &Values<'_>) -> Option<Record> {
    let [has_ipv4, has_ipv6] = [[Slot::Src4, Slot::Dst4], [Slot::Src6, Slot::Dst6]]
        .map(|[src, dst]| template.has(src) && template.has(dst));
    let wide = |high, low| u128::from(values[high]) << 64 | u128::from(values[low]);
    let ipv4 = [Slot::Src4, Slot::Dst4].map(|slot| u128::from(values[slot] as u32));
    let ipv6 = [wide(Slot::Src6, Slot::Src6Low), wide(Slot::Dst6, Slot::Dst6Low)];
    // A template for both versions leaves the other one's addresses zero.
    let is_ipv6 = has_ipv6 && (!has_ipv4 || ipv4 == [0; 2] && ipv6 != [0; 2]);
    let icmp_type_and_code = if template.has(Slot::IcmpTypeAndCode) {
        values[Slot::IcmpTypeAndCode]
    } else if template.has(Slot::IcmpType) {
        values[Slot::IcmpType] << 8 | values[Slot::IcmpCode]
    } else {
        values[Slot::DstPort]
    };
    let is_two_way = template.has(Slot::ReverseBytes) || template.has(Slot::ReversePackets);
    (has_ipv4 || has_ipv6).then(|| Record {
        addresses: if is_ipv6 { ipv6 } else { ipv4 },
        is_ipv6,
        ports: [values[Slot::SrcPort] as u16, values[Slot::DstPort] as u16],
        protocol: values[Slot::Protocol] as u8,
        packets: [values[Slot::Packets], values[Slot::ReversePackets]],
        bytes: [values[Slot::Bytes], values[Slot::ReverseBytes]],
        tcp_flags: [values[Slot::TcpFlags] as u8, values[Slot::ReverseTcpFlags] as u8],
        icmp_type_and_code: icmp_type_and_code as u16,
        extent: if is_two_way { Extent::TwoWay } else { Extent::OneWay },
        ..Record::default()
    })
}

/// The narrowest first.
#[inline]
fn scopes(template: &Template, values: &Values<'_>) -> impl Iterator<Item = Scope> {
    let sampler = template.has(Slot::Sampler).then_some(Scope::Sampler(values[Slot::Sampler]));
    let interface =
        template.has(Slot::Interface).then_some(Scope::Interface(values[Slot::Interface]));
    sampler.into_iter().chain(interface)
}

#[inline]
fn stated_sampling_rate(values: &Values<'_>) -> Option<u32> {
    let rate = match (values[Slot::SamplingRate], values[Slot::SampledPackets]) {
        (0, 0) => return None,
        (0, sampled) => {
            let all =
                values[Slot::Population].max(sampled.saturating_add(values[Slot::SkippedPackets]));
            all.saturating_add(sampled / 2) / sampled
        }
        (rate, _) => rate,
    };
    Some(rate.try_into().unwrap_or(u32::MAX))
}
