use std::fs;

use flowmeter::{Column, Schema};

#[test]
fn the_manual_lists_the_columns_as_they_are_declared() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/columns.md");
    let page = fs::read_to_string(path).unwrap();
    let heading = "| Column | From | Unit | Meaning |\n| --- | --- | --- | --- |\n";
    let row = |column: &Column| {
        let schema = column.schema().map_or("some files", Schema::name);
        format!("| `{column}` | {schema} | {:?} | {} |\n", column.unit(), column.description())
    };
    let expected = [page.split(heading).next().unwrap(), heading].concat()
        + &String::from_iter(Column::ALL.iter().map(row));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, expected).unwrap();
    }
    assert!(page == expected, "docs/columns.md is out of date; run this test with UPDATE_DOCS=1");
}
