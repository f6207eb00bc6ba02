//! Builds the datagrams of made-up exporters.

use traffic::{Packet, START_US};

pub const NOW_MS: u64 = START_US / 1000;
pub const UPTIME_MS: u64 = 500_000;
pub const VARIABLE: u16 = u16::MAX;
/// Added to an element's number, it gives RFC 5103's element for the other direction.
pub const REVERSE: u16 = 0x8000;

/// Numbers, each with its width in bytes.
pub fn pack(numbers: &[(u64, u16)]) -> Vec<u8> {
    let bytes = |&(number, width): &(u64, u16)| {
        u128::from(number).to_be_bytes()[16 - usize::from(width)..].to_vec()
    };
    numbers.iter().flat_map(bytes).collect()
}

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|&word| pack(&[(word, 4)])).collect()
}

/// One direction of a flow between hosts in 10.0.0.0/24.
#[derive(Clone, Copy)]
pub struct Half {
    pub hosts: [u64; 2],
    pub ports: [u64; 2],
    pub protocol: u64,
    pub flags: u64,
    pub packets: u64,
    /// How long before the export it started and ended.
    pub ago_ms: [u64; 2],
}

pub const CALL: Half = Half {
    hosts: [1, 2],
    ports: [40000, 443],
    protocol: 6,
    flags: 0x1b,
    packets: 3,
    ago_ms: [9000, 5000],
};
pub const ANSWER: Half = Half {
    hosts: [2, 1],
    ports: [443, 40000],
    flags: 0x1a,
    packets: 5,
    ago_ms: [8990, 4000],
    ..CALL
};

/// An element's number, its length and its value.
pub type Field = (u16, u16, u64);

impl Half {
    /// With 100 bytes a packet, and no times.
    pub fn fields(self, more: &[Field]) -> Vec<Field> {
        let ([src, dst], [src_port, dst_port]) = (self.addresses(), self.ports);
        let key =
            [(8, 4, src), (12, 4, dst), (7, 2, src_port), (11, 2, dst_port), (4, 1, self.protocol)];
        [more, &key, &[(6, 1, self.flags), (2, 3, self.packets), (1, 8, 100 * self.packets)]]
            .concat()
    }

    fn addresses(self) -> [u64; 2] {
        self.hosts.map(|host| 10 << 24 | host)
    }
}

pub fn netflow5(sequence: u64, sampling: u64, halves: &[Half]) -> Vec<u8> {
    let record = |half: &Half| {
        let ([src, dst], [first, last]) =
            (half.addresses(), half.ago_ms.map(|ago| UPTIME_MS - ago));
        let rest =
            [(half.ports[0], 2), (half.ports[1], 2), (half.flags, 2), (half.protocol, 1), (0, 9)];
        [words(&[src, dst, 0, 0, half.packets, 100 * half.packets, first, last]), pack(&rest)]
            .concat()
    };
    let header =
        words(&[5 << 16 | halves.len() as u64, UPTIME_MS, NOW_MS / 1000, 0, sequence, sampling]);
    header.into_iter().chain(halves.iter().flat_map(record)).collect()
}

pub fn netflow9(sequence: u64, domain: u64, sets: &[Vec<u8>]) -> Vec<u8> {
    [words(&[9 << 16, UPTIME_MS, NOW_MS / 1000, sequence, domain]), sets.concat()].concat()
}

pub fn ipfix(sequence: u64, domain: u64, sets: &[Vec<u8>]) -> Vec<u8> {
    let length = 16 + sets.concat().len() as u64;
    [words(&[10 << 16 | length, NOW_MS / 1000, sequence, domain]), sets.concat()].concat()
}

pub fn set(id: u64, body: &[u8]) -> Vec<u8> {
    [&pack(&[(id, 2), (4 + body.len() as u64, 2)]), body].concat()
}

/// Sets 0 and 1 are NetFlow's and 2 and 3 IPFIX's. In 1 and 3, the first field is the scope.
pub fn template(set_id: u64, id: u64, fields: &[Field]) -> Vec<u8> {
    let count = fields.len() as u64;
    let counts = match set_id {
        1 => pack(&[(4, 2), (4 * count - 4, 2)]),
        3 => pack(&[(count, 2), (1, 2)]),
        _ => pack(&[(count, 2)]),
    };
    let specifier = |&(element, length, _): &Field| {
        pack(&[
            (element.into(), 2),
            (length.into(), 2),
            (29305, if element >= REVERSE { 4 } else { 0 }),
        ])
    };
    set(set_id, &[pack(&[(id, 2)]), counts, fields.iter().flat_map(specifier).collect()].concat())
}

/// The value of a variable field is its length.
pub fn record(fields: &[Field]) -> Vec<u8> {
    let bytes = |&(_, length, value): &Field| match (length, value) {
        (VARIABLE, ..255) => [vec![value as u8], vec![7; value as usize]].concat(),
        (VARIABLE, _) => [pack(&[(255, 1), (value, 2)]), vec![7; value as usize]].concat(),
        _ => pack(&[(value, length)]),
    };
    fields.iter().flat_map(bytes).collect()
}

pub fn data(id: u64, fields: &[Field]) -> Vec<u8> {
    set(id, &record(fields))
}

/// A template and one record of it.
pub fn described(set_id: u64, id: u64, fields: &[Field]) -> Vec<u8> {
    [template(set_id, id, fields), data(id, fields)].concat()
}

/// With the first 64 bytes of each packet, after a sample of counters.
pub fn sflow(sequence: u64, rate: u64, packets: &[Packet]) -> Vec<u8> {
    let entry = |format, body: Vec<u8>| [words(&[format, body.len() as u64]), body].concat();
    let sample = |packet: &Packet| {
        let mut frame = packet.to_ethernet();
        let header = words(&[1, frame.len() as u64 + 4, 4, frame.len().min(64) as u64]);
        frame.resize(64, 0);
        entry(1, [words(&[0, 0, rate, 0, 0, 1, 2, 1]), entry(1, [header, frame].concat())].concat())
    };
    let header = words(&[5, 1, 0xc000_0201, 0, sequence, UPTIME_MS, packets.len() as u64 + 1]);
    [header, entry(2, vec![0; 12]), packets.iter().flat_map(sample).collect()].concat()
}
