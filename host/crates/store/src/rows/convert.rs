//! Declares a row type together with its conversions.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A type that is saved as JSON, by way of a row type.
pub trait Stored {
    type Row: Serialize + DeserializeOwned;

    fn to_row(&self) -> Self::Row;

    fn from_row(row: Self::Row) -> Self;
}

/// Each line gives a stored key, the field that it fills, and its stored type. The fields under
/// `unstored` are not saved, and get the given values when a row is read.
macro_rules! row_struct {
    (
        $(#[$attribute:meta])*
        $row:ident for $domain:ident {
            $($(#[$option:meta])* $key:literal => $field:ident: $type:ty,)+
        }
        $(unstored { $($unstored:ident: $value:expr),+ })?
    ) => {
        $(#[$attribute])*
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $row {
            $($(#[$option])* #[serde(rename = $key)] $field: $type,)+
        }

        impl $crate::rows::Stored for $domain {
            type Row = $row;

            fn to_row(&self) -> $row {
                $row { $($field: $crate::rows::Stored::to_row(&self.$field),)+ }
            }

            fn from_row(row: $row) -> Self {
                Self {
                    $($field: $crate::rows::Stored::from_row(row.$field),)+
                    $($($unstored: $value,)+)?
                }
            }
        }
    };
}

/// Each line gives a stored tag and the variant that it stands for, with any fields.
macro_rules! row_enum {
    (
        $(#[$attribute:meta])*
        $row:ident for $domain:ident {
            $(
                $(#[$variant_option:meta])* $tag:literal => $variant:ident
                $(($($item:ident: $item_type:ty),+))?
                $({ $($(#[$option:meta])* $key:literal => $field:ident: $type:ty),+ $(,)? })?,
            )+
        }
    ) => {
        $(#[$attribute])*
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $row {
            $(
                $(#[$variant_option])* #[serde(rename = $tag)]
                $variant $(($($item_type),+))? $({ $($(#[$option])* #[serde(rename = $key)] $field: $type),+ })?,
            )+
        }

        impl $crate::rows::Stored for $domain {
            type Row = $row;

            fn to_row(&self) -> $row {
                match self {
                    $(Self::$variant $(($($item),+))? $({ $($field),+ })? => $row::$variant
                        $(($($crate::rows::Stored::to_row($item)),+))?
                        $({ $($field: $crate::rows::Stored::to_row($field)),+ })?,)+
                }
            }

            fn from_row(row: $row) -> Self {
                match row {
                    $($row::$variant $(($($item),+))? $({ $($field),+ })? => Self::$variant
                        $(($($crate::rows::Stored::from_row($item)),+))?
                        $({ $($field: $crate::rows::Stored::from_row($field)),+ })?,)+
                }
            }
        }
    };
}

/// These types are their own rows.
macro_rules! stored_as_is {
    ($($type:ty),+) => {
        $(impl $crate::rows::Stored for $type {
            type Row = Self;

            fn to_row(&self) -> Self {
                Clone::clone(self)
            }

            fn from_row(row: Self) -> Self {
                row
            }
        })+
    };
}

stored_as_is!(bool, char, u8, u32, u64, usize, i64, f64, String, BTreeSet<String>);

impl<T: Stored> Stored for Option<T> {
    type Row = Option<T::Row>;

    fn to_row(&self) -> Self::Row {
        self.as_ref().map(T::to_row)
    }

    fn from_row(row: Self::Row) -> Self {
        row.map(T::from_row)
    }
}

impl<T: Stored> Stored for Box<T> {
    type Row = Box<T::Row>;

    fn to_row(&self) -> Self::Row {
        Box::new(T::to_row(self))
    }

    fn from_row(row: Self::Row) -> Self {
        Box::new(T::from_row(*row))
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Row = Vec<T::Row>;

    fn to_row(&self) -> Self::Row {
        self.iter().map(T::to_row).collect()
    }

    fn from_row(row: Self::Row) -> Self {
        row.into_iter().map(T::from_row).collect()
    }
}

impl<T: Stored> Stored for BTreeMap<String, T> {
    type Row = BTreeMap<String, T::Row>;

    fn to_row(&self) -> Self::Row {
        self.iter().map(|(key, value)| (key.clone(), value.to_row())).collect()
    }

    fn from_row(row: Self::Row) -> Self {
        row.into_iter().map(|(key, value)| (key, T::from_row(value))).collect()
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    type Row = (A::Row, B::Row);

    fn to_row(&self) -> Self::Row {
        (self.0.to_row(), self.1.to_row())
    }

    fn from_row(row: Self::Row) -> Self {
        (A::from_row(row.0), B::from_row(row.1))
    }
}
