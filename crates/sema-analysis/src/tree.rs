//! The typed tree: what the checker makes of a body, and all that later passes need to read.
//!
//! Names are resolved, every expression has its type, and every conversion is a node. Much is desugared:
//!
//! | Source | Tree |
//! |---|---|
//! | keyword arguments, defaults | all arguments in parameter order; those written out of order go through temporaries |
//! | a named function as a value | a [`Lambda`] that calls it |
//! | a method call | a [`ExprKind::Call`] whose first argument is the receiver |
//! | `a and b`, `a or b`, `a < b < c` | [`ExprKind::Logical`]; `b` is repeated if it is plain, else a temporary |
//! | `e?` | a block with a `match`, whose failing arm returns (in a test, law or handler: faults) |
//! | `x += e`, `a, b = e`, `for a, b in e` | assignments, through temporaries where needed |
//! | a comprehension | a block with a temporary, loops, and `list.append`, `set.add` or an assignment to a key |
//! | `assert p` | an `if` and a [`StmtKind::Fault`] |
//! | `str(x)`, a `Shown` argument | a [`ExprKind::Format`] of one part |
//! | `emit e`, `a ~= b`, `semantics(…)`, `model m = e` | calls of `_emit`, `_similar`, `_semantics`, `_named` |
//! | `if sim:` | the field `holds` |
//! | a `simulate def` | a function that returns `_simulate[A, T](Site, by, (arguments…))` |
//!
//! Children are evaluated in the order in which they stand in their node, unless its comment says otherwise.
//! An operand never has an alias as its type: it is wrapped in [`Conversion::Forget`] first. In a generic
//! body, substitute the type arguments before looking at a type.

use std::time::Duration;

use ecow::{EcoString, EcoVec};

use crate::defs::Bound;
use crate::{ItemId, Loc, Problem, Ty};

/// A piece of code that is checked, and compiled, on its own. It has the type parameters of its item.
#[salsa::interned(debug, unsafe(no_lifetime), revisions = usize::MAX)]
pub struct BodyId {
    #[returns(copy)]
    pub item: ItemId,
    #[returns(copy)]
    pub kind: BodyKind,
}

/// Which code of its item a body is. What each takes and gives is told where [`crate::defs`] hands it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BodyKind {
    /// That of a function, constant, handler, test, law or script: see [`crate::defs::main_body`].
    Main,
    /// By the parameter's place. The default of a `simulate def`'s last parameter is its model.
    ParamDefault(u32),
    FieldDefault(FieldPlace),
    Where(FieldPlace, u32),
    Normalizer(FieldPlace, u32),
    /// The predicate of a contract, or the subjects of a judged one, by the clause's place in its item.
    Clause(u32),
    /// A clause's f-string: a task or a reason.
    Text(u32),
    Judge(u32),
    Example(u32),
}

/// A field of a variant, or of a struct (variant 0). An alias counts as its own field 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldPlace {
    pub variant: u32,
    pub field: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// The parameters come first, in order. Then all variables and temporaries, those of lambdas too.
    pub locals: Vec<Local>,
    pub param_count: usize,
    pub result: Ty,
    /// Every path ends in a `Return` or a `Fault`, or never ends.
    /// A body that is one expression is one `Return`: see [`Body::value`].
    pub block: Block,
    /// What the body needs of its type parameters.
    pub needs: Vec<Need>,
    /// Where a declared name is mentioned, for editors.
    pub mentions: Vec<(Loc, Mention)>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(pub u32);

/// A variable. It is assigned before it is read on every path. One name may be several locals.
#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    /// Empty for a temporary.
    pub name: EcoString,
    pub ty: Ty,
    /// Where it is first bound.
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    pub ty: Ty,
    pub bound: Bound,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mention {
    Local(LocalId),
    Item(ItemId),
    Field(ItemId, FieldPlace),
    Variant(ItemId, u32),
    /// A keyword argument.
    Param(ItemId, u32),
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Expr(Expr),
    /// Evaluates `value`, then the indices in `place`, and stores. A dict gains a key that is the last step.
    ///
    /// A **place** is a `Local`, or a `Field`, `Index` (of a list or dict) or `Convert(Forget)` of a place.
    /// After a change, the contracts along the place must hold again, innermost first: each field's own, each
    /// struct's invariants, and each forgotten alias's. The invariants of a `mut self` method's own `self`
    /// wait for the method's end. `value` already has the place's type, alias or not.
    Assign {
        place: Expr,
        value: Expr,
    },
    /// An `elif` is an `If` alone in `otherwise`; chains can be long, so recurse under [`sema_base::with_stack`].
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    While {
        condition: Expr,
        body: Block,
    },
    /// `items` is always a list. A call of the native `range` there need not build one.
    For {
        local: LocalId,
        items: Expr,
        body: Block,
    },
    /// Some arm always matches. The subject's type is no alias.
    Match {
        subject: Expr,
        arms: Vec<Arm>,
    },
    /// Evaluates `enter`, runs `body`, and runs `leave` on every way out of it but a fault.
    With {
        policy: Option<ItemId>,
        enter: Expr,
        body: Block,
        leave: Box<Stmt>,
    },
    /// From the innermost lambda, else from the body.
    Return(Expr),
    Break,
    Continue,
    /// Ends the run with this message, a `str`.
    Fault(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Block,
}

/// A pattern sees through aliases: `ty` is the [`Ty::base`] of the value that it is matched against.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub kind: PatternKind,
    pub ty: Ty,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PatternKind {
    Any,
    /// Assigns the value to the local if the inner pattern, most often `Any`, matches.
    Bind(LocalId, Box<Pattern>),
    /// The value equals this literal or constant.
    Equals(Expr),
    /// The mirror of [`ExprKind::Construct`], with a pattern for every field.
    Construct {
        variant: u32,
        fields: Vec<Pattern>,
    },
    /// A list of just these items or, with `rest`, of at least these. `rest` is matched against those between.
    List {
        first: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
        last: Vec<Pattern>,
    },
    /// Each alternative binds the same locals.
    Or(Vec<Pattern>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    /// What the checker made up has the place of the code that it stands for.
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    Local(LocalId),
    /// A `const` or a `model`: the value of its [`crate::defs::main_body`], computed once.
    Const(ItemId),
    /// The default of a parameter or field that was left out: the value of a body with no parameters.
    Default {
        body: BodyId,
        type_args: EcoVec<Ty>,
    },
    /// The number, an `int`, of the site that describes this `simulate def` with its type arguments.
    Site,
    /// Text made of parts.
    Format(Vec<FormatPart>),
    /// A list or a set, as `ty` says.
    Collection(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    /// A tuple or struct (variant 0), or a variant of an enum, `Option` or `Result`, with all its fields in
    /// order. The fields' own contracts and the invariants are applied, and a broken one is a fault.
    Construct {
        variant: u32,
        fields: Vec<Expr>,
    },
    /// `T.try_new(…)`, of type `Result[T, DecodeError]`. `T` is a struct, an enum, or any other type (with one field).
    /// The fields are not yet converted to any aliases, at any depth: those contracts are applied here too.
    TryConstruct {
        variant: u32,
        fields: Vec<Expr>,
    },
    /// A field of a struct or tuple.
    Field(Box<Expr>, u32),
    /// `list[int]` and `str[int]`, where a negative index counts from the end; `dict[key]`;
    /// `JsonValue[str]` and `JsonValue[int]`. A miss is a fault.
    Index(Box<Expr>, Box<Expr>),
    /// Of a list or `str`, as in Python. The bounds are `int`s.
    Slice {
        target: Box<Expr>,
        start: Option<Box<Expr>>,
        stop: Option<Box<Expr>>,
        step: Option<Box<Expr>>,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Both sides have one type; but for `In`.
    Compare(CompareOp, Box<Expr>, Box<Expr>),
    /// The right side is evaluated only if it decides.
    Logical(LogicalOp, Box<Expr>, Box<Expr>),
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// From the operand's type to `ty`.
    Convert(Conversion, Box<Expr>),
    /// A declared function, native or not, with an argument for each of its parameters.
    /// If it takes `mut self`, `args[0]` is a place (see [`StmtKind::Assign`]), which is read after the other
    /// arguments are evaluated, and holds the changed receiver afterwards.
    Call {
        function: ItemId,
        type_args: EcoVec<Ty>,
        args: Vec<Expr>,
    },
    /// A call of a function value.
    Apply {
        callee: Box<Expr>,
        args: Vec<Expr>,
    },
    Lambda(Box<Lambda>),
    /// Statements and then a value. They may `Return` or `Fault`, but never `Break` or `Continue` out of it.
    Block(Block, Box<Expr>),
    /// Stands where an error has been reported. A project that checks has none.
    Error,
}

/// A number's `ty` may be any numeric type that holds it, or a type parameter that stands for one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Unit,
    Bool(bool),
    Int(i128),
    /// As written, such as `-1.50` or `2e3`, so that a `Decimal` keeps its scale.
    Float(EcoString),
    Duration(Duration),
    Str(EcoString),
}

#[derive(Clone, Debug, PartialEq)]
pub enum FormatPart {
    Text(EcoString),
    /// A value of any type, as `str(x)` shows it, or `{x!r}`. `spec` is a `str`, most often a literal.
    Value {
        value: Expr,
        repr: bool,
        spec: Option<Expr>,
    },
}

/// A lambda, a nested `def`, or a named function used as a value. Its type is the expression's.
#[derive(Clone, Debug, PartialEq)]
pub struct Lambda {
    pub params: Vec<LocalId>,
    /// The outer locals that it reads, or that a lambda inside it does. They are copied when it is made, and
    /// keep their ids inside it.
    pub captures: Vec<LocalId>,
    /// Like [`Body::block`].
    pub block: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Of a number or a `Duration`.
    Neg,
    Not,
    /// Of an integer.
    Invert,
}

/// On numbers, both sides and the result have one type, and overflow is a fault. Other uses are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// Also two `str`s, lists or `Duration`s, and `Date` or `DateTime` + `Duration`.
    Add,
    /// Also two sets or `Duration`s, `Date` or `DateTime` - `Duration`, and two `Date`s or `DateTime`s, which
    /// gives a `Duration`.
    Sub,
    /// Also `str`, list or `Duration` * `int`, in that order.
    Mul,
    /// Never of integers, which are converted first. Also `Duration` / `int`, and two `Duration`s, a `float`.
    Div,
    FloorDiv,
    Mod,
    /// The exponent of a `Decimal` is an `int`.
    Pow,
    /// Of integers, `bool`s or sets; so are the next two.
    BitAnd,
    BitOr,
    BitXor,
    /// Of integers; so is the next.
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    /// Structural, on any type.
    Eq,
    Ne,
    /// On what is [`Bound::Ordered`].
    Lt,
    Le,
    Gt,
    Ge,
    /// An item in a list, a member in a set, a key in a dict, or a `str` in a `str`. `not in` adds a `Not`.
    In,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogicalOp {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// Between numeric types, or from `bool` to one. A fraction is cut off on the way to an integer, and a
    /// value that does not fit is a fault.
    Number,
    /// From an alias's direct base to the alias: applies its normalizers (those from the base to itself) and
    /// its predicates. A broken one is a fault.
    Refine,
    /// To a type with fewer aliases in it, at any depth. The value stays as it is.
    Forget,
    /// To the list of a set's members, a dict's keys or a `str`'s characters.
    Items,
}

impl BinaryOp {
    /// The exact result, where the operator is one of arithmetic and that is an integer of at most 128 bits.
    pub(crate) fn on_integers(self, left: i128, right: i128) -> Option<i128> {
        let floored = || {
            let is_rounded_up = left.checked_rem(right)? != 0 && (left < 0) != (right < 0);
            Some(left / right - i128::from(is_rounded_up))
        };
        match self {
            BinaryOp::Add => left.checked_add(right),
            BinaryOp::Sub => left.checked_sub(right),
            BinaryOp::Mul => left.checked_mul(right),
            BinaryOp::FloorDiv => floored(),
            BinaryOp::Mod => left.checked_sub(floored()?.checked_mul(right)?),
            BinaryOp::Pow => left.checked_pow(right.try_into().ok()?),
            _ => None,
        }
    }
}

impl Body {
    pub fn local(&self, id: LocalId) -> &Local {
        &self.locals[id.0 as usize]
    }

    pub fn params(&self) -> &[Local] {
        &self.locals[..self.param_count]
    }

    /// The expression, if the body is nothing else: a constant, default, predicate or the like.
    pub fn value(&self) -> Option<&Expr> {
        match &self.block[..] {
            [Stmt { kind: StmtKind::Return(value), .. }] => Some(value),
            _ => None,
        }
    }
}

impl Expr {
    /// The expression under any [`Conversion::Forget`].
    pub fn unforgotten(&self) -> &Expr {
        match &self.kind {
            ExprKind::Convert(Conversion::Forget, inner) => inner.unforgotten(),
            _ => self,
        }
    }

    /// The variable that a place is a part of.
    pub fn place_root(&self) -> Option<LocalId> {
        match &self.kind {
            ExprKind::Local(local) => Some(*local),
            ExprKind::Field(inner, _)
            | ExprKind::Index(inner, _)
            | ExprKind::Convert(Conversion::Forget, inner) => inner.place_root(),
            _ => None,
        }
    }
}
