//! The names of the record's files. They say all that a start or a search needs to know, so that
//! neither has to open a month of files.

use std::fmt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

const TIME_FORMAT: &str = "%Y%m%dT%H%M%SZ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileName {
    /// The order of writing, whatever the clock does.
    pub serial: u64,
    /// This and the next two are seconds since 1970.
    pub finished: u64,
    pub first_start: u64,
    pub last_end: u64,
    /// How long the file was open.
    pub seconds: u32,
    pub flows: u32,
}

impl FileName {
    /// `None` unless a recorder would write exactly this name.
    pub fn of(path: &Path) -> Option<Self> {
        let text = path.file_name()?.to_str()?;
        let fields = text.strip_suffix(".parquet")?.split(['_', '-']);
        let (finished, serial, seconds, flows, first_start, last_end) = fields.collect_tuple()?;
        let finished = Offset::UTC.to_timestamp(DateTime::strptime(TIME_FORMAT, finished).ok()?);
        let name = Self {
            serial: serial.parse().ok()?,
            finished: finished.ok()?.as_second().try_into().ok()?,
            first_start: first_start.parse().ok()?,
            last_end: last_end.parse().ok()?,
            seconds: seconds.strip_suffix('s')?.parse().ok()?,
            flows: flows.strip_suffix("flows")?.parse().ok()?,
        };
        (name.to_string() == text).then_some(name)
    }

    pub fn day_folder(&self, record: &Path) -> PathBuf {
        record.join(self.time().strftime("%F").to_string())
    }

    pub fn path(&self, record: &Path) -> PathBuf {
        self.day_folder(record).join(self.to_string())
    }

    fn time(&self) -> Timestamp {
        Timestamp::from_second(self.finished.cast_signed()).unwrap_or(Timestamp::MAX)
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { serial, first_start, last_end, seconds, flows, .. } = self;
        let finished = self.time().strftime(TIME_FORMAT);
        write!(f, "{finished}_{serial:08}_{seconds}s_{flows}flows_{first_start}-{last_end}.parquet")
    }
}
