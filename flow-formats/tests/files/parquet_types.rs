//! Parquet as other programs write it.

use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use crate::{read, refusal};

const SCHEMA: &str = "message flows {
    required int64 FLOW_START_MILLISECONDS (TIMESTAMP(NANOS, false));
    required double L4_DST_PORT;
    required float L7_PROTO;
    required int32 IN_BYTES (INTEGER(32, false));
    optional int64 OUT_BYTES;
    required binary IPV4_SRC_ADDR (STRING);
}";

fn file(schema: &str, properties: WriterPropertiesBuilder) -> Vec<u8> {
    fn column<T: DataType>(group: &mut SerializedRowGroupWriter<'_, Vec<u8>>, values: &[T::T]) {
        let mut column = group.next_column().unwrap().unwrap();
        let levels = (values.len() == 1).then_some(&[0, 1][..]);
        column.typed::<T>().write_batch(values, levels, None).unwrap();
        column.close().unwrap();
    }
    let schema = parse_message_type(schema).unwrap().into();
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema, properties.build().into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    column::<Int64Type>(&mut group, &[1_704_099_600_123_456_789, 0]);
    column::<DoubleType>(&mut group, &[443.0, 0.0]);
    column::<FloatType>(&mut group, &[91.126, 7.0]);
    column::<Int32Type>(&mut group, &[-1, 60]);
    column::<Int64Type>(&mut group, &[40]);
    column::<ByteArrayType>(&mut group, &["10.0.0.1".into(), "::1".into()]);
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn any_plain_type_reads_under_the_common_codecs() {
    for codec in [Compression::SNAPPY, Compression::GZIP(Default::default()), Compression::LZ4_RAW]
    {
        let reading = read(file(SCHEMA, WriterProperties::builder().set_compression(codec)));
        let numbers =
            reading.each(|flow| (flow.start_ms, flow.dst_port, flow.in_bytes, flow.out_bytes));
        assert_eq!(numbers, [(1_704_099_600_123, 443, u32::MAX.into(), 0), (0, 0, 60, 40)]);
        assert_eq!(
            reading.each(|flow| format!("{} {}", flow.src, flow.app)),
            ["10.0.0.1 91.126", "::1 7"]
        );
        reading.assert_warns("1 amounts were blank");
    }
}

#[test]
fn what_cannot_be_read_safely_is_named() {
    let decimal = SCHEMA.replace("INTEGER(32, false)", "DECIMAL(9, 2)");
    assert!(refusal(file(&decimal, WriterProperties::builder())).contains("IN_BYTES in a type"));
    let delta = (WriterProperties::builder().set_dictionary_enabled(false))
        .set_column_encoding("IPV4_SRC_ADDR".into(), Encoding::DELTA_BYTE_ARRAY);
    assert!(refusal(file(SCHEMA, delta)).contains("text in DELTA_BYTE_ARRAY"));
}

#[test]
fn a_dictionary_may_not_claim_more_than_it_holds() {
    let mut bytes = file(SCHEMA, WriterProperties::builder());
    // In Thrift: the dictionary's header begins, and its first field says 2 values; then 63.
    let count = memchr::memmem::find(&bytes, &[0x4c, 0x15, 2 << 1]).unwrap() + 2;
    bytes[count] = 63 << 1;
    assert!(refusal(bytes).contains("a dictionary claims more than it holds"));
}
