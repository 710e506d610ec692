//! Refuses a type that has no wire form where it is written, and one that would not come back as it went
//! where it is read.

use ecow::EcoString;
use foldhash::{HashMap, HashSet};
use sema_base::with_stack;

use super::uses::{Reader, reader, targets, uses};
use super::{constants, held_types};
use crate::items::file_items;
use crate::project::FileSet;
use crate::tree::ExprKind;
use crate::{Db, File, ItemId, Loc, Problem, Ty, body, defs};

/// What is asked of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Demand {
    /// It is shown to a model, which can also see images and PDFs.
    Show,
    Write,
    Read,
}

/// Why a type does not meet a demand.
struct Flaw {
    code: &'static str,
    cause: String,
    remedy: String,
    /// The innermost declaration that has the flaw.
    site: Option<Loc>,
}

/// What a file asks of types, and where.
#[salsa::tracked(returns(deref))]
fn demands(db: &dyn Db, file: File) -> Vec<(Ty, Demand, Loc)> {
    let mut found = Vec::new();
    for target in targets(db, file) {
        found.push((target.ty.clone(), Demand::Read, target.loc));
        if let Reader::Simulate(item) = target.reader {
            let shown = defs::function_def(db, item).written_params().iter();
            found.extend(shown.map(|param| (param.ty.clone(), Demand::Show, param.loc)));
        }
    }
    let all = file_items(db, file).iter().flat_map(|&item| uses(db, item));
    let written = all.filter(|used| reader(db, used).is_none());
    found.extend(written.map(|used| (used.ty.clone(), Demand::Write, used.loc)));
    found
}

#[salsa::tracked(returns(deref))]
pub(super) fn problems(db: &dyn Db, project: FileSet) -> Vec<Problem> {
    let mut checker = Checker { db, sound: HashSet::default(), problems: Vec::new() };
    for (ty, demand, loc) in project.files(db).iter().flat_map(|&file| demands(db, file)) {
        checker.check(ty, *demand, *loc);
    }
    // One call may both read and write, and needs only one error.
    let mut places = HashSet::default();
    checker.problems.retain(|problem| places.insert(problem.loc()));
    checker.problems
}

impl Ty {
    /// Why this type cannot be read from the wire, if it cannot.
    pub fn why_unreadable(&self, db: &dyn Db) -> Option<String> {
        let checker = Checker { db, sound: HashSet::default(), problems: Vec::new() };
        checker.find(self, Demand::Read, &mut HashSet::default()).map(|flaw| flaw.cause)
    }
}

struct Checker<'a> {
    db: &'a dyn Db,
    /// Types already found to have no flaw at any depth, so that shared ones are walked once.
    sound: HashSet<(Ty, Demand)>,
    problems: Vec<Problem>,
}

impl Checker<'_> {
    fn check(&mut self, ty: &Ty, demand: Demand, loc: Loc) {
        let mut seen = HashSet::default();
        let Some(flaw) = self.find(ty, demand, &mut seen) else {
            return self.sound.extend(seen);
        };
        let verb = match demand {
            Demand::Show => "given to a model",
            Demand::Write => "serialized",
            Demand::Read => "a target",
        };
        let message = format!("`{}` cannot be {verb}: {}", ty.show(self.db), flaw.cause);
        let mut problem = Problem::error(flaw.code, loc, message).with_remedy(flaw.remedy);
        if let Some(site) = flaw.site {
            problem = problem.with_label(site, "because of this");
        }
        self.problems.push(problem);
    }

    fn find(&self, ty: &Ty, demand: Demand, seen: &mut HashSet<(Ty, Demand)>) -> Option<Flaw> {
        let key = (ty.clone(), demand);
        if self.sound.contains(&key) || !seen.insert(key) {
            return None;
        }
        self.own_flaw(ty, demand).or_else(|| {
            held_types(self.db, ty).iter().enumerate().find_map(|(index, held)| {
                let mut flaw = with_stack(|| self.find(held, demand, seen))?;
                if let (Ty::Struct(item, _) | Ty::Enum(item, _), None) = (ty, flaw.site) {
                    flaw.site = defs::declared_fields(self.db, *item).nth(index).map(|field| field.loc);
                }
                Some(flaw)
            })
        })
    }

    fn own_flaw(&self, ty: &Ty, demand: Demand) -> Option<Flaw> {
        match ty {
            Ty::Function(_) => Some(no_form("a function is not data", "keep the data in a type of its own")),
            Ty::Image | Ty::Pdf if demand != Demand::Show => Some(no_form(
                format!("`{}` is only ever an argument of a `simulate def`", ty.name(self.db)),
                "carry the file's path as a `str`",
            )),
            Ty::Dict(key, _) if !self.is_key(key) => Some(no_form(
                format!("the keys of a JSON object are text, which `{}` is not", key.show(self.db)),
                "use `str`, an integer or an enum without fields as the key, or a list of entries",
            )),
            Ty::Option(inner) if demand == Demand::Read => self.null_flaw(ty, inner),
            Ty::Struct(item, args) => {
                self.fields_flaw(&defs::struct_def(self.db, *item).fields, args, demand)
            }
            Ty::Enum(item, args) => self.variants_flaw(*item, args, demand),
            _ => None,
        }
    }

    fn is_key(&self, key: &Ty) -> bool {
        match key.base(self.db) {
            Ty::Str | Ty::Int(_) | Ty::Param(..) => true,
            Ty::Enum(item, _) => defs::declared_fields(self.db, item).next().is_none(),
            _ => false,
        }
    }

    fn null_flaw(&self, option: &Ty, inner: &Ty) -> Option<Flaw> {
        let (twin, remedy) = match inner.base(self.db) {
            Ty::Option(_) => ("`Some(None)`", "use one `Option`, or an enum that names the three cases"),
            Ty::Json => ("a `Some` that holds `null`", "use `JsonValue` alone, which takes `null` as it is"),
            Ty::Unit => ("`Some(None)`", "use `bool`"),
            _ => return None,
        };
        let cause = format!("in `{}`, `None` and {twin} are both `null`", option.show(self.db));
        Some(Flaw { code: "no-round-trip", cause, remedy: remedy.into(), site: None })
    }

    fn variants_flaw(&self, item: ItemId, args: &[Ty], demand: Demand) -> Option<Flaw> {
        let variants = &defs::enum_def(self.db, item).variants;
        repeated("variants", variants.iter().map(|it| (&it.wire_name, &it.name, it.loc)))
            .or_else(|| variants.iter().find_map(|variant| self.fields_flaw(&variant.fields, args, demand)))
    }

    fn fields_flaw(&self, fields: &[defs::Field], args: &[Ty], demand: Demand) -> Option<Flaw> {
        repeated("fields", fields.iter().map(|it| (&it.wire_name, &it.name, it.loc))).or_else(|| {
            let field = fields.iter().find(|field| demand == Demand::Read && self.hides_none(field, args))?;
            Some(Flaw {
                code: "no-round-trip",
                cause: format!(
                    "a `None` in `{}` is left out, and would come back as the default",
                    field.name
                ),
                remedy: "drop either the `Option` or the default".into(),
                site: Some(field.loc),
            })
        })
    }

    /// Whether the field is an `Option` with a default that is not plainly `None`.
    fn hides_none(&self, field: &defs::Field, args: &[Ty]) -> bool {
        let Some(default) = field.default else { return false };
        let value = body(self.db, default).value().and_then(|value| constants::definition(self.db, value));
        let is_none = value.is_some_and(|value| matches!(value.kind, ExprKind::Construct { variant: 0, .. }));
        !is_none && matches!(field.ty.substitute(args).base(self.db), Ty::Option(_))
    }
}

fn no_form(cause: impl Into<String>, remedy: &str) -> Flaw {
    Flaw { code: "no-wire-form", cause: cause.into(), remedy: remedy.into(), site: None }
}

fn repeated<'a>(
    noun: &str,
    mut names: impl Iterator<Item = (&'a EcoString, &'a EcoString, Loc)>,
) -> Option<Flaw> {
    let mut owners = HashMap::default();
    names.find_map(|(wire_name, name, loc)| {
        let first = owners.insert(wire_name, name)?;
        Some(Flaw {
            code: "no-round-trip",
            cause: format!("the {noun} `{first}` and `{name}` are both {wire_name:?} on the wire"),
            remedy: "give one of them another name with `as`".into(),
            site: Some(loc),
        })
    })
}
