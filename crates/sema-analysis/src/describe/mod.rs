//! From the checker's types to the wire description: one table of concrete types, whose predicates,
//! normalizers and defaults are hooks that whoever runs the program compiles.

pub(crate) mod constants;
mod depends;
pub mod models;
mod patterns;
mod reads;
mod round_trip;
mod rules;
mod uses;

use ecow::{EcoString, EcoVec, eco_format};
use foldhash::HashMap;
use indexmap::IndexSet;
use sema_base::with_stack;
use sema_schema::{self as wire, HookId, Rule, Site, Test, Type, TypeId, Types};

pub use depends::rule_dependencies;
pub use uses::{Reader, Target, is_simulate, targets};

use crate::defs::{self, ClauseKind};
use crate::project::FileSet;
use crate::{BodyId, Db, File, ItemId, Problem, Ty, body};

/// What keeps files whose types check from being described.
pub(crate) fn problems(db: &dyn Db, files: &[File]) -> Vec<Problem> {
    let mut problems = round_trip::problems(db, FileSet::new(db, files.to_vec())).to_vec();
    problems.extend(files.iter().flat_map(|&file| patterns::problems(db, file)).cloned());
    problems
}

/// A body with the type arguments that it runs at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hook {
    pub body: BodyId,
    pub type_args: EcoVec<Ty>,
}

/// Builds the table for a project that checks. Ids are given out in the order in which things are asked for.
pub struct Describer<'db> {
    db: &'db dyn Db,
    types: Types,
    ids: HashMap<Ty, TypeId>,
    hooks: Vec<Hook>,
    hook_ids: HashMap<Hook, HookId>,
}

impl<'db> Describer<'db> {
    pub fn new(db: &'db dyn Db) -> Describer<'db> {
        let (ids, hook_ids) = Default::default();
        Describer { db, types: Types::default(), ids, hooks: Vec::new(), hook_ids }
    }

    pub fn types(&self) -> &Types {
        &self.types
    }

    pub fn into_types(self) -> Types {
        self.types
    }

    /// Every hook so far, by its id. Describing more adds to the end.
    pub fn hooks(&self) -> &[Hook] {
        &self.hooks
    }

    pub fn hook(&mut self, body: BodyId, type_args: EcoVec<Ty>) -> HookId {
        *self.hook_ids.entry(Hook { body, type_args }).or_insert_with_key(|hook| {
            self.hooks.push(hook.clone());
            HookId(self.hooks.len() as u32 - 1)
        })
    }

    /// Describes a type and all that it refers to. A type parameter is opaque.
    pub fn ty(&mut self, ty: &Ty) -> TypeId {
        if let Some(&id) = self.ids.get(ty) {
            return id;
        }
        let id = self.types.add(Type::Unit);
        self.ids.insert(ty.clone(), id);
        self.types[id] = with_stack(|| self.describe(ty));
        id
    }

    /// The id of a type that has been described.
    pub fn described(&self, ty: &Ty) -> Option<TypeId> {
        self.ids.get(ty).copied()
    }

    /// The type that each id so far describes.
    pub fn sources(&self) -> impl Iterator<Item = (TypeId, Ty)> {
        self.ids.iter().map(|(ty, id)| (*id, ty.clone()))
    }

    /// Describes a `simulate def`.
    pub fn site(&mut self, item: ItemId, type_args: &[Ty]) -> Site {
        let (function, def) = (defs::function_def(self.db, item), defs::simulate_def(self.db, item));
        let args = EcoVec::from(type_args);
        let parameter = |param: &defs::Param| wire::Parameter {
            name: param.name.clone(),
            ty: self.ty(&param.ty.substitute(type_args)),
        };
        Site {
            parameters: function.written_params().iter().map(parameter).collect(),
            name: item.name(self.db).clone(),
            target: self.ty(&def.target.substitute(type_args)),
            task: def.task.written.clone(),
            task_hook: def.task.body.map(|task| self.hook(task, args.clone())),
            model: def.model.clone(),
            requires: function.requires.iter().map(|clause| clause.text.clone()).collect(),
            clauses: self.clauses(item, &def.clauses, &args),
            examples: def.examples.iter().map(|&example| self.hook(example, args.clone())).collect(),
            repair: def.repair,
            budget: def.budget,
            monitor: def.monitor,
        }
    }

    fn describe(&mut self, ty: &Ty) -> Type {
        let db = self.db;
        let name = || EcoString::from(ty.show(db));
        match ty {
            Ty::Unit => Type::Unit,
            Ty::Bool => Type::Bool,
            Ty::Int(int) => Type::Int(*int),
            Ty::F32 => Type::F32,
            Ty::F64 => Type::F64,
            Ty::Str => Type::Str,
            Ty::Decimal => Type::Decimal,
            Ty::Date => Type::Date,
            Ty::DateTime => Type::DateTime,
            Ty::Duration => Type::Duration,
            Ty::Json => Type::Json,
            Ty::List(item) => Type::List(self.ty(item)),
            Ty::Set(member) => Type::Set(self.ty(member)),
            Ty::Option(value) => Type::Option(self.ty(value)),
            Ty::Dict(key, value) => Type::Dict(self.ty(key), self.ty(value)),
            Ty::Tuple(items) => Type::Tuple(items.iter().map(|item| self.ty(item)).collect()),
            Ty::Result(value, error) => {
                let variants =
                    vec![self.outcome("Ok", "value", value), self.outcome("Err", "error", error)].into();
                Type::Enum(wire::Enum { name: name(), sem: None, variants })
            }
            Ty::Struct(item, args) => {
                let def = defs::struct_def(db, *item);
                let (fields, clauses) =
                    (self.fields(&def.fields, args), self.clauses(*item, &def.clauses, args));
                Type::Struct(wire::Struct { name: name(), sem: def.sem.clone(), fields, clauses })
            }
            Ty::Enum(item, args) => {
                let def = defs::enum_def(db, *item);
                let variants = def.variants.iter().map(|variant| self.variant(variant, args)).collect();
                Type::Enum(wire::Enum { name: name(), sem: def.sem.clone(), variants })
            }
            Ty::Alias(item, args) => {
                let def = defs::alias_def(db, *item);
                let base = self.ty(&def.base.substitute(args));
                Type::Alias(wire::Alias { name: name(), base, contract: self.contract(&def.contract, args) })
            }
            Ty::Image | Ty::Pdf | Ty::Function(_) | Ty::Param(..) | Ty::Var(_) | Ty::Error => {
                Type::Opaque(name())
            }
        }
    }

    fn outcome(&mut self, name: &str, field: &str, ty: &Ty) -> wire::Variant {
        let fields = vec![wire::Field::new(field, self.ty(ty))].into();
        wire::Variant { name: name.into(), wire_name: name.into(), sem: None, fields }
    }

    fn variant(&mut self, variant: &defs::Variant, args: &EcoVec<Ty>) -> wire::Variant {
        wire::Variant {
            name: variant.name.clone(),
            wire_name: variant.wire_name.clone(),
            sem: variant.sem.clone(),
            fields: self.fields(&variant.fields, args),
        }
    }

    fn fields(&mut self, fields: &[defs::Field], args: &EcoVec<Ty>) -> wire::Members<wire::Field> {
        let field = |field: &defs::Field| wire::Field {
            name: field.name.clone(),
            wire_name: field.wire_name.clone(),
            ty: self.ty(&field.ty.substitute(args)),
            default: field.default.map(|default| wire::FieldDefault {
                hook: self.hook(default, args.clone()),
                json: constants::json_of_body(self.db, default).map(|json| json.to_string().into()),
            }),
            contract: self.contract(&field.contract, args),
        };
        fields.iter().map(field).collect()
    }

    fn contract(&mut self, contract: &defs::Contract, args: &EcoVec<Ty>) -> wire::Contract {
        let normalizers =
            contract.normalizers.iter().filter_map(|step| self.normalizer(step, args)).collect();
        let mut rules = Vec::new();
        for predicate in &contract.predicates {
            let lowered = rules::lower(self.db, predicate);
            rules.extend(lowered.rules.iter().cloned());
            if let Some(text) = &lowered.rest {
                let test = Test::Hook(self.hook(predicate.body, args.clone()));
                rules.push(Rule { text: text.clone(), test });
            }
        }
        wire::Contract { sem: contract.sem.clone(), normalizers, rules }
    }

    fn normalizer(&mut self, step: &defs::Hook, args: &EcoVec<Ty>) -> Option<wire::Normalizer> {
        let checked = body(self.db, step.body);
        let ([from], Ty::Result(to, _)) = (checked.params(), &checked.result) else { return None };
        Some(wire::Normalizer {
            name: step.text.clone(),
            from: self.ty(&from.ty.substitute(args)),
            to: self.ty(&to.substitute(args)),
            hook: self.hook(step.body, args.clone()),
        })
    }

    fn clauses(&mut self, owner: ItemId, clauses: &[defs::Clause], args: &EcoVec<Ty>) -> Vec<wire::Clause> {
        let mut sites = judged_sites(self.db, owner, clauses);
        let clause = |clause: &defs::Clause| {
            let hook = self.hook(clause.body, args.clone());
            let judged = clause.judged.as_ref().and_then(|judged| Some((judged, sites.next()?.0)));
            wire::Clause {
                text: clause.judged.as_ref().map_or(&clause.text, |judged| &judged.claim).clone(),
                why: clause.why.as_ref().map(|why| why.written.clone()),
                why_hook: clause.why.as_ref().and_then(|why| Some(self.hook(why.body?, args.clone()))),
                gates: clause.kind != ClauseKind::Check,
                reads: reads::of_first_parameter(self.db, clause.body),
                verdict: judged.map_or(wire::Verdict::Predicate(hook), |(judged, site)| {
                    wire::Verdict::Judged(wire::Judged {
                        site,
                        subjects: hook,
                        subjects_type: self.ty(&body(self.db, clause.body).result.substitute(args)),
                        subject_names: judged.subjects.clone(),
                        alpha: judged.alpha,
                        judge: judged.judge.map(|judge| self.hook(judge, args.clone())),
                    })
                }),
            }
        };
        clauses.iter().map(clause).collect()
    }
}

/// The clauses of a struct or a `simulate def`, which are those that may be judged. Any other item has none.
pub(crate) fn clauses_on_answers(db: &dyn Db, item: ItemId) -> &[defs::Clause] {
    match item.kind(db) {
        crate::ItemKind::Struct => &defs::struct_def(db, item).clauses,
        _ if is_simulate(db, item) => &defs::simulate_def(db, item).clauses,
        _ => &[],
    }
}

/// The judged clauses of a struct or function, each with the name that `sema calibrate` knows it by.
pub(crate) fn judged_sites<'a>(
    db: &'a dyn Db,
    owner: ItemId,
    clauses: &'a [defs::Clause],
) -> impl Iterator<Item = (EcoString, &'a defs::Clause)> {
    let judged = clauses.iter().filter(|clause| clause.judged.is_some());
    let is_alone = judged.clone().count() == 1;
    judged.zip(1..).map(move |(clause, number): (_, u32)| {
        let name = owner.name(db);
        (if is_alone { name.clone() } else { eco_format!("{name}.{number}") }, clause)
    })
}

/// The types that a value of this type directly holds.
pub(crate) fn held_types(db: &dyn Db, ty: &Ty) -> Vec<Ty> {
    match ty {
        Ty::Struct(item, args) | Ty::Enum(item, args) => {
            defs::declared_fields(db, *item).map(|field| field.ty.substitute(args)).collect()
        }
        Ty::Alias(..) => Vec::from_iter(ty.alias_base(db)),
        _ => ty.parts().cloned().collect(),
    }
}

/// Every type that values of `roots` hold at any depth, `roots` first, and each once.
pub fn reachable_types(db: &dyn Db, roots: impl IntoIterator<Item = Ty>) -> Vec<Ty> {
    let mut found: IndexSet<Ty, foldhash::fast::RandomState> = roots.into_iter().collect();
    let mut next = 0;
    while let Some(ty) = found.get_index(next) {
        let held = held_types(db, ty);
        found.extend(held);
        next += 1;
    }
    found.into_iter().collect()
}
