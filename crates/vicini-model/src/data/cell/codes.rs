//! Tells codes such as 01234 from numbers.

/// The cells of a column that are only digits.
#[derive(Clone, Debug, Default)]
pub(crate) struct Digits {
    /// By their length, up to the last.
    counts: [usize; 21],
    /// The first of three or more digits that starts with a zero, or the first that `f64` would round.
    pub code: Option<String>,
    is_inexact: bool,
    /// How many end in 00.
    round: usize,
    /// Whether a number has a sign, a mark or a fraction.
    has_other: bool,
    /// Whether some cell is no time of day such as 0630, and whether one is after 10:00.
    lacks_clock: bool,
    has_late_clock: bool,
}

impl Digits {
    pub fn add(&mut self, digits: &str, value: f64, times: usize) {
        self.counts[digits.len().min(20)] += times;
        self.round += times * usize::from(digits.ends_with("00"));
        self.lacks_clock |= digits.len() != 4 || value > 2400.0 || &digits[2..] >= "60";
        self.has_late_clock |= value >= 1000.0;
        let is_inexact = value >= (1_u64 << 53) as f64 && digits.trim_end_matches('0').len() > 15;
        self.is_inexact |= is_inexact;
        if self.code.is_none()
            && (is_inexact || (digits.len() > 2 && digits.starts_with('0') && value > 0.0))
        {
            self.code = Some(digits.into());
        }
    }

    /// Counts a number that was not text.
    pub fn add_number(&mut self, value: f64) {
        self.has_other |= value < 0.0 || value.fract() != 0.0;
    }

    /// Counts a number that is more than digits.
    pub fn add_other(&mut self) {
        self.has_other = true;
    }

    /// If the column's numbers are codes, the length to pad them to: 0 if they have several.
    pub fn code_length(&self, has_few_levels: bool) -> Option<usize> {
        let (len, total) = (self.code.as_ref()?.len(), self.counts.iter().sum::<usize>());
        let has_one_length = 10 * self.counts[len.min(20)] >= 9 * total;
        let is_clock = self.has_late_clock && !self.lacks_clock;
        // Padding also suits bearings, days of the year and round amounts.
        let is_measure =
            is_clock || (len == 3 && !has_few_levels) || (len > 5 && 2 * self.round > total);
        // Telephone numbers vary in length.
        let is_code =
            self.is_inexact || (!self.has_other && !is_measure && (has_one_length || len >= 7));
        is_code.then_some(if has_one_length && !self.is_inexact { len } else { 0 })
    }
}
