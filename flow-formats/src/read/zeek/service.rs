//! Zeek's names for application protocols.

use flowmeter::{AppProtocol as App, Flow};

pub(super) const NETBIOS_NAME_PORT: u16 = 137;

/// The first of the services that `L7_PROTO` has a number for.
pub(super) fn app(flow: &Flow, services: &[u8]) -> App {
    let named = |service: &[u8]| {
        Some(match service {
            // Zeek calls everything `dns` that has its message format.
            b"dns" if flow.dst_port == NETBIOS_NAME_PORT => App::NETBIOS,
            b"dns" if flow.dst_port == 5353 => App::MDNS,
            b"dns" if flow.dst_port == 5355 => App::LLMNR,
            b"dns" => App::DNS,
            // Over UDP it is the handshake inside QUIC or DTLS.
            b"ssl" if flow.protocol == flowmeter::protocol::TCP => App::TLS,
            b"dce_rpc" => App::DCE_RPC,
            b"dhcp" => App::DHCP,
            b"dtls" => App::DTLS,
            b"ftp" => App::FTP,
            b"ftp-data" => App::FTP_DATA,
            b"http" => App::HTTP,
            b"imap" => App::IMAP,
            b"irc" => App::IRC,
            b"krb" | b"krb_tcp" => App::KERBEROS,
            b"ldap_tcp" | b"ldap_udp" => App::LDAP,
            b"modbus" => App::MODBUS,
            b"mqtt" => App::MQTT,
            b"mysql" => App::MYSQL,
            b"ntp" => App::NTP,
            b"pop3" => App::POP3,
            b"postgresql" => App::POSTGRESQL,
            b"quic" => App::QUIC,
            b"rdp" | b"rdpeudp" => App::RDP,
            b"rfb" => App::VNC,
            b"sip" => App::SIP,
            b"smb" => App::SMB2,
            b"smtp" => App::SMTP,
            b"snmp" => App::SNMP,
            b"ssh" => App::SSH,
            b"syslog" => App::SYSLOG,
            _ => return None,
        })
    };
    super::members(services).find_map(named).unwrap_or(App::of_ip_protocol(flow.protocol))
}
