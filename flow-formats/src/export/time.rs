//! From an exporter's clocks to ours.

use super::Record;

/// An exporter's clock may be this far from ours and still be believed.
const TOLERANCE_MS: u64 = 60_000;
/// From 1900 to 1970.
const NTP_TO_UNIX_SECONDS: u32 = 2_208_988_800;

/// How a template gives a time, from the least precise or dependable to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scale {
    #[default]
    Absent,
    /// Of an event or an observation, rather than of a flow's end.
    EventMillis,
    Seconds,
    Uptime,
    MicrosBeforeExport,
    Ntp,
    Millis,
}

/// When a datagram was sent and received.
#[derive(Clone, Copy)]
pub(super) struct Clocks {
    pub received_ms: u64,
    pub exported_ms: u64,
    /// The exporter's uptime at `exported_ms`. IPFIX leaves it out.
    pub uptime_ms: Option<u32>,
}

impl Clocks {
    /// `None` if the record does not say. A `boot_ms` of 0 is unknown.
    #[inline]
    pub fn unix_ms(&self, scale: Scale, value: u64, boot_ms: u64) -> Option<u64> {
        match scale {
            Scale::Uptime => {
                let since_boot =
                    || (boot_ms > 0).then(|| self.exported_ms.wrapping_sub(boot_ms) as u32);
                Some(self.at_uptime(self.uptime_ms.or_else(since_boot)?, value as u32))
            }
            Scale::MicrosBeforeExport => Some(self.exported_ms.saturating_sub(value / 1000)),
            _ if value == 0 => None,
            Scale::Absent => None,
            Scale::Millis | Scale::EventMillis => Some(value),
            Scale::Seconds => Some(value.saturating_mul(1000)),
            Scale::Ntp => {
                let seconds = ((value >> 32) as u32).wrapping_sub(NTP_TO_UNIX_SECONDS);
                // Rounded to the microsecond, since the fraction is cut just short of most.
                let micros = (u64::from(value as u32) * 1_000_000 + (1 << 31)) >> 32;
                Some(u64::from(seconds) * 1000 + micros / 1000)
            }
        }
    }

    /// An uptime wraps every 49 days, so only its distance from the present one tells.
    #[inline]
    pub fn at_uptime(&self, present_ms: u32, then_ms: u32) -> u64 {
        self.exported_ms
            .saturating_add_signed(then_ms.wrapping_sub(present_ms).cast_signed().into())
    }

    /// One exporter with a wrong clock must not drag time along for all. Says whether the record
    /// had to be moved.
    #[inline]
    pub fn correct(&self, record: &mut Record) -> bool {
        let (stated_end, mut end) = (record.end_ms, record.end_ms);
        if self.exported_ms.abs_diff(self.received_ms) > TOLERANCE_MS {
            end = end.saturating_add(self.received_ms).saturating_sub(self.exported_ms);
        }
        if end > self.received_ms + TOLERANCE_MS {
            end = self.received_ms;
        }
        let duration = stated_end.saturating_sub(record.start_ms).min(u32::MAX.into());
        (record.start_ms, record.end_ms) = (end.saturating_sub(duration), end);
        end != stated_end
    }
}
