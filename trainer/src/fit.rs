//! `tapwatch-train fit`

use std::io::Write;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use flow_formats::{NOMINAL_FLOWS_PER_SECOND, Output, Source};
use flowmeter::Column;
use hostgraph::{Inputs, Levels};
use ipnet::IpNet;
use model_onnx::{Manifest, Model, Training, Window};
use program::{say, warn};

use crate::corpus::{Attacks, Corpus};
use crate::design::{Choice, Design, Switch};
use crate::detector::Detector;
use crate::learn::{self, Distrusted, Outlier, Survey, Views};
use crate::metrics::{best_macro_f1, pr_auc};
use crate::network::{self, Judge, Schedule};
use crate::sample::Sample;

const MIN_FLOWS: u64 = 200;
/// Less than this has not seen a night, or most of a network's habits.
const ENOUGH_FLOWS: u64 = 10_000;
const ENOUGH_SECONDS: u64 = 20 * 3600;

/// Learn a model from benign traffic, and write it as one ONNX file.
#[derive(clap::Args)]
pub struct Options {
    /// Captures or flow files: files, folders, or - for standard input. A week is best.
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    choice: Choice,
    /// The same input and seed give the same file.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many false alerts a day the threshold allows.
    #[arg(long, value_name = "N", default_value_t = 5.0, conflicts_with = "validation")]
    alerts_per_day: f64,
    /// Labelled flows. They choose the epoch by PR-AUC, and the threshold by macro-F1.
    #[arg(long, value_name = "FILE")]
    validation: Option<PathBuf>,
    /// The site's own networks [default: the private ones, and those found in the traffic]
    #[arg(long, value_delimiter = ',', value_name = "NETWORK")]
    home: Vec<IpNet>,
    /// Hosts whose flows are normal even if they stand out, such as a monitoring server.
    #[arg(long, value_delimiter = ',', value_name = "ADDRESS")]
    trust: Vec<IpAddr>,
    #[command(flatten)]
    schedule: Schedule,
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(options.alerts_per_day > 0.0, "--alerts-per-day must be above 0");
    let source = Source::open(&options.inputs)?;
    // Before the work, so that a wrong path costs no time.
    let mut output =
        Output::create(Some(&options.output), source.paths().chain(options.validation.as_deref()))?;
    let fitted = fit(source, options)?;
    output.write_all(&fitted.bytes)?;
    output.commit()?;
    say(format_args!("wrote {} ({})", options.output.display(), fitted.summary));
    Ok(())
}

struct Fitted {
    bytes: Vec<u8>,
    summary: String,
}

fn fit(source: Source, options: &Options) -> Result<Fitted> {
    let (design, rng) = (options.choice.design()?, &mut Rng::with_seed(options.seed));
    let mut survey = Survey::new(rng);
    let corpus = Corpus::read(source, Attacks::LeaveOut, |flow| survey.add(flow))?;
    check_size(&corpus, &options.inputs[0])?;
    let mut inputs = survey.inputs(&design, &corpus)?;
    let validation =
        options.validation.as_deref().map(|file| read_validation(file, &inputs)).transpose()?;

    let learning_flows = corpus.flows * 3 / 4;
    let (sample, distrusted) =
        trusted_sample(&corpus, &inputs, learning_flows, &design, &options.trust, rng)?;
    inputs.baseline = learn::baseline(&sample, corpus.seconds());
    let detector =
        learn_detector(&design, &inputs, &sample, validation.as_ref(), options.schedule, rng)?;
    drop(sample);

    let graph = detector.export(&inputs)?;
    let [first_ms, last_ms] = corpus.span_ms();
    let mut manifest = Manifest {
        window: window(detector.window(), &corpus),
        levels: Levels::NEUTRAL,
        home: if options.home.is_empty() { survey.home() } else { options.home.clone() },
        training: Training {
            design: design.to_string(),
            seed: options.seed,
            origin: corpus.origin,
            flows: corpus.flows,
            first_ms,
            last_ms,
        },
        inputs: Arc::new(inputs),
    };
    let draft = Model::parse(Model::encode(graph.clone(), &manifest), &options.output)?;
    manifest.levels =
        learn::levels(&draft, &corpus, learning_flows, &distrusted, options.alerts_per_day, rng)?;
    let mut reason = format!("for {} false alerts a day", options.alerts_per_day);
    if let Some(validation) = &validation {
        let mut judged = learn::judge(&draft, validation, rng)?;
        let (threshold, f1) =
            best_macro_f1(&mut judged).context("all validation flows have the same score")?;
        manifest.levels.threshold = threshold;
        reason = format!(
            "for macro-F1 {f1:.4} at PR-AUC {:.4} on the validation flows",
            pr_auc(&mut judged)
        );
    }
    let summary = format!(
        "{} inputs, threshold {:.3} {reason}",
        manifest.inputs.width(),
        manifest.levels.threshold
    );
    Ok(Fitted { bytes: Model::encode(graph, &manifest), summary })
}

fn check_size(corpus: &Corpus, first_input: &Path) -> Result<()> {
    let (flows, attacks, minutes) = (corpus.flows, corpus.attacks, corpus.seconds() / 60);
    let left_out = if attacks > 0 {
        format!(", after leaving out {attacks} labelled as attacks")
    } else {
        String::new()
    };
    ensure!(
        flows >= MIN_FLOWS,
        "{}: {flows} benign flows{left_out}; at least {MIN_FLOWS} are needed, and a week of traffic is best",
        first_input.display()
    );
    say(format_args!(
        "learning from {flows} flows over {} h {} min{left_out}",
        minutes / 60,
        minutes % 60
    ));
    if !corpus.columns.contains(Column::Start) && !corpus.columns.contains(Column::End) {
        warn(format_args!(
            "the rows have no time, so they are taken in file order at {NOMINAL_FLOWS_PER_SECOND} a second"
        ));
    }
    if flows < ENOUGH_FLOWS || corpus.seconds() < ENOUGH_SECONDS {
        warn(
            "that is little, so expect more false alerts than asked for; a week of traffic is best",
        );
    }
    Ok(())
}

fn read_validation(file: &Path, inputs: &Inputs) -> Result<Corpus> {
    let corpus = Corpus::read(Source::open(&[file.into()])?, Attacks::Keep, |_| {})?;
    let (name, missing) = (file.display(), inputs.needs().without(corpus.columns));
    ensure!(missing.is_empty(), "{name}: lacks columns that the training flows have: {missing}");
    ensure!(
        (1..corpus.flows).contains(&corpus.attacks),
        "{name}: validation needs flows labelled as attacks, and benign ones"
    );
    Ok(corpus)
}

/// Samples again without any host that stands out, so that its flows are not in others' context.
fn trusted_sample(
    corpus: &Corpus,
    inputs: &Inputs,
    learning_flows: u64,
    design: &Design,
    trusted: &[IpAddr],
    rng: &mut Rng,
) -> Result<(Sample, Distrusted)> {
    let sample = Sample::take(corpus, inputs, learning_flows, &Distrusted::default(), rng)?;
    let distrusted = Distrusted::find(&sample, trusted);
    let fate = if design.has(Switch::Distrust) {
        "left out, unless you --trust it"
    } else {
        "learned as normal"
    };
    for (host, Outlier { service, own, usual, .. }) in distrusted.outliers() {
        warn(format_args!(
            "{host} stands out on {service}: {own} peers at a time do not answer, against {usual} for other hosts; {fate}"
        ));
    }
    if distrusted.outliers().next().is_none() || !design.has(Switch::Distrust) {
        return Ok((sample, Distrusted::default()));
    }
    drop(sample);
    let sample = Sample::take(corpus, inputs, learning_flows, &distrusted, rng)?;
    let least = (MIN_FLOWS / 4) as usize;
    ensure!(
        sample.learning.len().min(sample.held_out.len()) >= least,
        "too few flows are left without the hosts that stand out; record for longer"
    );
    Ok((sample, distrusted))
}

pub fn learn_detector(
    design: &Design,
    inputs: &Inputs,
    sample: &Sample,
    validation: Option<&Corpus>,
    schedule: Schedule,
    rng: &mut Rng,
) -> Result<Detector> {
    let views = Views::learn(inputs, &sample.learning, rng);
    let train = |design| {
        let labelled = validation
            .map(|corpus| Sample::take(corpus, inputs, 0, &Distrusted::default(), rng))
            .transpose()?;
        let judge = labelled.as_ref().map_or(Judge::Benign(&sample.held_out), |labelled| {
            Judge::Labelled(&labelled.held_out)
        });
        network::train(design, inputs, &sample.learning, judge, schedule, rng)
    };
    Detector::new(design.network().map(train).transpose()?, views, inputs, &sample.held_out)
}

/// A window waits twice as long as it usually takes to fill, within what an alert can wait.
fn window(flows: usize, corpus: &Corpus) -> Window {
    Window { flows, seconds: (2 * flows as u64 * corpus.seconds() / corpus.flows).clamp(10, 600) }
}
