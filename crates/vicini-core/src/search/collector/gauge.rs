//! Follows the k-th least of a stream of keys from above, more cheaply than keeping them in order.

use fearless_simd::Simd;

use super::ladder::Ladder;
use super::tally::Tally;

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a boxed ladder would cost each query an allocation")]
pub(crate) enum Gauge {
    Ladder(Ladder),
    Tally(Tally),
    /// In a radius search, whose limit never moves.
    Idle,
}

impl Gauge {
    /// For keys that are not negative.
    pub fn new(k: Option<usize>) -> Self {
        k.and_then(Ladder::new).map_or_else(|| Self::for_any_sign(k), Self::Ladder)
    }

    pub fn for_any_sign(k: Option<usize>) -> Self {
        k.map_or(Self::Idle, |k| Self::Tally(Tally::new(k)))
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        match self {
            Self::Ladder(ladder) => ladder.clear(),
            Self::Tally(tally) => tally.clear(),
            Self::Idle => {}
        }
    }

    /// Takes the keys of `list[fresh..]`, and lowers `limit` if k keys are now known to be below it.
    /// The earlier entries must be ones that it has had, though not necessarily all of them.
    #[inline(always)]
    pub fn follow<S: Simd, Entry>(
        &mut self,
        simd: S,
        (list, fresh): (&[Entry], usize),
        key: impl Fn(&Entry) -> f64 + Copy,
        limit: &mut f64,
    ) {
        let ceiling = match self {
            Self::Ladder(ladder) => {
                ladder.feed(simd, fresh, list[fresh..].iter().map(key));
                ladder.ceiling()
            }
            Self::Tally(tally) => {
                tally.feed(&list[fresh..], key);
                if tally.is_stale() {
                    tally.restart(list, key, limit.min(tally.ceiling()));
                }
                tally.ceiling()
            }
            Self::Idle => return,
        };
        if ceiling < *limit {
            *limit = ceiling;
        }
    }
}
