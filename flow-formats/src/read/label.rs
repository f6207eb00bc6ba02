//! The labels that researchers add to Zeek's and Argus's files.

use flowmeter::{Columns, Flow};

use super::record::{Field, Record};
use super::rows::{Rows, position};
use crate::error::Cause;

const UNDECIDED: &str =
    "rows are labelled neither benign nor as an attack, and were read as benign";

pub(super) struct Labels {
    verdict: Field,
    detail: Field,
}

impl Labels {
    pub fn of(rows: &mut Rows) -> Result<Option<Self>, Cause> {
        if position(rows.names(), "label").is_none() {
            return Ok(None);
        }
        let verdict = Field::required(rows, "label")?;
        Ok(Some(Self { verdict, detail: Field::optional(rows, "detailedlabel")? }))
    }

    pub fn columns(labels: Option<&Self>) -> Columns {
        labels.map_or(Columns::NONE, |_| Columns::LABELS)
    }

    pub fn fill(&self, flow: &mut Flow, record: &mut Record<'_>) {
        let verdict = record.text(self.verdict);
        let verdict = verdict.strip_prefix(b"flow=").unwrap_or(verdict);
        let says = |words: [&[u8]; 2], digit: &[u8]| {
            let is_known = |word: &[u8]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
            verdict == digit || verdict.split(|byte| !byte.is_ascii_alphabetic()).any(is_known)
        };
        if says([b"botnet", b"malicious"], b"1") {
            let kind = Some(record.text(self.detail)).filter(|detail| !detail.is_empty());
            flow.label = 1;
            flow.attack = Some(String::from_utf8_lossy(kind.unwrap_or(verdict)).into());
        } else {
            if !says([b"normal", b"benign"], b"0") {
                record.cells.count(UNDECIDED);
            }
            flow.attack = Some("Benign".into());
        }
    }
}
