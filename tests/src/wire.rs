//! Two network namespaces joined by veth pairs, with no route to anywhere else.

use std::fs::File;
use std::sync::atomic::{AtomicU32, Ordering};

use nix::sched::{CloneFlags, setns};
use traffic::Packet;

use crate::{Site, available};

/// The first pair has addresses, and the second carries only what a test sends.
pub const PORTS: [&str; 2] = ["wire", "spare"];

pub struct Wire<'a> {
    site: &'a Site,
    /// Has 10.1.0.104.
    pub desk: String,
    /// Has 10.1.0.3, and the sensor.
    pub server: String,
}

impl<'a> Wire<'a> {
    pub fn new(site: &'a Site) -> Option<Self> {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let (process, number) = (std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let [desk, server] =
            ["desk", "server"].map(|end| format!("tapwatch-{process}-{number}-{end}"));
        let made = site.shell(&format!("ip netns add {desk} && ip netns add {server}"));
        available(made.is_success, "root, to make network namespaces").then_some(())?;
        let wire = Self { site, desk, server };
        PORTS.into_iter().for_each(|port| wire.plug(port));
        let Self { desk, server, .. } = &wire;
        let script = format!(
            "ip -n {desk} address add 10.1.0.104/24 dev wire && ip -n {server} link set lo up && \
             ip -n {server} address add 10.1.0.3/24 dev wire"
        );
        site.shell(&script).succeeds();
        Some(wire)
    }

    /// Without an IPv6 address, the kernel sends nothing of its own.
    pub fn plug(&self, port: &str) {
        let Self { desk, server, .. } = self;
        let script = format!(
            "set -e; ip -n {desk} link add {port} type veth peer name {port} netns {server}; \
             for end in {desk} {server}; do ip -n $end link set {port} addrgenmode none; \
             ip -n $end link set {port} up; done; \
             until ip -n {desk} link show {port} | grep -F 'state UP'; do sleep 0.05; done"
        );
        self.site.shell(&script).succeeds();
    }

    pub fn unplug(&self, port: &str) {
        self.site.shell(&format!("ip -n {} link delete {port}", self.desk)).succeeds();
    }

    /// Real connections from the desk to the server's closed ports.
    pub fn scan(&self, ports: u16) {
        let script = format!(
            "for port in $(seq {ports}); do (: </dev/tcp/10.1.0.3/$port) 2>/dev/null; done; true"
        );
        self.site.shell(&format!("ip netns exec {} bash -c '{script}'", self.desk)).succeeds();
    }

    pub fn send(&self, packets: impl IntoIterator<Item = Packet, IntoIter: Send>) {
        self.send_frames(packets.into_iter().map(|packet| (0, packet.to_ethernet())));
    }

    /// Each from the desk, on the port with its number in [`PORTS`].
    pub fn send_frames(&self, frames: impl Iterator<Item = (usize, Vec<u8>)> + Send) {
        within(&self.desk, || {
            let open = |port| pcap::Capture::from_device(port)?.open();
            let mut ports = PORTS.map(|port| open(port).expect("the port is up"));
            // Nothing reads these handles, and copying to them would slow the sender.
            ports.iter_mut().for_each(|port| port.filter("len = 0", true).expect("a filter"));
            frames.for_each(|(port, frame)| ports[port].sendpacket(frame).expect("the port sends"));
        });
    }
}

/// Runs `work` on a thread in a network namespace.
pub fn within<T: Send>(namespace: &str, work: impl FnOnce() -> T + Send) -> T {
    let enter = || {
        let file = File::open(format!("/run/netns/{namespace}")).expect("the namespace exists");
        setns(file, CloneFlags::CLONE_NEWNET).expect("root may enter it");
        work()
    };
    std::thread::scope(|threads| threads.spawn(enter).join().expect("the work succeeds"))
}

impl Drop for Wire<'_> {
    fn drop(&mut self) {
        self.site.shell(&format!("ip netns delete {}; ip netns delete {}", self.desk, self.server));
    }
}
