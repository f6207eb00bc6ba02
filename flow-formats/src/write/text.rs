//! Values as text, without the cost of `fmt`: a flow has fifty numbers, most of them one digit.

use std::io::{self, Write};
use std::net::IpAddr;

use flowmeter::AppProtocol;

use crate::Output;

const FLUSH_BYTES: usize = 1 << 16;

pub(super) struct TextBuffer {
    pub bytes: Vec<u8>,
    output: Output,
}

impl TextBuffer {
    pub fn new(output: Output) -> Self {
        Self { bytes: Vec::with_capacity(2 * FLUSH_BYTES), output }
    }

    #[inline]
    pub fn integer(&mut self, number: u64) {
        match number {
            0..10 => self.bytes.push(b'0' + number as u8),
            _ => self.long_integer(number),
        }
    }

    fn long_integer(&mut self, number: u64) {
        self.bytes.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }

    #[inline]
    pub fn real(&mut self, number: f64) {
        let (whole, thousandths) = (number as i64, (number * 1000.0 + 0.5) as u16);
        if whole >= 0 && whole as f64 == number {
            self.integer(whole as u64);
        } else if f64::from(thousandths) / 1000.0 == number {
            // An entropy.
            let [tenths, hundredths, last] =
                [100, 10, 1].map(|unit| b'0' + (thousandths / unit % 10) as u8);
            self.integer(whole as u64);
            self.bytes.extend_from_slice(&[b'.', tenths, hundredths, last]);
        } else {
            self.bytes.extend_from_slice(zmij::Buffer::new().format(number).as_bytes());
        }
    }

    pub fn address(&mut self, address: IpAddr) {
        let IpAddr::V4(address) = address else {
            return self.bytes.extend_from_slice(address.to_string().as_bytes());
        };
        for octet in address.octets() {
            self.integer(octet.into());
            self.bytes.push(b'.');
        }
        self.bytes.pop();
    }

    pub fn app(&mut self, app: AppProtocol) {
        self.integer(app.master.into());
        if app.service != 0 {
            self.bytes.push(b'.');
            self.integer(app.service.into());
        }
    }

    /// Ends a line whose last value was followed by a comma.
    #[inline]
    pub fn end_line(&mut self, ending: &[u8]) -> io::Result<()> {
        self.bytes.pop_if(|last| *last == b',');
        self.bytes.extend_from_slice(ending);
        self.flush_if_full()
    }

    #[inline]
    pub fn flush_if_full(&mut self) -> io::Result<()> {
        if self.bytes.len() >= FLUSH_BYTES {
            self.output.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.output.write_all(&self.bytes)?;
        self.output.commit()
    }
}
