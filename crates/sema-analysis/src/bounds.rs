//! Which types can be added, ordered, or used as keys.

use foldhash::HashSet;
use sema_base::with_stack;

use crate::defs::{self, Bound};
use crate::{Db, ItemId, Loc, Problem, Ty};

/// Whether `ty` meets `bound`. `of_param` answers for each type parameter on which that depends.
pub(crate) fn holds(db: &dyn Db, ty: &Ty, bound: Bound, of_param: &mut dyn FnMut(&Ty) -> bool) -> bool {
    match (bound, ty) {
        (_, Ty::Error | Ty::Var(_)) | (Bound::Wire, _) => true,
        (_, Ty::Param(..)) => of_param(ty),
        // The sum of two refined values need not be one, so arithmetic takes no alias.
        (Bound::Number, _) => ty.is_number(),
        (Bound::Addable, _) => ty.is_number() || matches!(ty, Ty::Str | Ty::List(_) | Ty::Duration),
        (Bound::Ordered, Ty::Alias(..)) => holds(db, &ty.base(db), bound, of_param),
        (Bound::Ordered, Ty::Tuple(_) | Ty::List(_) | Ty::Option(_)) => {
            ty.parts().all(|part| holds(db, part, bound, of_param))
        }
        (Bound::Ordered, Ty::Enum(item, _)) => {
            defs::enum_def(db, *item).variants.iter().all(|one| one.fields.is_empty())
        }
        (Bound::Ordered, _) => {
            ty.is_number() || matches!(ty, Ty::Bool | Ty::Str | Ty::Date | Ty::DateTime | Ty::Duration)
        }
        (Bound::Hashable, Ty::Struct(item, _) | Ty::Enum(item, _) | Ty::Alias(item, _))
            if !is_data(db, *item) =>
        {
            false
        }
        (Bound::Hashable, _) => !is_opaque(ty) && ty.parts().all(|part| holds(db, part, bound, of_param)),
    }
}

fn is_opaque(ty: &Ty) -> bool {
    matches!(ty, Ty::Function(_) | Ty::Image | Ty::Pdf)
}

/// Whether no field of a declared type, at any depth, holds a function or media.
#[salsa::tracked(returns(copy))]
fn is_data(db: &dyn Db, item: ItemId) -> bool {
    fn visit(db: &dyn Db, ty: &Ty, seen: &mut HashSet<ItemId>) -> bool {
        let inner = match ty {
            Ty::Struct(item, _) | Ty::Enum(item, _) if seen.insert(*item) => {
                defs::declared_fields(db, *item).map(|field| &field.ty).collect()
            }
            Ty::Alias(item, _) if seen.insert(*item) => vec![&defs::alias_def(db, *item).base],
            _ => Vec::new(),
        };
        !is_opaque(ty) && with_stack(|| ty.parts().chain(inner).all(|part| visit(db, part, seen)))
    }
    visit(db, &defs::declared_ty(db, item), &mut HashSet::default())
}

pub(crate) fn unmet(db: &dyn Db, ty: &Ty, bound: Bound, loc: Loc) -> Problem {
    let (lack, remedy) = match (bound, ty) {
        (Bound::Number | Bound::Addable, Ty::Alias(..)) => (
            "is refined, and arithmetic could break its rule",
            "convert the values to the type that it refines",
        ),
        (Bound::Number, _) => ("is not a number", "pass integers, floats or `Decimal`s"),
        (Bound::Addable, _) => ("cannot be added", "`+` works on numbers, text, lists and durations"),
        (Bound::Ordered, Ty::Set(_)) => {
            ("has no order", "order sets by something that has one, such as `len` or `sorted`")
        }
        (Bound::Ordered, _) => {
            ("has no order", "compare one of its parts; to sort, pass `key=lambda item: item.field`")
        }
        (Bound::Hashable | Bound::Wire, _) => {
            ("cannot be a key or a member of a set", "use a type that holds no function, `Image` or `Pdf`")
        }
    };
    Problem::error("unsupported-type", loc, format!("`{}` {lack}", ty.show(db))).with_remedy(remedy)
}
