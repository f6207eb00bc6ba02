//! Microseconds of CPU time a flow, from a file by `tapwatch score` and through a real Kafka
//! broker. It takes a file to learn from and one to score, or makes a week of the office.

use anyhow::{Context, Result};
use end_to_end::Site;
use end_to_end::kafka::{Broker, wait_for_scores};

const RUNS: usize = 3;

fn main() -> Result<()> {
    let site = Site::default();
    if let [baseline, later] = &Vec::from_iter(std::env::args_os().skip(1))[..] {
        std::os::unix::fs::symlink(std::fs::canonicalize(baseline)?, site.path("baseline"))?;
        std::os::unix::fs::symlink(std::fs::canonicalize(later)?, site.path("later"))?;
    } else {
        site.record("baseline", 8.0, 1, &[]);
        site.shell("office --hours 168 --seed 2 | tapwatch flows - -o later").succeeds();
    }
    site.run("tapwatch-train fit baseline -o model.onnx").succeeds();
    let (broker, flows) =
        (Broker::started(&site).context("no broker")?, site.scores("later").len());
    let mut runs = Vec::new();
    for run in 0..RUNS {
        let folder = [Site::default()];
        // A backlog, so that the time is that of the work and not of waiting for it.
        site.write("kafka.toml", broker.settings(&run.to_string()));
        let (replay, _) = site.usage("tapwatch replay later -c kafka.toml --speed max");
        let consumer = broker.consumers(&folder, &run.to_string());
        wait_for_scores(&consumer, flows as u64);
        let consume = consumer[0].cpu_seconds();
        let (score, _) = site.usage("tapwatch score later --model model.onnx -o /dev/null");
        runs.push([score, consume, replay].map(|seconds| 1e6 * seconds / flows as f64));
    }
    runs.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
    let [score, consume, replay] = runs[RUNS / 2];
    let stored = site
        .shell("cat broker/data/0-flows-*/*.log | wc -c")
        .succeeds()
        .stdout
        .trim()
        .parse::<usize>()?;
    println!("{flows} flows, {} bytes each in the broker", stored / flows);
    println!("score {score:.2}, consumer {consume:.2}, replay {replay:.2}");
    println!("the consumer has {:.2} of score's rate", score / consume);
    Ok(())
}
