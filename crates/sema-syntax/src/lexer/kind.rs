//! The kinds of token.

use logos::Logos;

/// Declares [`Kind`] from the table of tokens that have one spelling.
macro_rules! kinds {
    ($($name:ident = $spelling:literal,)*) => {
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $(#[token($spelling)] $name,)*
            #[regex("[A-Za-z_][A-Za-z0-9_]*", priority = 1)]
            Name,
            /// An integer, a float or a duration. The pattern only finds its start.
            #[regex(r"\.?[0-9]")]
            Number,
            /// A string without holes. The pattern only finds its start.
            #[regex(r#"([rRfFbB]|[rR][fF]|[fF][rR])?["']"#)]
            Str,
            /// `+=` and its kin.
            #[regex(r"(\+|-|\*|/|//|%|\*\*|&|\||\^|<<|>>)=")]
            OpEq,
            /// The prefix and opening quotes of an f-string.
            FStart,
            FText,
            HoleOpen,
            HoleClose,
            FEnd,
            /// Text that has been reported as an error.
            Invalid,
            // The scanner hands on none of the rest.
            #[regex(r"[ \t\x0C]+")]
            Space,
            #[regex(r"\r\n?|\n")]
            Newline,
            #[regex(r"\\(\r\n?|\n)")]
            Continuation,
            #[token("#")]
            Comment,
        }

        impl Kind {
            /// Every kind that has one spelling, with it.
            pub const SPELLED: &[(Kind, &str)] = &[$((Kind::$name, $spelling)),*];
        }
    };
}

kinds! {
    // Brackets and punctuation.
    LParen = "(",
    RParen = ")",
    LBracket = "[",
    RBracket = "]",
    LBrace = "{",
    RBrace = "}",
    Comma = ",",
    Colon = ":",
    Semicolon = ";",
    Dot = ".",
    Arrow = "->",
    Question = "?",
    Bang = "!",
    Eq = "=",
    // Operators.
    Plus = "+",
    Minus = "-",
    Star = "*",
    Slash = "/",
    SlashSlash = "//",
    Percent = "%",
    StarStar = "**",
    Amp = "&",
    Pipe = "|",
    Caret = "^",
    Tilde = "~",
    Shl = "<<",
    Shr = ">>",
    EqEq = "==",
    NotEq = "!=",
    Lt = "<",
    Le = "<=",
    Gt = ">",
    Ge = ">=",
    Similar = "~=",
    // Not Sema, but read so that the error can give Sema's spelling.
    AmpAmp = "&&",
    PipePipe = "||",
    At = "@",
    Ellipsis = "...",
    // Reserved words, from `And` to `With`.
    And = "and",
    As = "as",
    Assert = "assert",
    Break = "break",
    Continue = "continue",
    Def = "def",
    Elif = "elif",
    Else = "else",
    False = "false",
    For = "for",
    From = "from",
    If = "if",
    Import = "import",
    In = "in",
    Lambda = "lambda",
    None = "None",
    Not = "not",
    Or = "or",
    Pass = "pass",
    Return = "return",
    True = "true",
    While = "while",
    With = "with",
    // Words that are also names, from `Allow` to `Where`.
    Allow = "allow",
    Budget = "budget",
    By = "by",
    Case = "case",
    Check = "check",
    Coerce = "coerce",
    Const = "const",
    Emit = "emit",
    Ensure = "ensure",
    Enum = "enum",
    Event = "event",
    Example = "example",
    Extend = "extend",
    Invariant = "invariant",
    Is = "is",
    Law = "law",
    Match = "match",
    Model = "model",
    Models = "models",
    Monitor = "monitor",
    Mut = "mut",
    Native = "native",
    On = "on",
    Policy = "policy",
    Repair = "repair",
    Require = "require",
    Sem = "sem",
    Simulate = "simulate",
    Struct = "struct",
    Test = "test",
    Trace = "trace",
    Trusted = "trusted",
    Type = "type",
    Untrusted = "untrusted",
    Validated = "validated",
    Where = "where",
}

impl Kind {
    pub fn spelling(self) -> Option<&'static str> {
        Kind::SPELLED.get(self as usize).map(|&(_, spelling)| spelling)
    }

    /// A word that can never be a name.
    pub fn is_reserved(self) -> bool {
        (Kind::And..=Kind::With).contains(&self)
    }

    /// A name, or a word that is a keyword only where it opens a declaration or a clause.
    pub fn is_name(self) -> bool {
        (Kind::Allow..=Kind::Name).contains(&self)
    }

    /// The bracket that closes this one.
    pub fn closer(self) -> Option<Kind> {
        match self {
            Kind::LParen => Some(Kind::RParen),
            Kind::LBracket => Some(Kind::RBracket),
            Kind::LBrace => Some(Kind::RBrace),
            Kind::HoleOpen => Some(Kind::HoleClose),
            _ => None,
        }
    }

    pub fn opens(self) -> bool {
        self.closer().is_some()
    }

    pub fn closes(self) -> bool {
        matches!(self, Kind::RParen | Kind::RBracket | Kind::RBrace | Kind::HoleClose)
    }

    /// A name or the first token of a literal.
    pub fn starts_atom(self) -> bool {
        use Kind::{FStart, False, Invalid, Number, Str, True};
        self.is_name() || matches!(self, Number | Str | FStart | True | False | Kind::None | Invalid)
    }
}
