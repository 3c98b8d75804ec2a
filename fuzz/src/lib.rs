//! What the targets share.

use vicini::Runtime;
use vicini::io::Reader;
use vicini::table::{Model, Options, Resources};

/// One thread, so that an input always takes the same path.
pub fn resources() -> Resources {
    Resources { runtime: Runtime::default().threads(1), queries: None }
}

/// A model of the example homes, which have a column of each type.
pub fn homes(target: &str) -> Model {
    let file = &include_bytes!("../../examples/homes.csv")[..];
    let file = Reader::from_stream(file, &Default::default()).unwrap().read().unwrap();
    let options = Options { target: target.into(), k: Some(3), ..Options::default() };
    file.fit(&options, resources()).unwrap()
}
