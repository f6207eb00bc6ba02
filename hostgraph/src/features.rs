//! Follows the events, and writes each flow's row.

use std::sync::Arc;

use flowmeter::{Event, Flow, Opening, Tick};

use crate::neighbourhood::Neighbourhoods;
use crate::{Beyond, Context, HostGraph, Inputs, Layout, early};

/// Takes the events in order, through [`Self::handle`] or the three methods behind it. Those
/// take a [`Beyond`] where the events are only some of a link's.
pub struct Features {
    inputs: Arc<Inputs>,
    layout: Layout,
    graph: HostGraph,
    neighbourhoods: Neighbourhoods,
}

impl Features {
    pub fn new(inputs: Arc<Inputs>) -> Self {
        let (layout, graph) = (inputs.layout(), HostGraph::new(inputs.horizons));
        Self { inputs, layout, graph, neighbourhoods: Neighbourhoods::of_scaled() }
    }

    /// Keeps the graph, so that a new model does not start blind.
    pub fn change_inputs(&mut self, inputs: Arc<Inputs>) {
        (self.layout, self.graph.horizons) = (inputs.layout(), inputs.horizons);
        (self.inputs, self.neighbourhoods) = (inputs, Neighbourhoods::of_scaled());
    }

    pub fn graph(&self) -> &HostGraph {
        &self.graph
    }

    pub fn graph_mut(&mut self) -> &mut HostGraph {
        &mut self.graph
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// For a record, writes its row and gives its context.
    pub fn handle(&mut self, event: &Event, row: &mut [f32]) -> Option<Context> {
        match event {
            Event::Tick(tick) => self.tick(*tick),
            Event::Opened(opening) => drop(self.graph.open(opening)),
            Event::Closed(flow) => return Some(self.close(flow, None, row)),
        }
        None
    }

    pub fn tick(&mut self, tick: Tick) {
        self.graph.advance(tick.steady);
        self.neighbourhoods.advance(tick.steady, self.inputs.horizons.window);
    }

    /// Gives a guess at the flow's record, if that should be scored without waiting.
    #[inline]
    pub fn open(&mut self, opening: &Opening, beyond: Option<&Beyond<'_>>) -> Option<Flow> {
        let mut load = self.graph.open(opening);
        load.received = beyond.map_or(load.received, |beyond| beyond.destination.flows);
        let context = || Beyond::widen(beyond, self.graph.context(opening));
        early::guess(opening, load, context, &self.inputs.baseline)
    }

    /// Adds a record to the graph, and writes all of its row but the time.
    #[inline]
    pub fn close(&mut self, flow: &Flow, beyond: Option<&Beyond<'_>>, row: &mut [f32]) -> Context {
        self.write_own(flow, row);
        if self.inputs.neighbourhoods {
            self.neighbourhoods.add(flow.dst, &row[self.layout.flow.clone()]);
        }
        let context = Beyond::widen(beyond, self.graph.close(flow));
        self.write_surroundings(flow, &context, row);
        if let Some(beyond) = beyond.filter(|_| self.inputs.neighbourhoods) {
            let places = [&self.layout.source_mean, &self.layout.destination_mean];
            for (end, place) in places.into_iter().enumerate() {
                beyond.write_mean(end, &self.inputs.flow, &mut row[place.clone()]);
            }
        }
        context
    }

    /// Writes the row that a flow would have if it closed now, and changes nothing.
    pub fn preview(&self, flow: &Flow, beyond: Option<&Beyond<'_>>, row: &mut [f32]) -> Context {
        let context = Beyond::widen(beyond, self.graph.context(&flow.opening()));
        self.write_own(flow, row);
        self.write_surroundings(flow, &context, row);
        context
    }

    /// Flows and edges that were dropped before their time, because the graph was full.
    pub fn forgotten_early(&self) -> u64 {
        self.graph.forgotten_early() + self.neighbourhoods.forgotten_early
    }

    #[inline]
    fn write_own(&self, flow: &Flow, row: &mut [f32]) {
        row.iter_mut().zip(&self.inputs.flow).for_each(|(out, input)| *out = input.of(flow));
    }

    #[inline]
    fn write_surroundings(&self, flow: &Flow, context: &Context, row: &mut [f32]) {
        if self.inputs.neighbourhoods {
            self.neighbourhoods.write_mean(flow.src, &mut row[self.layout.source_mean.clone()]);
            self.neighbourhoods
                .write_mean(flow.dst, &mut row[self.layout.destination_mean.clone()]);
        }
        if !self.inputs.views.is_empty() {
            self.inputs.write_views(flow, context, &mut row[self.layout.views.clone()]);
        }
    }
}
