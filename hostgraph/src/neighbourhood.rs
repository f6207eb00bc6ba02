//! E-GraphSAGE's aggregate: for each host, the mean input of the flows into it over the window.

use std::collections::VecDeque;
use std::net::IpAddr;

use crate::graph::nodes::{Id, Nodes};

const MAX_FLOWS: usize = 1 << 16;
/// Sums are whole numbers of this step, so that ageing a flow out undoes it exactly.
const STEPS_PER_UNIT: f32 = (1 << 27) as f32;

#[derive(Default)]
pub(crate) struct Neighbourhoods {
    now: u64,
    hosts: Nodes<IpAddr, Incoming>,
    /// The second and the destination of each flow in the window, oldest first.
    flows: VecDeque<(u64, Id)>,
    /// Their inputs, end to end.
    steps: VecDeque<i32>,
    pub forgotten_early: u64,
}

#[derive(Default)]
struct Incoming {
    flows: u32,
    sums: Vec<i64>,
}

impl Neighbourhoods {
    pub fn advance(&mut self, second: u64, window: u32) {
        self.now = second;
        while self.flows.front().is_some_and(|&(added, _)| added + u64::from(window) <= second) {
            self.age_oldest();
        }
    }

    pub fn add(&mut self, dst: IpAddr, inputs: &[f32]) {
        if self.flows.len() == MAX_FLOWS {
            self.age_oldest();
            self.forgotten_early += 1;
        }
        let id = self.hosts.hold_or_insert(dst);
        let incoming = &mut self.hosts[id];
        incoming.flows += 1;
        incoming.sums.resize(inputs.len(), 0);
        let steps = inputs.iter().map(|input| (input * STEPS_PER_UNIT) as i32);
        incoming.sums.iter_mut().zip(steps.clone()).for_each(|(sum, step)| *sum += i64::from(step));
        self.steps.extend(steps);
        self.flows.push_back((self.now, id));
    }

    /// Zeros for a host that has received nothing.
    pub fn write_mean(&self, host: IpAddr, out: &mut [f32]) {
        let Some(Incoming { flows, sums }) = self.hosts.find(&host).map(|id| &self.hosts[id])
        else {
            return out.fill(0.0);
        };
        let scale = (*flows as f32 * STEPS_PER_UNIT).recip();
        out.iter_mut().zip(sums).for_each(|(out, &sum)| *out = sum as f32 * scale);
    }

    fn age_oldest(&mut self) {
        let Some((_, id)) = self.flows.pop_front() else { return };
        let incoming = &mut self.hosts[id];
        incoming.flows -= 1;
        let steps = self.steps.drain(..incoming.sums.len());
        incoming.sums.iter_mut().zip(steps).for_each(|(sum, step)| *sum -= i64::from(step));
        self.hosts.release(id);
    }
}
