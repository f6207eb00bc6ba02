//! Stops the pages that would have the library allocate whatever they claim. Unlike a panic, a
//! failed allocation cannot be caught.

use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};

pub(super) struct CheckedPages(pub Box<dyn PageReader>);

fn checked(page: Page) -> Result<Page> {
    if page.is_dictionary_page() && page.num_values() as usize > page.buffer().len() {
        return Err(ParquetError::General("a dictionary claims more than it holds".into()));
    }
    match page.encoding() {
        encoding @ (Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY) => Err(
            ParquetError::NYI(format!("text in {encoding}; write it plain or with a dictionary")),
        ),
        _ => Ok(page),
    }
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.0.get_next_page()?.map(checked).transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
