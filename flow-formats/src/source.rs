//! All of a command's inputs, as one stream of flows or events.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use flowmeter::{Column, Columns, Event, Flow, Frame, Meter, Origin, Schema, Settings, Timeline};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::Report;
use crate::error::{Cause, Error};
use crate::input::{Input, STANDARD_INPUT};
use crate::read::{CaptureReader, FlowReader};
use crate::sort::Sorter;

/// Rows with no time are taken in file order, at this rate.
pub const NOMINAL_FLOWS_PER_SECOND: u64 = 10;

pub struct Source {
    /// With the time of the first frame.
    captures: Vec<(u64, File<CaptureReader>)>,
    flow_files: Vec<File<Box<dyn FlowReader>>>,
    columns: Vec<Columns>,
    origins: Vec<Option<Origin>>,
    report: Report,
}

struct File<R> {
    path: PathBuf,
    /// A regular file is closed until its turn, since a folder may hold thousands.
    reader: Option<R>,
}

impl<R> File<R> {
    fn new(path: &Path, reader: R) -> Self {
        let can_reopen = path != Path::new(STANDARD_INPUT) && path.is_file();
        Self { path: path.to_owned(), reader: (!can_reopen).then_some(reader) }
    }

    fn take_reader(&mut self, select: fn(Input) -> Option<R>) -> Result<R, Error> {
        if let Some(reader) = self.reader.take() {
            return Ok(reader);
        }
        let input = Input::open(&self.path).map_err(|fault| fault.in_file(&self.path))?;
        select(input)
            .ok_or_else(|| Cause::damaged("it changed while being read").in_file(&self.path))
    }
}

impl Source {
    /// Reads the header of each input: a file, a folder, or `-` for standard input.
    pub fn open(inputs: &[PathBuf]) -> Result<Self, Error> {
        let (captures, flow_files, columns, origins) = Default::default();
        let mut source = Self { captures, flow_files, columns, origins, report: Report::default() };
        for path in inputs {
            if path.is_dir() { source.add_folder(path)? } else { source.add_file(path)? }
        }
        let any = source.columns.iter().copied().fold(Columns::NONE, Columns::union);
        let partial = any.without(source.columns());
        if !partial.is_empty() {
            source
                .report
                .warnings
                .push(format!("columns that only some inputs have are left out: {partial}"));
        }
        Ok(source)
    }

    /// The columns that every input fills, and labels if any input has them.
    pub fn columns(&self) -> Columns {
        let all = self.columns.iter().copied().reduce(Columns::intersection).unwrap_or_default();
        self.columns.iter().map(|own| own.intersection(Columns::LABELS)).fold(all, Columns::union)
    }

    /// The program that metered the flows, if that is known and the same for all inputs.
    pub fn origin(&self) -> Option<Origin> {
        self.origins.iter().copied().all_equal_value().ok().flatten()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let captures = self.captures.iter().map(|(_, file)| file.path.as_path());
        captures.chain(self.flow_files.iter().map(|file| file.path.as_path()))
    }

    /// Visits the captures' flows as they close, then the flow files' rows.
    pub fn read_flows<E: From<Error>>(
        mut self,
        settings: Settings,
        mut visit: impl FnMut(Flow) -> Result<(), E>,
    ) -> Result<Report, E> {
        self.meter_captures(settings, |event| match event {
            Event::Closed(flow) => visit(flow),
            _ => Ok(()),
        })?;
        for file in std::mem::take(&mut self.flow_files) {
            self.read_flow_file(file, &mut visit)?;
        }
        Ok(self.report)
    }

    /// Visits the events of the flow records. A capture and the flow file made from it give the
    /// same ones, and so do a file's rows in any order.
    pub fn read_records_as_events<E: From<Error>>(
        self,
        settings: Settings,
        visit: impl FnMut(Event) -> Result<(), E>,
    ) -> Result<Report, E> {
        let mut sorter = Sorter::default();
        let report = self.read_flows(settings, |flow| sorter.push(flow))?;
        let (mut timeline, mut visitor) = (Timeline::default(), Visitor::new(visit));
        for flow in sorter.into_sorted() {
            timeline.push(flow?, &mut |event| visitor.visit(event));
            visitor.check()?;
        }
        timeline.finish(&mut |event| visitor.visit(event));
        visitor.check().map(|()| report)
    }

    /// Visits the events that a live sensor would have seen.
    pub fn read_events<E: From<Error>>(
        mut self,
        settings: Settings,
        visit: impl FnMut(Event) -> Result<(), E>,
    ) -> Result<Report, E> {
        if !self.flow_files.is_empty() {
            return self.read_records_as_events(settings, visit);
        }
        self.meter_captures(settings, visit).map(|()| self.report)
    }

    /// Visits the captures' frames in order of time, so that rotated files follow each other
    /// whatever their names, and a tap's two directions join.
    pub fn read_frames<E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(&Frame<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut queue: BinaryHeap<_> = self
            .captures
            .iter()
            .enumerate()
            .map(|(index, (first_us, _))| Reverse((*first_us, index)))
            .collect();
        while let Some(Reverse((_, index))) = queue.pop() {
            let until_us = queue.peek().map_or(u64::MAX, |Reverse((next_us, _))| *next_us);
            let file = &mut self.captures[index].1;
            let mut reader = file.take_reader(Input::into_capture)?;
            let stop = reader.read(|frame| match frame.time_us <= until_us {
                true => visit(frame)
                    .map_or_else(|error| ControlFlow::Break(Err(error)), ControlFlow::Continue),
                false => ControlFlow::Break(Ok(frame.time_us)),
            });
            match stop.map_err(|fault| fault.in_file(&file.path))? {
                Some(next_us) => {
                    queue.push(Reverse((next_us?, index)));
                    file.reader = Some(reader);
                }
                None => self.report.warn_of(&file.path, reader.warning()),
            }
        }
        Ok(())
    }

    fn meter_captures<E: From<Error>>(
        &mut self,
        settings: Settings,
        visit: impl FnMut(Event) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.captures.is_empty() {
            return Ok(());
        }
        let (mut meter, mut visitor) = (Meter::new(settings), Visitor::new(visit));
        self.read_frames(|frame| {
            meter.handle_frame(frame, &mut |event| visitor.visit(event));
            visitor.check()
        })?;
        let counters = meter.finish(&mut |event| visitor.visit(event));
        (self.report.flows, self.report.meter) = (counters.flows, Some(counters));
        visitor.check()
    }

    fn read_flow_file<E: From<Error>>(
        &mut self,
        mut file: File<Box<dyn FlowReader>>,
        visit: &mut impl FnMut(Flow) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut reader = file.take_reader(Input::into_flows)?;
        let columns = reader.columns();
        while let Some(mut flow) = reader.next_flow().map_err(|fault| fault.in_file(&file.path))? {
            flow.row = self.report.flows;
            self.report.flows += 1;
            complete_times(&mut flow, columns);
            visit(flow)?;
        }
        self.report.warn_of(&file.path, reader.warnings());
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let (columns, origin) = match Input::open(path).map_err(|fault| fault.in_file(path))? {
            Input::Capture(mut reader) => {
                let first_us = reader.next_time_us().map_err(|fault| fault.in_file(path))?;
                self.captures.push((first_us.unwrap_or(0), File::new(path, reader)));
                (Schema::FULL.columns(), Some(Origin::Tapwatch))
            }
            Input::Flows(reader) => {
                let described = (reader.columns(), reader.origin());
                self.flow_files.push(File::new(path, reader));
                described
            }
        };
        self.columns.push(columns);
        self.origins.push(origin);
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Error> {
        let inputs_before = self.columns.len();
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(folder)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_visible)
        {
            let entry = entry.map_err(|error| Cause::Io(error.into()).in_file(folder))?;
            match entry.file_type().is_file().then(|| self.add_file(entry.path())) {
                Some(Err(
                    error @ Error {
                        cause: Cause::UnknownFormat | Cause::NotJsonLines | Cause::Empty,
                        ..
                    },
                )) => {
                    self.report.warnings.push(format!("skipped {error}"));
                }
                outcome => outcome.unwrap_or(Ok(()))?,
            }
        }
        if self.columns.len() == inputs_before {
            Err(Cause::NothingInFolder.in_file(folder))
        } else {
            Ok(())
        }
    }
}

fn complete_times(flow: &mut Flow, columns: Columns) {
    let duration_ms = u64::from(flow.duration_ms);
    match (columns.contains(Column::Start), columns.contains(Column::End)) {
        (true, true) => return,
        (true, false) => {}
        (false, true) => flow.start_ms = flow.end_ms.saturating_sub(duration_ms),
        (false, false) => flow.start_ms = flow.row * 1000 / NOMINAL_FLOWS_PER_SECOND,
    }
    flow.end_ms = flow.start_ms + duration_ms;
}

/// The meter's callback cannot fail, so this keeps the first error until it can be returned.
struct Visitor<V, E> {
    visit: V,
    error: Option<E>,
}

impl<V: FnMut(Event) -> Result<(), E>, E> Visitor<V, E> {
    fn new(visit: V) -> Self {
        Self { visit, error: None }
    }

    #[inline]
    fn visit(&mut self, event: Event) {
        if self.error.is_none() {
            self.error = (self.visit)(event).err();
        }
    }

    #[inline]
    fn check(&mut self) -> Result<(), E> {
        self.error.take().map_or(Ok(()), Err)
    }
}
