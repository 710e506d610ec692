//! Events. Their handlers run at once, in the sender's task.

use sema_schema::{Type, TypeId};
use sema_value::Value;

use super::Task;
use crate::Stop;
use crate::journal::{Event, raw};

impl Task<'_> {
    pub(super) async fn emit(&mut self, event: TypeId, payload: &Value, depth: usize) -> Result<(), Stop> {
        let program = &self.world().program;
        self.record(|| Event { name: program.types.name(event), payload: self.wire(event, payload) })?;
        self.check_nesting()?;
        for (index, handler) in program.handlers.iter().enumerate() {
            if handler.event != event || self.handlers.contains(&index) {
                continue;
            }
            self.handlers.push(index);
            let mut fiber = self.vm().start(handler.function, vec![payload.clone()]);
            fiber.nested_in(depth);
            let result = Box::pin(self.run(fiber)).await?;
            self.handlers.pop();
            if let Some(Err(error)) = result.as_result() {
                let cause =
                    error.as_record().and_then(<[Value]>::first).and_then(Value::as_str).unwrap_or_default();
                return Err(Stop::fault(format!(
                    "a handler of `{}` failed: {cause}",
                    program.types.name(event)
                )));
            }
        }
        Ok(())
    }

    /// Sends one of the prelude's events, whose type a program has only if it handles it.
    pub(super) async fn emit_prelude(
        &mut self,
        name: &str,
        fields: &[&str],
        payload: &Value,
        depth: usize,
    ) -> Result<(), Stop> {
        let program = &self.world().program;
        let is_preludes = |event: &TypeId| match &program.types[*event] {
            Type::Struct(event) => {
                event.name == name && event.fields.iter().map(|field| &field.name).eq(fields.iter())
            }
            _ => false,
        };
        match program.handlers.iter().map(|handler| handler.event).find(is_preludes) {
            Some(event) => self.emit(event, payload, depth).await,
            None => self.record(|| Event { name: name.into(), payload: raw(&()) }),
        }
    }
}
