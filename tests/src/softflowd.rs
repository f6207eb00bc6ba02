//! Has Debian's softflowd meter a capture and export it to a loopback socket.

use std::io;
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

pub const PROGRAM: &str = "/usr/sbin/softflowd";

pub fn export(capture: &Path, options: &str) -> io::Result<Vec<Vec<u8>>> {
    let (socket, folder) = (UdpSocket::bind("127.0.0.1:0")?, tempfile::tempdir()?);
    socket.set_read_timeout(Some(Duration::from_millis(100)))?;
    let mut child = Command::new(PROGRAM)
        .args(["-d", "-a", "-m", "2000000", "-c", "none", "-n", &socket.local_addr()?.to_string()])
        .args(options.split(' '))
        .args([Path::new("-r"), capture, Path::new("-p"), &folder.path().join("pid")])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let (mut datagrams, mut buffer, mut status) = (Vec::new(), [0; 1 << 16], None);
    loop {
        match (socket.recv(&mut buffer), status) {
            (Ok(length), _) => datagrams.push(buffer[..length].to_vec()),
            (Err(_), None) => status = child.try_wait()?,
            (Err(_), Some(status)) if status.success() => return Ok(datagrams),
            (Err(_), Some(status)) => return Err(io::Error::other(format!("softflowd: {status}"))),
        }
    }
}
