//! Stacked regression (Breiman 1996): picks a few candidates whose errors cancel, and their shares,
//! from the Gram matrix of their residuals.

/// A further candidate must cut the squared error by this share.
const WORTHWHILE: f64 = 0.002;

/// The candidates from best to worst. Equals stay in their order, which is simplest first.
pub(super) fn ranked(gram: &[Vec<f64>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..gram.len()).collect();
    order.sort_by(|&a, &b| gram[a][a].abs().total_cmp(&gram[b][b].abs()));
    order
}

/// Up to `most` candidates and their shares, the largest first.
pub(super) fn stack(gram: &[Vec<f64>], most: usize) -> Vec<(usize, f64)> {
    let mut parts = vec![(ranked(gram)[0], 1.0)];
    // A perfect fit can round to a loss below 0, which any step would seem to improve for ever.
    while parts.len() < most && loss(gram, &parts) > 0.0 {
        let with = |candidate| {
            let mut parts = [&parts[..], &[(candidate, 0.0)]].concat();
            balance(gram, &mut parts);
            (loss(gram, &parts), parts)
        };
        let unused =
            (0..gram.len()).filter(|&candidate| parts.iter().all(|part| part.0 != candidate));
        match unused
            .map(with)
            .filter(|(loss, _)| loss.is_finite())
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((new, better)) if new < (1.0 - WORTHWHILE) * loss(gram, &parts) => parts = better,
            _ => break,
        }
        parts.retain(|&(_, share)| share > 0.0);
    }
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    parts
}

fn covariance(gram: &[Vec<f64>], parts: &[(usize, f64)], candidate: usize) -> f64 {
    parts.iter().map(|&(other, share)| share * gram[candidate][other]).sum()
}

pub(super) fn loss(gram: &[Vec<f64>], parts: &[(usize, f64)]) -> f64 {
    parts.iter().map(|&(candidate, share)| share * covariance(gram, parts, candidate)).sum()
}

/// Moves share between each pair of parts in turn, to where the loss is least.
fn balance(gram: &[Vec<f64>], parts: &mut [(usize, f64)]) {
    for _ in 0..20 {
        for to in (0..parts.len()).rev() {
            for from in 0..to {
                let (a, b) = (parts[to].0, parts[from].0);
                let curvature = gram[a][a] - 2.0 * gram[a][b] + gram[b][b];
                let moved = (covariance(gram, parts, b) - covariance(gram, parts, a)) / curvature;
                if curvature > 0.0 && moved.is_finite() {
                    let moved = moved.clamp(-parts[to].1, parts[from].1);
                    parts[to].1 += moved;
                    parts[from].1 -= moved;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opposite_errors_are_stacked_and_a_perfect_fit_ends_the_search() {
        let gram = |errors: &[f64]| {
            Vec::from_iter(errors.iter().map(|a| errors.iter().map(|b| a * b).collect()))
        };
        assert_eq!(stack(&gram(&[3.0, -1.0, 4.0]), 2), [(1, 0.75), (0, 0.25)]);
        assert_eq!(stack(&[vec![-1e-20; 2], vec![-1e-20; 2]], 3), [(0, 1.0)]);
    }
}
