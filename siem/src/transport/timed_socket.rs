//! A TCP socket with a deadline, which a peer cannot put off by trickling bytes.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use super::TIMEOUT;

pub(super) struct TimedSocket {
    socket: TcpStream,
    deadline: Instant,
}

impl TimedSocket {
    pub fn connect(address: SocketAddr) -> io::Result<Self> {
        let socket = TcpStream::connect_timeout(&address, TIMEOUT)?;
        socket.set_nodelay(true)?;
        Ok(Self { socket, deadline: Instant::now() + TIMEOUT })
    }

    pub fn allow(&mut self, time: Duration) {
        self.deadline = Instant::now() + time;
    }

    /// Whether the peer's kernel has everything that was written.
    #[expect(unsafe_code, reason = "no safe library asks for the length of the send queue")]
    pub fn is_acknowledged(&self) -> io::Result<bool> {
        let mut waiting: libc::c_int = 0;
        // SAFETY: the socket is open, and this request writes one int to the pointer.
        match unsafe { libc::ioctl(self.socket.as_raw_fd(), libc::TIOCOUTQ, &raw mut waiting) } {
            0 => Ok(waiting == 0),
            _ => Err(io::Error::last_os_error()),
        }
    }

    fn in_time<T>(&self, mut step: impl FnMut(&TcpStream) -> io::Result<T>) -> io::Result<T> {
        loop {
            let left = self.deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Err(ErrorKind::TimedOut.into());
            }
            self.socket.set_read_timeout(Some(left))?;
            self.socket.set_write_timeout(Some(left))?;
            match step(&self.socket) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                outcome => return outcome,
            }
        }
    }
}

impl Read for TimedSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.in_time(|mut socket| socket.read(buffer))
    }
}

impl Write for TimedSocket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.in_time(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
