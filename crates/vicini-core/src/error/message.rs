//! The words of errors and notes, kept apart from the name of the option that would settle them.

use std::fmt;

/// An option that a [`Hint`] points to. The command, Python and Rust each spell it in their own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the option of that name")]
pub enum Setting {
    K,
    Task,
    Features,
    Ignore,
    Metric,
    Aggregate,
    Decimal,
    DateOrder,
    Missing,
    Text,
    Number,
    Separator,
    Header,
    Encoding,
    Sheet,
    AllowTruncated,
    Id,
    By,
    Repeats,
    Time,
    Group,
    Horizon,
    AllowNegative,
}

impl Setting {
    const NAMES: &[(Self, &str)] = &[
        (Self::K, "k"),
        (Self::Task, "task"),
        (Self::Features, "features"),
        (Self::Ignore, "ignore"),
        (Self::Metric, "metric"),
        (Self::Aggregate, "aggregate"),
        (Self::Decimal, "decimal"),
        (Self::DateOrder, "date_order"),
        (Self::Missing, "missing"),
        (Self::Text, "text"),
        (Self::Number, "number"),
        (Self::Separator, "separator"),
        (Self::Header, "header"),
        (Self::Encoding, "encoding"),
        (Self::Sheet, "sheet"),
        (Self::AllowTruncated, "allow_truncated"),
        (Self::Id, "id"),
        (Self::By, "by"),
        (Self::Repeats, "repeats"),
        (Self::Time, "time"),
        (Self::Group, "group"),
        (Self::Horizon, "horizon"),
        (Self::AllowNegative, "allow_negative"),
    ];

    /// Its name in Rust.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// The setting that has this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, own)| *own == name).map(|&(setting, _)| setting)
    }
}

/// A setting that would mend an error, or overrule what a note reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    /// When or why to use it, such as "if the day comes first".
    pub purpose: String,
    /// The option.
    pub setting: Setting,
    /// The value to give it, if that is known.
    pub value: Option<String>,
}

/// An error or a note, in parts that a front end can put in its own words. It prints in Rust's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// The row that it is about, from 0.
    pub row: Option<usize>,
    /// What happened.
    pub text: String,
    /// What to do about it.
    pub hints: Vec<Hint>,
    pub(super) topic: Option<String>,
}

impl Message {
    /// A message with no row and no hints.
    pub fn new(text: impl Into<String>) -> Self {
        Self { row: None, text: text.into(), hints: Vec::new(), topic: None }
    }

    /// Sets its [topic](Self::topic).
    pub fn about(self, topic: String) -> Self {
        Self { topic: Some(topic), ..self }
    }

    /// Equal for messages that differ only in their counts and examples, so that each can be said once.
    pub fn topic(&self) -> &str {
        self.topic.as_ref().unwrap_or(&self.text)
    }

    /// Adds a hint to give `setting` a value of the user's choice.
    pub fn hint(mut self, purpose: &str, setting: Setting) -> Self {
        self.hints.push(Hint { purpose: purpose.into(), setting, value: None });
        self
    }

    /// Adds a hint to give `setting` this value.
    pub fn hint_value(mut self, purpose: &str, setting: Setting, value: &str) -> Self {
        let hint = Hint { purpose: purpose.into(), setting, value: Some(value.into()) };
        self.hints.extend((!self.hints.contains(&hint)).then_some(hint));
        self
    }

    /// The whole message. `advise` says how to follow a hint, such as "pass --date-order dmy", or
    /// gives `None` to leave out one that the front end has no option for.
    pub fn worded(&self, advise: impl Fn(&Hint) -> Option<String>) -> String {
        let row = self.row.map(|row| format!("row {row}, "));
        let advice = |alike: &[Hint]| {
            let steps = alike.iter().map(&advise).collect::<Option<Vec<_>>>()?;
            // "pass --a and --b": the words before the first flag are said once.
            let opening = steps[0].find("--").map_or("", |flag| &steps[0][..flag]);
            let flags: Vec<&str> =
                steps.iter().map(|step| step.strip_prefix(opening).unwrap_or(step)).collect();
            Some(format!("; {}, {opening}{}", alike[0].purpose, flags.join(" and ")))
        };
        let hints = self.hints.chunk_by(|a, b| a.purpose == b.purpose).filter_map(advice);
        row.into_iter().chain([self.text.clone()]).chain(hints).collect()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.worded(|Hint { setting, value, .. }| {
            let value = value.as_ref().map_or(String::new(), |value| format!(" to {value:?}"));
            Some(format!("set `{}`{value}", setting.name()))
        }))
    }
}

/// The first few names, in quotes.
pub fn quoted(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let quote = |name: &dyn AsRef<str>| format!("{:?}", excerpt(name.as_ref()));
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| quote(name)).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The start of a long text.
pub fn excerpt(text: &str) -> String {
    text.char_indices().nth(60).map_or(text.into(), |(end, _)| format!("{}...", &text[..end]))
}

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
