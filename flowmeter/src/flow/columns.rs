//! The one table of columns. Files, model input and the manual all follow from it.

use std::net::IpAddr;

use super::text::{ConnState, SharedText, ShortText, Text};
use super::value::Cell;
use super::{AppProtocol, Columns, Kind, Schema, Stored, Unit, Value, WrongValue};
use crate::features::CommunityId;

const V2: Option<Schema> = Some(Schema::NfV2);
const V3: Option<Schema> = Some(Schema::NfV3);
const RICH: Option<Schema> = Some(Schema::Enriched);

declare_columns! {
    /// Time of the first packet.
    Start("FLOW_START_MILLISECONDS", V3, Time) start_ms: u64;
    /// Time of the last packet.
    End("FLOW_END_MILLISECONDS", V3, Time) end_ms: u64;
    /// Source address, IPv4 or IPv6.
    Src("IPV4_SRC_ADDR", V2, Address) src: IpAddr;
    /// Source port; 0 outside TCP and UDP.
    SrcPort("L4_SRC_PORT", V2, Code) src_port: u16;
    /// Destination address, IPv4 or IPv6.
    Dst("IPV4_DST_ADDR", V2, Address) dst: IpAddr;
    /// Destination port; 0 outside TCP and UDP.
    DstPort("L4_DST_PORT", V2, Code) dst_port: u16;
    /// IP protocol number, after any IPv6 extension headers.
    Protocol("PROTOCOL", V2, Code) protocol: u8;
    /// Application protocol by nDPI 4.2's numbers, as `master` or `master.app`.
    App("L7_PROTO", V2, Code) app: AppProtocol;
    /// IP lengths of the source's packets, summed.
    InBytes("IN_BYTES", V2, Bytes) in_bytes: u64;
    /// Packets from the source.
    InPkts("IN_PKTS", V2, Packets) in_pkts: u64;
    /// IP lengths of the destination's packets, summed.
    OutBytes("OUT_BYTES", V2, Bytes) out_bytes: u64;
    /// Packets from the destination.
    OutPkts("OUT_PKTS", V2, Packets) out_pkts: u64;
    /// Every TCP flag that either side set.
    TcpFlags("TCP_FLAGS", V2, Code) tcp_flags: u8;
    /// Every TCP flag that the source set.
    ClientTcpFlags("CLIENT_TCP_FLAGS", V2, Code) client_tcp_flags: u8;
    /// Every TCP flag that the destination set.
    ServerTcpFlags("SERVER_TCP_FLAGS", V2, Code) server_tcp_flags: u8;
    /// From the first packet to the last.
    Duration("FLOW_DURATION_MILLISECONDS", V2, Millis) duration_ms: u32;
    /// From the source's first packet to its last.
    DurationIn("DURATION_IN", V2, Millis) duration_in_ms: u32;
    /// From the destination's first packet to its last.
    DurationOut("DURATION_OUT", V2, Millis) duration_out_ms: u32;
    /// Lowest TTL or hop limit from the source.
    MinTtl("MIN_TTL", V2, Count) min_ttl: u8;
    /// Highest TTL or hop limit from the source.
    MaxTtl("MAX_TTL", V2, Count) max_ttl: u8;
    /// Greatest IP length, either way.
    LongestPkt("LONGEST_FLOW_PKT", V2, Bytes) longest_pkt: u32;
    /// Least IP length, either way.
    ShortestPkt("SHORTEST_FLOW_PKT", V2, Bytes) shortest_pkt: u32;
    /// The same as `SHORTEST_FLOW_PKT`.
    MinIpPktLen("MIN_IP_PKT_LEN", V2, Bytes) min_ip_pkt_len: u32;
    /// The same as `LONGEST_FLOW_PKT`.
    MaxIpPktLen("MAX_IP_PKT_LEN", V2, Bytes) max_ip_pkt_len: u32;
    /// `IN_BYTES` over the flow's duration plus 1 ms, rounded down.
    InByteRate("SRC_TO_DST_SECOND_BYTES", V2, BytesPerSecond) in_byte_rate: f64;
    /// `OUT_BYTES` over the flow's duration plus 1 ms, rounded down.
    OutByteRate("DST_TO_SRC_SECOND_BYTES", V2, BytesPerSecond) out_byte_rate: f64;
    /// IP lengths of the source's retransmissions, summed.
    ResentInBytes("RETRANSMITTED_IN_BYTES", V2, Bytes) resent_in_bytes: u64;
    /// TCP packets from the source that repeat sequence numbers already seen.
    ResentInPkts("RETRANSMITTED_IN_PKTS", V2, Packets) resent_in_pkts: u32;
    /// IP lengths of the destination's retransmissions, summed.
    ResentOutBytes("RETRANSMITTED_OUT_BYTES", V2, Bytes) resent_out_bytes: u64;
    /// TCP packets from the destination that repeat sequence numbers already seen.
    ResentOutPkts("RETRANSMITTED_OUT_PKTS", V2, Packets) resent_out_pkts: u32;
    /// The source's bits over the flow's duration plus 1 ms, rounded down.
    InBitRate("SRC_TO_DST_AVG_THROUGHPUT", V2, BitsPerSecond) in_bit_rate: u64;
    /// The destination's bits over the flow's duration plus 1 ms, rounded down.
    OutBitRate("DST_TO_SRC_AVG_THROUGHPUT", V2, BitsPerSecond) out_bit_rate: u64;
    /// Packets of 128 bytes or fewer, either way.
    PktsUpTo128("NUM_PKTS_UP_TO_128_BYTES", V2, Packets) pkts_up_to_128: u32;
    /// Packets of 129 to 256 bytes.
    PktsUpTo256("NUM_PKTS_128_TO_256_BYTES", V2, Packets) pkts_up_to_256: u32;
    /// Packets of 257 to 512 bytes.
    PktsUpTo512("NUM_PKTS_256_TO_512_BYTES", V2, Packets) pkts_up_to_512: u32;
    /// Packets of 513 to 1024 bytes.
    PktsUpTo1024("NUM_PKTS_512_TO_1024_BYTES", V2, Packets) pkts_up_to_1024: u32;
    /// Packets of 1025 to 1514 bytes. Longer ones are in no bin.
    PktsUpTo1514("NUM_PKTS_1024_TO_1514_BYTES", V2, Packets) pkts_up_to_1514: u32;
    /// Largest TCP window field from the source, unscaled.
    TcpWinMaxIn("TCP_WIN_MAX_IN", V2, Bytes) tcp_win_max_in: u16;
    /// Largest TCP window field from the destination, unscaled.
    TcpWinMaxOut("TCP_WIN_MAX_OUT", V2, Bytes) tcp_win_max_out: u16;
    /// Type × 256 + code of the source's first ICMP or ICMPv6 message.
    IcmpTypeAndCode("ICMP_TYPE", V2, Code) icmp_type_and_code: u16;
    /// The type alone.
    IcmpType("ICMP_IPV4_TYPE", V2, Code) icmp_type: u8;
    /// Transaction id of the last DNS query.
    DnsQueryId("DNS_QUERY_ID", V2, Code) dns_query_id: u16;
    /// Record type that this query asks for.
    DnsQueryType("DNS_QUERY_TYPE", V2, Code) dns_query_type: u16;
    /// TTL of the first A record in the answer.
    DnsTtlAnswer("DNS_TTL_ANSWER", V2, Seconds) dns_ttl_answer: u32;
    /// The last FTP reply code.
    FtpReplyCode("FTP_COMMAND_RET_CODE", V2, Code) ftp_reply_code: u16;
    /// Shortest gap between the source's packets.
    InGapMin("SRC_TO_DST_IAT_MIN", V3, Millis) in_gap_min: u32;
    /// Longest gap between the source's packets.
    InGapMax("SRC_TO_DST_IAT_MAX", V3, Millis) in_gap_max: u32;
    /// Mean of those gaps, rounded down.
    InGapMean("SRC_TO_DST_IAT_AVG", V3, Millis) in_gap_mean: u32;
    /// Their population standard deviation, rounded down.
    InGapDeviation("SRC_TO_DST_IAT_STDDEV", V3, Millis) in_gap_deviation: u32;
    /// Shortest gap between the destination's packets.
    OutGapMin("DST_TO_SRC_IAT_MIN", V3, Millis) out_gap_min: u32;
    /// Longest gap between the destination's packets.
    OutGapMax("DST_TO_SRC_IAT_MAX", V3, Millis) out_gap_max: u32;
    /// Mean of those gaps, rounded down.
    OutGapMean("DST_TO_SRC_IAT_AVG", V3, Millis) out_gap_mean: u32;
    /// Their population standard deviation, rounded down.
    OutGapDeviation("DST_TO_SRC_IAT_STDDEV", V3, Millis) out_gap_deviation: u32;
    /// Gaps of under 10 µs between one packet and the next, either way.
    GapsUnder10us("NUM_IAT_UNDER_10US", RICH, Count) gaps_under_10us: u32;
    /// Gaps from 10 µs to under 100 µs.
    GapsUnder100us("NUM_IAT_10US_TO_100US", RICH, Count) gaps_under_100us: u32;
    /// Gaps from 100 µs to under 1 ms.
    GapsUnder1ms("NUM_IAT_100US_TO_1MS", RICH, Count) gaps_under_1ms: u32;
    /// Gaps from 1 ms to under 10 ms.
    GapsUnder10ms("NUM_IAT_1MS_TO_10MS", RICH, Count) gaps_under_10ms: u32;
    /// Gaps from 10 ms to under 100 ms.
    GapsUnder100ms("NUM_IAT_10MS_TO_100MS", RICH, Count) gaps_under_100ms: u32;
    /// Gaps from 100 ms to under 1 s.
    GapsUnder1s("NUM_IAT_100MS_TO_1S", RICH, Count) gaps_under_1s: u32;
    /// Gaps from 1 s to under 10 s.
    GapsUnder10s("NUM_IAT_1S_TO_10S", RICH, Count) gaps_under_10s: u32;
    /// Gaps of 10 s or more.
    GapsFrom10s("NUM_IAT_FROM_10S", RICH, Count) gaps_from_10s: u32;
    /// How far the connection came and how it ended, by Zeek's names: `S0`, `SF`, `REJ` and so on.
    ConnState("CONN_STATE", RICH, Category) conn_state: Option<ConnState>;
    /// The first 23 letters of Zeek's history of the connection, such as `ShADadFf`.
    History("HISTORY", RICH, Name) history: ShortText<23>;
    /// Community ID v1 with seed 0, which names this flow in Zeek, Suricata and Wireshark too.
    CommunityId("COMMUNITY_ID", RICH, Name) community_id: CommunityId;
    /// Shannon entropy of the source's first 128 bytes of TCP or UDP payload, from 0 to 7.
    InEntropy("SRC_TO_DST_PAYLOAD_ENTROPY", RICH, Bits) in_entropy: f64;
    /// The same for the destination's payload.
    OutEntropy("DST_TO_SRC_PAYLOAD_ENTROPY", RICH, Bits) out_entropy: f64;
    /// Characters in the name of the last DNS query, with the dots between its labels.
    DnsNameLength("DNS_NAME_LENGTH", RICH, Count) dns_name_length: u8;
    /// Shannon entropy of the pairs of neighbouring characters in that name.
    DnsNameEntropy("DNS_NAME_ENTROPY", RICH, Bits) dns_name_entropy: f64;
    /// Lowest TTL of any record in the last DNS answer.
    DnsMinTtl("DNS_MIN_TTL", RICH, Seconds) dns_min_ttl: u32;
    /// The server name in the first TLS, DTLS or QUIC ClientHello, or else HTTP's first `Host`.
    ServerName("SERVER_NAME", RICH, Name) server_name: SharedText;
    /// JA3 fingerprint of that ClientHello.
    Ja3("JA3", RICH, Category) ja3: SharedText;
    /// JA4 fingerprint of that ClientHello.
    Ja4("JA4", RICH, Category) ja4: SharedText;
    /// 1 if the server's certificate names itself as its issuer. TLS 1.3 hides the certificate.
    SelfSigned("CERT_SELF_SIGNED", RICH, Code) self_signed: u8;
    /// The first 16 hex digits of the SHA-256 of that certificate's issuer name.
    IssuerHash("CERT_ISSUER_HASH", RICH, Category) issuer_hash: SharedText;
    /// The same for its subject name.
    SubjectHash("CERT_SUBJECT_HASH", RICH, Category) subject_hash: SharedText;
    /// The model's score, in the sensor's record. Empty if no model scored the flow.
    Score("SCORE", None, Score) score: Option<f32>;
    /// 1 for an attack and 0 for benign traffic, in a labelled file.
    Label("Label", None, Label) label: u8;
    /// The kind of attack, or `Benign`, in a labelled file.
    Attack("Attack", None, Label) attack: Text;
}
