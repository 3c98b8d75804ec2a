//! The vote of a neighbourhood.

use super::neighbourhood::{Ties, Voter};

/// The shares of the classes that got votes, in order of their nearest voter.
#[derive(Default)]
pub(crate) struct Ballot {
    /// The class, its share, and its nearest voter's key.
    pub classes: Vec<(usize, f64, f64)>,
}

impl Ballot {
    /// A local fit can give a class less than nothing, which counts as nothing.
    pub fn count(&mut self, voters: &[Voter], weights: &[f64]) -> &Self {
        self.classes.clear();
        for (voter, weight) in voters.iter().zip(weights) {
            match self.classes.iter_mut().find(|(class, ..)| *class == voter.target as usize) {
                Some((_, votes, _)) => *votes += weight,
                None => self.classes.push((voter.target as usize, *weight, voter.key)),
            }
        }
        let total: f64 = self.classes.iter().map(|(_, votes, _)| votes.max(0.0)).sum();
        self.classes.iter_mut().for_each(|(_, votes, _)| *votes = votes.max(0.0) / total);
        self
    }

    /// A tie goes to the class with the nearest row if ties are shared, and then to the first class.
    pub fn winner(&self, ties: Ties) -> Option<usize> {
        let most = self.classes.iter().map(|&(_, share, _)| share).fold(0.0, f64::max);
        let leaders = self.classes.iter().filter(|&&(_, share, _)| share >= most * (1.0 - 1e-12));
        let nearest = |key: f64| if ties == Ties::Share { key.to_bits() } else { 0 };
        leaders.min_by_key(|&&(class, _, key)| (nearest(key), class)).map(|&(class, ..)| class)
    }
}
