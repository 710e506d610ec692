//! A loaded program, and a call of one of its functions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use sema_cli::render;
use sema_driver::{Project, Report, Surface, python_name};
use sema_runtime::{Answers, Settings, Swap, World};
use sema_schema::{Field, Type, TypeId, Types};
use sema_value::{Json, Value};
use sema_vm::Vm;
use sema_wire::{Extra, Format, Options};
use tokio::sync::oneshot;

use crate::from_python::Reader;
use crate::outcome::{Outcome, raise, unchecked};
use crate::to_python::{self, Converter, Object};
use crate::worker::{Job, PythonConsole, Reply, Work, Worker};

/// How often a waiting call looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    /// A VM for each program that has parsed on this thread, with a sign of whether the program still lives.
    static VMS: RefCell<Vec<(Weak<()>, Rc<Vm>)>> = RefCell::default();
}

#[pyclass(frozen, module = "sema._native")]
pub struct Program {
    surface: Surface,
    unchecked: Arc<Types>,
    settings: Settings,
    /// The functions that demand `trusted` arguments, which Python cannot give.
    refused: HashMap<String, Diagnostics>,
    #[pyo3(get)]
    root: PathBuf,
    /// The source files, starting with the entry.
    #[pyo3(get)]
    files: Vec<PathBuf>,
    worker: Mutex<Option<Worker>>,
    life: Arc<()>,
}

/// As text, and as JSON text.
type Diagnostics = (String, Vec<String>);

fn diagnostics(project: &Project, reports: &[Report]) -> Diagnostics {
    let text = render::text(project, reports, false).trim_end().into();
    (text, render::json(project, reports).iter().map(ToString::to_string).collect())
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn format_named(name: &str) -> PyResult<Format> {
    match name {
        "json" => Ok(Format::Json),
        "yaml" => Ok(Format::Yaml),
        "toml" => Ok(Format::Toml),
        _ => Err(PyValueError::new_err(format!("format is \"json\", \"yaml\" or \"toml\", not {name:?}"))),
    }
}

#[pymethods]
impl Program {
    /// Each of `swaps` is `NAME=provider:model`.
    #[new]
    fn new(py: Python<'_>, path: PathBuf, swaps: Vec<String>, cache: bool) -> PyResult<Program> {
        let swaps = swaps
            .iter()
            .map(|swap| swap.parse())
            .collect::<Result<_, String>>()
            .map_err(PyValueError::new_err)?;
        py.detach(|| Program::load(path, swaps, cache))
            .map_err(|diagnostics| raise(py, "CompileError", diagnostics))
    }

    /// What the package needs to make the classes and functions.
    fn describe<'py>(&self, py: Python<'py>) -> Object<'py> {
        let types = self.types();
        let number = |ty: &TypeId| Json::Number(ty.0.to_string().into());
        let text = |text: Option<&str>| text.map_or(Json::Null, Json::string);
        let names =
            |fields: &[Field]| Json::array(fields.iter().map(|field| Json::string(python_name(&field.name))));
        let class = |(name, ty): &(String, TypeId)| {
            let (doc, parts) = match &types[*ty] {
                Type::Struct(record) => (&record.sem, ("fields", names(&record.fields))),
                Type::Enum(choice) => {
                    let variants = choice.variants.iter().map(|it| {
                        Json::array([
                            Json::string(python_name(&it.name)),
                            Json::string(&*it.wire_name),
                            names(&it.fields),
                        ])
                    });
                    (&choice.sem, ("variants", Json::array(variants)))
                }
                _ => unreachable!("a class is a struct or an enum"),
            };
            Json::object([
                ("name", Json::string(&**name)),
                ("type", number(ty)),
                ("doc", text(doc.as_deref())),
                parts,
            ])
        };
        let functions = self.surface.app.functions().map(|function| {
            let required: Vec<Field> =
                function.parameters().iter().filter(|it| types.is_required(it)).cloned().collect();
            Json::object([
                ("name", Json::string(&*function.export.name)),
                ("attribute", Json::string(python_name(&function.export.name))),
                ("doc", text(function.export.doc.as_deref())),
                ("parameters", names(function.parameters())),
                ("required", names(&required)),
            ])
        });
        let description = Json::object([
            ("types", number(&TypeId(types.iter().len() as u32))),
            ("classes", Json::array(self.surface.classes.iter().map(class))),
            ("aliases", Json::object(self.surface.aliases.iter().map(|(name, ty)| (&**name, number(ty))))),
            ("functions", Json::array(functions)),
        ]);
        to_python::json(py, &description)
    }

    fn parse<'py>(
        &self,
        shapes: &Bound<'py, PyList>,
        ty: u32,
        text: &Bound<'py, PyAny>,
        format: &str,
        extra: &str,
    ) -> Object<'py> {
        let (py, types, ty) = (shapes.py(), self.types(), TypeId(ty));
        let extra = match extra {
            "deny" => Extra::Deny,
            "ignore" => Extra::Ignore,
            _ => {
                return Err(PyValueError::new_err(format!("extra is \"deny\" or \"ignore\", not {extra:?}")));
            }
        };
        let options = Options { format: format_named(format)?, extra, wrapped: false };
        let text = match text.cast::<pyo3::types::PyBytes>() {
            Ok(bytes) => sema_wire::text_of(bytes.as_bytes()),
            Err(_) => Ok(text.cast::<pyo3::types::PyString>()?.to_str()?),
        };
        let input = text.as_ref().ok().copied();
        let decoded =
            text.and_then(|text| sema_wire::parse(types, ty, text, options, &mut self.vm().hooks()));
        let decoded = decoded.map_err(|failure| {
            Outcome::rejected(&failure, failure.report(&types.name(ty), input), "Input").into_error(py)
        })?;
        if decoded.pending.is_empty() {
            return Converter { types, shapes }.value(ty, &decoded.value);
        }
        let json =
            sema_wire::to_json(types, ty, &decoded.value).map_err(|fault| raise(py, "Fault", (fault,)))?;
        self.submit(py, Work::Judge(ty, json), None)?.wait(shapes)
    }

    /// The value that an object stands for, with its contracts applied.
    fn build<'py>(&self, shapes: &Bound<'py, PyList>, ty: u32, object: &Bound<'py, PyAny>) -> Object<'py> {
        Converter { types: self.types(), shapes }.value(TypeId(ty), &self.checked(TypeId(ty), object)?)
    }

    fn serialize(&self, ty: u32, object: &Bound<PyAny>, format: &str) -> PyResult<String> {
        let text = sema_wire::serialize(
            self.types(),
            TypeId(ty),
            &self.checked(TypeId(ty), object)?,
            format_named(format)?,
        );
        text.map_err(|fault| raise(object.py(), "Fault", (fault,)))
    }

    fn json_schema(&self, ty: u32) -> String {
        sema_schema::json_schema(self.types(), TypeId(ty)).to_string()
    }

    /// Starts a call. `notify` is called, on another thread, when it has ended.
    fn start(&self, name: &str, arguments: &Bound<PyAny>, notify: Option<Py<PyAny>>) -> PyResult<Call> {
        let py = arguments.py();
        if let Some(diagnostics) = self.refused.get(name) {
            return Err(raise(py, "CompileError", diagnostics.clone()));
        }
        let function = self.surface.app.function(name).map_err(PyValueError::new_err)?;
        let mut reader = Reader { types: self.types(), media: Vec::new() };
        let json = reader.read(function.arguments, arguments)?;
        self.submit(py, Work::Call { function: name.into(), arguments: json, media: reader.media }, notify)
    }

    /// There is a journal once a model has been asked.
    fn journal(&self) -> Option<PathBuf> {
        let world = locked(&self.worker).as_ref()?.world.clone();
        world.journal_path()
    }

    /// Gives up the calls under way, and ends the journal.
    fn close(&self, py: Python<'_>) {
        let worker = locked(&self.worker).take();
        match worker {
            Some(worker) if worker.process == std::process::id() => {
                _ = py.detach(|| worker.world.finish(true))
            }
            inherited => std::mem::forget(inherited),
        }
    }
}

impl Program {
    fn load(path: PathBuf, swaps: Vec<Swap>, cache: bool) -> Result<Program, Diagnostics> {
        let said = |message: String| (message, Vec::new());
        let project = Project::program(&path).map_err(|error| said(error.to_string()))?;
        let errors: Vec<Report> =
            project.check().into_iter().filter(|report| report.diagnostic.is_error()).collect();
        if !errors.is_empty() {
            return Err(diagnostics(&project, &errors));
        }
        project.check_swaps(&swaps).map_err(said)?;
        let surface = project.python_surface().map_err(|reports| diagnostics(&project, &reports))?;
        let refusal = |name: &str| {
            let reports = project.check_remote(project.roots[0], name);
            (!reports.is_empty()).then(|| (name.to_string(), diagnostics(&project, &reports)))
        };
        // Python may change its working folder while the program lives.
        let absolute = |path: &std::path::Path| {
            std::path::absolute(std::path::Path::new(".").join(path)).map_err(|error| said(error.to_string()))
        };
        let sources =
            project.files().into_iter().map(|file| PathBuf::from(file.path(&project.db).to_string()));
        let files = [project.layout.entry.clone()].into_iter().chain(sources).map(|path| absolute(&path));
        let root = absolute(&project.layout.root)?;
        let answers = if cache { Answers::Cached } else { Answers::Live };
        Ok(Program {
            settings: Settings {
                root: root.clone(),
                answers,
                console: Arc::new(PythonConsole),
                ..surface.app.settings("python", swaps)
            },
            refused: surface.app.functions().filter_map(|function| refusal(&function.export.name)).collect(),
            files: files.collect::<Result<_, _>>()?,
            unchecked: Arc::new(unchecked(surface.app.types())),
            worker: Mutex::default(),
            life: Arc::default(),
            surface,
            root,
        })
    }

    fn types(&self) -> &Types {
        self.surface.app.types()
    }

    fn vm(&self) -> Rc<Vm> {
        VMS.with_borrow_mut(|vms| {
            if let Some((_, vm)) = vms.iter().find(|(life, _)| life.as_ptr() == Arc::as_ptr(&self.life)) {
                return vm.clone();
            }
            vms.retain(|(life, _)| life.strong_count() > 0);
            let vm = Rc::new(Vm::new(self.surface.app.program.clone(), Default::default()));
            vms.push((Arc::downgrade(&self.life), vm.clone()));
            vm
        })
    }

    fn checked(&self, ty: TypeId, object: &Bound<PyAny>) -> PyResult<Value> {
        let types = self.types();
        let json = Reader { types, media: Vec::new() }.read(ty, object)?;
        let decoded = sema_wire::parse_json(types, ty, &json, Options::default(), &mut self.vm().hooks());
        let rejected = |failure: Box<sema_wire::Failure>| {
            Outcome::rejected(&failure, failure.report(&types.name(ty), None), "Caller")
        };
        decoded.map(|decoded| decoded.value).map_err(|failure| rejected(failure).into_error(object.py()))
    }

    fn submit(&self, py: Python<'_>, work: Work, notify: Option<Py<PyAny>>) -> PyResult<Call> {
        let jobs = self.jobs().map_err(|message| raise(py, "Fault", (message,)))?;
        let ((outcome, received), (cancel, cancelled)) = (mpsc::channel(), oneshot::channel());
        // If the thread has gone, the job is dropped, and waiting for it says so.
        _ = jobs.send(Job { work, cancelled, reply: Reply { outcome, notify } });
        Ok(Call {
            types: self.unchecked.clone(),
            outcome: Mutex::new(received),
            cancel: Mutex::new(Some(cancel)),
        })
    }

    fn jobs(&self) -> Result<tokio::sync::mpsc::UnboundedSender<Job>, String> {
        let mut worker = locked(&self.worker);
        if let Some(worker) = worker.as_ref().filter(|worker| worker.process == std::process::id()) {
            return Ok(worker.jobs.clone());
        }
        let app = self.surface.app.clone();
        let world =
            World::new(app.program.clone(), self.settings.clone()).map_err(|error| error.to_string())?;
        let started = Worker::start(app, world).map_err(|error| format!("cannot start a thread: {error}"))?;
        let jobs = started.jobs.clone();
        // One that a parent process started is not this process's to end.
        std::mem::forget(worker.replace(started));
        Ok(jobs)
    }
}

/// Dropping it cancels the call.
#[pyclass(frozen, module = "sema._native")]
pub struct Call {
    types: Arc<Types>,
    outcome: Mutex<mpsc::Receiver<Outcome>>,
    cancel: Mutex<Option<oneshot::Sender<()>>>,
}

#[pymethods]
impl Call {
    /// The call's value or its exception. Other Python threads run meanwhile, and a signal ends the call.
    fn wait<'py>(&self, shapes: &Bound<'py, PyList>) -> Object<'py> {
        let py = shapes.py();
        loop {
            match py.detach(|| locked(&self.outcome).recv_timeout(SIGNAL_INTERVAL)) {
                Ok(outcome) => return outcome.into_python(&Converter { types: &self.types, shapes }),
                Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| self.cancel())?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(raise(py, "Fault", ("the call ended with no result",)));
                }
            }
        }
    }

    fn cancel(&self) {
        locked(&self.cancel).take();
    }
}
