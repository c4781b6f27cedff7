//! Text to IR.

use std::str::FromStr;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::NAMED;
use crate::{
    Block, Builder, Derivative, FuncId, Module, Op, Operator, Position, Role, Rules, Scalar,
    ScalarType, Text, Type, Value, Var, verify,
};

/// Reads and verifies a module. `#` starts a comment, and `;` ends a line.
pub fn parse(text: &str) -> Result<Module, String> {
    let mut parser = Parser {
        tokens: tokens(text).into_iter().rev().collect(),
        module: Module::new(vec!["text".into()]),
        builder: Builder::default(),
        names: FxHashMap::default(),
        unique: Vec::new(),
        dense: Vec::new(),
    };
    while parser.skip_blank_lines() != END {
        parser.function()?;
    }
    Ok(parser.module)
}

const END: &str = "the end";

fn tokens(text: &str) -> Vec<&str> {
    let is_mark = |c: char| "(){}[],:=;@".contains(c);
    let mut tokens = Vec::new();
    for line in text.lines() {
        let mut rest = line.trim_start();
        while !rest.is_empty() && !rest.starts_with('#') {
            let length = if let Some(inside) = rest.strip_prefix('"') {
                let mut is_escaped = false;
                let closes = |c: char| {
                    let closes = c == '"' && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    closes
                };
                inside.find(closes).map(|end| end + 2)
            } else {
                rest.find(|c: char| is_mark(c) || c.is_whitespace() || c == '#')
                    .map(|end| end.max(1))
            };
            let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
            tokens.push(token);
            rest = after.trim_start();
        }
        tokens.push(";");
    }
    tokens
}

fn unquoted(token: &str) -> Option<String> {
    let (mut chars, mut text) = (token.strip_circumfix('"', '"')?.chars(), String::new());
    while let Some(c) = chars.next() {
        text.push(match c {
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' => '\0',
                'u' => {
                    let digits: String = chars.by_ref().skip(1).take_while(|&c| c != '}').collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                itself => itself,
            },
            plain => plain,
        });
    }
    Some(text)
}

fn scalar_type(name: &str) -> Result<ScalarType, String> {
    let found = ScalarType::ALL.into_iter().find(|ty| ty.name() == name);
    found.ok_or_else(|| format!("`{name}` is not a type"))
}

fn constant(token: &str) -> Option<Scalar> {
    let double = || token.strip_suffix('d')?.parse().ok().map(Scalar::F64);
    let whole = token
        .parse()
        .map(Scalar::Bool)
        .or_else(|_| token.parse().map(Scalar::I32));
    whole
        .or_else(|_| token.parse().map(Scalar::F32))
        .ok()
        .or_else(double)
}

struct Parser<'t> {
    /// The next one is last.
    tokens: Vec<&'t str>,
    module: Module,
    builder: Builder,
    names: FxHashMap<&'t str, Var>,
    unique: Vec<Var>,
    dense: Vec<Var>,
}

impl<'t> Parser<'t> {
    fn peek(&self, ahead: usize) -> &'t str {
        self.tokens.iter().rev().nth(ahead).copied().unwrap_or(END)
    }

    fn next(&mut self) -> &'t str {
        self.tokens.pop().unwrap_or(END)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        match self.next() {
            found if found == token => Ok(()),
            found => Err(format!("expected `{token}`, found `{found}`")),
        }
    }

    fn skip_blank_lines(&mut self) -> &'t str {
        while self.eat(";") {}
        self.peek(0)
    }

    fn number<T: FromStr>(&mut self) -> Result<T, String> {
        let token = self.next();
        token
            .parse()
            .map_err(|_| format!("`{token}` is not a count"))
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        if [";", "(", ")", "{", "}", "]", "@"].contains(&self.peek(0)) {
            return Ok(Vec::new());
        }
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn function(&mut self) -> Result<(), String> {
        self.expect("fn")?;
        let name = self.next().to_owned();
        self.names.clear();
        let body = self.block()?;
        let mut builder = std::mem::take(&mut self.builder);
        builder.append(body.insts);
        let mut function = builder.finish(name, body.params, body.yields);
        function.unique = std::mem::take(&mut self.unique);
        function.dense = std::mem::take(&mut self.dense);
        if self.eat("rules") {
            function.rules = Some(Rules {
                roles: self.roles(function.body.params.len())?,
                reverse: self.callee()?,
                forward: self.eat(",").then(|| self.callee()).transpose()?,
            });
        }
        verify(&self.module, &function)?;
        self.module.add(function);
        Ok(())
    }

    fn ty(&mut self) -> Result<Type, String> {
        let element = match self.next() {
            "tape" => return Ok(Type::Tape),
            "overlay" => return Ok(Type::Overlay(scalar_type(self.next())?)),
            name => scalar_type(name)?,
        };
        if !self.eat("[") {
            return Ok(Type::Scalar(element));
        }
        let axes = self.list(|p| {
            if p.eat("?") {
                Ok(None)
            } else {
                p.number().map(Some)
            }
        })?;
        self.expect("]")?;
        Ok(Type::Buffer(element, axes.into()))
    }

    fn declaration(&mut self) -> Result<Var, String> {
        let name = self.next();
        self.expect(":")?;
        let (is_unique, is_dense) = (self.eat("unique"), self.eat("dense"));
        let ty = self.ty()?;
        let var = self.builder.var(ty);
        self.unique.extend(is_unique.then_some(var));
        self.dense.extend(is_dense.then_some(var));
        self.names.insert(name, var);
        Ok(var)
    }

    fn value(&mut self) -> Result<Value, String> {
        let token = self.next();
        let named = self.names.get(token).copied().map(Value::Var);
        let value = named.or_else(|| constant(token).map(Value::Const));
        value.ok_or_else(|| format!("`{token}` is not a value"))
    }

    fn block(&mut self) -> Result<Block, String> {
        let mut params = Vec::new();
        if self.eat("(") {
            params = self.list(Self::declaration)?;
            self.expect(")")?;
        }
        self.expect("{")?;
        self.builder.open();
        while !["yield", "}"].contains(&self.skip_blank_lines()) {
            self.inst()?;
        }
        self.eat("yield");
        let yields = self.list(Self::value)?;
        self.skip_blank_lines();
        self.expect("}")?;
        Ok(self.builder.close(params, yields))
    }

    fn callee(&mut self) -> Result<FuncId, String> {
        let name = self.next();
        self.module
            .find(name)
            .ok_or_else(|| format!("`{name}` is not defined above"))
    }

    /// A list in brackets, if one follows.
    fn bracketed<T>(
        &mut self,
        item: fn(&mut Self) -> Result<T, String>,
    ) -> Result<Option<Vec<T>>, String> {
        if !self.eat("[") {
            return Ok(None);
        }
        let items = self.list(item)?;
        self.expect("]")?;
        Ok(Some(items))
    }

    fn text(&mut self) -> Result<Text, String> {
        let pieces = self.bracketed(|parser| {
            let token = parser.next();
            unquoted(token).ok_or_else(|| format!("`{token}` is not text"))
        })?;
        Ok(Text(pieces.unwrap_or_default().into()))
    }

    fn roles(&mut self, params: usize) -> Result<Arc<[Role]>, String> {
        let mut roles = vec![Role::Input; params];
        for role in [Role::Output, Role::Constant] {
            for position in self.bracketed(Self::number::<usize>)?.unwrap_or_default() {
                *roles
                    .get_mut(position)
                    .ok_or(format!("there is no parameter {position}"))? = role;
            }
        }
        Ok(roles.into())
    }

    fn op(&mut self) -> Result<Op, String> {
        Ok(match self.next() {
            "call" => Op::Call(self.callee()?),
            "length" => Op::Length(
                self.bracketed(Self::number)?
                    .and_then(|mut axis| axis.pop())
                    .unwrap_or(0),
            ),
            "assert" => Op::Assert(self.text()?),
            "print" => Op::Print(self.text()?),
            "forward" => {
                let (callee, listed) = (self.callee()?, self.bracketed(Self::number)?);
                let params = 0..self.module[callee].body.params.len();
                Op::Derive(
                    callee,
                    match listed {
                        Some(listed) => Derivative::Forward {
                            active: params.map(|k| listed.contains(&k)).collect(),
                        },
                        None => Derivative::forward_of(&self.module[callee]),
                    },
                )
            }
            name @ ("reverse" | "reverse.overlap") => {
                let (callee, overlap) = (self.callee()?, name != "reverse");
                let roles = self.roles(self.module[callee].body.params.len())?;
                Op::Derive(callee, Derivative::Reverse { roles, overlap })
            }
            name => {
                let mut ops = Operator::all().map(Op::Math).chain(NAMED.map(|(_, op)| op));
                let found = ops.find(|op| op.name() == name);
                found.ok_or_else(|| format!("`{name}` is not an instruction"))?
            }
        })
    }

    fn inst(&mut self) -> Result<(), String> {
        let mut results = Vec::new();
        if self.peek(1) == ":" {
            results = self.list(Self::declaration)?;
            self.expect("=")?;
        }
        let (op, args) = (self.op()?, self.list(Self::value)?);
        let mut blocks = Vec::new();
        while ["(", "{"].contains(&self.peek(0)) {
            blocks.push(self.block()?);
        }
        self.builder.at = Position {
            file: 0,
            line: 1,
            column: 1,
            ..Position::default()
        };
        if self.eat("@") {
            self.builder.at.line = self.number()?;
            self.expect(":")?;
            self.builder.at.column = self.number()?;
        }
        self.builder.define(op, &args, &results, blocks);
        Ok(())
    }
}
