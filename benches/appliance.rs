//! What a live sensor with default settings costs and how soon it speaks, on a veth pair. It needs
//! root, and takes about five minutes.

use std::io::BufWriter;
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use end_to_end::Site;
use end_to_end::sensor::Sensor;
use end_to_end::wire::Wire;
use traffic::{ETHERNET, Packet, PcapWriter, flood};

/// The packets of the flow with some number.
type Traffic = dyn Fn(u32) -> Vec<Packet> + Sync;

const SETTINGS: &str = "model = 'model.onnx'";
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

fn main() -> Result<()> {
    let site = Site::trained(8.0);
    let wire = Wire::new(&site).context("this needs root")?;
    let fresh = || {
        site.shell("rm -rf state").succeeds();
        Sensor::start(&site, &wire, SETTINGS)
    };
    promptness(fresh(), &wire)?;
    let floods: [(_, u32, &Traffic); 4] = [
        ("one host's scan", 1_000_000, &|number| vec![flood::sweep(number)]),
        ("one host's scan", 10_000_000, &|number| vec![flood::sweep(number)]),
        ("forged SYNs", 3_000_000, &|number| vec![flood::forged_syn(number)]),
        ("the costliest flows", 2_000_000, &|number| flood::costly_flow(number).into()),
    ];
    for (name, flows, packets) in floods {
        let (mut sensor, began) = (fresh(), Instant::now());
        wire.send((0..flows).flat_map(packets));
        let (rate, megabytes) =
            (f64::from(flows) / began.elapsed().as_secs_f64(), sensor.kilobytes("VmHWM") / 1024);
        let summary = sensor.stop();
        println!(
            "{name}: {flows} flows at {rate:.0} a second, {megabytes} MB\n    {}",
            summary.lines().last().unwrap_or_default()
        );
    }
    for days in [1, 7] {
        println!(
            "{days} days of ten flows a second between new addresses, from a pipe: {} MB",
            churn(&site, days)?
        );
    }
    Ok(())
}

fn promptness(sensor: Sensor<'_>, wire: &Wire<'_>) -> Result<()> {
    let (cpu_before, began) = (sensor.cpu_seconds(), Instant::now());
    let odd = |id| Packet::udp("10.1.0.105:5000", "198.18.0.1:4444").id(id).payload([0; 1400]);
    wire.send((0..3000).map(odd));
    // The meter ends a flow at the first whole second after its timeout.
    let ends = Duration::from_secs(
        (SystemTime::now().duration_since(UNIX_EPOCH)? + IDLE_TIMEOUT).as_secs() + 1,
    );
    sleep(IDLE_TIMEOUT - Duration::from_secs(2));
    let share = (sensor.cpu_seconds() - cpu_before) / began.elapsed().as_secs_f64();
    println!("idle: {:.2}% of a core, {} MB", 100.0 * share, sensor.kilobytes("VmRSS") / 1024);
    sensor.wait_for_message("incident_opened");
    println!(
        "from a flow's end to its alert: {:.2} s",
        SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs_f64() - ends.as_secs_f64()
    );

    let began = Instant::now();
    wire.scan(200);
    end_to_end::wait_for("the scan's alert", || (sensor.messages().len() > 1).then_some(()));
    println!("from a scan's start to its alert: {:.2} s", began.elapsed().as_secs_f64());
    Ok(())
}

/// Peak megabytes.
fn churn(site: &Site, days: u32) -> Result<u64> {
    let mut command =
        site.command("time -o peak -f %M tapwatch run -r - --model model.onnx --alerts -");
    let mut sensor =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut pipe =
        PcapWriter::new(BufWriter::new(sensor.stdin.take().context("no pipe")?), ETHERNET)?;
    for number in 0..days * 864_000 {
        for packet in flood::costly_flow(number).into_iter().take(2) {
            pipe.write_without_filler(&packet.at(f64::from(number) / 10.0))?;
        }
    }
    drop(pipe.finish()?);
    anyhow::ensure!(sensor.wait()?.success(), "the sensor failed");
    Ok(String::from_utf8(site.read("peak"))?.trim().parse::<u64>()? / 1024)
}
