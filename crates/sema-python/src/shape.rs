//! Makes instances of a struct's class from values that have been checked already.
//!
//! The safe way, `object.__new__` and then an attribute at a time, took about a fifth of a `parse`.

#![allow(unsafe_code)]

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use pyo3::{PyTraverseError, PyVisit, ffi};

use crate::to_python::Object;

/// Invariant: `class` adds only `__slots__` to `object`, so zeroed memory is an instance with no field set, and
/// each of `slots` has the setter of its own type beside it.
#[pyclass(frozen, module = "sema._native")]
pub struct Shape {
    class: Py<PyType>,
    slots: Vec<(Py<PyAny>, ffi::descrsetfunc)>,
}

#[pymethods]
impl Shape {
    #[new]
    fn new(class: Bound<PyType>, names: Vec<String>) -> PyResult<Shape> {
        let unfit = || PyTypeError::new_err("expected a plain class with a slot for each field");
        if !class.getattr("__new__")?.is(class.py().get_type::<PyAny>().getattr("__new__")?) {
            return Err(unfit());
        }
        let slot = |name: &String| {
            let descriptor = class.getattr(name)?;
            // SAFETY: the type is alive, and its `tp_descr_set` is null or a function of this signature.
            let setter: Option<ffi::descrsetfunc> = unsafe {
                std::mem::transmute(ffi::PyType_GetSlot(descriptor.get_type_ptr(), ffi::Py_tp_descr_set))
            };
            Ok((descriptor.unbind(), setter.ok_or_else(unfit)?))
        };
        Ok(Shape { slots: names.iter().map(slot).collect::<PyResult<_>>()?, class: class.unbind() })
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.class)?;
        self.slots.iter().try_for_each(|(descriptor, _)| visit.call(descriptor))
    }
}

impl Shape {
    #[inline]
    pub fn instance<'py>(&self, py: Python<'py>, values: impl Iterator<Item = Object<'py>>) -> Object<'py> {
        // SAFETY: the thread is attached, the class is as the invariant says, and the reference is a new one.
        let instance = unsafe {
            Bound::from_owned_ptr_or_err(py, ffi::PyType_GenericAlloc(self.class.as_ptr().cast(), 0))
        }?;
        for ((descriptor, set), value) in self.slots.iter().zip(values) {
            let value = value?;
            // SAFETY: all three objects are alive, and the setter checks the instance's class itself.
            if unsafe { set(descriptor.as_ptr(), instance.as_ptr(), value.as_ptr()) } != 0 {
                return Err(PyErr::fetch(py));
            }
        }
        Ok(instance)
    }
}
