//! The model file.

use vicini::table::Extras;
use vicini::{Error, FileFault};

use super::*;

fn fault(bytes: &[u8]) -> FileFault {
    match Model::from_bytes(bytes, Resources::default()) {
        Err(Error::ModelFile { fault, .. }) => fault,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_tuned_model_comes_back_whole() {
    let table = lumpy(&mut Rng::with_seed(0), 200, 30);
    let model = fit(&table, &with_k(None));
    let copy = Model::from_bytes(&model.to_bytes().unwrap(), Resources::default()).unwrap();
    let answers = |model: &Model| {
        format!(
            "{:?}",
            model
                .predict_with(&table, Extras { coverage: Some(0.8), ..Extras::default() })
                .unwrap()
        )
    };
    assert_eq!(answers(&copy), answers(&model));
    assert_eq!(copy.to_bytes(), model.to_bytes());
}

#[test]
fn every_cut_and_every_altered_byte_is_refused() {
    let bytes = fit(&lumpy(&mut Rng::with_seed(0), 9, 30), &with_k(2)).to_bytes().unwrap();
    for at in 1..bytes.len() {
        assert_eq!(fault(&bytes[..at]), FileFault::Damaged);
        let mut altered = bytes.clone();
        altered[at] ^= 4;
        let expected = match at {
            ..8 => FileFault::NotAModel,
            8..12 => FileFault::NewerVersion(2 ^ 4 << (8 * (at - 8))),
            _ => FileFault::Damaged,
        };
        assert_eq!(fault(&altered), expected);
    }
    assert_eq!(fault(&[&bytes[..], &[0]].concat()), FileFault::Damaged);
}

#[test]
fn nonsense_under_a_right_checksum_is_refused() {
    let mut bytes = fit(&xy(&[1.0, 2.0], &[1.5, 2.5]), &with_k(2)).to_bytes().unwrap();
    let at = bytes.windows(10).position(|text| text == b"\"target\":1").unwrap();
    bytes[at + 9] = b'7';
    let end = bytes.len() - 4;
    let checksum = crc32fast::hash(&bytes[..end]);
    bytes[end..].copy_from_slice(&checksum.to_le_bytes());
    assert!(matches!(fault(&bytes), FileFault::Invalid(_)));
}

#[test]
fn a_removed_row_leaves_no_trace_of_its_id() {
    let table = frame([
        texts("id", ["secret", "b", "c", "d", "e"]),
        numbers("x", [1., 2., 3., 4., 6.]),
        numbers("y", [1.5; 5]),
    ]);
    let mut model = fit(&table, &with_k(1));
    let is_kept =
        |model: &Model| model.to_bytes().unwrap().windows(6).any(|text| text == b"secret");
    assert!(is_kept(&model));
    model.remove(&[0]).unwrap();
    assert!(!is_kept(&model));
}
