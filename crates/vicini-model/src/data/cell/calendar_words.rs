//! The words of dates, in the languages that the GNU C Library's locales give them for.

use std::sync::LazyLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// What a word in a date is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// From 1.
    Month(u32),
    Weekday,
    /// One that only joins the parts, such as "of".
    Filler,
}

const FILLERS: &str = "t st nd rd th of the at um den de del le er feira m г р r 年 月 日 년 월 일";

/// Each locale's lists of months, and its lists of weekdays.
macro_rules! names {
    ($($locale:ident)+) => {
        [$({
            use pure_rust_locales::$locale::LC_TIME::*;
            ([Some(MON), Some(ABMON), ALT_MON, AB_ALT_MON], [DAY, ABDAY])
        }),+]
    };
}

/// Croatian is left out: its "listopad" is October, and that of Polish and Czech is November.
fn all() -> impl Iterator<Item = (String, Word)> {
    let locales = names!(
        en_US de_DE de_AT fr_FR es_ES pt_BR it_IT ca_ES ro_RO nl_NL sv_SE da_DK nb_NO fi_FI pl_PL
        cs_CZ sk_SK hu_HU tr_TR el_GR ru_RU uk_UA bg_BG id_ID ms_MY zh_CN ja_JP ko_KR
    );
    let weekdays = locales.into_iter().flat_map(|(_, weekdays)| weekdays.into_iter().flatten());
    let months = locales.into_iter().flat_map(|(months, _)| months.into_iter().flatten());
    let months = months.flat_map(|names| names.iter().zip((1..).map(Word::Month)));
    // German Excel has its own short March.
    (weekdays.map(|name| (name, Word::Weekday)).chain(months).chain([(&"Mrz", Word::Month(3))]))
        .map(|(name, word)| (key(name.trim().trim_end_matches('.')), word))
}

/// In lower case and with no accents, as people often type.
fn key(word: &str) -> String {
    word.nfd().filter(|&letter| !is_combining_mark(letter)).flat_map(char::to_lowercase).collect()
}

/// What `text` is. A word that is both a month and a weekday counts as the month.
pub fn word(text: &str) -> Option<Word> {
    static WORDS: LazyLock<HashMap<String, Word>> = LazyLock::new(|| all().collect());
    if FILLERS.split(' ').any(|filler| filler.eq_ignore_ascii_case(text)) {
        return Some(Word::Filler);
    }
    let key = key(text);
    // Finnish dates put the month in the partitive case.
    WORDS.get(key.strip_suffix("ta").filter(|stem| stem.ends_with("kuu")).unwrap_or(&key)).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_stands_for_two_months() {
        for (name, month) in all().filter(|(_, word)| *word != Word::Weekday) {
            assert_eq!(word(&name), Some(month), "{name}");
        }
    }
}
