//! Filling in a whole table.

use vicini::table::{FillMethod, ImputeOptions, Imputed, Imputer};
use vicini::{Runtime, SimdLevel};

use super::*;

const NAN: f64 = f64::NAN;

fn filled(table: &Frame, method: FillMethod, runtime: Runtime) -> Imputed {
    let options = ImputeOptions { method, ..ImputeOptions::default() };
    Imputer::fit(table, &options, runtime).unwrap().fill_with_donors(table).unwrap()
}

#[test]
fn threads_and_instruction_sets_change_nothing() {
    let table = lumpy(&mut Rng::with_seed(1), 300, 30);
    for &method in FillMethod::ALL {
        let found = |runtime| {
            format!(
                "{:?}",
                filled(&table, method, runtime)
                    .filled
                    .iter()
                    .map(|own| (&own.sources, own.values.numbers()))
                    .collect::<Vec<_>>()
            )
        };
        let baseline = Runtime::default().threads(1).simd(SimdLevel::Baseline);
        assert_eq!(found(baseline), found(Runtime::default().threads(3)));
    }
}

#[test]
fn small_and_odd_tables_are_filled_within_their_own_values() {
    let mut random = Rng::with_seed(2);
    for _ in 0..150 {
        let rows = random.usize(1..12);
        let column = |at: usize| {
            let (scale, distinct) = ([1e-200, 1.0, 1e90][random.usize(..3)], random.u32(1..6));
            let mut cell =
                || if random.bool() { NAN } else { scale * f64::from(random.u32(..distinct)) };
            numbers(&format!("c{at}"), (0..rows).map(|_| cell()))
        };
        let table = frame((0..3).map(column).collect::<Vec<_>>());
        for &method in FillMethod::ALL {
            let found = filled(&table, method, Runtime::default()).frame;
            for (before, after) in table.columns().iter().zip(found.columns()) {
                let [before, after] = [before, after].map(|own| own.cells.numbers().unwrap());
                let has = |test: &dyn Fn(f64) -> bool| before.iter().any(|&cell| test(cell));
                for (&old, &new) in before.iter().zip(after).filter(|_| has(&|own| !own.is_nan())) {
                    assert!(
                        old == new
                            || old.is_nan() && has(&|own| own <= new) && has(&|own| own >= new),
                        "{table:?}"
                    );
                    assert!(method == FillMethod::Estimate || has(&|own| own == new));
                }
            }
        }
    }
}

#[test]
fn a_long_table_keeps_the_few_rows_that_have_a_column() {
    let rows = 200_000;
    let rare = (0..rows).map(|row| if row % 50_000 == 7 { f64::from(row) + 0.5 } else { NAN });
    let table =
        frame([numbers("x", (0..rows).map(|row| f64::from(row) / 3.0)), numbers("rare", rare)]);
    let imputer = Imputer::fit(&table, &ImputeOptions::default(), Runtime::default()).unwrap();
    let found = imputer.fill(&table.slice(50_000..50_001)).unwrap();
    assert_close(found.filled[0].values.numbers().unwrap(), &[50_000.5], 5000.0);
}

#[test]
fn a_numbered_id_is_a_category() {
    let shop =
        |row: u32| if row == 5 { NAN } else { f64::from([10, 90, 50][(row as usize * 7 / 3) % 3]) };
    let table = frame([
        numbers("shop_id", (0..60).map(shop)),
        numbers("y", (0..60).map(|row| f64::from(row % 2))),
    ]);
    let found = filled(&table, FillMethod::Estimate, Runtime::default());
    assert!([10.0, 50.0, 90.0].contains(&found.filled[0].values.numbers().unwrap()[0]));
    assert!(found.filled[0].is_share);
}
