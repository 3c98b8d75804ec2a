//! Classification: the weighted vote of the neighbours' classes.

/// The votes of one query's neighbours. It is kept from one query to the next.
#[derive(Default)]
pub struct Tally {
    /// Each class that a neighbour has, with its votes, in order of its nearest neighbour.
    pub votes: Vec<(usize, f64)>,
    /// For each class, one more than its position in `votes`, or 0. There may be thousands.
    positions: Vec<u32>,
}

impl Tally {
    /// Starts again, and adds each (class number, weight) pair.
    #[inline]
    pub(super) fn count(&mut self, ballots: impl Iterator<Item = (f64, f64)>) {
        self.votes.drain(..).for_each(|(class, _)| self.positions[class] = 0);
        for (class, weight) in ballots {
            let class = class as u32 as usize;
            if class >= self.positions.len() {
                self.positions.resize(class + 1, 0);
            }
            if self.positions[class] == 0 {
                self.votes.push((class, 0.0));
                self.positions[class] = self.votes.len() as u32;
            }
            self.votes[self.positions[class] as usize - 1].1 += weight;
        }
    }

    /// Turns the votes into probabilities, unless there is no weight at all.
    #[inline]
    pub(super) fn normalise(&mut self) {
        let total: f64 = self.votes.iter().map(|(_, votes)| votes).sum();
        if total != 0.0 {
            self.votes.iter_mut().for_each(|(_, votes)| *votes /= total);
        }
    }

    /// Makes votes that differ from the most only by rounding equal to it. Otherwise the order in
    /// which tied rows were added could decide the winner. Returns the most.
    pub(super) fn level_leaders(&mut self) -> f64 {
        let most = self.votes.iter().map(|&(_, votes)| votes).fold(0.0, f64::max);
        let leaders = self.votes.iter_mut().filter(|(_, votes)| *votes >= most * (1.0 - 1e-12));
        leaders.for_each(|(_, votes)| *votes = most);
        most
    }

    /// The [`winner`] of these votes.
    pub(super) fn winner(&self) -> f64 {
        winner(self.votes.iter().copied())
    }

    /// Writes the votes to their classes' places in `out`.
    #[inline]
    pub fn scatter(&self, out: &mut [f64]) {
        self.votes.iter().for_each(|&(class, votes)| out[class] = votes);
    }
}

/// The number of the class with the most votes, the lowest if several tie. NaN if none has any.
#[inline]
pub(super) fn winner(votes: impl Iterator<Item = (usize, f64)>) -> f64 {
    let (mut winner, mut most) = (usize::MAX, f64::NEG_INFINITY);
    for (class, votes) in votes {
        if votes >= most && votes != 0.0 && (votes > most || class < winner) {
            (winner, most) = (class, votes);
        }
    }
    if winner == usize::MAX { f64::NAN } else { winner as f64 }
}
