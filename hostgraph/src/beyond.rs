//! A graph that gets only some sources' flows knows all that they send, but not what their peers
//! receive. Whoever sees the whole link passes that on with each flow.

use flowmeter::{Columns, Flow, Opening, Tick};
use serde::{Deserialize, Serialize};

use crate::inputs::scale;
use crate::neighbourhood::Neighbourhoods;
use crate::{Activity, Context, FlowInput, Horizons, HostGraph};

/// A column's number, and its mean as an `f32`.
const MEAN_BYTES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Beyond<'a> {
    pub(crate) destination: Activity,
    service_users: u32,
    /// Of the flows into the source and into the destination, if there were any. They are unscaled,
    /// since the sender has no model, and stay packed, since most models do not read them.
    #[serde(borrow)]
    means: [Option<&'a [u8]>; 2],
}

impl Beyond<'_> {
    /// Whether it is safe to score with, which bytes from elsewhere need not be.
    pub fn is_plausible(&self) -> bool {
        self.destination.size.is_plausible()
    }

    #[inline]
    pub(crate) fn widen(beyond: Option<&Self>, context: Context) -> Context {
        beyond.map_or(context, |&Self { destination, service_users, .. }| Context { destination, service_users, ..context })
    }

    /// Leaves the means of fingerprints as they are: only a model knows which ones count.
    pub(crate) fn write_mean(&self, end: usize, inputs: &[FlowInput], out: &mut [f32]) {
        let Some(packed) = self.means[end] else { return out.fill(0.0) };
        let mut means = [0.0; 256];
        for &[column, ref mean @ ..] in packed.as_chunks::<MEAN_BYTES>().0 {
            means[usize::from(column)] = f32::from_le_bytes(*mean);
        }
        for (out, input) in out.iter_mut().zip(inputs) {
            if let &FlowInput::Scaled { column, low, span } = input {
                *out = scale(means[column as usize].into(), low, span);
            }
        }
    }
}

/// Follows all of a link's events, and says what lies beyond each source.
pub struct Outlook {
    graph: HostGraph,
    neighbourhoods: Neighbourhoods,
    columns: Columns,
    row: Vec<f32>,
    packed: [Vec<u8>; 2],
}

impl Outlook {
    pub fn new(window: u32, columns: Columns, max_edges: usize) -> Self {
        let mut graph = HostGraph::new(Horizons { window, memory: Horizons::LONGEST_MEMORY });
        graph.set_max_edges(max_edges);
        let columns = Columns::from_iter(columns.iter().filter(|&column| FlowInput::can_scale(column)));
        let (neighbourhoods, row) = (Neighbourhoods::of_unscaled(), Vec::new());
        Self { graph, neighbourhoods, columns, row, packed: Default::default() }
    }

    pub fn tick(&mut self, tick: Tick) {
        self.graph.advance(tick.steady);
        self.neighbourhoods.advance(tick.steady, self.graph.horizons.window);
    }

    pub fn open(&mut self, opening: &Opening) -> Beyond<'static> {
        self.graph.open(opening);
        let Context { destination, service_users, .. } = self.graph.context(opening);
        Beyond { destination, service_users, means: [None; 2] }
    }

    pub fn close(&mut self, flow: &Flow) -> Beyond<'_> {
        let Self { graph, neighbourhoods, columns, row, packed } = self;
        row.clear();
        flow.for_each(*columns, |_, value| row.push(value.number() as f32));
        neighbourhoods.add(flow.dst, row);
        let [source, destination] = packed;
        let means = [(flow.src, source), (flow.dst, destination)].map(|(host, packed)| {
            neighbourhoods.write_mean(host, row).then_some(())?;
            packed.clear();
            for (column, mean) in columns.iter().zip(&*row).filter(|&(_, &mean)| mean != 0.0) {
                packed.push(column as u8);
                packed.extend(mean.to_le_bytes());
            }
            Some(&packed[..])
        });
        let Context { destination, service_users, .. } = graph.close(flow);
        Beyond { destination, service_users, means }
    }
}
