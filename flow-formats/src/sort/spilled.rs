//! How items wait in a sorter. The bytes never outlive the process, so they have no version.

use flowmeter::Flow;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) trait Spilled: Default {
    fn encode(&self, bytes: &mut Vec<u8>);

    /// Fills a default item. `None` if the bytes are not what `encode` wrote.
    fn decode(&mut self, bytes: &[u8]) -> Option<()>;
}

/// Marks items that are too rare to need an encoding of their own.
pub(crate) trait BySerde: Default + Serialize + DeserializeOwned {}

impl Spilled for Flow {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.pack(bytes);
    }

    fn decode(&mut self, bytes: &[u8]) -> Option<()> {
        self.unpack(bytes)
    }
}

impl<T: BySerde> Spilled for T {
    fn encode(&self, bytes: &mut Vec<u8>) {
        postcard::to_io(self, bytes).expect("a vector takes any bytes");
    }

    fn decode(&mut self, bytes: &[u8]) -> Option<()> {
        postcard::from_bytes(bytes).map(|item| *self = item).ok()
    }
}
