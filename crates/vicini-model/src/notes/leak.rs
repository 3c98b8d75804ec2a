//! Target leakage: an input that is the target in another form.

use foldhash::HashMap;
use vicini_core::predict::Task;
use vicini_core::rows::sample_rows;
use vicini_core::statistics::sorted;

use crate::data::{Kind, Store};

/// Fewer rows can agree by chance.
const FEWEST_ROWS: usize = 12;
const SAMPLE: usize = 400;

/// A lone input is never one: with it, the table is a curve or a look-up table.
pub(super) fn leaked_inputs(store: &Store, task: Task) -> Vec<usize> {
    let (targets, mut leaked) = (&store.target().values, store.roles.inputs.clone());
    if leaked.len() < 2 {
        return Vec::new();
    }
    let mut rows = sample_rows(&Vec::from_iter(0..targets.len() as u32), SAMPLE);
    rows.sort_by(|&a, &b| targets[a as usize].total_cmp(&targets[b as usize]));
    leaked.retain(|&column| match (&store.columns[column], task) {
        (kept, _) if kept.kind == Kind::Vector => false,
        (kept, Task::Classify) => relabels(&kept.values, targets),
        (kept, _) => kept.kind != Kind::Text && restates(&kept.values, targets, &rows),
    });
    leaked
}

/// Whether each class has one value of its own, and at least two classes show that in several rows.
fn relabels(cells: &[f64], classes: &[f64]) -> bool {
    let (mut class_of, mut cell_of) = (HashMap::default(), HashMap::default());
    let mut pairs = cells.iter().zip(classes).filter(|(cell, _)| !cell.is_nan());
    let agrees = pairs.all(|(&cell, &class)| {
        let (own, rows) = cell_of.entry(class.to_bits()).or_insert((cell, 0));
        *rows += 1;
        *own == cell && *class_of.entry(cell.to_bits()).or_insert(class) == class
    });
    agrees && cell_of.values().filter(|(_, rows)| 2 * rows >= FEWEST_ROWS).count() >= 2
}

/// Whether one is a rescaling or a logarithm of the other, perhaps rounded. `rows` are in the order of
/// their targets.
fn restates(cells: &[f64], targets: &[f64], rows: &[u32]) -> bool {
    let pairs = rows.iter().map(|&row| (cells[row as usize], targets[row as usize]));
    let pairs = pairs.filter(|(cell, _)| !cell.is_nan());
    let steps = || pairs.clone().zip(pairs.clone().skip(1)).filter(|(a, b)| a.1 < b.1);
    if steps().any(|(a, b)| a.0 < b.0) && steps().any(|(a, b)| a.0 > b.0) {
        return false;
    }
    let (cells, targets): (Vec<f64>, Vec<f64>) = pairs.unzip();
    let forms: [fn(f64) -> f64; 3] = [|value| value, libm::log, libm::log1p];
    let follows = |rounded: &[f64], source: &[f64], fewest_steps| {
        let formed = |form: &fn(f64) -> f64| source.iter().copied().map(form).collect::<Vec<_>>();
        forms.iter().any(|form| is_on_a_line(&formed(form), rounded, fewest_steps))
    };
    // A target with a few steps along an input is an honest staircase.
    cells.len() >= FEWEST_ROWS && (follows(&cells, &targets, 3) || follows(&targets, &cells, 20))
}

/// Whether `y` is a linear function of `x`: exactly, or but for rounding to at least so many values.
fn is_on_a_line(x: &[f64], y: &[f64], fewest_steps: usize) -> bool {
    let centred = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter().map(|value| value - mean).collect::<Vec<f64>>()
    };
    let mean_product =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / a.len() as f64;
    let mut distinct = sorted(y.to_vec());
    distinct.dedup();
    let step = distinct.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
    let (x, y) = (centred(x), centred(y));
    let (variance, covariance) = (mean_product(&y, &y), mean_product(&x, &y));
    let left = variance - covariance / mean_product(&x, &x) * covariance;
    // Rounding leaves a twelfth of its squared step. Noise around the levels of an input leaves less,
    // or it would have mixed them up.
    let is_rounding =
        distinct.len() >= fewest_steps && (0.6..1.4).contains(&(12.0 * left / (step * step)));
    distinct.len() > 1 && (left < 1e-8 * variance || is_rounding)
}
