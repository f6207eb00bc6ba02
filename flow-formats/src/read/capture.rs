//! pcap and pcapng.

use std::io::{self, Read};
use std::ops::ControlFlow;

use flowmeter::{Frame, LinkType};
use pcap_parser::nom::Err as ParseError;
use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{
    Block, InterfaceDescriptionBlock, PcapHeader, parse_block_be, parse_block_le, parse_pcap_frame,
    parse_pcap_frame_be, parse_pcap_frame_modified, parse_pcap_header, parse_sectionheaderblock,
};

use super::Stream;
use crate::error::{Cause, Fault, Place};

const PCAPNG_MAGIC: &[u8] = &[0x0a, 0x0d, 0x0d, 0x0a];
const PCAP_MAGICS: [u32; 3] = [0xa1b2_c3d4, 0xa1b2_3c4d, 0xa1b2_cd34];
/// Small enough to stay in cache between the kernel's copy and the meter.
const BUFFER_BYTES: usize = 1 << 17;
/// libpcap's own limit on a block.
const MAX_RECORD_BYTES: usize = 1 << 24;
const MAX_INTERFACES: usize = 1 << 16;

pub(crate) struct CaptureReader {
    stream: Stream,
    buffer: Vec<u8>,
    /// The part of the buffer that is read and not yet parsed.
    start: usize,
    end: usize,
    /// The offset in the file of `start`.
    offset: u64,
    layout: Layout,
    is_cut: bool,
}

enum Layout {
    Unread,
    Pcap { header: PcapHeader, link: LinkType },
    Pcapng(Section),
}

#[derive(Default)]
struct Section {
    is_big_endian: bool,
    interfaces: Vec<Interface>,
    /// Simple packet blocks have no time of their own.
    last_time_us: u64,
}

struct Interface {
    link: i32,
    ticks_per_second: u64,
    offset_s: i64,
}

/// A record's length and the frame in it; `None` if the bytes end first.
type Parsed<'a> = Result<Option<(usize, Option<Frame<'a>>)>, Cause>;

impl CaptureReader {
    pub fn recognises(head: &[u8]) -> bool {
        let is_magic = |magic: &u32| {
            head.starts_with(&magic.to_le_bytes()) || head.starts_with(&magic.to_be_bytes())
        };
        head.starts_with(PCAPNG_MAGIC) || PCAP_MAGICS.iter().any(is_magic)
    }

    pub fn new(stream: Stream) -> Result<Self, Fault> {
        let buffer = vec![0; BUFFER_BYTES];
        let mut reader = Self {
            stream,
            buffer,
            start: 0,
            end: 0,
            offset: 0,
            layout: Layout::Unread,
            is_cut: false,
        };
        reader.next_time_us()?;
        match reader.layout {
            Layout::Unread => Err(Cause::damaged("it ends inside its header").into()),
            _ => Ok(reader),
        }
    }

    /// The time of the next frame, which stays unread.
    pub fn next_time_us(&mut self) -> Result<Option<u64>, Fault> {
        self.read(|frame| ControlFlow::Break(frame.time_us))
    }

    /// Visits frames until the file ends or `visit` breaks, which leaves that frame unread.
    pub fn read<B>(
        &mut self,
        mut visit: impl FnMut(&Frame<'_>) -> ControlFlow<B>,
    ) -> Result<Option<B>, Fault> {
        loop {
            let parsed = self.layout.parse(&self.buffer[self.start..self.end]);
            let Some((length, frame)) =
                parsed.map_err(|cause| cause.at(Place::Byte(self.offset)))?
            else {
                if self.refill().map_err(|cause| cause.at(Place::Byte(self.offset)))? {
                    continue;
                }
                return Ok(None);
            };
            if let Some(ControlFlow::Break(reason)) = frame.as_ref().map(&mut visit) {
                return Ok(Some(reason));
            }
            self.start += length;
            self.offset += length as u64;
        }
    }

    pub fn warning(&self) -> Option<String> {
        self.is_cut.then(|| {
            format!(
                "is cut short in the packet at byte {}; the flows up to there are complete",
                self.offset
            )
        })
    }

    /// False at the end of the file.
    fn refill(&mut self) -> Result<bool, Cause> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end == MAX_RECORD_BYTES {
            return Err(Cause::TooLong(MAX_RECORD_BYTES as u64));
        } else if self.end == self.buffer.len() {
            self.buffer.resize(2 * self.end, 0);
        }
        let length = match self.stream.read(&mut self.buffer[self.end..]) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.is_cut = true;
                0
            }
            outcome => outcome?,
        };
        self.is_cut |= length == 0 && self.end > 0;
        self.end += length;
        Ok(length > 0)
    }
}

impl Layout {
    #[inline]
    fn parse<'a>(&mut self, bytes: &'a [u8]) -> Parsed<'a> {
        match self {
            Self::Pcap { header, link } => parse_pcap_record(header, *link, bytes),
            Self::Pcapng(section) => section.parse_block(bytes),
            Self::Unread => self.parse_file_header(bytes),
        }
    }

    fn parse_file_header<'a>(&mut self, bytes: &'a [u8]) -> Parsed<'a> {
        if bytes.starts_with(PCAPNG_MAGIC) {
            let Some(_) = complete(parse_sectionheaderblock(bytes))? else { return Ok(None) };
            *self = Self::Pcapng(Section::default());
            return Ok(Some((0, None)));
        }
        let Some((rest, header)) = complete(parse_pcap_header(bytes))? else { return Ok(None) };
        // The upper bits say whether frames end in a checksum, which IP's length leaves out anyway.
        *self = Self::Pcap { link: (header.network.0 & 0xffff).try_into()?, header };
        Ok(Some((bytes.len() - rest.len(), None)))
    }
}

#[inline]
fn parse_pcap_record<'a>(header: &PcapHeader, link: LinkType, bytes: &'a [u8]) -> Parsed<'a> {
    let parsed = if header.is_modified_format() {
        parse_pcap_frame_modified(bytes)
    } else if header.is_bigendian() {
        parse_pcap_frame_be(bytes)
    } else {
        parse_pcap_frame(bytes)
    };
    let Some((rest, record)) = complete(parsed)? else { return Ok(None) };
    let micros =
        if header.is_nanosecond_precision() { record.ts_usec / 1000 } else { record.ts_usec };
    let time_us = u64::from(record.ts_sec) * 1_000_000 + u64::from(micros);
    let frame = Frame { time_us, link, wire_length: record.origlen, bytes: record.data };
    Ok(Some((bytes.len() - rest.len(), Some(frame))))
}

impl Section {
    fn parse_block<'a>(&mut self, bytes: &'a [u8]) -> Parsed<'a> {
        let parsed = if self.is_big_endian { parse_block_be(bytes) } else { parse_block_le(bytes) };
        let Some((rest, block)) = complete(parsed)? else { return Ok(None) };
        let frame = match block {
            Block::SectionHeader(header) => {
                (self.is_big_endian, self.interfaces) = (header.big_endian(), Vec::new());
                None
            }
            Block::InterfaceDescription(_) if self.interfaces.len() == MAX_INTERFACES => {
                return Err(Cause::damaged(format_args!(
                    "it describes over {MAX_INTERFACES} interfaces"
                )));
            }
            Block::InterfaceDescription(described) => {
                self.interfaces.push(Interface::new(&described, self.is_big_endian)?);
                None
            }
            Block::EnhancedPacket(packet) => {
                let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
                self.last_time_us = self.interface(packet.if_id)?.time_us(ticks);
                Some(self.frame(
                    packet.if_id,
                    packet.origlen,
                    &packet.data[..packet.packet_data().len()],
                )?)
            }
            Block::SimplePacket(packet) => {
                Some(self.frame(0, packet.origlen, &packet.data[..packet.packet_data().len()])?)
            }
            _ => None,
        };
        Ok(Some((bytes.len() - rest.len(), frame)))
    }

    fn interface(&self, id: u32) -> Result<&Interface, Cause> {
        self.interfaces
            .get(id as usize)
            .ok_or_else(|| Cause::damaged("a packet names an interface that is not described"))
    }

    fn frame<'a>(
        &self,
        interface: u32,
        wire_length: u32,
        bytes: &'a [u8],
    ) -> Result<Frame<'a>, Cause> {
        let link = self.interface(interface)?.link.try_into()?;
        Ok(Frame { time_us: self.last_time_us, link, wire_length, bytes })
    }
}

impl Interface {
    /// The library reads neither binary resolutions nor big-endian offsets.
    fn new(described: &InterfaceDescriptionBlock<'_>, is_big_endian: bool) -> Result<Self, Cause> {
        let base: u64 = if described.if_tsresol & 0x80 == 0 { 10 } else { 2 };
        let ticks_per_second = base.checked_pow((described.if_tsresol & 0x7f).into());
        Ok(Self {
            link: described.linktype.0,
            ticks_per_second: ticks_per_second
                .ok_or_else(|| Cause::damaged("its time resolution is impossible"))?,
            offset_s: if is_big_endian {
                described.if_tsoffset.swap_bytes()
            } else {
                described.if_tsoffset
            },
        })
    }

    fn time_us(&self, ticks: u64) -> u64 {
        let micros = match self.ticks_per_second {
            1_000_000 => ticks,
            1_000_000_000 => ticks / 1000,
            other => {
                u64::try_from(u128::from(ticks) * 1_000_000 / u128::from(other)).unwrap_or(u64::MAX)
            }
        };
        micros.saturating_add_signed(self.offset_s.saturating_mul(1_000_000))
    }
}

#[inline]
fn complete<T, E>(parsed: Result<T, ParseError<E>>) -> Result<Option<T>, Cause> {
    match parsed {
        Ok(parsed) => Ok(Some(parsed)),
        Err(ParseError::Incomplete(needed)) => match needed {
            pcap_parser::nom::Needed::Size(more) if more.get() > MAX_RECORD_BYTES => {
                Err(Cause::damaged("a record claims an impossible length"))
            }
            _ => Ok(None),
        },
        Err(_) => Err(Cause::damaged("a block contradicts its own length")),
    }
}
