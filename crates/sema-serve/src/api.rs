//! Which functions are served.

use std::collections::BTreeMap;

use sema_driver::{App, Function, Project, Report, Roots};
use sema_schema::{Type, TypeId, Types};

pub struct Api {
    pub app: App,
    /// Each public function that is not served, with the reason.
    pub withheld: BTreeMap<String, String>,
}

impl Api {
    /// The public functions of the entry file of a project that checks.
    pub fn of(project: &Project) -> Result<Api, Vec<Report>> {
        let file = project.roots[0];
        let app = project.compile(file, &Roots { exports: true, ..Roots::default() })?;
        let obstacle = |function: Function| {
            let sent = [function.arguments, function.result_types().0];
            let reason = match project.check_remote(file, &function.export.name).first() {
                Some(report) => format!("with arguments from outside, {}", report.diagnostic.message),
                None => format!("`{}` has no wire form", opaque_part(app.types(), sent)?),
            };
            Some((function.export.name.to_string(), reason))
        };
        let withheld =
            app.functions().filter(|function| function.export.name != "main").filter_map(obstacle).collect();
        Ok(Api { app, withheld })
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let is_served = |name: &str| name != "main" && !self.withheld.contains_key(name);
        self.app.functions().filter(move |function| is_served(&function.export.name))
    }
}

/// The name of a type within these that cannot be sent.
fn opaque_part(types: &Types, sent: [TypeId; 2]) -> Option<&str> {
    types.reachable(sent).into_iter().find_map(|id| match &types[id] {
        Type::Opaque(name) => Some(name.as_str()),
        _ => None,
    })
}
