//! Explains a few queries at a time. Any number of rows can tie for a place, and each is a neighbour.

use vicini_core::Result;

use super::Explanation;
use crate::data::Frame;
use crate::{Findings, Model};

const NEIGHBOURS_AT_ONCE: usize = 1 << 16;
/// A later query may have far more neighbours than those before it.
const QUERIES_AT_ONCE: usize = 64;

impl Model {
    /// The same as [`Model::explain`], but each explanation is made shortly before it is taken. So they need not
    /// all fit in memory. It ends after an error.
    ///
    /// With several [targets](Model::targets), each query has one for each in turn. The first has the findings of all.
    pub fn explain_each(&self, queries: &Frame) -> impl Iterator<Item = Result<Explanation>> {
        let (count, mut first, mut most) = (queries.row_count(), 0, None);
        let slices = std::iter::from_fn(move || {
            let size = NEIGHBOURS_AT_ONCE
                / most.unwrap_or(self.row_count()).max(1)
                / self.target_columns().len();
            let rows = first..count.min(first + size.clamp(1, QUERIES_AT_ONCE));
            if rows.is_empty() {
                return None;
            }
            first = rows.end;
            Some(match self.explain_targets(&queries.slice(rows)) {
                Ok(found) => {
                    most = found.iter().map(|own| own.neighbours.len()).max().max(most);
                    found.into_iter().map(Ok).collect()
                }
                Err(error) => {
                    first = count;
                    // So that the error numbers the rows as the caller does.
                    vec![Err(self.predict(queries).err().unwrap_or(error))]
                }
            })
        });
        slices.flatten()
    }

    fn explain_targets(&self, queries: &Frame) -> Result<Vec<Explanation>> {
        let mut all = vec![Vec::new(); queries.row_count()];
        for model in self.each_target()? {
            all.iter_mut().zip(model.explain(queries)?).for_each(|(each, own)| each.push(own));
        }
        for each in &mut all {
            let findings =
                Vec::from_iter(each.iter_mut().map(|own| std::mem::take(&mut own.findings)));
            each[0].findings = Findings::of_targets(&findings);
        }
        Ok(all.into_iter().flatten().collect())
    }
}
