//! Whether a line fits a template, and the template that then covers both.
//!
//! The words that they share are lined up, and each stretch between two of them is judged alone.
//! A share of equal words would let a long prefix outweigh a short message.

use std::cmp::Reverse;

use super::names::{self, Introduction};
use super::template::{Template, Token, Value};
use super::tokens::is_space;
use super::words::WordClass;

/// How many words in a row may differ.
const MAX_SKIP: usize = 3;
/// This many shared words are needed for each word that varies with nothing to show that it is a
/// name.
const SHARED_WORDS_PER_GUESS: usize = 2;

pub struct Fit<'a> {
    stretches: Vec<Stretch<'a>>,
    shared_words: usize,
    changed_words: usize,
}

/// What the template and the line each have between two shared words.
struct Stretch<'a> {
    old: &'a [Token],
    new: &'a [Token],
    /// The word that ends it, or None after a name and at the line's end.
    shared: Option<&'a Token>,
}

/// How a name is told from the rest of the line.
#[derive(Clone, Copy, PartialEq)]
enum Names {
    ByTheirWords,
    ByTheirPlace,
}

pub fn fit<'a>(template: &'a Template, line: &'a Template) -> Option<Fit<'a>> {
    align(template, line, Names::ByTheirWords).or_else(|| {
        let mut words = line.0.iter().filter_map(Token::word);
        let may_have_name = words.any(|(word, _)| Introduction::by(word, None).is_some());
        may_have_name.then(|| align(template, line, Names::ByTheirPlace))?
    })
}

fn align<'a>(template: &'a Template, line: &'a Template, names: Names) -> Option<Fit<'a>> {
    let mut old = &template.0[..];
    let mut new = &line.0[..];
    let mut fit = Fit { stretches: Vec::new(), shared_words: 0, changed_words: 0 };
    let mut last_shared = None;
    let mut guesses = 0;
    let both_are_cut = [old, new].iter().all(|tokens| tokens.last() == Some(&Token::Rest));
    loop {
        if both_are_cut && [old, new].iter().any(|tokens| words(tokens).next().is_none()) {
            fit.stretches.push(Stretch { old: &[Token::Rest], new: &[Token::Rest], shared: None });
            break;
        }
        let (old_end, new_end) = next_shared_word(old, new)?;
        let before = &old[..old_end];
        let now = &new[..new_end];
        let shared = old.get(old_end);
        guesses += guesses_needed(before, now)?;
        fit.changed_words += words(before).count() + words(now).count();
        fit.stretches.push(Stretch { old: before, new: now, shared });
        let Some((word, _)) = shared.and_then(Token::word) else { break };
        fit.shared_words += 1;
        old = &old[old_end + 1..];
        new = &new[new_end + 1..];
        let word_before = last_shared.replace(word);
        if names == Names::ByTheirPlace
            && let Some(introduction) = Introduction::by(word, word_before)
            && let Some(name) = differing_names(introduction, old, new)
        {
            guesses += 1;
            fit.changed_words += words(name.old).count() + words(name.new).count();
            old = &old[name.old.len()..];
            new = &new[name.new.len()..];
            fit.stretches.push(name);
        }
    }
    let shared_words = fit.shared_words;
    let has_support = shared_words > 0 || fit.changed_words == 0;
    (has_support && guesses * SHARED_WORDS_PER_GUESS <= shared_words).then_some(fit)
}

impl Fit<'_> {
    pub fn is_exact(&self) -> bool {
        self.changed_words == 0
    }

    pub fn distance(&self) -> impl Ord + use<> {
        (Reverse(self.shared_words), self.changed_words)
    }

    pub fn merged(&self) -> Template {
        let mut tokens = Vec::new();
        for &Stretch { old, new, shared } in &self.stretches {
            tokens.extend(covering(old, new));
            tokens.extend(shared.cloned());
        }
        Template(tokens)
    }
}

fn differing_names<'a>(
    introduction: Introduction,
    old: &'a [Token],
    new: &'a [Token],
) -> Option<Stretch<'a>> {
    let old = &old[..introduction.name_length(old)?];
    let new = &new[..introduction.name_length(new)?];
    let are_names = names::looks_like_one(old) || names::looks_like_one(new);
    (are_names && old != new).then_some(Stretch { old, new, shared: None })
}

fn words(tokens: &[Token]) -> impl Iterator<Item = WordClass> {
    tokens.iter().filter_map(|token| Some(token.word()?.1))
}

/// The position in each of the nearest word that both have. Their ends count as a shared word.
fn next_shared_word(old: &[Token], new: &[Token]) -> Option<(usize, usize)> {
    fn nth(tokens: &[Token], n: usize) -> Option<(usize, Option<&str>)> {
        let words =
            tokens.iter().enumerate().filter_map(|(at, token)| Some((at, Some(token.word()?.0))));
        words.chain([(tokens.len(), None)]).nth(n)
    }
    let skips = (0..=2 * MAX_SKIP).flat_map(|sum| (0..=sum).map(move |left| (left, sum - left)));
    skips.filter(|&(left, right)| left.max(right) <= MAX_SKIP).find_map(|(left, right)| {
        let (old_at, old_word) = nth(old, left)?;
        let (new_at, new_word) = nth(new, right)?;
        (old_word == new_word).then_some((old_at, new_at))
    })
}

/// None if the stretches say different things.
fn guesses_needed(old: &[Token], new: &[Token]) -> Option<usize> {
    Some(guesses_to_replace(old, new)?.max(guesses_to_replace(new, old)?))
}

fn guesses_to_replace(stretch: &[Token], other: &[Token]) -> Option<usize> {
    let count = |wanted| words(stretch).filter(|class| *class == wanted).count();
    let fixed = count(WordClass::Fixed);
    let unknown = count(WordClass::Unknown);
    let terms = |tokens: &[Token]| tokens.iter().filter(|token| token.is_term()).count();
    let is_name = |token: &Token| {
        matches!(
            token,
            Token::Value(Value::Name) | Token::Word(_, WordClass::Free | WordClass::Random)
        )
    };
    let is_open = |token: &Token| matches!(token, Token::Value(Value::Name | Value::Anything));
    let open = other.iter().filter(|token| is_open(token)).count();
    // Where names are known to stand, one may happen to be an ordinary word.
    let is_excused = |(token, other): (&Token, &Token)| {
        token.word().is_none() || is_name(token) || is_name(other)
    };
    match (fixed, unknown) {
        (0, 0) => Some(0),
        _ if stretch.len() == other.len() && stretch.iter().zip(other).all(is_excused) => Some(0),
        // A name may also have several words, as players' names do.
        _ if (1..=2).contains(&terms(other))
            && open == terms(other)
            && terms(stretch) <= MAX_SKIP
            && !names::is_more_than_one(stretch) =>
        {
            Some(1)
        }
        (0, 1) if terms(other) >= terms(stretch).min(2) => Some(1),
        _ => None,
    }
}

/// Keeps what they have in common at either end.
fn covering(old: &[Token], new: &[Token]) -> Vec<Token> {
    const ANYTHING: Token = Token::Value(Value::Anything);
    let common = |(old, new)| widened(old, new);
    if old.len() == new.len()
        && let Some(all) = old.iter().zip(new).map(common).collect()
    {
        return all;
    }
    let mut tokens: Vec<Token> = old.iter().zip(new).map_while(common).collect();
    let old = &old[tokens.len()..];
    let new = &new[tokens.len()..];
    let end: Vec<Token> = old.iter().rev().zip(new.iter().rev()).map_while(common).collect();
    tokens.push(ANYTHING);
    tokens.extend(end.into_iter().rev());
    tokens.dedup_by(|next, last| *next == ANYTHING && *last == ANYTHING);
    tokens
}

/// The narrowest token that matches whatever either does.
fn widened(old: &Token, new: &Token) -> Option<Token> {
    use Value::{Digits, Letters, Name, Numeric, Unspaced};
    let unspaced = |token: &Token| match token {
        Token::Word(..) => Some(Name),
        Token::Value(value @ (Digits | Numeric | Letters | Unspaced | Name)) => Some(*value),
        _ => None,
    };
    if old == new {
        return Some(old.clone());
    }
    if is_space(old) && is_space(new) {
        return Some(Token::Spaces);
    }
    Some(Token::Value(match (unspaced(old)?, unspaced(new)?) {
        (Digits | Numeric, Digits | Numeric) => Numeric,
        (Name, _) | (_, Name) => Name,
        _ => Unspaced,
    }))
}
