//! Permutation importance (Breiman 2001): how far the validation error rises when a column's cells are
//! swapped for those of other rows.

use vicini_core::Result;

use crate::Model;
use crate::features::encode;
use crate::settings::{Answer, Detail, answers};

/// About so many rows are predicted in all, and for each column at least the first and at most the second.
const PREDICTIONS: usize = 6000;
const SWAPS_PER_COLUMN: [usize; 2] = [8, 1000];
/// Pairs of rows are drawn until enough differ in the column, or this many times that have been tried.
const MOST_DRAWS_PER_SWAP: usize = 100;
/// Bounds the cells that are held at once.
const CELLS_PER_CHUNK: usize = 1 << 22;

/// A validation row, with one cell from a `donor`. With no `column` it is the row as it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Swap {
    row: u32,
    column: Option<usize>,
    donor: u32,
}

impl Model {
    /// Each input's share of the rise in the validation error when its cells are shuffled, the largest
    /// first. The shares sum to 1, and are equal among the inputs in use if none shows an effect.
    pub fn importance(&self) -> Result<Vec<(String, f64)>> {
        let (swaps, draws) = self.swaps();
        let mut losses = Vec::new();
        for swaps in
            swaps.chunks(CELLS_PER_CHUNK / (self.store.columns.len() + self.index.columns()) + 1)
        {
            losses.extend(self.losses_after(swaps)?);
        }
        let (mut rises, mut usual) = (vec![0.0; self.store.columns.len()], None);
        for (swap, loss) in swaps.iter().zip(losses) {
            match (swap.column, loss.zip(usual)) {
                (None, _) => usual = loss,
                (Some(column), Some((loss, usual))) => {
                    rises[column] += self.targets.row_weight(swap.row as usize) * (loss - usual)
                        / draws[column] as f64
                }
                _ => {}
            }
        }
        rises.iter_mut().for_each(|rise| *rise = rise.max(0.0));
        if !rises.iter().sum::<f64>().is_normal() {
            rises.fill(0.0);
            self.used.iter().for_each(|&column| rises[column] = 1.0);
        }
        let total: f64 = rises.iter().sum();
        let share =
            |&column: &usize| (self.store.columns[column].name.clone(), rises[column] / total);
        let mut shares: Vec<_> = self.store.roles.inputs.iter().map(share).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(shares)
    }

    /// The swaps in order, and for each column how many pairs were drawn. Equal cells need no prediction,
    /// so a rare flag gets as many swaps as a common one.
    fn swaps(&self) -> (Vec<Swap>, Vec<usize>) {
        let (rows, donors) = (self.own_validator().predicted(), self.index.live_rows());
        let wanted =
            (PREDICTIONS / (self.used.len() + 1)).clamp(SWAPS_PER_COLUMN[0], SWAPS_PER_COLUMN[1]);
        let (mut swaps, mut draws) = (Vec::new(), vec![0; self.store.columns.len()]);
        for &column in self.used.iter().filter(|_| !rows.is_empty()) {
            // The same pairs for every column, so that they share their rows as they are.
            let (mut random, cells) =
                (fastrand::Rng::with_seed(0), &self.store.columns[column].values);
            let mut draw = |rows: &[u32]| rows[random.u32(..rows.len() as u32) as usize];
            let pairs = (0..wanted * MOST_DRAWS_PER_SWAP).map(|_| (draw(&rows), draw(&donors)));
            let pairs = pairs.inspect(|_| draws[column] += 1);
            let differ = |&(row, donor): &(u32, u32)| {
                cells[row as usize].total_cmp(&cells[donor as usize]).is_ne()
            };
            for (row, donor) in pairs.filter(differ).take(wanted) {
                swaps.extend([
                    Swap { row, column: None, donor: row },
                    Swap { row, column: Some(column), donor },
                ]);
            }
        }
        swaps.sort_unstable();
        swaps.dedup_by(|a, b| a == b && a.column.is_none());
        (swaps, draws)
    }

    /// The loss of each, or `None` if no row may inform it.
    fn losses_after(&self, swaps: &[Swap]) -> Result<Vec<Option<f64>>> {
        let rows: Vec<u32> = swaps.iter().map(|swap| swap.row).collect();
        self.own_validator().map(&self.settings, Some(&self.index), &rows, &|fold| {
            // A row's swaps lie together, in the fold as they do here.
            let runs = fold.rows.chunk_by(|a, b| a == b);
            let own = runs
                .flat_map(|run| &swaps[rows.partition_point(|&row| row < run[0])..][..run.len()]);
            let mut cells = self.store.rows_at(fold.rows);
            for (at, &Swap { column, donor, .. }) in own.enumerate() {
                if let Some(column) = column {
                    cells[column].values.to_mut()[at] =
                        self.store.columns[column].values[donor as usize];
                }
            }
            let points = encode(
                &fold.settings.features,
                &cells,
                0..fold.rows.len(),
                &self.index.executor()?,
            )?;
            let found =
                answers(fold.search, &points, Detail { probabilities: true, ..Detail::default() })?;
            let loss = |(&row, answer): (&u32, &Answer)| {
                (!answer.value.is_nan()).then(|| self.loss(row, answer))
            };
            Ok(fold.rows.iter().zip(&found).map(loss).collect())
        })
    }
}
