//! Contracts in ordinary code, where a broken one is a fault. Each clause is a call of its own body.

use ecow::EcoVec;
use sema_analysis::defs::{self, Clause, ClauseKind, Contract, Hook};
use sema_analysis::tree::{ExprKind, LocalId};
use sema_analysis::{BodyId, Ty, body};
use sema_bytecode::{Hop, Op};

use crate::builder::{Builder, Reg};
use crate::text::Words;

/// The contract of one field or alias, at concrete types.
pub(crate) struct Terms<'db> {
    contract: &'db Contract,
    /// Such as `Patient.age`.
    owner: String,
    /// The declared type of the field, or the base of the alias.
    ty: Ty,
    type_args: EcoVec<Ty>,
    /// Whether the value is an `Option`, and the contract is about what is inside it.
    optional: bool,
}

impl<'db> Builder<'_, 'db> {
    pub(crate) fn field_contract(&self, ty: &Ty, variant: u32, slot: usize) -> Option<Terms<'db>> {
        let (field, variant, type_args) = match ty {
            Ty::Struct(item, args) => (defs::struct_def(self.db, *item).fields.get(slot)?, None, args),
            Ty::Enum(item, args) => {
                let variant = defs::enum_def(self.db, *item).variants.get(variant as usize)?;
                (variant.fields.get(slot)?, Some(variant.name.as_str()), args)
            }
            _ => return None,
        };
        has_code(&field.contract).then(|| {
            let names: Vec<&str> =
                [ty.name(self.db)].into_iter().chain(variant).chain([&*field.name]).collect();
            let ty = field.ty.substitute(type_args);
            // `T` itself may stand for an `Option`, and the contract is then about all of it.
            let optional = matches!(field.ty.base(self.db), Ty::Option(_));
            Terms {
                contract: &field.contract,
                owner: names.join("."),
                ty,
                type_args: type_args.clone(),
                optional,
            }
        })
    }

    pub(crate) fn alias_contract(&self, alias: &Ty) -> Option<Terms<'db>> {
        let Ty::Alias(item, type_args) = alias else { return None };
        let def = defs::alias_def(self.db, *item);
        let first = def.contract.predicates.iter().chain(&def.contract.normalizers).next()?;
        let is_option = |ty: &Ty| matches!(ty.base(self.db), Ty::Option(_));
        Some(Terms {
            contract: &def.contract,
            owner: alias.name(self.db).to_owned(),
            ty: def.base.substitute(type_args),
            type_args: type_args.clone(),
            optional: is_option(&def.base) && !is_option(&body(self.db, first.body).params()[0].ty),
        })
    }

    /// Makes a value of the alias's base, in a temporary, a value of the alias.
    pub(crate) fn refine(&mut self, value: Reg, alias: &Ty) {
        if let Some(terms) = self.alias_contract(alias) {
            self.enforce(&terms, value);
        }
    }

    /// Normalizes the value in its register, and checks it. Says whether it may have changed.
    pub(crate) fn enforce(&mut self, terms: &Terms<'db>, value: Reg) -> bool {
        let skip = self.label();
        let (ty, subject) = match (terms.ty.base(self.db), value) {
            (Ty::Option(inner), Reg::V(option)) if terms.optional => {
                self.emit(Op::JumpNone { src: option.into(), when: true, to: skip });
                let subject = Reg::V(self.new_value());
                self.unwrap(subject, option);
                (inner.base(self.db), subject)
            }
            (ty, _) => (ty, value),
        };
        let mut changed = false;
        for normalizer in &terms.contract.normalizers {
            if self.keeps_type(normalizer.body, &terms.type_args, &ty) {
                self.scoped(|this| this.normalize(terms, normalizer, subject, &ty));
                changed = true;
            }
        }
        for predicate in &terms.contract.predicates {
            self.demand(predicate.body, &terms.type_args, &[subject], false, |_| {
                let rule = format!(" breaks `where {}`", predicate.text);
                let owner = format!("`{}`: ", terms.owner);
                vec![Words::Text(owner), Words::Quoted(subject, ty.clone()), Words::Text(rule)]
            });
        }
        if let (true, Reg::V(dst), Reg::V(src)) = (changed && subject != value, value, subject) {
            self.emit(Op::Some { dst, src: src.into() });
        }
        self.bind(skip);
        changed
    }

    /// Only a normalizer from the value's type to that same type runs outside the decoder.
    fn keeps_type(&self, normalizer: BodyId, type_args: &[Ty], ty: &Ty) -> bool {
        let body = body(self.db, normalizer);
        let is_same = |other: &Ty| other.substitute(type_args).base(self.db) == *ty;
        matches!((body.params(), &body.result), ([from], Ty::Result(to, _)) if is_same(&from.ty) && is_same(to))
    }

    fn normalize(&mut self, terms: &Terms, normalizer: &Hook, value: Reg, ty: &Ty) {
        let outcome = self.call_body(normalizer.body, &terms.type_args, &[value]);
        let (outcome, accepted) = (self.boxed(outcome).into(), self.label());
        self.emit(Op::JumpTag { src: outcome, tag: 0, when: true, to: accepted });
        let reason = Reg::V(self.new_value());
        self.read(reason, outcome, Hop::Field(0));
        let words = vec![
            Words::Text(format!("`{}`: `coerce by {}` refuses ", terms.owner, normalizer.text)),
            Words::Quoted(value, ty.clone()),
            Words::Text(": ".into()),
            Words::Said(reason),
        ];
        self.fail_with(words, false);
        self.bind(accepted);
        self.read(value, outcome, Hop::Field(0));
    }

    /// The clauses that hold for every value of a struct.
    pub(crate) fn invariants(&self, ty: &Ty) -> impl Iterator<Item = &'db Clause> + use<'db> {
        let clauses =
            if let Ty::Struct(item, _) = ty { &defs::struct_def(self.db, *item).clauses[..] } else { &[] };
        clauses.iter().filter(|clause| clause.kind != ClauseKind::Check && clause.judged.is_none())
    }

    pub(crate) fn check_invariants(&mut self, ty: &Ty, value: Reg) {
        let Ty::Struct(_, type_args) = ty else { return };
        for clause in self.invariants(ty) {
            self.demand(clause.body, type_args, &[value], false, |this| {
                let mut words = this.broken(ty.name(this.db), clause, type_args, &[value]);
                words.extend([Words::Text("\n  the value: ".into()), Words::Quoted(value, ty.clone())]);
                words
            });
        }
    }

    /// Checks a `require` or an `ensure` of this function. Its fault shows the values that it reads.
    pub(crate) fn check_function_clause(&mut self, clause: &'db Clause, args: &[Reg]) {
        let (type_args, predicate) = (self.type_args.clone(), body(self.db, clause.body));
        let mut read = Vec::new();
        predicate.each_expr(|expr| {
            if let ExprKind::Local(local) = expr.kind {
                read.push(local);
            }
        });
        let explain = |this: &mut Self| {
            let mut words = this.broken(&this.name.clone(), clause, &type_args, args);
            for ((param, arg), local) in predicate.params().iter().zip(args).zip(0..) {
                if read.contains(&LocalId(local)) {
                    words.push(Words::Text(format!("\n  {}: ", param.name)));
                    words.push(Words::Quoted(*arg, this.concrete(&param.ty)));
                }
            }
            words
        };
        let is_precondition = clause.kind == ClauseKind::Require;
        self.at(clause.loc, |this| this.demand(clause.body, &type_args, args, is_precondition, explain));
    }

    /// The first line of a broken clause's message.
    fn broken(&mut self, owner: &str, clause: &Clause, type_args: &EcoVec<Ty>, args: &[Reg]) -> Vec<Words> {
        let keyword = match clause.kind {
            ClauseKind::Require => "require",
            ClauseKind::Invariant => "invariant",
            ClauseKind::Ensure | ClauseKind::Check => "ensure",
        };
        let mut words = vec![Words::Text(format!("`{owner}`: `{keyword} {}` does not hold", clause.text))];
        if let Some(why) = &clause.why {
            words.push(Words::Text(": ".into()));
            words.push(match why.body {
                Some(text) => Words::Said(self.call_body(text, type_args, args)),
                None => Words::Text(why.written.to_string()),
            });
        }
        words
    }

    /// Calls a predicate, and faults with what `explain` gives if it is false.
    fn demand(
        &mut self,
        predicate: BodyId,
        type_args: &EcoVec<Ty>,
        args: &[Reg],
        is_precondition: bool,
        explain: impl FnOnce(&mut Self) -> Vec<Words>,
    ) {
        self.scoped(|this| {
            let verdict = this.call_body(predicate, type_args, args);
            let (src, holds) = (this.unboxed(verdict), this.label());
            this.emit(Op::JumpIf { src, when: true, to: holds });
            let words = explain(this);
            this.fail_with(words, is_precondition);
            this.bind(holds);
        });
    }
}

fn has_code(contract: &Contract) -> bool {
    !contract.predicates.is_empty() || !contract.normalizers.is_empty()
}
