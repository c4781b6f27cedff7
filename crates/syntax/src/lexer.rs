//! Text to the tokens of one chunk.
//!
//! The lexer decides where logical lines and the chunk end. It never looks past the first two
//! lines of code after the chunk, which is what lets an edit reparse only the chunks next to it.

use crate::SyntaxKind::{self, *};

#[derive(Clone, Copy)]
pub(crate) struct Lexeme {
    pub(crate) kind: SyntaxKind,
    pub(crate) start: u32,
}

/// A line's indentation, measured twice: Python requires that both measures order lines alike.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Indent {
    /// With tab stops every eight columns.
    pub(crate) width: u32,
    pub(crate) characters: u32,
}

/// The indentation of the line whose first token is `tokens[index]`.
pub(crate) fn indent_of(text: &str, tokens: &[Lexeme], index: usize) -> Indent {
    let leading = tokens[..index].iter().rev();
    let leading = leading.take_while(|token| matches!(token.kind, Whitespace | Continuation));
    let start = leading.last().unwrap_or(&tokens[index]).start as usize;
    let indent = measure(&text[start..]);
    if indent.width == 0 && start > 0 && opens_definition(text) {
        return stray_indent(text, &tokens[..index], start).unwrap_or(indent);
    }
    indent
}

pub(crate) fn opens_definition(chunk: &str) -> bool {
    let chunk = chunk.trim_start_matches(BYTE_ORDER_MARK);
    ["def ", "class ", "@"]
        .iter()
        .any(|start| chunk.starts_with(start))
}

/// The indentation that the line at `start` must have lost, if the definition `above` it is wrong without it.
fn stray_indent(text: &str, above: &[Lexeme], start: usize) -> Option<Indent> {
    let word = text[start..]
        .split(|c| !unicode_ident::is_xid_continue(c))
        .next()?;
    let kind = SyntaxKind::of_word(word)
        .filter(|kind| matches!(kind, Ident | ReturnKw | WhileKw | IfKw))?;
    let lines = text[start..]
        .split(['\n', '\r'])
        .filter_map(|line| line.split('#').next());
    let mut lines = lines
        .map(str::trim_ascii_end)
        .filter(|line| !line.is_empty());
    let line = lines.next()?;
    let is_plain = line.matches(['(', '[', '{']).count() == line.matches([')', ']', '}']).count()
        && line.ends_with(':') == matches!(kind, WhileKw | IfKw)
        && !line.contains(['"', '\'', '\\'])
        && !line.contains("_diff(");
    if !is_plain {
        return None;
    }
    let next = lines
        .next()
        .filter(|next| !next.contains('\\'))
        .map(measure)
        .unwrap_or_default();
    let last = above.iter().rposition(|token| token.kind > Newline)?;
    let first = above[..last]
        .iter()
        .rposition(|token| token.kind == Newline)
        .map_or(0, |end| end + 1);
    let first = first
        + above[first..]
            .iter()
            .position(|token| token.kind > Newline)?;
    let previous = measure(&text[above[first.saturating_sub(1)].start as usize..]);
    let opens_block = above[last].kind == Colon;
    let body = || {
        let mut lines = text[..start]
            .split(['\n', '\r'])
            .skip_while(|line| !line.trim_end().ends_with(':'))
            .skip(1);
        lines
            .find(|line| !line.trim().is_empty() && !line.trim().starts_with('#'))
            .map(measure)
    };
    let lacks_return =
        || above[first].kind != ReturnKw && above.iter().any(|token| token.kind == Arrow);
    let indent = match kind {
        WhileKw | IfKw if opens_block || lacks_return() => {
            let step = body()?;
            Indent {
                width: next.width.checked_sub(step.width)?,
                characters: next.characters.checked_sub(step.characters)?,
            }
        }
        WhileKw | IfKw => return None,
        _ if opens_block && next.width <= previous.width => Indent {
            width: previous.width + 1,
            characters: previous.characters + 1,
        },
        ReturnKw if next.width == 0 && lacks_return() => body()?,
        _ => next,
    };
    (indent.width > 0).then_some(indent)
}

fn measure(line: &str) -> Indent {
    let spaces = line.bytes().take_while(|&byte| byte == b' ').count();
    let mut indent = Indent {
        width: spaces as u32,
        characters: spaces as u32,
    };
    for character in line[spaces..].chars() {
        indent.width = match character {
            ' ' => indent.width + 1,
            '\t' => (indent.width / 8 + 1) * 8,
            '\x0c' | BYTE_ORDER_MARK => 0,
            // Such a space is an error of its own, and leaves the line in its block.
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => indent.width + 1,
            _ => break,
        };
        indent.characters = if indent.width == 0 {
            0
        } else {
            indent.characters + 1
        };
    }
    indent
}

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Fills `tokens` with the first chunk of `text`. The last token is an `Eof` at the chunk's end.
pub(crate) fn lex_chunk(text: &str, tokens: &mut Vec<Lexeme>) {
    tokens.clear();
    let mut lexer = Lexer {
        text,
        position: 0,
        read_to_end: false,
    };
    let mut open_brackets = Vec::new();
    // Token indices: the start of the physical line, and the first code of the logical line.
    let (mut line_start, mut statement_start) = (0, None);
    let (mut line_has_code, mut in_statement) = (false, false);
    while lexer.position < text.len() {
        let (start, is_last_chunk) = (lexer.position as u32, lexer.read_to_end);
        let kind = lexer.token(tokens.len() == line_start);
        let index = tokens.len();
        tokens.push(Lexeme { kind, start });
        if kind == LineBreak {
            if in_statement && open_brackets.is_empty() {
                tokens[index].kind = Newline;
                in_statement = false;
            }
            (line_start, line_has_code) = (index + 1, false);
        }
        if kind.is_trivia() {
            continue;
        }
        if !line_has_code && in_statement && only_starts_statements(kind) {
            statement_start = statement_start
                .map(|first| end_unclosed_lines(text, &mut tokens[..index], first, &open_brackets));
            open_brackets.clear();
            in_statement = false;
        }
        line_has_code = true;
        if !in_statement {
            let decorated = statement_start.is_some_and(|first: usize| tokens[first].kind == At);
            let attached = decorated || kind.continues_statement() || is_last_chunk;
            if line_start > 0 && !attached && indent_of(text, tokens, index).width == 0 {
                tokens.truncate(line_start + 1);
                tokens[line_start].kind = Eof;
                return;
            }
            (statement_start, in_statement) = (Some(index), true);
        }
        if kind.opens_bracket() {
            open_brackets.push(index);
        } else if kind.closes_bracket() {
            open_brackets.pop();
        }
    }
    if let Some(first) = statement_start.filter(|_| !open_brackets.is_empty()) {
        end_unclosed_lines(text, tokens, first, &open_brackets);
    }
    tokens.push(Lexeme {
        kind: Eof,
        start: text.len() as u32,
    });
}

/// Whether a line that starts with this token proves that the brackets before it were left open.
fn only_starts_statements(kind: SyntaxKind) -> bool {
    matches!(
        kind,
        DefKw
            | ClassKw
            | ReturnKw
            | WhileKw
            | PassKw
            | BreakKw
            | ContinueKw
            | ImportKw
            | DelKw
            | GlobalKw
            | NonlocalKw
            | AssertKw
            | RaiseKw
            | TryKw
            | WithKw
            | ElifKw
            | ExceptKw
            | FinallyKw
    )
}

/// Splits the tokens from `first` on, which the `unclosed` brackets ran together, into the logical
/// lines that their indentation suggests. Returns the first token of the last such line.
fn end_unclosed_lines(
    text: &str,
    tokens: &mut [Lexeme],
    first: usize,
    unclosed: &[usize],
) -> usize {
    let (mut line, mut indent) = (first, indent_of(text, tokens, first).width);
    let mut unclosed = unclosed.iter().copied().peekable();
    let (mut depth, mut dangling) = (0u32, false);
    let (mut previous, mut line_break) = (Eof, None);
    for index in first..tokens.len() {
        let kind = tokens[index].kind;
        if kind == LineBreak {
            line_break = line_break.or(Some(index));
        }
        if kind.is_trivia() {
            continue;
        }
        if let Some(line_end) = line_break.take().filter(|_| depth == 0) {
            let width = indent_of(text, tokens, index).width;
            if !dangling || previous == Colon || width <= indent {
                tokens[line_end].kind = Newline;
                (line, indent, dangling) = (index, width, false);
            }
        }
        if unclosed.next_if_eq(&index).is_some() {
            dangling = true;
        } else if kind.opens_bracket() {
            depth += 1;
        } else if kind.closes_bracket() {
            depth = depth.saturating_sub(1);
        }
        previous = kind;
    }
    if let Some(line_end) = line_break {
        tokens[line_end].kind = Newline;
    }
    line
}

static IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

struct Lexer<'t> {
    text: &'t str,
    position: usize,
    /// Whether a token depended on all the remaining text, so that the chunk must hold all of it.
    read_to_end: bool,
}

impl Lexer<'_> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.position + ahead).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek(0) == Some(byte);
        self.position += usize::from(found);
        found
    }

    fn eat_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.position..];
        self.position += rest
            .iter()
            .position(|&byte| !wanted(byte))
            .unwrap_or(rest.len());
    }

    fn eat_char(&mut self, wanted: impl Fn(char) -> bool) -> bool {
        let next = self.text[self.position..]
            .chars()
            .next()
            .filter(|&next| wanted(next));
        self.position += next.map_or(0, char::len_utf8);
        next.is_some()
    }

    fn eat_line_break(&mut self) -> bool {
        self.eat(b'\r') | self.eat(b'\n')
    }

    fn token(&mut self, at_line_start: bool) -> SyntaxKind {
        let start = self.position;
        match self.text.as_bytes()[start] {
            b' ' | b'\t' | b'\x0c' => self.whitespace(),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(start),
            b'\n' | b'\r' => {
                self.eat_line_break();
                LineBreak
            }
            b'#' => {
                self.eat_while(|byte| !matches!(byte, b'\n' | b'\r'));
                Comment
            }
            b'0'..=b'9' => self.number(),
            b'.' if self.peek(1).is_some_and(|byte| byte.is_ascii_digit()) => self.number(),
            quote @ (b'"' | b'\'') => self.string(quote, false),
            byte @ ..0x80 => self.punctuation(byte),
            _ if at_line_start && self.eat_char(|c| c == BYTE_ORDER_MARK) => self.whitespace(),
            _ if self.eat_char(unicode_ident::is_xid_start) => self.word(start),
            _ => {
                self.eat_char(|_| true);
                Unknown
            }
        }
    }

    fn whitespace(&mut self) -> SyntaxKind {
        self.eat_while(|byte| matches!(byte, b' ' | b'\t' | b'\x0c'));
        Whitespace
    }

    fn eat_word(&mut self) {
        loop {
            self.eat_while(|byte| IS_IN_WORD[usize::from(byte)]);
            if self.peek(0) < Some(0x80) || !self.eat_char(unicode_ident::is_xid_continue) {
                return;
            }
        }
    }

    fn word(&mut self, start: usize) -> SyntaxKind {
        self.eat_word();
        let word = &self.text[start..self.position];
        if let Some(quote @ (b'"' | b'\'')) = self.peek(0) {
            match word.to_ascii_lowercase().as_str() {
                "r" | "u" | "b" | "br" | "rb" => return self.string(quote, false),
                "f" | "fr" | "rf" => return self.string(quote, true),
                _ => {}
            }
        }
        SyntaxKind::keyword(word).unwrap_or(Ident)
    }

    /// Eats digits, each of which may follow one underscore.
    fn eat_digits(&mut self, radix: u32) -> bool {
        let start = self.position;
        loop {
            let underscore = usize::from(self.peek(0) == Some(b'_'));
            if !self
                .peek(underscore)
                .is_some_and(|byte| char::from(byte).is_digit(radix))
            {
                return self.position > start;
            }
            self.position += underscore + 1;
        }
    }

    fn number(&mut self) -> SyntaxKind {
        let radix = match (
            self.peek(0),
            self.peek(1).map(|byte| byte.to_ascii_lowercase()),
        ) {
            (Some(b'0'), Some(b'x')) => 16,
            (Some(b'0'), Some(b'o')) => 8,
            (Some(b'0'), Some(b'b')) => 2,
            _ => 10,
        };
        let kind = if radix == 10 {
            self.decimal()
        } else {
            self.position += 2;
            if self.eat_digits(radix) {
                Int
            } else {
                BadNumber
            }
        };
        let end = self.position;
        self.eat_word();
        match &self.text[end..self.position] {
            "" => kind,
            // Python lets these keywords touch a number.
            "and" | "or" | "if" | "else" | "for" | "in" | "is" | "not" => {
                self.position = end;
                kind
            }
            _ => BadNumber,
        }
    }

    fn decimal(&mut self) -> SyntaxKind {
        let start = self.position;
        self.eat_digits(10);
        let whole = &self.text[start..self.position];
        let leading_zero = whole.starts_with('0') && whole.contains(|c| !matches!(c, '0' | '_'));
        let mut kind = if leading_zero { BadNumber } else { Int };
        if self.eat(b'.') {
            kind = Float;
            if self.peek(0) != Some(b'_') {
                self.eat_digits(10);
            }
        }
        if matches!(self.peek(0), Some(b'e' | b'E')) {
            let digits = 1 + usize::from(matches!(self.peek(1), Some(b'+' | b'-')));
            if self.peek(digits).is_some_and(|byte| byte.is_ascii_digit()) {
                self.position += digits;
                self.eat_digits(10);
                kind = Float;
            }
        }
        if self.eat(b'j') || self.eat(b'J') {
            Imaginary
        } else {
            kind
        }
    }

    fn string(&mut self, quote: u8, formatted: bool) -> SyntaxKind {
        let start = self.position;
        let triple = self.peek(1) == Some(quote) && self.peek(2) == Some(quote);
        let delimiter = &[quote; 3][..if triple { 3 } else { 1 }];
        self.position += delimiter.len();
        // Inside the braces of an f-string, a quote belongs to a nested string.
        let mut braces = 0u32;
        while let Some(byte) = self.peek(0) {
            let rest = &self.text.as_bytes()[self.position..];
            if byte == quote && braces == 0 && rest.starts_with(delimiter) {
                self.position += delimiter.len();
                return Str;
            }
            if !triple && matches!(byte, b'\n' | b'\r') {
                return BadStr;
            }
            self.position += 1;
            match byte {
                b'\\' => _ = self.eat_line_break() || self.eat(quote) || self.eat(b'\\'),
                b'{' if formatted && !triple && (braces > 0 || !self.eat(b'{')) => braces += 1,
                b'}' => braces = braces.saturating_sub(1),
                _ => {}
            }
        }
        if triple {
            // Give the definitions below back to the file, so that their callers still find them.
            self.read_to_end = true;
            let rest = &self.text[start..];
            let next = ["\ndef ", "\nclass ", "\n@"]
                .iter()
                .filter_map(|line| rest.find(line))
                .min();
            self.position = start + next.unwrap_or(rest.len());
            self.position -= usize::from(self.text[..self.position].ends_with('\r'));
        }
        BadStr
    }

    fn punctuation(&mut self, byte: u8) -> SyntaxKind {
        self.position += 1;
        let operator = match byte {
            b'+' => Plus,
            b'-' if self.eat(b'>') => return Arrow,
            b'-' => Minus,
            b'*' if self.eat(b'*') => StarStar,
            b'*' => Star,
            b'/' if self.eat(b'/') => SlashSlash,
            b'/' => Slash,
            b'%' => Percent,
            b'@' => At,
            b'&' | b'|' if self.eat(byte) => return Unknown,
            b'&' => Amp,
            b'|' => Pipe,
            b'^' => Caret,
            b'<' if self.eat(b'<') => Shl,
            b'>' if self.eat(b'>') => Shr,
            _ => return self.delimiter_or_comparison(byte),
        };
        if self.eat(b'=') {
            AugmentedEq
        } else {
            operator
        }
    }

    fn delimiter_or_comparison(&mut self, byte: u8) -> SyntaxKind {
        match byte {
            b'(' => LParen,
            b')' => RParen,
            b'[' => LBracket,
            b']' => RBracket,
            b'{' => LBrace,
            b'}' => RBrace,
            b',' => Comma,
            b';' => Semicolon,
            b'~' => Tilde,
            b':' if self.eat(b'=') => Walrus,
            b':' => Colon,
            b'=' if self.eat(b'=') => EqEq,
            b'=' => Eq,
            b'<' if self.eat(b'=') => LtEq,
            b'<' => Lt,
            b'>' if self.eat(b'=') => GtEq,
            b'>' => Gt,
            b'!' if self.eat(b'=') => NotEq,
            b'.' if self.text[self.position..].starts_with("..") => {
                self.position += 2;
                Ellipsis
            }
            b'.' => Dot,
            b'\\' if self.eat_line_break() => Continuation,
            _ => Unknown,
        }
    }
}
