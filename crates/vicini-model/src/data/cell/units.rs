//! Finds the unit that a column's numbers share.

use foldhash::HashMap;

use super::amount::{Amount, is_money, is_symbol, unit_key};

/// The cells that share one unit, or that have none.
#[derive(Clone, Debug, Default)]
pub(crate) struct UnitCells {
    /// As it was first spelt.
    pub unit: String,
    /// The first cell.
    pub example: String,
    pub count: usize,
    /// Orders those with equal counts.
    position: usize,
    /// Whether it is a letter that may multiply, such as m.
    is_letter: bool,
    /// Of the values other than 0: how many, and the sum of their binary exponents.
    sizes: (usize, i64),
    /// For letters before the number, as in both `Rs 500` and `Store 12`.
    lettered: Option<Lettered>,
}

/// What tells prices from numbered labels.
#[derive(Clone, Debug, Default)]
struct Lettered {
    is_apart: bool,
    has_marks: bool,
    is_padded: bool,
    round: usize,
    distinct: usize,
    extent: (f64, f64),
}

impl UnitCells {
    fn add(&mut self, cell: &str, amount: &Amount<'_>, value: f64, times: usize) {
        if value != 0.0 {
            self.sizes = (self.sizes.0 + 1, self.sizes.1 + i64::from(libm::ilogb(value)));
        }
        // With a word after it too, as in 築5年, a number counts something.
        let is_enclosed = !amount.suffix.is_empty() && (!cell.is_ascii() || cell.contains(' '));
        if amount.prefix.contains(char::is_alphabetic) && !amount.is_money() && !is_enclosed {
            let seen = self
                .lettered
                .get_or_insert(Lettered { extent: (value, value), ..Lettered::default() });
            seen.is_apart |= cell.contains(char::is_whitespace) || amount.prefix.ends_with('.');
            seen.has_marks |= amount.power > 0
                || cell.ends_with('-')
                || amount.digits.len() > 4 && amount.digits.parse::<u64>().is_err();
            seen.is_padded |= amount.digits.starts_with('0') && value >= 1.0;
            seen.round += usize::from(value % 10.0 == 0.0);
            seen.distinct += 1;
            seen.extent = (seen.extent.0.min(value), seen.extent.1.max(value));
        }
        self.count += times;
    }

    /// Labels count up closely or have one length. Prices have marks, or are round or widely spread.
    fn are_labels(&self) -> bool {
        self.lettered.as_ref().is_some_and(|seen| {
            let Lettered { is_apart, has_marks, is_padded, round, distinct, extent: (low, high) } =
                *seen;
            let is_sparse = high - low > 3.0 * distinct as f64;
            let is_round = 2 * round > distinct && high >= 1000.0;
            // Such as USD, Rs, Rp. or kr, and not Bus or BA.
            let letters = self.unit.chars().take_while(|letter| letter.is_alphabetic());
            let is_code = (letters.clone().count() == 3) == letters.clone().all(char::is_uppercase)
                && letters.count() <= 3;
            let is_spread = is_apart
                && low.abs().to_string().len() != high.to_string().len()
                && high >= 100.0
                && is_code;
            let is_short =
                self.unit.split([' ', '/']).next().is_some_and(|word| word.chars().count() <= 4);
            is_padded || !(has_marks || (is_short && is_sparse && (is_round || is_spread)))
        })
    }

    fn typical_exponent(&self) -> f64 {
        self.sizes.1 as f64 / self.sizes.0 as f64
    }
}

/// The numbers of a column, by their unit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Units {
    pub bare: UnitCells,
    by_key: HashMap<String, UnitCells>,
    /// The first cell with a multiplier.
    multiplied: Option<String>,
    /// How many have one that is not a million, which M is and m may be.
    multiplied_otherwise: usize,
}

impl Units {
    pub fn add(&mut self, cell: &str, amount: &Amount<'_>, value: f64, times: usize) {
        self.multiplied_otherwise += times * usize::from(amount.power > 0 && amount.power != 6);
        if amount.power > 0 && self.multiplied.is_none() {
            self.multiplied = Some(cell.into());
        }
        if !amount.has_unit() {
            if self.bare.example.is_empty() {
                self.bare.example = cell.into();
            }
            return self.bare.add(cell, amount, value, times);
        }
        let (unit, position) = (amount.unit(), self.by_key.len());
        let is_letter = amount.multiplied_by_letter().is_some();
        let key = unit_key(&unit);
        let new = || UnitCells {
            unit,
            example: cell.into(),
            position,
            is_letter,
            ..UnitCells::default()
        };
        self.by_key.entry(key).or_insert_with(new).add(cell, amount, value, times);
    }

    /// A cell that shows letters such as m to multiply here: only money and other multipliers do.
    pub fn multiplier(&self) -> Option<&str> {
        let letters = || self.by_key.values().filter(|cells| cells.is_letter);
        let has_measure = self
            .by_key
            .values()
            .any(|cells| !cells.is_letter && !is_money(&cells.unit) && cells.count > 1);
        let count: usize = letters().map(|cells| cells.count).sum();
        // One 2k among heights in metres proves nothing.
        let has_company = (self.multiplied.is_some() && 20 * self.multiplied_otherwise >= count)
            || self.by_key.len() > 1
                && self.by_key.values().all(|cells| cells.is_letter || is_money(&cells.unit));
        let letter = letters().min_by_key(|cells| cells.position).map(|cells| &cells.example);
        letter
            .or(self.multiplied.as_ref())
            .filter(|_| has_company && !has_measure)
            .map(String::as_str)
    }

    /// The first cell with any multiplier.
    pub fn multiplied(&self) -> Option<&str> {
        self.multiplier().or(self.multiplied.as_deref())
    }

    /// The units, the commonest first.
    pub fn ranked(&self) -> Vec<&UnitCells> {
        let multiplies = self.multiplier().is_some();
        let mut units: Vec<_> =
            self.by_key.values().filter(|cells| !(multiplies && cells.is_letter)).collect();
        units.sort_by_key(|cells| (std::cmp::Reverse(cells.count), cells.position));
        units
    }

    /// The column's unit, and how many cells are in it or have none. A unit that at most `few` cells
    /// have among plain numbers is a slip. With `is_forced`, labels are numbers too.
    pub fn shared(&self, few: usize, is_forced: bool) -> (Option<&UnitCells>, usize) {
        let ranked = self.ranked();
        let others: usize = ranked.iter().map(|cells| cells.count).sum();
        let bare =
            self.bare.count + self.by_key.values().map(|cells| cells.count).sum::<usize>() - others;
        let Some(&first) = ranked.first().filter(|first| is_forced || !first.are_labels()) else {
            return (None, bare);
        };
        let is_apart = self.is_apart(first);
        match (is_symbol(&first.unit), first.count >= bare) {
            // Neither kind can be told to be the strays, so none fits.
            (true, _) | (_, true)
                if is_apart && 20 * bare.min(first.count) > bare + first.count =>
            {
                (Some(first), 0)
            }
            (false, false) if is_apart || first.count <= few => (None, bare),
            _ => (Some(first), first.count + bare),
        }
    }

    /// Whether the plain numbers are of quite another size than those in this unit.
    pub fn is_apart(&self, cells: &UnitCells) -> bool {
        // NaN, for none, is not.
        (cells.typical_exponent() - self.bare.typical_exponent()).abs() > 5.0
    }

    /// How many cells are quantities of any unit, and not numbered labels.
    pub fn quantities(&self) -> usize {
        let cells = self.by_key.values().filter(|cells| !cells.are_labels());
        self.bare.count + cells.map(|cells| cells.count).sum::<usize>()
    }
}
