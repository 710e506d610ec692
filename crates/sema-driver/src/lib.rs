//! A project as a whole: settings, loading, compiling and calling.
