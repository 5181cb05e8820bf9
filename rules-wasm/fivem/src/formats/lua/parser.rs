//! The grammar, by recursive descent. Precedence does not bear on what is valid, so it has none.

use super::lexer::{Kind, Lexer, Token};
use super::{ExportCall, SyntaxError, Verdict};
use crate::formats::excerpt;
use crate::text::shorten;

/// Lua itself refuses 200 levels.
const MAX_DEPTH: u32 = 200;
const MAX_CALLS: usize = 16;

/// An error ends the parse with that verdict.
type Parsed<T = ()> = Result<T, Verdict>;

#[derive(PartialEq)]
enum Shape {
    Variable,
    Call,
    Value,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
    depth: u32,
    is_in_function: bool,
    /// The code at hand may not run as the script loads.
    is_conditional: bool,
    /// Earlier code may have returned, or have waited for another resource.
    is_guarded: bool,
    calls: Vec<ExportCall>,
}

pub fn check(bytes: &[u8]) -> Verdict {
    let mut parser = Parser {
        lexer: Lexer::new(bytes),
        token: Token { kind: Kind::End, text: b"", line: 1 },
        depth: 0,
        is_in_function: false,
        is_conditional: false,
        is_guarded: false,
        calls: Vec::new(),
    };
    match parser.chunk() {
        Ok(()) => Verdict::Valid(parser.calls),
        Err(verdict) => verdict,
    }
}

impl<'a> Parser<'a> {
    fn chunk(&mut self) -> Parsed {
        self.advance()?;
        self.block()?;
        if self.token.kind == Kind::End { Ok(()) } else { self.fail("<eof> expected") }
    }

    fn advance(&mut self) -> Parsed<Token<'a>> {
        let next = self.lexer.token().map_err(Verdict::Invalid)?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn peek(&self) -> Parsed<Token<'a>> {
        self.lexer.clone().token().map_err(Verdict::Invalid)
    }

    /// The token's text if it is a keyword or an operator, and otherwise nothing.
    fn mark(&self) -> &'a [u8] {
        if self.token.kind == Kind::Mark { self.token.text } else { b"" }
    }

    #[inline(always)]
    fn accept(&mut self, mark: &str) -> Parsed<bool> {
        let is_there = self.token.is(mark);
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    fn expect(&mut self, mark: &str) -> Parsed {
        if self.accept(mark)? { Ok(()) } else { self.fail(&format!("'{mark}' expected")) }
    }

    fn close(&mut self, mark: &str, opener: Token) -> Parsed {
        if self.token.is(mark) || opener.line == self.token.line {
            return self.expect(mark);
        }
        let opening = excerpt(opener.text);
        self.fail(&format!("'{mark}' expected (to close '{opening}' at line {})", opener.line))
    }

    fn name(&mut self) -> Parsed<Token<'a>> {
        if self.token.kind == Kind::Name { self.advance() } else { self.fail("<name> expected") }
    }

    fn fail<T>(&self, what: &str) -> Parsed<T> {
        let message = match self.token.kind {
            Kind::End => format!("{what} near <eof>"),
            _ => format!("{what} near '{}'", shorten(&excerpt(self.token.text), 40)),
        };
        Err(Verdict::Invalid(SyntaxError { line: self.token.line, message }))
    }

    /// Parses one level further in. What is conditional there is not so afterwards.
    fn nested(&mut self, parse: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_DEPTH {
            return Err(Verdict::TooDeep);
        }
        let was_conditional = self.is_conditional;
        self.depth += 1;
        parse(self)?;
        self.depth -= 1;
        self.is_conditional = was_conditional;
        Ok(())
    }

    fn ends_block(&self) -> bool {
        self.token.kind == Kind::End
            || matches!(self.mark(), b"end" | b"else" | b"elseif" | b"until")
    }

    fn block(&mut self) -> Parsed {
        while !self.ends_block() {
            if self.accept("return")? {
                if !self.ends_block() && !self.token.is(";") {
                    self.expressions()?;
                }
                self.is_guarded |= !self.is_in_function;
                self.accept(";")?;
                break;
            }
            self.nested(Self::statement)?;
        }
        Ok(())
    }

    fn statement(&mut self) -> Parsed {
        let opener = self.token;
        if opener.kind == Kind::Name && opener.text == b"defer" && self.starts_deferred_block()? {
            self.advance()?;
            self.is_conditional = true;
            self.block()?;
            return self.close("end", opener);
        }
        if opener.kind != Kind::Mark || opener.is("(") {
            return self.assignment_or_call();
        }
        let rest: fn(&mut Self, Token<'a>) -> Parsed = match opener.text {
            b";" | b"break" => |_, _| Ok(()),
            b"goto" => |parser, _| {
                parser.is_guarded |= !parser.is_in_function;
                parser.name().map(drop)
            },
            b"::" => |parser, _| parser.name().and_then(|_| parser.expect("::")),
            b"do" => |parser, opener| parser.block().and_then(|()| parser.close("end", opener)),
            b"if" => Self::branches,
            b"while" => |parser, opener| parser.expression().and_then(|()| parser.body(opener)),
            b"for" => Self::for_loop,
            b"repeat" => |parser, opener| {
                parser.block()?;
                parser.close("until", opener)?;
                parser.expression()
            },
            b"function" => Self::named_function,
            b"local" => |parser, _| parser.local(),
            _ => return self.fail("unexpected symbol"),
        };
        self.advance()?;
        rest(self, opener)
    }

    /// `defer` is a keyword in some builds, and a function in others.
    fn starts_deferred_block(&self) -> Parsed<bool> {
        let next = self.peek()?;
        Ok(next.kind == Kind::Name || (next.text.first().is_some_and(u8::is_ascii_alphabetic)))
    }

    fn branches(&mut self, opener: Token<'a>) -> Parsed {
        loop {
            self.expression()?;
            self.is_conditional = true;
            self.expect("then")?;
            self.block()?;
            if !self.accept("elseif")? {
                break;
            }
        }
        if self.accept("else")? {
            self.block()?;
        }
        self.close("end", opener)
    }

    fn for_loop(&mut self, opener: Token<'a>) -> Parsed {
        self.name()?;
        if !self.accept("=")? {
            while self.accept(",")? {
                self.name()?;
            }
            self.expect("in")?;
        }
        self.expressions()?;
        self.body(opener)
    }

    fn body(&mut self, opener: Token<'a>) -> Parsed {
        self.is_conditional = true;
        self.expect("do")?;
        self.block()?;
        self.close("end", opener)
    }

    fn named_function(&mut self, opener: Token<'a>) -> Parsed {
        self.name()?;
        while self.accept(".")? {
            self.name()?;
        }
        if self.accept(":")? {
            self.name()?;
        }
        self.function(opener)
    }

    fn function(&mut self, opener: Token<'a>) -> Parsed {
        self.expect("(")?;
        if !self.token.is(")") {
            while !self.accept("...")? {
                self.name()?;
                if !self.accept(",")? {
                    break;
                }
            }
        }
        self.expect(")")?;
        let was_in_function = std::mem::replace(&mut self.is_in_function, true);
        self.block()?;
        self.is_in_function = was_in_function;
        self.close("end", opener)
    }

    fn local(&mut self) -> Parsed {
        let opener = self.token;
        if self.accept("function")? {
            self.name()?;
            return self.function(opener);
        }
        loop {
            let name = self.name()?;
            self.is_guarded |= name.text == b"exports" && !self.is_in_function;
            if self.accept("<")? {
                self.name()?;
                self.expect(">")?;
            }
            if !self.accept(",")? {
                break;
            }
        }
        if self.accept("=")? || self.accept("in")? { self.expressions() } else { Ok(()) }
    }

    fn assignment_or_call(&mut self) -> Parsed {
        let mut shape = self.suffixed()?;
        if shape == Shape::Call {
            return Ok(());
        }
        while shape == Shape::Variable && self.accept(",")? {
            shape = self.suffixed()?;
        }
        let assigns = match self.mark() {
            b"==" | b"~=" | b"<=" | b">=" => false,
            mark => mark == b"in" || mark.ends_with(b"="),
        };
        if shape != Shape::Variable || !assigns {
            return self.fail("syntax error");
        }
        self.advance()?;
        self.expressions()
    }

    fn expressions(&mut self) -> Parsed {
        self.expression()?;
        while self.accept(",")? {
            self.expression()?;
        }
        Ok(())
    }

    fn expression(&mut self) -> Parsed {
        self.nested(Self::operations)
    }

    fn operations(&mut self) -> Parsed {
        loop {
            while matches!(self.mark(), b"not" | b"-" | b"#" | b"~") {
                self.advance()?;
            }
            self.operand()?;
            match self.mark() {
                b"and" | b"or" => self.is_conditional = true,
                b"+" | b"-" | b"*" | b"/" | b"//" | b"%" | b"^" | b".." => {}
                b"==" | b"~=" | b"<" | b"<=" | b">" | b">=" => {}
                b"&" | b"|" | b"~" | b"<<" | b">>" => {}
                _ => return Ok(()),
            }
            self.advance()?;
        }
    }

    fn operand(&mut self) -> Parsed {
        let is_literal = matches!(self.token.kind, Kind::Number | Kind::Text | Kind::Hash);
        match self.mark() {
            b"{" => self.table(),
            b"function" => self.advance().and_then(|opener| self.function(opener)),
            b"nil" | b"true" | b"false" | b"..." => self.advance().map(drop),
            _ if is_literal => self.advance().map(drop),
            _ => self.suffixed().map(drop),
        }
    }

    fn table(&mut self) -> Parsed {
        let opener = self.advance()?;
        while !self.token.is("}") {
            if self.accept(".")? {
                self.name()?;
                if self.accept("=")? {
                    self.expression()?;
                }
            } else {
                if self.accept("[")? {
                    self.expression()?;
                    self.expect("]")?;
                    self.expect("=")?;
                } else if self.token.kind == Kind::Name && self.peek()?.is("=") {
                    self.advance()?;
                    self.advance()?;
                }
                self.expression()?;
            }
            if !self.accept(",")? && !self.accept(";")? {
                break;
            }
        }
        self.close("}", opener)
    }

    fn suffixed(&mut self) -> Parsed<Shape> {
        let opener = self.token;
        let mut shape = Shape::Variable;
        if opener.kind == Kind::Name {
            match opener.text {
                b"exports" => self.note_export(),
                b"GetResourceState" | b"StartResource" | b"Wait" | b"ExecuteCommand" => {
                    self.is_guarded |= !self.is_in_function;
                }
                _ => {}
            }
            self.advance()?;
        } else if self.accept("(")? {
            self.expression()?;
            self.close(")", opener)?;
            shape = Shape::Value;
        } else {
            return self.fail("unexpected symbol");
        }
        loop {
            let is_safe = self.accept("?")?;
            shape = if self.accept(".")? {
                self.name()?;
                Shape::Variable
            } else if self.accept("[")? {
                self.expression()?;
                self.expect("]")?;
                Shape::Variable
            } else if self.accept(":")? {
                self.name()?;
                self.accept("?")?;
                if !self.arguments()? {
                    return self.fail("function arguments expected");
                }
                Shape::Call
            } else if self.arguments()? {
                Shape::Call
            } else if is_safe {
                return self.fail("unexpected symbol");
            } else {
                return Ok(shape);
            };
        }
    }

    /// False if no arguments start here.
    fn arguments(&mut self) -> Parsed<bool> {
        let opener = self.token;
        if matches!(opener.kind, Kind::Text | Kind::Hash) {
            self.advance()?;
        } else if opener.is("{") {
            self.table()?;
        } else if self.accept("(")? {
            if !self.token.is(")") {
                self.expressions()?;
            }
            self.close(")", opener)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Looks ahead from the name `exports`. Naming an export fails as calling it does.
    fn note_export(&mut self) {
        let may_not_run = self.is_in_function || self.is_conditional || self.is_guarded;
        if may_not_run || self.calls.len() == MAX_CALLS {
            return;
        }
        let mut lexer = self.lexer.clone();
        let ahead: Vec<Token> = std::iter::from_fn(|| lexer.token().ok()).take(5).collect();
        let (resource, rest) = match &ahead[..] {
            [dot, name, rest @ ..] if dot.is(".") && name.kind == Kind::Name => {
                (excerpt(name.text), rest)
            }
            [open, name, close, rest @ ..]
                if open.is("[") && name.kind == Kind::Text && close.is("]") =>
            {
                (excerpt(name.string().as_bytes()), rest)
            }
            _ => return,
        };
        if let [mark, export, ..] = rest
            && (mark.is(":") || mark.is("."))
            && export.kind == Kind::Name
            && self.calls.iter().all(|call| call.resource != resource)
        {
            self.calls.push(ExportCall { resource, export: excerpt(export.text), line: mark.line });
        }
    }
}
