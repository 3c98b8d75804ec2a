//! Solves small positive definite systems of equations by LDLᵀ factorisation.
//!
//! Vectors are always eight wide and sums run in a fixed order, so every instruction set gives the
//! same bits.

use fearless_simd::{Level, Simd, SimdBase, dispatch, f64x8};

pub(super) const WIDTH: usize = 8;
pub(super) type Vector = [f64; WIDTH];

/// A symmetric matrix, of which only the vectors that reach the upper triangle are used.
#[derive(Clone, Default)]
pub struct Ldl {
    size: usize,
    cells: Vec<Vector>,
    factors: Vec<f64>,
}

impl Ldl {
    /// Makes it `size` by `size`, and all zeros.
    pub fn reset(&mut self, size: usize) {
        self.size = size;
        self.cells.clear();
        self.cells.resize(size * size.div_ceil(WIDTH), [0.0; WIDTH]);
    }

    #[inline(always)]
    pub(super) fn row(&mut self, row: usize) -> &mut [Vector] {
        let vectors = self.size.div_ceil(WIDTH);
        &mut self.cells[row * vectors..][..vectors]
    }

    /// One entry of the matrix.
    #[inline(always)]
    pub fn cell(&mut self, row: usize, column: usize) -> &mut f64 {
        &mut self.row(row).as_flattened_mut()[column]
    }

    /// The solution for one right-hand side.
    pub fn solution(&self, mut right: Vec<f64>) -> Vec<f64> {
        self.clone().solve(Level::baseline(), &mut right);
        right
    }

    /// The same, with the logarithm of the determinant. The matrix is used up.
    pub fn solution_and_log_determinant(&mut self, mut right: Vec<f64>) -> (Vec<f64>, f64) {
        self.solve(Level::baseline(), &mut right);
        (right, self.factors[..self.size].iter().map(|&per_pivot| -libm::log(per_pivot)).sum())
    }

    /// Replaces `right` by the solution. The matrix is used up.
    #[inline(never)]
    pub(super) fn solve(&mut self, level: Level, right: &mut [f64]) {
        dispatch!(level, simd => self.solve_with(simd, right));
    }

    #[inline(always)]
    fn solve_with<S: Simd>(&mut self, simd: S, right: &mut [f64]) {
        let Self { size, cells, factors } = self;
        let vectors = size.div_ceil(WIDTH);
        // The reciprocal of each pivot, and then what each earlier row is multiplied by.
        factors.clear();
        factors.resize(2 * *size, 0.0);
        let (per_pivot, factors) = factors.split_at_mut(*size);
        for row in 0..*size {
            let (above, own) = cells.split_at_mut(row * vectors);
            for ((factor, earlier), per_pivot) in
                factors.iter_mut().zip(above.chunks_exact(vectors)).zip(&*per_pivot)
            {
                *factor = earlier.as_flattened()[row] * per_pivot;
            }
            right[row] -= dot(simd, &factors[..row], &right[..row]);
            for vector in row / WIDTH..vectors {
                // Two sums, so that neither waits for its own last addition.
                let mut sums = [f64x8::splat(simd, 0.0); 2];
                let (pairs, last) = factors[..row].as_chunks::<2>();
                for (factors, earlier) in pairs.iter().zip(above.chunks_exact(2 * vectors)) {
                    sums[0] += load(simd, &earlier[vector]) * factors[0];
                    sums[1] += load(simd, &earlier[vectors + vector]) * factors[1];
                }
                if let [factor] = *last {
                    sums[0] += load(simd, &above[(row - 1) * vectors + vector]) * factor;
                }
                (load(simd, &own[vector]) - (sums[0] + sums[1])).store_array(&mut own[vector]);
            }
            per_pivot[row] = own.as_flattened()[row].recip();
        }
        for row in (0..*size).rev() {
            let later = &cells[row * vectors..].as_flattened()[row + 1..*size];
            right[row] = (right[row] - dot(simd, later, &right[row + 1..*size])) * per_pivot[row];
        }
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, vector: &Vector) -> f64x8<S> {
    f64x8::load_array_ref(simd, vector)
}

/// Of two slices of one length.
#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a_vectors, a_rest), (b_vectors, b_rest)) = (a.as_chunks(), b.as_chunks());
    let mut sums = f64x8::splat(simd, 0.0);
    for (a, b) in a_vectors.iter().zip(b_vectors) {
        sums += load(simd, a) * load(simd, b);
    }
    let mut sum = sums.reduce_sum();
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += a * b;
    }
    sum
}
