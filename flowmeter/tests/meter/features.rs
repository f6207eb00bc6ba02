use flowmeter::features::{
    community_id, distinguished_name_hash, dns_name_entropy, dns_name_length,
};
use flowmeter::{Column, ConnState, Flow, Value, WrongValue};

fn id(protocol: u8, src: &str, dst: &str) -> String {
    community_id(protocol, src.parse().unwrap(), dst.parse().unwrap()).to_string()
}

#[test]
fn community_ids_are_those_of_the_specification() {
    assert_eq!(
        id(6, "128.232.110.120:34855", "66.35.250.204:80"),
        "1:LQU9qZlK+B5F3KDmev6m5PMibrg="
    );
    assert_eq!(id(1, "192.168.0.89:8", "192.168.0.1:0"), "1:X0snYXpgwiv9TZtqg64sgzUn6Dk=");
    assert_eq!(id(1, "192.168.0.1:0", "192.168.0.89:0"), "1:X0snYXpgwiv9TZtqg64sgzUn6Dk=");
}

#[test]
fn equal_addresses_have_one_community_id_both_ways() {
    let (one, other) = ("127.0.0.1:37540", "127.0.0.1:8080");
    assert_eq!(id(6, one, other), id(6, other, one));
}

#[test]
fn a_names_features_ignore_case_and_the_final_dot() {
    assert_eq!((dns_name_length(b"aAaa.b."), dns_name_entropy(b"aAaa.b.")), (6, 1.371));
    assert_eq!((dns_name_length(b""), dns_name_entropy(b"")), (0, 0.0));
    assert_eq!((dns_name_length(&[b'a'; 999]), dns_name_entropy(&[b'a'; 999])), (255, 0.0));
    assert_eq!(distinguished_name_hash("abc").as_deref(), Some("ba7816bf8f01cfea"));
}

#[test]
fn text_from_outside_is_fitted_or_refused() {
    let mut flow = Flow::default();
    flow.set(Column::ConnState, Value::Text("RSTOS0")).unwrap();
    flow.set(Column::History, Value::Text(&"é".repeat(20))).unwrap();
    assert_eq!((flow.conn_state, flow.history.len()), (Some(ConnState::Rstos0), 22));
    assert_eq!(flow.set(Column::ConnState, Value::Text("S9")), Err(WrongValue::NotAState));
}
