//! Some hours in the office, with or without attacks.

use std::io::{self, Write};

use fastrand::Rng;

use crate::wire::Wire;
use crate::{Attack, ETHERNET, PcapWriter, office};

/// Writes a synthetic capture of a small office to standard output.
#[derive(clap::Parser)]
pub struct Scenario {
    #[arg(long, default_value_t = 1.0)]
    pub hours: f64,
    /// The same seed gives the same capture.
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Each begins a quarter of the way in.
    #[arg(long, value_delimiter = ',')]
    pub attacks: Vec<Attack>,
}

impl Scenario {
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let (mut wire, seconds) =
            (Wire { rng: Rng::with_seed(self.seed), packets: Vec::new() }, self.hours * 3600.0);
        office::work(&mut wire, seconds);
        for attack in &self.attacks {
            attack.run(&mut wire, seconds / 4.0, seconds);
        }
        wire.packets.sort_by_cached_key(|packet| packet.time_us);
        let mut writer = PcapWriter::new(io::BufWriter::new(out), ETHERNET)?;
        wire.packets.iter().try_for_each(|packet| writer.write_without_filler(packet))?;
        writer.finish().map(drop)
    }
}
