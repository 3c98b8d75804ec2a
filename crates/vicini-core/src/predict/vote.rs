//! Classification: the weighted vote of the neighbours' classes.

/// The votes of one query's neighbours. It is kept from one query to the next.
#[derive(Default)]
pub struct Tally {
    /// Each class that has votes, in order of its nearest neighbour.
    pub votes: Vec<(usize, f64)>,
    scratch: Vec<f64>,
}

impl Tally {
    /// Starts again, and adds each (class number, weight) pair.
    pub(super) fn count(&mut self, terms: impl Iterator<Item = (f64, f64)> + Clone) {
        self.votes.clear();
        self.votes.extend(count(terms, &mut self.scratch).filter(|&(_, votes)| votes != 0.0));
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
}

/// Each neighbour's class, with that class's votes the first time and 0 after. `votes` gets a place
/// for each class, and is all zeros again at the end, so a query pays only for the classes it meets.
#[inline(always)]
pub(super) fn count(
    terms: impl Iterator<Item = (f64, f64)> + Clone,
    votes: &mut Vec<f64>,
) -> impl Iterator<Item = (usize, f64)> {
    let ballots = terms.map(|(class, weight)| (class_number(class), weight));
    for (class, weight) in ballots.clone() {
        if class >= votes.len() {
            votes.resize(class + 1, 0.0);
        }
        votes[class] += weight;
    }
    ballots.map(|(class, _)| (class, std::mem::take(&mut votes[class])))
}

/// Adding 2^52 leaves a whole number in the low bits, which is quicker than a saturating cast.
#[inline(always)]
pub(super) fn class_number(class: f64) -> usize {
    (class + 4_503_599_627_370_496.0).to_bits() as u32 as usize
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
