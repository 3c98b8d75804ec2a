//! Picks a few recipes whose errors cancel, from the mean products of their errors.

/// A further recipe must cut the squared error by this share.
const WORTHWHILE: f64 = 0.004;

/// The recipes from best to worst. Equals stay in their order, which is simplest first.
pub(super) fn ranked(products: &[Vec<f64>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..products.len()).collect();
    order.sort_by(|&a, &b| products[a][a].abs().total_cmp(&products[b][b].abs()));
    order
}

/// Up to `most` recipes and their shares, the largest first.
pub(super) fn blend(products: &[Vec<f64>], most: usize) -> Vec<(usize, f64)> {
    let mut parts = vec![(ranked(products)[0], 1.0)];
    while parts.len() < most {
        let with = |recipe| {
            let mut parts = [&parts[..], &[(recipe, 0.0)]].concat();
            balance(products, &mut parts);
            (loss(products, &parts), parts)
        };
        let unused =
            (0..products.len()).filter(|&recipe| parts.iter().all(|part| part.0 != recipe));
        match unused
            .map(with)
            .filter(|(loss, _)| loss.is_finite())
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((new, better)) if new < (1.0 - WORTHWHILE) * loss(products, &parts) => {
                parts = better
            }
            _ => break,
        }
        parts.retain(|&(_, share)| share > 0.0);
    }
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    parts
}

fn pull(products: &[Vec<f64>], parts: &[(usize, f64)], recipe: usize) -> f64 {
    parts.iter().map(|&(other, share)| share * products[recipe][other]).sum()
}

fn loss(products: &[Vec<f64>], parts: &[(usize, f64)]) -> f64 {
    parts.iter().map(|&(recipe, share)| share * pull(products, parts, recipe)).sum()
}

/// Moves share between each pair of parts in turn, to where the loss is least.
fn balance(products: &[Vec<f64>], parts: &mut [(usize, f64)]) {
    for _ in 0..20 {
        for to in (0..parts.len()).rev() {
            for from in 0..to {
                let (a, b) = (parts[to].0, parts[from].0);
                let curvature = products[a][a] - 2.0 * products[a][b] + products[b][b];
                let moved = (pull(products, parts, b) - pull(products, parts, a)) / curvature;
                if curvature > 0.0 && moved.is_finite() {
                    let moved = moved.clamp(-parts[to].1, parts[from].1);
                    parts[to].1 += moved;
                    parts[from].1 -= moved;
                }
            }
        }
    }
}
