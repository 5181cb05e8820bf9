//! Edits TOML in place, whether its tables have headers, are inline or have dotted keys.

use picket_config::literal;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::lists::{self, text_of};

/// The position of the tables that go at the file's end. Without one, a new target could land
/// among the last target's tables, and take those after it for its own.
const END: isize = isize::MAX;

/// The way from the top of the file to a table or a value.
#[derive(Clone, Default)]
pub struct Place(Vec<Step>);

#[derive(Clone)]
enum Step {
    Key(String),
    Nth(usize),
}

pub struct Editor {
    pub document: DocumentMut,
    /// Comments whose table or key was removed, each with the position of the table that they follow.
    orphans: Vec<(isize, String)>,
}

/// No part of it is taken for a variable.
pub fn typed(text: &str) -> Value {
    literal(text).into()
}

impl Place {
    pub fn of(key: &str) -> Self {
        Self::default().key(key)
    }

    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[Step::Key(key.to_owned())]].concat())
    }

    pub fn keys(&self, dotted: &str) -> Self {
        dotted.split('.').fold(self.clone(), |place, key| place.key(key))
    }

    pub fn nth(&self, index: usize) -> Self {
        Self([&self.0[..], &[Step::Nth(index)]].concat())
    }

    pub fn find<'a>(&self, top: &'a Item) -> Option<&'a Item> {
        self.0.iter().try_fold(top, |item, step| match step {
            Step::Key(key) => item.get(key),
            Step::Nth(index) => item.get(index),
        })
    }
}

impl Editor {
    pub fn new(document: DocumentMut) -> Self {
        Self { document, orphans: Vec::new() }
    }

    pub fn get(&self, place: &Place) -> Option<&Item> {
        place.find(self.document.as_item())
    }

    /// The comments around a value that was there stay.
    pub fn set(&mut self, place: &Place, value: impl Into<Value>) {
        let mut value = value.into();
        let Some((Step::Key(key), above)) = place.0.split_last() else { return };
        let table = self.make(above).as_table_like_mut().expect("the loader took it as a table");
        if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        } else {
            table.insert(key, value.into());
        }
    }

    /// The list at this place, which is made if it is missing.
    pub fn list(&mut self, place: &Place) -> &mut Array {
        if self.get(place).is_none() {
            self.set(place, Array::new());
        }
        self.make(&place.0).as_array_mut().expect("the loader took it as a list")
    }

    /// Adds a table to those that repeat under this key, and gives its place.
    pub fn append(&mut self, place: &Place) -> Place {
        let Some((Step::Key(key), above)) = place.0.split_last() else { return place.clone() };
        let parent = self.make(above);
        let none = if parent.is_inline_table() {
            Item::Value(Array::new().into())
        } else {
            Item::ArrayOfTables(ArrayOfTables::new())
        };
        let parent = parent.as_table_like_mut().expect("the loader took it as a table");
        let count = match parent.entry(key).or_insert(none) {
            Item::ArrayOfTables(tables) => {
                let mut table = Table::new();
                table.set_position(above.is_empty().then_some(END));
                tables.push(table);
                tables.len()
            }
            inline => {
                let tables = inline.as_array_mut().expect("the loader took it as a list");
                lists::push(tables, InlineTable::new().into());
                tables.len()
            }
        };
        place.nth(count - 1)
    }

    /// What is not there is left alone.
    pub fn remove(&mut self, place: &Place) {
        let Some((last, above)) = place.0.split_last().filter(|_| self.get(place).is_some()) else {
            return;
        };
        let (header, lines) = self.lines_around(above);
        let removed = match (last, self.make(above)) {
            (Step::Key(key), table) => {
                table.as_table_like_mut().and_then(|table| table.remove(key))
            }
            (Step::Nth(index), Item::ArrayOfTables(tables)) => Some(tables.remove(*index).into()),
            (Step::Nth(index), list) => {
                list.as_array_mut().map(|list| lists::remove(list, *index).into())
            }
        };
        self.keep_comments(header, lines);
        for_each_header(&mut removed.unwrap_or_default(), &mut |table| {
            let above = comments_above(table);
            let apart = above.rfind("\n\n").map_or("", |end| &above[..=end]);
            if let Some(position) = table.position().filter(|_| apart.contains('#')) {
                self.orphans.push((position, apart.to_owned()));
            }
        });
    }

    pub fn into_text(mut self) -> String {
        // The file's last comments are about what is above them, so new tables come after them.
        let trailing = self.document.trailing().as_str().unwrap_or_default().to_owned();
        self.orphans.push((END - 1, trailing));
        self.orphans.sort_by_key(|(position, _)| std::cmp::Reverse(*position));
        let mut trailing = String::new();
        for (position, comments) in self.orphans.iter().filter(|(_, text)| !text.is_empty()) {
            let mut later = Vec::new();
            for_each_header(self.document.as_item_mut(), &mut |table| {
                later.extend(table.position().filter(|other| other > position));
            });
            let mut next = later.into_iter().min();
            if next.is_none() {
                trailing.insert_str(0, comments);
            }
            for_each_header(self.document.as_item_mut(), &mut |table| {
                if next.take_if(|next| table.position() == Some(*next)).is_some() {
                    let joined = format!("{comments}{}", comments_above(table));
                    table.decor_mut().set_prefix(joined);
                }
            });
        }
        self.document.set_trailing(trailing);
        self.document.to_string()
    }

    /// The nearest table on the way that has a header, and the keys of each of its lines, with
    /// what stands above that line.
    fn lines_around<'a>(&self, steps: &'a [Step]) -> (&'a [Step], Vec<(Place, String)>) {
        let with_header = |length| {
            let table = self.get(&Place(steps[..length].to_vec()))?.as_table()?;
            (!table.is_dotted()).then_some((&steps[..length], table))
        };
        let found = (0..=steps.len()).rev().find_map(with_header);
        let (header, table) = found.expect("the top of the file is such a table");
        let lines = table.get_values().into_iter().map(|(keys, _)| {
            let place = keys.iter().fold(Place(header.to_vec()), |place, key| place.key(key));
            (place, text_of(keys.last().and_then(|key| key.leaf_decor().prefix())))
        });
        (header, lines.collect())
    }

    /// The comments above the lines that have gone move down to the next that is left.
    fn keep_comments(&mut self, header: &[Step], lines: Vec<(Place, String)>) {
        let mut loose = String::new();
        for (place, above) in lines {
            if self.get(&place).is_none() {
                let comments = above.rfind('\n').map_or("", |end| &above[..=end]);
                loose.extend(comments.contains('#').then_some(comments));
            } else if !loose.is_empty()
                && let Some((Step::Key(key), steps)) = place.0.split_last()
                && let Some(table) = self.make(steps).as_table_like_mut()
                && let Some(mut key) = table.key_mut(key)
            {
                key.leaf_decor_mut().set_prefix(std::mem::take(&mut loose) + &above);
            }
        }
        let position = self.make(header).as_table().and_then(Table::position);
        self.orphans.push((position.unwrap_or(isize::MIN), loose));
    }

    /// Makes the tables on the way that are missing.
    fn make(&mut self, steps: &[Step]) -> &mut Item {
        let mut item = self.document.as_item_mut();
        let mut is_at_end = false;
        for (depth, step) in steps.iter().enumerate() {
            let key = match step {
                Step::Key(key) => key,
                Step::Nth(index) => {
                    item = item.get_mut(index).expect("places are taken from this document");
                    continue;
                }
            };
            is_at_end |= depth == 0 && item.get(key).is_none();
            let new = item.as_table().map_or(Item::Value(InlineTable::new().into()), |parent| {
                let mut table = Table::new();
                table.set_implicit(true);
                table.set_dotted(parent.is_dotted());
                table.set_position(is_at_end.then_some(END));
                table.into()
            });
            let table = item.as_table_like_mut().expect("the loader took it as a table");
            item = table.entry(key).or_insert(new);
        }
        item
    }
}

fn comments_above(table: &Table) -> String {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or("\n").to_owned()
}

/// Visits each table that is written with a header.
fn for_each_header(item: &mut Item, visit: &mut dyn FnMut(&mut Table)) {
    let tables: Vec<&mut Table> = match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
        _ => Vec::new(),
    };
    for table in tables {
        let is_only_implied = table.is_implicit() && table.get_values().is_empty();
        if !table.is_dotted() && !is_only_implied {
            visit(table);
        }
        for (_, inner) in table.iter_mut() {
            for_each_header(inner, visit);
        }
    }
}
