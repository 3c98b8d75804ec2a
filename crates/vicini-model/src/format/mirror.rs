//! Converts between the file's types and the model's, where they are alike.

/// Defines `From` in both directions. Each side of an arm is both a pattern and an expression.
macro_rules! mirror {
    ($file:ty, $memory:ty { $([$($left:tt)+] = [$($right:tt)+])+ }) => {
        impl From<$file> for $memory {
            fn from(value: $file) -> Self {
                match value { $($($left)+ => $($right)+,)+ }
            }
        }
        impl From<$memory> for $file {
            fn from(value: $memory) -> Self {
                match value { $($($right)+ => $($left)+,)+ }
            }
        }
    };
}
pub(super) use mirror;

pub(super) fn each<From: Into<To>, To>(items: Vec<From>) -> Vec<To> {
    items.into_iter().map(Into::into).collect()
}
