//! Rows that are hard in one way each.

use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub(super) enum Data {
    Uniform,
    Ties,
    Duplicates,
    AllEqual,
    HugeOffset,
    HeavyTails,
    MixedScales,
    Clusters,
    NearTies,
    OneHot,
    MostlyZero,
}

impl Data {
    pub const ALL: [Self; 11] = [
        Self::Uniform,
        Self::Ties,
        Self::Duplicates,
        Self::AllEqual,
        Self::HugeOffset,
        Self::HeavyTails,
        Self::MixedScales,
        Self::Clusters,
        Self::NearTies,
        Self::OneHot,
        Self::MostlyZero,
    ];

    pub fn row(self, random: &mut Rng, columns: usize) -> Vec<f64> {
        let mut family = Rng::with_seed(random.u64(..12));
        let hot = random.usize(..columns);
        let value = |column: usize| match self {
            Self::Uniform => random.f64(),
            Self::Ties => f64::from(random.i8(-1..=2)),
            Self::Duplicates => f64::from(family.u8(..3)),
            Self::AllEqual => 0.1,
            Self::HugeOffset => 1.7e9 + 4.0 * random.f64(),
            Self::HeavyTails => (random.f64() - 0.5).powi(-5),
            Self::MixedScales => random.f64() * 1e4_f64.powi(column as i32 % 5 - 2),
            Self::Clusters => family.f64() * 1e3 + random.f64() * family.f64().powi(4),
            Self::NearTies => f64::from(random.u8(..2)) + random.f64() * 1e-13,
            Self::OneHot => f64::from(column == hot) * f64::from(random.i8(-9..9)),
            Self::MostlyZero => f64::from(random.u8(..12) == 0) * (random.f64() - 0.3),
        };
        (0..columns).map(value).collect()
    }
}
