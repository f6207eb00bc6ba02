//! Says in words what was unusual about a flow, each time with the value and the usual one.
//!
//! Reasons come from the baseline and not from the model's insides, so any model has them.

use hostgraph::{Horizons, Measure, Scene, Scope, Service};

const MAX_REASONS: usize = 3;
/// Half as much again as the usual level.
const MIN_STRENGTH: f32 = 0.4;

/// The strongest first. There is always one.
pub(crate) fn reasons(scene: &Scene<'_>, horizons: Horizons) -> Vec<String> {
    let (flow, service) = (scene.flow, Service::from(scene.flow));
    let mut found = Vec::new();
    for scope in Scope::ALL {
        // Measures of one scope rise together, and would tell one story many times.
        let excesses = scope
            .measures()
            .iter()
            .map(|&measure| (scene.excess(measure) * relevance(measure), measure));
        let strongest = excesses.max_by(|one, other| one.0.total_cmp(&other.0));
        found.extend(
            strongest.map(|(excess, measure)| (excess, over_usual(scene, measure, horizons))),
        );
    }
    let gap = &scene.context.edge.gap;
    let (period, jitter) = (gap.mean.exp_m1(), 100.0 * gap.deviation());
    let ja4 = flow.ja4.as_deref().unwrap_or_default().escape_default();
    found.extend([
        (3.0 * scene.new_rhythm(), format!("calls every {period:.0} s, give or take {jitter:.0}%; usual for this peer: no regular calls")),
        (scene.new_server() / 3.0, format!("{} is a new server for {service}; usual: the same few servers", flow.dst)),
        (scene.new_client() / 5.0, format!("the TLS client {ja4} is new; usual: the same few clients")),
        (f32::from(scene.is_new_service()) / 2.0, format!("{service} is a new service; usual: no flows on it")),
    ]);
    found.retain(|&(strength, _)| strength >= MIN_STRENGTH);
    found.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut reasons = Vec::from_iter(found.into_iter().take(MAX_REASONS).map(|(_, reason)| reason));
    if reasons.is_empty() {
        let (sent, received, seconds) =
            (size(flow.in_bytes), size(flow.out_bytes), f64::from(flow.duration_ms) / 1000.0);
        let repeats = scene.context.edge.flows;
        reasons.push(format!(
            "no single amount is far above its usual level, but the mix is rare: {sent} sent and {received} received \
             in {seconds:.1} s, one of {repeats} flows to this peer in {}",
            span(horizons.window)
        ));
    }
    reasons
}

/// Sizes vary far more than counts do, and names far less. Nothing scores a download.
fn relevance(measure: Measure) -> f32 {
    match measure {
        Measure::BytesSent => 0.5,
        Measure::BytesReceived => 0.25,
        Measure::DnsNameLength => 3.0,
        _ => 1.0,
    }
}

fn over_usual(scene: &Scene<'_>, measure: Measure, horizons: Horizons) -> String {
    use Measure::*;
    let is_size = matches!(measure, BytesSent | BytesReceived);
    let [value, usual] = [scene.value(measure), scene.usual(measure)]
        .map(|amount| if is_size { size(amount.into()) } else { amount.to_string() });
    let (service, window, memory) =
        (Service::from(scene.flow), span(horizons.window), span(horizons.memory));
    let unanswered = 100.0 * scene.context.source_on_service.unanswered_share();
    let (src, dst) = (scene.flow.src, scene.flow.dst);
    let what = match measure {
        SourceFlows => format!("flows opened in {window}"),
        SourcePeers => format!("peers in {window}"),
        SourceUnansweredPeers => format!("peers did not answer in {window}"),
        SourceSilentTargets => format!("targets never answered in {memory}"),
        DestinationFlows => format!("flows reached {dst} in {window}"),
        DestinationSources => format!("hosts called {dst} in {window}"),
        DestinationServices => format!("ports of {dst} tried in {window}"),
        ServiceFlows => format!("flows on {service} in {window}, {unanswered:.0}% unanswered"),
        ServicePeers => format!("peers on {service} in {window}, {unanswered:.0}% unanswered"),
        ServiceUnansweredPeers | GroupUnansweredPeers => {
            format!("peers on {service} did not answer in {window}")
        }
        GroupSilentTargets => format!("peers on {service} never answered in {memory}"),
        EdgeFlows => {
            format!("flows to one peer on {service} in {window}, {unanswered:.0}% unanswered")
        }
        BytesSent => "sent in one flow".into(),
        BytesReceived => "received in one flow".into(),
        DnsNameLength => "characters in a DNS name".into(),
    };
    let whom = match (measure.place().0, scene.is_known(measure)) {
        (Scope::Source, true) => src.to_string(),
        (Scope::Destination, true) => dst.to_string(),
        (Scope::Service, true) => service.to_string(),
        (Scope::PeerGroup, true) => format!("other users of {service}"),
        (Scope::Source | Scope::Destination, false) => "other hosts".into(),
        (Scope::Service | Scope::PeerGroup, false) => "other services".into(),
    };
    format!("{value} {what}; usual for {whom}: {usual}")
}

fn span(seconds: u32) -> String {
    format!("{} min", seconds.div_ceil(60))
}

fn size(bytes: u64) -> String {
    match bytes {
        ..10_000 => format!("{bytes} B"),
        10_000..10_000_000 => format!("{} kB", bytes / 1000),
        _ => format!("{} MB", bytes / 1_000_000),
    }
}
