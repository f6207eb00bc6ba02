//! Zeek's names for numbers.

use flowmeter::AppProtocol as App;
use flowmeter::protocol::{ICMP, ICMPV6, TCP, UDP};
use flowmeter::transcript::{Connection, Tunnel};

/// Looks `number` up in a list such as `1=A 2=NS`. One that is missing follows `prefix`.
fn named(list: &str, number: u16, prefix: &str) -> String {
    let key = format!("{number}=");
    let name = list.split_ascii_whitespace().find_map(|entry| entry.strip_prefix(&key));
    name.map_or_else(|| format!("{prefix}-{number}"), str::to_owned)
}

pub(super) fn transport(protocol: u8) -> &'static str {
    match protocol {
        TCP => "tcp",
        UDP => "udp",
        ICMP | ICMPV6 => "icmp",
        _ => "unknown_transport",
    }
}

pub(super) fn service(connection: &Connection) -> Option<&'static str> {
    Some(match (connection.app, connection.tunnel) {
        (App::DNS | App::MDNS | App::LLMNR, _) => "dns",
        (_, Some(Tunnel::Vxlan)) => "vxlan",
        (_, Some(Tunnel::Geneve)) => "geneve",
        (_, Some(Tunnel::Gtp)) => "gtpv1",
        (_, Some(Tunnel::Teredo)) => "teredo",
        (App::HTTP | App::HTTP_PROXY | App::HTTP_CONNECT, _) => "http",
        (App::TLS, _) => "ssl",
        (App::DTLS, _) => "dtls",
        (App::QUIC, _) => "quic,ssl",
        (App::DCE_RPC, _) => "dce_rpc",
        (App::DHCP, _) => "dhcp",
        (App::DNP3, _) => "dnp3",
        (App::FTP, _) => "ftp",
        (App::FTP_DATA, _) => "ftp-data",
        (App::IMAP, _) => "imap",
        (App::IRC, _) => "irc",
        (App::KERBEROS, _) => "krb",
        (App::LDAP, _) => "ldap",
        (App::MODBUS, _) => "modbus",
        (App::MQTT, _) => "mqtt",
        (App::MYSQL, _) => "mysql",
        (App::NTP, _) => "ntp",
        (App::POP3, _) => "pop3",
        (App::POSTGRESQL, _) => "postgresql",
        (App::RDP, _) => "rdp",
        (App::SIP, _) => "sip",
        (App::SMTP, _) => "smtp",
        (App::SNMP, _) => "snmp",
        (App::SOCKS, _) => "socks",
        (App::SSH, _) => "ssh",
        (App::SYSLOG, _) => "syslog",
        (App::VNC, _) => "rfb",
        (app, _) if [App::SMB1, App::SMB2].map(|smb| App::NETBIOS.carrying(smb)).contains(&app) => {
            "smb"
        }
        _ => return None,
    })
}

pub(super) fn dns_class(class: u16) -> String {
    named("1=C_INTERNET 2=C_CSNET 3=C_CHAOS 4=C_HESIOD 254=C_NONE 255=C_ANY", class, "qclass")
}

pub(super) fn dns_type(kind: u16, is_netbios: bool) -> String {
    let list = "1=A 2=NS 3=MD 4=MF 5=CNAME 6=SOA 7=MB 8=MG 9=MR 10=NULL 11=WKS 12=PTR 13=HINFO
        14=MINFO 15=MX 16=TXT 17=RP 18=AFSDB 24=SIG 25=KEY 28=AAAA 29=LOC 32=NIMLOC 33=SRV 35=NAPTR
        36=KX 37=CERT 38=A6 39=DNAME 41=OPT 42=APL 43=DS 44=SSHFP 45=IPSECKEY 46=RRSIG 47=NSEC
        48=DNSKEY 49=DHCID 50=NSEC3 51=NSEC3PARAM 52=TLSA 53=SMIMEA 55=HIP 59=CDS 60=CDNSKEY
        61=OPENPGPKEY 62=CSYNC 63=ZONEMD 64=SVCB 65=HTTPS 99=SPF 249=TKEY 250=TSIG 251=IXFR 252=AXFR
        253=MAILB 254=MAILA 255=* 256=URI 257=CAA 32768=TA 32769=DLV";
    named(if is_netbios { "32=NB 33=NBSTAT" } else { list }, kind, "query")
}

pub(super) fn dns_outcome(code: u16) -> String {
    let list = "0=NOERROR 1=FORMERR 2=SERVFAIL 3=NXDOMAIN 4=NOTIMP 5=REFUSED 6=YXDOMAIN 7=YXRRSET
        8=NXRRSet 9=NOTAUTH 10=NOTZONE";
    named(list, code, "rcode")
}

pub(super) fn dns_operation(code: u16, is_netbios: bool) -> String {
    let list = match is_netbios {
        true => {
            "0=netbios-query 5=netbios-registration 6=netbios-release 7=netbios-wack 8=netbios-refresh"
        }
        false => "0=query 1=iquery 2=server-status 4=notify 5=dynamic-update 6=dso",
    };
    named(list, code, "opcode")
}

pub(super) fn tls_version(version: u16) -> String {
    let list = "2=SSLv2 768=SSLv3 769=TLSv10 770=TLSv11 771=TLSv12 772=TLSv13 65279=DTLSv10
        65277=DTLSv12 65276=DTLSv13";
    match version.to_be_bytes() {
        [0x7f, draft] => format!("TLSv13-draft{draft}"),
        _ => named(list, version, "unknown"),
    }
}

pub(super) fn tls_group(group: u16) -> String {
    let list = "19=secp192r1 21=secp224r1 22=secp256k1 23=secp256r1 24=secp384r1 25=secp521r1
        26=brainpoolP256r1 27=brainpoolP384r1 28=brainpoolP512r1 29=x25519 30=x448 256=ffdhe2048
        257=ffdhe3072 258=ffdhe4096 259=ffdhe6144 260=ffdhe8192 512=MLKEM512 513=MLKEM768
        514=MLKEM1024 4587=SecP256r1MLKEM768 4588=X25519MLKEM768 4589=SecP384r1MLKEM1024
        25497=X25519Kyber768Draft00 25498=SecP256r1Kyber768Draft00";
    named(list, group, "unknown")
}

pub(super) fn tls_alert(alert: u8) -> String {
    let list = "0=close_notify 10=unexpected_message 20=bad_record_mac 21=decryption_failed
        22=record_overflow 30=decompression_failure 40=handshake_failure 41=no_certificate
        42=bad_certificate 43=unsupported_certificate 44=certificate_revoked 45=certificate_expired
        46=certificate_unknown 47=illegal_parameter 48=unknown_ca 49=access_denied 50=decode_error
        51=decrypt_error 60=export_restriction 70=protocol_version 71=insufficient_security
        80=internal_error 86=inappropriate_fallback 90=user_canceled 100=no_renegotiation
        109=missing_extension 110=unsupported_extension 111=certificate_unobtainable
        112=unrecognized_name 113=bad_certificate_status_response 114=bad_certificate_hash_value
        115=unknown_psk_identity 116=certificate_required 120=no_application_protocol";
    named(list, alert.into(), "unknown")
}
