//! The application protocols that the meter recognises, by nDPI 4.2's numbers.

use super::AppProtocol;

macro_rules! apps {
    ($($name:ident = $number:literal,)*) => {
        impl AppProtocol {
            $(pub const $name: Self = Self { master: $number, service: 0 };)*
        }
    };
}

apps! {
    UNKNOWN = 0,
    FTP = 1,
    POP3 = 2,
    SMTP = 3,
    IMAP = 4,
    DNS = 5,
    HTTP = 7,
    MDNS = 8,
    NTP = 9,
    NETBIOS = 10,
    NFS = 11,
    SSDP = 12,
    BGP = 13,
    SNMP = 14,
    SMB1 = 16,
    SYSLOG = 17,
    DHCP = 18,
    POSTGRESQL = 19,
    MYSQL = 20,
    DTLS = 30,
    BITTORRENT = 37,
    SMB2 = 41,
    MODBUS = 44,
    RTSP = 50,
    IRC = 65,
    TELNET = 77,
    STUN = 78,
    ICMP = 81,
    IGMP = 82,
    RTP = 87,
    RDP = 88,
    VNC = 89,
    TLS = 91,
    SSH = 92,
    TFTP = 96,
    SIP = 100,
    ICMPV6 = 102,
    DHCPV6 = 103,
    KERBEROS = 111,
    LDAP = 112,
    TDS = 114,
    DROPBOX = 121,
    DCE_RPC = 127,
    HTTP_CONNECT = 130,
    HTTP_PROXY = 131,
    LLMNR = 154,
    SPOTIFY = 156,
    OPENVPN = 159,
    RTCP = 165,
    SOCKS = 172,
    FTP_DATA = 175,
    QUIC = 188,
    AMQP = 192,
    MPEG_TS = 198,
    WIREGUARD = 206,
    MQTT = 222,
    GIT = 226,
    DNP3 = 244,
    IEC_104 = 245,
}

impl AppProtocol {
    /// As in `10.41`, which is SMB 2 in NetBIOS's framing.
    pub const fn carrying(self, service: Self) -> Self {
        Self { service: service.master, ..self }
    }

    /// What an IP protocol number alone says.
    pub const fn of_ip_protocol(protocol: u8) -> Self {
        match protocol {
            crate::protocol::ICMP => Self::ICMP,
            crate::protocol::IGMP => Self::IGMP,
            crate::protocol::ICMPV6 => Self::ICMPV6,
            _ => Self::UNKNOWN,
        }
    }
}
