//! `tapwatch flows` as a program: its exit, its messages and its files.

use end_to_end::Site;
use traffic::PcapWriter;

fn site() -> Site {
    let site = Site::default();
    site.record("office.pcap", 0.5, 1, &[]);
    site
}

#[test]
fn each_schema_has_its_columns() {
    let site = site();
    for (option, columns) in [(" --schema nf-v2", 43), (" --schema nf-v3", 53), ("", 75)] {
        let table = site.run(&format!("tapwatch flows office.pcap{option}")).succeeds().stdout;
        assert!(
            table.lines().count() > 1000
                && table.lines().all(|line| line.split(',').count() == columns)
        );
    }
}

#[test]
fn the_outputs_name_chooses_the_format_and_each_reads_back_the_same() {
    let site = site();
    let direct = site.run("tapwatch flows office.pcap").succeeds().stdout;
    for (name, magic) in
        [("a.jsonl", &b"{\""[..]), ("a.parquet", b"PAR1"), ("a.CSV.gz", b"\x1f\x8b")]
    {
        site.run(&format!("tapwatch flows office.pcap -o {name}")).succeeds();
        assert!(site.read(name).starts_with(magic));
        assert!(
            site.shell(&format!("cat {name} | tapwatch flows -")).succeeds().stdout == direct,
            "{name}"
        );
    }
}

#[test]
fn bad_input_gets_one_line_and_leaves_the_output_as_it_was() {
    let site = site();
    site.write("empty", "");
    site.write("notes.txt", "to do: buy a tap\n");
    site.write("wifi.pcap", PcapWriter::new(Vec::new(), 105).unwrap().finish().unwrap());
    site.write("bad.csv", "IN_BYTES,IN_PKTS,L4_DST_PORT\n1,1,80\n1,1,eighty\n");
    site.write("out.csv", "precious");
    let causes = [
        ("missing", "missing: No such file"),
        ("empty", "empty: is empty"),
        ("notes.txt", "notes.txt: is not a capture"),
        ("wifi.pcap", "link type 105"),
        ("bad.csv", "bad.csv: line 3: L4_DST_PORT \"eighty\""),
    ];
    for (input, cause) in causes {
        site.run(&format!("tapwatch flows office.pcap {input} -o out.csv")).is_refused(cause);
        assert_eq!(site.read("out.csv"), b"precious");
    }
    site.run("tapwatch flows office.pcap -o office.pcap").is_refused("is also an input");
    site.run("tapwatch flows office.pcap -o /dev/full").is_refused("/dev/full: No space left");
}

#[test]
fn a_capture_cut_mid_packet_gives_its_flows_and_says_where_it_ends() {
    let site = site();
    let whole = site.read("office.pcap");
    site.write("cut.pcap", &whole[..whole.len() - 10]);
    let last_packet = whole.len() - 16 - 54;
    let run = site
        .run("tapwatch flows cut.pcap")
        .succeeds()
        .says(&format!("cut.pcap: is cut short in the packet at byte {last_packet}"));
    assert_eq!(
        run.stdout.lines().count(),
        site.run("tapwatch flows office.pcap").stdout.lines().count()
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let site = site();
    for format in ["csv", "jsonl", "parquet"] {
        let run = site
            .shell(&format!("tapwatch flows office.pcap --format {format} | head -c 4"))
            .succeeds();
        assert_eq!((run.stdout.len(), run.stderr.as_str()), (4, ""));
    }
}
