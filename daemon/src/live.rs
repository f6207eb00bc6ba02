//! Captures from an interface until the program is told to stop.

use std::io;
use std::os::fd::AsRawFd;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow};
use flowmeter::{Event, Frame, LinkType, Meter};
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use pcap::{Active, Capture};

use crate::pipeline::Feed;

/// The kernel hands over a block of packets when it is full, or this old.
const BLOCK_TIMEOUT: Duration = Duration::from_millis(100);
/// So a packet may still be on its way this long after its timestamp.
const DELIVERY_LAG: Duration = BLOCK_TIMEOUT.saturating_mul(3);
/// libpcap's timeout may never fire on a quiet link, and flows must still end.
const TICK: Duration = Duration::from_millis(250);
const BUFFER_BYTES: i32 = 32 << 20;
/// A flood must not keep the loop from its signals.
const FRAMES_PER_TURN: usize = 1 << 14;

/// SIGINT and SIGTERM, as a file to poll.
pub struct StopSignals(SignalFd);

impl StopSignals {
    /// Call this before any thread starts, so that all of them inherit the mask.
    pub fn catch() -> Result<Self> {
        let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
        signals.thread_block()?;
        Ok(Self(SignalFd::with_flags(&signals, SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)?))
    }
}

/// A queue of captured frames.
trait Tap {
    fn next_frame(&mut self) -> Result<Option<Frame<'_>>>;
}

pub struct Interface {
    name: String,
    capture: Capture<Active>,
    link: LinkType,
}

impl Interface {
    pub fn open(name: &str) -> Result<Self> {
        let open = || -> Result<Self> {
            let inactive = Capture::from_device(name)?
                .buffer_size(BUFFER_BYTES)
                .timeout(BLOCK_TIMEOUT.as_millis() as i32);
            // Linux's "any" has no promiscuous mode.
            let capture = inactive.promisc(name != "any").open().map_err(explain)?.setnonblock()?;
            Ok(Self { name: name.into(), link: capture.get_datalink().0.try_into()?, capture })
        };
        open().with_context(|| format!("cannot capture on {name}"))
    }

    /// Meters until a stop signal.
    pub fn meter(&mut self, meter: &mut Meter, stop: &StopSignals, feed: &mut Feed) -> Result<()> {
        let (mut poll, mut ready) = (Poll::new()?, Events::with_capacity(2));
        for descriptor in [self.capture.as_raw_fd(), stop.0.as_raw_fd()] {
            poll.registry().register(&mut SourceFd(&descriptor), Token(0), Interest::READABLE)?;
        }
        while stop.0.read_signal()?.is_none() {
            let is_drained = drain(self, SystemTime::now(), meter, &mut |event| feed.push(event))?;
            feed.flush()?;
            match is_drained.then(|| poll.poll(&mut ready, Some(TICK))) {
                Some(Err(error)) if error.kind() != io::ErrorKind::Interrupted => {
                    return Err(error.into());
                }
                _ => {}
            }
        }
        // What was captured before the signal still counts.
        std::thread::sleep(DELIVERY_LAG);
        drain(self, SystemTime::now(), meter, &mut |event| feed.push(event)).map(drop)
    }

    /// Packets that the kernel had no room for.
    pub fn dropped(&mut self) -> Result<u32> {
        Ok(self.capture.stats()?.dropped)
    }
}

impl Tap for Interface {
    #[inline]
    fn next_frame(&mut self) -> Result<Option<Frame<'_>>> {
        match self.capture.next_packet() {
            Ok(pcap::Packet { header, data }) => Ok(Some(Frame {
                time_us: header.ts.tv_sec as u64 * 1_000_000 + header.ts.tv_usec as u64,
                link: self.link,
                wire_length: header.len,
                bytes: data,
            })),
            Err(pcap::Error::TimeoutExpired) => Ok(None),
            Err(error) => Err(anyhow!("capture on {} failed: {error}", self.name)),
        }
    }
}

/// Meters the queued frames, and says whether that was all of them. The clock is believed only
/// then: after a stall, it would end flows whose next packets are still in the queue.
fn drain(
    tap: &mut impl Tap,
    now: SystemTime,
    meter: &mut Meter,
    emit: &mut impl FnMut(Event),
) -> Result<bool> {
    for _ in 0..FRAMES_PER_TURN {
        let Some(frame) = tap.next_frame()? else {
            let certain = now.duration_since(UNIX_EPOCH)?.saturating_sub(DELIVERY_LAG);
            meter.handle_silence(certain.as_micros() as u64, emit);
            return Ok(true);
        };
        meter.handle_frame(&frame, emit);
    }
    Ok(false)
}

/// The `pcap` crate keeps only the text of libpcap's error.
fn explain(error: pcap::Error) -> anyhow::Error {
    match error.to_string() {
        text if text.contains("permi") => {
            anyhow!("{text}; run as root, or with the capability CAP_NET_RAW")
        }
        text => anyhow!(text),
    }
}

#[cfg(test)]
mod tests {
    use flowmeter::Settings;
    use traffic::{ACK, Packet, START_US, SYN};

    use super::*;

    struct Queue {
        packets: std::vec::IntoIter<Packet>,
        bytes: Vec<u8>,
    }

    impl Tap for Queue {
        fn next_frame(&mut self) -> Result<Option<Frame<'_>>> {
            Ok(self.packets.next().map(|packet| {
                self.bytes = packet.to_ethernet();
                Frame {
                    time_us: packet.time_us,
                    link: LinkType::Ethernet,
                    wire_length: 0,
                    bytes: &self.bytes,
                }
            }))
        }
    }

    #[test]
    fn a_stall_after_a_syn_leaves_one_flow_which_ends_without_more_packets() -> Result<()> {
        let sent = |flags, seconds| Packet::tcp("10.0.0.1:1", "10.0.0.2:2", flags).at(seconds);
        for stall_s in [7, 70] {
            let (mut meter, mut flows) = (Meter::new(Settings::SENSOR), Vec::new());
            let turns = [
                (0, vec![sent(SYN, 0.0)]),
                (stall_s, vec![sent(ACK, 0.1), sent(ACK, 0.2)]),
                (71, vec![]),
            ];
            for (second, packets) in turns {
                let now =
                    UNIX_EPOCH + Duration::from_micros(START_US) + Duration::from_secs(second);
                let mut queue = Queue { packets: packets.into_iter(), bytes: Vec::new() };
                drain(&mut queue, now, &mut meter, &mut |event| {
                    if let Event::Closed(flow) = event {
                        flows.push((flow.in_pkts, flow.duration_ms));
                    }
                })?;
            }
            assert_eq!(flows, [(3, 200)]);
        }
        Ok(())
    }
}
